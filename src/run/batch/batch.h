/* What the files of this folder share. The public calls are in <pixfuse/batch.h>. */
#ifndef PXF_RUN_BATCH_BATCH_H
#define PXF_RUN_BATCH_BATCH_H

#include <pixfuse/batch.h>
#include <pixfuse/program.h>

#include "core/pool.h"
#include "io/options.h"
#include "run/files/host_buffer.h"

typedef enum pxf_item_kind {
    PXF_ITEM_UNSET,
    PXF_ITEM_IMAGE,
    PXF_ITEM_BYTES,
    PXF_ITEM_PATH
} pxf_item_kind;

typedef struct pxf_item {
    pxf_item_kind kind;
    pxf_image image;
    const pxf_meaning *meaning;
    const void *bytes; /* or the path */
    size_t size;

    pxf_shape output_shape;
    bool failed, warned; /* either has its words in the batch's `messages` */
} pxf_item;

/* The values of one parameter: doubles or pxf_images. */
typedef struct pxf_item_values {
    void *values;
    size_t count, capacity; /* a count of 0 leaves it to the pipeline, and 1 serves all items */
} pxf_item_values;

/* What one thread works with. */
typedef struct pxf_batch_worker {
    pxf_program *program;
    pxf_device *device; /* of the program */
    pxf_host_buffer decoded;
} pxf_batch_worker;

struct pxf_batch {
    pxf_device *device;
    pxf_device *one_thread; /* the CPU with a single thread, if `device` is the CPU with more; else NULL */
    const pxf_pipeline *pipeline;
    pxf_pool *pool, *own_pool; /* the second is NULL on the CPU */
    pxf_batch_worker *workers; /* one for each of the pool's threads */
    int32_t threads;

    pxf_file_options options;
    pxf_item *items;
    pxf_error *messages;
    size_t count, capacity;
    pxf_item_values *parameters; /* in the pipeline's order */
    bool is_bound;
};

/* These leave a failure in the item. */
void pxf_item_bind(pxf_batch *batch, pxf_batch_worker *worker, size_t index);
void pxf_item_run(pxf_batch *batch, pxf_batch_worker *worker, size_t index, const pxf_image *output, void *stream);

#endif
