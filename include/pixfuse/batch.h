/* Running one pipeline on many images at once, which may differ in size, in kind and in their parameters.
 *
 *     pxf_batch_create                          once
 *     pxf_batch_start                           for each batch, with the number of its items
 *     pxf_batch_set_image, _bytes or _path      for each item
 *     pxf_batch_set_numbers                     for each $name
 *     pxf_batch_bind, pxf_batch_output_shape    only if you do not know the results' shapes
 *     pxf_batch_run
 *     pxf_batch_item_error                      for each item
 *
 * Each result has the bytes of reading its item and running the pipeline on that alone. */
#ifndef PIXFUSE_BATCH_H
#define PIXFUSE_BATCH_H

#include <pixfuse/plan.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A pipeline on a device, with a list of items and the memory for them, which it keeps from batch to batch. It serves
 * one thread at a time. */
typedef struct pxf_batch pxf_batch;

/* The pipeline must outlive the batch, and stay as it is. `threads` caps the host's threads that read and bind items
 * for a GPU; 0 takes what the process may use. On the CPU the device's own threads do all the work. */
PXF_API pxf_status pxf_batch_create(pxf_device *device, const pxf_pipeline *pipeline, int32_t threads,
                                    pxf_batch **batch, pxf_error *error);
/* Synchronise the stream of its last run first. */
PXF_API void pxf_batch_destroy(pxf_batch *batch);

/* Forgets the items and the parameters, and makes room for `count` new items. The options, which are copied, are for
 * those that are files. */
PXF_API pxf_status pxf_batch_start(pxf_batch *batch, size_t count, const pxf_file_options *options, pxf_error *error);

/* An item is an image of any layout, in host memory or in the device's kind, with a meaning or NULL; or a file of one
 * page, given as its bytes or its path. Samples, meanings, bytes and paths are not copied, and must last until
 * pxf_batch_run returns; samples on a GPU, until its work is done. What is wrong with an item is that item's error. */
PXF_API pxf_status pxf_batch_set_image(pxf_batch *batch, size_t item, const pxf_image *image,
                                       const pxf_meaning *meaning, pxf_error *error);
PXF_API pxf_status pxf_batch_set_bytes(pxf_batch *batch, size_t item, const void *bytes, size_t size, pxf_error *error);
PXF_API pxf_status pxf_batch_set_path(pxf_batch *batch, size_t item, const char *path, pxf_error *error);

/* Copies the values of $name: one for all items, or one for each. Until then it has the pipeline's value. */
PXF_API pxf_status pxf_batch_set_numbers(pxf_batch *batch, const char *name, const double *values, size_t count,
                                         pxf_error *error);
/* The same for the images of `load $name`, whose samples are not copied. */
PXF_API pxf_status pxf_batch_set_operands(pxf_batch *batch, const char *name, const pxf_image *images, size_t count,
                                          pxf_error *error);

/* Finds each item's result shape, or its error. Of a file only the header is read, so a path must not be a pipe. An
 * item that fails does not fail this call. */
PXF_API pxf_status pxf_batch_bind(pxf_batch *batch, pxf_error *error);
/* All 0 unless the last bind or run has found it. */
PXF_API pxf_shape pxf_batch_output_shape(const pxf_batch *batch, size_t item);

/* Writes each item's result to outputs[item], which has the result's shape and any layout, such as that of a slice of
 * one tensor. Outputs overlap neither each other nor any item. An item that fails, as does one whose output has another
 * shape, stops no other and does not fail this call; its output is then undefined. The output of an item that failed in
 * pxf_batch_bind is not looked at. Outputs on a GPU are complete when the work on `stream` is (see
 * pxf_device_synchronize), and those in host memory on return. Before a run on another stream, synchronise this one.
 * The call fails only if it is interrupted, or if the device or the batch's own memory does. */
PXF_API pxf_status pxf_batch_run(pxf_batch *batch, const pxf_image *outputs, void *stream, pxf_error *error);

/* How many items failed in the last bind or run. */
PXF_API size_t pxf_batch_failures(const pxf_batch *batch);
/* Why the item did, or NULL. It lasts until the batch is changed, bound or run. */
PXF_API const pxf_error *pxf_batch_item_error(const pxf_batch *batch, size_t item);
/* The damage that tolerant reading passed over in the item in the last run, or NULL. It lasts as long. */
PXF_API const char *pxf_batch_item_warning(const pxf_batch *batch, size_t item);

#ifdef __cplusplus
}
#endif

#endif
