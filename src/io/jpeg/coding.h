/* For an encoder other than libjpeg: how the writer would code a JPEG's scan. */
#ifndef PXF_IO_JPEG_CODING_H
#define PXF_IO_JPEG_CODING_H

#include "io/writer.h"

typedef struct pxf_jpeg_huffman_table {
    uint8_t counts[16]; /* of the codes of 1 to 16 bits */
    uint8_t symbols[256];
} pxf_jpeg_huffman_table;

typedef struct pxf_jpeg_coding {
    bool subsampled;   /* 4:2:0 */
    int64_t band_rows; /* between restart markers; whole MCUs */
    struct {
        uint16_t quantisation[64]; /* row by row */
        pxf_jpeg_huffman_table dc, ac;
    } tables[2]; /* for luma and chroma */
} pxf_jpeg_coding;

/* For a JPEG writer whose page has been started. Appends the file's bytes up to the scan's first to `header`, and
 * leaves the writer as it is. */
pxf_status pxf_jpeg_make_header(const pxf_writer *writer, pxf_bytes *header, pxf_jpeg_coding *coding, pxf_error *error);

#endif
