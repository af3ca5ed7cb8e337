#include "run/strips/steps.h"

#include <stdlib.h>
#include <string.h>

#include "core/error.h"

static void add_step(pxf_steps *steps, const pxf_pass *pass) {
    const pxf_program *first = pass->kind == PXF_PASS_POINT ? &pass->store : &pass->load;
    steps->steps[steps->step_count++] = (pxf_step){
        *pass, first->sources[0], pass->store.source_count > 1 ? pass->store.sources[1] : PXF_NO_BUFFER, pass->target};
}

static int32_t add_buffer(pxf_steps *steps, const pxf_shape *shape) {
    steps->buffers[steps->buffer_count] = (pxf_buffer){.shape = *shape};
    return steps->buffer_count++;
}

static void add_histogram(pxf_steps *steps, const pxf_pass *pass) {
    pxf_pass load = {.store = pass->load, .description = pass->description}, middle = *pass;
    pxf_pass store = {.store = pass->store, .target = pass->target, .description = pass->description};
    if (!pxf_program_is_copy(&pass->load)) {
        load.target = middle.load.sources[0] = add_buffer(steps, &pass->histogram.shape);
        add_step(steps, &load);
    }
    const bool stores = !pxf_program_is_copy(&pass->store);
    if (stores)
        middle.target = store.store.sources[0] = add_buffer(steps, &pass->filtered);
    middle.store = (pxf_program){0};
    add_step(steps, &middle);
    if (stores)
        add_step(steps, &store);
}

pxf_status pxf_steps_create(const pxf_schedule *schedule, pxf_steps *steps, pxf_error *error) {
    const size_t passes = (size_t)schedule->pass_count, buffers = (size_t)schedule->buffer_count;
    *steps = (pxf_steps){calloc(3 * passes, sizeof(pxf_step)), calloc(buffers + 2 * passes, sizeof(pxf_buffer)), 0,
                         schedule->buffer_count};
    if (!steps->steps || !steps->buffers)
        return pxf_fail_memory(error, "a plan");
    memcpy(steps->buffers, schedule->buffers, buffers * sizeof(pxf_buffer));
    for (size_t i = 0; i < passes; i++) {
        if (schedule->passes[i].kind == PXF_PASS_HISTOGRAM)
            add_histogram(steps, &schedule->passes[i]);
        else
            add_step(steps, &schedule->passes[i]);
    }
    return PXF_OK;
}

void pxf_steps_release(pxf_steps *steps) {
    free(steps->steps);
    free(steps->buffers);
    *steps = (pxf_steps){0};
}

/* A file would have to be read again for every strip of an image that is turned over. */
bool pxf_step_is_whole(const pxf_step *step) {
    const pxf_pass *pass = &step->pass;
    if (pass->kind == PXF_PASS_REMAP)
        return pass->remap.transposes || pass->remap.y.step < 0;
    return pass->kind == PXF_PASS_FOURIER || pass->roll_y != 0;
}

bool pxf_step_goes_back(const pxf_step *step) {
    const pxf_remap_axis *rows = &step->pass.remap.y;
    return step->pass.kind == PXF_PASS_REMAP && rows->divisor == 1 &&
           !pxf_remap_is_run(rows, step->pass.filtered.height);
}

/* Either way, since a mirrored border stands in for rows on one side with those on the other. */
static int64_t window_reach(const pxf_pass *pass) {
    const bool has_window = pass->kind == PXF_PASS_SEPARABLE || pass->kind == PXF_PASS_MATRIX ||
                            pass->kind == PXF_PASS_SUMS || pass->kind == PXF_PASS_MEDIAN ||
                            pass->kind == PXF_PASS_EXTREME;
    return has_window ? pxf_max(pass->window.anchor_y, pass->window.height - 1 - pass->window.anchor_y) : 0;
}

int64_t pxf_step_wrapped_rows(const pxf_step *step) {
    const int64_t reach = window_reach(&step->pass);
    return reach > 0 && step->pass.window.border == PXF_BORDER_WRAP ? pxf_min(reach, step->pass.window.shape.height)
                                                                    : 0;
}

/* Rows that are all fill read nothing, but an image cannot be empty. */
static pxf_rows remapped_rows(const pxf_remap *remap, pxf_rows wanted) {
    pxf_rows read = {INT64_MAX, 0};
    for (int64_t y = wanted.first; y < wanted.end; y++) {
        const int64_t row = pxf_remap_source(&remap->y, y, remap->window.border);
        if (row >= 0)
            read = (pxf_rows){pxf_min(read.first, row), pxf_max(read.end, row + 1)};
    }
    const int64_t nearest =
        remap->y.origin + pxf_border_index(remap->y.start + wanted.first, remap->y.length, PXF_BORDER_NEAREST);
    return read.end > 0 ? read : (pxf_rows){nearest, nearest + 1};
}

pxf_step_rows pxf_step_rows_for(const pxf_step *step, pxf_rows wanted) {
    const pxf_pass *pass = &step->pass;
    if (pass->kind == PXF_PASS_RESAMPLE) {
        const pxf_reach reach = pxf_resample_reach(&pass->resample.column, wanted.first, pxf_row_count(wanted));
        return (pxf_step_rows){wanted, {reach.first, (int64_t)reach.first + reach.count}};
    }
    if (pass->kind == PXF_PASS_REMAP)
        return (pxf_step_rows){wanted, remapped_rows(&pass->remap, wanted)};
    const int64_t reach = window_reach(pass);
    pxf_rows rows = {wanted.first - reach, wanted.end + reach};
    if (reach > 0 && !pxf_step_wrapped_rows(step))
        rows = (pxf_rows){pxf_max(rows.first, 0), pxf_min(rows.end, pass->window.shape.height)};
    return (pxf_step_rows){rows, rows};
}
