/* What a file says about its colours, and turning them into sRGB. */
#ifndef PXF_IO_COLOUR_COLOUR_H
#define PXF_IO_COLOUR_COLOUR_H

#include <pixfuse/file.h>

#include "core/meaning.h"
#include "io/bytes.h"

typedef struct pxf_writer pxf_writer;

/* A decoder fills in what its file has. Start from {0}, which is untagged. */
typedef struct pxf_colour {
    pxf_bytes icc;
    /* PNG's other chunks, as they are stored there. HEIF's nclx is a `cicp` too. */
    bool has_cicp, has_srgb, has_chromaticities;
    uint8_t cicp[4]; /* H.273's primaries, transfer function and matrix, and 1 for full range */
    uint8_t srgb_intent;
    uint32_t gamma;             /* gAMA, times 100,000; 0 if there is none */
    uint32_t chromaticities[8]; /* cHRM: x and y of white, red, green and blue, times 100,000 */
} pxf_colour;

/* Fails, saying why, unless this build and this machine have Little CMS. */
pxf_status pxf_load_lcms(pxf_error *error);

/* Turns pixels into sRGB. */
typedef struct pxf_colour_transform pxf_colour_transform;

/* For a page that its decoder has opened. If its colours are to be read as sRGB, because `options` ask for that or drop
 * its profile, this gives the transform for rows of `shape`, and otherwise NULL. */
pxf_status pxf_colour_transform_for(const pxf_reader *reader, const pxf_file_options *options, const pxf_shape *shape,
                                    pxf_colour_transform **transform, pxf_error *error);
/* Converts `count` gapless pixels. `from` may be `to` if the pixels keep their size. */
void pxf_colour_convert(const pxf_colour_transform *transform, const void *from, void *to, int64_t count);
/* Accepts NULL. */
void pxf_colour_transform_destroy(pxf_colour_transform *transform);
/* Makes a page's metadata say sRGB, once its pixels are to go through such a transform. */
void pxf_colour_note_converted(pxf_reader *reader);

/* Fills the empty colour of the writer's metadata from that of its origin, in the form that its format has a place for,
 * or fails if it cannot be kept. Also called where all metadata is stripped. */
pxf_status pxf_colour_derive(pxf_writer *writer, pxf_error *error);

/* For `pixfuse info`: such as "sRGB", "Display P3" or "CMYK", or "" if the page does not say. */
typedef struct pxf_colour_name {
    char chars[128];
} pxf_colour_name;

pxf_colour_name pxf_colour_name_of(const pxf_reader *reader);

#endif
