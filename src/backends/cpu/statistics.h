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

/* A filter that makes one slice from all of a volume's, without its point programs, on the host. The slabs come in the
 * order of their slices. They and the result are gapless host images of one width and height, which may be a part's. */
typedef struct pxf_accumulation {
    size_t (*bytes)(const pxf_pass *pass); /* of totals, for each sample of a slice */
    /* The slab that starts with slice 0 starts the totals. */
    void (*add)(const pxf_pass *pass, const pxf_image *slab, int64_t first_slice, void *totals);
    void (*finish)(const pxf_pass *pass, const void *totals, const pxf_image *result);
} pxf_accumulation;

/* NULL unless the pass is such a filter. */
const pxf_accumulation *pxf_accumulation_of(const pxf_pass *pass);

#endif
