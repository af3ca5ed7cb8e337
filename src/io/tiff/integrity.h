/* The checks on a decoded strip or tile that libtiff leaves out. It stops inflating once it has enough bytes, and so
 * never comes to the Adler-32 of a stream that damage has made longer. */
#ifndef PXF_IO_TIFF_INTEGRITY_H
#define PXF_IO_TIFF_INTEGRITY_H

#include "io/tiff/layout.h"

bool pxf_tiff_is_deflated(const pxf_tiff_layout *layout);
/* Takes the rows that libtiff has just decoded into the handle's checksum, which starts anew with a block's first. */
pxf_status pxf_tiff_add_to_checksum(const pxf_tiff_layout *layout, pxf_tiff *handle, const uint8_t *rows, int64_t count,
                                    bool first, pxf_error *error);
/* After its last row, fails if the block is damaged. `*surplus` says that its stream is sound, but may hold more than
 * the rows. */
pxf_status pxf_tiff_verify_block(const pxf_tiff_layout *layout, pxf_tiff *handle, uint32_t block, bool *surplus,
                                 pxf_error *error);

#endif
