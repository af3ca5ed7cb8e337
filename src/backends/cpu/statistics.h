/* A primitive that depends on statistics of the whole image, on the host, for an image that comes in parts. Every part
 * goes through one sweep before any goes through the next, and then they are mapped. Parts are gapless host images. */
#ifndef PXF_BACKENDS_CPU_STATISTICS_H
#define PXF_BACKENDS_CPU_STATISTICS_H

#include "primitives/pass.h"

typedef struct pxf_statistics {
    int32_t (*sweeps)(const pxf_pass *pass);
    int64_t (*bytes)(const pxf_pass *pass);
    /* The state is released with free(), even if this fails. */
    pxf_status (*create)(const pxf_pass *pass, void **state, pxf_error *error);
    void (*gather)(void *state, int32_t sweep, const pxf_image *part);
    void (*decide)(void *state); /* after the last sweep */
    void (*map)(void *state, const pxf_image *part, const pxf_image *result);
    void (*report)(const void *state, float *numbers);
} pxf_statistics;

/* NULL unless the pass's dependence is PXF_ON_STATISTICS. */
const pxf_statistics *pxf_statistics_of(const pxf_pass *pass);

#endif
