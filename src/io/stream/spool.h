/* Files without a name, which stand in for a pipe where bytes are needed out of order. */
#ifndef PXF_IO_STREAM_SPOOL_H
#define PXF_IO_STREAM_SPOOL_H

#include <pixfuse/base.h>

/* In $TMPDIR or /tmp. Returns its descriptor, or -1 with errno set. */
int pxf_spool_create(void);
/* At `offset`, or where the descriptor stands if that is negative. False with errno set on failure. */
bool pxf_write_fully(int descriptor, const void *bytes, size_t count, int64_t offset);
/* Copies to the end of `from`, through the buffer. False with errno set on failure. */
bool pxf_copy_rest(int from, int to, void *buffer, size_t room);

#endif
