/* The kernels of medians, which compare keys. Memory that one table's kernels keep between calls means nothing to
 * another's. */
#ifndef PXF_PRIMITIVES_MEDIAN_CPU_KERNELS_H
#define PXF_PRIMITIVES_MEDIAN_CPU_KERNELS_H

#include "backends/cpu/window/keys.h"

enum {
    PXF_LEVELS = 256,
    PXF_PLACE_GROUP = 32,
    PXF_NARROW_SIDE = 256
};

/* A histogram of the levels in each column of a row of `count` windows (Perreault and Hébert 2007). */
typedef struct pxf_histograms {
    void *memory; /* aligned to the widest vector */
    int32_t width, height, count;
} pxf_histograms;

/* Of a column: 16 coarse bins and 256 fine ones. */
#define PXF_HISTOGRAM_BYTES ((16 + PXF_LEVELS) * (int64_t)sizeof(uint16_t))

/* Kernels may use the histograms of this many columns. */
static inline int32_t pxf_histogram_pitch(int32_t width, int32_t count) {
    /* An odd count of cache lines spreads the bins over the cache's sets. */
    return (count + width + 7) / 8 * 8 + 4;
}

/* The samples of a block in ascending order, cut into PXF_LEVELS buckets. A sample's level is its bucket's number. */
typedef struct pxf_buckets {
    const uint32_t *order;    /* y << shift | x */
    int32_t shift, size;      /* the size is a multiple of PXF_PLACE_GROUP */
    bool is_narrow;           /* the block's sides are at most PXF_NARROW_SIDE */
    void *places;             /* four bytes for each of the order's, in whole groups, aligned to the widest vector */
    bool is_flat[PXF_LEVELS]; /* all of the bucket's keys are equal */
} pxf_buckets;

typedef struct pxf_median_kernels {
    /* Small windows. On f32, PXF_HIGHEST_KEY anywhere in a window is its result. */
    pxf_group_kernel networks[PXF_TYPE_COUNT];
    /* The same, leaving out the job's missing key. */
    pxf_group_kernel valid_networks[PXF_TYPE_COUNT];

    /* Counts the first `height` rows of levels, which are `pitch` apart. */
    void (*start)(const pxf_histograms *histograms, const uint8_t *rows, int64_t pitch);
    void (*slide)(const pxf_histograms *histograms, const uint8_t *entering, const uint8_t *leaving);
    /* The level of each window's median, and how many of the window's samples of that level come before it. Only
     * `wants_before` makes the second certain, but there is always room for it. `before` then comes with the rank of
     * each median, which is otherwise the window's middle. */
    void (*find)(const pxf_histograms *histograms, uint8_t levels[], uint32_t before[], bool wants_before);

    /* Fills `places` from the first `count` of the order, which can be read to the end of a group. */
    void (*place)(const pxf_buckets *buckets, int32_t count);
    /* Turns what `find` gave for the windows of row y into places in the order that have their medians' keys. */
    void (*pick)(const pxf_buckets *buckets, const pxf_histograms *histograms, int32_t y, const uint8_t levels[],
                 uint32_t before[]);
} pxf_median_kernels;

PXF_DECLARE_KERNELS(median)

#endif
