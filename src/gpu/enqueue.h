/* Binding a recipe's launches to the images of one run, and handing them to the driver. */
#ifndef PXF_GPU_ENQUEUE_H
#define PXF_GPU_ENQUEUE_H

#include "gpu/gpu.h"

/* The device's copy of a caller's image that is in host memory. */
typedef struct pxf_gpu_mirror {
    void *memory, *staging;
} pxf_gpu_mirror;

/* A workspace. Whatever is NULL here is made by the first run that needs it. */
typedef struct pxf_gpu_state {
    pxf_gpu *gpu;
    const pxf_recipe *recipe;
    pxf_bound_launch *launches; /* their kernels and constants last; the rest is bound by each run */
    void **slots;
    pxf_gpu_mirror input, output;
    pxf_image lent;
    void *chain;         /* the driver's */
    bool may_be_running; /* a run has returned without waiting for its kernels */
} pxf_gpu_state;

/* `callers` are the input and the output, on the device. */
pxf_status pxf_gpu_enqueue(pxf_gpu_state *s, const pxf_image callers[PXF_FIRST_SCRATCH_BUFFER], void *stream,
                           pxf_error *error);

#endif
