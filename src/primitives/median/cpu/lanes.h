/* The kernels that treat each lane alike, and the table of all. The includer defines the type `lanes`, which holds one
 * key or a vector of them, its operations, and the kernels for large medians. */
#ifndef PXF_PRIMITIVES_MEDIAN_CPU_LANES_H
#define PXF_PRIMITIVES_MEDIAN_CPU_LANES_H

#include "primitives/median/cpu/kernels.h"

PXF_INLINE int64_t next_offset(pxf_type type, int64_t offset, int64_t bytes) {
    return pxf_next_offset(offset, lanes_bytes(type), bytes);
}

/* Plain C would prefetch for every sample. */
PXF_INLINE void fetch_soon(uintptr_t row, int64_t offset) {
    if (lanes_bytes(PXF_U8) > 1)
        pxf_fetch_soon(row, offset);
}

PXF_INLINE void fetch_next(pxf_type type, const pxf_row_group *job, int y, int64_t i) {
    if (lanes_bytes(PXF_U8) > 1)
        pxf_fetch_next_group(job, y, i, lanes_bytes(type));
}

#include "primitives/extreme/cpu/lanes_extreme.h"

PXF_INLINE bool has_nans(pxf_type type) {
    return type == PXF_F32;
}

typedef lanes median_value;
#define median_min(a, b) least_of(KEY_TYPE, a, b)
#define median_max(a, b) sorted_higher(KEY_TYPE, a, b)
#define median_sort3(a, b, c) sort_three(KEY_TYPE, &(a), &(b), &(c))

/* The middle takes four steps, and each end one more. */
PXF_INLINE void sort_three(pxf_type type, lanes *a, lanes *b, lanes *c) {
    const lanes low = least_of(type, *a, *b), high = sorted_higher(type, *a, *b);
    const lanes rest = least_of(type, high, *c);
    *c = sorted_higher(type, high, *c);
    *a = least_of(type, low, rest);
    *b = sorted_higher(type, low, rest);
}

#define KEY_TYPE PXF_U8
#define TYPED(name) name##_u8
#include "primitives/median/cpu/lanes_median.h"

#define KEY_TYPE PXF_U16
#define TYPED(name) name##_u16
#include "primitives/median/cpu/lanes_median.h" /* NOLINT(readability-duplicate-include) */

#define KEY_TYPE PXF_F32
#define TYPED(name) name##_f32
#include "primitives/median/cpu/lanes_median.h" /* NOLINT(readability-duplicate-include) */

#define PXF_RANK_KERNELS                                                                                             \
    {                                                                                                                \
        .to_keys = to_keys, .from_keys = from_keys,                                                                  \
        .extreme =                                                                                                   \
            {[PXF_U8] = EXTREME_KERNELS(u8), [PXF_U16] = EXTREME_KERNELS(u16), [PXF_F32] = EXTREME_KERNELS(f32)},    \
        .networks = {[PXF_U8] = networks_u8, [PXF_U16] = networks_u16, [PXF_F32] = networks_f32},                    \
        .small_extremes = {SMALL_EXTREMES(u8), SMALL_EXTREMES(u16), SMALL_EXTREMES(f32)}, .start = start_histograms, \
        .slide = slide_histograms, .find = find_levels, .place = place_buckets, .pick = pick_ranks                   \
    }

#endif
