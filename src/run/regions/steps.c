#include "run/regions/steps.h"

#include <stdlib.h>
#include <string.h>

#include "backends/cpu/statistics.h"
#include "core/error.h"
#include "primitives/point/simplify.h"

static void add_step(pxf_step_list *steps, const pxf_pass *pass) {
    const int32_t side = pass->store.source_count > 1 ? pass->store.sources[1] : PXF_NO_BUFFER;
    steps->steps[steps->step_count++] = (pxf_step){*pass, pxf_pass_source(pass), side, pass->target};
}

static int32_t add_buffer(pxf_step_list *steps, const pxf_shape *shape) {
    steps->buffers[steps->buffer_count] = (pxf_buffer){.shape = *shape};
    return steps->buffer_count++;
}

static void add_split(pxf_step_list *steps, const pxf_pass *pass) {
    pxf_pass load = {.store = pass->load, .filtered = pass->filtered, .stages = pass->stages}, filter = *pass;
    pxf_pass store = {.store = pass->store,
                      .filtered = steps->buffers[pass->target].shape,
                      .target = pass->target,
                      .stages = pass->stages};
    load.depth = load.source_depth = load.filtered.batch = pass->source_depth;
    store.depth = store.source_depth = pass->depth;
    if (!pxf_point_is_copy(&pass->load)) {
        load.filtered.type = pxf_point_type(&pass->load);
        filter.load = *pxf_copy_program(load.filtered.type);
        load.target = filter.load.sources[0] = add_buffer(steps, &load.filtered);
        add_step(steps, &load);
    }
    const bool stores = !pxf_point_is_copy(&pass->store);
    if (stores)
        filter.target = store.store.sources[0] = add_buffer(steps, &pass->filtered);
    filter.store = *pxf_copy_program(pass->filtered.type);
    filter.store.sources[0] = PXF_FILTER_RESULT;
    add_step(steps, &filter);
    if (stores)
        add_step(steps, &store);
}

pxf_status pxf_step_list_create(const pxf_schedule *schedule, pxf_step_list *steps, pxf_error *error) {
    const size_t passes = (size_t)schedule->pass_count, buffers = (size_t)schedule->buffer_count;
    *steps = (pxf_step_list){calloc(3 * passes, sizeof(pxf_step)), calloc(buffers + 2 * passes, sizeof(pxf_buffer)), 0,
                             schedule->buffer_count};
    if (!steps->steps || !steps->buffers)
        return pxf_fail_memory(error, "a plan");
    memcpy(steps->buffers, schedule->buffers, buffers * sizeof(pxf_buffer));
    for (size_t i = 0; i < passes; i++) {
        const pxf_dependence dependence = pxf_pass_needs(&schedule->passes[i]).dependence;
        if (dependence == PXF_ON_STATISTICS || dependence == PXF_ON_OBJECTS ||
            pxf_accumulation_of(&schedule->passes[i]))
            add_split(steps, &schedule->passes[i]);
        else
            add_step(steps, &schedule->passes[i]);
    }
    return PXF_OK;
}

void pxf_step_list_release(pxf_step_list *steps) {
    free(steps->steps);
    free(steps->buffers);
    *steps = (pxf_step_list){0};
}
