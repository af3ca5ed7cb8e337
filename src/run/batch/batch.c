/* A batch's items and parameters, and sharing them out among its threads. */
#include "run/batch/batch.h"

#include <stdlib.h>
#include <string.h>

#include "backends/cpu/device.h"
#include "core/error.h"
#include "core/interrupt.h"
#include "core/memory.h"
#include "core/processors.h"
#include "lang/pipeline.h"

static pxf_status prepare_device(pxf_batch *batch, int32_t threads, pxf_error *error) {
    const pxf_device_info *info = pxf_device_get_info(batch->device);
    if (info->memory == PXF_MEMORY_HOST) {
        batch->threads = info->compute_units;
        batch->pool = ((pxf_cpu_device *)batch->device)->pool;
        return batch->threads > 1 ? pxf_device_open("cpu", 1, &batch->one_thread, error) : PXF_OK;
    }
    const int32_t usable = pxf_usable_processors();
    batch->threads = threads > 0 && threads < usable ? threads : usable;
    PXF_TRY(pxf_pool_create(batch->threads, &batch->own_pool, error));
    batch->pool = batch->own_pool;
    return pxf_batch_waves_create(batch->device, &batch->waves, error);
}

static pxf_status fill_batch(pxf_batch *batch, int32_t threads, pxf_error *error) {
    PXF_TRY(prepare_device(batch, threads, error));
    batch->workers = calloc((size_t)batch->threads, sizeof *batch->workers);
    batch->parameters = calloc((size_t)batch->pipeline->parameters.count + 1, sizeof *batch->parameters);
    return batch->workers && batch->parameters ? PXF_OK : pxf_fail_memory(error, "a batch");
}

pxf_status pxf_batch_create(pxf_device *device, const pxf_pipeline *pipeline, int32_t threads, pxf_batch **batch,
                            pxf_error *error) {
    if (batch)
        *batch = NULL;
    if (!device || !pipeline || !batch)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_batch_create: `device`, `pipeline` or `batch` is NULL");
    if (threads < 0)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the number of threads is %d; 0 takes all there are", threads);
    pxf_batch *made = calloc(1, sizeof *made);
    if (!made)
        return pxf_fail_memory(error, "a batch");
    made->device = device;
    made->pipeline = pipeline;
    const pxf_status status = fill_batch(made, threads, error);
    if (status == PXF_OK)
        *batch = made;
    else
        pxf_batch_destroy(made);
    return status;
}

void pxf_batch_destroy(pxf_batch *batch) {
    if (!batch)
        return;
    pxf_batch_waves_destroy(batch->waves);
    for (int32_t i = 0; batch->workers && i < batch->threads; i++) {
        pxf_program_destroy(batch->workers[i].program);
        pxf_host_buffer_free(&batch->workers[i].decoded);
    }
    for (int32_t i = 0; batch->parameters && i < batch->pipeline->parameters.count; i++)
        free(batch->parameters[i].values);
    if (batch->own_pool)
        pxf_pool_destroy(batch->own_pool);
    pxf_device_close(batch->one_thread);
    free(batch->workers);
    free(batch->parameters);
    free(batch->items);
    free(batch->messages);
    free(batch);
}

pxf_status pxf_batch_start(pxf_batch *batch, size_t count, const pxf_file_options *options, pxf_error *error) {
    if (!batch)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_batch_start: `batch` is NULL");
    batch->count = 0;
    batch->is_bound = false;
    for (int32_t i = 0; i < batch->pipeline->parameters.count; i++)
        batch->parameters[i].count = 0;
    if (count > batch->capacity) {
        free(batch->items);
        free(batch->messages);
        batch->items = calloc(count, sizeof *batch->items);
        batch->messages = calloc(count, sizeof *batch->messages);
        batch->capacity = batch->items && batch->messages ? count : 0;
        if (!batch->capacity)
            return pxf_fail_memory(error, "a batch's items");
    }
    for (size_t i = 0; i < count; i++)
        batch->items[i] = (pxf_item){0};
    batch->count = count;
    batch->options = pxf_file_options_or_defaults(options);
    /* Threads that have no item of their own may help to decode. */
    batch->options.threads = (int32_t)pxf_max(batch->threads / pxf_max((int64_t)count, 1), 1);
    return PXF_OK;
}

static pxf_status set_item(pxf_batch *batch, size_t index, bool is_given, const pxf_item *item, pxf_error *error) {
    if (!batch || !is_given)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the batch or its item %zu is NULL", index);
    if (index >= batch->count)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "there is no item %zu: pxf_batch_start made room for %zu", index,
                        batch->count);
    batch->items[index] = *item;
    batch->is_bound = false;
    return PXF_OK;
}

pxf_status pxf_batch_set_image(pxf_batch *batch, size_t item, const pxf_image *image, const pxf_meaning *meaning,
                               pxf_error *error) {
    pxf_item given = {.kind = PXF_ITEM_IMAGE, .meaning = meaning};
    if (image)
        given.image = *image;
    return set_item(batch, item, image != NULL, &given, error);
}

pxf_status pxf_batch_set_bytes(pxf_batch *batch, size_t item, const void *bytes, size_t size, pxf_error *error) {
    return set_item(batch, item, bytes || !size,
                    &(pxf_item){.kind = PXF_ITEM_BYTES, .bytes = bytes ? bytes : "", .size = size}, error);
}

pxf_status pxf_batch_set_path(pxf_batch *batch, size_t item, const char *path, pxf_error *error) {
    return set_item(batch, item, path != NULL, &(pxf_item){.kind = PXF_ITEM_PATH, .bytes = path}, error);
}

static pxf_status set_values(pxf_batch *batch, const char *name, bool are_images, const void *values, size_t count,
                             pxf_error *error) {
    if (!batch || (!values && count))
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the batch or its values are NULL");
    pxf_parameter *parameter;
    PXF_TRY(pxf_parameters_find(&batch->pipeline->parameters, name, are_images, &parameter, error));
    if (count != 1 && count != batch->count)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "$%s has %zu values for %zu items; give one, or one for each", name,
                        count, batch->count);
    pxf_item_values *kept = &batch->parameters[parameter - batch->pipeline->parameters.list];
    const size_t each = are_images ? sizeof(pxf_image) : sizeof(double);
    if (count > kept->capacity) {
        if (!pxf_grow_array((void *)&kept->values, kept->capacity, count, each))
            return pxf_fail_memory(error, "a batch's parameters");
        kept->capacity = count;
    }
    if (count)
        memcpy(kept->values, values, count * each);
    kept->count = count;
    batch->is_bound = false;
    return PXF_OK;
}

pxf_status pxf_batch_set_numbers(pxf_batch *batch, const char *name, const double *values, size_t count,
                                 pxf_error *error) {
    return set_values(batch, name, false, values, count, error);
}

pxf_status pxf_batch_set_operands(pxf_batch *batch, const char *name, const pxf_image *images, size_t count,
                                  pxf_error *error) {
    return set_values(batch, name, true, images, count, error);
}

static void forget_outcomes(pxf_batch *batch) {
    for (size_t i = 0; i < batch->count; i++) {
        pxf_item *item = &batch->items[i];
        item->output_shape = (pxf_shape){0};
        item->failed = item->warned = item->is_done = item->needs_reader = false;
    }
}

static void bind_task(void *context, int64_t task, int32_t slot) {
    pxf_batch *batch = context;
    pxf_item_bind(batch, &batch->workers[slot], (size_t)task);
}

pxf_status pxf_batch_bind(pxf_batch *batch, pxf_error *error) {
    if (!batch)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_batch_bind: `batch` is NULL");
    batch->is_bound = false;
    forget_outcomes(batch);
    pxf_pool_run(batch->pool, (int64_t)batch->count, bind_task, batch);
    PXF_TRY(pxf_check_interrupt(error));
    batch->is_bound = true;
    return PXF_OK;
}

typedef struct run_job {
    pxf_batch *batch;
    const pxf_image *outputs;
    void *stream;
} run_job;

static void run_task(void *context, int64_t task, int32_t slot) {
    const run_job *job = context;
    if (!job->batch->items[task].failed)
        pxf_item_run(job->batch, &job->batch->workers[slot], (size_t)task, &job->outputs[task], job->stream);
}

pxf_status pxf_batch_run(pxf_batch *batch, const pxf_image *outputs, void *stream, pxf_error *error) {
    if (!batch || (!outputs && batch->count))
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_batch_run: `batch` or `outputs` is NULL");
    if (!batch->is_bound)
        forget_outcomes(batch);
    batch->is_bound = false;
    if (batch->waves)
        return pxf_batch_run_waves(batch, outputs, stream, error);
    pxf_pool_run(batch->pool, (int64_t)batch->count, run_task, &(run_job){batch, outputs, stream});
    return pxf_check_interrupt(error);
}

pxf_shape pxf_batch_output_shape(const pxf_batch *batch, size_t item) {
    return batch && item < batch->count ? batch->items[item].output_shape : (pxf_shape){0};
}

size_t pxf_batch_failures(const pxf_batch *batch) {
    size_t failures = 0;
    for (size_t i = 0; batch && i < batch->count; i++)
        failures += batch->items[i].failed;
    return failures;
}

const pxf_error *pxf_batch_item_error(const pxf_batch *batch, size_t item) {
    return batch && item < batch->count && batch->items[item].failed ? &batch->messages[item] : NULL;
}

const char *pxf_batch_item_warning(const pxf_batch *batch, size_t item) {
    return batch && item < batch->count && batch->items[item].warned ? batch->messages[item].message : NULL;
}
