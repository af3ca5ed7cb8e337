#include "core/interrupt.h"

#include <stdatomic.h>
#include <time.h>

#include "core/error.h"

enum {
    SECOND_NS = 1000000000,
    /* Soon enough for a person, and seldom enough that a check may wait for a lock, such as Python's. */
    PERIOD_NS = SECOND_NS / 10
};

struct pxf_watch {
    pxf_interrupt_check check;
    void *context;
    int64_t due_ns;
    atomic_bool interrupted;
};

typedef struct thread_watches {
    pxf_watch *current;
    bool is_joined; /* so `current` is another thread's */
    pxf_watch outermost;
    pxf_watch *nested; /* takes its place for calls that a check makes */
} thread_watches;

static _Thread_local thread_watches mine;

static int64_t now_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * SECOND_NS + now.tv_nsec;
}

void pxf_set_interrupt_check(pxf_interrupt_check check, void *context) {
    pxf_watch *watch = mine.nested ? mine.nested : &mine.outermost;
    *watch = (pxf_watch){check, context, now_ns(CLOCK_MONOTONIC_COARSE) + PERIOD_NS, false};
    mine.current = check ? watch : NULL;
    mine.is_joined = false;
}

static void run_check(pxf_watch *watch) {
    pxf_watch nested, *outer = mine.nested;
    mine.nested = &nested;
    mine.current = NULL;
    watch->interrupted = watch->check(watch->context);
    mine.nested = outer;
    mine.current = watch;
    watch->due_ns = now_ns(CLOCK_MONOTONIC_COARSE) + PERIOD_NS;
}

bool pxf_is_interrupted(void) {
    pxf_watch *watch = mine.current;
    if (!watch)
        return false;
    if (!mine.is_joined && !watch->interrupted && now_ns(CLOCK_MONOTONIC_COARSE) >= watch->due_ns)
        run_check(watch);
    return watch->interrupted;
}

pxf_status pxf_check_interrupt(pxf_error *error) {
    return pxf_is_interrupted() ? pxf_fail(error, PXF_ERROR_INTERRUPTED, "the call was interrupted") : PXF_OK;
}

pxf_watch *pxf_watch_current(void) {
    return mine.current;
}

void pxf_watch_join(pxf_watch *watch) {
    mine.current = watch;
    mine.is_joined = true;
}

void pxf_watch_wait(pthread_cond_t *condition, pthread_mutex_t *lock) {
    if (!mine.current || mine.is_joined) {
        pthread_cond_wait(condition, lock);
        return;
    }
    const int64_t end = now_ns(CLOCK_REALTIME) + PERIOD_NS / 2;
    if (pthread_cond_timedwait(condition, lock, &(struct timespec){end / SECOND_NS, end % SECOND_NS}) == 0)
        return;
    pthread_mutex_unlock(lock);
    pxf_is_interrupted();
    pthread_mutex_lock(lock);
}
