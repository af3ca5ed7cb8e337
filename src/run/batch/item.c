/* One item of a batch, on one thread: opening it, binding the thread's program to it, and running that. */
#include "core/error.h"
#include "core/interrupt.h"
#include "io/reader.h"
#include "lang/pipeline.h"
#include "run/batch/batch.h"

/* With an item for each thread, no item is shared between threads. */
static pxf_status ready_program(const pxf_batch *batch, pxf_batch_worker *worker, pxf_error *error) {
    pxf_device *device =
        batch->one_thread && batch->count >= (size_t)batch->threads ? batch->one_thread : batch->device;
    if (worker->program && worker->device == device)
        return PXF_OK;
    pxf_program_destroy(worker->program);
    worker->device = device;
    return pxf_program_create(device, batch->pipeline, &worker->program, error);
}

static pxf_status give_parameters(const pxf_batch *batch, pxf_program *program, size_t index, pxf_error *error) {
    for (int32_t i = 0; i < batch->pipeline->parameters.count; i++) {
        const pxf_parameter *parameter = &batch->pipeline->parameters.list[i];
        const char *name = parameter->info.name;
        const pxf_item_values *given = &batch->parameters[i];
        const size_t at = given->count > 1 ? index : 0;
        if (!given->count && !parameter->is_set)
            return pxf_fail(error, PXF_ERROR_PIPELINE, "$%s has no value", name);
        if (parameter->info.is_image)
            PXF_TRY(pxf_program_set_image(program, name,
                                          given->count ? (const pxf_image *)given->values + at : &parameter->image, error));
        else
            PXF_TRY(pxf_program_set_number(program, name,
                                           given->count ? ((const double *)given->values)[at] : parameter->number, error));
    }
    return PXF_OK;
}

/* `*reader` stays NULL for an image. */
static pxf_status open_and_bind(pxf_batch *batch, pxf_batch_worker *worker, size_t index, pxf_reader **reader,
                                pxf_error *error) {
    pxf_item *item = &batch->items[index];
    PXF_TRY(pxf_check_interrupt(error));
    PXF_TRY(ready_program(batch, worker, error));
    PXF_TRY(give_parameters(batch, worker->program, index, error));
    const pxf_plan *plan;
    if (item->kind == PXF_ITEM_UNSET)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the item has not been set");
    if (item->kind == PXF_ITEM_IMAGE) {
        PXF_TRY(pxf_program_bind(worker->program, &item->image.shape, item->meaning, &plan, error));
    } else {
        PXF_TRY(item->kind == PXF_ITEM_PATH
                    ? pxf_reader_open(item->bytes, &batch->options, reader, error)
                    : pxf_reader_open_memory(item->bytes, item->size, &batch->options, reader, error));
        const pxf_file_info *info = &(*reader)->info;
        PXF_TRY(pxf_reader_blame(*reader, pxf_program_bind(worker->program, &info->shape, info->meaning, &plan, error),
                                 error));
    }
    item->output_shape = pxf_plan_output_shape(plan);
    return PXF_OK;
}

void pxf_item_bind(pxf_batch *batch, pxf_batch_worker *worker, size_t index) {
    pxf_reader *reader = NULL;
    batch->items[index].failed = open_and_bind(batch, worker, index, &reader, &batch->messages[index]) != PXF_OK;
    pxf_reader_close(reader);
}

static pxf_status run_file(pxf_batch_worker *worker, pxf_reader *reader, const pxf_image *output, void *stream,
                           pxf_error *error) {
    pxf_image decoded;
    PXF_TRY(pxf_host_buffer_fit(&worker->decoded, &reader->info.shape, NULL, "a decoded image", &decoded, error));
    PXF_TRY(pxf_reader_read(reader, &decoded, error));
    return pxf_reader_blame(reader, pxf_program_run(worker->program, &decoded, output, stream, error), error);
}

void pxf_item_run(pxf_batch *batch, pxf_batch_worker *worker, size_t index, const pxf_image *output, void *stream) {
    pxf_item *item = &batch->items[index];
    pxf_error *error = &batch->messages[index];
    pxf_reader *reader = NULL;
    pxf_status status = open_and_bind(batch, worker, index, &reader, error);
    if (status == PXF_OK)
        status = reader ? run_file(worker, reader, output, stream, error)
                        : pxf_program_run(worker->program, &item->image, output, stream, error);
    item->failed = status != PXF_OK;
    item->warned = !item->failed && reader && reader->info.warning;
    if (item->warned)
        *error = reader->warning;
    pxf_reader_close(reader);
}
