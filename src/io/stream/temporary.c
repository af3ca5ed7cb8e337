#include "io/stream/temporary.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <pixfuse/file.h>

#include "core/clock.h"

enum {
    /* Writes beyond so many at once still work; a signal would only leave their temporary files behind. */
    SLOTS = 1024,
    ATTEMPTS = 100,
    /* The handler may have interrupted the very creation that it waits for. */
    MOST_WAIT_MS = 100,
    /* After a sweep the process is likely to end, and other threads must not begin files meanwhile. */
    HOLD_MS = 500
};

static _Atomic(char *) listed[SLOTS];
/* A signal handler can take no lock, so it counts itself in here, and no path is freed while one is at work. */
static atomic_int sweeps;
static atomic_int creations; /* under way */
static atomic_llong held_until_ms;

void pxf_file_abandon_writes(void) {
    const int saved_errno = errno;
    atomic_fetch_add(&sweeps, 1);
    const double deadline = pxf_now_ms() + MOST_WAIT_MS;
    while (atomic_load(&creations) && pxf_now_ms() < deadline)
        sched_yield();
    for (int slot = 0; slot < SLOTS; slot++) {
        const char *path = atomic_load(&listed[slot]);
        if (path)
            unlink(path);
    }
    atomic_store(&held_until_ms, (long long)pxf_now_ms() + HOLD_MS);
    atomic_fetch_sub(&sweeps, 1);
    errno = saved_errno;
}

static bool is_held(void) {
    return atomic_load(&sweeps) || (long long)pxf_now_ms() < atomic_load(&held_until_ms);
}

static void wait_while_held(void) {
    while (is_held())
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}

static int list(const pxf_temporary *temporary) {
    for (int slot = 0; slot < SLOTS; slot++) {
        char *empty = NULL;
        if (atomic_compare_exchange_strong(&listed[slot], &empty, temporary->path))
            return slot;
    }
    return -1;
}

static void forget(pxf_temporary *temporary) {
    const int saved_errno = errno;
    if (temporary->slot >= 0)
        atomic_store(&listed[temporary->slot], NULL);
    if (temporary->holder >= 0)
        close(temporary->holder);
    wait_while_held();
    free(temporary->path);
    temporary->path = NULL;
    errno = saved_errno;
}

/* Listed first, so that there is no moment when the file exists and a signal would miss it. */
static int open_listed(pxf_temporary *temporary, mode_t mode) {
    for (atomic_fetch_add(&creations, 1); is_held(); atomic_fetch_add(&creations, 1)) {
        atomic_fetch_sub(&creations, 1);
        wait_while_held();
    }
    temporary->slot = list(temporary);
    const int descriptor = open(temporary->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    atomic_fetch_sub(&creations, 1);
    return descriptor;
}

/* Returns the descriptor, or closes it and returns -1. errno is then EEXIST if the file was taken for a leftover before
 * it had its lock. Where the file system has no locks, none is taken for one. */
static int lock(pxf_temporary *temporary, int descriptor) {
    struct stat about;
    const bool taken = flock(descriptor, LOCK_EX | LOCK_NB) == 0 ? stat(temporary->path, &about) != 0 && errno == ENOENT
                                                                 : errno == EWOULDBLOCK;
    temporary->holder = taken ? -1 : fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    if (temporary->holder >= 0)
        return descriptor;
    const int cause = taken ? EEXIST : errno;
    close(descriptor);
    unlink(temporary->path);
    errno = cause;
    return -1;
}

int pxf_temporary_create(pxf_temporary *temporary, const char *target, mode_t mode) {
    const char *slash = strrchr(target, '/');
    const int folder_length = slash ? (int)(slash + 1 - target) : 0;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        /* The target's own name is left out, as it may already be as long as a name can be. */
        if (asprintf(&temporary->path, "%.*s.pixfuse-%ld-%llx.tmp", folder_length, target, (long)getpid(),
                     (unsigned long long)(pxf_now_ms() * 1e6) + (unsigned)attempt) < 0) {
            temporary->path = NULL;
            errno = ENOMEM;
            break;
        }
        temporary->holder = -1;
        const int opened = open_listed(temporary, mode), descriptor = opened < 0 ? -1 : lock(temporary, opened);
        if (descriptor >= 0)
            return descriptor;
        forget(temporary);
        if (errno != EEXIST)
            break;
    }
    return -1;
}

bool pxf_temporary_rename(pxf_temporary *temporary, const char *target) {
    if (rename(temporary->path, target))
        return false;
    forget(temporary);
    return true;
}

void pxf_temporary_remove(pxf_temporary *temporary) {
    if (!temporary->path)
        return;
    unlink(temporary->path);
    forget(temporary);
}

/* The lock is held until the name is gone, so a writer that has only just made the file finds out. */
static bool remove_if_left(int folder, const char *name) {
    const int descriptor = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    struct stat about;
    const bool removed = fstat(descriptor, &about) == 0 && S_ISREG(about.st_mode) &&
                         flock(descriptor, LOCK_SH | LOCK_NB) == 0 && unlinkat(folder, name, 0) == 0;
    close(descriptor);
    return removed;
}

int64_t pxf_file_remove_leftovers(const char *folder) {
    DIR *listing = folder ? opendir(folder) : NULL;
    if (!listing)
        return 0;
    int64_t count = 0;
    for (const struct dirent *entry; (entry = readdir(listing));)
        count += fnmatch(".pixfuse-*.tmp", entry->d_name, 0) == 0 && remove_if_left(dirfd(listing), entry->d_name);
    closedir(listing);
    return count;
}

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

int pxf_spool_create_beside(const char *target) {
    const char *slash = target ? strrchr(target, '/') : NULL;
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s.", slash ? (int)(slash + 1 - target) : 0, slash ? target : "");
    const int descriptor = target ? open(folder, O_RDWR | O_TMPFILE | O_CLOEXEC, 0600) : -1;
    return descriptor >= 0 ? descriptor : pxf_spool_create();
}

FILE *pxf_spool_open(void) {
    const int descriptor = pxf_spool_create();
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "w+");
    if (descriptor >= 0 && !file)
        close(descriptor);
    return file;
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
