/* Choosing an item's way into a wave. For a JPEG this is all that the host does before the GPU can start on it, so
 * whatever can wait does. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "run/batch/entry.h"
#include "run/batch/narrowed.h"
#include "run/program.h"
#include "run/source.h"

enum {
    /* A larger file is left to the reader, which does not hold all of it. */
    LARGEST_JPEG_BYTES = 256 << 20
};

/* The file's size, or 0 unless it starts as a JPEG does and is now in the entry's memory. */
static size_t load_jpeg(pxf_wave_entry *entry, int file) {
    struct stat about;
    uint8_t start[2];
    if (fstat(file, &about) != 0 || about.st_size > LARGEST_JPEG_BYTES ||
        pread(file, start, sizeof start, 0) != sizeof start || start[0] != 0xFF || start[1] != 0xD8)
        return 0;
    const size_t size = (size_t)about.st_size;
    if (size > entry->file_room) {
        free(entry->file);
        entry->file = malloc(size);
        entry->file_room = entry->file ? size : 0;
    }
    return entry->file && pread(file, entry->file, size, 0) == about.st_size ? size : 0;
}

/* A deferred item is opened again, which a pipe cannot be. */
static bool can_be_read_once_only(const pxf_item *item) {
    struct stat about;
    return item->kind == PXF_ITEM_PATH &&
           (strcmp(item->bytes, "-") == 0 || (stat(item->bytes, &about) == 0 && !S_ISREG(about.st_mode)));
}

static bool is_jpeg_for_gpu(const pxf_batch *batch, pxf_wave_entry *entry) {
    const pxf_item *item = &batch->items[entry->item];
    const void *bytes = item->bytes;
    size_t size = item->size;
    if (item->kind == PXF_ITEM_PATH) {
        const int file = open(item->bytes, O_RDONLY | O_CLOEXEC);
        if (file < 0)
            return false;
        size = load_jpeg(entry, file);
        bytes = entry->file;
        close(file);
    }
    return size && pxf_jpeg_inspect(bytes, size, &batch->options, &entry->jpeg.header);
}

static pxf_status find_area(const pxf_batch *batch, pxf_batch_worker *worker, pxf_wave_entry *entry) {
    pxf_gpu_jpeg_file *jpeg = &entry->jpeg;
    const pxf_schedule *schedule;
    pxf_narrowed narrowed;
    PXF_TRY(pxf_item_start(batch, worker, entry->item, NULL));
    PXF_TRY(pxf_program_bind_schedule(worker->program, &jpeg->header.shape, NULL, &schedule, NULL));
    const pxf_status status = pxf_narrow(schedule, &narrowed, NULL);
    jpeg->x = narrowed.area.x.first;
    jpeg->y = narrowed.area.y.first;
    jpeg->width = pxf_extent_length(narrowed.area.x);
    jpeg->height = pxf_extent_length(narrowed.area.y);
    pxf_narrowed_release(&narrowed);
    return status;
}

/* Whatever goes wrong here, the reader meets again and puts in words. */
static pxf_route route_of(pxf_batch *batch, pxf_batch_worker *worker, pxf_wave_entry *entry) {
    pxf_batch_waves *waves = batch->waves;
    const pxf_item *item = &batch->items[entry->item];
    if (item->kind != PXF_ITEM_BYTES && item->kind != PXF_ITEM_PATH)
        return PXF_ROUTE_HOST;
    if (can_be_read_once_only(item))
        return PXF_ROUTE_ALONE;
    if (!waves->decodes_jpegs || item->needs_reader || pxf_prepares_source(batch->pipeline))
        return PXF_ROUTE_HOST;
    if (waves->decoding_bytes > waves->decoding_limit)
        return PXF_ROUTE_LATER;
    entry->jpeg = (pxf_gpu_jpeg_file){.width = 0};
    if (!is_jpeg_for_gpu(batch, entry))
        return PXF_ROUTE_HOST;
    const pxf_shape *shape = &entry->jpeg.header.shape;
    if (shape->width * shape->height >= waves->least_narrowed_pixels && find_area(batch, worker, entry) != PXF_OK)
        return PXF_ROUTE_HOST;
    const int64_t bytes = pxf_gpu_jpeg_device_bytes(&entry->jpeg);
    if (bytes > waves->decoding_limit)
        return PXF_ROUTE_HOST;
    const int64_t before = atomic_fetch_add(&waves->decoding_bytes, bytes);
    return before + bytes <= waves->decoding_limit ? PXF_ROUTE_DECODER : PXF_ROUTE_LATER;
}

void pxf_wave_entry_choose_route(pxf_batch *batch, pxf_batch_worker *worker, int32_t entry) {
    batch->waves->entries[entry].route = route_of(batch, worker, &batch->waves->entries[entry]);
}
