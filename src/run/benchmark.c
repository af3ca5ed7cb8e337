/* Timing a plan on resident images, beside a copy. */
#include <stdlib.h>

#include "core/memory.h"
#include "run/plan.h"

enum {
    WARM_UP_RUNS = 2,
    MAX_RUNS = 1000000
};

typedef struct bench {
    pxf_device *device;
    pxf_workspace *workspace;
    pxf_image input, output, copy_from, copy_to;
    double *times;
    int32_t runs;
} bench;

static pxf_status run_plan(void *context, pxf_error *error) {
    const bench *b = context;
    return pxf_run(b->workspace, &b->input, &b->output, NULL, error);
}

static pxf_status run_copy(void *context, pxf_error *error) {
    const bench *b = context;
    return b->device->backend->copy(b->device, &b->copy_from, &b->copy_to, error);
}

static int compare_times(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static pxf_status median_time(bench *b, pxf_work work, double *ms, pxf_error *error) {
    for (int i = 0; i < WARM_UP_RUNS; i++)
        PXF_TRY(work(b, error));
    for (int32_t i = 0; i < b->runs; i++)
        PXF_TRY(b->device->backend->measure(b->device, work, b, &b->times[i], error));
    qsort(b->times, (size_t)b->runs, sizeof *b->times, compare_times);
    *ms = (b->times[(b->runs - 1) / 2] + b->times[b->runs / 2]) / 2;
    return PXF_OK;
}

/* The copy reads the start of the larger image: real data, and a size that the two images' mean cannot exceed. */
static pxf_status prepare_copy(bench *b, pxf_error *error) {
    const size_t input_bytes = pxf_shape_bytes(&b->input.shape), output_bytes = pxf_shape_bytes(&b->output.shape);
    const pxf_image *larger = input_bytes >= output_bytes ? &b->input : &b->output;
    const int64_t bytes = (int64_t)(input_bytes + output_bytes) / 2;
    const int64_t width = pxf_min(bytes, bytes < (INT64_C(1) << 40) ? 4096 : 1 << 20);
    const pxf_shape shape = pxf_shape_of(width, bytes / width, 1, PXF_U8);
    b->copy_from = pxf_image_wrap(&shape, larger->data);
    b->copy_from.memory = larger->memory;
    return pxf_image_alloc(b->device, &shape, &b->copy_to, error);
}

static pxf_status measure_both(bench *b, const pxf_plan *plan, const pxf_image *input, double *ms, double *copy_ms,
                               pxf_error *error) {
    const pxf_shape output_shape = pxf_plan_output_shape(plan);
    PXF_TRY(pxf_workspace_create(plan, &b->workspace, error));
    PXF_TRY(pxf_image_alloc(b->device, &input->shape, &b->input, error));
    PXF_TRY(pxf_image_alloc(b->device, &output_shape, &b->output, error));
    PXF_TRY(pxf_image_copy(b->device, input, &b->input, error));
    PXF_TRY(median_time(b, run_plan, ms, error));
    PXF_TRY(prepare_copy(b, error));
    return median_time(b, run_copy, copy_ms, error);
}

pxf_status pxf_plan_benchmark(const pxf_plan *plan, const pxf_image *input, int32_t runs, double *ms, double *copy_ms,
                              pxf_error *error) {
    if (!plan || !input || !ms || !copy_ms)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_plan_benchmark: `plan`, `input`, `ms` or `copy_ms` is NULL");
    if (runs < 1 || runs > MAX_RUNS)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the number of runs is %d; it goes from 1 to %d", runs, MAX_RUNS);
    bench b = {.device = plan->device, .runs = runs, .times = malloc((size_t)runs * sizeof(double))};
    if (!b.times)
        return pxf_fail_memory(error, "the timings");
    const pxf_status status = measure_both(&b, plan, input, ms, copy_ms, error);
    pxf_device_synchronize(b.device, NULL, NULL);
    pxf_image_free(b.device, &b.copy_to);
    pxf_image_free(b.device, &b.output);
    pxf_image_free(b.device, &b.input);
    pxf_workspace_destroy(b.workspace);
    free(b.times);
    return status;
}
