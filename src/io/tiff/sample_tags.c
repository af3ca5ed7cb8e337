/* The tags that say what a written page's samples are. */
#include "core/image.h"
#include "core/memory.h"
#include "io/geo/geo.h"
#include "io/tiff/decoder.h"
#include "io/tiff/strips.h"

/* Returns the values, or NULL. */
static uint16_t *set_shorts(pxf_tags *tags, int32_t name, int count, int value) {
    pxf_tag *tag = pxf_tags_set(tags, name, PXF_TAG_SHORT, (size_t)count, NULL);
    for (int i = 0; tag && i < count; i++)
        ((uint16_t *)tag->values)[i] = (uint16_t)value;
    return tag ? tag->values : NULL;
}

/* It has an entry for every value: all reds, all greens, and all blues. */
static void tag_palette(const pxf_meaning *meaning, int bits, pxf_tags *tags) {
    uint16_t *colours = set_shorts(tags, TIFFTAG_COLORMAP, 3 << bits, 0);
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
    if (shape->type != PXF_F32 && coding->bits > 1 && meaning->white >= 1 && meaning->white < pxf_type_max(shape->type))
        set_shorts(tags, TIFFTAG_MAXSAMPLEVALUE, shape->channels, (int)meaning->white);
    copy_colorimetry(writer, coding, tags);
    double nodata;
    if (pxf_geo_nodata(tags, &nodata) && coding->bits == 1 && (nodata == 0 || nodata == UINT8_MAX))
        pxf_geo_set_nodata(tags, (nodata == 0) == (coding->photometric == PHOTOMETRIC_MINISWHITE));
}

void pxf_tiff_tag_samples(const pxf_writer *writer, const pxf_strip_coding *coding, pxf_tags *tags) {
    const pxf_shape *shape = &writer->shape;
    set_shorts(tags, TIFFTAG_BITSPERSAMPLE, shape->channels, coding->bits);
    pxf_tags_set_short(tags, TIFFTAG_COMPRESSION, coding->compression);
    pxf_tags_set_short(tags, TIFFTAG_PHOTOMETRIC, coding->photometric);
    pxf_tags_set_short(tags, TIFFTAG_SAMPLESPERPIXEL, shape->channels);
    pxf_tags_set_short(tags, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    if (coding->predictor != PREDICTOR_NONE)
        pxf_tags_set_short(tags, TIFFTAG_PREDICTOR, coding->predictor);
    if (shape->type == PXF_F32)
        set_shorts(tags, TIFFTAG_SAMPLEFORMAT, shape->channels, SAMPLEFORMAT_IEEEFP);
    const int colours = coding->photometric == PHOTOMETRIC_RGB || coding->photometric == PHOTOMETRIC_YCBCR ? 3 : 1;
    const int extras = shape->channels - colours;
    uint16_t *kinds = extras ? set_shorts(tags, TIFFTAG_EXTRASAMPLES, extras, EXTRASAMPLE_UNSPECIFIED) : NULL;
    if (kinds && shape->has_alpha)
        kinds[shape->alpha - colours] = EXTRASAMPLE_UNASSALPHA;
    if (coding->photometric == PHOTOMETRIC_YCBCR) {
        static const uint32_t full_range[] = {0, 1, 255, 1, 128, 1, 255, 1, 128, 1, 255, 1};
        set_shorts(tags, TIFFTAG_YCBCRSUBSAMPLING, 2, 2);
        pxf_tags_set(tags, TIFFTAG_REFERENCEBLACKWHITE, PXF_TAG_RATIONAL, PXF_COUNT(full_range) / 2, full_range);
    }
    tag_meaning(writer, coding, tags);
}
