#include "io/stream/relay.h"

#include <pthread.h>
#include <stdlib.h>

#include "core/error.h"
#include "core/interrupt.h"
#include "core/memory.h"
#include "core/pool.h"

/* Only the relay's thread touches the pieces from `filled` on. */
struct pxf_relay {
    int64_t count;
    size_t piece_bytes;
    pxf_relay_filler fill;
    void *context, *ring;
    pthread_t thread;

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t changed;
    int64_t filled, in_use;
    bool stopped;
    pxf_error failure;
};

static void *piece_at(const pxf_relay *relay, int64_t index) {
    return (char *)relay->ring + (size_t)(index % PXF_RELAY_PIECES) * relay->piece_bytes;
}

static void *fill_ring(void *context) {
    pxf_relay *relay = context;
    pthread_mutex_lock(&relay->lock);
    while (!relay->stopped && relay->filled < relay->count && relay->failure.status == PXF_OK) {
        const int64_t index = relay->filled;
        if (index >= relay->in_use + PXF_RELAY_PIECES) {
            pthread_cond_wait(&relay->changed, &relay->lock);
            continue;
        }
        pthread_mutex_unlock(&relay->lock);
        pxf_error failure;
        failure.status = relay->fill(relay->context, index, piece_at(relay, index), &failure);
        pthread_mutex_lock(&relay->lock);
        if (failure.status == PXF_OK)
            relay->filled++;
        else
            relay->failure = failure;
        pthread_cond_signal(&relay->changed);
    }
    pthread_mutex_unlock(&relay->lock);
    return NULL;
}

pxf_relay *pxf_relay_start(int64_t count, size_t piece_bytes, pxf_relay_filler fill, void *context) {
    pxf_relay *relay = malloc(sizeof *relay);
    if (!relay)
        return NULL;
    *relay = (pxf_relay){
        count, piece_bytes, fill, context, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    if (pxf_alloc_pixels(PXF_RELAY_PIECES * piece_bytes, "rows", &relay->ring, NULL) == PXF_OK &&
        pxf_thread_start(&relay->thread, fill_ring, relay))
        return relay;
    free(relay->ring);
    free(relay);
    return NULL;
}

pxf_status pxf_relay_take(pxf_relay *relay, int64_t index, void **piece, pxf_error *error) {
    pthread_mutex_lock(&relay->lock);
    if (index > relay->in_use)
        pthread_cond_signal(&relay->changed);
    relay->in_use = index;
    while (relay->filled <= index && relay->failure.status == PXF_OK)
        pxf_watch_wait(&relay->changed, &relay->lock);
    const pxf_status status = relay->filled > index ? PXF_OK : pxf_error_copy(error, &relay->failure);
    pthread_mutex_unlock(&relay->lock);
    *piece = piece_at(relay, index);
    return status;
}

void pxf_relay_stop(pxf_relay *relay) {
    if (!relay)
        return;
    pthread_mutex_lock(&relay->lock);
    relay->stopped = true;
    pthread_cond_signal(&relay->changed);
    pthread_mutex_unlock(&relay->lock);
    pthread_join(relay->thread, NULL);
    free(relay->ring);
    free(relay);
}
