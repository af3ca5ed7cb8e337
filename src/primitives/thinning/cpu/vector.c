/* The kernels of thinning on vectors. */
#include "backends/cpu/simd/set.h"

#include "backends/cpu/kernels/vector_sweep.h"
#include "primitives/thinning/cpu/kernels.h"

PXF_INLINE f32v floats_at(const float *from) {
    return (f32v)load(from);
}

PXF_INLINE f32v smooth(f32v before, f32v middle, f32v after) {
    return fma_f32(middle, splat(2), before + after);
}

static void differentiate(const pxf_gradient_row *row, float *const lines[3], int32_t step, int64_t count) {
    const pxf_gradient_row to = *row;
    const float *above = lines[0], *level = lines[1], *below = lines[2];
    for (int64_t i = 0; i < count; i += LANES) {
        const int64_t middle = i + step, right = middle + step;
        const f32v above_left = (f32v)load_once(above + i), above_right = (f32v)load_once(above + right);
        const f32v below_left = (f32v)load_once(below + i), below_right = (f32v)load_once(below + right);
        const f32v x = smooth(above_right, floats_at(level + right), below_right) -
                       smooth(above_left, floats_at(level + i), below_left);
        const f32v y = smooth(below_left - above_left, floats_at(below + middle) - floats_at(above + middle),
                              below_right - above_right);
        store_floats(to.x + i, x);
        store_floats(to.y + i, y);
        store_floats(to.magnitudes + i, fma_f32(x, x, y * y));
    }
}

/* What a row of marks is made from, at its first sample. */
typedef struct neighbourhood {
    const float *x, *y, *above, *level, *below;
    int64_t step;
    f32v low, high;
} neighbourhood;

PXF_INLINE i32v mark_lanes(const neighbourhood *in, int64_t i) {
    const float *above = in->above + i, *level = in->level + i, *below = in->below + i;
    const int64_t step = in->step;
    const f32v x = floats_at(in->x + i), y = floats_at(in->y + i), own = floats_at(level);
    const f32v across = (f32v)((i32v)x & INT32_MAX), down = (f32v)((i32v)y & INT32_MAX), limit = across * PXF_TANGENT;
    const i32v is_flat = down<limit, is_steep = fma_f32(across, splat(-2), down)> limit;
    /* The sign of a 0 does not matter: a gradient with one is flat, steep or no peak. */
    const i32v rises = ((i32v)x ^ (i32v)y) >> 31;
    f32v first = select_f32(rises, floats_at(above + step), floats_at(above - step));
    f32v second = select_f32(rises, floats_at(below - step), floats_at(below + step));
    first = select_f32(is_flat, floats_at(level - step), select_f32(is_steep, floats_at(above), first));
    second = select_f32(is_flat, floats_at(level + step), select_f32(is_steep, floats_at(below), second));
    const i32v is_peak = (own > in->low) & (own > first) & ((own > second) | ((is_flat | is_steep) & (own == second)));
    return is_peak & (((own > in->high) & 254) + 1);
}

/* Most of a picture is too gentle to have an edge. */
PXF_INLINE u8v mark_bytes(const neighbourhood *in, int64_t i) {
    f32v most = in->low;
    UNROLL
    for (int k = 0; k < 4; k++)
        most = greater_of(floats_at(in->level + i + k * LANES), most);
    if (!any_set(most > in->low))
        return (u8v){0};
    i16v halves[2];
    UNROLL
    for (int k = 0; k < 2; k++)
        halves[k] = pack_i16(mark_lanes(in, i + 2 * k * LANES), mark_lanes(in, i + (2 * k + 1) * LANES));
    return order_quarters(pack_u8(halves[0], halves[1]));
}

static void thin(uint8_t *marks, const pxf_gradient_row rows[3], const pxf_thinning *filter, int64_t count) {
    if (count < VECTOR_BYTES) {
        NARROWER(thinning_kernels).thin(marks, rows, filter, count);
        return;
    }
    const int64_t step = filter->window.shape.channels;
    const neighbourhood in = {rows[1].x + step,          rows[1].y + step,          rows[0].magnitudes + step,
                              rows[1].magnitudes + step, rows[2].magnitudes + step, step,
                              splat(filter->low),        splat(filter->high)};
    SWEEP(count, VECTOR_BYTES, store(marks + i, mark_bytes(&in, i)));
}

const pxf_thinning_kernels OF_SET(thinning_kernels) = {differentiate, thin};
