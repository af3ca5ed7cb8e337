/* Buffered bytes to a file that appears whole or not at all, or to a stream. Messages give the cause only. */
#ifndef PXF_IO_SINK_H
#define PXF_IO_SINK_H

#include "io/temporary.h"

typedef struct pxf_sink {
    int descriptor;
    char *target; /* what the temporary file will be called; NULL for a stream */
    pxf_temporary temporary;
    uint8_t *buffer;
    size_t used;
} pxf_sink;

/* Close the sink even if this fails. */
pxf_status pxf_sink_open(pxf_sink *sink, const char *path, pxf_error *error);
pxf_status pxf_sink_write(pxf_sink *sink, const void *bytes, size_t count, pxf_error *error);
/* Writes out the rest and gives the file its name. */
pxf_status pxf_sink_commit(pxf_sink *sink, pxf_error *error);
/* Discards whatever was not committed. */
void pxf_sink_close(pxf_sink *sink);

#endif
