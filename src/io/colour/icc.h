/* What can be seen in an ICC profile without Little CMS, so that the usual ones cost nothing. Any bytes may be given.
 */
#ifndef PXF_IO_COLOUR_ICC_H
#define PXF_IO_COLOUR_ICC_H

#include "io/stream/bytes.h"

/* From samples to light, both from 0 to 1. Without a table it is (a * x + b)^gamma + e from d on, and c * x + f below.
 */
typedef struct pxf_tone_curve {
    double gamma, a, b, c, d, e, f;
    const uint8_t *table; /* big-endian, 16 bits an entry */
    uint32_t table_size;
} pxf_tone_curve;

#define PXF_POWER_CURVE(power) ((pxf_tone_curve){.gamma = (power), .a = 1})
extern const pxf_tone_curve pxf_srgb_curve;

double pxf_tone_curve_at(const pxf_tone_curve *curve, double x);
/* Whether it is within half a level of 255 of sRGB's. */
bool pxf_tone_curve_is_srgb(const pxf_tone_curve *curve);

/* A profile that is no more than tone curves, and for RGB a matrix. */
typedef struct pxf_shaper {
    pxf_tone_curve curves[3]; /* their tables are in the profile. Those of gray are all the same */
    double primaries[3][3];   /* what full red, green and blue are in linear sRGB */
} pxf_shaper;

/* 1 for a profile of gray, 3 for RGB and 4 for CMYK. 0 for any other. */
int32_t pxf_icc_channels(const pxf_bytes *icc);
/* False for a profile that has lookup tables, or is damaged. */
bool pxf_icc_read_shaper(const pxf_bytes *icc, pxf_shaper *shaper);
/* Whether it is sRGB in effect, or gray with sRGB's curve. */
bool pxf_icc_is_srgb(const pxf_bytes *icc);
/* The four bytes of its cicp tag, or NULL. */
const uint8_t *pxf_icc_cicp(const pxf_bytes *icc);

#endif
