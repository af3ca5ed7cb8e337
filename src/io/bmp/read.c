/* Reading BMP. A palette of grays gives one channel, and any other three. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/image.h"
#include "core/memory.h"
#include "io/bmp/bmp.h"
#include "io/palette/palette.h"
#include "io/reader.h"
#include "io/samples.h"

enum {
    OLDEST_INFO = 12, /* with sides of 16 bits and palette entries of 3 bytes */
    PLAIN_INFO = 40,
    OS2_INFO = 64,
    ALPHA_INFO = 56, /* the first with a mask for alpha */
    /* Runs may skip any part of a picture. Beyond so many pixels, the file must have a byte for every 128. */
    FREE_RUN_PIXELS = 1 << 24
};

typedef struct bmp_decoder {
    uint8_t header[PXF_BMP_LONGEST_HEADER]; /* cleared where it is shorter */
    unsigned bits, coding;
    bool top_down;
    uint32_t masks[4];
    pxf_palette palette;
    bool as_indices;
    uint8_t *row; /* as it is stored */
} bmp_decoder;

static uint32_t field(const bmp_decoder *bmp, size_t at) {
    return pxf_bmp_field(bmp->header, at);
}

static pxf_status corrupt(const char *cause, pxf_error *error) {
    return pxf_fail(error, PXF_ERROR_FILE, "corrupt BMP: %s", cause);
}

static bool has_runs(const bmp_decoder *bmp) {
    return bmp->coding == PXF_BMP_RUNS_OF_8 || bmp->coding == PXF_BMP_RUNS_OF_4;
}

static bool has_masks(const bmp_decoder *bmp) {
    return bmp->coding == PXF_BMP_MASKED || bmp->coding == PXF_BMP_MASKED_WITH_ALPHA;
}

static pxf_status read_header(pxf_source *source, bmp_decoder *bmp, pxf_shape *shape, pxf_error *error) {
    if (!pxf_source_read(source, bmp->header, PXF_BMP_WIDTH))
        return pxf_source_fail(source, error);
    const uint32_t info = field(bmp, PXF_BMP_INFO);
    if (info < OLDEST_INFO || info % 4 || info > PXF_BMP_LONGEST_HEADER - PXF_BMP_INFO)
        return corrupt("its header is of no known version", error);
    if (!pxf_source_read(source, bmp->header + PXF_BMP_WIDTH, info - 4))
        return pxf_source_fail(source, error);
    const bool oldest = info == OLDEST_INFO;
    const int64_t width = oldest ? (uint16_t)field(bmp, PXF_BMP_WIDTH) : (int32_t)field(bmp, PXF_BMP_WIDTH);
    const int64_t height = oldest ? (uint16_t)field(bmp, PXF_BMP_WIDTH + 2) : (int32_t)field(bmp, PXF_BMP_HEIGHT);
    *shape = pxf_shape_of(width, llabs(height), 3, PXF_U8);
    bmp->top_down = height < 0;
    bmp->bits = (uint16_t)field(bmp, oldest ? PXF_BMP_BITS - 4 : PXF_BMP_BITS);
    bmp->coding = field(bmp, PXF_BMP_CODING);
    const unsigned bits = bmp->bits;
    const bool plain = bits == 1 || bits == 2 || bits == 4 || (bits % 8 == 0 && bits && bits <= 32);
    if (!(has_runs(bmp)    ? bits == (bmp->coding == PXF_BMP_RUNS_OF_8 ? 8 : 4)
          : has_masks(bmp) ? (bits == 16 || bits == 32) && info != OS2_INFO
                           : bmp->coding == PXF_BMP_PLAIN && plain))
        return pxf_fail(error, PXF_ERROR_FILE, "BMP files of %u bits a pixel and compression %u are not supported",
                        bits, bmp->coding);
    if (has_masks(bmp) && info == PLAIN_INFO &&
        !pxf_source_read(source, bmp->header + PXF_BMP_MASKS, bmp->coding == PXF_BMP_MASKED ? 12 : 16))
        return pxf_source_fail(source, error);
    return PXF_OK;
}

static pxf_status read_palette(pxf_source *source, bmp_decoder *bmp, pxf_shape *shape, pxf_error *error) {
    const int64_t entry_bytes = field(bmp, PXF_BMP_INFO) == OLDEST_INFO ? 3 : 4, claimed = field(bmp, PXF_BMP_COLOURS);
    const int64_t room = (field(bmp, PXF_BMP_PIXELS_AT) - pxf_source_place(source)) / entry_bytes;
    pxf_palette_reset(&bmp->palette, (int32_t)pxf_min(pxf_min(claimed ? claimed : room, room), 1 << bmp->bits));
    shape->channels = 1;
    for (int32_t i = 0; i < bmp->palette.size; i++) {
        uint8_t entry[4];
        if (!pxf_source_read(source, entry, (size_t)entry_bytes))
            return pxf_source_fail(source, error);
        memcpy(bmp->palette.colours[i], (uint8_t[]){entry[2], entry[1], entry[0]}, 3);
        if (!bmp->as_indices && (entry[0] != entry[1] || entry[1] != entry[2]))
            shape->channels = 3;
    }
    return bmp->palette.size ? PXF_OK : corrupt("it has no palette", error);
}

/* BMP stores gray with such a palette. Its indices are levels, not classes. */
static bool is_gray_ramp(const bmp_decoder *bmp) {
    const uint32_t max = (1U << bmp->bits) - 1;
    for (uint32_t i = 0; i <= max; i++)
        for (int c = 0; c < 3; c++)
            if (bmp->palette.colours[i][c] != pxf_rescale(i, max, UINT8_MAX))
                return false;
    return true;
}

static uint32_t mask_max(uint32_t mask) {
    return mask ? mask >> __builtin_ctz(mask) : 0;
}

/* The fourth byte of a plain pixel is padding, unless the header has a mask for it and some pixel uses it. */
static bool has_plain_alpha(pxf_source *source, const bmp_decoder *bmp, const pxf_shape *shape) {
    const uint32_t info = field(bmp, PXF_BMP_INFO);
    if (has_masks(bmp) || bmp->bits != 32 || info < ALPHA_INFO || info == OS2_INFO ||
        field(bmp, PXF_BMP_MASKS + 12) != PXF_BMP_ALPHA_MASK || !pxf_source_seek(source, field(bmp, PXF_BMP_PIXELS_AT)))
        return false;
    uint8_t pixel[4];
    for (int64_t left = shape->width * shape->height; left > 0 && pxf_source_read(source, pixel, sizeof pixel); left--)
        if (pixel[3])
            return true;
    return false;
}

static pxf_status take_masks(pxf_source *source, bmp_decoder *bmp, pxf_shape *shape, pxf_error *error) {
    const unsigned width = bmp->bits == 16 ? 5 : 8;
    for (unsigned c = 0; c < 4; c++) {
        const uint32_t usual = c < 3 ? ((1U << width) - 1) << (2 - c) * width : 0;
        const uint32_t max = mask_max(bmp->masks[c] = has_masks(bmp) ? field(bmp, PXF_BMP_MASKS + 4 * c) : usual);
        if (max & (max + 1))
            return corrupt("the bits of a channel are not together", error);
        if (max > UINT8_MAX)
            shape->type = PXF_U16;
    }
    if (has_plain_alpha(source, bmp, shape))
        bmp->masks[3] = PXF_BMP_ALPHA_MASK;
    *shape = pxf_with_alpha(*shape, bmp->masks[3]);
    return PXF_OK;
}

static pxf_status describe_samples(pxf_reader *reader, const bmp_decoder *bmp, pxf_error *error) {
    pxf_page *page = &reader->found;
    if (bmp->bits > 8) {
        for (int c = 0; c < 3; c++)
            page->stored_bits = (int32_t)pxf_max(page->stored_bits, __builtin_popcount(bmp->masks[c]));
        return PXF_OK;
    }
    const int first = bmp->palette.colours[0][0], second = bmp->palette.colours[1][0];
    page->meaning.bilevel = bmp->bits == 1 && !bmp->as_indices && page->stored.channels == 1 &&
                            first % UINT8_MAX == 0 && second % UINT8_MAX == 0;
    page->stored_bits = (int32_t)bmp->bits;
    if (is_gray_ramp(bmp))
        return PXF_OK;
    page->stored_model = "palette";
    return bmp->as_indices ? pxf_palette_give(&bmp->palette, reader, error) : PXF_OK;
}

/* A row without its padding, which some programs leave out of the last row. */
static int64_t used_row_bytes(const bmp_decoder *bmp, int64_t width) {
    return (width * bmp->bits + 7) / 8;
}

static pxf_status open_bmp(pxf_reader *reader, pxf_error *error) {
    bmp_decoder *bmp = reader->state;
    pxf_source *source = &reader->source;
    pxf_page *page = &reader->found;
    pxf_shape shape = {0};
    PXF_TRY(read_header(source, bmp, &shape, error));
    if (field(bmp, PXF_BMP_PIXELS_AT) < pxf_source_place(source))
        return corrupt("its pixels start within its header", error);
    bmp->as_indices = reader->options.raw;
    PXF_TRY(bmp->bits <= 8 ? read_palette(source, bmp, &shape, error) : take_masks(source, bmp, &shape, error));
    if (!pxf_source_seek(source, field(bmp, PXF_BMP_PIXELS_AT)))
        return pxf_source_fail(source, error);
    const double least = has_runs(bmp) ? fmax(0, (double)shape.width * (double)shape.height - FREE_RUN_PIXELS) / 128
                                       : (double)used_row_bytes(bmp, shape.width) * (double)shape.height;
    PXF_TRY(pxf_reader_admit(reader, &shape, least, error));
    pxf_bmp_read_metadata(source, bmp->header, &page->metadata);
    page->at_once = has_runs(bmp);
    page->whole = page->at_once ? "it is coded in runs from the bottom up" : NULL;
    page->decoder_bytes = (size_t)pxf_bmp_row_bytes(shape.width, bmp->bits);
    return describe_samples(reader, bmp, error);
}

/* Turns a row that starts with a byte for each index into its pixels. */
static pxf_status look_up(pxf_reader *reader, uint8_t *row, pxf_error *error) {
    const bmp_decoder *bmp = reader->state;
    const pxf_shape *shape = &reader->found.stored;
    PXF_TRY(pxf_palette_check(&bmp->palette, row, shape->width, reader, error));
    if (!bmp->as_indices)
        pxf_palette_look_up(&bmp->palette, shape->width, shape->channels, row);
    return PXF_OK;
}

static void unpack_indices(const bmp_decoder *bmp, size_t width, uint8_t *row) {
    if (bmp->bits == 8)
        memcpy(row, bmp->row, width);
    else if (bmp->bits == 1)
        pxf_unpack_bits(bmp->row, width, 0, 1, row);
    else
        for (size_t x = 0; x < width; x++)
            row[x] = (uint8_t)pxf_packed_sample(bmp->row, x, bmp->bits);
}

static void unmask(const bmp_decoder *bmp, const pxf_shape *shape, bool raw, void *row) {
    const size_t size = bmp->bits / 8, width = (size_t)shape->width, channels = (size_t)shape->channels;
    for (size_t c = 0; c < channels; c++) {
        const uint32_t mask = bmp->masks[c], max = mask_max(mask), white = (uint32_t)pxf_type_max(shape->type);
        const int shift = mask ? __builtin_ctz(mask) : 0;
        const bool as_stored = !max || (raw && c < 3 && max < white);
        const bool whole_byte = max == white && max == UINT8_MAX && shift % 8 == 0 && (size_t)shift / 8 < size;
        const uint8_t *bytes = bmp->row;
        for (size_t x = 0; whole_byte && x < width; x++)
            ((uint8_t *)row)[x * channels + c] = bytes[x * size + (size_t)shift / 8];
        for (size_t x = 0; !whole_byte && x < width; x++) {
            const uint32_t stored = ((uint32_t)pxf_load_integer(bytes + x * size, size, false) & mask) >> shift;
            pxf_set_sample(shape->type, row, (int64_t)(x * channels + c),
                           as_stored ? stored : pxf_rescale(stored, max, white));
        }
    }
}

static pxf_status read_bmp_row(pxf_reader *reader, int64_t y, void *row, pxf_error *error) {
    bmp_decoder *bmp = reader->state;
    const pxf_shape *shape = &reader->found.stored;
    const int64_t bytes = pxf_bmp_row_bytes(shape->width, bmp->bits), place = bmp->top_down ? y : shape->height - 1 - y;
    if (!bmp->row)
        PXF_TRY(pxf_alloc_pixels((size_t)bytes, "a row", (void **)&bmp->row, error));
    if (!pxf_source_read_at(&reader->source, field(bmp, PXF_BMP_PIXELS_AT) + place * bytes, bmp->row,
                            (size_t)used_row_bytes(bmp, shape->width))) {
        /* A truncated file usually lacks its top, so later rows may be there. */
        pxf_error damage;
        pxf_source_fail(&reader->source, &damage);
        return pxf_reader_tolerate(reader, &damage, error);
    }
    if (bmp->bits <= 8) {
        unpack_indices(bmp, (size_t)shape->width, row);
        return look_up(reader, row, error);
    }
    unmask(bmp, shape, reader->options.raw, row);
    return PXF_OK;
}

static void close_bmp(void *state) {
    free(((bmp_decoder *)state)->row);
}

/* Reads runs until they leave the row. The next ones go on at `x`, so many rows ahead. */
static pxf_status read_runs(pxf_source *source, unsigned bits, int64_t width, uint8_t *row, int64_t *x,
                            int64_t *rows_ahead, pxf_error *error) {
    for (*rows_ahead = 0; !*rows_ahead;) {
        uint8_t code[2], given[256 + 2];
        /* A whole row needs no mark of its end if it is the file's last. */
        if (!pxf_source_read(source, code, 2)) {
            if (*x < width || source->failure)
                return pxf_source_fail(source, error);
            memset(code, 0, sizeof code);
        }
        const bool repeats = code[0], moves = !repeats && code[1] == 2;
        const size_t count = repeats ? code[0] : code[1] > 2 ? code[1] : 0;
        if (!repeats && !pxf_source_read(source, given, moves ? 2 : (count * bits + 15) / 16 * 2))
            return pxf_source_fail(source, error);
        /* Some programs code the padding of a row too. */
        if (*x + (int64_t)count > pxf_bmp_row_bytes(width, bits) * 8 / bits)
            return corrupt("a run goes beyond its row", error);
        for (size_t i = 0; i < count; i++, ++*x)
            if (*x < width)
                row[*x] = (uint8_t)(repeats ? pxf_packed_sample(code + 1, i % (8 / bits), bits)
                                            : pxf_packed_sample(given, i, bits));
        if (!count) {
            *rows_ahead = moves ? given[1] : code[1] ? INT32_MAX : 1;
            *x = moves ? *x + given[0] : 0;
        }
    }
    return PXF_OK;
}

/* What the runs skip has the palette's first colour. */
static pxf_status read_bmp_runs(pxf_reader *reader, const pxf_image *picture, pxf_error *error) {
    const bmp_decoder *bmp = reader->state;
    const pxf_shape *shape = &picture->shape;
    for (int64_t y = 0, x = 0, rows_ahead = 0; y < shape->height; y++, rows_ahead--) {
        uint8_t *row = (uint8_t *)pxf_image_row(picture, 0, bmp->top_down ? y : shape->height - 1 - y);
        memset(row, 0, (size_t)shape->width);
        const pxf_status status =
            rows_ahead ? PXF_OK : read_runs(&reader->source, bmp->bits, shape->width, row, &x, &rows_ahead, error);
        PXF_TRY(look_up(reader, row, error));
        PXF_TRY(status);
    }
    return PXF_OK;
}

const pxf_decoder pxf_bmp_decoder = {.state_bytes = sizeof(bmp_decoder),
                                     .seeks = true,
                                     .open = open_bmp,
                                     .read_row = read_bmp_row,
                                     .read_picture = read_bmp_runs,
                                     .close = close_bmp};
