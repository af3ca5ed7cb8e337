/* The kernels of medians and extremes. They compare keys: u8 and u16 samples as they are, and for f32 the unsigned
 * numbers of pxf_key_of. Memory that one table's kernels keep between calls means nothing to another's. */
#ifndef PXF_PRIMITIVES_MEDIAN_CPU_KERNELS_H
#define PXF_PRIMITIVES_MEDIAN_CPU_KERNELS_H

#include "backends/cpu/window/row_group.h"

#define PXF_HIGHEST_KEY 0xFFFFFFFFU
#define PXF_NAN_KEYS 0x7FFFFFU /* of each sign */

enum {
    PXF_LEVELS = 256,
    PXF_PLACE_GROUP = 32,
    PXF_NARROW_SIDE = 256
};

/* What a kernel should fetch: the first of the rows to come, or if there is none, memory that is in the cache. */
static inline uintptr_t pxf_address_or(pxf_upcoming rows, const void *cached) {
    return (uintptr_t)(rows.bytes ? rows.first : cached);
}

/* Van Herk's step: takes a line into the running extreme of its block of rows, and joins that to the block before. */
typedef struct pxf_extreme_step {
    const char *line, *so_far, *rest;
    char *kept;    /* = line */
    char *running; /* = the extreme of line and so_far, which it may be */
    char *whole;   /* = the extreme of running and rest */
} pxf_extreme_step;

/* `ahead` is the address of as many bytes that will soon be needed, or of any. */
typedef struct pxf_extreme_kernels {
    /* Works forwards. If `bytes` is a multiple of the widest vector, sources may start at or after `to` and overlap
     * it. */
    void (*join)(char *to, const char *const sources[], int32_t count, int64_t bytes, uintptr_t ahead);
    void (*step)(const pxf_extreme_step *step, int64_t bytes, uintptr_t ahead);
} pxf_extreme_kernels;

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

struct pxf_rank_kernels {
    /* `to` may be `from`. */
    void (*to_keys)(void *to, const void *from, int64_t count, uint32_t nan_key);
    void (*from_keys)(void *keys, int64_t count);
    pxf_extreme_kernels extreme[PXF_TYPE_COUNT][2]; /* the least, then the greatest */
    /* Medians. On f32, PXF_HIGHEST_KEY anywhere in a window is its result. */
    pxf_group_kernel networks[PXF_TYPE_COUNT];
    /* Under a square of 3 or 5, or on integers 7. These alone take and give f32 as it is, and not its keys. */
    pxf_group_kernel small_extremes[PXF_TYPE_COUNT][2];

    /* Counts the first `height` rows of levels, which are `pitch` apart. */
    void (*start)(const pxf_histograms *histograms, const uint8_t *rows, int64_t pitch);
    void (*slide)(const pxf_histograms *histograms, const uint8_t *entering, const uint8_t *leaving);
    /* The level of each window's median, and how many of the window's samples of that level come before it. Only
     * `wants_before` makes the second certain, but there is always room for it. */
    void (*find)(const pxf_histograms *histograms, uint8_t levels[], uint32_t before[], bool wants_before);

    /* Fills `places` from the first `count` of the order, which can be read to the end of a group. */
    void (*place)(const pxf_buckets *buckets, int32_t count);
    /* Turns what `find` gave for the windows of row y into places in the order that have their medians' keys. */
    void (*pick)(const pxf_buckets *buckets, const pxf_histograms *histograms, int32_t y, const uint8_t levels[],
                 uint32_t before[]);
};

extern const pxf_rank_kernels pxf_plain_rank_kernels;

#endif
