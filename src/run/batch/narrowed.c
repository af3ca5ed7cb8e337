#include "run/batch/narrowed.h"

#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "run/regions/steps.h"

/* The only pass that reads the input, if it does so through its filter; else -1. */
static int32_t only_reader(const pxf_schedule *schedule) {
    int32_t reader = -1;
    for (int32_t i = 0; i < schedule->pass_count; i++) {
        const pxf_pass *pass = &schedule->passes[i];
        if (pass->store.source_count > 1 && pass->store.sources[1] == PXF_INPUT_BUFFER)
            return -1;
        if (pxf_pass_source(pass) != PXF_INPUT_BUFFER)
            continue;
        if (reader >= 0 || pass->kind == PXF_KIND_POINT || pxf_pass_needs(pass).dependence != PXF_ON_OTHER_PLACES)
            return -1;
        reader = i;
    }
    return reader;
}

static bool lies_within(pxf_extent extent, int64_t length) {
    return extent.first >= 0 && extent.first < extent.end && extent.end <= length;
}

static void *copy_of(const void *items, int32_t count, size_t size) {
    void *copy = malloc((size_t)count * size);
    return copy ? memcpy(copy, items, (size_t)count * size) : NULL;
}

pxf_status pxf_narrow(const pxf_schedule *whole, pxf_narrowed *narrowed, pxf_error *error) {
    const pxf_shape *input = &whole->buffers[PXF_INPUT_BUFFER].shape;
    *narrowed = (pxf_narrowed){.schedule = *whole, .area = pxf_whole_area(input)};
    const int32_t reader = only_reader(whole);
    if (reader < 0)
        return PXF_OK;
    const pxf_pass *pass = &whole->passes[reader];
    const pxf_primitive *primitive = pxf_primitive_of(pass->kind);
    const pxf_regions regions = primitive->regions(pass, pxf_whole_area(&pass->filtered));
    const pxf_shape shape = pxf_shape_of_area(*input, regions.read);
    if (!lies_within(regions.read.x, input->width) || !lies_within(regions.read.y, input->height) ||
        pxf_shape_equal(&shape, input))
        return PXF_OK;
    pxf_schedule *part = &narrowed->schedule;
    part->passes = narrowed->passes = copy_of(whole->passes, whole->pass_count, sizeof *whole->passes);
    part->buffers = narrowed->buffers = copy_of(whole->buffers, whole->buffer_count, sizeof *whole->buffers);
    if (!part->passes || !part->buffers)
        return pxf_fail_memory(error, "a plan");
    narrowed->area = regions.read;
    part->buffers[PXF_INPUT_BUFFER].shape = shape;
    return primitive->cut(&part->passes[reader], regions, &narrowed->of_cut, error);
}

void pxf_narrowed_release(pxf_narrowed *narrowed) {
    free(narrowed->passes);
    free(narrowed->buffers);
    free(narrowed->of_cut);
}
