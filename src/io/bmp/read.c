/* Reading BMP. A palette of grays gives one channel, and any other three. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/image.h"
#include "core/memory.h"
#include "io/bmp/bmp.h"
#include "io/reader.h"
#include "io/samples.h"

enum {
    OLDEST_INFO = 12, /* with sides of 16 bits and palette entries of 3 bytes */
    PLAIN_INFO = 40,
    OS2_INFO = 64,
    MAX_PROFILE_BYTES = 16 << 20,
    /* Runs may skip any part of a picture. Beyond so many pixels they are held to a byte for every 128. */
    FREE_RUN_PIXELS = 1 << 24
};

typedef struct bmp_decoder {
    uint8_t header[PXF_BMP_LONGEST_HEADER]; /* cleared where it is shorter */
    unsigned bits, coding, colours;
    bool top_down;
    uint32_t masks[4];
    uint8_t palette[256][3];
    uint8_t *row; /* as it is stored */
} bmp_decoder;

static uint32_t field(const bmp_decoder *bmp, size_t at) {
    return (uint32_t)pxf_load_integer(bmp->header + at, 4, false);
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
    bmp->colours = (unsigned)pxf_min(pxf_min(claimed ? claimed : room, room), 1 << bmp->bits);
    shape->channels = 1;
    for (unsigned i = 0; i < bmp->colours; i++) {
        uint8_t entry[4];
        if (!pxf_source_read(source, entry, (size_t)entry_bytes))
            return pxf_source_fail(source, error);
        memcpy(bmp->palette[i], (uint8_t[]){entry[2], entry[1], entry[0]}, 3);
        if (entry[0] != entry[1] || entry[1] != entry[2])
            shape->channels = 3;
    }
    return bmp->colours ? PXF_OK : corrupt("it has no palette", error);
}

static uint32_t mask_max(uint32_t mask) {
    return mask ? mask >> __builtin_ctz(mask) : 0;
}

static pxf_status take_masks(bmp_decoder *bmp, pxf_shape *shape, pxf_error *error) {
    const unsigned width = bmp->bits == 16 ? 5 : 8;
    for (unsigned c = 0; c < 4; c++) {
        const uint32_t usual = c < 3 ? ((1U << width) - 1) << (2 - c) * width : 0;
        const uint32_t max = mask_max(bmp->masks[c] = has_masks(bmp) ? field(bmp, PXF_BMP_MASKS + 4 * c) : usual);
        if (max & (max + 1))
            return corrupt("the bits of a channel are not together", error);
        if (max > UINT8_MAX)
            shape->type = PXF_U16;
    }
    if (bmp->masks[3]) {
        shape->has_alpha = true;
        shape->alpha = shape->channels++;
    }
    return PXF_OK;
}

static void read_metadata(pxf_source *source, const bmp_decoder *bmp, pxf_metadata *metadata) {
    const int32_t x = (int32_t)field(bmp, PXF_BMP_RESOLUTION), y = (int32_t)field(bmp, PXF_BMP_RESOLUTION + 4);
    if (x > 0 && y > 0)
        metadata->resolution = (pxf_resolution){x * PXF_METRES_PER_INCH, y * PXF_METRES_PER_INCH, true};
    const int64_t at = PXF_BMP_INFO + (int64_t)field(bmp, PXF_BMP_PROFILE_AT), size = field(bmp, PXF_BMP_PROFILE_SIZE);
    if (field(bmp, PXF_BMP_COLOUR_SPACE) != PXF_BMP_EMBEDDED_PROFILE || size > MAX_PROFILE_BYTES ||
        at + size > source->size)
        return;
    uint8_t *icc = pxf_bytes_extend(&metadata->colour.icc, (size_t)size);
    if (icc && !pxf_source_read_at(source, at, icc, (size_t)size))
        metadata->colour.icc.size = 0;
}

static pxf_status open_bmp(pxf_reader *reader, pxf_error *error) {
    bmp_decoder *bmp = reader->state;
    pxf_source *source = &reader->source;
    pxf_page *page = &reader->found;
    pxf_shape shape = {0};
    PXF_TRY(read_header(source, bmp, &shape, error));
    if (field(bmp, PXF_BMP_PIXELS_AT) < pxf_source_place(source))
        return corrupt("its pixels start within its header", error);
    PXF_TRY(bmp->bits <= 8 ? read_palette(source, bmp, &shape, error) : take_masks(bmp, &shape, error));
    if (!pxf_source_seek(source, field(bmp, PXF_BMP_PIXELS_AT)))
        return pxf_source_fail(source, error);
    const double least = has_runs(bmp) ? fmax(0, (double)shape.width * (double)shape.height - FREE_RUN_PIXELS) / 128
                                       : (double)pxf_bmp_row_bytes(shape.width, bmp->bits) * (double)shape.height;
    PXF_TRY(pxf_reader_admit(reader, &shape, least, error));
    read_metadata(source, bmp, &page->metadata);
    const int first = bmp->palette[0][0], second = bmp->palette[1][0];
    page->meaning.bilevel = bmp->bits == 1 && shape.channels == 1 && first % UINT8_MAX == 0 && second % UINT8_MAX == 0;
    page->at_once = has_runs(bmp);
    page->whole = page->at_once ? "it is coded in runs from the bottom up" : NULL;
    page->decoder_bytes = (size_t)pxf_bmp_row_bytes(shape.width, bmp->bits);
    return PXF_OK;
}

/* Turns a row of indices into their colours, from the right so that it can be done in place. */
static pxf_status look_up(const bmp_decoder *bmp, const uint8_t *indices, unsigned bits, const pxf_shape *shape,
                          uint8_t *row, pxf_error *error) {
    for (size_t x = (size_t)shape->width; x--;) {
        const uint64_t index = bits == 8 ? indices[x] : pxf_packed_sample(indices, x, bits);
        if (index >= bmp->colours)
            return corrupt("a pixel is not in its palette", error);
        if (shape->channels == 1)
            row[x] = bmp->palette[index][0];
        else
            memcpy(row + 3 * x, bmp->palette[index], 3);
    }
    return PXF_OK;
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
            const uint32_t value = as_stored ? stored : pxf_rescale(stored, max, white);
            if (shape->type == PXF_U8)
                ((uint8_t *)row)[x * channels + c] = (uint8_t)value;
            else
                ((uint16_t *)row)[x * channels + c] = (uint16_t)value;
        }
    }
}

static pxf_status read_bmp_row(pxf_reader *reader, int64_t y, void *row, pxf_error *error) {
    bmp_decoder *bmp = reader->state;
    const pxf_shape *shape = &reader->found.stored;
    const int64_t bytes = pxf_bmp_row_bytes(shape->width, bmp->bits), place = bmp->top_down ? y : shape->height - 1 - y;
    if (!bmp->row)
        PXF_TRY(pxf_alloc_pixels((size_t)bytes, "a row", (void **)&bmp->row, error));
    if (!pxf_source_read_at(&reader->source, field(bmp, PXF_BMP_PIXELS_AT) + place * bytes, bmp->row, (size_t)bytes))
        return pxf_source_fail(&reader->source, error);
    if (bmp->bits <= 8)
        return look_up(bmp, bmp->row, bmp->bits, shape, row, error);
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
        if (!pxf_source_read(source, code, 2))
            return pxf_source_fail(source, error);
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
        if (!rows_ahead)
            PXF_TRY(read_runs(&reader->source, bmp->bits, shape->width, row, &x, &rows_ahead, error));
        PXF_TRY(look_up(bmp, row, 8, shape, row, error));
    }
    return PXF_OK;
}

const pxf_decoder pxf_bmp_decoder = {.state_bytes = sizeof(bmp_decoder),
                                     .seeks = true,
                                     .open = open_bmp,
                                     .read_row = read_bmp_row,
                                     .read_picture = read_bmp_runs,
                                     .close = close_bmp};
