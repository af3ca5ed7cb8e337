/* What a file says about its picture besides the pixels, and what of that holds for a picture made from it. */
#ifndef PXF_IO_METADATA_H
#define PXF_IO_METADATA_H

#include "core/meaning.h"
#include "io/colour/colour.h"
#include "io/metadata/tags.h"
#include "io/metadata/xmp.h"

#define PXF_CM_PER_INCH 2.54
#define PXF_METRES_PER_INCH 0.0254
#define PXF_XMP_KEYWORD "XML:com.adobe.xmp"              /* of its PNG chunk */
#define PXF_XMP_SIGNATURE "http://ns.adobe.com/xap/1.0/" /* starts its JPEG segment */

typedef struct pxf_resolution {
    double x, y;   /* 0 where unknown */
    bool per_inch; /* otherwise only their ratio counts: it gives the shape of a pixel */
} pxf_resolution;

typedef struct pxf_metadata {
    pxf_resolution resolution;
    int32_t orientation; /* as in EXIF, from 1 (upright) to 8 */
    bool oriented;       /* EXIF or the container has given it, so nothing that is read later does */
    pxf_colour colour;
    pxf_tags tags;         /* descriptions, EXIF, GPS and GeoTIFF, without resolution, orientation and profile */
    bool big_endian;       /* the byte order that they came in, which opaque values such as a maker note are still in */
    pxf_texts texts;       /* by PNG's keywords. That of a JPEG's or a GIF's comment is "Comment" */
    pxf_bytes iptc;        /* its datasets */
    int64_t width, height; /* of the picture that it was last corrected for */
    bool moved;            /* since it was stored, so places that XMP or a maker note name are wrong */

    /* Of an input only. Its XMP is not parsed until something in it is needed. */
    pxf_bytes xmp, extended_xmp;
    bool may_be_turned; /* by XMP, which could not be parsed */
    bool has_preview;   /* besides any within the above */

    /* Of an output only. */
    pxf_xmp properties;
    pxf_texts credit; /* author, copyright, caption and title, by their names in XMP */
} pxf_metadata;

/* Fails if memory ran out while it was filled, or if its orientation cannot be known without Expat. */
pxf_status pxf_metadata_check(const pxf_metadata *metadata, pxf_error *error);
void pxf_metadata_free(pxf_metadata *metadata);

/* Takes the metadata from the directory at `offset`, but not its resolution if one in inches is known. Whatever is
 * damaged or out of range is passed over, as viewers do. Returns the offset of the next directory, or 0. */
uint64_t pxf_metadata_read_directory(const pxf_tag_file *file, uint64_t offset, pxf_metadata *metadata);
/* The same for an EXIF block, with or without "Exif\0\0" before its header. */
void pxf_exif_read(const uint8_t *exif, size_t length, pxf_metadata *metadata);
/* Takes an XMP packet, and its orientation unless the metadata is `oriented`. */
void pxf_xmp_read(const uint8_t *packet, size_t length, pxf_metadata *metadata);
/* Takes the inflated text of a PNG chunk, which may be XMP or one of ImageMagick's raw profiles, or a "Comment". */
void pxf_metadata_read_text(const char *keyword, const uint8_t *text, size_t length, pxf_metadata *metadata);
/* The same for an iTXt chunk, which has a language. */
void pxf_metadata_read_translation(const char *keyword, const char *language, const uint8_t *text, size_t length,
                                   pxf_metadata *metadata);
/* Whether a description is a program's record of the file's layout, and no caption. */
bool pxf_describes_layout(const char *description);

/* What a format has besides EXIF and XMP. */
typedef enum pxf_text_places {
    PXF_HAS_NO_TEXTS,
    PXF_HAS_COMMENTS,
    PXF_HAS_TEXTS
} pxf_text_places;

/* Appends an XMP packet of at most `limit` bytes to the empty `out`, or nothing if the tags and the format's own places
 * say it all. Call it once the tags are final. `extension` is NULL, or takes what is too long, for a JPEG. */
pxf_status pxf_xmp_write(const pxf_metadata *metadata, pxf_text_places places, size_t limit, pxf_bytes *out,
                         pxf_bytes *extension, pxf_error *error);
/* Fills the empty `out` with the text chunks of a PNG, XMP among them. Free it even if this fails. */
pxf_status pxf_metadata_write_texts(const pxf_metadata *metadata, pxf_texts *out, pxf_error *error);
/* Adds XMP and IPTC to the metadata's tags, for a TIFF. Its description is final by then. */
pxf_status pxf_metadata_tag_packets(pxf_metadata *metadata, pxf_error *error);
/* Appends an EXIF block of at most `limit` bytes to the empty `out`, or nothing if there is nothing to say. The largest
 * tags are left out of what would be longer. This uses up the metadata's tags. */
void pxf_exif_write(pxf_metadata *metadata, size_t limit, pxf_bytes *out);
/* Adds the resolution, if it is known, to the metadata's tags. */
void pxf_metadata_tag_resolution(pxf_metadata *metadata);

/* Corrects the resolution and the tags for a picture of this shape, from which `map` leads to the one that they
 * describe. Without a map they are dropped. */
void pxf_metadata_move(pxf_metadata *metadata, const pxf_affine *map, const pxf_shape *shape);
/* Makes EXIF say sRGB, if it names a colour space. */
void pxf_metadata_note_srgb(pxf_metadata *metadata);
/* Fills the empty `kept` with what of `known` holds for a picture of this shape, but for its colour and for what only a
 * GeoTIFF has. Of private data it takes the kinds in `keep`. */
void pxf_metadata_derive(const pxf_metadata *known, const pxf_changes *changes, const pxf_shape *shape, unsigned keep,
                         pxf_metadata *kept);

/* For derive.c. Fills the metadata's `credit` from the first that has each part: the values of XMP, those of IPTC, its
 * own texts or its own tags. Then puts into the tags what they lack. */
void pxf_credit_gather(const pxf_texts *xmp_values, const pxf_texts *iptc_values, pxf_metadata *metadata);

enum {
    PXF_MAX_PRIVATE_NAMES = 8
};

/* Names the private data that it holds, such as "gps", and returns how many names those are. */
int32_t pxf_metadata_name_private(const pxf_metadata *metadata, const char *names[PXF_MAX_PRIVATE_NAMES]);

#endif
