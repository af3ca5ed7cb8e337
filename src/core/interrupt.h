/* Stopping a long call, when the check that its caller gave to pxf_set_interrupt_check asks for that.
 *
 * Only the caller's thread runs the check. Threads that work for it join its watch, and so see the answer. */
#ifndef PXF_CORE_INTERRUPT_H
#define PXF_CORE_INTERRUPT_H

#include <pixfuse/base.h>
#include <pthread.h>

typedef struct pxf_watch pxf_watch;

/* Cheap enough for each row. Once true it stays so, and the call must fail: whoever drops work on seeing it relies on
 * a pxf_check_interrupt further up. */
bool pxf_is_interrupted(void);
/* The same as PXF_OK or PXF_ERROR_INTERRUPTED. */
pxf_status pxf_check_interrupt(pxf_error *error);

/* This thread's watch, or NULL. Another thread joins it for as long as the call lasts, and leaves by joining NULL. */
pxf_watch *pxf_watch_current(void);
void pxf_watch_join(pxf_watch *watch);

/* pthread_cond_wait for the work of threads that have joined the watch. It may return early, having run the check
 * without `lock`, so that they learn of an interrupt. */
void pxf_watch_wait(pthread_cond_t *condition, pthread_mutex_t *lock);

#endif
