/* What the files of a wave share. */
#ifndef PXF_BACKENDS_GPU_RAGGED_WAVE_PARTS_H
#define PXF_BACKENDS_GPU_RAGGED_WAVE_PARTS_H

#include <stdatomic.h>

#include "backends/gpu/enqueue.h"
#include "backends/gpu/kernels/ragged.h"
#include "backends/gpu/ragged/kernels.h"
#include "backends/gpu/ragged/wave.h"

enum {
    PXF_WAVE_ALIGNMENT = 256,
    /* Pinning takes about a millisecond for each 4 MB, and a wave has two tables. */
    PXF_WAVE_PINNED_BYTES = 256 << 20,
    /* It takes no more than a quarter of what the device has free, either. */
    PXF_WAVE_DEVICE_MEBIBYTES = 2048,
    /* A launch is cut where it would have more blocks than this that only return, since that takes as long as another.
     */
    PXF_WAVE_IDLE_BLOCKS = 1 << 16
};

/* Where an image lies. The wave has a block of device memory for each of the first three. */
typedef enum pxf_wave_area {
    PXF_IN_TABLE,
    PXF_IN_SCRATCH,
    PXF_IN_RESULTS, /* of members whose output is in host memory */
    PXF_WAVE_BLOCKS,
    PXF_IN_CALLERS = PXF_WAVE_BLOCKS
} pxf_wave_area;

typedef struct pxf_wave_place {
    pxf_wave_area area;
    void *memory; /* for PXF_IN_CALLERS; for the rest only once the wave is enqueued */
    int64_t at;
} pxf_wave_place;

/* One launch of one member. */
typedef struct pxf_wave_step {
    int32_t number; /* among the member's */
    void *kernel;
    int32_t threads, sized_local_bytes;
    uint32_t blocks;
    pxf_wave_place buffers[PXF_CONSTANTS_PARAMETER];
    int64_t constants_at, arguments_at;
} pxf_wave_step;

typedef struct pxf_wave_member {
    pxf_wave_step *steps;
    int32_t step_count, step_room; /* an empty entry has no steps */
    pxf_wave_place *places;        /* of its given images, and then of its recipe's slots */
    int32_t place_room;
    int64_t result_at;
} pxf_wave_member;

/* In bytes. */
typedef struct pxf_wave_amount {
    int64_t areas[PXF_WAVE_BLOCKS];
    int64_t descriptors;
} pxf_wave_amount;

/* One of the two tables on the host, so that one can be filled while the other is uploaded. */
typedef struct pxf_host_table {
    pxf_pinned memory;
    void *event; /* after the last wave that used it, or NULL */
} pxf_host_table;

struct pxf_wave {
    pxf_gpu *gpu;
    int64_t pinned_limit, device_limit;
    pxf_ragged_kernels kernels;

    pxf_host_table tables[2];
    int32_t turn;
    int64_t table_bytes; /* of each */
    pxf_pinned results;
    int64_t result_bytes;
    pxf_gpu_block blocks[PXF_WAVE_BLOCKS];
    pxf_wave_step **order;
    size_t order_room;

    pthread_mutex_t lock;          /* guards the next two */
    pxf_wave_amount taken, wanted; /* the second also counts members that the table was too small for */
    atomic_bool is_full;
    pxf_wave_member members[PXF_WAVE_ENTRIES];
};

static inline char *pxf_wave_table(const pxf_wave *wave) {
    return wave->tables[wave->turn].memory.data;
}

/* Descriptors come last in the table. */
static inline int64_t pxf_table_bytes_for(const pxf_wave_amount *amount) {
    return amount->areas[PXF_IN_TABLE] + amount->descriptors;
}

/* Enqueues the members' steps, after the upload of the table that describes them. */
pxf_status pxf_wave_launch(pxf_wave *wave, void *stream, pxf_error *error);

#endif
