/* Reading PNG: palettes become RGB, tRNS becomes alpha, gray of under 8 bits is scaled to 8, and frames are pages. */
#include <stdlib.h>

#include "core/error.h"
#include "core/image.h"
#include "core/interrupt.h"
#include "io/deflate/deflate.h"
#include "io/png/rows.h"
#include "io/samples.h"

static bool is_indexed(const pxf_png_file *file) {
    return file->header[PXF_PNG_KIND] & PXF_PNG_INDEXED;
}

static bool is_interlaced(const pxf_png_file *file) {
    return file->header[PXF_PNG_INTERLACE];
}

static pxf_shape shape_of(const pxf_png_file *file, bool as_indices) {
    const bool colour = file->header[PXF_PNG_KIND] & PXF_PNG_COLOUR && !as_indices;
    const pxf_shape shape = pxf_shape_of(file->still.area.width, file->still.area.height, colour ? 3 : 1,
                                         file->header[PXF_PNG_DEPTH] == 16 ? PXF_U16 : PXF_U8);
    return pxf_with_alpha(shape, file->still.has_alpha && !as_indices);
}

static double least_bytes(const pxf_png_file *file) {
    const unsigned kind = file->header[PXF_PNG_KIND];
    const int samples = is_indexed(file) ? 1 : (kind & PXF_PNG_COLOUR ? 3 : 1) + (kind & PXF_PNG_ALPHA ? 1 : 0);
    const double pixels = (double)file->still.area.width * (double)file->still.area.height;
    return pixels * samples * file->header[PXF_PNG_DEPTH] / 8 / PXF_MAX_DEFLATE_RATIO;
}

static pxf_status open_png(pxf_reader *reader, pxf_error *error) {
    pxf_png_file *file = reader->file_state;
    pxf_page *page = &reader->found;
    if (!file->still.at)
        PXF_TRY(pxf_png_walk(reader, file, error));
    const pxf_palette *palette = is_indexed(file) && reader->options.raw ? &file->palette : NULL;
    const pxf_shape shape = shape_of(file, palette);
    if (file->animation.count) {
        PXF_TRY(pxf_animation_open_page(&file->animation, reader, shape, palette, least_bytes(file), error));
        page->decoder_bytes += is_interlaced(file) ? pxf_shape_bytes(&file->animation.canvas_shape) : 0;
    } else {
        PXF_TRY(pxf_reader_admit(reader, &shape, least_bytes(file), error));
        PXF_TRY(palette ? pxf_palette_give(palette, reader, error) : PXF_OK);
        page->at_once = is_interlaced(file);
        page->whole = page->at_once ? "it is interlaced" : NULL;
    }
    page->decoder_bytes += 2 * (size_t)(page->stored.width * pxf_pixel_bytes(&page->stored));
    page->stored_bits = file->header[PXF_PNG_DEPTH];
    page->stored_model = is_indexed(file) ? "palette" : NULL;
    page->meaning.bilevel = page->stored.channels == 1 && page->stored_bits == 1 && !reader->options.raw;
    return pxf_png_read_metadata(reader, file, error);
}

/* Turns a row as libpng gives it into pixels of so many channels. */
static pxf_status convert_row(pxf_reader *reader, int64_t width, int32_t channels, uint8_t *row, pxf_error *error) {
    const pxf_png_file *file = reader->file_state;
    const int depth = file->header[PXF_PNG_DEPTH];
    if (is_indexed(file)) {
        if (file->palette.size < 1 << depth)
            PXF_TRY(pxf_palette_check(&file->palette, row, width, reader, error));
        if (channels > 1)
            pxf_palette_look_up(&file->palette, width, channels, row);
    } else if (reader->options.raw && depth < 8) {
        /* libpng has scaled gray by repeating its bits. */
        for (int64_t x = 0; x < width; x++)
            row[x * channels] >>= 8 - depth;
    }
    return PXF_OK;
}

static pxf_status read_passes(pxf_png_rows *rows, const pxf_image *picture, pxf_error *error) {
    for (int pass = 0; pass < PNG_INTERLACE_ADAM7_PASSES; pass++)
        for (int64_t y = 0; y < picture->shape.height; y++) {
            PXF_TRY(pxf_png_rows_read(rows, pxf_image_row(picture, 0, y), error));
            PXF_TRY(pxf_check_interrupt(error));
        }
    return PXF_OK;
}

/* A tolerant reader gets what the passes before any damage hold. */
static pxf_status read_interlaced(pxf_png_rows *rows, const pxf_image *picture, pxf_error *error) {
    pxf_error damage;
    if (read_passes(rows, picture, &damage) != PXF_OK)
        PXF_TRY(pxf_reader_tolerate(rows->reader, &damage, error));
    for (int64_t y = 0; y < picture->shape.height; y++)
        PXF_TRY(convert_row(rows->reader, picture->shape.width, picture->shape.channels,
                            (uint8_t *)pxf_image_row(picture, 0, y), error));
    return PXF_OK;
}

/* `room` is the whole frame if that is interlaced, and otherwise a row. */
static pxf_status paint_frame(pxf_png_rows *rows, const pxf_image *room, pxf_error *error) {
    const bool interlaced = is_interlaced(rows->file);
    if (interlaced)
        PXF_TRY(read_interlaced(rows, room, error));
    for (int64_t y = 0; y < rows->frame->area.height; y++) {
        uint8_t *row = (uint8_t *)pxf_image_row(room, 0, interlaced ? y : 0);
        if (!interlaced) {
            PXF_TRY(pxf_png_rows_read(rows, row, error));
            PXF_TRY(convert_row(rows->reader, room->shape.width, room->shape.channels, row, error));
        }
        PXF_TRY(pxf_animation_paint(&rows->file->animation, rows->frame, y, row, error));
    }
    return pxf_png_rows_finish(rows, error);
}

static pxf_status decode_frame(pxf_reader *reader, const pxf_frame *frame, pxf_error *error) {
    const pxf_png_file *file = reader->file_state;
    pxf_shape shape = file->animation.canvas_shape;
    shape.width = frame->area.width;
    shape.height = is_interlaced(file) ? frame->area.height : 1;
    void *memory = calloc(1, pxf_shape_bytes(&shape));
    if (!memory)
        return pxf_fail_memory(error, "a frame");
    const pxf_image room = pxf_image_wrap(&shape, memory);
    pxf_png_rows *rows = reader->state;
    pxf_status status = pxf_png_rows_open(rows, reader, frame, true, error);
    if (status == PXF_OK)
        status = paint_frame(rows, &room, error);
    pxf_png_rows_close(rows);
    free(memory);
    return status;
}

static pxf_status read_png_row(pxf_reader *reader, int64_t y, void *row, pxf_error *error) {
    pxf_png_file *file = reader->file_state;
    if (file->animation.count)
        return pxf_animation_read_row(&file->animation, reader, decode_frame, y, row, error);
    if (!y)
        PXF_TRY(pxf_png_rows_open(reader->state, reader, &file->still, false, error));
    PXF_TRY(pxf_png_rows_read(reader->state, row, error));
    return convert_row(reader, reader->found.stored.width, reader->found.stored.channels, row, error);
}

static pxf_status read_png_picture(pxf_reader *reader, const pxf_image *picture, pxf_error *error) {
    const pxf_png_file *file = reader->file_state;
    PXF_TRY(pxf_png_rows_open(reader->state, reader, &file->still, false, error));
    return read_interlaced(reader->state, picture, error);
}

static pxf_status finish_png(pxf_reader *reader, pxf_error *error) {
    const pxf_png_file *file = reader->file_state;
    return file->animation.count ? PXF_OK : pxf_png_rows_finish(reader->state, error);
}

static void close_png(void *state) {
    pxf_png_rows_close(state);
}

static void close_png_file(void *file_state) {
    pxf_png_file *file = file_state;
    pxf_animation_free(&file->animation);
    pxf_bytes_free(&file->metadata_chunks);
    pxf_bytes_free(&file->notes);
}

const pxf_decoder pxf_png_decoder = {.state_bytes = sizeof(pxf_png_rows),
                                     .file_bytes = sizeof(pxf_png_file),
                                     .open = open_png,
                                     .read_row = read_png_row,
                                     .read_picture = read_png_picture,
                                     .finish = finish_png,
                                     .close = close_png,
                                     .close_file = close_png_file};
