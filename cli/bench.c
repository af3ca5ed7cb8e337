/* pixfuse bench: a pipeline's time on an image that is already on the device. */
#include <stdio.h>

#include "json.h"
#include "setup.h"

enum {
    RUNS = 11
};

typedef struct trial {
    subject input; /* noise, without a file */
    pxf_image image;
    pxf_device *device;
    pxf_plan *plan;
    double ms, copy_ms;
} trial;

/* Uniform over an integer type's range, from 0 to 1, or for f16 from 0.5, and the same every time. */
static void fill_with_noise(const pxf_image *image) {
    const pxf_type type = image->shape.type;
    const size_t count = pxf_shape_bytes(&image->shape) / pxf_type_size(type);
    uint64_t state = 1;
    for (size_t i = 0; i < count; i++) {
        /* Knuth's linear congruential generator, of which only the top bits are good. */
        state = state * 6364136223846793005U + 1442695040888963407U;
        if (type == PXF_U8)
            ((uint8_t *)image->data)[i] = (uint8_t)(state >> 56);
        else if (type == PXF_U16 || type == PXF_I16)
            ((uint16_t *)image->data)[i] = (uint16_t)(state >> 48);
        else if (type == PXF_F16)
            ((uint16_t *)image->data)[i] = (uint16_t)(0x3800 | state >> 54);
        else if (type == PXF_I32 || type == PXF_U32)
            ((uint32_t *)image->data)[i] = (uint32_t)(state >> 32);
        else if (type == PXF_F64)
            ((double *)image->data)[i] = (double)(state >> 11) * 0x1p-53;
        else
            ((float *)image->data)[i] = (float)(state >> 40) * 0x1p-24f;
    }
}

static exit_status measure(const setup *ready, trial *run) {
    TRY(open_subject(ready, false, &run->input));
    pxf_error error;
    if (pxf_device_open(ready->device, ready->threads, &run->device, &error) != PXF_OK)
        return report_device_error(ready, &error);
    if (pxf_plan_create_with(run->device, ready->pipeline, &run->input.shape, run->input.meaning, &run->plan, &error) ||
        pxf_image_alloc(NULL, &run->input.shape, &run->image, &error) ||
        (run->input.reader && pxf_volumes_read(run->input.volumes, &run->image, &error)))
        return report_plan_error(ready, &error);
    if (!run->input.reader)
        fill_with_noise(&run->image);
    if (pxf_plan_benchmark(run->plan, &run->image, RUNS, &run->ms, &run->copy_ms, &error) != PXF_OK)
        return report_plan_error(ready, &error);
    return EXIT_DONE;
}

static void print_text(const trial *run) {
    const pxf_device_info *device = pxf_device_get_info(run->device);
    const double pixels =
        (double)run->input.shape.width * (double)run->input.shape.height * (double)run->input.shape.batch;
    printf("device     %s (%s)\nimage      ", device->name, device->model);
    print_shape(&run->input.shape);
    printf("%s\npipeline   %.3f ms, %.0f megapixels a second (median of %d runs)\n", run->input.reader ? "" : ", noise",
           run->ms, pixels / run->ms / 1e3, RUNS);
    printf("copy       %.3f ms; the pipeline has %.0f%% of that speed\n", run->copy_ms, 100 * run->copy_ms / run->ms);
}

static void print_json(const trial *run) {
    json out = {0};
    json_open(&out, NULL, '{');
    json_string(&out, "device", pxf_device_get_info(run->device)->name);
    json_number(&out, "ms", run->ms);
    json_number(&out, "copy_ms", run->copy_ms);
    json_shape_fields(&out, &run->input.shape);
    json_close(&out, '}');
}

exit_status bench_command(const setup *ready) {
    trial run = {0};
    const exit_status status = measure(ready, &run);
    if (status == EXIT_DONE)
        (ready->given->values[OPTION_JSON] ? print_json : print_text)(&run);
    pxf_image_free(NULL, &run.image);
    pxf_plan_destroy(run.plan);
    pxf_device_close(run.device);
    close_subject(&run.input);
    return status;
}
