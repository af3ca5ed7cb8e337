/* A GPU is a thin driver, CUDA or OpenCL, under the one executor that both share. */
#ifndef PXF_BACKENDS_GPU_GPU_H
#define PXF_BACKENDS_GPU_GPU_H

#include <pthread.h>

#include "backends/backend.h"
#include "backends/gpu/recipe.h"

typedef struct pxf_gpu pxf_gpu;

/* The buffers of a launch, in the order of KERNEL_PARAMETERS. */
enum {
    PXF_SOURCE_PARAMETER,
    PXF_SIDE_PARAMETER,
    PXF_TARGET_PARAMETER,
    PXF_WORK_PARAMETER,
    PXF_CONSTANTS_PARAMETER,
    PXF_BUFFER_PARAMETERS
};

typedef struct pxf_ready_launch {
    const pxf_launch *launch;
    void *kernel;
    uint32_t blocks;
    uint32_t further_grid_rows; /* of so many blocks each; only a ragged launch has any */
    void *buffers[PXF_BUFFER_PARAMETERS];
    pxf_kernel_arguments arguments;
} pxf_ready_launch;

typedef struct pxf_binary {
    void *bytes; /* from malloc */
    size_t size;
} pxf_binary;

/* Device memory is a pointer or a cl_mem, with an offset. Each call may come from any thread. */
typedef struct pxf_gpu_driver {
    void (*close)(pxf_gpu *gpu);

    pxf_status (*compile)(pxf_gpu *gpu, const char *source, void **kernel, pxf_error *error);
    /* What `load` takes, or false if it cannot be had. Called at most once, right after `compile`. */
    bool (*save)(void *kernel, pxf_binary *binary);
    pxf_status (*load)(pxf_gpu *gpu, const pxf_binary *binary, void **kernel, pxf_error *error);
    void (*unload)(pxf_gpu *gpu, void *kernel);
    pxf_status (*launch)(pxf_gpu *gpu, pxf_ready_launch *ready, void *stream, pxf_error *error);
    /* Optional. Enqueues several launches for about the cost of one. The first call makes `*chain`, and later ones
     * must give the same kernels. */
    pxf_status (*launch_chain)(pxf_gpu *gpu, void **chain, pxf_ready_launch *ready, int32_t count, void *stream,
                               pxf_error *error);
    void (*destroy_chain)(pxf_gpu *gpu, void *chain);

    /* With `contents`, the memory holds them on return, for work on any stream. */
    pxf_status (*allocate)(pxf_gpu *gpu, size_t bytes, const void *contents, void **memory, pxf_error *error);
    void (*deallocate)(pxf_gpu *gpu, void *memory);
    int64_t (*free_bytes)(pxf_gpu *gpu); /* as in pxf_backend */
    /* Whether the caller's image really lies in this device's memory. */
    pxf_status (*check_image)(pxf_gpu *gpu, const pxf_image *image, const char *role, pxf_error *error);
    /* Optional. Whether this host memory is known not to be pinned. */
    bool (*is_pageable)(pxf_gpu *gpu, const void *host);

    /* These two are ordered on `stream` and done on return. */
    pxf_status (*upload)(pxf_gpu *gpu, const void *host, void *memory, int64_t offset, size_t bytes, void *stream,
                         pxf_error *error);
    pxf_status (*download)(pxf_gpu *gpu, void *host, void *memory, int64_t offset, size_t bytes, void *stream,
                           pxf_error *error);
    /* These two only enqueue. `host` lies in pinned memory, and is left alone until the copy is done. */
    pxf_status (*start_upload)(pxf_gpu *gpu, const void *host, void *memory, int64_t offset, size_t bytes, void *stream,
                               pxf_error *error);
    pxf_status (*start_download)(pxf_gpu *gpu, void *host, void *memory, int64_t offset, size_t bytes, void *stream,
                                 pxf_error *error);
    /* Makes `*event`, which is NULL at first, stand for the work that `stream` has been given so far. */
    pxf_status (*record_event)(pxf_gpu *gpu, void **event, void *stream, pxf_error *error);
    /* The first makes the host wait for that work, and the second the later work of `stream`. */
    pxf_status (*wait_for_event)(pxf_gpu *gpu, void *event, pxf_error *error);
    pxf_status (*follow_event)(pxf_gpu *gpu, void *event, void *stream, pxf_error *error);
    void (*destroy_event)(pxf_gpu *gpu, void *event);
    /* Enqueues a copy between gapless images on the NULL stream. */
    pxf_status (*copy)(pxf_gpu *gpu, const pxf_image *from, const pxf_image *to, pxf_error *error);
    pxf_status (*synchronize)(pxf_gpu *gpu, void *stream, pxf_error *error);
    /* Waits for all streams. NULL if the driver itself keeps memory that is released until the work on it is done. */
    void (*finish)(pxf_gpu *gpu);

    /* As in pxf_backend. */
    pxf_status (*create_stream)(pxf_device *device, void **stream, pxf_error *error);
    void (*destroy_stream)(pxf_device *device, void *stream);
    pxf_status (*allocate_pinned)(pxf_device *device, size_t bytes, pxf_pinned *pinned, pxf_error *error);
    void (*free_pinned)(pxf_device *device, const pxf_pinned *pinned);
} pxf_gpu_driver;

/* The first member of each driver's own device. */
struct pxf_gpu {
    pxf_device device;
    const pxf_gpu_driver *driver;
    pxf_gpu_traits traits;
    char compiler[512]; /* everything besides the source that decides what a kernel compiles to */
    pthread_mutex_t kernels_lock;
    struct pxf_stored_kernel *kernels;
    int32_t threads;                 /* that may compile, or copy to and from staging; 0 for any number */
    pthread_mutex_t staging_lock;    /* for the next two */
    struct pxf_gpu_staging *staging; /* or NULL */
    int64_t unstaged_bytes;          /* that staging would have taken so far */
};

/* Fills what every GPU has. The driver adds `traits`, `compiler` and `threads`. */
void pxf_gpu_init(pxf_gpu *gpu, const pxf_gpu_driver *driver, const pxf_device_record *record);
/* How many threads of the host may work for it. */
int32_t pxf_gpu_host_threads(const pxf_gpu *gpu);

#endif
