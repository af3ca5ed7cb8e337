/* The kernels of matrices and of window sums. Each table lays out its ring entries and totals in its own way, so
 * kernels from two tables cannot be mixed. Counts are in samples. Exactly that many results are written, and whatever
 * is in scratch memory is followed by PXF_FILTER_SLACK bytes that may be read and overwritten. */
#ifndef PXF_PRIMITIVES_MATRIX_CPU_KERNELS_H
#define PXF_PRIMITIVES_MATRIX_CPU_KERNELS_H

#include "backends/cpu/window/row_group.h"

/* In vector code a FIXED entry has each sample of the upper row followed by the one below it, for the instructions that
 * multiply two neighbours by two weights and add the products. One load then serves two taps of two rows of results. */
typedef struct pxf_matrix_step {
    int32_t entry, offset; /* where its samples are: in which of the window's entries, and how many bytes in */
    int32_t run;           /* the steps of that entry from this one on */
    int32_t weights[2];    /* for each row of results, two of 16 bits, or two of 8 bits twice */
} pxf_matrix_step;

/* result = ((bias + the steps' products) >> shift) + base. Steps that weigh nothing are left out. */
typedef struct pxf_fixed_sum {
    pxf_matrix_step *steps;
    int64_t step_count;
    int32_t bias, shift, base;
} pxf_fixed_sum;

typedef struct pxf_arranged_matrix {
    pxf_matrix filter;
    int64_t half_bytes; /* from one half of an entry to the other */
    /* The rest is for FIXED. */
    bool in_bytes;         /* samples and weights have 8 bits and sums are unsigned in 16, for twice the speed */
    pxf_fixed_sum sums[2]; /* of `weights` and of `second` */
} pxf_arranged_matrix;

/* The matrix refers to the weights of `filter`. `half_bytes` is left to the caller. Free it even if this fails. */
pxf_status pxf_matrix_init(pxf_arranged_matrix *matrix, const pxf_matrix *filter, pxf_error *error);
void pxf_matrix_free(pxf_arranged_matrix *matrix);

/* What a sample takes in each half of an entry. */
static inline int64_t pxf_matrix_number_bytes(const pxf_arranged_matrix *matrix) {
    return matrix->in_bytes ? 1 : (int64_t)pxf_arithmetic_size(matrix->filter.arithmetic);
}

typedef struct pxf_matrix_kernels {
    /* Reads exactly `count` samples from each of `lines`, which become the entry's from `first` on. */
    void (*enter)(const pxf_arranged_matrix *matrix, char *entry, const char *const lines[2], int64_t first,
                  int64_t count);
    /* `upcoming` has the next lines and the next results. */
    void (*weigh)(const pxf_arranged_matrix *matrix, void *const results[2], char *const window[], int64_t count,
                  const pxf_upcoming upcoming[2]);
} pxf_matrix_kernels;

/* How much care a window's sum needs, by the largest that it can be. */
typedef enum pxf_magnitude {
    PXF_SUM_OF_16_BITS, /* only for the rounded mean of u8, and where one multiplication divides it exactly */
    PXF_SUM_OF_22_BITS, /* a mean in float rounds the right way */
    PXF_SUM_OF_31_BITS,
    PXF_SUM_OF_35_BITS
} pxf_magnitude;

enum {
    PXF_SHUFFLE_BYTES = 16,
    /* Totals are preceded by this many zero bytes, which is a pixel of them. */
    PXF_TOTALS_LEAD = PXF_MAX_CHANNELS * sizeof(uint64_t)
};

/* Sums of integers, or of their squares, that run down a tile. Plain C keeps the sum of each column of the window.
 * Vector code keeps the total of those from the left, wrapping around, so that a window's sum is one difference. */
typedef struct pxf_running_sum {
    pxf_type type;
    int32_t channels;
    bool of_squares;
    int32_t total_bytes; /* 2, 4 or 8. Plain C takes no fewer than 4. */
    /* If a pixel's totals fit a shuffle: what carries the last ones of a block into those 1, 2 and 4 blocks on. */
    uint8_t carries[3][PXF_SHUFFLE_BYTES];
} pxf_running_sum;

typedef struct pxf_box {
    pxf_sums sums;
    int32_t area;
    pxf_magnitude magnitude;
    uint16_t multiplier, shift; /* 16 bits: x / area = x * multiplier >> 16 >> shift */
    int32_t piece_width;        /* 35 bits: so many columns of the window sum within 32 */
    int32_t running_count;
    pxf_running_sum running[2]; /* of the samples, and perhaps of their squares */
} pxf_box;

void pxf_box_init(pxf_box *box, const pxf_sums *sums);

/* The lines that a window gains and loses as it moves down, and room for as many totals. */
typedef struct pxf_slide {
    const char *entering, *leaving;
    char *spare;
    int64_t count;
    pxf_upcoming upcoming;
} pxf_slide;

/* `centres` is for the statistics that compare. */
typedef struct pxf_box_row {
    void *results;
    const char *totals[2], *centres;
    int64_t count;
    pxf_upcoming upcoming;
} pxf_box_row;

/* Two rows of ABOVE_SPREAD on f32. Each half of an entry has a row's sums along the window: two doubles a sample. */
typedef struct pxf_spread_rows {
    void *results[2];
    const char *centres[2]; /* exactly `count` samples of each are read */
    char *const *window;
    int64_t half_bytes, count;
    pxf_upcoming upcoming;
} pxf_spread_rows;

struct pxf_linear_kernels {
    pxf_matrix_kernels fixed, real;

    /* Totals start as zeros. `slide` first adds lines to their columns, with none leaving. `settle` then gives those
     * the table's own form, for the slides that move the window. */
    void (*settle)(const pxf_running_sum *running, char *totals, int64_t count);
    void (*slide)(const pxf_running_sum *running, char *totals, const pxf_slide *slide);
    void (*evaluate)(const pxf_box *box, const pxf_box_row *row);
    pxf_group_kernel small_box; /* the rounded mean of u8 under a square of 3 or 5 */

    /* Reads exactly the line that gives `count` sums. `spare` has room for it as doubles. */
    void (*sum_floats)(const pxf_window *window, char *half, const char *line, char *spare, int64_t count);
    void (*compare_floats)(const pxf_sums *sums, const pxf_spread_rows *rows);
};

/* Calls an inline function with the statistic as a constant, and then the other arguments. */
#define PXF_FOR_STATISTIC(statistic, function, ...)                            \
    ((statistic) == PXF_ROUNDED_MEAN ? function(PXF_ROUNDED_MEAN, __VA_ARGS__) \
     : (statistic) == PXF_FLOAT_MEAN ? function(PXF_FLOAT_MEAN, __VA_ARGS__)   \
     : (statistic) == PXF_ABOVE_MEAN ? function(PXF_ABOVE_MEAN, __VA_ARGS__)   \
                                     : function(PXF_ABOVE_SPREAD, __VA_ARGS__))

/* Each table is these functions, which plain C and the vector code both define. */
#define PXF_LINEAR_KERNELS                                                                                    \
    {                                                                                                         \
        {enter_fixed, weigh_fixed}, {enter_real, weigh_real}, settle, slide, evaluate, small_box, sum_floats, \
            compare_floats                                                                                    \
    }

extern const pxf_linear_kernels pxf_plain_linear_kernels;

#endif
