/* Choosing the arithmetic of running sums. */
#include "backends/cpu/kernels/samples.h"
#include "core/memory.h"
#include "primitives/sums/cpu/kernels.h"

/* The multiplier is 2^(16 + shift) / area, rounded up. Its excess must never add up to the next quotient. */
static bool divides_in_16_bits(pxf_box *box) {
    const int64_t area = box->area, most = area * UINT8_MAX + area / 2;
    if (area == 1 || most > UINT16_MAX)
        return false;
    box->shift = (uint16_t)(31 - __builtin_clz((unsigned)area));
    const int64_t one = (int64_t)1 << (16 + box->shift);
    box->multiplier = (uint16_t)(one / area + 1);
    return (box->multiplier * area - one) * most < one;
}

static pxf_running_sum plan_running_sum(const pxf_shape *shape, bool of_squares, int32_t total_bytes) {
    pxf_running_sum running = {shape->type, shape->channels, of_squares, total_bytes, {{0}}};
    const int32_t pixel_bytes = shape->channels * total_bytes;
    for (int level = 0; level < 3 && pixel_bytes <= PXF_SHUFFLE_BYTES; level++)
        for (int k = 0; k < PXF_SHUFFLE_BYTES; k++) {
            const int beyond = ((1 << level) - 1) * PXF_SHUFFLE_BYTES + k;
            running.carries[level][k] = (uint8_t)(PXF_SHUFFLE_BYTES - pixel_bytes + beyond % pixel_bytes);
        }
    return running;
}

void pxf_box_init(pxf_box *box, const pxf_sums *sums) {
    const pxf_shape *shape = &sums->window.shape;
    const int64_t max = (int64_t)pxf_integer_max(shape->type);
    *box = (pxf_box){.sums = *sums,
                     .area = sums->window.width * sums->window.height,
                     .piece_width = (int32_t)pxf_min(UINT32_MAX / (max * sums->window.height), sums->window.width)};
    if (shape->type == PXF_U8 && sums->statistic == PXF_ROUNDED_MEAN && divides_in_16_bits(box))
        box->magnitude = PXF_SUM_OF_16_BITS;
    else if (box->area * (max + 1) <= 1 << 22)
        box->magnitude = PXF_SUM_OF_22_BITS;
    else
        box->magnitude = box->area * max <= INT32_MAX ? PXF_SUM_OF_31_BITS : PXF_SUM_OF_35_BITS;

    box->running[box->running_count++] = plan_running_sum(shape, false, box->magnitude == PXF_SUM_OF_16_BITS ? 2 : 4);
    if (sums->statistic == PXF_ABOVE_SPREAD)
        box->running[box->running_count++] = plan_running_sum(shape, true, shape->type == PXF_U8 ? 4 : 8);
}
