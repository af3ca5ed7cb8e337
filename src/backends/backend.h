/* What a back end provides. Callers have checked every shape, image and kind of memory. */
#ifndef PXF_BACKENDS_BACKEND_H
#define PXF_BACKENDS_BACKEND_H

#include <pixfuse/plan.h>

#include "plan/schedule.h"

enum {
    PXF_PHASE_COUNT = PXF_PHASE_DOWNLOAD + 1
};

/* A pxf_device_info with room for its strings. After changing or moving one, call pxf_device_record_link. */
typedef struct pxf_device_record {
    pxf_device_info info;
    char name[24], model[128], detail[128], problem[512]; /* `problem` is empty if there is none */
    double speed; /* compute units times clock, which ranks the devices of one back end */
} pxf_device_record;

static inline void pxf_device_record_link(pxf_device_record *record) {
    record->info.name = record->name;
    record->info.model = record->model;
    record->info.detail = record->detail;
    record->info.problem = record->problem[0] ? record->problem : NULL;
}

typedef struct pxf_backend pxf_backend;

/* The first member of each back end's own device. */
struct pxf_device {
    const pxf_backend *backend;
    pxf_device_record record;
};

typedef pxf_status (*pxf_work)(void *context, pxf_error *error);

typedef struct pxf_pinned {
    void *data, *handle;
} pxf_pinned;

struct pxf_backend {
    void (*close)(pxf_device *device);

    /* An executable is the back end's immutable form of a schedule, which outlives it. Making one is cheap: whatever
     * allocates images or compiles waits for the first run. */
    pxf_status (*prepare)(pxf_device *device, const pxf_schedule *schedule, void **executable, pxf_error *error);
    void (*release)(void *executable);
    /* A few words on how the pass runs: "avx2 rows", "one kernel, on tensor cores". */
    void (*describe_pass)(const void *executable, int32_t pass, pxf_text *text);
    int64_t (*scratch_bytes)(const void *executable);

    /* A state is a workspace's memory, and may outlive the executables that it serves. */
    pxf_status (*create_state)(pxf_device *device, void **state, pxf_error *error);
    /* Makes the next runs those of `executable`. They reuse the memory that the state has, where that is enough. */
    pxf_status (*attach)(void *state, const void *executable, pxf_error *error);
    void (*destroy_state)(void *state);
    /* `images` are the schedule's first buffers: the input, the output and the operands. `phase_ms` arrives cleared.
     * Many states of one device may run at once, from different threads. */
    pxf_status (*run)(void *state, const pxf_image images[], void *stream, double phase_ms[PXF_PHASE_COUNT],
                      pxf_error *error);
    /* Copies a report's buffer, gapless, to the host. The state's last run succeeded and has finished. */
    pxf_status (*read_report)(void *state, int32_t buffer, float *numbers, pxf_error *error);

    /* Memory of the kind in the device's record. */
    pxf_status (*allocate)(pxf_device *device, size_t bytes, void **data, pxf_error *error);
    void (*deallocate)(pxf_device *device, void *data);
    /* NULL on the CPU. How many more bytes can be allocated now, however they are split into buffers. */
    int64_t (*free_bytes)(pxf_device *device);
    /* Images in device memory are gapless. If both are on a GPU the copy is only enqueued, on the NULL stream. */
    pxf_status (*copy)(pxf_device *device, const pxf_image *from, const pxf_image *to, pxf_error *error);
    pxf_status (*synchronize)(pxf_device *device, void *stream, pxf_error *error);
    /* NULL on the CPU. The first two make and end a stream beside the NULL one. The others do so for host memory that
     * the device reaches at full speed. */
    pxf_status (*create_stream)(pxf_device *device, void **stream, pxf_error *error);
    void (*destroy_stream)(pxf_device *device, void *stream);
    pxf_status (*allocate_pinned)(pxf_device *device, size_t bytes, pxf_pinned *pinned, pxf_error *error);
    void (*free_pinned)(pxf_device *device, const pxf_pinned *pinned);
    /* How long the device takes over what `work` does or enqueues on the NULL stream. May call `work` repeatedly. */
    pxf_status (*measure)(pxf_device *device, pxf_work work, void *context, double *ms, pxf_error *error);
};

/* A family of devices: "cpu", "cuda" or "opencl". */
typedef struct pxf_device_family {
    const char *name;
    /* Starts the driver. Fails, saying why, where there is no driver or no device. */
    pxf_status (*count)(int32_t *count, pxf_error *error);
    /* These take an index below the count. */
    pxf_status (*describe)(int32_t index, pxf_device_record *record, pxf_error *error);
    pxf_status (*open)(int32_t index, int32_t threads, pxf_device **device, pxf_error *error);
} pxf_device_family;

extern const pxf_device_family pxf_cpu_family, pxf_cuda_family, pxf_opencl_family;

#endif
