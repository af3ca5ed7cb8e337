/* How a TIFF page stores its pixels. */
#ifndef PXF_IO_TIFF_LAYOUT_H
#define PXF_IO_TIFF_LAYOUT_H

#include "io/tiff/predictor.h"
#include "io/tiff/samples.h"

/* A block is a strip or a tile. They are numbered along the rows, and plane after plane. */
typedef struct pxf_tiff_layout {
    pxf_tiff_samples samples;
    unsigned compression;
    pxf_tiff_predictor predictor; /* its samples are of one byte where they have no byte order */
    bool tiled, reversed_bits, big_endian;
    bool rendered; /* libtiff turns it into RGBA, as it does for subsampled YCbCr */
    int64_t block_width, block_height, across, down;
    size_t block_row_bytes;
    size_t largest_block; /* in the file */
} pxf_tiff_layout;

/* Reads the layout from the open page, and fails unless the file can hold it. `only_displays` is of its palette. */
pxf_status pxf_tiff_examine(pxf_reader *reader, pxf_tiff *handle, bool only_displays, pxf_tiff_layout *layout,
                            pxf_error *error);
bool pxf_tiff_is_deflated(const pxf_tiff_layout *layout);
/* Whether its codec decodes only whole blocks. */
bool pxf_tiff_is_unbroken(const pxf_tiff_layout *layout);
/* Whether a file of so many pages is laid out as pixfuse writes. */
pxf_status pxf_tiff_recognise_own(const pxf_tag_file *file, int64_t pages, bool *own, pxf_error *error);
/* Sets up a handle to decode as the layout says. */
void pxf_tiff_prepare(const pxf_tiff_layout *layout, const pxf_tiff *handle);

/* The rows that are stored in that row of blocks. */
int64_t pxf_tiff_block_rows(const pxf_tiff_layout *layout, int64_t block_row);

/* These two, in integrity.c, make the checks that libtiff leaves out. It stops inflating once it has enough bytes, and
 * so never comes to the Adler-32 of a stream that damage has made longer. Takes the rows that libtiff has just decoded
 * into the handle's checksum, which starts anew with a block's first. */
pxf_status pxf_tiff_add_to_checksum(const pxf_tiff_layout *layout, pxf_tiff *handle, const uint8_t *rows, int64_t count,
                                    bool first, pxf_error *error);
/* After its last row, fails if the block is damaged. `*surplus` says that its stream is sound, but may hold more than
 * the rows. */
pxf_status pxf_tiff_verify_block(const pxf_tiff_layout *layout, pxf_tiff *handle, uint32_t block, bool *surplus,
                                 pxf_error *error);

#endif
