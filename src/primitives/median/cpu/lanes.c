/* The selection networks for each type, and the table of all kernels. */
#include "backends/cpu/simd/set.h"

#include "backends/cpu/window/lanes_keys.h"
#ifdef VECTOR_BYTES
#include "primitives/median/cpu/vector_buckets.h"
#include "primitives/median/cpu/vector_histograms.h"
#else
#include "primitives/median/cpu/plain_histograms.h"
#endif

PXF_INLINE bool has_nans(pxf_type type) {
    return type == PXF_F32;
}

typedef lanes median_value;
#define median_min(a, b) least_of(KEY_TYPE, a, b)
#define median_max(a, b) sorted_higher(KEY_TYPE, a, b)
#define median_sort3(a, b, c) sort_three(KEY_TYPE, &(a), &(b), &(c))
#define median_where_missing(value, nodata) where_equal(KEY_TYPE, value, nodata)

PXF_INLINE lanes where_equal(pxf_type type, lanes a, lanes b) {
#ifdef VECTOR_BYTES
    if (type == PXF_U8)
        return (lanes)(a == b);
    return type == PXF_U16 ? (lanes)((u16v)a == (u16v)b) : (lanes)((u32v)a == (u32v)b);
#else
    (void)type;
    return a == b ? PXF_HIGHEST_KEY : 0;
#endif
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

const pxf_median_kernels OF_SET(median_kernels) = {{networks_u8, networks_u16, networks_f32},
                                                   {valid_networks_u8, valid_networks_u16, valid_networks_f32},
                                                   start_histograms,
                                                   slide_histograms,
                                                   find_levels,
                                                   place_buckets,
                                                   pick_ranks};
