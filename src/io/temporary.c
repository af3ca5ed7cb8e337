#include "io/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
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
        const int descriptor = open_listed(temporary, mode);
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
