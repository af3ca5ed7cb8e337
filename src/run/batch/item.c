/* One item of a batch, on one thread: opening it, binding the thread's program to it, and running that. */
#include "core/error.h"
#include "core/interrupt.h"
#include "lang/pipeline.h"
#include "run/batch/batch.h"
#include "run/plan.h"
#include "run/program.h"
#include "run/source.h"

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
            PXF_TRY(pxf_program_set_image(
                program, name, given->count ? (const pxf_image *)given->values + at : &parameter->image, error));
        else
            PXF_TRY(pxf_program_set_number(
                program, name, given->count ? ((const double *)given->values)[at] : parameter->number, error));
    }
    return PXF_OK;
}

pxf_status pxf_item_start(const pxf_batch *batch, pxf_batch_worker *worker, size_t index, pxf_error *error) {
    PXF_TRY(pxf_check_interrupt(error));
    if (batch->items[index].kind == PXF_ITEM_UNSET)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the item has not been set");
    PXF_TRY(ready_program(batch, worker, error));
    return give_parameters(batch, worker->program, index, error);
}

pxf_status pxf_item_open(const pxf_batch *batch, const pxf_batch_worker *worker, size_t index, pxf_reader **reader,
                         pxf_error *error) {
    const pxf_item *item = &batch->items[index];
    PXF_TRY(item->kind == PXF_ITEM_PATH
                ? pxf_reader_open(item->bytes, &batch->options, reader, error)
                : pxf_reader_open_memory(item->bytes, item->size, &batch->options, reader, error));
    if ((*reader)->info.pages > 1)
        return pxf_fail(error, PXF_ERROR_FILE,
                        "%s: it has %lld pages, and an item is one image; read the page that you want first",
                        (*reader)->name, (long long)(*reader)->info.pages);
    return pxf_prepare_source(*reader, batch->pipeline, pxf_program_parameters(worker->program), error);
}

pxf_status pxf_item_check_result(const pxf_item *item, const pxf_schedule *schedule, pxf_error *error) {
    if (!schedule->meaning->mask_channels || (item->kind == PXF_ITEM_IMAGE && item->meaning))
        return PXF_OK;
    return pxf_fail(error, PXF_ERROR_PIPELINE,
                    "its result has a mask of missing pixels, for which the batch has no place; end the pipeline with "
                    "'unmask V', which gives them the value V");
}

pxf_status pxf_item_decode(pxf_batch_worker *worker, pxf_reader *reader, const pxf_schedule *schedule,
                           pxf_image *decoded, pxf_error *error) {
    PXF_TRY(pxf_narrow_source(reader, schedule, error));
    PXF_TRY(pxf_host_buffer_fit(&worker->decoded, &reader->info.shape, NULL, "a decoded image", decoded, error));
    return pxf_reader_read(reader, decoded, error);
}

void pxf_item_finish(pxf_batch *batch, size_t index, pxf_status status, pxf_reader *reader) {
    pxf_item *item = &batch->items[index];
    item->failed = status != PXF_OK;
    item->warned = !item->failed && reader && reader->info.warning;
    if (item->warned)
        batch->messages[index] = reader->warning;
    pxf_reader_close(reader);
}

/* What an item is bound to. */
typedef struct source {
    pxf_reader *reader; /* NULL for an image */
    const pxf_shape *shape;
    const pxf_meaning *meaning;
} source;

static pxf_status find_source(const pxf_batch *batch, pxf_batch_worker *worker, size_t index, source *found,
                              pxf_error *error) {
    const pxf_item *item = &batch->items[index];
    *found = (source){NULL, &item->image.shape, item->meaning};
    PXF_TRY(pxf_item_start(batch, worker, index, error));
    if (item->kind == PXF_ITEM_IMAGE)
        return PXF_OK;
    PXF_TRY(pxf_item_open(batch, worker, index, &found->reader, error));
    found->shape = &found->reader->info.shape;
    found->meaning = found->reader->info.meaning;
    return PXF_OK;
}

static pxf_status blame(const source *from, pxf_status status, pxf_error *error) {
    return from->reader ? pxf_reader_blame(from->reader, status, error) : status;
}

static pxf_status bind_item(pxf_batch *batch, pxf_batch_worker *worker, size_t index, source *from, pxf_error *error) {
    PXF_TRY(find_source(batch, worker, index, from, error));
    const pxf_schedule *schedule;
    pxf_status status = pxf_program_bind_schedule(worker->program, from->shape, from->meaning, &schedule, error);
    if (status == PXF_OK)
        status = pxf_item_check_result(&batch->items[index], schedule, error);
    if (status == PXF_OK)
        batch->items[index].output_shape = schedule->buffers[PXF_OUTPUT_BUFFER].shape;
    return blame(from, status, error);
}

void pxf_item_bind(pxf_batch *batch, pxf_batch_worker *worker, size_t index) {
    source from;
    const pxf_status status = bind_item(batch, worker, index, &from, &batch->messages[index]);
    pxf_item_finish(batch, index, status, from.reader);
}

static pxf_status run_item(pxf_batch_worker *worker, pxf_item *item, const source *from, const pxf_image *output,
                           void *stream, pxf_error *error) {
    const pxf_plan *plan = NULL;
    const pxf_status status = pxf_program_bind(worker->program, from->shape, from->meaning, &plan, error);
    if (status != PXF_OK)
        return blame(from, status, error);
    PXF_TRY(blame(from, pxf_item_check_result(item, plan->schedule, error), error));
    item->output_shape = pxf_plan_output_shape(plan);
    pxf_image input = item->image;
    if (from->reader)
        PXF_TRY(pxf_item_decode(worker, from->reader, plan->schedule, &input, error));
    return blame(from, pxf_program_run(worker->program, &input, output, stream, error), error);
}

void pxf_item_run(pxf_batch *batch, pxf_batch_worker *worker, size_t index, const pxf_image *output, void *stream) {
    pxf_error *error = &batch->messages[index];
    source from;
    pxf_status status = find_source(batch, worker, index, &from, error);
    if (status == PXF_OK)
        status = run_item(worker, &batch->items[index], &from, output, stream, error);
    pxf_item_finish(batch, index, status, from.reader);
}
