/* What the kernels of a histogram pass keep in `work`: a record for each histogram of each image. The host compiles
 * this same text.
 *
 * To share a decision between threads, bins are gathered into leaves and leaves into branches. */
#ifndef PXF_PRIMITIVES_HISTOGRAM_GPU_KERNELS_HISTOGRAM_RECORD_H
#define PXF_PRIMITIVES_HISTOGRAM_GPU_KERNELS_HISTOGRAM_RECORD_H

#ifndef PXF_KERNEL
#include "primitives/histogram/histogram_math.h"
#endif

enum {
    PXF_LEAF_BINS = 16,
    PXF_BRANCH_LEAVES = 64,
    PXF_MOST_BRANCHES = 65536 / PXF_LEAF_BINS / PXF_BRANCH_LEAVES,
    /* How many splits a thread chooses between. A power of it is the number of leaves. */
    PXF_RIVAL_SPLITS = 16,
    /* A record starts with its pxf_decision. */
    PXF_BRANCHES_AT = 128,
    PXF_COUNTS_AT = PXF_BRANCHES_AT + PXF_MOST_BRANCHES * (int)sizeof(pxf_tally)
};

/* What comes before the leaves is added to, and so is cleared first. */
PXF_INLINE int pxf_leaves_at(int bins) {
    return PXF_COUNTS_AT + bins * (int)sizeof(pxf_index);
}

/* Equalize's table, or Otsu's best split in each leaf, which takes less. */
PXF_INLINE int pxf_curve_at(int bins) {
    return pxf_leaves_at(bins) + bins / PXF_LEAF_BINS * (int)sizeof(pxf_tally);
}

PXF_INLINE int pxf_record_bytes(int bins) {
    return pxf_curve_at(bins) + bins * (int)sizeof(float);
}

typedef enum pxf_record_step {
    PXF_RECORD_CLEAR,
    PXF_RECORD_TALLY,
    /* One of the next four. */
    PXF_RECORD_SPLIT,
    PXF_RECORD_PERCENTILES,
    PXF_RECORD_EQUALIZE,
    PXF_RECORD_MEAN,
    /* After SPLIT, until one thread is left. */
    PXF_RECORD_CHOOSE
} pxf_record_step;

/* The constants of histogram_decide.cl. */
typedef struct pxf_record_work {
    int step, threads; /* for each record */
    int bins, planes, sample_size, low, high, has_range;
} pxf_record_work;

#endif
