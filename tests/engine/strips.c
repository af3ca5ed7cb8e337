/* The library's headers come first, since their parameters have the names of the tests' types. */
#include <inttypes.h>

#include "core/error.h"
#include "run/plan.h"
#include "run/strips/sweep.h"
#include "strips.h"
#include "support/unit.h"

typedef struct files {
    const pxf_image *input, *expected;
    int64_t read, written;
    bool may_restart, has_read_all;
} files;

/* Through all slices. */
static int64_t rows_in(const pxf_image *image) {
    return image->shape.height * image->shape.batch;
}

static pxf_status read_rows(void *context, const pxf_image *rows, pxf_error *error) {
    files *f = context;
    if (f->read + rows_in(rows) > rows_in(f->input))
        return pxf_fail(error, PXF_ERROR_FILE, "in strips, it reads past the input's end");
    pxf_image_gather(f->input, f->read * rows->shape.width, rows_in(rows) * rows->shape.width,
                     pxf_image_row(rows, 0, 0));
    f->read += rows_in(rows);
    f->has_read_all |= f->read == rows_in(f->input);
    return PXF_OK;
}

static pxf_status restart(void *context, pxf_error *error) {
    files *f = context;
    f->read = 0;
    return f->may_restart ? PXF_OK
                          : pxf_fail(error, PXF_ERROR_FILE, "in strips, it reads again without having said so");
}

static pxf_status write_rows(void *context, const pxf_image *rows, pxf_error *error) {
    files *f = context;
    const int64_t first = f->written;
    f->written += rows_in(rows);
    if (f->written > rows_in(f->expected) || (f->written == rows_in(f->expected) && !f->has_read_all))
        return pxf_fail(error, PXF_ERROR_FILE, "in strips, it ends before the input does, or after the result");
    const size_t bytes = pxf_shape_bytes(&rows->shape);
    char *wanted = allocate(bytes);
    pxf_image_gather(f->expected, first * rows->shape.width, rows_in(rows) * rows->shape.width, wanted);
    const bool same = memcmp(wanted, pxf_image_row(rows, 0, 0), bytes) == 0;
    free(wanted);
    return same ? PXF_OK
                : pxf_fail(error, PXF_ERROR_FILE, "the strip of rows %" PRId64 " to %" PRId64 " differs", first,
                           f->written - 1);
}

static pxf_status compare_values(pxf_workspace *workspace, pxf_strips *strips, pxf_error *error) {
    const pxf_reported_value *whole;
    pxf_reported_value *values;
    PXF_TRY(pxf_workspace_get_values(workspace, &whole, error));
    PXF_TRY(pxf_strips_values(strips, &values, error));
    const pxf_reported_value *got = values;
    while (whole && got && memcmp(whole->numbers, got->numbers, (size_t)whole->channels * sizeof(double)) == 0) {
        whole = whole->next;
        got = got->next;
    }
    const bool same = !whole && !got;
    free(values);
    return same ? PXF_OK : pxf_fail(error, PXF_ERROR_FILE, "in strips, a reported value differs");
}

/* The least that will do, and a share of the images, give strips from a row up and seldom more than twenty. */
static pxf_status choose_limit(const pxf_plan *plan, int64_t *limit, pxf_error *error) {
    pxf_strips *strips;
    PXF_TRY(pxf_strips_create(plan->device, plan->schedule, 0, &strips, error));
    *limit = pxf_strips_get_needs(strips)->bytes;
    pxf_strips_destroy(strips);
    for (int32_t i = 0; i < plan->schedule->buffer_count; i++)
        *limit += (int64_t)pxf_shape_bytes(&plan->schedule->buffers[i].shape) / 4;
    return PXF_OK;
}

pxf_status check_strips(const runner *whole, const pxf_image *input, const pxf_image *expected, pxf_error *error) {
    int64_t limit;
    pxf_strips *strips;
    PXF_TRY(choose_limit(whole->plan, &limit, error));
    PXF_TRY(pxf_strips_create(whole->plan->device, whole->plan->schedule, limit, &strips, error));
    const pxf_strips_needs *needs = pxf_strips_get_needs(strips);
    files f = {input, expected, .may_restart = needs->reads_again};
    double phase_ms[PXF_PHASE_COUNT] = {0};
    pxf_status status = pxf_strips_run(strips, &(pxf_strips_ends){&f, read_rows, restart, write_rows}, phase_ms, error);
    if (status == PXF_OK && (f.written != rows_in(expected) || needs->bytes > limit))
        status = pxf_fail(error, PXF_ERROR_FILE, "in strips, rows are missing or the limit is passed");
    if (status == PXF_OK)
        status = compare_values(whole->workspace, strips, error);
    pxf_strips_destroy(strips);
    return status;
}
