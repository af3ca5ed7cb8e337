/* What every kind of device owes its callers. */
#include <sys/mman.h>

#include "job.h"

static void the_list_names_devices_that_open(void **state) {
    (void)state;
    pxf_device_list *list;
    ASSERT_OK(pxf_device_list_create(&list, &error));
    assert_string_equal(pxf_device_list_at(list, 0)->name, "cpu");
    bool has_gpu = false;
    const pxf_device_info *info;
    for (size_t i = 0; (info = pxf_device_list_at(list, i)); i++) {
        if (info->problem)
            continue;
        pxf_device *device = open_or_skip(info->name);
        assert_string_equal(pxf_device_get_info(device)->name, info->name);
        assert_string_equal(pxf_device_get_info(device)->model, info->model);
        assert_true(info->compute_units > 0 && info->memory_bytes > 0);
        has_gpu |= info->is_gpu;
        pxf_device_close(device);
    }
    pxf_device_list_destroy(list);

    pxf_device *chosen;
    ASSERT_OK(pxf_device_open("auto", 0, &chosen, &error));
    info = pxf_device_get_info(chosen);
    assert_true(has_gpu ? info->is_gpu : strcmp(info->name, "cpu") == 0);
    pxf_device_close(chosen);
}

static void refuses_foreign_memory(void **state) {
    job *j = job_create_on(*state);
    for (int memory = PXF_MEMORY_CUDA; memory <= PXF_MEMORY_OPENCL + 1; memory++) {
        if (memory == (int)pxf_device_get_info(j->device)->memory)
            continue;
        pxf_image foreign = j->input;
        foreign.memory = (pxf_memory)memory;
        ASSERT_FAILS(pxf_run(j->workspace, &foreign, &j->output, NULL, &error), PXF_ERROR_ARGUMENT, "input");
        ASSERT_FAILS(pxf_run(j->workspace, &j->output, &foreign, NULL, &error), PXF_ERROR_ARGUMENT, "output");
        ASSERT_FAILS(pxf_image_copy(j->device, &foreign, &j->output, &error), PXF_ERROR_ARGUMENT, "memory");
        ASSERT_FAILS(pxf_image_copy(NULL, &foreign, &j->output, &error), PXF_ERROR_ARGUMENT, "memory");
    }
    job_run(j);
    job_destroy(j);
}

static void survives_running_out_of_memory(void **state) {
    job *j = job_create_on(*state);
    const pxf_shape petabyte = pxf_shape_of(1 << 24, 1 << 24, 1, PXF_F32);
    pxf_image image;
    ASSERT_FAILS(pxf_image_alloc(j->device, &petabyte, &image, &error), PXF_ERROR_MEMORY, "memory");
    job_run(j);
    job_destroy(j);
}

/* Runs a filter on images that are only addresses, so that touching a sample before refusing would crash. */
static pxf_status filter_without_samples(pxf_device *device, int64_t width, int64_t height, pxf_error *failure) {
    const pxf_shape shape = pxf_shape_of(width, height, 1, PXF_U8);
    const size_t bytes = pxf_shape_bytes(&shape);
    char *addresses = mmap(NULL, 2 * bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (addresses == MAP_FAILED)
        skip_absent("address space", "the system will not reserve enough for the images");
    const pxf_image input = pxf_image_wrap(&shape, addresses), output = pxf_image_wrap(&shape, addresses + bytes);
    pxf_pipeline *pipeline;
    pxf_plan *plan = NULL;
    pxf_workspace *workspace = NULL;
    ASSERT_OK(pxf_pipeline_parse("lowpass 0.1 border=wrap", &pipeline, &error));
    pxf_status status = pxf_plan_create(device, pipeline, &shape, &plan, failure);
    if (status == PXF_OK)
        status = pxf_workspace_create(plan, &workspace, failure);
    if (status == PXF_OK)
        status = pxf_run(workspace, &input, &output, NULL, failure);
    pxf_workspace_destroy(workspace);
    pxf_plan_destroy(plan);
    pxf_pipeline_destroy(pipeline);
    munmap(addresses, 2 * bytes);
    return status;
}

static void refuses_a_filter_that_is_too_large(void **state) {
    job *j = job_create_on(*state);
    ASSERT_FAILS(filter_without_samples(j->device, 1 << 22, 1 << 21, &error), PXF_ERROR_MEMORY, "memory");
    job_run(j);
    job_destroy(j);
}

static void copies_within_its_own_memory(void **state) {
    job *j = job_create_on(*state);
    pxf_image first, second;
    ASSERT_OK(pxf_image_alloc(j->device, &j->shape, &first, &error));
    ASSERT_OK(pxf_image_alloc(j->device, &j->shape, &second, &error));
    assert_int_equal(first.memory, pxf_device_get_info(j->device)->memory);
    ASSERT_OK(pxf_image_copy(j->device, &j->input, &first, &error));
    ASSERT_OK(pxf_image_copy(j->device, &first, &second, &error));
    ASSERT_FAILS(pxf_run(j->workspace, &second, &second, NULL, &error), PXF_ERROR_ARGUMENT, "overlap");
    ASSERT_OK(pxf_run(j->workspace, &second, &j->output, NULL, &error));
    job_check(j);
    pxf_image_free(j->device, &first);
    pxf_image_free(j->device, &second);
    assert_null(first.data);
    job_destroy(j);
}

static void reports_times(void **state) {
    job *j = job_create_on(*state);
    job_run(j);
    assert_true(pxf_workspace_phase_ms(j->workspace, PXF_PHASE_COMPUTE) > 0);
    double ms = -1, copy_ms = -1;
    ASSERT_OK(pxf_plan_benchmark(j->plan, &j->input, 3, &ms, &copy_ms, &error));
    assert_true(ms > 0 && copy_ms > 0);
    job_destroy(j);
}

#define ON(name, test) \
    { name "_" #test, test, .initial_state = (name) }
#define ON_EACH(test) ON("cpu", test), ON("cuda", test), ON("opencl", test)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_list_names_devices_that_open),
        ON_EACH(refuses_foreign_memory),
        ON_EACH(survives_running_out_of_memory),
        ON_EACH(refuses_a_filter_that_is_too_large),
        ON_EACH(copies_within_its_own_memory),
        ON_EACH(reports_times),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
