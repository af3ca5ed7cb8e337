/* The thread pool: sharing out tasks, lazy threads, several callers, forks, and no threads to be had. */
#include <dirent.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/pool.h"
#include "support/unit.h"

enum {
    THREADS = 4,
    MOST_TASKS = 300,
    /* A test that hangs is ended by SIGALRM. */
    PATIENCE_SECONDS = 120
};

typedef struct tally {
    int64_t count;
    atomic_int runs[MOST_TASKS], users[THREADS];
    atomic_bool slot_misused;
} tally;

static void count_task(void *context, int64_t task, int32_t slot) {
    tally *job = context;
    if (slot < 0 || slot >= THREADS || slot >= job->count || job->users[slot]++) {
        job->slot_misused = true;
        return;
    }
    job->runs[task]++;
    if (task % 64 == 0)
        sched_yield();
    job->users[slot]--;
}

/* Once in each way of running a job. Not an assertion, since other threads and processes call it. */
static bool runs_each_task_once(pxf_pool *pool, int64_t count) {
    tally job = {.count = count};
    pxf_pool_run(pool, count, count_task, &job);
    pxf_pool_run_in_shares(pool, count, count_task, &job);
    for (int task = 0; task < MOST_TASKS; task++)
        if (job.runs[task] != 2 * (task < count))
            return false;
    return !job.slot_misused;
}

static void meet(void *barrier, int64_t task, int32_t slot) {
    (void)task;
    (void)slot;
    pthread_barrier_wait(barrier);
}

/* Returns only if all the threads are in tasks at once. */
static void gather_every_thread(pxf_pool *pool) {
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, THREADS);
    pxf_pool_run(pool, THREADS, meet, &barrier);
    pthread_barrier_destroy(&barrier);
}

static int count_threads(void) {
    DIR *folder = opendir("/proc/self/task");
    if (!folder)
        STOP("cannot list the process's threads");
    int count = 0;
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder))
        count += entry->d_name[0] != '.';
    closedir(folder);
    return count;
}

static int create_pool(void **state) {
    alarm(PATIENCE_SECONDS);
    return pxf_pool_create(THREADS, (pxf_pool **)state, NULL) != PXF_OK;
}

static int destroy_pool(void **state) {
    pxf_pool_destroy(*state);
    return 0;
}

static void threads_start_when_needed(void **state) {
    const int before = count_threads();
    assert_true(runs_each_task_once(*state, 1));
    assert_int_equal(count_threads(), before);
    assert_true(runs_each_task_once(*state, 2));
    /* A sanitizer may start a thread of its own along with the first. */
    const int with_one = count_threads();
    assert_true(with_one > before);
    assert_true(runs_each_task_once(*state, MOST_TASKS));
    assert_int_equal(count_threads(), with_one + THREADS - 2);
}

static void every_task_runs_once(void **state) {
    for (int64_t count = 0; count <= MOST_TASKS; count++)
        assert_true(runs_each_task_once(*state, count));
}

static void wait_for_the_rest(void *done, int64_t task, int32_t slot) {
    (void)slot;
    while (task == 0 && *(atomic_int *)done < MOST_TASKS - 1)
        sched_yield();
    ++*(atomic_int *)done;
}

static void others_finish_a_stalled_share(void **state) {
    atomic_int done = 0;
    pxf_pool_run_in_shares(*state, MOST_TASKS, wait_for_the_rest, &done);
    assert_int_equal(done, MOST_TASKS);
}

static void sleeping_threads_wake(void **state) {
    for (int round = 0; round < 20; round++) {
        gather_every_thread(*state);
        usleep((useconds_t)round * 20);
    }
}

static void *call_repeatedly(void *pool) {
    for (int round = 0; round < 200; round++)
        if (!runs_each_task_once(pool, 1 + round * 7 % MOST_TASKS))
            return NULL;
    return pool;
}

static void callers_share_a_pool(void **state) {
    pthread_t callers[5];
    for (int i = 0; i < COUNT(callers); i++)
        assert_int_equal(pthread_create(&callers[i], NULL, call_repeatedly, *state), 0);
    for (int i = 0; i < COUNT(callers); i++) {
        void *succeeded = NULL;
        pthread_join(callers[i], &succeeded);
        assert_non_null(succeeded);
    }
}

static bool child_has_its_own_threads(pxf_pool *pool) {
    const pid_t child = fork();
    if (child == 0) {
        alarm(PATIENCE_SECONDS);
        gather_every_thread(pool);
        const bool worked = runs_each_task_once(pool, MOST_TASKS);
        pxf_pool_destroy(pool);
        _exit(!worked);
    }
    int status = -1;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

/* Another caller keeps the pool busy, so that some forks find its lock held. */
static void a_fork_gets_a_working_pool(void **state) {
#ifdef __SANITIZE_THREAD__
    print_message("ThreadSanitizer cannot start threads in the child of a fork\n");
    skip();
#endif
    gather_every_thread(*state);
    pthread_t caller;
    assert_int_equal(pthread_create(&caller, NULL, call_repeatedly, *state), 0);
    bool worked = true;
    for (int round = 0; round < 10; round++)
        worked = worked && child_has_its_own_threads(*state);
    void *succeeded = NULL;
    pthread_join(caller, &succeeded);
    assert_true(worked);
    assert_non_null(succeeded);
    gather_every_thread(*state);
}

static void jobs_finish_without_threads(void **state) {
    pthread_attr_t usual, impossible;
    assert_int_equal(pthread_getattr_default_np(&usual), 0);
    pthread_attr_init(&impossible);
    assert_int_equal(pthread_attr_setstacksize(&impossible, SIZE_MAX / 2 + 1), 0);
    assert_int_equal(pthread_setattr_default_np(&impossible), 0);
    const int before = count_threads();
    const bool worked = runs_each_task_once(*state, MOST_TASKS);
    pthread_setattr_default_np(&usual);
    pthread_attr_destroy(&usual);
    pthread_attr_destroy(&impossible);
    assert_true(worked);
    assert_true(count_threads() <= before);
    gather_every_thread(*state);
}

#define POOL_TEST(name) cmocka_unit_test_setup_teardown(name, create_pool, destroy_pool)

int main(void) {
    const struct CMUnitTest tests[] = {
        POOL_TEST(threads_start_when_needed),     POOL_TEST(every_task_runs_once),
        POOL_TEST(others_finish_a_stalled_share), POOL_TEST(callers_share_a_pool),
        POOL_TEST(sleeping_threads_wake),         POOL_TEST(callers_share_a_pool),
        POOL_TEST(a_fork_gets_a_working_pool),    POOL_TEST(jobs_finish_without_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
