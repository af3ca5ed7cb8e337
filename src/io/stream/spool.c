#include "io/stream/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int pxf_spool_create(void) {
    const char *named = getenv("TMPDIR"), *folder = named && *named ? named : "/tmp";
    int descriptor = open(folder, O_RDWR | O_TMPFILE | O_CLOEXEC, 0600);
    char path[PATH_MAX];
    /* Not every file system has O_TMPFILE. */
    if (descriptor < 0 && snprintf(path, sizeof path, "%s/.pixfuse-XXXXXX", folder) < (int)sizeof path) {
        descriptor = mkostemp(path, O_CLOEXEC);
        if (descriptor >= 0)
            unlink(path);
    }
    return descriptor;
}

bool pxf_write_fully(int descriptor, const void *bytes, size_t count, int64_t offset) {
    for (size_t done = 0; done < count;) {
        const char *rest = (const char *)bytes + done;
        const ssize_t written = offset < 0 ? write(descriptor, rest, count - done)
                                           : pwrite(descriptor, rest, count - done, offset + (int64_t)done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

bool pxf_copy_rest(int from, int to, void *buffer, size_t room) {
    for (ssize_t count; (count = read(from, buffer, room));)
        if (count < 0 ? errno != EINTR : !pxf_write_fully(to, buffer, (size_t)count, -1))
            return false;
    return true;
}
