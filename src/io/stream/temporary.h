/* Files that are being written under a temporary name, listed so that a signal handler can remove them. Each is
 * locked for as long as its process lives, which tells it from one that a killed process has left. */
#ifndef PXF_IO_STREAM_TEMPORARY_H
#define PXF_IO_STREAM_TEMPORARY_H

#include <stdio.h>
#include <sys/types.h>

#include <pixfuse/base.h>

typedef struct pxf_temporary {
    char *path; /* NULL if there is no file */
    int slot;   /* in the list, or -1 */
    int holder; /* a second descriptor, which keeps the lock from the closing of the first until the renaming */
} pxf_temporary;

/* Creates a hidden file in the folder of `target`. Returns its descriptor, or -1 with errno set. */
int pxf_temporary_create(pxf_temporary *temporary, const char *target, mode_t mode);
/* False with errno set on failure, and the file is then still to be removed. */
bool pxf_temporary_rename(pxf_temporary *temporary, const char *target);
/* Does nothing if there is no file. */
void pxf_temporary_remove(pxf_temporary *temporary);

/* A spool is a file without a name, in $TMPDIR or /tmp, that stands in for a pipe where bytes are needed out of order.
 * Returns its descriptor, or -1 with errno set. */
int pxf_spool_create(void);
/* The same in the folder of `target`, which has room for that file, if it can be there. `target` may be NULL. */
int pxf_spool_create_beside(const char *target);
/* A spool as a stream, or NULL. */
FILE *pxf_spool_open(void);
/* At `offset`, or where the descriptor stands if that is negative. False with errno set on failure. */
bool pxf_write_fully(int descriptor, const void *bytes, size_t count, int64_t offset);
/* Copies to the end of `from`, through the buffer. False with errno set on failure. */
bool pxf_copy_rest(int from, int to, void *buffer, size_t room);

#endif
