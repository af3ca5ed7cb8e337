/* Buffered bytes to a file that appears whole or not at all, to a stream, or to memory. Messages give the cause
 * only. */
#ifndef PXF_IO_STREAM_SINK_H
#define PXF_IO_STREAM_SINK_H

#include "io/stream/bytes.h"
#include "io/stream/temporary.h"

typedef struct pxf_sink {
    int descriptor;
    char *target; /* what the temporary file will be called; NULL for a stream */
    pxf_temporary temporary;
    int stream;        /* where `descriptor` is a spool, the stream that it is copied to in the end; otherwise -1 */
    pxf_bytes *memory; /* set on a closed sink, it takes the bytes in place of a file and stays the caller's */
    uint8_t *buffer;
    size_t used;
    int64_t size; /* the bytes appended so far */
} pxf_sink;

#define PXF_CLOSED_SINK ((pxf_sink){.descriptor = -1, .stream = -1})

/* Close the sink even if this fails. */
pxf_status pxf_sink_open(pxf_sink *sink, const char *path, bool seekable, pxf_error *error);
pxf_status pxf_sink_write(pxf_sink *sink, const void *bytes, size_t count, pxf_error *error);
/* For a sink that was opened as seekable. Appending goes on where it was. */
pxf_status pxf_sink_write_at(pxf_sink *sink, int64_t offset, const void *bytes, size_t count, pxf_error *error);
/* Appends the bytes, or fails if memory ran out for them, and frees them. */
pxf_status pxf_sink_take(pxf_sink *sink, pxf_bytes *bytes, pxf_error *error);
/* Writes out the rest and gives the file its name. */
pxf_status pxf_sink_commit(pxf_sink *sink, pxf_error *error);
/* Discards whatever was not committed. */
void pxf_sink_close(pxf_sink *sink);

#endif
