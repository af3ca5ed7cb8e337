/* Reading PNG: palettes become RGB, tRNS becomes alpha, and gray of under 8 bits is scaled to 8. */
#include "core/error.h"
#include "core/image.h"
#include "io/deflate/deflate.h"
#include "io/png/errors.h"
#include "io/reader.h"

typedef struct png_decoder {
    pxf_png codec; /* first, so that the state is also a pxf_png */
    int raw_shift; /* undoes libpng's scaling of gray, which repeats the stored bits */
} png_decoder;

static void read_bytes(png_structp png, png_bytep bytes, size_t count) {
    pxf_reader *reader = png_get_io_ptr(png);
    if (pxf_source_read(&reader->source, bytes, count))
        return;
    pxf_source_fail(&reader->source, &((pxf_png *)reader->state)->failure);
    png_longjmp(png, 1);
}

static void read_metadata(const pxf_png *codec, pxf_metadata *metadata) {
    png_uint_32 x, y, length;
    int unit, compression;
    if (png_get_pHYs(codec->png, codec->info, &x, &y, &unit) && x && y) {
        const double scale = unit == PNG_RESOLUTION_METER ? PXF_METRES_PER_INCH : 1;
        metadata->resolution = (pxf_resolution){x * scale, y * scale, unit == PNG_RESOLUTION_METER};
    }
    png_charp name;
    png_bytep bytes;
    if (png_get_iCCP(codec->png, codec->info, &name, &compression, &bytes, &length))
        pxf_bytes_append(&metadata->colour.icc, bytes, length);
#ifdef PNG_READ_eXIf_SUPPORTED
    if (png_get_eXIf_1(codec->png, codec->info, &length, &bytes))
        pxf_exif_read(bytes, length, metadata);
#endif
}

static pxf_status admit(pxf_reader *reader, const pxf_png *codec, pxf_error *error) {
    const int kind = png_get_color_type(codec->png, codec->info), depth = png_get_bit_depth(codec->png, codec->info);
    pxf_shape shape =
        pxf_shape_of(png_get_image_width(codec->png, codec->info), png_get_image_height(codec->png, codec->info),
                     kind & PNG_COLOR_MASK_COLOR ? 3 : 1, depth == 16 ? PXF_U16 : PXF_U8);
    if (kind & PNG_COLOR_MASK_ALPHA || png_get_valid(codec->png, codec->info, PNG_INFO_tRNS)) {
        shape.has_alpha = true;
        shape.alpha = shape.channels++;
    }
    const double bits = (double)shape.width * (double)shape.height * png_get_channels(codec->png, codec->info) * depth;
    return pxf_reader_admit(reader, &shape, bits / 8 / PXF_MAX_DEFLATE_RATIO, error);
}

static int raw_shift(const pxf_reader *reader, const pxf_png *codec) {
    const int depth = png_get_bit_depth(codec->png, codec->info);
    const bool gray = png_get_color_type(codec->png, codec->info) == PNG_COLOR_TYPE_GRAY;
    return reader->options.raw && gray && depth < 8 ? 8 - depth : 0;
}

static pxf_status read_header(pxf_reader *reader, pxf_png *codec, pxf_error *error) {
    png_set_read_fn(codec->png, reader, read_bytes);
    png_set_crc_action(codec->png, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT);
    /* Text is of no use here, and may inflate to far more than the picture. */
    png_set_keep_unknown_chunks(codec->png, PNG_HANDLE_CHUNK_NEVER, (png_const_bytep) "tEXt\0zTXt\0iTXt\0sPLT", 4);
    png_read_info(codec->png, codec->info);
    /* libpng goes on without a chunk that it has no memory for. */
    if (codec->out_of_memory)
        return pxf_png_fail(codec, error);
    PXF_TRY(admit(reader, codec, error));
    pxf_page *page = &reader->found;
    read_metadata(codec, &page->metadata);
    page->meaning.bilevel =
        page->stored.channels == 1 && png_get_bit_depth(codec->png, codec->info) == 1 && !reader->options.raw;
    page->decoder_bytes = 2 * (size_t)(page->stored.width * pxf_pixel_bytes(&page->stored));
    ((png_decoder *)reader->state)->raw_shift = raw_shift(reader, codec);
    png_set_expand(codec->png);
    if (!PXF_HOST_IS_BIG_ENDIAN)
        png_set_swap(codec->png);
    page->at_once = png_set_interlace_handling(codec->png) > 1;
    page->whole = page->at_once ? "it is interlaced" : NULL;
    /* Among the pixels nothing is benign: libpng counts a wrong checksum of the inflated data as such. */
    png_set_benign_errors(codec->png, 0);
    return PXF_OK;
}

static pxf_status open_png(pxf_reader *reader, pxf_error *error) {
    pxf_png *codec = reader->state;
    PXF_TRY(pxf_png_create(codec, error));
    PXF_PNG_CATCH(codec, error);
    return read_header(reader, codec, error);
}

static pxf_status decode_row(const pxf_png *codec, void *row, pxf_error *error) {
    PXF_PNG_CATCH(codec, error);
    png_read_row(codec->png, row, NULL);
    return PXF_OK;
}

static void unscale(const pxf_reader *reader, uint8_t *row) {
    const int shift = ((const png_decoder *)reader->state)->raw_shift;
    for (int64_t x = 0; shift && x < reader->found.stored.width; x++)
        row[x * reader->found.stored.channels] >>= shift;
}

static pxf_status read_png_row(pxf_reader *reader, int64_t y, void *row, pxf_error *error) {
    (void)y;
    PXF_TRY(decode_row(reader->state, row, error));
    unscale(reader, row);
    return PXF_OK;
}

static pxf_status read_interlaced(pxf_reader *reader, const pxf_image *picture, pxf_error *error) {
    for (int pass = 0; pass < PNG_INTERLACE_ADAM7_PASSES; pass++)
        for (int64_t y = 0; y < picture->shape.height; y++)
            PXF_TRY(decode_row(reader->state, pxf_image_row(picture, 0, y), error));
    for (int64_t y = 0; y < picture->shape.height; y++)
        unscale(reader, (uint8_t *)pxf_image_row(picture, 0, y));
    return PXF_OK;
}

static pxf_status finish_png(pxf_reader *reader, pxf_error *error) {
    const pxf_png *codec = reader->state;
    PXF_PNG_CATCH(codec, error);
    png_set_benign_errors(codec->png, 1);
    png_read_end(codec->png, NULL);
    return PXF_OK;
}

static void close_png(void *state) {
    pxf_png *codec = state;
    png_destroy_read_struct(&codec->png, &codec->info, NULL);
}

const pxf_decoder pxf_png_decoder = {.state_bytes = sizeof(png_decoder),
                                     .open = open_png,
                                     .read_row = read_png_row,
                                     .read_picture = read_interlaced,
                                     .finish = finish_png,
                                     .close = close_png};
