/* Reading a BMP's resolution and colour space. */
#include <math.h>
#include <string.h>

#include "core/error.h"
#include "io/bmp/bmp.h"

enum {
    MAX_PROFILE_BYTES = 16 << 20,
    COLOUR_UNIT = 100000 /* of pxf_colour's numbers */
};

static bool set_chromaticity(const double xyz[3], uint32_t *xy) {
    const double sum = xyz[0] + xyz[1] + xyz[2];
    if (xyz[0] < 0 || xyz[1] <= 0 || xyz[2] < 0)
        return false;
    xy[0] = (uint32_t)lround(xyz[0] / sum * COLOUR_UNIT);
    xy[1] = (uint32_t)lround(xyz[1] / sum * COLOUR_UNIT);
    return true;
}

/* The endpoints add up to white. Many programs store chromaticities instead, each of which adds up to 1, and mean D65.
 */
static void read_endpoints(const uint8_t *header, pxf_colour *colour) {
    static const double d65[3] = {0.3127, 0.3290, 0.3583};
    uint32_t found[PXF_COUNT(colour->chromaticities)];
    double white[3] = {0};
    bool normalised = true;
    for (size_t primary = 0; primary < 3; primary++) {
        double xyz[3];
        for (size_t i = 0; i < 3; i++) {
            xyz[i] = (int32_t)pxf_bmp_field(header, PXF_BMP_ENDPOINTS + 12 * primary + 4 * i) * 0x1p-30;
            white[i] += xyz[i];
        }
        if (xyz[0] + xyz[1] + xyz[2] < 0.01 || !set_chromaticity(xyz, found + 2 + 2 * primary))
            return;
        normalised &= fabs(xyz[0] + xyz[1] + xyz[2] - 1) < 0.01;
    }
    colour->has_chromaticities = set_chromaticity(normalised ? d65 : white, found);
    memcpy(colour->chromaticities, found, sizeof found);
}

/* The field holds the display's gamma, such as 2.2, but some programs store PNG's, which is the inverse. */
static void read_gamma(const uint8_t *header, pxf_colour *colour) {
    double gamma = 0;
    for (size_t c = 0; c < 3; c++)
        gamma += pxf_bmp_field(header, PXF_BMP_GAMMAS + 4 * c) * 0x1p-16 / 3;
    if (gamma >= 0.1 && gamma <= 10)
        colour->gamma = (uint32_t)lround(COLOUR_UNIT * fmin(gamma, 1 / gamma));
}

static void read_profile(pxf_source *source, const uint8_t *header, pxf_bytes *icc) {
    const int64_t at = PXF_BMP_INFO + (int64_t)pxf_bmp_field(header, PXF_BMP_PROFILE_AT);
    const int64_t size = pxf_bmp_field(header, PXF_BMP_PROFILE_SIZE);
    uint8_t *room = size <= MAX_PROFILE_BYTES && at + size <= source->size ? pxf_bytes_extend(icc, (size_t)size) : NULL;
    if (room && !pxf_source_read_at(source, at, room, (size_t)size))
        icc->size = 0;
}

/* A linked profile is never opened: its path is the file's to choose, and is one of another machine. */
void pxf_bmp_read_metadata(pxf_source *source, const uint8_t *header, pxf_metadata *metadata) {
    const int32_t x = (int32_t)pxf_bmp_field(header, PXF_BMP_RESOLUTION);
    const int32_t y = (int32_t)pxf_bmp_field(header, PXF_BMP_RESOLUTION + 4);
    if (x > 0 && y > 0)
        metadata->resolution = (pxf_resolution){x * PXF_METRES_PER_INCH, y * PXF_METRES_PER_INCH, true};
    const uint32_t space = pxf_bmp_field(header, PXF_BMP_COLOUR_SPACE);
    if (space == PXF_BMP_EMBEDDED_PROFILE)
        read_profile(source, header, &metadata->colour.icc);
    if (space == PXF_BMP_CALIBRATED)
        read_endpoints(header, &metadata->colour);
    /* Without endpoints the gamma is as likely left over as meant. */
    if (metadata->colour.has_chromaticities)
        read_gamma(header, &metadata->colour);
}
