/* The kernels of window sums. Each table lays out its totals in its own way, so kernels from two tables cannot be
 * mixed. Counts are in samples. Exactly that many results are written, and PXF_FILTER_SLACK bytes follow all scratch
 * rows. */
#ifndef PXF_PRIMITIVES_SUMS_CPU_KERNELS_H
#define PXF_PRIMITIVES_SUMS_CPU_KERNELS_H

#include "backends/cpu/window/row_group.h"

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

typedef struct pxf_sums_kernels {
    /* Totals start as zeros. `slide` first adds lines to their columns, with none leaving. `settle` then gives those
     * the table's own form, for the slides that move the window. */
    void (*settle)(const pxf_running_sum *running, char *totals, int64_t count);
    void (*slide)(const pxf_running_sum *running, char *totals, const pxf_slide *slide);
    void (*evaluate)(const pxf_box *box, const pxf_box_row *row);
    pxf_group_kernel small_box; /* the rounded mean of u8 under a square of 3 or 5 */

    /* Reads exactly the line that gives `count` sums. `spare` has room for it as doubles. */
    void (*sum_floats)(const pxf_window *window, char *half, const char *line, char *spare, int64_t count);
    void (*compare_floats)(const pxf_sums *sums, const pxf_spread_rows *rows);
} pxf_sums_kernels;

PXF_DECLARE_KERNELS(sums)

/* Calls an inline function with the statistic as a constant, and then the other arguments. */
#define PXF_FOR_STATISTIC(statistic, function, ...)                            \
    ((statistic) == PXF_ROUNDED_MEAN ? function(PXF_ROUNDED_MEAN, __VA_ARGS__) \
     : (statistic) == PXF_FLOAT_MEAN ? function(PXF_FLOAT_MEAN, __VA_ARGS__)   \
     : (statistic) == PXF_ABOVE_MEAN ? function(PXF_ABOVE_MEAN, __VA_ARGS__)   \
                                     : function(PXF_ABOVE_SPREAD, __VA_ARGS__))

#endif
