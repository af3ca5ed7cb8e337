#include "backends/cpu/span.h"

static void find_planes(const pxf_pixel_run *span, int64_t first, void *planes[]) {
    for (int32_t c = 0; c < span->channels; c++)
        planes[c] = span->data + first * span->pixel_step + c * span->channel_step;
}

static void copy_channel(pxf_type type, char *to, int64_t to_step, const char *from, int64_t from_step, int64_t count) {
    if (type == PXF_U8)
        pxf_copy_spaced(to, to_step, from, from_step, 1, count);
    else if (type == PXF_U16)
        pxf_copy_spaced(to, to_step, from, from_step, 2, count);
    else if (type == PXF_F64)
        pxf_copy_spaced(to, to_step, from, from_step, 8, count);
    else
        pxf_copy_spaced(to, to_step, from, from_step, 4, count);
}

void pxf_pixel_run_pack(const pxf_kernels *kernels, const pxf_pixel_run *span, int64_t first, int64_t count,
                        char *packed) {
    const int64_t size = pxf_sample_bytes(span->type);
    void *planes[PXF_MAX_CHANNELS];
    find_planes(span, first, planes);
    if (pxf_pixel_run_is_planar(span))
        kernels->merge[span->type](packed, (const void *const *)planes, span->channels, count);
    else
        for (int32_t c = 0; c < span->channels; c++)
            copy_channel(span->type, packed + c * size, span->channels * size, planes[c], span->pixel_step, count);
}

void pxf_pixel_run_unpack(const pxf_kernels *kernels, const pxf_pixel_run *span, int64_t first, int64_t count,
                          const char *packed) {
    const int64_t size = pxf_sample_bytes(span->type);
    void *planes[PXF_MAX_CHANNELS];
    find_planes(span, first, planes);
    if (pxf_pixel_run_is_planar(span))
        kernels->split[span->type](planes, packed, span->channels, count);
    else
        for (int32_t c = 0; c < span->channels; c++)
            copy_channel(span->type, planes[c], span->pixel_step, packed + c * size, span->channels * size, count);
}
