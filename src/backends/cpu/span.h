/* A run of pixels in memory, in any layout. Kernels take only packed ones: interleaved and gapless. */
#ifndef PXF_BACKENDS_CPU_SPAN_H
#define PXF_BACKENDS_CPU_SPAN_H

#include "backends/cpu/kernels/samples.h"

typedef struct pxf_pixel_run {
    char *data;
    int64_t pixel_step, channel_step; /* bytes */
    int32_t channels;
    pxf_type type; /* a pxf_carrier_type */
} pxf_pixel_run;

static inline pxf_pixel_run pxf_packed_span(void *data, int32_t channels, pxf_type type) {
    return (pxf_pixel_run){data, channels * pxf_sample_bytes(type), pxf_sample_bytes(type), channels,
                           pxf_carrier_type(type)};
}

/* From pixel (x, y) of image n to the right. */
static inline pxf_pixel_run pxf_image_pixel_run(const pxf_image *image, int64_t n, int64_t y, int64_t x) {
    return (pxf_pixel_run){pxf_image_row(image, n, y) + x * image->stride_x, image->stride_x, image->stride_channel,
                           image->shape.channels, pxf_carrier_type(image->shape.type)};
}

static inline bool pxf_pixel_run_is_packed(const pxf_pixel_run *span) {
    const int64_t size = pxf_sample_bytes(span->type);
    return span->pixel_step == span->channels * size && (span->channels == 1 || span->channel_step == size);
}

static inline bool pxf_pixel_run_is_planar(const pxf_pixel_run *span) {
    return span->pixel_step == pxf_sample_bytes(span->type);
}

/* Copy `count` pixels, from pixel `first` of the span, to and from packed memory. */
void pxf_pixel_run_pack(const pxf_kernels *kernels, const pxf_pixel_run *span, int64_t first, int64_t count,
                        char *packed);
void pxf_pixel_run_unpack(const pxf_kernels *kernels, const pxf_pixel_run *span, int64_t first, int64_t count,
                          const char *packed);

#endif
