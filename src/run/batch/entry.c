/* Taking one item into a wave: an image, a JPEG for the GPU's decoder, or a file that this thread decodes. */
#include "run/batch/entry.h"

#include "backends/gpu/workspace.h"
#include "run/batch/narrowed.h"
#include "run/device.h"
#include "run/plan.h"
#include "run/program.h"
#include "run/regions/steps.h"

typedef struct joining {
    pxf_batch *batch;
    pxf_batch_worker *worker;
    int32_t number;
    pxf_wave_entry *entry;
    pxf_item *item;
    pxf_reader *reader;
    const pxf_schedule *schedule;
    pxf_narrowed narrowed;
    pxf_image *images; /* the worker's program's */
} joining;

static pxf_status bind_item(joining *j, const pxf_shape *shape, const pxf_meaning *meaning, pxf_error *error) {
    PXF_TRY(pxf_program_bind_schedule(j->worker->program, shape, meaning, &j->schedule, error));
    PXF_TRY(pxf_item_check_result(j->item, j->schedule, error));
    j->item->output_shape = j->schedule->buffers[PXF_OUTPUT_BUFFER].shape;
    return PXF_OK;
}

/* `input` is the item's own image, or NULL for a file. */
static pxf_status check_images(const joining *j, const pxf_image *input, pxf_error *error) {
    static uint8_t elsewhere;
    const pxf_batch *batch = j->batch;
    const pxf_image *output = &batch->waves->outputs[j->entry->item];
    const pxf_shape pixel = pxf_shape_of(1, 1, 1, PXF_U8);
    const pxf_image source = input ? *input : pxf_image_wrap(&pixel, &elsewhere);
    PXF_TRY(pxf_image_check_pair(&source, output, error));
    PXF_TRY(pxf_device_check_memory(batch->device, &source, "the input", error));
    PXF_TRY(pxf_check_given_image(batch->device, j->schedule, PXF_OUTPUT_BUFFER, output, "the output", error));
    PXF_TRY(pxf_gpu_check_resident((pxf_gpu *)batch->device, &source, "the input", error));
    return batch->waves->outputs_are_reachable
               ? PXF_OK
               : pxf_gpu_check_resident((pxf_gpu *)batch->device, output, "the output", error);
}

/* `input` has the shape of the schedule's. If that is in host memory, images[PXF_INPUT_BUFFER] is then its room. */
static pxf_status ask(joining *j, const pxf_schedule *schedule, const pxf_image *input, pxf_error *error) {
    const pxf_batch *batch = j->batch;
    PXF_TRY(
        pxf_program_list_images(j->worker->program, input, &batch->waves->outputs[j->entry->item], &j->images, error));
    for (int32_t i = PXF_FIRST_OPERAND_BUFFER; i < pxf_given_images(schedule); i++)
        PXF_TRY(pxf_gpu_check_resident((pxf_gpu *)batch->device, &j->images[i], "an operand", error));
    PXF_TRY(pxf_wave_add(batch->waves->wave, j->number, schedule, j->images, &j->entry->admission, error));
    const pxf_parameters *parameters = pxf_program_parameters(j->worker->program);
    for (int32_t i = 0; j->entry->admission == PXF_JOINED && i < parameters->count; i++) {
        const pxf_parameter *parameter = &parameters->list[i];
        if (!parameter->info.is_image || parameter->image.memory != PXF_MEMORY_HOST)
            continue;
        const pxf_image operand = pxf_operand_for(&parameter->image, input->shape.batch);
        pxf_image_copy_host(&operand, &j->images[PXF_FIRST_OPERAND_BUFFER + parameter->image_number]);
    }
    return PXF_OK;
}

static pxf_status ask_with_host_input(joining *j, pxf_error *error) {
    PXF_TRY(pxf_narrow(j->schedule, &j->narrowed, error));
    const pxf_image input = pxf_image_wrap(&j->narrowed.schedule.buffers[PXF_INPUT_BUFFER].shape, NULL);
    return ask(j, &j->narrowed.schedule, &input, error);
}

static void copy_input(const joining *j, pxf_image whole) {
    const pxf_area area = j->narrowed.area;
    whole.shape = pxf_shape_of_area(whole.shape, area);
    whole.offset += area.x.first * whole.stride_x + area.y.first * whole.stride_y;
    pxf_image_copy_host(&whole, &j->images[PXF_INPUT_BUFFER]);
}

static pxf_status join_image(joining *j, pxf_error *error) {
    const pxf_image *image = &j->item->image;
    PXF_TRY(bind_item(j, &image->shape, j->item->meaning, error));
    PXF_TRY(check_images(j, image, error));
    if (image->memory != PXF_MEMORY_HOST)
        return ask(j, j->schedule, image, error);
    PXF_TRY(ask_with_host_input(j, error));
    if (j->entry->admission == PXF_JOINED)
        copy_input(j, *image);
    return PXF_OK;
}

static pxf_status ask_for_reader(joining *j, pxf_error *error) {
    PXF_TRY(bind_item(j, &j->reader->info.shape, j->reader->info.meaning, error));
    PXF_TRY(check_images(j, NULL, error));
    return ask_with_host_input(j, error);
}

static pxf_status join_by_reader(joining *j, pxf_error *error) {
    PXF_TRY(pxf_item_open(j->batch, j->worker, j->entry->item, &j->reader, error));
    PXF_TRY(pxf_reader_blame(j->reader, ask_for_reader(j, error), error));
    if (j->entry->admission != PXF_JOINED)
        return PXF_OK;
    if (pxf_shape_equal(&j->images[PXF_INPUT_BUFFER].shape, &j->reader->info.shape))
        return pxf_reader_read(j->reader, &j->images[PXF_INPUT_BUFFER], error);
    pxf_image decoded;
    PXF_TRY(pxf_item_decode(j->worker, j->reader, j->schedule, &decoded, error));
    copy_input(j, decoded);
    return PXF_OK;
}

/* The decoder was given the whole picture, or the area that this binding finds again. */
static pxf_status join_jpeg(joining *j, pxf_error *error) {
    const pxf_gpu_jpeg_file *jpeg = &j->entry->jpeg;
    PXF_TRY(bind_item(j, &jpeg->header.shape, NULL, error));
    PXF_TRY(check_images(j, NULL, error));
    if (!jpeg->width)
        return ask(j, j->schedule, &jpeg->image, error);
    PXF_TRY(pxf_narrow(j->schedule, &j->narrowed, error));
    return ask(j, &j->narrowed.schedule, &jpeg->image, error);
}

static pxf_status join(joining *j, pxf_error *error) {
    PXF_TRY(pxf_item_start(j->batch, j->worker, j->entry->item, error));
    if (j->item->kind == PXF_ITEM_IMAGE)
        return join_image(j, error);
    if (j->entry->route == PXF_ROUTE_DECODER && join_jpeg(j, NULL) == PXF_OK)
        return PXF_OK;
    /* Whatever went wrong, the reader meets it again and names the file. */
    j->entry->route = PXF_ROUTE_HOST;
    pxf_narrowed_release(&j->narrowed);
    j->narrowed = (pxf_narrowed){0};
    return join_by_reader(j, error);
}

void pxf_wave_entry_join(pxf_batch *batch, pxf_batch_worker *worker, int32_t entry) {
    joining j = {.batch = batch, .worker = worker, .number = entry, .entry = &batch->waves->entries[entry]};
    j.item = &batch->items[j.entry->item];
    j.entry->admission = j.entry->route == PXF_ROUTE_ALONE ? PXF_REFUSED : PXF_DEFERRED;
    if (j.entry->route == PXF_ROUTE_ALONE || j.entry->route == PXF_ROUTE_LATER || pxf_wave_is_full(batch->waves->wave))
        return;
    const pxf_status status = join(&j, &batch->messages[j.entry->item]);
    if (status != PXF_OK)
        pxf_wave_remove(batch->waves->wave, entry);
    pxf_narrowed_release(&j.narrowed);
    pxf_item_finish(batch, j.entry->item, status, j.reader);
}
