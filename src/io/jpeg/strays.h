/* Judging bytes that libjpeg has skipped before a marker. Cameras leave padding there. But a scan that has lost its
 * step also ends too early, with wrong pixels, and one whose end is overwritten with zeros ends among them. */
#ifndef PXF_IO_JPEG_STRAYS_H
#define PXF_IO_JPEG_STRAYS_H

#include "io/jpeg/errors.h"
#include "io/stream/bytes.h"

/* How a sequential Huffman scan is coded. */
typedef struct pxf_jpeg_scan {
    int blocks; /* in a unit (an MCU); 0 for any other kind of file */
    JHUFF_TBL dc[D_MAX_BLOCKS_IN_MCU], ac[D_MAX_BLOCKS_IN_MCU];
    int64_t units, interval; /* the second is the units between restart markers */
} pxf_jpeg_scan;

/* For a codec that has started to decompress. */
void pxf_jpeg_describe_scan(j_decompress_ptr codec, pxf_jpeg_scan *scan);
/* `data` is the file from its first scan's coded data on, of which libjpeg has skipped so many bytes. */
bool pxf_jpeg_strays_are_harmless(const pxf_jpeg_scan *scan, const pxf_bytes *data, int64_t skipped);

#endif
