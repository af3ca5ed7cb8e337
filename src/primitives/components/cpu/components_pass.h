/* A pass of connected components on the CPU. A plane is one channel of one image or volume, whose rows are numbered
 * through all its slices. */
#ifndef PXF_PRIMITIVES_COMPONENTS_CPU_COMPONENTS_PASS_H
#define PXF_PRIMITIVES_COMPONENTS_CPU_COMPONENTS_PASS_H

#include "backends/cpu/pass.h"
#include "primitives/components/cpu/kernels.h"
#include "primitives/point/cpu/routine.h"

typedef enum pxf_components_step {
    PXF_FIND_IN_BANDS,
    PXF_JOIN_BANDS,
    PXF_PAINT_OBJECTS,
    PXF_COMPONENTS_STEPS
} pxf_components_step;

typedef struct pxf_components_pass pxf_components_pass;

typedef struct pxf_components_sweep {
    pxf_cpu_pass base;
    const pxf_components_pass *pass;
    pxf_components_step step;
    int64_t pieces; /* of each image or volume */
} pxf_components_sweep;

struct pxf_components_pass {
    pxf_components_sweep sweeps[PXF_COMPONENTS_STEPS];
    const pxf_pass *pass;
    const pxf_kernels *kernels;
    pxf_routine load, store;
    int64_t depth, rows, words; /* of a plane, and the words of a row */
    int64_t band_rows, bands, painted_rows;
    int64_t band_runs, band_objects; /* the most that a band can have */
    /* A plane's record in the shared memory, which starts with its bits. */
    int64_t record_bytes, seeds_at, first_runs_at, counts_at, parents_at, objects_at;
    /* A task's scratch memory, which starts with a row of each channel. */
    int64_t channel_bytes, pixels_at, values_at, routine_at;
};

/* Where a task is. */
typedef struct pxf_components_site {
    const pxf_components_pass *pass;
    const pxf_image *images;
    char *scratch, *records; /* the first of the volume's */
    int64_t volume;
} pxf_components_site;

/* The steps, each for one piece: a band, a channel, or `painted_rows` rows. */
void pxf_find_in_band(const pxf_components_site *site, int64_t band);
void pxf_join_bands(const pxf_components_site *site, int64_t channel);
void pxf_paint_objects(const pxf_components_site *site, int64_t piece);

#endif
