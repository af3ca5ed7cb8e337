/* Giving a recipe's launches the images of one run, and handing them to the driver. */
#ifndef PXF_BACKENDS_GPU_ENQUEUE_H
#define PXF_BACKENDS_GPU_ENQUEUE_H

#include "backends/gpu/gpu.h"

/* Device memory that only grows. */
typedef struct pxf_gpu_block {
    void *memory;
    size_t bytes;
    const void *contents; /* the constant that it holds, or NULL */
} pxf_gpu_block;

/* A workspace. Its memory is made by the first run that needs it. */
typedef struct pxf_gpu_state {
    pxf_gpu *gpu;
    const pxf_recipe *recipe;
    int32_t ready_launches; /* have their kernels and constants; the rest of each is set by each run */
    int32_t launch_room, buffer_room;
    pxf_ready_launch *launches;
    pxf_gpu_block *constants; /* of each launch */
    pxf_gpu_block *slots;
    pxf_gpu_block *mirrors; /* the device's copies of those of a run's images that are in host memory */
    pxf_image *images;      /* those of the present run, on the device */
    void *staging;          /* for transfers */
    void *chain;            /* the driver's */
    bool skips_chain;       /* in the next run, which may be the recipe's only one */
    bool may_be_running;    /* a run has returned without waiting for its kernels */
} pxf_gpu_state;

/* Some images of the batch. A count of 0 stands for all, whatever a buffer's own batch. */
typedef struct pxf_image_range {
    int64_t first, count;
} pxf_image_range;

pxf_kernel_view pxf_kernel_view_of(const pxf_image *image);
/* A launch's arguments and its number of blocks, for images of these layouts. */
pxf_status pxf_launch_arguments(const pxf_launch *launch, const pxf_launch_images *whole, pxf_image_range images,
                                pxf_kernel_arguments *a, uint32_t *blocks, pxf_error *error);
pxf_status pxf_gpu_enqueue(pxf_gpu_state *s, void *stream, pxf_error *error);

#endif
