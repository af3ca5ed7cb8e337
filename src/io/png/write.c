/* Writing PNG. libpng compresses on one thread, so the few chunks are put together here. */
#include <math.h>
#include <string.h>
#include <zlib.h>

#include "core/error.h"
#include "core/image.h"
#include "core/memory.h"
#include "io/deflate/deflate.h"
#include "io/png/chunks.h"
#include "io/two_builds.h"
#include "io/writer.h"

enum {
    FILTER_NONE = 0,
    FILTER_PAETH = 4,
    MAX_WAITING_BYTES = 1 << 20,
    MAX_CHUNK_BYTES = 1 << 30,
    /* libpng reads no longer side chunk. */
    MAX_EXIF_BYTES = 8000000,
    /* Letters and other patterns repeat at a few bytes each, which takes a thorough search. */
    UNFILTERED_LEVEL = 5
};

typedef struct png_encoder {
    uint32_t checksum; /* of the filtered rows so far */
    /* A palette must have a colour for every index, so the pixels wait until its length is known, or they are many. */
    pxf_palette palette; /* its size is 0 once it has been written */
    pxf_bytes waiting;
} png_encoder;

static pxf_status write_chunk(pxf_sink *sink, const char *type, const void *data, size_t size, pxf_error *error) {
    uint8_t head[8], tail[4];
    pxf_store_integer(head, size, 4, true);
    memcpy(head + 4, type, 4);
    pxf_store_integer(tail, pxf_png_crc(type, data, size), 4, true);
    PXF_TRY(pxf_sink_write(sink, head, sizeof head, error));
    PXF_TRY(pxf_sink_write(sink, data, size, error));
    return pxf_sink_write(sink, tail, sizeof tail, error);
}

/* Frees the bytes, and writes no chunk if there are none. */
static pxf_status take_chunk(pxf_sink *sink, const char *type, pxf_bytes *bytes, pxf_error *error) {
    pxf_status status = pxf_bytes_check(bytes, "the metadata", error);
    if (status == PXF_OK && bytes->size)
        status = write_chunk(sink, type, bytes->data, bytes->size, error);
    pxf_bytes_free(bytes);
    return status;
}

static pxf_status write_colour(pxf_sink *sink, const pxf_colour *colour, pxf_error *error) {
    pxf_bytes chunk = {0};
    if (colour->has_cicp)
        PXF_TRY(write_chunk(sink, "cICP", colour->cicp, sizeof colour->cicp, error));
    if (colour->icc.size) {
        static const char name_and_method[] = "ICC profile\0";
        pxf_bytes_append(&chunk, name_and_method, sizeof name_and_method);
        pxf_deflate_zlib(colour->icc.data, colour->icc.size, PXF_DEFLATE_FAST, &chunk);
    }
    PXF_TRY(take_chunk(sink, "iCCP", &chunk, error));
    /* A file should not have both iCCP and sRGB, and the profile takes precedence. */
    if (colour->has_srgb && !colour->icc.size)
        PXF_TRY(write_chunk(sink, "sRGB", &colour->srgb_intent, 1, error));
    if (colour->gamma)
        pxf_bytes_append_integer(&chunk, colour->gamma, 4, true);
    PXF_TRY(take_chunk(sink, "gAMA", &chunk, error));
    for (size_t i = 0; colour->has_chromaticities && i < PXF_COUNT(colour->chromaticities); i++)
        pxf_bytes_append_integer(&chunk, colour->chromaticities[i], 4, true);
    return take_chunk(sink, "cHRM", &chunk, error);
}

/* tEXt is for Latin-1. iTXt is for UTF-8, and is where programs look for XMP. */
static pxf_status write_text(pxf_sink *sink, const pxf_named_text *text, pxf_error *error) {
    const size_t length = strlen(text->text);
    const bool plain = !*text->language && pxf_is_ascii(text->text, length) && strcmp(text->name, PXF_XMP_KEYWORD) != 0;
    pxf_bytes chunk = {0};
    pxf_bytes_append(&chunk, text->name, strlen(text->name));
    /* The keyword's end. In iTXt there follow no compression, its method, the language and no translated keyword. */
    pxf_bytes_append_zeros(&chunk, plain ? 1 : 3);
    pxf_bytes_append(&chunk, text->language, strlen(text->language));
    pxf_bytes_append_zeros(&chunk, plain ? 0 : 2);
    pxf_bytes_append(&chunk, text->text, length);
    return take_chunk(sink, plain ? "tEXt" : "iTXt", &chunk, error);
}

static pxf_status write_texts(pxf_sink *sink, const pxf_metadata *metadata, pxf_error *error) {
    pxf_texts texts = {0};
    pxf_status status = pxf_metadata_write_texts(metadata, &texts, error);
    for (pxf_named_text text = {0}; status == PXF_OK && pxf_texts_next(&texts, &text);)
        status = write_text(sink, &text, error);
    pxf_bytes_free(&texts);
    return status;
}

static pxf_status write_metadata(pxf_sink *sink, pxf_metadata *metadata, pxf_error *error) {
    PXF_TRY(write_colour(sink, &metadata->colour, error));
    PXF_TRY(write_texts(sink, metadata, error));
    pxf_bytes chunk = {0};
    const pxf_resolution *resolution = &metadata->resolution;
    const double scale = resolution->per_inch ? PXF_METRES_PER_INCH : 1;
    const double x = round(resolution->x / scale), y = round(resolution->y / scale);
    if (fmin(x, y) >= 1 && fmax(x, y) <= INT32_MAX) {
        pxf_bytes_append_integer(&chunk, (uint64_t)x << 32 | (uint64_t)y, 8, true);
        pxf_bytes_append_integer(&chunk, resolution->per_inch, 1, true);
    }
    PXF_TRY(take_chunk(sink, "pHYs", &chunk, error));
    pxf_exif_write(metadata, MAX_EXIF_BYTES, &chunk);
    return take_chunk(sink, "eXIf", &chunk, error);
}

static pxf_status start_png(pxf_writer *writer, pxf_error *error) {
    const pxf_shape *shape = &writer->shape;
    png_encoder *png = writer->state;
    pxf_palette_take(&png->palette, &writer->changes.meaning);
    uint8_t header[PXF_PNG_HEADER_BYTES] = {0};
    pxf_store_integer(header, (uint64_t)shape->width << 32 | (uint64_t)shape->height, 8, true);
    header[PXF_PNG_DEPTH] = writer->bilevel ? 1 : (uint8_t)(8 * pxf_type_size(shape->type));
    header[PXF_PNG_KIND] = png->palette.size
                               ? PXF_PNG_COLOUR | PXF_PNG_INDEXED
                               : (shape->channels >= 3 ? PXF_PNG_COLOUR : 0) | (shape->has_alpha ? PXF_PNG_ALPHA : 0);
    writer->encoder_bytes = png->palette.size ? 2 * MAX_WAITING_BYTES : 0;
    /* A band cannot refer to the one before, which costs a little for each. */
    writer->band_rows *= writer->bilevel ? 4 : 2;
    png->checksum = 1;
    PXF_TRY(pxf_sink_write(&writer->sink, PXF_PNG_SIGNATURE, PXF_PNG_SIGNATURE_BYTES, error));
    PXF_TRY(write_chunk(&writer->sink, "IHDR", header, sizeof header, error));
    PXF_TRY(write_metadata(&writer->sink, &writer->metadata, error));
    return pxf_png_write_notes(writer, error);
}

static inline uint8_t lesser(uint8_t a, uint8_t b) {
    return a < b ? a : b;
}

static inline uint8_t apart(uint8_t a, uint8_t b) {
    return (uint8_t)((a > b ? a : b) - lesser(a, b));
}

/* Paeth's predictor without leaving 8 bits, so that compilers vectorise it at full width. Where the left and the upper
 * neighbour lie on one side of the corner, the corner is the furthest from the estimate. */
static inline uint8_t paeth(uint8_t left, uint8_t up, uint8_t corner) {
    const uint8_t to_left = apart(up, corner), to_up = apart(left, corner);
    const uint8_t one_side = (uint8_t)((left >= corner ? UINT8_MAX : 0) ^ (up >= corner ? 0 : UINT8_MAX));
    const uint8_t to_corner = apart(to_left, to_up) | one_side;
    const uint8_t nearer = to_left <= to_up ? left : up;
    return lesser(to_left, to_up) <= to_corner ? nearer : corner;
}

static void filter_row(const uint8_t *restrict row, const uint8_t *restrict above, size_t count, size_t pixel,
                       uint8_t *restrict out) {
    for (size_t i = 0; i < pixel; i++)
        out[i] = (uint8_t)(row[i] - (above ? above[i] : 0));
    for (size_t i = pixel; !above && i < count; i++)
        out[i] = (uint8_t)(row[i] - row[i - pixel]);
    for (size_t i = pixel; above && i < count; i++)
        out[i] = (uint8_t)(row[i] - paeth(row[i - pixel], above[i], above[i - pixel]));
}

PXF_BUILD_TWICE(filter_row, (const uint8_t *row, const uint8_t *above, size_t count, size_t pixel, uint8_t *out),
                (row, above, count, pixel, out))

static pxf_status filter_band(const pxf_writer *writer, const pxf_band *band, bool plain, pxf_error *error) {
    const size_t count = writer->row_bytes, size = pxf_type_size(writer->shape.type);
    uint8_t *out = pxf_bytes_extend(band->scratch, (size_t)band->height * (1 + count));
    if (!out)
        return pxf_fail_memory(error, "the encoder");
    __typeof__(filter_row) *filter = PXF_BEST_BUILD(filter_row);
    for (int64_t y = 0; y < band->height; y++, out += count) {
        *out++ = plain ? FILTER_NONE : FILTER_PAETH;
        if (plain)
            memcpy(out, pxf_band_row(band, y), count);
        else
            filter(pxf_band_row(band, y), y ? pxf_band_row(band, y - 1) : band->above, count,
                   (size_t)pxf_pixel_bytes(&writer->shape), out);
        /* Filters take each byte of a sample by itself, so the order can be put right afterwards. */
        pxf_reorder(out, count / size, size, true);
    }
    return PXF_OK;
}

static pxf_status encode_png(const pxf_writer *writer, pxf_band *band, pxf_error *error) {
    int level = writer->options.compression == PXF_COMPRESSION_NONE ? 0 : writer->options.level;
    /* The difference between two indices says nothing, so they are not filtered either. */
    const bool indexed = writer->changes.meaning.palette;
    if ((writer->bilevel || indexed) && level == PXF_DEFLATE_FAST)
        level = UNFILTERED_LEVEL;
    PXF_TRY(writer->bilevel ? pxf_band_pack_bits(writer, band, false, 1, band->scratch, error)
                            : filter_band(writer, band, level == 0 || indexed, error));
    if (!band->first_row)
        pxf_bytes_append(&band->coded, PXF_ZLIB_HEADER, 2);
    const bool last = band->first_row + band->height == writer->shape.height;
    pxf_deflate(band->scratch->data, band->scratch->size, level, last, &band->coded);
    band->checksum = pxf_adler32(band->scratch->data, band->scratch->size);
    /* Room for the whole stream's checksum, which put_png fills in. */
    pxf_bytes_append_zeros(&band->coded, last ? 4 : 0);
    return PXF_OK;
}

static pxf_status write_palette(pxf_sink *sink, const pxf_palette *palette, pxf_error *error) {
    uint8_t colours[PXF_PALETTE_COLOURS][3], alphas[PXF_PALETTE_COLOURS];
    size_t alpha_count = 0;
    for (int32_t i = 0; i < palette->size; i++) {
        memcpy(colours[i], palette->colours[i], 3);
        alphas[i] = palette->colours[i][3];
        alpha_count = alphas[i] < UINT8_MAX ? (size_t)i + 1 : alpha_count;
    }
    PXF_TRY(write_chunk(sink, "PLTE", colours, 3 * (size_t)palette->size, error));
    return alpha_count ? write_chunk(sink, "tRNS", alphas, alpha_count, error) : PXF_OK;
}

static pxf_status put_png(pxf_writer *writer, const pxf_band *band, pxf_error *error) {
    png_encoder *png = writer->state;
    const int64_t row_bytes = 1 + (writer->bilevel ? (writer->shape.width + 7) / 8 : (int64_t)writer->row_bytes);
    png->checksum = (uint32_t)adler32_combine(png->checksum, band->checksum, band->height * row_bytes);
    const pxf_bytes *coded = &band->coded;
    const bool last = band->first_row + band->height == writer->shape.height;
    if (last)
        pxf_store_integer(coded->data + coded->size - 4, png->checksum, 4, true);
    if (png->palette.size) {
        pxf_palette_cover(&png->palette, band, writer->shape.width);
        if (!last && png->waiting.size + coded->size <= MAX_WAITING_BYTES) {
            pxf_bytes_append(&png->waiting, coded->data, coded->size);
            return pxf_bytes_check(&png->waiting, "the encoder", error);
        }
        png->palette.size = last ? png->palette.size : PXF_PALETTE_COLOURS;
        PXF_TRY(write_palette(&writer->sink, &png->palette, error));
        png->palette.size = 0;
        PXF_TRY(take_chunk(&writer->sink, "IDAT", &png->waiting, error));
    }
    for (size_t done = 0; done < coded->size; done += MAX_CHUNK_BYTES)
        PXF_TRY(write_chunk(&writer->sink, "IDAT", coded->data + done,
                            (size_t)pxf_min((int64_t)(coded->size - done), MAX_CHUNK_BYTES), error));
    return PXF_OK;
}

static pxf_status finish_png(pxf_writer *writer, pxf_error *error) {
    return write_chunk(&writer->sink, "IEND", "", 0, error);
}

static void close_png(void *state) {
    pxf_bytes_free(&((png_encoder *)state)->waiting);
}

const pxf_encoder pxf_png_encoder = {.state_bytes = sizeof(png_encoder),
                                     .start_page = start_png,
                                     .encode = encode_png,
                                     .put = put_png,
                                     .finish_page = finish_png,
                                     .close = close_png};
