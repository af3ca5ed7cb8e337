/* The header of a BMP file. Its numbers are little-endian. */
#ifndef PXF_IO_BMP_H
#define PXF_IO_BMP_H

#include "io/metadata/metadata.h"
#include "io/stream/source.h"

/* Where its fields are, from the start of the file. */
enum {
    PXF_BMP_FILE_SIZE = 2,
    PXF_BMP_PIXELS_AT = 10,
    PXF_BMP_INFO = 14, /* the size of the rest, which tells its version */
    PXF_BMP_WIDTH = 18,
    PXF_BMP_HEIGHT = 22, /* negative if the top row comes first */
    PXF_BMP_PLANES = 26,
    PXF_BMP_BITS = 28,
    PXF_BMP_CODING = 30,
    PXF_BMP_PIXEL_BYTES = 34,
    PXF_BMP_RESOLUTION = 38, /* x and y, in pixels a metre */
    PXF_BMP_COLOURS = 46,
    PXF_BMP_MASKS = 54, /* red, green, blue, alpha */
    PXF_BMP_COLOUR_SPACE = 70,
    PXF_BMP_ENDPOINTS = 74, /* X, Y and Z of red, green and blue, times 2^30 */
    PXF_BMP_GAMMAS = 110,   /* of the three, times 2^16 */
    PXF_BMP_INTENT = 122,
    PXF_BMP_PROFILE_AT = 126, /* from PXF_BMP_INFO */
    PXF_BMP_PROFILE_SIZE = 130,
    PXF_BMP_LONGEST_HEADER = 138
};

enum {
    PXF_BMP_PLAIN = 0,
    PXF_BMP_RUNS_OF_8 = 1,
    PXF_BMP_RUNS_OF_4 = 2,
    PXF_BMP_MASKED = 3,
    PXF_BMP_MASKED_WITH_ALPHA = 6,
    PXF_BMP_CALIBRATED = 0,
    PXF_BMP_EMBEDDED_PROFILE = 0x4D424544,
    PXF_BMP_SRGB = 0x73524742
};

#define PXF_BMP_ALPHA_MASK 0xFF000000

static inline int64_t pxf_bmp_row_bytes(int64_t width, unsigned bits) {
    return (width * bits + 31) / 32 * 4;
}

static inline uint32_t pxf_bmp_field(const uint8_t *header, size_t at) {
    return (uint32_t)pxf_load_integer(header + at, 4, false);
}

/* `header` is the longest, cleared where the file's is shorter. */
void pxf_bmp_read_metadata(pxf_source *source, const uint8_t *header, pxf_metadata *metadata);

#endif
