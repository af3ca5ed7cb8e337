#include "job.h"

job *job_create(pxf_device *device) {
    job *j = allocate(sizeof *j);
    j->device = device;
    j->shape = pxf_shape_of(JOB_WIDTH, JOB_HEIGHT, 1, PXF_U8);
    j->input = pxf_image_wrap(&j->shape, j->input_samples);
    j->output = pxf_image_wrap(&j->shape, j->output_samples);
    for (int i = 0; i < JOB_BYTES; i++)
        j->input_samples[i] = (uint8_t)(i * 7 % 251);
    ASSERT_OK(pxf_pipeline_parse(JOB_PIPELINE, &j->pipeline, &error));
    ASSERT_OK(pxf_plan_create(device, j->pipeline, &j->shape, &j->plan, &error));
    ASSERT_OK(pxf_workspace_create(j->plan, &j->workspace, &error));
    return j;
}

job *job_create_on(const char *device_name) {
    return job_create(open_or_skip(device_name));
}

void job_destroy(job *j) {
    pxf_workspace_destroy(j->workspace);
    pxf_plan_destroy(j->plan);
    pxf_pipeline_destroy(j->pipeline);
    pxf_device_close(j->device);
    free(j);
}

void job_check(job *j) {
    for (int y = 0; y < JOB_HEIGHT; y++) {
        for (int x = 0; x < JOB_WIDTH; x++) {
            const int got = j->output_samples[(y + 1) % JOB_HEIGHT * JOB_WIDTH + (x + 1) % JOB_WIDTH];
            if (got != 255 - j->input_samples[y * JOB_WIDTH + x])
                STOP("the pixel at x %d, y %d became %d", x, y, got);
        }
    }
    memset(j->output_samples, 0, JOB_BYTES);
}

void job_run(job *j) {
    ASSERT_OK(pxf_run(j->workspace, &j->input, &j->output, NULL, &error));
    job_check(j);
}

pxf_device *open_or_skip(const char *name) {
    pxf_device *device;
    pxf_error error;
    const pxf_status status = pxf_device_open(name, 0, &device, &error);
    if (status == PXF_ERROR_DEVICE && strcmp(name, "cpu") != 0)
        skip_absent(name, error.message);
    if (status != PXF_OK)
        STOP("%s", error.message);
    return device;
}

void check_failure(const char *call, pxf_status returned, const pxf_error *error, pxf_status expected,
                   const char *words) {
    const size_t length = strlen(error->message);
    if (returned != expected || error->status != expected || length == 0 || !strstr(error->message, words) ||
        error->message[length - 1] == '\n')
        STOP("%s returned %d and filled in %d, \"%s\"; expected %d, with \"%s\"", call, returned, error->status,
             error->message, expected, words);
}
