#include "backends/gpu/staging.h"

#include <stdlib.h>

#include "core/error.h"
#include "core/memory.h"
#include "core/pool.h"

enum {
    /* Large enough to hide the cost of a call, small enough to stay in a core's cache. */
    PIECE_BYTES = 1 << 20,
    LANE_PIECES = 2,
    MOST_LANES = 8
};

typedef struct lane {
    char *pieces[LANE_PIECES];
    void *events[LANE_PIECES]; /* each piece's last copy */
    pxf_status status;
    pxf_error failure;
} lane;

struct pxf_gpu_staging {
    pxf_pinned memory;
    pxf_pool *pool;
    int32_t lane_count;
    lane lanes[MOST_LANES];
};

void pxf_gpu_free_staging(pxf_gpu *gpu) {
    struct pxf_gpu_staging *staging = gpu->staging;
    if (!staging)
        return;
    for (int32_t i = 0; i < staging->lane_count; i++)
        for (int k = 0; k < LANE_PIECES; k++)
            if (staging->lanes[i].events[k])
                gpu->driver->destroy_event(gpu, staging->lanes[i].events[k]);
    if (staging->memory.data)
        gpu->driver->free_pinned(&gpu->device, &staging->memory);
    if (staging->pool)
        pxf_pool_destroy(staging->pool);
    free(staging);
    gpu->staging = NULL;
}

static bool make_staging(pxf_gpu *gpu) {
    struct pxf_gpu_staging *staging = gpu->staging = calloc(1, sizeof *staging);
    if (!staging)
        return false;
    const int32_t lanes = (int32_t)pxf_min(pxf_gpu_host_threads(gpu), MOST_LANES);
    if (pxf_pool_create(lanes, &staging->pool, NULL) != PXF_OK ||
        gpu->driver->allocate_pinned(&gpu->device, (size_t)lanes * LANE_PIECES * PIECE_BYTES, &staging->memory, NULL) !=
            PXF_OK) {
        pxf_gpu_free_staging(gpu);
        return false;
    }
    staging->lane_count = lanes;
    for (int64_t i = 0; i < (int64_t)lanes * LANE_PIECES; i++)
        staging->lanes[i / LANE_PIECES].pieces[i % LANE_PIECES] = (char *)staging->memory.data + i * PIECE_BYTES;
    return true;
}

bool pxf_gpu_take_staging(pxf_gpu *gpu, const pxf_image *host) {
    const int64_t bytes = (int64_t)pxf_shape_bytes(&host->shape);
    if (bytes < PXF_LEAST_STAGED_BYTES)
        return false;
    if (pxf_image_gapless(host) &&
        !(gpu->driver->is_pageable && gpu->driver->is_pageable(gpu, pxf_image_row(host, 0, 0))))
        return false;
    if (pthread_mutex_trylock(&gpu->staging_lock) != 0)
        return false;
    if (!gpu->staging && (gpu->unstaged_bytes += bytes) >= PXF_STAGING_REPAID_BYTES && !make_staging(gpu))
        gpu->unstaged_bytes = 0;
    if (gpu->staging)
        return true;
    pthread_mutex_unlock(&gpu->staging_lock);
    return false;
}

/* The pieces are dealt to the lanes in turn. */
typedef struct transfer {
    pxf_gpu *gpu;
    const pxf_image *host, *resident;
    bool uploads;
    void *stream;
    int64_t pixels, piece_pixels;
} transfer;

/* A lane's piece of this turn. Past the image's end it has no pixels. */
typedef struct piece {
    int64_t first, count;
    char *memory;
    void **event;
} piece;

static piece piece_of(const transfer *t, int64_t index, int64_t turn) {
    lane *own = &t->gpu->staging->lanes[index];
    const int64_t first = (turn * t->gpu->staging->lane_count + index) * t->piece_pixels;
    return (piece){first, pxf_max(pxf_min(t->piece_pixels, t->pixels - first), 0), own->pieces[turn % LANE_PIECES],
                   &own->events[turn % LANE_PIECES]};
}

static pxf_status start_copy(const transfer *t, piece p, pxf_error *error) {
    if (!p.count)
        return PXF_OK;
    const pxf_gpu_driver *driver = t->gpu->driver;
    const int64_t pixel_bytes = pxf_pixel_bytes(&t->host->shape), offset = t->resident->offset + p.first * pixel_bytes;
    const size_t bytes = (size_t)(p.count * pixel_bytes);
    PXF_TRY(t->uploads ? driver->start_upload(t->gpu, p.memory, t->resident->data, offset, bytes, t->stream, error)
                       : driver->start_download(t->gpu, p.memory, t->resident->data, offset, bytes, t->stream, error));
    return driver->record_event(t->gpu, p.event, t->stream, error);
}

static pxf_status upload_lane(const transfer *t, int64_t index, pxf_error *error) {
    piece p;
    for (int64_t turn = 0; (p = piece_of(t, index, turn)).count; turn++) {
        if (turn >= LANE_PIECES)
            PXF_TRY(t->gpu->driver->wait_for_event(t->gpu, *p.event, error));
        pxf_image_gather(t->host, p.first, p.count, p.memory);
        PXF_TRY(start_copy(t, p, error));
    }
    return PXF_OK;
}

static pxf_status download_lane(const transfer *t, int64_t index, pxf_error *error) {
    PXF_TRY(start_copy(t, piece_of(t, index, 0), error));
    piece p;
    for (int64_t turn = 0; (p = piece_of(t, index, turn)).count; turn++) {
        PXF_TRY(start_copy(t, piece_of(t, index, turn + 1), error));
        PXF_TRY(t->gpu->driver->wait_for_event(t->gpu, *p.event, error));
        pxf_image_scatter(t->host, p.first, p.count, p.memory);
    }
    return PXF_OK;
}

static void run_lane(void *context, int64_t index, int32_t slot) {
    (void)slot;
    const transfer *t = context;
    lane *own = &t->gpu->staging->lanes[index];
    own->status = (t->uploads ? upload_lane : download_lane)(t, index, &own->failure);
}

pxf_status pxf_gpu_transfer_staged(pxf_gpu *gpu, const pxf_image *from, const pxf_image *to, void *stream,
                                   pxf_error *error) {
    const struct pxf_gpu_staging *staging = gpu->staging;
    const bool uploads = from->memory == PXF_MEMORY_HOST;
    const pxf_shape *shape = uploads ? &from->shape : &to->shape;
    transfer t = {.gpu = gpu,
                  .host = uploads ? from : to,
                  .resident = uploads ? to : from,
                  .uploads = uploads,
                  .stream = stream,
                  .pixels = shape->width * shape->height * shape->batch,
                  .piece_pixels = PIECE_BYTES / pxf_pixel_bytes(shape)};
    /* CUDA's per-thread stream is another one on each of the pool's threads. So the copies are ordered against the
     * caller's work by waiting, before them here and after them below. */
    pxf_status status = gpu->driver->synchronize(gpu, stream, error);
    if (status == PXF_OK)
        pxf_pool_run(staging->pool, staging->lane_count, run_lane, &t);
    for (const lane *l = staging->lanes; l < staging->lanes + staging->lane_count; l++) {
        if (status == PXF_OK && l->status != PXF_OK)
            status = pxf_fail(error, l->status, "%s", l->failure.message);
        for (int k = 0; k < LANE_PIECES && l->events[k]; k++) {
            const pxf_status waited = gpu->driver->wait_for_event(gpu, l->events[k], status == PXF_OK ? error : NULL);
            status = status == PXF_OK ? waited : status;
        }
    }
    pthread_mutex_unlock(&gpu->staging_lock);
    return status;
}
