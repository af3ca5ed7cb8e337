#include "run/strips/steps.h"

#include <stdlib.h>
#include <string.h>

#include "core/error.h"

static void add_step(pxf_steps *steps, const pxf_pass *pass) {
    const int32_t side = pass->store.source_count > 1 ? pass->store.sources[1] : PXF_NO_BUFFER;
    steps->steps[steps->step_count++] = (pxf_step){*pass, pxf_pass_source(pass), side, pass->target};
}

static int32_t add_buffer(pxf_steps *steps, const pxf_shape *shape) {
    steps->buffers[steps->buffer_count] = (pxf_buffer){.shape = *shape};
    return steps->buffer_count++;
}

static void add_apart(pxf_steps *steps, const pxf_pass *pass) {
    pxf_pass load = {.store = pass->load, .filtered = pass->filtered, .stages = pass->stages}, middle = *pass;
    pxf_pass store = {.store = pass->store,
                      .filtered = steps->buffers[pass->target].shape,
                      .target = pass->target,
                      .stages = pass->stages};
    if (!pxf_point_is_copy(&pass->load)) {
        load.filtered.type = pxf_point_type(&pass->load);
        load.target = middle.load.sources[0] = add_buffer(steps, &load.filtered);
        add_step(steps, &load);
    }
    const bool stores = !pxf_point_is_copy(&pass->store);
    if (stores)
        middle.target = store.store.sources[0] = add_buffer(steps, &pass->filtered);
    middle.store = (pxf_point_program){0};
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
        if (pxf_pass_needs(&schedule->passes[i]).dependence == PXF_ON_STATISTICS)
            add_apart(steps, &schedule->passes[i]);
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

int64_t pxf_step_wrapped_rows(const pxf_step *step) {
    const pxf_needs needs = pxf_pass_needs(&step->pass);
    return needs.wraps ? pxf_min(pxf_max(needs.halo.top, needs.halo.bottom), step->pass.filtered.height) : 0;
}

pxf_step_rows pxf_step_rows_for(const pxf_step *step, pxf_extent wanted) {
    const pxf_pass *pass = &step->pass;
    const pxf_regions regions =
        pxf_primitive_of(pass->kind)->regions(pass, (pxf_area){{0, pass->filtered.width}, wanted});
    return (pxf_step_rows){regions.written.y, regions.read.y};
}
