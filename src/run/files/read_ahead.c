#include "run/files/read_ahead.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "core/image.h"
#include "core/memory.h"
#include "core/pool.h"

enum {
    CHUNKS = 16,
    CHUNK_BYTES = 512 << 10
};

/* Row y is in the ring at y modulo its rows. Only the decoder touches the rows from `decoded` on. */
struct pxf_read_ahead {
    pxf_reader *reader;
    pxf_shape shape;
    int64_t chunk_rows, row_bytes;
    void *ring;
    pthread_t thread;

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t changed;
    int64_t decoded, taken;
    bool stopped;
    pxf_error failure;
};

static int64_t chunk_rows_of(const pxf_shape *shape) {
    return pxf_max(CHUNK_BYTES / (shape->width * pxf_pixel_bytes(shape)), 1);
}

int64_t pxf_read_ahead_bytes(const pxf_shape *shape) {
    return CHUNKS * chunk_rows_of(shape) * shape->width * pxf_pixel_bytes(shape);
}

static char *ring_row(const pxf_read_ahead *ahead, int64_t y) {
    return (char *)ahead->ring + y % (CHUNKS * ahead->chunk_rows) * ahead->row_bytes;
}

static bool wait_for_room(pxf_read_ahead *ahead, int64_t end) {
    pthread_mutex_lock(&ahead->lock);
    while (!ahead->stopped && end - ahead->taken > CHUNKS * ahead->chunk_rows)
        pthread_cond_wait(&ahead->changed, &ahead->lock);
    const bool goes_on = !ahead->stopped;
    pthread_mutex_unlock(&ahead->lock);
    return goes_on;
}

static void *decode(void *context) {
    pxf_read_ahead *ahead = context;
    pxf_shape chunk = ahead->shape;
    pxf_error failure = {.status = PXF_OK};
    for (int64_t y = 0; y < ahead->shape.height && failure.status == PXF_OK; y += chunk.height) {
        chunk.height = pxf_min(ahead->chunk_rows, ahead->shape.height - y);
        if (!wait_for_room(ahead, y + chunk.height))
            break;
        const pxf_image rows = pxf_image_wrap(&chunk, ring_row(ahead, y));
        failure.status = pxf_reader_read(ahead->reader, &rows, &failure);
        pthread_mutex_lock(&ahead->lock);
        if (failure.status == PXF_OK)
            ahead->decoded += chunk.height;
        else
            ahead->failure = failure;
        pthread_cond_signal(&ahead->changed);
        pthread_mutex_unlock(&ahead->lock);
    }
    return NULL;
}

pxf_read_ahead *pxf_read_ahead_start(pxf_reader *reader) {
    pxf_read_ahead *ahead = malloc(sizeof *ahead);
    if (!ahead)
        return NULL;
    const pxf_shape *shape = &pxf_reader_get_info(reader)->shape;
    *ahead = (pxf_read_ahead){reader,
                              *shape,
                              chunk_rows_of(shape),
                              shape->width * pxf_pixel_bytes(shape),
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .changed = PTHREAD_COND_INITIALIZER};
    if (pxf_alloc_pixels((size_t)pxf_read_ahead_bytes(shape), "rows", &ahead->ring, NULL) == PXF_OK &&
        pxf_thread_start(&ahead->thread, decode, ahead))
        return ahead;
    free(ahead->ring);
    free(ahead);
    return NULL;
}

/* Gives back the `taken` rows that were copied last, and returns how many are ready: none after a failure. */
static int64_t wait_for_rows(pxf_read_ahead *ahead, int64_t taken, bool wants_more) {
    pthread_mutex_lock(&ahead->lock);
    ahead->taken += taken;
    pthread_cond_signal(&ahead->changed);
    while (wants_more && ahead->decoded == ahead->taken && ahead->failure.status == PXF_OK)
        pthread_cond_wait(&ahead->changed, &ahead->lock);
    const int64_t ready = ahead->decoded - ahead->taken;
    pthread_mutex_unlock(&ahead->lock);
    return ready;
}

pxf_status pxf_read_ahead_take(pxf_read_ahead *ahead, const pxf_image *rows, pxf_error *error) {
    int64_t count = 0;
    for (int64_t y = 0; y < rows->shape.height; y += count) {
        const int64_t ready = wait_for_rows(ahead, count, true);
        if (!ready && error)
            *error = ahead->failure;
        if (!ready)
            return ahead->failure.status;
        count = pxf_min(pxf_min(ready, rows->shape.height - y), ahead->chunk_rows - ahead->taken % ahead->chunk_rows);
        memcpy(pxf_image_row(rows, 0, y), ring_row(ahead, ahead->taken), (size_t)(count * ahead->row_bytes));
    }
    wait_for_rows(ahead, count, false);
    return PXF_OK;
}

void pxf_read_ahead_stop(pxf_read_ahead *ahead) {
    if (!ahead)
        return;
    pthread_mutex_lock(&ahead->lock);
    ahead->stopped = true;
    pthread_cond_signal(&ahead->changed);
    pthread_mutex_unlock(&ahead->lock);
    pthread_join(ahead->thread, NULL);
    free(ahead->ring);
    free(ahead);
}
