/* Reading a page's rows, whatever the format: in strips, into any layout, upright, and as sRGB. */
#include <inttypes.h>
#include <string.h>

#include "core/error.h"
#include "core/image.h"
#include "core/interrupt.h"
#include "core/memory.h"
#include "io/reader.h"
#include "io/upright.h"

enum {
    CODEC_BYTES = 512 << 10, /* buffers and tables that any decoder may have */
    BAND_ROWS = 64,          /* that are decoded before they are turned into place */
    TURNED_ROWS = 1024       /* between two chances of an interrupt */
};

static size_t row_bytes(const pxf_page *page) {
    return (size_t)(page->stored.width * pxf_pixel_bytes(&page->stored));
}

static bool needs_picture(const pxf_page *page, bool in_strips) {
    return page->metadata.orientation != PXF_UPRIGHT ? page->at_once || in_strips : page->at_once && in_strips;
}

/* Of the reader's own memory, where it does not need the picture. */
static int64_t held_rows(const pxf_page *page) {
    return page->metadata.orientation != PXF_UPRIGHT ? pxf_min(BAND_ROWS, page->stored.height) : 1;
}

static pxf_image part_of(pxf_image image, pxf_region region) {
    image.offset += region.x * image.stride_x + region.y * image.stride_y;
    image.shape.width = region.width;
    image.shape.height = region.height;
    return image;
}

size_t pxf_reader_memory(const pxf_reader *reader, bool in_strips, const char **why) {
    const pxf_page *page = &reader->found;
    /* With a mask, rows are read one at a time. */
    in_strips |= page->mask.planes > 0;
    if (why)
        *why = page->metadata.orientation != PXF_UPRIGHT ? "it is stored turned or mirrored" : page->whole;
    return CODEC_BYTES + reader->source.capacity + page->metadata.colour.icc.size + page->decoder_bytes +
           pxf_missing_memory(reader) +
           (needs_picture(page, in_strips) ? pxf_shape_bytes(&page->stored)
                                           : (size_t)held_rows(page) * row_bytes(page));
}

static pxf_status break_off(pxf_reader *reader, pxf_status status, pxf_error *failure, pxf_error *error) {
    /* An interrupt is no damage, though a decoder may report it as such. */
    PXF_TRY(pxf_check_interrupt(error));
    if (status == PXF_OK)
        return PXF_OK;
    failure->status = status;
    reader->broken_off = true;
    return pxf_reader_tolerate(reader, failure, error);
}

/* Converts what was decoded of the stored row `y`. */
static void convert_row(const pxf_reader *reader, int64_t y, char *row) {
    const pxf_region decoded = pxf_reader_stored_region(reader);
    row += decoded.x * pxf_pixel_bytes(&reader->found.stored);
    if (y >= decoded.y && y < decoded.y + decoded.height)
        pxf_colour_convert(reader->to_srgb, row, row, decoded.width);
}

/* `rows` is packed, and is the whole picture if that is decoded at once. */
static pxf_status decode_into(pxf_reader *reader, const pxf_image *rows, pxf_error *error) {
    const pxf_decoder *decoder = reader->format->decoder;
    const bool at_once = reader->found.at_once;
    pxf_error failure;
    /* So that what a damaged file does not fill is known. */
    for (int64_t y = 0; reader->options.tolerant && y < rows->shape.height; y++)
        memset(pxf_image_row(rows, 0, y), 0, row_bytes(&reader->found));
    if (at_once)
        PXF_TRY(break_off(reader, decoder->read_picture(reader, rows, &failure), &failure, error));
    for (int64_t y = 0; y < rows->shape.height; y++) {
        void *row = pxf_image_row(rows, 0, y);
        if (!at_once && !reader->broken_off)
            PXF_TRY(break_off(reader, decoder->read_row(reader, reader->next_row + y, row, &failure), &failure, error));
        if (reader->to_srgb) {
            convert_row(reader, reader->next_row + y, row);
            PXF_TRY(pxf_check_interrupt(error));
        }
    }
    const bool ended = reader->next_row + rows->shape.height == reader->found.stored.height;
    if (!ended || !decoder->finish || reader->broken_off)
        return PXF_OK;
    return break_off(reader, decoder->finish(reader, &failure), &failure, error);
}

static pxf_status read_through_picture(pxf_reader *reader, const pxf_image *rows, pxf_error *error) {
    const pxf_shape *stored = &reader->found.stored;
    const bool decoded = reader->picture;
    if (!decoded)
        PXF_TRY(pxf_alloc_pixels(pxf_shape_bytes(stored), "the decoded picture", &reader->picture, error));
    const pxf_image picture = pxf_image_wrap(stored, reader->picture);
    if (!decoded)
        PXF_TRY(decode_into(reader, &picture, error));
    const pxf_shape *upright = &reader->info.shape;
    const pxf_region wanted =
        reader->wanted.width ? reader->wanted : (pxf_region){0, 0, upright->width, upright->height};
    const int64_t end = pxf_min(reader->next_row + rows->shape.height, wanted.y + wanted.height);
    for (int64_t y = pxf_max(reader->next_row, wanted.y); y < end; y += TURNED_ROWS) {
        const pxf_image part =
            part_of(*rows, (pxf_region){wanted.x, y - reader->next_row, wanted.width, pxf_min(TURNED_ROWS, end - y)});
        pxf_copy_upright(&picture, reader->found.metadata.orientation, wanted.x, y, &part);
        PXF_TRY(pxf_check_interrupt(error));
    }
    return PXF_OK;
}

/* For all of a picture that is stored turned or mirrored. */
static pxf_status read_through_bands(pxf_reader *reader, const pxf_image *upright, pxf_error *error) {
    const pxf_page *page = &reader->found;
    const int32_t orientation = page->metadata.orientation;
    const pxf_region wanted = pxf_reader_stored_region(reader);
    PXF_TRY(pxf_alloc_pixels((size_t)held_rows(page) * row_bytes(page), "rows", &reader->row, error));
    pxf_image band = pxf_image_wrap(&page->stored, reader->row);
    for (; reader->next_row < page->stored.height; reader->next_row += band.shape.height) {
        const int64_t top = reader->next_row, first = pxf_max(top, wanted.y);
        band.shape.height = pxf_min(BAND_ROWS, page->stored.height - top);
        PXF_TRY(decode_into(reader, &band, error));
        const int64_t count = pxf_min(top + band.shape.height, wanted.y + wanted.height) - first;
        if (count <= 0)
            continue;
        const pxf_region place =
            pxf_region_upright((pxf_region){wanted.x, first, wanted.width, count}, orientation, &page->stored);
        const pxf_image from = part_of(band, (pxf_region){wanted.x, first - top, wanted.width, count});
        const pxf_image to = part_of(*upright, place);
        pxf_copy_upright(&from, orientation, 0, 0, &to);
    }
    reader->next_row = upright->shape.height;
    return PXF_OK;
}

static pxf_status read_through_row(pxf_reader *reader, const pxf_image *rows, pxf_error *error) {
    if (!reader->row)
        PXF_TRY(pxf_alloc_pixels(row_bytes(&reader->found), "a row", &reader->row, error));
    pxf_image row = pxf_image_wrap(&rows->shape, reader->row);
    row.shape.height = 1;
    for (int64_t y = 0; y < rows->shape.height; y++, reader->next_row++) {
        PXF_TRY(decode_into(reader, &row, error));
        pxf_image_scatter(rows, y * row.shape.width, row.shape.width, reader->row);
    }
    return PXF_OK;
}

static pxf_status read_rows(pxf_reader *reader, const pxf_image *rows, pxf_error *error) {
    const bool packed = pxf_image_rows_packed(rows), whole = rows->shape.height == reader->info.shape.height;
    const bool direct = packed && whole && rows->stride_y >= (int64_t)row_bytes(&reader->found);
    const bool turned = reader->found.metadata.orientation != PXF_UPRIGHT;
    if (reader->picture || needs_picture(&reader->found, turned ? !whole : !direct))
        PXF_TRY(read_through_picture(reader, rows, error));
    else if (turned)
        return read_through_bands(reader, rows, error);
    else if (packed)
        PXF_TRY(decode_into(reader, rows, error));
    else
        return read_through_row(reader, rows, error);
    reader->next_row += rows->shape.height;
    return PXF_OK;
}

static pxf_status check_rows(const pxf_reader *reader, const pxf_image *rows, pxf_error *error) {
    if (reader->failed)
        return pxf_fail(error, PXF_ERROR_FILE, "an earlier read has failed");
    PXF_TRY(pxf_image_check(rows, "the image to read into", error));
    pxf_shape expected = reader->info.shape;
    const int64_t rows_left = expected.height - reader->next_row;
    expected.height = rows->shape.height;
    if (rows->memory != PXF_MEMORY_HOST)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the image to read into must be in host memory");
    if (!pxf_shape_equal(&expected, &rows->shape))
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the file is %s, but the image to read into is %s",
                        pxf_shape_describe(&reader->info.shape).chars, pxf_shape_describe(&rows->shape).chars);
    if (rows->shape.height > rows_left)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "%" PRId64 " rows were asked for, but %" PRId64 " are left",
                        rows->shape.height, rows_left);
    return PXF_OK;
}

pxf_status pxf_reader_read(pxf_reader *reader, const pxf_image *rows, pxf_error *error) {
    if (!reader)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the reader is NULL");
    pxf_status status = check_rows(reader, rows, error);
    if (status == PXF_OK) {
        pxf_source_forget(&reader->source);
        status = reader->found.mask.planes ? pxf_missing_read(reader, rows, read_rows, error)
                                           : read_rows(reader, rows, error);
        reader->failed = status != PXF_OK;
    }
    return pxf_reader_blame(reader, status, error);
}
