/* Buffered bytes from a file, a pipe or memory, with look-ahead. Messages give the cause only; the caller adds the
 * name. */
#ifndef PXF_IO_STREAM_SOURCE_H
#define PXF_IO_STREAM_SOURCE_H

#include "io/stream/bytes.h"

typedef struct pxf_source {
    int descriptor;        /* -1 for a file in memory, which is otherwise like a regular one */
    const uint8_t *memory; /* that file, or NULL */
    int failure;           /* the errno of a read or an allocation that failed, or 0 */
    int64_t unread;        /* bytes of a regular file that are not yet in the buffer; -1 for a pipe */
    int64_t start, size;   /* where in a regular file the image file starts, and its bytes */
    uint8_t *buffer;
    size_t capacity;
    size_t next, end; /* buffer[next] up to buffer[end] wait to be taken */
    pxf_bytes taken;  /* from a pipe and no longer in the buffer, until it is forgotten */
    bool forgets;
    bool is_copy; /* in a temporary file */
} pxf_source;

/* Close the source even if this fails. */
pxf_status pxf_source_open(pxf_source *source, const char *path, pxf_error *error);
void pxf_source_open_memory(pxf_source *source, const void *bytes, size_t size);
/* For reading at offsets from the same regular file. Close the copy even if this fails. */
pxf_status pxf_source_share(const pxf_source *source, pxf_source *copy, pxf_error *error);
void pxf_source_close(pxf_source *source);

/* Tries to have `wanted` bytes waiting in the buffer, and returns how many there are, which may be more. */
size_t pxf_source_peek(pxf_source *source, size_t wanted);
/* False where it is certain that fewer than `bytes` are left. */
bool pxf_source_may_hold(pxf_source *source, uint64_t bytes);
/* False if there are not so many. Skips them if `bytes` is NULL. */
bool pxf_source_read(pxf_source *source, void *bytes, size_t count);

/* -1 if there is none. */
static inline int pxf_source_byte(pxf_source *source) {
    return source->next < source->end || pxf_source_peek(source, 1) ? source->buffer[source->next++] : -1;
}

/* A pipe's first bytes are remembered until this is called, or until they are many. */
void pxf_source_forget(pxf_source *source);
/* Copies a pipe, from its first byte, to a temporary file that takes its place. Reading goes on where it was. */
pxf_status pxf_source_make_seekable(pxf_source *source, pxf_error *error);
/* Does the same to a regular file, which no other program can then change. Reading starts again from the top. */
pxf_status pxf_source_make_private(pxf_source *source, pxf_error *error);
/* These two fail on a pipe. Reading at an offset leaves the place of the other calls alone. */
bool pxf_source_seek(pxf_source *source, int64_t offset);
bool pxf_source_read_at(pxf_source *source, int64_t offset, void *bytes, size_t count);
/* The same for any number of threads at once. Returns how many bytes there were, or -1 with errno set. */
int64_t pxf_source_read_shared(const pxf_source *source, int64_t offset, void *bytes, size_t count);

/* How many bytes of a regular file have been taken. */
static inline int64_t pxf_source_place(const pxf_source *source) {
    return source->size - source->unread - (int64_t)(source->end - source->next);
}

/* Reports why bytes that were needed did not come. */
pxf_status pxf_source_fail(const pxf_source *source, pxf_error *error);

#endif
