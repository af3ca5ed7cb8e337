/* A pool of threads that share out numbered tasks.
 *
 * Threads start when a job first has use for them. Any number of threads may run jobs on one pool at once, and so may
 * the child of a fork. The caller always works too, so a job gets done even if no thread can be started.
 * Every task is started even if the caller is interrupted, which a task can find out on any of the threads. */
#ifndef PXF_CORE_POOL_H
#define PXF_CORE_POOL_H

#include <pixfuse/base.h>
#include <pthread.h>

typedef struct pxf_pool pxf_pool;

/* No two threads of a job have the same `slot`, so it can pick a thread's scratch memory. */
typedef void (*pxf_task)(void *context, int64_t task, int32_t slot);

/* `threads`, from 1, includes the caller of a job. */
pxf_status pxf_pool_create(int32_t threads, pxf_pool **pool, pxf_error *error);
/* No job may be running. */
void pxf_pool_destroy(pxf_pool *pool);

/* Starts tasks 0 to count - 1 in order, and returns when all are done. Slots are below both `count` and the pool's
 * threads. */
void pxf_pool_run(pxf_pool *pool, int64_t count, pxf_task task, void *context);
/* The same for tasks whose neighbours touch neighbouring memory. Each thread goes through a share of its own before it
 * helps with the others', so it finds in its caches what it left there, in this job or the last. */
void pxf_pool_run_in_shares(pxf_pool *pool, int64_t count, pxf_task task, void *context);

/* A thread outside any pool. Like a pool's, it blocks the signals sent to a process, which are the application's
 * business. */
bool pxf_thread_start(pthread_t *thread, void *(*work)(void *), void *context);

#endif
