/* Missing data in files: nodata values and GDAL's masks, on their way to a meaning and back. */
#ifndef PXF_IO_GEO_MISSING_H
#define PXF_IO_GEO_MISSING_H

#include <math.h>

#include "core/image.h"
#include "io/format.h"

/* The values that a file declares missing. Start from {0}. */
typedef struct pxf_nodata_values {
    uint64_t bands; /* a bit for each that has one */
    bool together;  /* a pixel is missing only where all its bands have theirs, as with GDAL's NODATA_VALUES */
    double values[PXF_MAX_CHANNELS];
} pxf_nodata_values;

static inline bool pxf_is_nodata(double sample, double nodata) {
    return sample == nodata || (isnan(sample) && isnan(nodata));
}

/* Some channels of an image, without alpha. */
static inline pxf_image pxf_channels_of(pxf_image image, int32_t first, int32_t count) {
    image.offset += first * image.stride_channel;
    image.shape.channels = count;
    image.shape.has_alpha = false;
    return image;
}

/* What the reader of a page does beyond passing on one nodata value. */
typedef struct pxf_mask_reading {
    uint64_t directory;       /* of a TIFF's own mask, as its decoder has found it; or 0 */
    pxf_reader *file;         /* gives the mask's rows, or NULL */
    double missing;           /* the value of a missing pixel in those: 0, unless they are the indices of a palette */
    pxf_nodata_values nodata; /* those that differ between bands, or count together */
    int32_t planes;           /* of the mask that all this makes: 0, 1 or one for each channel */
    uint8_t *rows;
} pxf_mask_reading;

/* For reader.c, once the page's info is made. Puts its missing data into the meaning, and any mask into the shape. */
pxf_status pxf_missing_find(pxf_reader *reader, pxf_error *error);
/* For a page with `planes`. `read_samples` fills the next rows of the page without its mask. */
pxf_status pxf_missing_read(pxf_reader *reader, const pxf_image *rows,
                            pxf_status (*read_samples)(pxf_reader *, const pxf_image *, pxf_error *), pxf_error *error);
size_t pxf_missing_memory(const pxf_reader *reader);
void pxf_mask_reading_free(pxf_mask_reading *mask);

/* The mask of the page that is being written. It comes as the meaning's mask channels, or is made of its nodata where
 * the format would not keep that value. */
typedef struct pxf_mask_writing {
    int32_t planes;   /* 0, 1 or one for each channel */
    bool has_gaps;    /* a missing sample has gone by */
    pxf_writer *file; /* for a format that has no place for a mask, makes the `content` of a .msk file */
    pxf_bytes content;
    uint8_t *rows;
} pxf_mask_writing;

/* For writer.c, before the encoder starts a page, whose shape is without the mask channels. */
pxf_status pxf_missing_start_page(pxf_writer *writer, pxf_error *error);
/* Whether the page's nodata value is written as such. */
bool pxf_writes_nodata(const pxf_writer *writer);
/* Parts row `y` of what the writer is given into packed samples, and a byte for each pixel and plane of the mask: 0 or
 * 255. */
void pxf_missing_split_row(pxf_writer *writer, const pxf_image *rows, int64_t y, void *samples, uint8_t *valid);
/* Gives the samples to the encoder, and the mask to its own file. */
pxf_status pxf_missing_write_apart(pxf_writer *writer, const pxf_image *rows, pxf_error *error);
void pxf_mask_writing_free(pxf_mask_writing *mask);

#endif
