/* The colour tags of a file that is written, from those of the file that was read. */
#include <string.h>

#include "core/error.h"
#include "io/colour/links.h"
#include "io/colour/tagging.h"
#include "io/writer.h"

enum {
    GRAY_STEPS = 256
};

/* The light of a profile's grays. They stay sRGB's if it is damaged. */
static pxf_status measure_grays(const pxf_bytes *icc, uint8_t table[2 * GRAY_STEPS], pxf_tone_curve *curve,
                                pxf_error *error) {
    const size_t channels = (size_t)pxf_icc_channels(icc);
    uint16_t grays[3 * GRAY_STEPS];
    for (size_t i = 0; i < PXF_COUNT(grays); i++)
        grays[i] = (uint16_t)(i / channels * 257);
    pxf_link *link;
    PXF_TRY(pxf_link_acquire(icc, PXF_U16, &link, error));
    if (link)
        pxf_link_apply(link, grays, grays, GRAY_STEPS);
    pxf_link_release(link);
    for (size_t i = 0; i < GRAY_STEPS; i++) {
        const uint16_t green = grays[i * channels + channels / 2];
        const double light = pxf_tone_curve_at(&pxf_srgb_curve, (double)green / UINT16_MAX);
        pxf_store_integer(table + 2 * i, (uint64_t)(light * UINT16_MAX + 0.5), 2, true);
    }
    *curve = (pxf_tone_curve){.table = table, .table_size = GRAY_STEPS};
    return PXF_OK;
}

pxf_status pxf_colour_make_profile(const pxf_colour *colour, int32_t had, int32_t has, pxf_bytes *icc,
                                   pxf_error *error) {
    const pxf_tagging tagging = pxf_tagging_of(colour, had);
    if (tagging.by == PXF_BY_PROFILE && has == had) {
        pxf_bytes_append(icc, colour->icc.data, colour->icc.size);
        return pxf_bytes_check(icc, "the metadata", error);
    }
    if (tagging.is_srgb)
        return PXF_OK;
    if (tagging.obstacle)
        return pxf_fail_tagging(&tagging, error);
    if (has == had)
        return pxf_lcms_make_profile(&tagging.space, icc, error);
    pxf_tone_curve curve = tagging.space.curve;
    pxf_shaper shaper;
    uint8_t table[2 * GRAY_STEPS];
    if (tagging.by == PXF_BY_PROFILE && pxf_icc_read_shaper(&colour->icc, &shaper) &&
        shaper.curves[1].table_size <= PXF_MAX_CURVE_TABLE)
        curve = shaper.curves[1];
    else if (tagging.by == PXF_BY_PROFILE)
        PXF_TRY(measure_grays(&colour->icc, table, &curve, error));
    const pxf_colour_space space = pxf_space_with_curve(has, &curve);
    return pxf_tone_curve_is_srgb(&curve) ? PXF_OK : pxf_lcms_make_profile(&space, icc, error);
}

/* PNG has a chunk for every tag. What another format has said gets a profile too, which more programs read. */
static pxf_status derive_for_png(const pxf_reader *origin, int32_t had, int32_t has, pxf_colour *kept,
                                 pxf_error *error) {
    const pxf_colour *known = &origin->found.metadata.colour;
    const pxf_tagging tagging = pxf_tagging_of(known, had);
    const bool from_png = pxf_format_is(origin->format, "png"), by_profile = tagging.by == PXF_BY_PROFILE;
    if (by_profile && has != had && tagging.obstacle) {
        kept->has_cicp = true;
        memcpy(kept->cicp, (uint8_t[]){pxf_icc_cicp(&known->icc)[0], pxf_icc_cicp(&known->icc)[1], 0, 1}, 4);
        return PXF_OK;
    }
    if (by_profile ? has == had : from_png || !tagging.is_srgb) {
        *kept = *known;
        kept->icc = (pxf_bytes){0};
    }
    if (has == had && pxf_icc_channels(&known->icc) == has) {
        pxf_bytes_append(&kept->icc, known->icc.data, known->icc.size);
        return pxf_bytes_check(&kept->icc, "the metadata", error);
    }
    if (by_profile || (!from_png && !tagging.is_srgb && !tagging.obstacle && pxf_load_lcms(NULL) == PXF_OK))
        return pxf_colour_make_profile(known, had, has, &kept->icc, error);
    return PXF_OK;
}

/* Where the tags are dropped, pxf_colour_transform_for has seen to the pixels. */
pxf_status pxf_colour_derive(pxf_writer *writer, pxf_error *error) {
    const pxf_reader *origin = writer->origin;
    const pxf_colour *known = &origin->found.metadata.colour;
    const int32_t had = pxf_tagged_channels(&origin->found);
    int32_t has = pxf_colour_channels(&writer->shape, &writer->changes.meaning);
    if (writer->options.strip || !(writer->format->holds & PXF_HOLDS_PROFILE) ||
        !(writer->changes.keeps & PXF_KEEPS_COLOURS) || !had || !has)
        return PXF_OK;
    /* Indices without their palette are no colours. */
    if (origin->found.meaning.palette && !writer->changes.meaning.palette && writer->changes.channels[0] == 0)
        return PXF_OK;
    if (pxf_format_is(writer->format, "png"))
        return derive_for_png(origin, had, has, &writer->metadata.colour, error);
    /* WebP stores gray as equal red, green and blue. */
    if (pxf_format_is(writer->format, "webp"))
        has = 3;
    const pxf_tagging tagging = pxf_tagging_of(known, had);
    if (tagging.obstacle && !(tagging.by == PXF_BY_PROFILE && has == had) &&
        pxf_wanted_as_stored(origin, &writer->options))
        return PXF_OK;
    /* A JPEG has these from its EXIF, which goes on saying so. */
    if (tagging.by == PXF_BY_GAMMA && has == had && pxf_format_is(origin->format, "jpeg") &&
        pxf_format_is(writer->format, "jpeg") && pxf_load_lcms(NULL) != PXF_OK)
        return PXF_OK;
    return pxf_colour_make_profile(known, had, has, &writer->metadata.colour.icc, error);
}
