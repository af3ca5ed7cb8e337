/* Choosing how a page is coded, so that by default ImageJ, GDAL, Pillow and tifffile all read the same values, and
 * writing the tags that say so. */
#include "core/image.h"
#include "core/memory.h"
#include "io/geo/geo.h"
#include "io/tiff/decoder.h"
#include "io/tiff/strips.h"

enum {
    MAX_JPEG_SIDE = 65500
};

static pxf_status check_suits(const pxf_writer *writer, pxf_compression compression, pxf_error *error) {
    static const pxf_format fax = {
        .title = "TIFF with Group 4", .holds = PXF_HOLDS_GRAY | PXF_HOLDS_U8, .max_side = PXF_MAX_SIDE};
    static const pxf_format jpeg = {
        .title = "TIFF with JPEG", .holds = PXF_HOLDS_GRAY | PXF_HOLDS_RGB | PXF_HOLDS_U8, .max_side = MAX_JPEG_SIDE};
    if (compression == PXF_COMPRESSION_GROUP4 && writer->shape.width > PXF_MAX_FAX_WIDTH)
        return pxf_fail(error, PXF_ERROR_FILE,
                        "a TIFF in Group 4 may be at most %d pixels wide; choose another compression",
                        PXF_MAX_FAX_WIDTH);
    if (compression != PXF_COMPRESSION_GROUP4 && compression != PXF_COMPRESSION_JPEG)
        return PXF_OK;
    return pxf_format_check_shape(compression == PXF_COMPRESSION_JPEG ? &jpeg : &fax, &writer->shape, error);
}

static bool is_rgb(const pxf_writer *writer) {
    const pxf_shape *shape = &writer->shape;
    const int colours = shape->channels - shape->has_alpha;
    if (writer->changes.meaning.bands || colours < 3 || (shape->has_alpha && shape->alpha < 3))
        return false;
    /* Viewers show four bytes a pixel only as RGB and one more. */
    if (colours == 3 || (colours == 4 && shape->type == PXF_U8))
        return true;
    const pxf_tiff_decoding *origin = pxf_tiff_decoding_of(writer->origin);
    return origin && origin->layout.samples.photometric == PHOTOMETRIC_RGB && writer->changes.channels[0] == 0 &&
           writer->changes.channels[1] == 1 && writer->changes.channels[2] == 2;
}

static int photometric_of(const pxf_writer *writer) {
    if (writer->changes.meaning.palette)
        return PHOTOMETRIC_PALETTE;
    if (is_rgb(writer))
        return PHOTOMETRIC_RGB;
    const bool inverting =
        writer->origin && writer->origin->found.inverting && writer->changes.keeps & PXF_KEEPS_LEVELS;
    return inverting && !writer->bilevel ? PHOTOMETRIC_MINISWHITE : PHOTOMETRIC_MINISBLACK;
}

/* GDAL and tifffile give the bits as they are stored, so those of a 1-bit TIFF keep their sense. */
static int photometric_of_bits(const pxf_writer *writer, pxf_compression compression) {
    const pxf_tiff_decoding *origin = pxf_tiff_decoding_of(writer->origin);
    const bool set_is_black = origin && origin->layout.samples.bits == 1
                                  ? origin->layout.samples.stored_photometric == PHOTOMETRIC_MINISWHITE
                                  : compression == PXF_COMPRESSION_GROUP4;
    return set_is_black ? PHOTOMETRIC_MINISWHITE : PHOTOMETRIC_MINISBLACK;
}

/* If 1-bit or 16-bit RGBA pages are compressed, ImageJ shows noise and gives no warning. */
static pxf_compression usual_compression(const pxf_shape *shape, bool one_bit) {
    return one_bit || (shape->channels == 4 && (shape->type == PXF_U16 || shape->type == PXF_I16))
               ? PXF_COMPRESSION_NONE
               : PXF_COMPRESSION_DEFLATE;
}

pxf_status pxf_tiff_choose_coding(pxf_writer *writer, pxf_strip_coding *coding, pxf_error *error) {
    static const int numbers[PXF_COMPRESSION_COUNT] = {
        [PXF_COMPRESSION_NONE] = COMPRESSION_NONE,       [PXF_COMPRESSION_DEFLATE] = COMPRESSION_ADOBE_DEFLATE,
        [PXF_COMPRESSION_LZW] = COMPRESSION_LZW,         [PXF_COMPRESSION_PACKBITS] = COMPRESSION_PACKBITS,
        [PXF_COMPRESSION_ZSTD] = COMPRESSION_ZSTD,       [PXF_COMPRESSION_JPEG] = COMPRESSION_JPEG,
        [PXF_COMPRESSION_GROUP4] = COMPRESSION_CCITTFAX4};
    const pxf_shape *shape = &writer->shape;
    pxf_compression chosen = writer->options.compression;
    const bool one_bit = chosen == PXF_COMPRESSION_GROUP4 ||
                         (writer->bilevel && writer->origin && writer->origin->found.stored_bits == 1);
    if (!chosen)
        chosen = writer->options.predictor && !one_bit ? PXF_COMPRESSION_DEFLATE : usual_compression(shape, one_bit);
    PXF_TRY(check_suits(writer, chosen, error));
    *coding = (pxf_strip_coding){8 * (int)pxf_type_size(shape->type), numbers[chosen], photometric_of(writer),
                                 PREDICTOR_NONE};
    if (!pxf_libtiff.TIFFIsCODECConfigured((uint16_t)coding->compression))
        return pxf_fail(error, PXF_ERROR_FILE, "this libtiff was built without that compression");
    if (chosen == PXF_COMPRESSION_JPEG) {
        if (coding->photometric == PHOTOMETRIC_RGB)
            coding->photometric = PHOTOMETRIC_YCBCR;
        writer->band_rows = pxf_round_up(writer->band_rows, PXF_JPEG_UNIT_ROWS);
    } else if (one_bit) {
        coding->bits = 1;
        coding->photometric = photometric_of_bits(writer, chosen);
        const bool one_strip = chosen == PXF_COMPRESSION_GROUP4 && shape->width * shape->height <= PXF_FAX_STRIP_PIXELS;
        writer->band_rows = one_strip ? shape->height : pxf_min(4 * writer->band_rows, shape->height);
    } else if (writer->options.predictor && chosen != PXF_COMPRESSION_NONE && chosen != PXF_COMPRESSION_PACKBITS) {
        coding->predictor = pxf_is_float_type(shape->type) ? PREDICTOR_FLOATINGPOINT : PREDICTOR_HORIZONTAL;
    }
    return PXF_OK;
}

uint16_t *pxf_tiff_set_shorts(pxf_tags *tags, int32_t name, int count, int value) {
    pxf_tag *tag = pxf_tags_set(tags, name, PXF_TAG_SHORT, (size_t)count, NULL);
    for (int i = 0; tag && i < count; i++)
        ((uint16_t *)tag->values)[i] = (uint16_t)value;
    return tag ? tag->values : NULL;
}

/* It has an entry for every value: all reds, all greens, and all blues. */
static void tag_palette(const pxf_meaning *meaning, int bits, pxf_tags *tags) {
    uint16_t *colours = pxf_tiff_set_shorts(tags, TIFFTAG_COLORMAP, 3 << bits, 0);
    for (int c = 0; colours && c < 3; c++)
        for (int32_t i = 0; i < pxf_min(meaning->palette_size, 1 << bits); i++)
            colours[(c << bits) + i] = meaning->palette[i * PXF_PALETTE_ENTRY + c];
}

/* TIFF's own description of a colour space, which no other format has a place for. */
static void copy_colorimetry(const pxf_writer *writer, const pxf_strip_coding *coding, pxf_tags *tags) {
    static const int32_t names[] = {TIFFTAG_TRANSFERFUNCTION, TIFFTAG_WHITEPOINT, TIFFTAG_PRIMARYCHROMATICITIES};
    const pxf_tiff_decoding *origin = pxf_tiff_decoding_of(writer->origin);
    if (!origin || writer->options.strip || writer->origin->to_srgb || !(writer->changes.keeps & PXF_KEEPS_COLOURS) ||
        (int)origin->layout.samples.stored_photometric != coding->photometric)
        return;
    for (size_t i = 0; i < PXF_COUNT(names); i++) {
        const pxf_tag *tag = pxf_tags_find(&origin->directory.tags, names[i]);
        const bool is_table = names[i] == TIFFTAG_TRANSFERFUNCTION;
        if (tag && tag->type == (is_table ? PXF_TAG_SHORT : PXF_TAG_RATIONAL) &&
            (!is_table || (int)origin->layout.samples.bits == coding->bits))
            pxf_tags_set(tags, tag->name, tag->type, tag->count, tag->values);
    }
}

static void tag_meaning(const pxf_writer *writer, const pxf_strip_coding *coding, pxf_tags *tags) {
    const pxf_meaning *meaning = &writer->changes.meaning;
    const pxf_shape *shape = &writer->shape;
    if (coding->photometric == PHOTOMETRIC_PALETTE)
        tag_palette(meaning, coding->bits, tags);
    if (pxf_is_scaled_type(shape->type) && coding->bits > 1 && meaning->white >= 1 &&
        meaning->white < pxf_type_max(shape->type))
        pxf_tiff_set_shorts(tags, TIFFTAG_MAXSAMPLEVALUE, shape->channels, (int)meaning->white);
    copy_colorimetry(writer, coding, tags);
    if (!pxf_writes_nodata(writer))
        return;
    const bool bit = (meaning->nodata == 0) == (coding->photometric == PHOTOMETRIC_MINISWHITE);
    pxf_text nodata = {0};
    pxf_geo_append_value(
        &nodata, coding->bits == 1 && (meaning->nodata == 0 || meaning->nodata == UINT8_MAX) ? bit : meaning->nodata);
    pxf_tags_take_text(tags, PXF_TAG_NODATA, &nodata);
}

void pxf_tiff_tag_samples(const pxf_writer *writer, const pxf_strip_coding *coding, pxf_tags *tags) {
    const pxf_shape *shape = &writer->shape;
    pxf_tiff_set_shorts(tags, TIFFTAG_BITSPERSAMPLE, shape->channels, coding->bits);
    pxf_tags_set_short(tags, TIFFTAG_COMPRESSION, coding->compression);
    pxf_tags_set_short(tags, TIFFTAG_PHOTOMETRIC, coding->photometric);
    pxf_tags_set_short(tags, TIFFTAG_SAMPLESPERPIXEL, shape->channels);
    pxf_tags_set_short(tags, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    if (coding->predictor != PREDICTOR_NONE)
        pxf_tags_set_short(tags, TIFFTAG_PREDICTOR, coding->predictor);
    if (pxf_tiff_format_of(shape->type) != SAMPLEFORMAT_UINT)
        pxf_tiff_set_shorts(tags, TIFFTAG_SAMPLEFORMAT, shape->channels, (int)pxf_tiff_format_of(shape->type));
    const int colours = coding->photometric == PHOTOMETRIC_RGB || coding->photometric == PHOTOMETRIC_YCBCR ? 3 : 1;
    const int extras = shape->channels - colours;
    uint16_t *kinds = extras ? pxf_tiff_set_shorts(tags, TIFFTAG_EXTRASAMPLES, extras, EXTRASAMPLE_UNSPECIFIED) : NULL;
    if (kinds && shape->has_alpha)
        kinds[shape->alpha - colours] = EXTRASAMPLE_UNASSALPHA;
    if (coding->photometric == PHOTOMETRIC_YCBCR) {
        static const uint32_t full_range[] = {0, 1, 255, 1, 128, 1, 255, 1, 128, 1, 255, 1};
        pxf_tiff_set_shorts(tags, TIFFTAG_YCBCRSUBSAMPLING, 2, 2);
        pxf_tags_set(tags, TIFFTAG_REFERENCEBLACKWHITE, PXF_TAG_RATIONAL, PXF_COUNT(full_range) / 2, full_range);
    }
    tag_meaning(writer, coding, tags);
}
