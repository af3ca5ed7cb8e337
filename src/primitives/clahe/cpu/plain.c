/* CLAHE's row kernel in plain C. */
#include "primitives/clahe/cpu/kernels.h"

static void blend(const pxf_clahe_piece *piece) {
    for (int64_t i = 0; i < piece->count; i++) {
        float entries[4];
        for (int k = 0; k < 4; k++)
            entries[k] = pxf_get_real(piece->type, piece->entries[k], i);
        const float right = pxf_share_of_next(piece->axis, piece->half_steps + 2 * (int)i);
        pxf_put_real(piece->type, piece->results, i, pxf_clahe_blend(entries, right, piece->below));
    }
}

const pxf_clahe_kernels pxf_plain_clahe_kernels = {blend};
