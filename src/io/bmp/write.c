/* Writing BMP: gray and indices through a palette, RGB in 24 bits and RGBA in 32, from the bottom up. */
#include <math.h>
#include <string.h>

#include "core/error.h"
#include "io/bmp/bmp.h"
#include "io/palette/palette.h"
#include "io/samples.h"
#include "io/writer.h"

enum {
    INTENT_PICTURES = 4
};

static unsigned bits_of(const pxf_writer *writer) {
    return writer->bilevel ? 1 : 8 * (unsigned)writer->shape.channels;
}

static void set_field(uint8_t *header, size_t at, int64_t value) {
    pxf_store_integer(header + at, (uint64_t)value, 4, false);
}

static void set_resolution(uint8_t *header, const pxf_resolution *resolution) {
    const double x = round(resolution->x / PXF_METRES_PER_INCH), y = round(resolution->y / PXF_METRES_PER_INCH);
    if (!resolution->per_inch || fmax(x, y) > INT32_MAX)
        return;
    set_field(header, PXF_BMP_RESOLUTION, (int64_t)x);
    set_field(header, PXF_BMP_RESOLUTION + 4, (int64_t)y);
}

/* What only the longest header has. */
static void set_alpha_and_profile(uint8_t *header, bool alpha, int64_t icc_at, int64_t icc_bytes) {
    static const uint32_t masks[] = {0xFF0000, 0xFF00, 0xFF, PXF_BMP_ALPHA_MASK};
    for (size_t c = 0; alpha && c < PXF_COUNT(masks); c++)
        set_field(header, PXF_BMP_MASKS + 4 * c, masks[c]);
    set_field(header, PXF_BMP_CODING, alpha ? PXF_BMP_MASKED : PXF_BMP_PLAIN);
    set_field(header, PXF_BMP_COLOUR_SPACE, icc_bytes ? PXF_BMP_EMBEDDED_PROFILE : PXF_BMP_SRGB);
    set_field(header, PXF_BMP_INTENT, INTENT_PICTURES);
    set_field(header, PXF_BMP_PROFILE_AT, icc_bytes ? icc_at - PXF_BMP_INFO : 0);
    set_field(header, PXF_BMP_PROFILE_SIZE, icc_bytes);
}

/* The image's own palette, or else so many levels of gray. */
static pxf_status choose_palette(const pxf_writer *writer, int32_t grays, pxf_palette *palette, pxf_error *error) {
    pxf_palette_take(palette, &writer->changes.meaning);
    for (int32_t i = 0; i < palette->size; i++)
        if (palette->colours[i][3] < UINT8_MAX)
            return pxf_fail(error, PXF_ERROR_FILE,
                            "BMP has no place for the transparency of a palette; end the pipeline with 'rgb' for its "
                            "colours, or write a PNG");
    if (palette->size)
        return PXF_OK;
    palette->size = grays;
    for (int32_t i = 0; i < grays; i++)
        memset(palette->colours[i], (int)pxf_rescale((uint32_t)i, (uint32_t)grays - 1, UINT8_MAX), 3);
    return PXF_OK;
}

static pxf_status start_bmp(pxf_writer *writer, pxf_error *error) {
    const pxf_shape *shape = &writer->shape;
    const pxf_bytes *icc = &writer->metadata.colour.icc;
    const unsigned bits = bits_of(writer);
    const int64_t colours = bits <= 8 ? 1 << bits : 0;
    const int64_t header_bytes = shape->has_alpha || icc->size ? PXF_BMP_LONGEST_HEADER : PXF_BMP_MASKS;
    const int64_t pixels_at = header_bytes + 4 * colours,
                  icc_at = pixels_at + pxf_bmp_row_bytes(shape->width, bits) * shape->height;
    if (icc_at + (int64_t)icc->size > UINT32_MAX)
        return pxf_fail(error, PXF_ERROR_FILE, "BMP holds at most 4 GiB; write a TIFF or a PNG");
    pxf_palette *palette = writer->state;
    PXF_TRY(choose_palette(writer, (int32_t)colours, palette, error));
    uint8_t header[PXF_BMP_LONGEST_HEADER + 4 * PXF_PALETTE_COLOURS] = "BM";
    set_field(header, PXF_BMP_FILE_SIZE, icc_at + (int64_t)icc->size);
    set_field(header, PXF_BMP_PIXELS_AT, pixels_at);
    set_field(header, PXF_BMP_INFO, header_bytes - PXF_BMP_INFO);
    set_field(header, PXF_BMP_WIDTH, shape->width);
    set_field(header, PXF_BMP_HEIGHT, shape->height);
    header[PXF_BMP_PLANES] = 1;
    header[PXF_BMP_BITS] = (uint8_t)bits;
    set_field(header, PXF_BMP_PIXEL_BYTES, icc_at - pixels_at);
    set_resolution(header, &writer->metadata.resolution);
    if (header_bytes == PXF_BMP_LONGEST_HEADER)
        set_alpha_and_profile(header, shape->has_alpha, icc_at, (int64_t)icc->size);
    for (int64_t i = 0; i < colours; i++)
        for (int c = 0; c < 3; c++)
            header[header_bytes + 4 * i + c] = palette->colours[i][2 - c];
    PXF_TRY(pxf_sink_write(&writer->sink, header, (size_t)pixels_at, error));
    return pxf_sink_write_at(&writer->sink, icc_at, icc->data, icc->size, error);
}

static pxf_status encode_bmp(const pxf_writer *writer, pxf_band *band, pxf_error *error) {
    const size_t width = (size_t)writer->shape.width, channels = (size_t)writer->shape.channels;
    const size_t used = writer->bilevel ? (width + 7) / 8 : writer->row_bytes;
    if (writer->bilevel)
        PXF_TRY(pxf_band_pack_bits(writer, band, false, 0, band->scratch, error));
    for (int64_t y = band->height; y--;) {
        const uint8_t *row = writer->bilevel ? band->scratch->data + (size_t)y * used : pxf_band_row(band, y);
        uint8_t *out = pxf_bytes_extend(&band->coded, used);
        if (!out)
            break;
        memcpy(out, row, used);
        for (size_t i = 0; channels >= 3 && i < used; i += channels) {
            out[i] = row[i + 2];
            out[i + 2] = row[i];
        }
        pxf_bytes_append_zeros(&band->coded, (size_t)pxf_bmp_row_bytes(writer->shape.width, bits_of(writer)) - used);
    }
    return PXF_OK;
}

static pxf_status put_bmp(pxf_writer *writer, const pxf_band *band, pxf_error *error) {
    if (writer->changes.meaning.palette)
        pxf_palette_cover(writer->state, band, writer->shape.width);
    return pxf_band_put_bottom_up(writer, band, error);
}

/* The header has left room for a full palette, of which only now the length is known. */
static pxf_status finish_bmp(pxf_writer *writer, pxf_error *error) {
    uint8_t colours[4];
    set_field(colours, 0, ((const pxf_palette *)writer->state)->size);
    return pxf_sink_write_at(&writer->sink, PXF_BMP_COLOURS, colours, sizeof colours, error);
}

const pxf_encoder pxf_bmp_encoder = {.state_bytes = sizeof(pxf_palette),
                                     .seeks = true,
                                     .start_page = start_bmp,
                                     .encode = encode_bmp,
                                     .put = put_bmp,
                                     .finish_page = finish_bmp};
