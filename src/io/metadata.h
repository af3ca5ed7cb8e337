/* What a file says about its picture besides the pixels, and what of that holds for a picture made from it. */
#ifndef PXF_IO_METADATA_H
#define PXF_IO_METADATA_H

#include <pixfuse/image.h>

#include "io/tags.h"

#define PXF_CM_PER_INCH 2.54
#define PXF_METRES_PER_INCH 0.0254

typedef struct pxf_resolution {
    double x, y;   /* 0 where unknown */
    bool per_inch; /* otherwise only their ratio counts: it gives the shape of a pixel */
} pxf_resolution;

typedef struct pxf_metadata {
    pxf_resolution resolution;
    int32_t orientation; /* as in EXIF, from 1 (upright) to 8 */
    pxf_bytes icc;
    pxf_tags tags;   /* descriptions, EXIF, GPS and GeoTIFF, without the three above */
    bool big_endian; /* the byte order that they came in, which opaque values such as a maker note are still in */
} pxf_metadata;

/* Fails if memory ran out while it was filled. */
pxf_status pxf_metadata_check(const pxf_metadata *metadata, pxf_error *error);
void pxf_metadata_free(pxf_metadata *metadata);

/* Takes the metadata from the directory at `offset`, but not its resolution if one in inches is known. Whatever is
 * damaged or out of range is passed over, as viewers do. */
void pxf_metadata_read_directory(const pxf_tag_file *file, uint64_t offset, pxf_metadata *metadata);
/* The same for an EXIF block, with or without "Exif\0\0" before its header. */
void pxf_exif_read(const uint8_t *exif, size_t length, pxf_metadata *metadata);
/* Appends an EXIF block of at most `limit` bytes to the empty `out`, or nothing if there is nothing to say. The largest
 * tags are left out of what would be longer. This uses up the metadata's tags. */
void pxf_exif_write(pxf_metadata *metadata, size_t limit, pxf_bytes *out);
/* Adds the resolution, if it is known, to the metadata's tags. */
void pxf_metadata_tag_resolution(pxf_metadata *metadata);

/* The point (x, y) of one picture is (xx * x + xy * y + x0, yx * x + yy * y + y0) of another. Pixels' corners are at
 * whole numbers. It only scales, mirrors and turns by right angles, so xx and yy, or xy and yx, are 0. */
typedef struct pxf_picture_map {
    double xx, xy, x0, yx, yy, y0;
} pxf_picture_map;

#define PXF_SAME_PLACES ((pxf_picture_map){.xx = 1, .yy = 1})

enum {
    PXF_KEEPS_PLACES = 1,  /* `map` holds */
    PXF_KEEPS_COLOURS = 2, /* the channels are still those of the input's colour space */
    PXF_KEEPS_SAMPLES = 4, /* every sample is as it was, in its place and channel */
    PXF_KEEPS_LEVELS = 8,  /* an area of one value keeps that value */
    PXF_KEEPS_ZERO = 16,   /* an area of 0 does */
    PXF_KEEPS_ALL = 31
};

/* How a picture came from a file's upright picture. */
typedef struct pxf_changes {
    unsigned keeps;
    pxf_picture_map map; /* from the new picture to the old */
    bool bilevel;        /* every sample is 0 or 255 */
} pxf_changes;

/* Corrects the resolution and the tags for a picture of this shape, from which `map` leads to the one that they
 * describe. Without a map they are dropped. */
void pxf_metadata_move(pxf_metadata *metadata, const pxf_picture_map *map, const pxf_shape *shape);
/* The part of that which concerns GeoTIFF. */
void pxf_geotiff_move(pxf_tags *tags, const pxf_picture_map *map);
/* Fills the empty `kept` with what of `known` holds for a picture of this shape. */
void pxf_metadata_derive(const pxf_metadata *known, const pxf_changes *changes, const pxf_shape *shape,
                         pxf_metadata *kept);

#endif
