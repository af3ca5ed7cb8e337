/* A thread that fills numbered pieces ahead of their use, in a ring of a few. */
#ifndef PXF_IO_STREAM_RELAY_H
#define PXF_IO_STREAM_RELAY_H

#include <pixfuse/base.h>

enum {
    PXF_RELAY_PIECES = 16 /* in the ring */
};

typedef struct pxf_relay pxf_relay;
/* Is called for each piece in turn, until it fails. */
typedef pxf_status (*pxf_relay_filler)(void *context, int64_t index, void *piece, pxf_error *error);

/* NULL if there is no memory or thread. */
pxf_relay *pxf_relay_start(int64_t count, size_t piece_bytes, pxf_relay_filler fill, void *context);
/* Waits for a piece, or for the failure that came in its way. Earlier pieces can no longer be had. */
pxf_status pxf_relay_take(pxf_relay *relay, int64_t index, void **piece, pxf_error *error);
/* Accepts NULL. */
void pxf_relay_stop(pxf_relay *relay);

#endif
