/* What the files of this folder share. The public calls are in <pixfuse/batch.h>. */
#ifndef PXF_RUN_BATCH_BATCH_H
#define PXF_RUN_BATCH_BATCH_H

#include <pixfuse/batch.h>
#include <pixfuse/program.h>

#include "core/pool.h"
#include "io/reader.h"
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
    bool is_done;        /* in a run on a GPU */
    bool needs_reader;   /* the GPU's JPEG decoder has given up on it */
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

typedef struct pxf_batch_waves pxf_batch_waves;

struct pxf_batch {
    pxf_device *device;
    pxf_device *one_thread; /* the CPU with a single thread, if `device` is the CPU with more; else NULL */
    const pxf_pipeline *pipeline;
    pxf_pool *pool, *own_pool; /* the second is NULL on the CPU */
    pxf_batch_worker *workers; /* one for each of the pool's threads */
    int32_t threads;
    pxf_batch_waves *waves; /* NULL on the CPU */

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

/* Their steps. The first gives the worker a program with the item's parameters. */
pxf_status pxf_item_start(const pxf_batch *batch, pxf_batch_worker *worker, size_t index, pxf_error *error);
/* For a file. Its reader then has the shape and the meaning to bind to. */
pxf_status pxf_item_open(const pxf_batch *batch, const pxf_batch_worker *worker, size_t index, pxf_reader **reader,
                         pxf_error *error);
/* Fails if the result has mask channels, unless the caller gave the item a meaning, and so can know of them. */
pxf_status pxf_item_check_result(const pxf_item *item, const pxf_schedule *schedule, pxf_error *error);
/* Into the worker's memory. Pixels that the schedule does not read may be left out. */
pxf_status pxf_item_decode(pxf_batch_worker *worker, pxf_reader *reader, const pxf_schedule *schedule,
                           pxf_image *decoded, pxf_error *error);
/* Notes the outcome, and closes the reader, which may be NULL. */
void pxf_item_finish(pxf_batch *batch, size_t index, pxf_status status, pxf_reader *reader);

/* Destroy them whether or not this succeeds. */
pxf_status pxf_batch_waves_create(pxf_device *device, pxf_batch_waves **waves, pxf_error *error);
pxf_status pxf_batch_run_waves(pxf_batch *batch, const pxf_image *outputs, void *stream, pxf_error *error);
void pxf_batch_waves_destroy(pxf_batch_waves *waves);

#endif
