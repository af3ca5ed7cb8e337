/* The kernels of medians and extremes in plain C: a vector of one lane. */
#include "backends/cpu/kernels/samples.h"
#include "primitives/median/cpu/plain_histograms.h"
#include "primitives/window_math.h"

typedef uint32_t lanes;

#define UNROLL _Pragma("GCC unroll 64")
#define NARROWER(name) pxf_plain_##name
#define lanes_bytes pxf_sample_bytes
#define load_lanes_once load_lanes
#define sorted_higher greatest_of
#define keys_of pxf_key_of
#define bits_of pxf_bits_of_key

PXF_INLINE lanes load_lanes(pxf_type type, const char *from) {
    if (type != PXF_F32)
        return (lanes)pxf_get_integer(type, from, 0);
    lanes key;
    memcpy(&key, from, sizeof key);
    return key;
}

PXF_INLINE void store_lanes(pxf_type type, char *to, lanes key) {
    if (type == PXF_F32)
        memcpy(to, &key, sizeof key);
    else
        pxf_put_integer(type, to, 0, (int32_t)key);
}

PXF_INLINE lanes splat_lanes(pxf_type type, uint32_t key) {
    (void)type;
    return key;
}

PXF_INLINE lanes least_of(pxf_type type, lanes a, lanes b) {
    (void)type;
    return a < b ? a : b;
}

PXF_INLINE lanes greatest_of(pxf_type type, lanes a, lanes b) {
    (void)type;
    return a > b ? a : b;
}

PXF_INLINE lanes keys_with_nans(lanes bits) {
    return bits & PXF_SIGN_BIT ? ~bits : bits | PXF_SIGN_BIT;
}

PXF_INLINE lanes add_to_keys(lanes key, uint32_t number) {
    return key + number;
}

PXF_INLINE lanes unless_nan(lanes median, lanes top) {
    return top == PXF_HIGHEST_KEY ? top : median;
}

#include "primitives/median/cpu/lanes.h"

const pxf_rank_kernels pxf_plain_rank_kernels = PXF_RANK_KERNELS;
