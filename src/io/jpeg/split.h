/* Decoding a JPEG of one scan on two threads. The file's own codec undoes the entropy coding, ahead and on a thread of
 * its own, and a second makes pixels of the coefficients. Each half takes about as long as the other. */
#ifndef PXF_IO_JPEG_SPLIT_H
#define PXF_IO_JPEG_SPLIT_H

#include "io/jpeg/errors.h"
#include "io/stream/source.h"

typedef struct pxf_jpeg_split pxf_jpeg_split;

/* For a codec that has read its header. What splitting takes, or 0 if it cannot be done or would not pay. */
size_t pxf_jpeg_split_bytes(j_decompress_ptr codec, const pxf_source *source);
/* Takes over the source and the codec, whose `err` is a pxf_jpeg_errors, until the last row has been read. The codec is
 * then to be finished. NULL, and the codec as it was, if there is no memory or thread. */
pxf_jpeg_split *pxf_jpeg_split_start(j_decompress_ptr codec, const pxf_source *source);
pxf_status pxf_jpeg_split_read_row(pxf_jpeg_split *split, JSAMPROW row, pxf_error *error);
/* Before the codec is destroyed. Accepts NULL. */
void pxf_jpeg_split_close(pxf_jpeg_split *split);

#endif
