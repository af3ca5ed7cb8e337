/* How a TIFF page stores its pixels. */
#ifndef PXF_IO_TIFF_LAYOUT_H
#define PXF_IO_TIFF_LAYOUT_H

#include "core/image.h"
#include "io/reader.h"
#include "io/tiff/handle.h"

/* What the samples are that libtiff decodes, and what they become. */
typedef struct pxf_tiff_samples {
    pxf_shape shape;
    int32_t count, planes; /* samples a pixel; 1, or as many planes */
    unsigned bits, format, photometric;
    bool premultiplied, raw;
    const uint16_t *palette[3]; /* in libtiff's memory */
    int palette_shift;
} pxf_tiff_samples;

/* Makes `count` pixels from a row of each plane. */
void pxf_tiff_convert(const pxf_tiff_samples *samples, const uint8_t *const *planes, int64_t count, uint8_t *pixels);
/* Whether a stored value reads as itself. */
bool pxf_tiff_keeps_values(const pxf_tiff_samples *samples);
/* Fills a block of stored samples with a value. */
void pxf_tiff_fill(const pxf_tiff_samples *samples, double value, uint8_t *block, size_t bytes);

/* A block is a strip or a tile. They are numbered along the rows, and plane after plane. */
typedef struct pxf_tiff_layout {
    pxf_tiff_samples samples;
    unsigned compression;
    bool tiled, reversed_bits;
    bool rendered; /* libtiff turns it into RGBA, as it does for subsampled YCbCr and for Lab */
    int64_t block_width, block_height, across, down;
    size_t block_row_bytes;
    size_t largest_block; /* in the file */
} pxf_tiff_layout;

/* Reads the layout from the open page at `directory`, and admits the page if the file can hold it. */
pxf_status pxf_tiff_examine(pxf_reader *reader, const pxf_tag_file *file, uint64_t directory, pxf_tiff *handle,
                            pxf_tiff_layout *layout, pxf_error *error);
/* Sets up a handle to decode as the layout says. */
void pxf_tiff_prepare(const pxf_tiff_layout *layout, const pxf_tiff *handle);

/* The rows that are stored in that row of blocks. */
int64_t pxf_tiff_block_rows(const pxf_tiff_layout *layout, int64_t block_row);

#endif
