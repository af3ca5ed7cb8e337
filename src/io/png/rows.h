/* Decoding the rows of one picture of a PNG. libpng is given it as a file of its own, with no other chunks, and with a
 * palette's indices as gray. */
#ifndef PXF_IO_PNG_ROWS_H
#define PXF_IO_PNG_ROWS_H

#include <png.h>

#include "io/png/chunks.h"

/* Start from {0}. */
typedef struct pxf_png_rows {
    png_structp png;
    png_infop info;
    bool out_of_memory, among_pixels;
    pxf_error failure; /* the first one, whether libpng's or a callback's */

    pxf_reader *reader;
    const pxf_png_file *file;
    const pxf_frame *frame;
    pxf_bytes feed; /* the chunks that libpng reads next */
    size_t fed;

    pxf_png_chunk chunk; /* of the real file */
    uint32_t left, crc;  /* of its data: how much is unread, and the CRC of the rest */
    int64_t next_chunk;
    bool unchecked; /* data has been read whose CRC has not */
    bool ended;     /* there is no more */
    bool complete;  /* it ended with all rows, though before the end of its zlib stream */
} pxf_png_rows;

/* Rows have a byte or two for each sample, and tRNS as alpha. Indices get no alpha, even `with_alpha`. */
pxf_status pxf_png_rows_open(pxf_png_rows *rows, pxf_reader *reader, const pxf_frame *frame, bool with_alpha,
                             pxf_error *error);
/* An interlaced picture needs this for all its rows in each pass. */
pxf_status pxf_png_rows_read(pxf_png_rows *rows, void *row, pxf_error *error);
/* Checks the data after the last row. */
pxf_status pxf_png_rows_finish(pxf_png_rows *rows, pxf_error *error);
void pxf_png_rows_close(pxf_png_rows *rows);

#endif
