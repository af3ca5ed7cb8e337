#include "io/stream/source.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/error.h"
#include "core/interrupt.h"
#include "core/memory.h"
#include "io/stream/temporary.h"

enum {
    BUFFER_BYTES = 64 << 10,
    /* A pipe has no size to hold a header against, so it is read ahead, though no further than this. */
    MAX_LOOK_AHEAD = 8 << 20,
    MAX_REMEMBERED = 16 << 20
};

pxf_status pxf_source_open(pxf_source *source, const char *path, pxf_error *error) {
    *source = (pxf_source){.unread = -1};
    source->descriptor = strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC) : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    struct stat file;
    if (source->descriptor < 0 || fstat(source->descriptor, &file))
        return pxf_fail(error, PXF_ERROR_FILE, "cannot open it: %s", strerror(errno));
    if (S_ISDIR(file.st_mode))
        return pxf_fail(error, PXF_ERROR_FILE, "it is a folder, not an image file");
    if (S_ISREG(file.st_mode)) {
        source->start = lseek(source->descriptor, 0, SEEK_CUR);
        source->unread = source->size = pxf_max(0, file.st_size - source->start);
    }
    return PXF_OK;
}

void pxf_source_open_memory(pxf_source *source, const void *bytes, size_t size) {
    *source = (pxf_source){.descriptor = -1, .memory = bytes, .unread = (int64_t)size, .size = (int64_t)size};
}

pxf_status pxf_source_share(const pxf_source *source, pxf_source *copy, pxf_error *error) {
    pxf_source_open_memory(copy, source->memory, (size_t)source->size);
    copy->start = source->start;
    copy->is_copy = source->is_copy;
    copy->descriptor = source->memory ? -1 : fcntl(source->descriptor, F_DUPFD_CLOEXEC, 0);
    if (!source->memory && copy->descriptor < 0)
        return pxf_fail(error, PXF_ERROR_FILE, "cannot open it: %s", strerror(errno));
    return PXF_OK;
}

void pxf_source_close(pxf_source *source) {
    if (source->descriptor >= 0)
        close(source->descriptor);
    free(source->buffer);
    pxf_bytes_free(&source->taken);
    *source = (pxf_source){.descriptor = -1};
}

/* 0 at the end and on failure. */
static size_t read_some(pxf_source *source, uint8_t *bytes, size_t room) {
    ssize_t count;
    int cause;
    do {
        count = source->memory ? pxf_source_read_shared(source, source->size - source->unread, bytes, room)
                               : read(source->descriptor, bytes, room);
        cause = count < 0 ? errno : 0;
        if (pxf_is_interrupted())
            cause = ECANCELED;
    } while (cause == EINTR);
    if (cause) {
        source->failure = cause;
        return 0;
    }
    if (source->unread >= 0)
        source->unread = pxf_max(0, source->unread - count);
    return (size_t)count;
}

void pxf_source_forget(pxf_source *source) {
    source->forgets = true;
    pxf_bytes_free(&source->taken);
}

static void remember_taken(pxf_source *source) {
    if (source->unread >= 0 || source->forgets)
        return;
    pxf_bytes_append(&source->taken, source->buffer, source->next);
    if (source->taken.failed || source->taken.size > MAX_REMEMBERED)
        pxf_source_forget(source);
}

/* Moves the waiting bytes to the front of a buffer with room for `wanted`. */
static bool make_room(pxf_source *source, size_t wanted) {
    if (wanted > source->capacity) {
        const size_t capacity = wanted > BUFFER_BYTES ? wanted : BUFFER_BYTES;
        uint8_t *grown = realloc(source->buffer, capacity);
        if (!grown) {
            source->failure = ENOMEM;
            return false;
        }
        source->buffer = grown;
        source->capacity = capacity;
    }
    remember_taken(source);
    memmove(source->buffer, source->buffer + source->next, source->end - source->next);
    source->end -= source->next;
    source->next = 0;
    return true;
}

size_t pxf_source_peek(pxf_source *source, size_t wanted) {
    if (source->end - source->next < wanted && make_room(source, wanted))
        for (size_t added = 1; added && source->end < wanted; source->end += added)
            added = read_some(source, source->buffer + source->end, source->capacity - source->end);
    return source->end - source->next;
}

bool pxf_source_may_hold(pxf_source *source, uint64_t bytes) {
    if (source->unread >= 0)
        return bytes <= (uint64_t)source->unread + (source->end - source->next);
    const size_t wanted = bytes < MAX_LOOK_AHEAD ? (size_t)bytes : MAX_LOOK_AHEAD;
    return pxf_source_peek(source, wanted) >= wanted;
}

bool pxf_source_read(pxf_source *source, void *bytes, size_t count) {
    for (size_t done = 0, taken; done < count; done += taken) {
        taken = (size_t)pxf_min((int64_t)pxf_source_peek(source, 1), (int64_t)(count - done));
        if (!taken)
            return false;
        if (bytes)
            memcpy((uint8_t *)bytes + done, source->buffer + source->next, taken);
        source->next += taken;
    }
    return true;
}

pxf_status pxf_source_make_seekable(pxf_source *source, pxf_error *error) {
    if (source->unread >= 0)
        return PXF_OK;
    if (source->forgets)
        return pxf_fail(error, PXF_ERROR_FILE, "it would have to be read again, and too much of the pipe has gone by");
    uint8_t passing[BUFFER_BYTES];
    const int64_t place = (int64_t)(source->taken.size + source->end);
    const int spool = pxf_spool_create();
    const bool copied = spool >= 0 && pxf_write_fully(spool, source->taken.data, source->taken.size, -1) &&
                        pxf_write_fully(spool, source->buffer, source->end, -1) &&
                        pxf_copy_rest(source->descriptor, spool, passing, sizeof passing) &&
                        (source->size = lseek(spool, 0, SEEK_CUR)) >= 0 && lseek(spool, place, SEEK_SET) == place;
    const int cause = errno;
    close(source->descriptor);
    source->descriptor = spool;
    source->is_copy = true;
    source->start = 0;
    pxf_source_forget(source);
    if (!copied)
        return pxf_fail(error, PXF_ERROR_FILE, "cannot copy it to a temporary file (TMPDIR): %s", strerror(cause));
    source->unread = source->size - place;
    return PXF_OK;
}

pxf_status pxf_source_make_private(pxf_source *source, pxf_error *error) {
    const int64_t size = source->size;
    if (!pxf_source_seek(source, 0))
        return pxf_source_fail(source, error);
    if (source->is_copy || source->memory)
        return PXF_OK;
    source->unread = -1;
    source->forgets = false;
    PXF_TRY(pxf_source_make_seekable(source, error));
    return source->size < size ? pxf_source_fail(source, error) : PXF_OK;
}

bool pxf_source_seek(pxf_source *source, int64_t offset) {
    if (!source->memory && lseek(source->descriptor, source->start + offset, SEEK_SET) < 0) {
        source->failure = errno;
        return false;
    }
    source->unread = pxf_max(0, source->size - offset);
    source->next = source->end = 0;
    return true;
}

int64_t pxf_source_read_shared(const pxf_source *source, int64_t offset, void *bytes, size_t count) {
    if (source->memory) {
        const int64_t found = offset < 0 ? 0 : pxf_max(0, pxf_min((int64_t)count, source->size - offset));
        if (found)
            memcpy(bytes, source->memory + offset, (size_t)found);
        return found;
    }
    int64_t done = 0;
    for (ssize_t added = 1; added && done < (int64_t)count && offset + done < source->size;) {
        added = pread(source->descriptor, (char *)bytes + done, count - (size_t)done, source->start + offset + done);
        if (added < 0 && errno != EINTR)
            return -1;
        done += pxf_max(added, 0);
    }
    return done;
}

bool pxf_source_read_at(pxf_source *source, int64_t offset, void *bytes, size_t count) {
    const int64_t found = pxf_source_read_shared(source, offset, bytes, count);
    if (found < 0)
        source->failure = errno;
    return found == (int64_t)count;
}

pxf_status pxf_source_fail(const pxf_source *source, pxf_error *error) {
    PXF_TRY(pxf_check_interrupt(error));
    if (source->failure == ENOMEM)
        return pxf_fail_memory(error, "the read buffer");
    if (source->failure)
        return pxf_fail(error, PXF_ERROR_FILE, "cannot read it: %s", strerror(source->failure));
    return pxf_fail(error, PXF_ERROR_FILE, "the file is truncated: it ends before the image does");
}
