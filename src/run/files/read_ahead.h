/* Decoding on a thread of its own, a few megabytes ahead of the rows' use, so that filtering and encoding overlap it.
 */
#ifndef PXF_RUN_FILES_READ_AHEAD_H
#define PXF_RUN_FILES_READ_AHEAD_H

#include <pixfuse/file.h>

typedef struct pxf_read_ahead pxf_read_ahead;

/* What it takes for a page of this shape. */
int64_t pxf_read_ahead_bytes(const pxf_shape *shape);
/* Takes over the reader, which is at the top of a page, until it is stopped. NULL if there is no memory or thread. */
pxf_read_ahead *pxf_read_ahead_start(pxf_reader *reader);
/* As pxf_reader_read, into a gapless image. */
pxf_status pxf_read_ahead_take(pxf_read_ahead *ahead, const pxf_image *rows, pxf_error *error);
/* Accepts NULL. */
void pxf_read_ahead_stop(pxf_read_ahead *ahead);

#endif
