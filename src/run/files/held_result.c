#include "run/files/held_result.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/error.h"
#include "core/memory.h"

enum {
    BAND_BYTES = 256 << 10 /* that are read back at a time */
};

static pxf_status fail_to_spool(pxf_error *error) {
    return pxf_fail(error, PXF_ERROR_FILE, "cannot keep a channel's slices in a temporary file (TMPDIR): %s",
                    strerror(errno));
}

static pxf_status take_room(pxf_held_result *held, pxf_result_spool *spool, int64_t bytes, pxf_error *error) {
    held->offset = spool->size;
    spool->size += bytes;
    spool->results++;
    if (!spool->is_open)
        spool->descriptor = pxf_spool_create();
    spool->is_open = spool->descriptor >= 0;
    return spool->is_open ? PXF_OK : fail_to_spool(error);
}

pxf_status pxf_held_result_create(pxf_held_result *held, pxf_result_spool *spool, const pxf_shape *shape,
                                  const pxf_changes *changes, int64_t spare_bytes, pxf_error *error) {
    *held = (pxf_held_result){*shape, *changes, pxf_meaning_copy(&changes->meaning), .offset = -1};
    if (!held->meaning)
        return pxf_fail_memory(error, "a channel's slices");
    held->changes.meaning = *held->meaning;
    held->slice.batch = 1;
    const int64_t bytes = (int64_t)pxf_shape_bytes(shape);
    if (bytes > spare_bytes)
        return take_room(held, spool, bytes, error);
    void *memory;
    PXF_TRY(pxf_alloc_pixels((size_t)bytes, "a channel's slices", &memory, error));
    held->memory = memory;
    held->bytes = bytes;
    return PXF_OK;
}

pxf_status pxf_held_result_put(const pxf_held_result *held, const pxf_result_spool *spool, int64_t index,
                               const pxf_image *slice, pxf_error *error) {
    const size_t bytes = pxf_shape_bytes(&held->slice);
    const int64_t place = index * (int64_t)bytes;
    if (held->memory)
        memcpy(held->memory + place, pxf_image_row(slice, 0, 0), bytes);
    else if (!pxf_write_fully(spool->descriptor, pxf_image_row(slice, 0, 0), bytes, held->offset + place))
        return fail_to_spool(error);
    return PXF_OK;
}

static pxf_status write_from_file(const pxf_source *slice, pxf_image band, pxf_writer *writer, pxf_error *error) {
    for (int64_t done = 0, count; done < slice->size; done += count) {
        band.shape.height = pxf_min(band.shape.height, (slice->size - done) / band.stride_y);
        count = band.shape.height * band.stride_y;
        errno = EIO;
        if (pxf_source_read_shared(slice, done, band.data, (size_t)count) != count)
            return fail_to_spool(error);
        PXF_TRY(pxf_writer_write(writer, &band, error));
    }
    return PXF_OK;
}

pxf_status pxf_held_result_write(const pxf_held_result *held, const pxf_result_spool *spool, int64_t index,
                                 pxf_writer *writer, pxf_error *error) {
    const int64_t bytes = (int64_t)pxf_shape_bytes(&held->slice);
    if (held->memory) {
        const pxf_image slice = pxf_image_wrap(&held->slice, held->memory + index * bytes);
        return pxf_writer_write(writer, &slice, error);
    }
    pxf_shape band = held->slice;
    band.height = pxf_min(pxf_divide_up(BAND_BYTES, bytes / band.height), band.height);
    void *memory;
    if (pxf_alloc_pixels(pxf_shape_bytes(&band), "", &memory, NULL) != PXF_OK)
        return pxf_fail(error, PXF_ERROR_MEMORY, "%s: out of memory for a channel's slices", writer->name);
    const pxf_source slice = {.descriptor = spool->descriptor, .start = held->offset + index * bytes, .size = bytes};
    const pxf_status status = write_from_file(&slice, pxf_image_wrap(&band, memory), writer, error);
    free(memory);
    return status;
}

void pxf_held_result_release(pxf_held_result *held, pxf_result_spool *spool) {
    if (held->meaning && held->offset >= 0 && !--spool->results)
        spool->size = 0;
    free(held->memory);
    free(held->meaning);
    *held = (pxf_held_result){0};
}

void pxf_result_spool_close(pxf_result_spool *spool) {
    if (spool->is_open)
        close(spool->descriptor);
    *spool = (pxf_result_spool){0};
}
