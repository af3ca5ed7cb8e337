/* The calls into Little CMS. Each loads it, or fails as pxf_load_lcms does. */
#ifndef PXF_IO_COLOUR_LCMS_H
#define PXF_IO_COLOUR_LCMS_H

#include "io/colour/colour.h"
#include "io/colour/icc.h"

/* Gray or RGB, with one tone curve for all channels. */
typedef struct pxf_colour_space {
    const char *name;
    int32_t channels;
    pxf_tone_curve curve;
    double chromaticities[8]; /* x and y of white, red, green and blue */
} pxf_colour_space;

enum {
    PXF_MAX_CURVE_TABLE = 32767 /* entries that Little CMS takes */
};

/* Whether x and y are those of a light that could be called white. */
static inline bool pxf_is_white_point(const double xy[2]) {
    return xy[0] > 0.1 && xy[1] > 0.1 && xy[0] + xy[1] < 0.95;
}

/* Appends the space's profile, which is always the same bytes. */
pxf_status pxf_lcms_make_profile(const pxf_colour_space *space, pxf_bytes *icc, pxf_error *error);
/* Leaves `name` as it is if the profile has no description, or there is no Little CMS. */
void pxf_lcms_describe(const pxf_bytes *icc, pxf_colour_name *name);

/* Gives a transform from the profile's channels to sRGB, or for gray to gray with sRGB's curve. It is NULL if the
 * profile is damaged. Inks in floats go up to 100. */
pxf_status pxf_lcms_create(const pxf_bytes *icc, pxf_type type, void **transform, pxf_error *error);
void pxf_lcms_apply(void *transform, const void *from, void *to, int32_t count);
void pxf_lcms_destroy(void *transform);

#endif
