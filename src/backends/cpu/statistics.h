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

    /* A tally is what a state has gathered, in a form that can go to another state or machine. It starts as zeros. */
    size_t (*tally_length)(const pxf_pass *pass);
    void (*load)(void *state, const int64_t *tally); /* into a new state */
    void (*save)(void *state, int64_t *tally);
    void (*merge)(const pxf_pass *pass, int64_t *tally, const int64_t *other);
    pxf_status (*check_tally)(const pxf_pass *pass, const int64_t *tally, pxf_error *error); /* before deciding */
} pxf_statistics;

/* NULL unless the pass's dependence is PXF_ON_STATISTICS. */
const pxf_statistics *pxf_statistics_of(const pxf_pass *pass);

#endif
