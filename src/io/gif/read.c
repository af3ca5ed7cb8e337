/* Reading GIF: each frame is a page, in RGB, with alpha if any page may have transparent pixels. */
#include <stdlib.h>

#include "core/memory.h"
#include "io/gif/gif.h"

enum {
    MAX_LZW_RATIO = 2731 /* 4096 pixels in 12 bits */
};

struct pxf_libgif pxf_libgif;

pxf_status pxf_load_libgif(pxf_error *error) {
    static const char *const names[] = {PXF_GIF_FUNCTIONS(PXF_DECLARED_NAME)};
    static pxf_codec_library library = {PXF_LIBGIF, "GIF", names, PXF_COUNT(names), &pxf_libgif, false};
    return pxf_codec_library_load(&library, error);
}

/* The transparent index may lie beyond the palette. */
static void make_clear(pxf_palette *palette, int32_t index) {
    if (index < 0)
        return;
    palette->colours[index][3] = 0;
    palette->size = (int32_t)pxf_max(palette->size, index + 1);
}

/* An index that only lets earlier frames show is not transparent in the page. */
static pxf_status read_page_palette(pxf_gif_file *file, int64_t page, pxf_palette *palette, pxf_error *error) {
    const pxf_frame *frame = pxf_animation_frame(&file->animation, page);
    const pxf_frame *first = pxf_animation_frame(&file->animation, frame->start);
    PXF_TRY(pxf_gif_enter_frame(file, frame, palette, error));
    if (!frame->opaque)
        make_clear(palette, first->has_alpha ? first->clear_index : frame->clear_index);
    return PXF_OK;
}

static void read_metadata(const pxf_gif_file *file, pxf_metadata *metadata) {
    /* A pixel's width is (n + 15) / 64 of its height. */
    const int width = file->codec->AspectByte + 15;
    if (file->codec->AspectByte && width != 64)
        metadata->resolution = (pxf_resolution){64, width, false};
    const size_t most = (size_t)(PXF_FRAMES_METADATA_BYTES / file->animation.count);
    if (file->icc.size <= most)
        pxf_bytes_append(&metadata->colour.icc, file->icc.data, file->icc.size);
    if (file->xmp.size && file->xmp.size <= most)
        pxf_xmp_read(file->xmp.data, file->xmp.size, metadata);
    if (file->comment.size && file->comment.size <= most)
        pxf_metadata_read_text("Comment", file->comment.data, file->comment.size, metadata);
}

static pxf_status open_gif(pxf_reader *reader, pxf_error *error) {
    pxf_gif_file *file = reader->file_state;
    pxf_animation *animation = &file->animation;
    if (!file->codec)
        PXF_TRY(pxf_gif_walk(reader, file, error));
    const bool raw = reader->options.raw;
    pxf_palette palette;
    PXF_TRY(read_page_palette(file, reader->page, &palette, error));
    const pxf_frame_area *area = &pxf_animation_frame(animation, reader->page)->area;
    const double least_bytes = (double)area->width * (double)area->height / MAX_LZW_RATIO;
    const pxf_shape shape = pxf_shape_of(animation->width, animation->height, raw ? 1 : 3, PXF_U8);
    PXF_TRY(pxf_animation_open_page(animation, reader, shape, raw ? &palette : NULL, least_bytes, error));
    reader->found.stored_model = "palette";
    read_metadata(file, &reader->found.metadata);
    return PXF_OK;
}

static pxf_status paint_rows(pxf_reader *reader, const pxf_frame *frame, uint8_t *row, pxf_error *error) {
    /* The first row and the step of each pass: the four of an interlaced frame, and then the one of any other. */
    static const uint8_t passes[][2] = {{0, 8}, {4, 8}, {2, 4}, {1, 2}, {0, 1}};
    pxf_gif_file *file = reader->file_state;
    pxf_palette palette;
    PXF_TRY(pxf_gif_enter_frame(file, frame, &palette, error));
    make_clear(&palette, frame->clear_index);
    const bool interlaced = file->codec->Image.Interlace;
    const int64_t width = frame->area.width;
    for (size_t pass = interlaced ? 0 : 4; pass < (interlaced ? 4U : 5U); pass++)
        for (int64_t y = passes[pass][0]; y < frame->area.height; y += passes[pass][1]) {
            if (pxf_libgif.DGifGetLine(file->codec, row, (int)width) != GIF_OK)
                return pxf_gif_fail(file, file->codec->Error, error);
            PXF_TRY(pxf_palette_check(&palette, row, width, reader, error));
            pxf_palette_look_up(&palette, width, file->animation.canvas_shape.channels, row);
            PXF_TRY(pxf_animation_paint(&file->animation, frame, y, row, error));
        }
    return PXF_OK;
}

static pxf_status decode_frame(pxf_reader *reader, const pxf_frame *frame, pxf_error *error) {
    if (!frame->area.width)
        return PXF_OK;
    uint8_t *row = calloc((size_t)frame->area.width, PXF_PALETTE_ENTRY);
    const pxf_status status = row ? paint_rows(reader, frame, row, error) : pxf_fail_memory(error, "a row");
    free(row);
    return status;
}

static pxf_status read_gif_row(pxf_reader *reader, int64_t y, void *row, pxf_error *error) {
    pxf_gif_file *file = reader->file_state;
    return pxf_animation_read_row(&file->animation, reader, decode_frame, y, row, error);
}

static void close_gif_file(void *file_state) {
    pxf_gif_file *file = file_state;
    int code;
    if (file->codec)
        pxf_libgif.DGifCloseFile(file->codec, &code);
    pxf_animation_free(&file->animation);
    pxf_bytes_free(&file->icc);
    pxf_bytes_free(&file->xmp);
    pxf_bytes_free(&file->comment);
}

const pxf_decoder pxf_gif_decoder = {.file_bytes = sizeof(pxf_gif_file),
                                     .seeks = true,
                                     .open = open_gif,
                                     .read_row = read_gif_row,
                                     .close_file = close_gif_file};
