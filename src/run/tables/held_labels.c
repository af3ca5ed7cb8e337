/* A run is its length, as a uint32_t, and then its pixel. */
#include <errno.h>
#include <string.h>

#include "core/memory.h"
#include "io/stream/temporary.h"
#include "run/tables/tables.h"

static pxf_status fail_file(pxf_error *error) {
    return pxf_fail(error, PXF_ERROR_FILE, "cannot keep the labels in a temporary file: %s; TMPDIR names its folder",
                    strerror(errno));
}

/* How many of the `most` pixels are like the first. A stretch is all alike if it is the same one pixel further on. */
static size_t run_length(const char *pixels, size_t size, size_t most) {
    size_t length = 1, step = 1;
    for (bool grows = true; step; step = grows ? 2 * step : step / 2) {
        const bool is_alike =
            step <= most - length && memcmp(pixels + (length - 1) * size, pixels + length * size, step * size) == 0;
        length += is_alike ? step : 0;
        grows &= is_alike;
    }
    return length;
}

pxf_status pxf_held_labels_put(pxf_held_labels *held, const pxf_image *labels, pxf_error *error) {
    if (!held->file)
        held->file = pxf_spool_open();
    if (!held->file)
        return fail_file(error);
    const size_t size = (size_t)pxf_pixel_bytes(&labels->shape);
    const char *at = pxf_image_row(labels, 0, 0);
    for (size_t left = pxf_shape_bytes(&labels->shape) / size; left;) {
        const uint32_t length = (uint32_t)run_length(at, size, left < UINT32_MAX ? left : UINT32_MAX);
        if (!fwrite_unlocked(&length, sizeof length, 1, held->file) || !fwrite_unlocked(at, size, 1, held->file))
            return fail_file(error);
        at += length * size;
        left -= length;
    }
    return PXF_OK;
}

pxf_status pxf_held_labels_take(pxf_held_labels *held, const pxf_image *labels, pxf_error *error) {
    if (!held->is_read && fseek(held->file, 0, SEEK_SET) != 0)
        return fail_file(error);
    held->is_read = true;
    const size_t size = (size_t)pxf_pixel_bytes(&labels->shape);
    char *at = pxf_image_row(labels, 0, 0);
    for (size_t left = pxf_shape_bytes(&labels->shape) / size; left;) {
        if (!held->left && (!fread_unlocked(&held->left, sizeof held->left, 1, held->file) ||
                            !fread_unlocked(held->pixel, size, 1, held->file)))
            return fail_file(error);
        const size_t length = held->left < left ? held->left : left;
        memcpy(at, held->pixel, size);
        for (size_t done = 1; done < length; done *= 2)
            memcpy(at + done * size, at, (done < length - done ? done : length - done) * size);
        at += length * size;
        left -= length;
        held->left -= (uint32_t)length;
    }
    return PXF_OK;
}

void pxf_held_labels_free(pxf_held_labels *held) {
    if (held->file)
        fclose(held->file);
    *held = (pxf_held_labels){0};
}
