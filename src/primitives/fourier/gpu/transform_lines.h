/* How a sweep of kernels/transform.cl cuts a line into stages, and its lines into blocks. */
#ifndef PXF_PRIMITIVES_FOURIER_GPU_TRANSFORM_LINES_H
#define PXF_PRIMITIVES_FOURIER_GPU_TRANSFORM_LINES_H

#include "backends/gpu/recipe.h"

enum {
    PXF_MAX_FFT_STAGES = 32
};

typedef struct pxf_line_plan {
    int32_t length;
    int32_t padded; /* what the butterflies run over: the length, or Bluestein's */
    int32_t piece;  /* how much of that is in local memory at a time */
    int32_t radices[PXF_MAX_FFT_STAGES], stage_count;
    int32_t far_stages; /* the first so many are run over a whole far line */
    bool unrolled;      /* the kernel is compiled for this length */
} pxf_line_plan;

/* For `count` lines, in a kernel whose programs keep `program_bytes` in local memory. */
pxf_line_plan pxf_line_plan_of(const pxf_gpu_traits *traits, int32_t length, int64_t count, int32_t program_bytes);

static inline bool pxf_line_is_far(const pxf_line_plan *line) {
    return line->far_stages > 0;
}

/* Near place i is at i + (i >> this). */
int32_t pxf_line_skew_shift(const pxf_line_plan *line);
/* What the butterflies leave at a place of the padded line. */
int32_t pxf_line_digit_reversed(const pxf_line_plan *line, int32_t place);
/* The frequency at a place, below the length, of a transformed line. */
int32_t pxf_line_frequency(const pxf_line_plan *line, int32_t place);
/* The places in the order of an unrolled last stage: the first of each butterfly of a piece, then the second of each,
 * and so on. In other kernels, the places' own order. */
int32_t pxf_line_place_of_visit(const pxf_line_plan *line, int32_t visit);

typedef struct pxf_line_blocks {
    int32_t lines, threads; /* of one block */
    int32_t near_places;    /* for all those lines, with the skew */
    int32_t most_places;    /* the same for any plan that shares the kernel */
    int32_t resident;
    int64_t count;
} pxf_line_blocks;

/* `neighbours` lines in a row share sectors of memory, and are best in one block. */
pxf_line_blocks pxf_line_blocks_of(const pxf_gpu_traits *traits, const pxf_line_plan *line, int64_t count,
                                   int32_t neighbours, int32_t program_bytes);

#endif
