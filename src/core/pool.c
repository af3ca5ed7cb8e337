#include "core/pool.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "core/clock.h"
#include "core/error.h"
#include "core/interrupt.h"
#include "core/memory.h"

/* Waking a sleeping thread takes tens of microseconds, so a thread polls for about that long before it sleeps. */
#define POLL_MS 0.05

/* All threads want the lock at once, and hold it for a moment, so they should spin for it too. */
#ifdef PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP
#define LOCK_INITIALIZER PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP
#else
#define LOCK_INITIALIZER PTHREAD_MUTEX_INITIALIZER
#endif

enum {
    MOST_SHARES = 64,
    CACHE_LINE = 64
};

/* A run of a job's tasks, which are taken in order. */
typedef struct share {
    _Alignas(CACHE_LINE) _Atomic int64_t next;
    int64_t end;
} share;

typedef struct job {
    pxf_task task;
    void *context;
    pxf_watch *watch; /* the caller's */
    share *shares;
    int32_t share_count, slots, slots_taken;
    atomic_bool is_all_taken;
    atomic_uint helpers; /* the pool's threads that are at work on it */
    struct job *next;
} job;

/* The threads of one process. A fork's child has none of them, and their lock may be held for ever, so it leaves the
 * crew alone and makes its own. */
typedef struct crew {
    unsigned generation;
    struct crew *inherited;
    pthread_mutex_t lock; /* guards all that follows, and each job's slots and list link */
    pthread_cond_t posted, finished;
    job *jobs;
    atomic_uint posts;
    bool stopping;
    int32_t started, numbered;
    pthread_t threads[];
} crew;

struct pxf_pool {
    int32_t threads;
    _Atomic(crew *) crew;
};

static atomic_uint fork_generation;
static bool forks_are_watched;

static void note_fork(void) {
    fork_generation++;
}

static void watch_forks(void) {
    forks_are_watched = pthread_atfork(NULL, NULL, note_fork) == 0;
}

/* A thread's `number` picks the share that it starts with, which is thus the same from one job to the next. */
static void take_tasks(job *work, int32_t slot, int32_t number) {
    for (int32_t k = 0; k < work->share_count && !work->is_all_taken; k++) {
        share *run = &work->shares[(number + k) % work->share_count];
        for (int64_t task = 0; run->next < run->end && (task = run->next++) < run->end;)
            work->task(work->context, task, slot);
    }
    work->is_all_taken = true;
}

/* Polls for a short while, until whether `*value` equals `other` is as `equal` says. */
static void poll_until(const atomic_uint *value, bool equal, unsigned other) {
    const double deadline = pxf_now_ms() + POLL_MS;
    while ((*value == other) != equal && pxf_now_ms() < deadline)
        sched_yield();
}

static job *find_open_job(const crew *team) {
    job *work = team->jobs;
    while (work && (work->slots_taken == work->slots || work->is_all_taken))
        work = work->next;
    return work;
}

/* This and help_with are called with the lock held, and let go of it meanwhile. */
static void await_post(crew *team) {
    const unsigned seen = team->posts;
    pthread_mutex_unlock(&team->lock);
    poll_until(&team->posts, false, seen);
    pthread_mutex_lock(&team->lock);
    while (team->posts == seen)
        pthread_cond_wait(&team->posted, &team->lock);
}

static void help_with(crew *team, job *work, int32_t number) {
    const int32_t slot = work->slots_taken++;
    work->helpers++;
    pthread_mutex_unlock(&team->lock);
    pxf_watch_join(work->watch);
    take_tasks(work, slot, number);
    pxf_watch_join(NULL);
    pthread_mutex_lock(&team->lock);
    if (--work->helpers == 0)
        pthread_cond_broadcast(&team->finished);
}

static void *serve(void *argument) {
    crew *team = argument;
    pthread_mutex_lock(&team->lock);
    const int32_t number = ++team->numbered;
    while (!team->stopping) {
        job *work = find_open_job(team);
        if (work)
            help_with(team, work, number);
        else
            await_post(team);
    }
    pthread_mutex_unlock(&team->lock);
    return NULL;
}

bool pxf_thread_start(pthread_t *thread, void *(*work)(void *), void *context) {
    static const int faults[] = {SIGBUS, SIGFPE, SIGILL, SIGSEGV};
    sigset_t blocked, previous;
    sigfillset(&blocked);
    for (size_t i = 0; i < PXF_COUNT(faults); i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &previous);
    const bool started = pthread_create(thread, NULL, work, context) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return started;
}

static void start_threads(crew *team, int32_t wanted) {
    while (team->started < wanted && pxf_thread_start(&team->threads[team->started], serve, team))
        team->started++;
}

/* NULL if there is none and none can be made. */
static crew *current_crew(pxf_pool *pool) {
    crew *known = pool->crew;
    if (known && known->generation == fork_generation)
        return known;
    crew *fresh = forks_are_watched ? malloc(sizeof *fresh + (size_t)pool->threads * sizeof(pthread_t)) : NULL;
    if (!fresh)
        return NULL;
    *fresh = (crew){.generation = fork_generation,
                    .inherited = known,
                    .lock = LOCK_INITIALIZER,
                    .posted = PTHREAD_COND_INITIALIZER,
                    .finished = PTHREAD_COND_INITIALIZER};
    if (atomic_compare_exchange_strong(&pool->crew, &known, fresh))
        return fresh;
    free(fresh);
    return known;
}

static void post(crew *team, job *work) {
    pthread_mutex_lock(&team->lock);
    if (team->started < work->slots - 1)
        start_threads(team, work->slots - 1);
    work->next = team->jobs;
    team->jobs = work;
    team->posts++;
    const bool wants_all = work->slots > team->started;
    pthread_mutex_unlock(&team->lock);
    if (wants_all)
        pthread_cond_broadcast(&team->posted);
    for (int32_t slot = 1; !wants_all && slot < work->slots; slot++)
        pthread_cond_signal(&team->posted);
}

static void retire(crew *team, job *work) {
    poll_until(&work->helpers, true, 0);
    pthread_mutex_lock(&team->lock);
    job **link = &team->jobs;
    while (*link != work)
        link = &(*link)->next;
    *link = work->next;
    while (work->helpers)
        pxf_watch_wait(&team->finished, &team->lock);
    pthread_mutex_unlock(&team->lock);
}

static void run_job(pxf_pool *pool, int64_t count, int32_t most_shares, pxf_task task, void *context) {
    share shares[MOST_SHARES];
    job work = {.task = task, .context = context, .watch = pxf_watch_current(), .shares = shares, .slots_taken = 1};
    work.slots = (int32_t)pxf_min(count, pool->threads);
    work.share_count = (int32_t)pxf_min(work.slots, most_shares);
    for (int32_t k = 0; k < work.share_count; k++) {
        atomic_init(&shares[k].next, count * k / work.share_count);
        shares[k].end = count * (k + 1) / work.share_count;
    }
    crew *team = work.slots > 1 ? current_crew(pool) : NULL;
    if (team)
        post(team, &work);
    take_tasks(&work, 0, 0);
    if (team)
        retire(team, &work);
}

void pxf_pool_run(pxf_pool *pool, int64_t count, pxf_task task, void *context) {
    run_job(pool, count, 1, task, context);
}

void pxf_pool_run_in_shares(pxf_pool *pool, int64_t count, pxf_task task, void *context) {
    run_job(pool, count, MOST_SHARES, task, context);
}

pxf_status pxf_pool_create(int32_t threads, pxf_pool **pool, pxf_error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    *pool = calloc(1, sizeof **pool);
    if (!*pool)
        return pxf_fail_memory(error, "the thread pool");
    (*pool)->threads = threads;
    return PXF_OK;
}

static void dismiss(crew *team) {
    pthread_mutex_lock(&team->lock);
    team->stopping = true;
    team->posts++;
    pthread_cond_broadcast(&team->posted);
    pthread_mutex_unlock(&team->lock);
    for (int32_t i = 0; i < team->started; i++)
        pthread_join(team->threads[i], NULL);
    pthread_cond_destroy(&team->posted);
    pthread_cond_destroy(&team->finished);
    pthread_mutex_destroy(&team->lock);
}

void pxf_pool_destroy(pxf_pool *pool) {
    if (!pool)
        return;
    for (crew *team = pool->crew, *older = NULL; team; team = older) {
        older = team->inherited;
        if (team->generation == fork_generation)
            dismiss(team);
        free(team);
    }
    free(pool);
}
