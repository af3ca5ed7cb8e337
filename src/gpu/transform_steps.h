/* Planning the transform of a line for kernels/transform.cl: its radices, its tables and its steps. */
#ifndef PXF_GPU_TRANSFORM_STEPS_H
#define PXF_GPU_TRANSFORM_STEPS_H

#include "gpu/kernel_source.h"
#include "gpu/kernels/transform_plan.h"

enum {
    PXF_MAX_STAGES = 32
};

typedef struct pxf_line_plan {
    int32_t length;
    int32_t padded;      /* what the butterflies run over: the length, or Bluestein's */
    int32_t piece;       /* how much of that is in local memory at a time */
    int32_t block_lines; /* a power of two; 1 for a far line */
    int32_t radices[PXF_MAX_STAGES], stage_count;
    int32_t far_stages; /* the first so many are run over a whole far line */
} pxf_line_plan;

/* A block has room for `near_places` numbers, and should take no more than `most_lines`. */
pxf_line_plan pxf_line_plan_of(int32_t length, int32_t near_places, int64_t most_lines);

static inline bool pxf_line_is_far(const pxf_line_plan *line) {
    return line->far_stages > 0;
}

/* The frequency at a place, below the length, of a transformed line. */
int32_t pxf_line_frequency(const pxf_line_plan *line, int32_t place);

typedef struct pxf_line_job {
    bool forward, backward; /* with both, the gain comes between them */
    bool reports;
} pxf_line_job;

/* Adds the steps and their tables to the kernel's constants, and fills in what `plan` says of them. */
void pxf_kernel_add_steps(pxf_kernel_builder *builder, const pxf_line_plan *line, pxf_line_job job,
                          pxf_transform_plan *plan);

#endif
