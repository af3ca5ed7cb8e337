/* When a page's colours are converted, and what they are called. */
#include "io/colour/colour.h"

#include <stdio.h>
#include <string.h>

#include "core/error.h"
#include "io/colour/tagging.h"
#include "io/reader.h"

/* Depth maps and other data are saved with just a gAMA chunk, and their numbers must not change. */
static bool is_gray_with_gamma_only(const pxf_colour *colour, const pxf_tagging *tagging) {
    return tagging->by == PXF_BY_GAMMA && tagging->space.channels == 1 && !colour->has_chromaticities;
}

pxf_status pxf_colour_transform_for(const pxf_reader *reader, const pxf_file_options *options, const pxf_shape *shape,
                                    pxf_colour_transform **transform, pxf_error *error) {
    *transform = NULL;
    const bool drops = (options->strip || options->drops_profile) && !pxf_wanted_as_stored(reader, options);
    const bool asked = options->srgb || (options->for_showing && reader->found.meaning.white == 0);
    if (!asked && !drops)
        return PXF_OK;
    const pxf_colour *colour = &reader->found.metadata.colour;
    const pxf_meaning *meaning = &reader->found.meaning;
    const int32_t had = pxf_tagged_channels(&reader->found), has = pxf_colour_channels(shape, meaning);
    const pxf_tagging tagging = pxf_tagging_of(colour, had);
    if (tagging.is_srgb || !has || meaning->bilevel || (!asked && is_gray_with_gamma_only(colour, &tagging)))
        return PXF_OK;
    if (tagging.obstacle)
        return pxf_fail_tagging(&tagging, error);
    if (!asked && (meaning->palette || meaning->white != 0))
        return PXF_OK;
    if (!meaning->palette && meaning->white != 0)
        return pxf_fail(error, PXF_ERROR_FILE,
                        "its samples are read as stored, not on the scale that its colour profile describes; leave out "
                        "--srgb%s",
                        options->raw ? " or --raw" : "");
    const pxf_shape entries = pxf_shape_of(meaning->palette_size, 1, PXF_PALETTE_ENTRY, PXF_U16);
    /* `has` is not `had` where a palette of grays, or a caller of pxf_file_write, has changed the channels. */
    pxf_bytes icc = {0};
    pxf_status status = pxf_colour_make_profile(colour, had, has, &icc, error);
    if (status == PXF_OK && icc.size)
        status = pxf_transform_tagged(&icc, meaning->palette ? &entries : shape, transform, error);
    pxf_bytes_free(&icc);
    return status;
}

static void forget_colour(pxf_metadata *metadata) {
    pxf_bytes_free(&metadata->colour.icc);
    metadata->colour = (pxf_colour){0};
    pxf_metadata_note_srgb(metadata);
}

void pxf_colour_note_converted(pxf_reader *reader) {
    forget_colour(&reader->found.metadata);
    if (!reader->found.meaning.palette)
        return;
    pxf_colour_convert(reader->to_srgb, reader->palette, reader->palette, reader->found.meaning.palette_size);
    pxf_colour_transform_destroy(reader->to_srgb);
    reader->to_srgb = NULL;
}

pxf_status pxf_colour_transform_from(pxf_reader *reader, const pxf_stored_colour *stored,
                                     pxf_colour_transform **transform, pxf_error *error) {
    pxf_metadata *metadata = &reader->found.metadata;
    PXF_TRY(pxf_metadata_check(metadata, error));
    PXF_TRY(pxf_transform_stored(stored, &metadata->colour.icc, transform, error));
    forget_colour(metadata);
    return PXF_OK;
}

bool pxf_reader_is_srgb(const pxf_reader *reader) {
    return !reader || pxf_tagging_of(&reader->found.metadata.colour, pxf_tagged_channels(&reader->found)).is_srgb;
}

pxf_colour_name pxf_colour_name_of(const pxf_reader *reader) {
    const pxf_page *page = &reader->found;
    const pxf_colour *colour = &page->metadata.colour;
    const pxf_tagging tagging = pxf_tagging_of(colour, pxf_tagged_channels(page));
    const char *model = page->stored_model ? page->stored_model : "";
    const char *text = strcmp(model, "CMYK") == 0 || strcmp(model, "Lab") == 0 ? model
                       : tagging.by == PXF_UNTAGGED                            ? ""
                       : tagging.obstacle                                      ? tagging.obstacle
                       : tagging.is_srgb                                       ? "sRGB"
                       : tagging.by == PXF_BY_PROFILE                          ? "ICC profile"
                                                                               : tagging.space.name;
    pxf_colour_name name;
    if (text == tagging.space.name && tagging.space.curve.d == 0)
        snprintf(name.chars, sizeof name.chars, "%s, gamma %.3g", text, tagging.space.curve.gamma);
    else
        snprintf(name.chars, sizeof name.chars, "%s", text);
    if (tagging.by == PXF_BY_PROFILE && !tagging.obstacle)
        pxf_lcms_describe(&colour->icc, &name);
    return name;
}
