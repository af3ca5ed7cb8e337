#include "io/colour/tagging.h"

#include <math.h>
#include <string.h>

#include "core/error.h"

/* Code points of ITU-T H.273. */
enum {
    PRIMARIES_BT709 = 1,
    UNSPECIFIED = 2,
    TRANSFER_SRGB = 13,
    TRANSFER_PQ = 16,
    TRANSFER_HLG = 18
};

#define D65 0.3127, 0.3290
#define ILLUMINANT_C 0.310, 0.316

static const struct {
    const char *name;
    double chromaticities[8];
} primaries[] = {
    [PRIMARIES_BT709] = {"BT.709", {D65, 0.64, 0.33, 0.30, 0.60, 0.15, 0.06}},
    [4] = {"BT.470 M", {ILLUMINANT_C, 0.67, 0.33, 0.21, 0.71, 0.14, 0.08}},
    [5] = {"BT.601 625", {D65, 0.64, 0.33, 0.29, 0.60, 0.15, 0.06}},
    [6] = {"BT.601 525", {D65, 0.630, 0.340, 0.310, 0.595, 0.155, 0.070}},
    [7] = {"SMPTE 240M", {D65, 0.630, 0.340, 0.310, 0.595, 0.155, 0.070}},
    [8] = {"film", {ILLUMINANT_C, 0.681, 0.319, 0.243, 0.692, 0.145, 0.049}},
    [9] = {"BT.2020", {D65, 0.708, 0.292, 0.170, 0.797, 0.131, 0.046}},
    [10] = {"XYZ", {1.0 / 3, 1.0 / 3, 1, 0, 0, 1, 0, 0}},
    [11] = {"DCI-P3", {0.314, 0.351, 0.680, 0.320, 0.265, 0.690, 0.150, 0.060}},
    [12] = {"Display P3", {D65, 0.680, 0.320, 0.265, 0.690, 0.150, 0.060}},
    [22] = {"EBU 3213", {D65, 0.630, 0.340, 0.295, 0.605, 0.155, 0.077}},
};

static bool curve_of_transfer(uint8_t transfer, pxf_tone_curve *curve) {
    switch (transfer) {
    case 1:
    case 6:
    case 11:
    case 12:
    case 14:
    case 15:
        *curve = (pxf_tone_curve){.gamma = 1 / 0.45, .a = 1 / 1.099, .b = 0.099 / 1.099, .c = 1 / 4.5, .d = 0.081};
        return true;
    case 7:
        *curve = (pxf_tone_curve){.gamma = 1 / 0.45, .a = 1 / 1.1115, .b = 0.1115 / 1.1115, .c = 0.25, .d = 0.0912};
        return true;
    case 4:
    case 5:
    case 8:
        *curve = PXF_POWER_CURVE(transfer == 4 ? 2.2 : transfer == 5 ? 2.8 : 1);
        return true;
    default:
        *curve = pxf_srgb_curve;
        return transfer == TRANSFER_SRGB || transfer == UNSPECIFIED;
    }
}

pxf_colour_space pxf_space_with_curve(int32_t channels, const pxf_tone_curve *curve) {
    pxf_colour_space space = {channels == 1 ? "Calibrated gray" : "Calibrated RGB", channels, *curve, {0}};
    memcpy(space.chromaticities, primaries[PRIMARIES_BT709].chromaticities, sizeof space.chromaticities);
    return space;
}

static const char *hdr_of(const uint8_t *cicp) {
    return !cicp ? NULL : cicp[1] == TRANSFER_PQ ? "HDR (PQ)" : cicp[1] == TRANSFER_HLG ? "HDR (HLG)" : NULL;
}

static pxf_tagging by_cicp(const uint8_t cicp[4], int32_t channels) {
    pxf_tagging tagging = {.by = PXF_BY_CICP, .space = pxf_space_with_curve(channels, &pxf_srgb_curve)};
    const size_t index = cicp[0] == UNSPECIFIED || channels == 1 ? PRIMARIES_BT709 : cicp[0];
    const bool known =
        curve_of_transfer(cicp[1], &tagging.space.curve) && index < PXF_COUNT(primaries) && primaries[index].name;
    tagging.obstacle = hdr_of(cicp)        ? hdr_of(cicp)
                       : !known || cicp[2] ? "in an unusual CICP space"
                       : !cicp[3]          ? "of narrow range"
                                           : NULL;
    if (tagging.obstacle)
        return tagging;
    const bool srgb_curve = cicp[1] == TRANSFER_SRGB || cicp[1] == UNSPECIFIED;
    tagging.is_srgb = index == PRIMARIES_BT709 && srgb_curve;
    memcpy(tagging.space.chromaticities, primaries[index].chromaticities, sizeof tagging.space.chromaticities);
    if (channels == 3)
        tagging.space.name = primaries[index].name;
    return tagging;
}

static bool spans_colours(const double xy[8]) {
    const double area = (xy[4] - xy[2]) * (xy[7] - xy[3]) - (xy[6] - xy[2]) * (xy[5] - xy[3]);
    bool sane = pxf_is_white_point(xy) && fabs(area) > 0.01;
    for (int i = 2; i < 8; i++)
        sane &= xy[i] <= 1;
    return sane;
}

/* Programs write a gamma of 1/2.2 to mean sRGB. Values that no picture could have are passed over. */
static pxf_tagging by_gamma(const pxf_colour *colour, int32_t channels) {
    pxf_tagging tagging = {.is_srgb = true, .space = pxf_space_with_curve(channels, &pxf_srgb_curve)};
    double xy[8];
    for (int i = 0; i < 8; i++)
        xy[i] = colour->chromaticities[i] / 1e5;
    if (colour->has_chromaticities && channels == 3 && spans_colours(xy)) {
        tagging.by = PXF_BY_GAMMA;
        for (int i = 0; i < 8; i++)
            tagging.is_srgb &= fabs(xy[i] - tagging.space.chromaticities[i]) < 0.001;
        memcpy(tagging.space.chromaticities, xy, sizeof xy);
    }
    const double gamma = colour->gamma / 1e5;
    if (gamma >= 0.01 && gamma <= 100) {
        tagging.by = PXF_BY_GAMMA;
        tagging.is_srgb &= fabs(gamma - 1 / 2.2) < 0.005;
        tagging.space.curve = PXF_POWER_CURVE(1 / gamma);
    }
    return tagging;
}

pxf_tagging pxf_tagging_of(const pxf_colour *colour, int32_t channels) {
    if (!channels)
        return (pxf_tagging){.is_srgb = true};
    const bool has_profile = pxf_icc_channels(&colour->icc) == channels;
    const uint8_t *cicp = colour->cicp, *own_cicp = has_profile ? pxf_icc_cicp(&colour->icc) : NULL;
    const bool says_nothing = cicp[0] == UNSPECIFIED && cicp[1] == UNSPECIFIED && cicp[3];
    if (colour->has_cicp && !says_nothing && !(own_cicp && cicp[3] && memcmp(own_cicp, cicp, 4) == 0))
        return by_cicp(cicp, channels);
    if (has_profile)
        return (pxf_tagging){.by = PXF_BY_PROFILE,
                             .is_srgb = !hdr_of(own_cicp) && pxf_icc_is_srgb(&colour->icc),
                             .obstacle = hdr_of(own_cicp)};
    return colour->has_srgb ? (pxf_tagging){.by = PXF_BY_SRGB_CHUNK, .is_srgb = true} : by_gamma(colour, channels);
}

int32_t pxf_colour_channels(const pxf_shape *shape, const pxf_meaning *meaning) {
    if (meaning->palette)
        return 3;
    const int32_t count = shape->channels - shape->has_alpha, colours = count == 1 ? 1 : count >= 3 ? 3 : 0;
    return (shape->has_alpha && shape->alpha < colours) || (meaning->bands && count > 1) ? 0 : colours;
}

int32_t pxf_tagged_channels(const pxf_page *page) {
    const bool from_palette = page->stored_model && strcmp(page->stored_model, "palette") == 0;
    return from_palette && pxf_icc_channels(&page->metadata.colour.icc) == 3
               ? 3
               : pxf_colour_channels(&page->stored, &page->meaning);
}

bool pxf_wanted_as_stored(const pxf_reader *reader, const pxf_file_options *options) {
    return options->raw || reader->options.raw || reader->found.measurement;
}

pxf_status pxf_fail_tagging(const pxf_tagging *tagging, pxf_error *error) {
    return pxf_fail(
        error, PXF_ERROR_FILE,
        "the colours are %s, which pixfuse can keep but not convert; write a PNG without --srgb or --strip, "
        "or give --raw for the numbers without their meaning",
        tagging->obstacle);
}
