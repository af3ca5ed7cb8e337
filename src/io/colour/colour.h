/* What a file says about its colours, and turning them into sRGB. */
#ifndef PXF_IO_COLOUR_COLOUR_H
#define PXF_IO_COLOUR_COLOUR_H

#include <pixfuse/file.h>

#include "core/meaning.h"
#include "io/stream/bytes.h"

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

/* Colours that are never handed on as they are stored. */
typedef enum pxf_colour_model {
    PXF_CMYK,          /* 0 is no ink, as in TIFF */
    PXF_CMYK_INVERTED, /* 0 is full ink, as in Adobe's JPEG */
    PXF_CIELAB,        /* TIFF's photometric interpretations 8, 9 and 10. Floats are L*, a* and b* themselves */
    PXF_ICCLAB,
    PXF_ITULAB
} pxf_colour_model;

typedef struct pxf_stored_colour {
    pxf_colour_model model;
    pxf_type type;   /* of the samples before and after. Inks fill its range, which for floats is 0 to 1 */
    int32_t extra;   /* so many samples, such as alpha, follow the colour in each pixel, and are copied */
    double white[2]; /* x and y of Lab's white point. D50 is used if they are no white, as 0 is not */
} pxf_stored_colour;

/* For a decoder, once it has read the page's metadata with its profile. Gives the transform from such pixels to RGB and
 * the extra samples, which the decoder applies and destroys. The page's metadata then says sRGB. */
pxf_status pxf_colour_transform_from(pxf_reader *reader, const pxf_stored_colour *stored,
                                     pxf_colour_transform **transform, pxf_error *error);

/* Converts `count` gapless pixels. `from` may be `to`. Any number of threads may call it. */
void pxf_colour_convert(const pxf_colour_transform *transform, const void *from, void *to, int64_t count);
/* Accepts NULL. */
void pxf_colour_transform_destroy(pxf_colour_transform *transform);
/* Makes a page's metadata say sRGB, once the reader has such a transform. For a page that is read as indices, this
 * converts the palette and takes the transform away. */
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
