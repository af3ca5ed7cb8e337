#include "io/stream/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/error.h"

enum {
    BUFFER_BYTES = 64 << 10,
    MAX_LINKS = 40
};

static pxf_status fail_from_errno(pxf_error *error) {
    if (errno == ENOMEM)
        return pxf_fail_memory(error, "writing it");
    return pxf_fail(error, PXF_ERROR_FILE, "cannot write it: %s",
                    errno == ENOENT ? "its folder does not exist" : strerror(errno));
}

/* Renaming onto a symbolic link would replace the link, so this finds what it leads to, which need not exist yet. */
static char *follow_links(const char *path) {
    char *current = strdup(path), link[PATH_MAX];
    for (int depth = 0; current && depth < MAX_LINKS; depth++) {
        const ssize_t length = readlink(current, link, sizeof link);
        if (length <= 0)
            break;
        const char *slash = link[0] == '/' ? NULL : strrchr(current, '/');
        char *next;
        if (asprintf(&next, "%.*s%.*s", slash ? (int)(slash + 1 - current) : 0, current, (int)length, link) < 0)
            next = NULL;
        free(current);
        current = next;
    }
    return current;
}

/* Gives a replacement the owner and permissions of the old file, as far as this user and file system may. */
static void inherit_access(int descriptor, const struct stat *old) {
    const bool same_group =
        fchown(descriptor, old->st_uid, old->st_gid) == 0 || fchown(descriptor, (uid_t)-1, old->st_gid) == 0;
    /* What one group was allowed must not pass to another. */
    fchmod(descriptor, old->st_mode & (same_group ? 0777 : 0707));
}

/* `old` is NULL for a new file. */
static int open_temporary(pxf_sink *sink, const char *path, const struct stat *old) {
    /* A rename would get round a file's being read-only. */
    if (old && faccessat(AT_FDCWD, path, W_OK, AT_EACCESS))
        return -1;
    sink->target = follow_links(path);
    if (!sink->target)
        return -1;
    const int descriptor = pxf_temporary_create(&sink->temporary, sink->target, old ? 0600 : 0666);
    if (descriptor >= 0 && old)
        inherit_access(descriptor, old);
    return descriptor;
}

static int open_target(pxf_sink *sink, const char *path) {
    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
        return fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    struct stat old;
    if (stat(path, &old))
        return errno == ENOENT ? open_temporary(sink, path, NULL) : -1;
    /* A device, a FIFO or an inherited descriptor is written to, not replaced. */
    if (!S_ISREG(old.st_mode) || strncmp(path, "/dev/fd/", strlen("/dev/fd/")) == 0)
        return open(path, O_WRONLY | O_TRUNC | O_CLOEXEC | O_NOCTTY);
    return open_temporary(sink, path, &old);
}

pxf_status pxf_sink_open(pxf_sink *sink, const char *path, bool seekable, pxf_error *error) {
    *sink = PXF_CLOSED_SINK;
    sink->buffer = malloc(BUFFER_BYTES);
    if (!sink->buffer)
        return pxf_fail_memory(error, "the write buffer");
    sink->descriptor = open_target(sink, path);
    if (sink->descriptor < 0)
        return fail_from_errno(error);
    if (!seekable || sink->target)
        return PXF_OK;
    sink->stream = sink->descriptor;
    sink->descriptor = pxf_spool_create();
    if (sink->descriptor < 0)
        return pxf_fail(error, PXF_ERROR_FILE, "cannot make a temporary file (TMPDIR): %s", strerror(errno));
    return PXF_OK;
}

static pxf_status put_in_memory(pxf_bytes *memory, size_t offset, const void *bytes, size_t count, pxf_error *error) {
    if (!count)
        return PXF_OK;
    if (offset > memory->size)
        pxf_bytes_append_zeros(memory, offset - memory->size);
    if (offset + count > memory->size)
        pxf_bytes_extend(memory, offset + count - memory->size);
    PXF_TRY(pxf_bytes_check(memory, "the encoded file", error));
    memcpy(memory->data + offset, bytes, count);
    return PXF_OK;
}

static pxf_status put(const pxf_sink *sink, int64_t offset, const void *bytes, size_t count, pxf_error *error) {
    return pxf_write_fully(sink->descriptor, bytes, count, offset) ? PXF_OK : fail_from_errno(error);
}

static pxf_status flush(pxf_sink *sink, pxf_error *error) {
    const size_t count = sink->used;
    sink->used = 0;
    return put(sink, -1, sink->buffer, count, error);
}

pxf_status pxf_sink_write(pxf_sink *sink, const void *bytes, size_t count, pxf_error *error) {
    sink->size += (int64_t)count;
    if (sink->memory)
        return put_in_memory(sink->memory, (size_t)sink->size - count, bytes, count, error);
    if (count > BUFFER_BYTES - sink->used)
        PXF_TRY(flush(sink, error));
    if (count > BUFFER_BYTES)
        return put(sink, -1, bytes, count, error);
    if (count)
        memcpy(sink->buffer + sink->used, bytes, count);
    sink->used += count;
    return PXF_OK;
}

pxf_status pxf_sink_write_at(pxf_sink *sink, int64_t offset, const void *bytes, size_t count, pxf_error *error) {
    if (sink->memory)
        return put_in_memory(sink->memory, (size_t)offset, bytes, count, error);
    PXF_TRY(flush(sink, error));
    return put(sink, offset, bytes, count, error);
}

pxf_status pxf_sink_take(pxf_sink *sink, pxf_bytes *bytes, pxf_error *error) {
    const pxf_status status =
        bytes->failed ? pxf_fail_memory(error, "the encoder") : pxf_sink_write(sink, bytes->data, bytes->size, error);
    pxf_bytes_free(bytes);
    return status;
}

static pxf_status empty_spool(pxf_sink *sink, pxf_error *error) {
    if (lseek(sink->descriptor, 0, SEEK_SET) ||
        !pxf_copy_rest(sink->descriptor, sink->stream, sink->buffer, BUFFER_BYTES))
        return fail_from_errno(error);
    close(sink->descriptor);
    sink->descriptor = sink->stream;
    sink->stream = -1;
    return PXF_OK;
}

pxf_status pxf_sink_commit(pxf_sink *sink, pxf_error *error) {
    if (sink->memory)
        return PXF_OK;
    PXF_TRY(flush(sink, error));
    if (sink->stream >= 0)
        PXF_TRY(empty_spool(sink, error));
    /* A network file system may report a full disk only now. */
    const int closed = close(sink->descriptor);
    sink->descriptor = -1;
    if (closed)
        return fail_from_errno(error);
    if (sink->target && !pxf_temporary_rename(&sink->temporary, sink->target))
        return pxf_fail(error, PXF_ERROR_FILE, "cannot put the finished file in place: %s", strerror(errno));
    return PXF_OK;
}

void pxf_sink_close(pxf_sink *sink) {
    if (sink->descriptor >= 0)
        close(sink->descriptor);
    if (sink->stream >= 0)
        close(sink->stream);
    pxf_temporary_remove(&sink->temporary);
    free(sink->target);
    free(sink->buffer);
    *sink = PXF_CLOSED_SINK;
}
