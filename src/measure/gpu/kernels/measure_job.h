/* What the host tells the kernels that measure, in their constants. Both compile this same text. */
#ifndef PXF_MEASURE_GPU_KERNELS_MEASURE_JOB_H
#define PXF_MEASURE_GPU_KERNELS_MEASURE_JOB_H

#ifndef PXF_KERNEL
#include "measure/measure_math.h"
#endif

enum {
    /* A thread walks down so many rows of one column. */
    PXF_MEASURED_ROWS = 128,
    /* A thread of the kernel that clears takes so many words. */
    PXF_CLEARED_WORDS = 8
};

typedef struct pxf_measure_job {
    pxf_measuring how;
    unsigned origin[3];
    int slot_bits; /* 0 where the labels count up from 1, and so need no index */
} pxf_measure_job;

/* The index of a part's labels starts with this, and its slots follow. */
typedef struct pxf_label_census {
    unsigned count, greatest;
    unsigned overflows; /* not 0 if there were too few slots */
    unsigned unused;
} pxf_label_census;

typedef struct pxf_label_slot {
    unsigned label, record;
} pxf_label_slot;

#endif
