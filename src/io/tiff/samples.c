#include "io/tiff/samples.h"

#include <math.h>

#include "core/memory.h"

static bool is_lab(const pxf_tiff_samples *samples) {
    return samples->photometric >= PHOTOMETRIC_CIELAB && samples->photometric <= PHOTOMETRIC_ITULAB;
}

/* The least that holds the samples. Integers of more than 32 bits are checked as they are read. */
static pxf_type type_for(const pxf_tiff_samples *samples) {
    const unsigned bits = samples->bits;
    if (samples->format == SAMPLEFORMAT_UINT && bits <= 16)
        return bits <= 8 ? PXF_U8 : PXF_U16;
    if (is_lab(samples) || samples->photometric == PHOTOMETRIC_SEPARATED)
        return PXF_F32;
    if (bits > 32)
        return PXF_F64;
    if (samples->format == SAMPLEFORMAT_IEEEFP)
        return bits == 16 ? PXF_F16 : PXF_F32;
    return samples->format == SAMPLEFORMAT_UINT ? PXF_U32 : (bits <= 16 ? PXF_I16 : PXF_I32);
}

static pxf_status choose_type(pxf_tiff_samples *samples, pxf_error *error) {
    const unsigned bits = samples->bits;
    /* Lab says itself which of its samples are signed. */
    if (samples->format == SAMPLEFORMAT_VOID || (samples->format == SAMPLEFORMAT_INT && is_lab(samples)))
        samples->format = SAMPLEFORMAT_UINT;
    if (samples->format > SAMPLEFORMAT_IEEEFP)
        return pxf_fail(error, PXF_ERROR_FILE, "TIFF files of complex numbers are not supported");
    if (bits < 1 || bits > 64 ||
        (samples->format == SAMPLEFORMAT_IEEEFP && bits != 16 && bits != 24 && bits != 32 && bits != 64))
        return pxf_fail(error, PXF_ERROR_FILE, "TIFF files with such samples of %u bits are not supported", bits);
    samples->shape.type = type_for(samples);
    return PXF_OK;
}

static void find_alpha(const pxf_tags *tags, pxf_tiff_samples *samples, int32_t stored_colours) {
    const pxf_tag *tag = pxf_tags_find(tags, TIFFTAG_EXTRASAMPLES);
    /* By leaving the tag out, several programs mean RGBA. */
    if (!tag && samples->photometric == PHOTOMETRIC_RGB && samples->count == 4) {
        samples->shape.has_alpha = true;
        samples->shape.alpha = 3;
    }
    const int32_t count = tag ? (int32_t)pxf_min((int64_t)tag->count, samples->count) : 0;
    for (int32_t i = count - 1; i >= 0 && samples->count - count + i >= stored_colours; i--) {
        const uint64_t kind = pxf_tag_integer(tag, (size_t)i);
        if (kind != EXTRASAMPLE_UNSPECIFIED) {
            samples->shape.has_alpha = true;
            samples->shape.alpha = samples->shape.channels - count + i;
            samples->premultiplied = kind == EXTRASAMPLE_ASSOCALPHA;
        }
    }
}

/* Leaves `colours` NULL unless the palette has a colour for each value. Returns how many bits its entries use, as some
 * programs write 8 into their 16. */
static int find_palette(const pxf_tags *tags, const pxf_tiff_samples *samples, const uint16_t *colours[3]) {
    const pxf_tag *tag = pxf_tags_find(tags, TIFFTAG_COLORMAP);
    if (!tag || tag->type != PXF_TAG_SHORT || !pxf_is_scaled_type(samples->shape.type) ||
        tag->count != (size_t)3 << samples->bits)
        return 0;
    unsigned used = 0;
    for (size_t c = 0; c < 3; c++)
        colours[c] = (const uint16_t *)tag->values + (c << samples->bits);
    for (size_t i = 0; i < tag->count; i++)
        used |= colours[0][i];
    return used > UINT8_MAX || samples->bits > 8 ? 16 : 8;
}

static pxf_status hand_on_palette(pxf_reader *reader, const uint16_t *const colours[3], int32_t size, int entry_bits,
                                  pxf_error *error) {
    uint16_t *palette = pxf_reader_make_palette(reader, size);
    if (!palette)
        return pxf_fail_memory(error, "the palette");
    for (int32_t i = 0; i < size; i++)
        for (int c = 0; c < 3; c++)
            palette[i * PXF_PALETTE_ENTRY + c] = (uint16_t)(colours[c][i] * (entry_bits == 8 ? 257 : 1));
    return PXF_OK;
}

static pxf_status take_palette(pxf_reader *reader, const pxf_tags *tags, bool only_displays, pxf_tiff_samples *samples,
                               pxf_error *error) {
    const uint16_t *colours[3] = {NULL};
    const int entry_bits = find_palette(tags, samples, colours);
    reader->found.stored_model = "palette";
    if (!samples->raw && colours[0]) {
        for (int c = 0; c < 3; c++)
            samples->palette[c] = colours[c];
        samples->palette_shift = samples->shape.type == PXF_U8 ? entry_bits - 8 : 0;
        samples->shape.channels += 2;
        find_alpha(tags, samples, 1);
        return PXF_OK;
    }
    samples->photometric = PHOTOMETRIC_MINISBLACK;
    find_alpha(tags, samples, 1);
    if (!colours[0] && !only_displays) {
        pxf_error damage;
        pxf_error_set(&damage, PXF_ERROR_FILE, "corrupt TIFF: it has no palette that suits its samples");
        return pxf_reader_tolerate(reader, &damage, error);
    }
    reader->found.meaning.classes = !only_displays;
    if (!colours[0] || samples->count - samples->shape.has_alpha > 1)
        return PXF_OK;
    return hand_on_palette(reader, colours, 1 << samples->bits, entry_bits, error);
}

/* For all but palettes. Returns how many of the samples make the colour. */
static int32_t choose_model(pxf_page *page, const pxf_tags *tags, pxf_tiff_samples *samples) {
    if (samples->photometric == PHOTOMETRIC_RGB && samples->count >= 3)
        return 3;
    if (samples->photometric == PHOTOMETRIC_SEPARATED && samples->count >= 4 &&
        pxf_tags_number(tags, TIFFTAG_INKSET, INKSET_CMYK) == INKSET_CMYK) {
        page->stored_model = "CMYK";
        samples->raw = false;
        return 4;
    }
    if (is_lab(samples)) {
        page->stored_model = "Lab";
        samples->raw = false;
        return 3;
    }
    /* One bit a pixel is ink on paper, however it is read. */
    page->inverting = samples->photometric == PHOTOMETRIC_MINISWHITE && samples->raw && samples->bits > 1;
    if (samples->photometric != PHOTOMETRIC_MINISWHITE || page->inverting)
        samples->photometric = PHOTOMETRIC_MINISBLACK;
    return 1;
}

pxf_status pxf_tiff_interpret(pxf_reader *reader, const pxf_tags *tags, bool only_displays, pxf_tiff_samples *samples,
                              pxf_error *error) {
    pxf_page *page = &reader->found;
    pxf_shape *shape = &samples->shape;
    PXF_TRY(choose_type(samples, error));
    if (samples->count > PXF_MAX_CHANNELS)
        return pxf_fail(error, PXF_ERROR_FILE, "it has %d channels, and the most is %d", samples->count,
                        PXF_MAX_CHANNELS);
    page->stored_kind = "uif"[samples->format - SAMPLEFORMAT_UINT];
    page->stored_bits = (int32_t)samples->bits;
    samples->raw = reader->options.raw || (page->measurement && samples->bits > 1);
    shape->channels = samples->count;
    if (samples->photometric == PHOTOMETRIC_PALETTE)
        PXF_TRY(take_palette(reader, tags, only_displays, samples, error));
    else
        find_alpha(tags, samples, choose_model(page, tags, samples));
    page->meaning.bands = samples->photometric <= PHOTOMETRIC_MINISBLACK && shape->channels - shape->has_alpha > 1;
    page->meaning.bilevel = samples->bits == 1 && pxf_pixel_bytes(shape) == 1 && !samples->raw;
    /* The reader takes the white of such a page from its bits, unless it is told that they were scaled. */
    if ((page->measurement || reader->options.raw) && !samples->raw && !page->meaning.bilevel &&
        pxf_is_scaled_type(shape->type))
        page->meaning.white = pxf_type_max(shape->type);
    return PXF_OK;
}

/* 0 where there is none. */
static double fraction_at(const pxf_tag *tag, size_t index) {
    if (!tag || index >= tag->count || (tag->type != PXF_TAG_RATIONAL && tag->type != PXF_TAG_SIGNED_RATIONAL))
        return 0;
    const uint32_t *pair = (const uint32_t *)tag->values + 2 * index;
    if (!pair[1])
        return 0;
    return tag->type == PXF_TAG_RATIONAL ? (double)pair[0] / pair[1] : (double)(int32_t)pair[0] / (int32_t)pair[1];
}

static bool is_usual_lab(const pxf_tags *tags, const pxf_tiff_samples *samples) {
    static const double itu_ranges[] = {0, 100, -85, 85, -75, 125};
    const pxf_tag *ranges = samples->photometric == PHOTOMETRIC_ITULAB ? pxf_tags_find(tags, TIFFTAG_DECODE) : NULL;
    for (size_t i = 0; ranges && i < PXF_COUNT(itu_ranges); i++)
        if (fabs(fraction_at(ranges, i) - itu_ranges[i]) > 1)
            return false;
    return samples->count >= 3 + samples->shape.has_alpha && !samples->premultiplied &&
           (samples->bits == 8 || samples->bits == 16 || samples->format == SAMPLEFORMAT_IEEEFP);
}

pxf_status pxf_tiff_transform_for(pxf_reader *reader, const pxf_tags *tags, const pxf_tiff_samples *samples,
                                  pxf_colour_transform **transform, pxf_error *error) {
    static const pxf_colour_model labs[] = {PXF_CIELAB, PXF_ICCLAB, PXF_ITULAB};
    pxf_stored_colour stored = {.model = PXF_CMYK, .type = samples->shape.type, .extra = samples->count - 4};
    if (is_lab(samples)) {
        if (!is_usual_lab(tags, samples))
            return pxf_fail(error, PXF_ERROR_FILE,
                            "a TIFF in Lab needs all of L*, a* and b*, in their usual ranges, as 8 or 16 bits or as "
                            "floats, and not premultiplied by alpha");
        const pxf_tag *white = pxf_tags_find(tags, TIFFTAG_WHITEPOINT);
        stored = (pxf_stored_colour){labs[samples->photometric - PHOTOMETRIC_CIELAB],
                                     samples->shape.type,
                                     samples->count - 3,
                                     {fraction_at(white, 0), fraction_at(white, 1)}};
    } else if (samples->photometric != PHOTOMETRIC_SEPARATED) {
        return PXF_OK;
    }
    return pxf_colour_transform_from(reader, &stored, transform, error);
}

pxf_shape pxf_tiff_final_shape(const pxf_tiff_samples *samples) {
    pxf_shape shape = samples->shape;
    if (samples->photometric == PHOTOMETRIC_SEPARATED) {
        shape.channels--;
        shape.alpha -= shape.has_alpha;
    }
    return shape;
}
