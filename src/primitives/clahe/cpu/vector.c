/* CLAHE's row kernel on vectors. */
#include "backends/cpu/simd/set.h"

#include "backends/cpu/kernels/vector_math.h"
#include "primitives/clahe/cpu/kernels.h"

/* The piece is a copy, which results cannot alias. */
PXF_INLINE void blend_as(pxf_type type, pxf_clahe_piece piece) {
    i32v half_steps = splat_i32(piece.half_steps);
    for (int lane = 0; lane < LANES; lane++)
        half_steps[lane] += 2 * lane;
    for (int64_t i = 0; i < piece.count; i += LANES, half_steps += 2 * LANES) {
        f32v entries[4];
        UNROLL
        for (int k = 0; k < 4; k++)
            entries[k] = load_reals(type, piece.entries[k], i);
        const f32v right = to_f32(half_steps) * piece.axis.half_step;
        const f32v upper = fma_f32(entries[1] - entries[0], right, entries[0]);
        const f32v lower = fma_f32(entries[3] - entries[2], right, entries[2]);
        store_reals(type, piece.results, i, fma_f32(lower - upper, splat(piece.below), upper));
    }
}

static void blend(const pxf_clahe_piece *piece) {
    if (piece->type == PXF_U8)
        blend_as(PXF_U8, *piece);
    else
        blend_as(PXF_U16, *piece);
}

const pxf_clahe_kernels OF_SET(clahe_kernels) = {blend};
