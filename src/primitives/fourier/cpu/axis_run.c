/* Taking a line through an axis's stages, depth first: once a block fits the first-level cache, all that remains to be
 * done to it is done there, the way back included. */
#include <string.h>

#include "primitives/fourier/cpu/axis.h"

enum {
    CACHED_FLOATS = (32 << 10) / sizeof(float)
};

typedef struct journey {
    const pxf_fft_axis *axis;
    float *line;
    bool goes[2]; /* in each direction */
    /* What the spectrum is multiplied by in between, if anything: gains, or Bluestein's response for a direction. */
    const pxf_strip_gains *gains;
    const pxf_complex *response;
    pxf_direction direction;
} journey;

static void visit(const journey *trip, int32_t level, int64_t first, int64_t count) {
    const pxf_fft_axis *axis = trip->axis;
    const pxf_fourier_kernels *kernels = axis->kernels;
    float *block = trip->line + first * pxf_item_floats(axis);
    const bool is_cached = count * pxf_item_floats(axis) <= CACHED_FLOATS;
    const int32_t end = is_cached ? axis->stage_count : level + 1;
    for (int32_t s = level; trip->goes[PXF_FORWARD] && s < end; s++)
        kernels->butterflies[PXF_FORWARD](&axis->stages[s], block, count);
    if (!is_cached)
        for (int64_t done = 0; done < count; done += axis->stages[level].span)
            visit(trip, level + 1, first + done, axis->stages[level].span);
    else if (trip->gains)
        kernels->amplify(trip->gains, trip->line, first, count);
    else if (trip->response)
        kernels->twiddle(trip->direction, block, block, trip->response + first, count);
    for (int32_t s = end - 1; trip->goes[PXF_BACKWARD] && s >= level; s--)
        kernels->butterflies[PXF_BACKWARD](&axis->stages[s], block, count);
}

void pxf_axis_transform(const pxf_fft_axis *axis, pxf_direction direction, float *line, float *spare) {
    if (!axis->chirp) {
        const journey trip = {axis, line, .goes = {direction == PXF_FORWARD, direction == PXF_BACKWARD}};
        visit(&trip, 0, 0, axis->length);
        return;
    }
    const journey trip = {axis, spare, {true, true}, .response = axis->response, .direction = direction};
    axis->kernels->twiddle(direction, spare, line, axis->chirp, axis->length);
    memset(spare + axis->length * pxf_item_floats(axis), 0,
           (size_t)((axis->staged_length - axis->length) * pxf_item_floats(axis)) * sizeof(float));
    visit(&trip, 0, 0, axis->staged_length);
    axis->kernels->twiddle(direction, line, spare, axis->chirp, axis->length);
}

void pxf_axis_filter(const pxf_fft_axis *axis, const pxf_strip_gains *gains, float *line, float *spare) {
    if (!axis->chirp) {
        visit(&(journey){axis, line, {true, true}, .gains = gains}, 0, 0, axis->length);
        return;
    }
    pxf_axis_transform(axis, PXF_FORWARD, line, spare);
    axis->kernels->amplify(gains, line, 0, axis->length);
    pxf_axis_transform(axis, PXF_BACKWARD, line, spare);
}
