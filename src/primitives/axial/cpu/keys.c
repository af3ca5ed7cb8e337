/* Extremes compare keys: unsigned numbers of the samples' size, in their order, with a NaN at the end that wins. */
#include "primitives/axial/cpu/axial_pass.h"

#include "primitives/axial/wide_key_math.h"
#include "primitives/extreme/cpu/kernels.h"

static void flip_signs(char *to, const char *from, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        ((uint32_t *)to)[i] = ((const uint32_t *)from)[i] ^ PXF_SIGN_BIT;
}

static uint64_t wide_at(const char *samples, int64_t i) {
    uint64_t bits;
    memcpy(&bits, samples + i * (int64_t)sizeof bits, sizeof bits);
    return bits;
}

static void put_wide(char *samples, int64_t i, uint64_t bits) {
    memcpy(samples + i * (int64_t)sizeof bits, &bits, sizeof bits);
}

void pxf_axial_to_keys(const pxf_axial *axial, const pxf_kernels *kernels, char *keys, const char *samples,
                       int64_t count) {
    const bool greatest = axial->operation == PXF_AXIAL_GREATEST;
    if (axial->window.shape.type == PXF_F32)
        pxf_key_kernels_of(kernels)->to_keys(keys, samples, count, greatest ? PXF_HIGHEST_KEY : 0);
    else if (axial->window.shape.type == PXF_I32)
        flip_signs(keys, samples, count);
    else
        for (int64_t i = 0; i < count; i++)
            put_wide(keys, i, pxf_wide_key_of(wide_at(samples, i), greatest));
}

void pxf_axial_from_keys(const pxf_axial *axial, const pxf_kernels *kernels, char *keys, int64_t count) {
    if (axial->window.shape.type == PXF_F32)
        pxf_key_kernels_of(kernels)->from_keys(keys, count);
    else if (axial->window.shape.type == PXF_I32)
        flip_signs(keys, keys, count);
    else
        for (int64_t i = 0; i < count; i++)
            put_wide(keys, i, pxf_bits_of_wide_key(wide_at(keys, i)));
}

void pxf_axial_join(const pxf_axial *axial, const pxf_kernels *kernels, char *to, const char *const sources[],
                    int32_t source_count, int64_t count, uintptr_t ahead) {
    const bool greatest = axial->operation == PXF_AXIAL_GREATEST;
    const int64_t size = pxf_sample_bytes(axial->window.shape.type);
    if (size <= 4) {
        const pxf_type keys = size == 1 ? PXF_U8 : size == 2 ? PXF_U16 : PXF_F32;
        pxf_extreme_kernels_of(kernels)->of[keys][greatest].join(to, sources, source_count, count * size, ahead);
        return;
    }
    for (int64_t i = 0; i < count; i++) {
        uint64_t found = wide_at(sources[0], i);
        for (int32_t k = 1; k < source_count; k++)
            found = (wide_at(sources[k], i) > found) == greatest ? wide_at(sources[k], i) : found;
        put_wide(to, i, found);
    }
}
