/* What the colour tags of a page come to, together. */
#ifndef PXF_IO_COLOUR_TAGGING_H
#define PXF_IO_COLOUR_TAGGING_H

#include "io/colour/lcms.h"
#include "io/reader.h"

typedef struct pxf_tagging {
    enum {
        PXF_UNTAGGED,
        PXF_BY_CICP,
        PXF_BY_PROFILE,
        PXF_BY_SRGB_CHUNK,
        PXF_BY_GAMMA /* or chromaticities */
    } by;            /* the tag that counts; the others are for programs that do not know it */
    bool is_srgb;    /* in effect, as is what is untagged */
    /* Where it can neither be converted nor given a profile: "its colours are ...". Otherwise NULL. */
    const char *obstacle;
    pxf_colour_space space; /* unless it is by a profile, or there is an obstacle */
} pxf_tagging;

/* 1 for gray and 3 for RGB, which come first in a pixel. 0 for channels that are neither. */
int32_t pxf_colour_channels(const pxf_shape *shape, const pxf_meaning *meaning);
/* The colour channels that a page's tags describe. That is RGB for a palette, even if it is read as gray. */
int32_t pxf_tagged_channels(const pxf_page *page);
/* For an image with so many colour channels. A profile of another kind does not count. */
pxf_tagging pxf_tagging_of(const pxf_colour *colour, int32_t channels);
/* With sRGB's white and primaries. */
pxf_colour_space pxf_space_with_curve(int32_t channels, const pxf_tone_curve *curve);

/* Appends a profile that says for `has` channels what the tags say for `had`, or nothing if that is only sRGB. Between
 * gray and RGB it keeps the tone curve. */
pxf_status pxf_colour_make_profile(const pxf_colour *colour, int32_t had, int32_t has, pxf_bytes *icc,
                                   pxf_error *error);

/* Whether the page's samples stay as they are when its tags are dropped. */
bool pxf_wanted_as_stored(const pxf_reader *reader, const pxf_file_options *options);
/* Fails for the tagging's obstacle, and names the ways out. */
pxf_status pxf_fail_tagging(const pxf_tagging *tagging, pxf_error *error);

/* For colour.c, from transform.c. A damaged profile counts as none, as it does in viewers.
 * For pixels that start with the channels of a gray or RGB profile. The transform is NULL if that is damaged. */
pxf_status pxf_transform_tagged(const pxf_bytes *icc, const pxf_shape *shape, pxf_colour_transform **transform,
                                pxf_error *error);
/* The profile is used if the pixels are inks and it is one of CMYK. */
pxf_status pxf_transform_stored(const pxf_stored_colour *stored, const pxf_bytes *icc, pxf_colour_transform **transform,
                                pxf_error *error);

#endif
