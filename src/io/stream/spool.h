/* Bytes that wait for their place in a file: in memory while they are few, and then in a file without a name. */
#ifndef PXF_IO_STREAM_SPOOL_H
#define PXF_IO_STREAM_SPOOL_H

#include "io/stream/sink.h"

enum {
    PXF_SPOOL_BYTES = 1 << 20 /* that it holds in memory, besides what was appended last */
};

/* Start from {0}. */
typedef struct pxf_spool {
    const char *beside; /* as for pxf_spool_create_beside */
    int descriptor;     /* open if any bytes are stored */
    uint64_t stored;
    pxf_bytes latest; /* those that follow */
} pxf_spool;

static inline uint64_t pxf_spool_size(const pxf_spool *spool) {
    return spool->stored + spool->latest.size;
}

pxf_status pxf_spool_append(pxf_spool *spool, const void *bytes, size_t count, pxf_error *error);
/* Appends some of its bytes to the sink. */
pxf_status pxf_spool_copy(pxf_spool *spool, uint64_t offset, uint64_t count, pxf_sink *sink, pxf_error *error);
void pxf_spool_close(pxf_spool *spool);

#endif
