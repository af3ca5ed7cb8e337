/* A histogram pass on the CPU. Each step has some pieces for each image: a range of pixels, or to decide, a histogram.
 * Few large images go through the steps together, a sweep for each. Otherwise a task takes whole images through them
 * all, so that memory does not grow with the batch. A volume counts as one image. */
#ifndef PXF_PRIMITIVES_HISTOGRAM_CPU_HISTOGRAM_PASS_H
#define PXF_PRIMITIVES_HISTOGRAM_CPU_HISTOGRAM_PASS_H

#include "backends/cpu/pass.h"
#include "primitives/histogram/cpu/rows.h"
#include "primitives/point/cpu/routine.h"

typedef enum pxf_histogram_step {
    PXF_STEP_RANGE,
    PXF_STEP_COUNT,
    PXF_STEP_DECIDE,
    PXF_STEP_MAP,
    PXF_HISTOGRAM_STEPS
} pxf_histogram_step;

typedef struct pxf_histogram_pass pxf_histogram_pass;

typedef struct pxf_histogram_sweep {
    pxf_cpu_pass base;
    const pxf_histogram_pass *pass;
    pxf_histogram_step step;
} pxf_histogram_sweep;

/* A task's scratch memory is these, of `buffer_bytes` each, then one histogram's totals and the routines' scratch. */
typedef enum pxf_chunk_buffer {
    PXF_CHUNK_LOADED,
    PXF_CHUNK_MAPPED,
    PXF_CHUNK_PLANES,
    PXF_CHUNK_MAPPED_PLANES,
    PXF_CHUNK_BUFFERS
} pxf_chunk_buffer;

struct pxf_histogram_pass {
    pxf_histogram_sweep sweeps[PXF_HISTOGRAM_STEPS]; /* as many as there are */
    const pxf_pass *pass;
    const pxf_kernels *kernels;
    pxf_routine load, store;
    int32_t bins, planes;
    int64_t pieces[PXF_HISTOGRAM_STEPS];
    int64_t images_per_task; /* 0 for a sweep for each step */
    int64_t chunk_pixels, buffer_bytes, totals_at, routine_at;
    /* An image's record is its curves, its pieces' ranges, their counts, and a table: only one curve can need it. */
    int64_t ranges_at, counts_at, tables_at, record_bytes;
    int64_t own_record_at; /* in the scratch memory of a task that takes whole images */
};

/* One image in one task. */
typedef struct pxf_histogram_site {
    const pxf_histogram_pass *pass;
    const pxf_image *images;
    int64_t image;
    char *record, *scratch;
} pxf_histogram_site;

extern const pxf_statistics pxf_histogram_statistics;

void pxf_histogram_run_piece(const pxf_histogram_site *site, pxf_histogram_step step, int64_t piece);

static inline int64_t pxf_piece_counters(const pxf_histogram_pass *pass) {
    return (int64_t)pxf_histogram_copies(pass->bins) * pass->bins;
}

#endif
