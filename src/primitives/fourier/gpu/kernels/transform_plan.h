/* How the host tells a Fourier kernel what to do. The host and the kernels compile this same text.
 *
 * Offsets named _at are in bytes, from the start of the constants unless they say otherwise. */
#ifndef PXF_PRIMITIVES_FOURIER_GPU_KERNELS_TRANSFORM_PLAN_H
#define PXF_PRIMITIVES_FOURIER_GPU_KERNELS_TRANSFORM_PLAN_H

#ifndef PXF_KERNEL
#include <pixfuse/index.h>
#endif

enum {
    /* So many columns of the half spectrum, in a pair of rows, fill a sector of 32 bytes. */
    PXF_SECTOR_COLUMNS = 2,
    PXF_MAX_RADIX = 20,
    PXF_MAX_BLOCK_LINES = 32
};

typedef enum pxf_transform_step_kind {
    PXF_DO_LOAD,
    PXF_DO_BUTTERFLIES, /* of radix 1, a copy */
    PXF_DO_MULTIPLY,    /* by a table of `table_length` complex numbers, and by 0 beyond it */
    PXF_DO_GAIN,
    PXF_DO_STORE,
    PXF_DO_REPORT /* a spectrum's largest value */
} pxf_transform_step_kind;

/* A block's lines are near, in local memory. One that is too long for that is far, in the block's own part of the work
 * buffer, and is brought near a piece at a time. */
enum {
    PXF_FROM_FAR = 1,
    PXF_TO_FAR = 2,
    PXF_TWIDDLE_BEFORE = 4, /* decimation in time */
    PXF_TWIDDLE_AFTER = 8,  /* decimation in frequency */
    PXF_CONJUGATE_BEFORE = 16,
    PXF_CONJUGATE_AFTER = 32,
    /* Only in a kernel with its steps unrolled. */
    PXF_FROM_SAMPLES = 64,
    PXF_TO_SAMPLES = 128,
    PXF_THERE_AND_BACK = 256
};

/* What a block does between two barriers. */
typedef struct pxf_transform_step {
    int kind, flags;
    int first, count;               /* the piece's place in a far line, and how many butterflies or numbers it has */
    int radix, stride, near_stride; /* the last has the skew and the other lines in it */
    int table_length;
    pxf_index table_at; /* twiddles: a root's 1st and 2nd power for each butterfly of a span, then its 4th and 8th */
} pxf_transform_step;

/* The places of a frequency and of its negative in a transformed row. The half spectrum has a column for each
 * frequency up to half the width, in an order that suits these places. */
typedef struct pxf_mirrored {
    int place, mirror_place;
} pxf_mirrored;

typedef struct pxf_transform_plan {
    /* The work buffer starts with the half spectrum; see spectrum_pair. */
    pxf_index plane_pairs, maxima_at, far_at; /* the last two are in the work buffer */
    pxf_index line_count;                     /* in the whole batch */
    pxf_index steps_at, fill_at;
    pxf_index mirrored_at;    /* rows: a pxf_mirrored for each column of the half spectrum */
    pxf_index padding_at;     /* rows: the image's column for each padded one, or -1; then for each row of padding */
    pxf_index kx_at;          /* columns: each one's frequency. Unfolding: each frequency's column */
    pxf_index frequencies_at; /* columns: each frequency's place, or for an inverse each place's frequency */
    pxf_index across_at, down_at; /* pxf_response's tables, in the order that they are used */
    int step_count;
    int length, line_length; /* the second is Bluestein's padded length, where the first has a prime factor above 5 */
    int block_lines;
    int skew_shift; /* near place i is at i + (i >> skew_shift), which spreads even strides over the banks */
    int width, height, left, top, planes;
    int first_pair, pairs;      /* the pairs of rows that a plane's lines are */
    int inner_first, inner_end; /* an unrolled stage's teeth between these places are clear of the padding */
    int shape, term_count;
    float mix[4], order;
    float scale; /* of what a sweep loads, unless that is on the way back */
} pxf_transform_plan;

#endif
