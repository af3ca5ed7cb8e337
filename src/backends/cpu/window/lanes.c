/* From floats to keys and back, for plain C and for vectors. */
#include "backends/cpu/simd/set.h"

#include "backends/cpu/window/lanes_keys.h"

static void to_keys(void *to, const void *from, int64_t count, uint32_t nan_key) {
    const int64_t bytes = count * 4, whole = bytes - bytes % lanes_bytes(PXF_F32);
    for (int64_t i = 0; i < whole; i += lanes_bytes(PXF_F32))
        store_lanes(PXF_F32, (char *)to + i, keys_of(load_lanes(PXF_F32, (const char *)from + i), nan_key));
    if (whole < bytes)
        NARROWER(key_kernels).to_keys((char *)to + whole, (const char *)from + whole, (bytes - whole) / 4, nan_key);
}

static void from_keys(void *keys, int64_t count) {
    const int64_t bytes = count * 4, whole = bytes - bytes % lanes_bytes(PXF_F32);
    for (int64_t i = 0; i < whole; i += lanes_bytes(PXF_F32))
        store_lanes(PXF_F32, (char *)keys + i, bits_of(load_lanes(PXF_F32, (char *)keys + i)));
    if (whole < bytes)
        NARROWER(key_kernels).from_keys((char *)keys + whole, (bytes - whole) / 4);
}

const pxf_key_kernels OF_SET(key_kernels) = {to_keys, from_keys};
