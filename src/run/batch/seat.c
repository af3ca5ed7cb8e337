/* Taking one item into a wave: an image, a JPEG for the GPU's decoder, or a file that this thread decodes. */
#include "run/batch/seat.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "backends/gpu/workspace.h"
#include "run/batch/narrowed.h"
#include "run/device.h"
#include "run/plan.h"
#include "run/program.h"
#include "run/regions/steps.h"
#include "run/source.h"

enum {
    /* A larger file is left to the reader, which does not hold all of it. */
    LARGEST_JPEG_BYTES = 256 << 20
};

typedef struct joining {
    pxf_batch *batch;
    pxf_batch_worker *worker;
    int32_t number;
    pxf_seat *seat;
    pxf_item *item;
    pxf_reader *reader;
    const pxf_schedule *schedule;
    pxf_narrowed narrowed;
    pxf_image *images; /* the worker's program's */
} joining;

static pxf_status bind_item(joining *j, const pxf_shape *shape, const pxf_meaning *meaning, pxf_error *error) {
    PXF_TRY(pxf_program_bind_schedule(j->worker->program, shape, meaning, &j->schedule, error));
    j->item->output_shape = j->schedule->buffers[PXF_OUTPUT_BUFFER].shape;
    return PXF_OK;
}

/* `input` is the item's own image, or NULL for a file. */
static pxf_status check_images(const joining *j, const pxf_image *input, pxf_error *error) {
    static uint8_t elsewhere;
    const pxf_batch *batch = j->batch;
    const pxf_image *output = &batch->waves->outputs[j->seat->item];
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
static pxf_status ask(joining *j, const pxf_schedule *schedule, const pxf_image *input, int64_t other_device_bytes,
                      pxf_error *error) {
    const pxf_batch *batch = j->batch;
    PXF_TRY(
        pxf_program_list_images(j->worker->program, input, &batch->waves->outputs[j->seat->item], &j->images, error));
    for (int32_t i = PXF_FIRST_OPERAND_BUFFER; i < pxf_given_images(schedule); i++)
        PXF_TRY(pxf_gpu_check_resident((pxf_gpu *)batch->device, &j->images[i], "an operand", error));
    const pxf_wave_request request = {schedule, j->images, other_device_bytes};
    PXF_TRY(pxf_wave_add(batch->waves->wave, j->number, &request, &j->seat->admission, error));
    const pxf_parameters *parameters = pxf_program_parameters(j->worker->program);
    for (int32_t i = 0; j->seat->admission == PXF_JOINED && i < parameters->count; i++) {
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
    return ask(j, &j->narrowed.schedule, &input, 0, error);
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
        return ask(j, j->schedule, image, 0, error);
    PXF_TRY(ask_with_host_input(j, error));
    if (j->seat->admission == PXF_JOINED)
        copy_input(j, *image);
    return PXF_OK;
}

static pxf_status ask_for_reader(joining *j, pxf_error *error) {
    PXF_TRY(bind_item(j, &j->reader->info.shape, j->reader->info.meaning, error));
    PXF_TRY(check_images(j, NULL, error));
    return ask_with_host_input(j, error);
}

static pxf_status join_by_reader(joining *j, pxf_error *error) {
    PXF_TRY(pxf_item_open(j->batch, j->worker, j->seat->item, &j->reader, error));
    PXF_TRY(pxf_reader_blame(j->reader, ask_for_reader(j, error), error));
    if (j->seat->admission != PXF_JOINED)
        return PXF_OK;
    if (pxf_shape_equal(&j->images[PXF_INPUT_BUFFER].shape, &j->reader->info.shape))
        return pxf_reader_read(j->reader, &j->images[PXF_INPUT_BUFFER], error);
    pxf_image decoded;
    PXF_TRY(pxf_item_decode(j->worker, j->reader, j->schedule, &decoded, error));
    copy_input(j, decoded);
    return PXF_OK;
}

/* The file's size, or 0 unless it starts as a JPEG does and is now in the seat's memory. */
static size_t load_jpeg(pxf_seat *seat, int file) {
    struct stat about;
    uint8_t start[2];
    if (fstat(file, &about) != 0 || about.st_size > LARGEST_JPEG_BYTES ||
        pread(file, start, sizeof start, 0) != sizeof start || start[0] != 0xFF || start[1] != 0xD8)
        return 0;
    const size_t size = (size_t)about.st_size;
    if (size > seat->file_room) {
        free(seat->file);
        seat->file = malloc(size);
        seat->file_room = seat->file ? size : 0;
    }
    return seat->file && pread(file, seat->file, size, 0) == about.st_size ? size : 0;
}

/* Whatever goes wrong here, the reader will meet again and put in words. */
static bool is_jpeg_for_gpu(const joining *j) {
    const void *bytes = j->item->bytes;
    size_t size = j->item->size;
    if (!j->batch->waves->decodes_jpegs || j->item->needs_reader || pxf_prepares_source(j->batch->pipeline))
        return false;
    if (j->item->kind == PXF_ITEM_PATH) {
        const int file = open(j->item->bytes, O_RDONLY | O_CLOEXEC);
        if (file < 0)
            return false;
        size = load_jpeg(j->seat, file);
        bytes = j->seat->file;
        close(file);
    }
    return size && pxf_jpeg_inspect(bytes, size, &j->batch->options, &j->seat->jpeg.header);
}

static pxf_status join_jpeg(joining *j, pxf_error *error) {
    pxf_gpu_jpeg_file *jpeg = &j->seat->jpeg;
    PXF_TRY(bind_item(j, &jpeg->header.shape, NULL, error));
    PXF_TRY(check_images(j, NULL, error));
    PXF_TRY(pxf_narrow(j->schedule, &j->narrowed, error));
    pxf_image input = pxf_image_wrap(&j->narrowed.schedule.buffers[PXF_INPUT_BUFFER].shape, NULL);
    input.memory = j->batch->device->record.info.memory;
    jpeg->x = j->narrowed.area.x.first;
    jpeg->y = j->narrowed.area.y.first;
    jpeg->width = input.shape.width;
    jpeg->height = input.shape.height;
    return ask(j, &j->narrowed.schedule, &input, pxf_gpu_jpeg_device_bytes(jpeg), error);
}

/* A deferred item is opened again, which a pipe cannot be. */
static bool can_be_read_once_only(const pxf_item *item) {
    struct stat about;
    return item->kind == PXF_ITEM_PATH &&
           (strcmp(item->bytes, "-") == 0 || (stat(item->bytes, &about) == 0 && !S_ISREG(about.st_mode)));
}

static pxf_status join(joining *j, pxf_error *error) {
    PXF_TRY(pxf_item_start(j->batch, j->worker, j->seat->item, error));
    if (j->item->kind == PXF_ITEM_IMAGE)
        return join_image(j, error);
    j->seat->admission = PXF_REFUSED;
    if (can_be_read_once_only(j->item))
        return PXF_OK;
    j->seat->is_jpeg = is_jpeg_for_gpu(j) && join_jpeg(j, NULL) == PXF_OK;
    if (j->seat->is_jpeg)
        return PXF_OK;
    pxf_narrowed_release(&j->narrowed);
    j->narrowed = (pxf_narrowed){0};
    return join_by_reader(j, error);
}

void pxf_seat_join(pxf_batch *batch, pxf_batch_worker *worker, int32_t seat) {
    joining j = {.batch = batch, .worker = worker, .number = seat, .seat = &batch->waves->seats[seat]};
    j.item = &batch->items[j.seat->item];
    j.seat->admission = PXF_DEFERRED;
    j.seat->is_jpeg = false;
    if (pxf_wave_is_full(batch->waves->wave))
        return;
    const pxf_status status = join(&j, &batch->messages[j.seat->item]);
    if (status != PXF_OK)
        pxf_wave_remove(batch->waves->wave, seat);
    pxf_narrowed_release(&j.narrowed);
    pxf_item_finish(batch, j.seat->item, status, j.reader);
}
