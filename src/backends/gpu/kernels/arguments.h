/* What a launch passes by value. The host and the kernels compile this same text. */
#ifndef PXF_BACKENDS_GPU_KERNELS_ARGUMENTS_H
#define PXF_BACKENDS_GPU_KERNELS_ARGUMENTS_H

#ifndef PXF_KERNEL
#include "primitives/fourier/gpu/kernels/transform_plan.h"
#endif

enum {
    /* How many rows a fused separable filter takes in at a time, and how many neighbours a thread of it computes. */
    PXF_STEP = 16,
    /* The lines that a block of the long filter works on. */
    PXF_LONG_LINES = 32,
    /* As many as fit in the 1024 bytes of parameters that every OpenCL device allows. */
    PXF_ARGUMENT_WEIGHTS = 192
};

enum {
    /* The rows that a thread of a kernel for large windows fetches at once. */
    PXF_BAND = 8
};

/* A window of any size, and the tiles into which each channel of its result is cut. */
typedef struct pxf_large_window {
    int width, height, anchor_x, anchor_y;
    int tile_width, tile_height;
    unsigned tiles_across, tiles_down;
    union {
        struct {
            pxf_index tile_count, block_bytes; /* in the whole batch; of work memory */
            int bin_pitch, entries_at, most_entries;
        } median;
        struct {
            unsigned flip; /* all ones for a minimum, which is the maximum of the complements */
            int steps;
        } extreme;
        struct {
            int chunk_width, chunk_height;
        } matrix;
        struct {
            float base, slope;
        } sums;
        struct {
            pxf_index depth, source_depth;
            pxf_index lead; /* the window of slice z starts at the source's z + lead */
            int window_depth;
        } cuboid;
    } of;
} pxf_large_window;

enum {
    /* The rows of a resample's result that a block makes: a band. */
    PXF_RESAMPLE_ROWS = 4
};

typedef struct pxf_resample_plan {
    /* Where the tables are in the constants. Each band has a reach and weights, and so has each column of the result.
     */
    pxf_index bands_at, column_weights_at, band_bytes, reaches_at, row_weights_at;
    pxf_index intermediate_pitch; /* of a band's intermediate values in device memory, which start at `first_input` */
    int first_input, tile_width;
    int source_items, source_height;
} pxf_resample_plan;

enum {
    PXF_VOLUME_WEIGHTS = 64
};

/* The slices of each volume, and how an axial pass goes through them. */
typedef struct pxf_volume_plan {
    pxf_index depth, source_depth;
    pxf_index list_at, reaches_at, weights_at; /* in the constants */
    int pitch;                                 /* of those weights */
    int run;                                   /* the slices that a thread makes */
    unsigned runs;                             /* in a volume */
    int packed_channels;                       /* that take turns within a row */
    float weights[PXF_VOLUME_WEIGHTS];
} pxf_volume_plan;

/* One channel of an image or volume as words of 32 pixels, and the record of u32 that its connected components take. */
typedef struct pxf_components_plan {
    pxf_index record_words, weights_at, totals_at;
    unsigned word_count, pitch; /* of an array with an entry for each word */
    int words, depth;           /* in a row, and slices */
    int tile_shift_x, tile_shift_y;
    unsigned tiles_across, tiles_down;
    int diagonal, inverted, weighs_edge, weighs_seeds, reports;
    unsigned least;
} pxf_components_plan;

/* One channel of an image or volume in a distance transform, and where the parts of its record start. */
typedef struct pxf_distance_plan {
    pxf_index record_bytes, gaps_at, rows_at, anchors_at;
    pxf_index infinity;
    pxf_index columns; /* along the first axis */
    int pitch;         /* the width, in whole groups */
    int depth, bands;
} pxf_distance_plan;

/* In bytes. */
typedef struct pxf_kernel_view {
    pxf_index offset, stride_x, stride_y, stride_channel, stride_batch;
} pxf_kernel_view;

typedef struct pxf_kernel_arguments {
    pxf_kernel_view source, side, target;
    pxf_index width, batch;
    int height, channels;
    unsigned blocks_across, blocks_down; /* in one image; the grid is these times the batch, in one dimension */
    int source_packed, target_packed;    /* whether groups may be read and written as vectors */
    int lane_shift;                      /* point, histogram: 2^lane_shift threads share a row */
    int strip_rows;                      /* fused filter: the rows that a block writes */
    int reach_right, reach_up, reach_down;
    int taps, anchor; /* long filter */
    int border;
    int row_shift, column_shift;
    pxf_index start; /* the bits of what a column's sum starts from: the bias, or the offset as a float or a double */
    /* As parameters these are operands that cost no load or register. */
    union {
        unsigned weights[PXF_ARGUMENT_WEIGHTS]; /* of a fused filter */
        pxf_transform_plan plan;
        pxf_resample_plan resample;
        pxf_large_window large;
        pxf_components_plan components;
        pxf_distance_plan distance;
        pxf_volume_plan volume;
        struct {
            pxf_index limit;
            float inverse, base, slope;
            int whole_bands, head_rows; /* see band_sums.cl */
        } sums;
        struct {
            unsigned base;        /* 256 */
            unsigned minus_count; /* of a box's samples, in 16 bits */
            float inverse;        /* of that count, rounded up */
        } tensor;
    } own;
} pxf_kernel_arguments;

#ifndef PXF_KERNEL
_Static_assert(sizeof(pxf_kernel_arguments) + 5 * sizeof(void *) <= 1024, "too many parameters for OpenCL");
#endif

#endif
