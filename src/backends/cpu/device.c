/* The CPU as a device. */
#include "backends/cpu/device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "backends/cpu/instruction_set.h"
#include "core/clock.h"
#include "core/error.h"
#include "core/interrupt.h"
#include "core/memory.h"
#include "core/processors.h"

enum {
    /* Copying less than this is not worth waking a thread. */
    COPY_TASK_BYTES = 256 << 10
};

static void close_device(pxf_device *device) {
    pxf_pool_destroy(((pxf_cpu_device *)device)->pool);
    free(device);
}

static pxf_status allocate(pxf_device *device, size_t bytes, void **data, pxf_error *error) {
    (void)device;
    return pxf_alloc_pixels(bytes, "an image", data, error);
}

static void deallocate(pxf_device *device, void *data) {
    (void)device;
    free(data);
}

typedef struct copy_job {
    pxf_point_kernel kernel;
    char *to;
    const char *from;
    int64_t bytes;
} copy_job;

static void copy_share(void *context, int64_t task, int32_t slot) {
    (void)slot;
    const copy_job *job = context;
    const int64_t first = task * COPY_TASK_BYTES;
    const pxf_operands operands = {.values = {job->from + first}, .streams = job->bytes >= PXF_LARGE_IMAGE_BYTES};
    job->kernel(job->to + first, &operands, pxf_min(COPY_TASK_BYTES, job->bytes - first));
}

/* Benchmarks hold filters against this, so it has the same threads and streaming stores as they do. */
static pxf_status copy(pxf_device *device, const pxf_image *from, const pxf_image *to, pxf_error *error) {
    if (!pxf_image_gapless(from) || !pxf_image_gapless(to)) {
        pxf_image_copy_host(from, to);
        return PXF_OK;
    }
    const pxf_cpu_device *self = (const pxf_cpu_device *)device;
    copy_job job = {self->kernels.copy[PXF_U8], pxf_image_row(to, 0, 0), pxf_image_row(from, 0, 0),
                    (int64_t)pxf_shape_bytes(&from->shape)};
    pxf_pool_run_in_shares(self->pool, pxf_divide_up(job.bytes, COPY_TASK_BYTES), copy_share, &job);
    return pxf_check_interrupt(error);
}

static pxf_status synchronize(pxf_device *device, void *stream, pxf_error *error) {
    (void)device;
    (void)stream;
    (void)error;
    return PXF_OK;
}

static pxf_status measure(pxf_device *device, pxf_work work, void *context, double *ms, pxf_error *error) {
    (void)device;
    const double start = pxf_now_ms();
    PXF_TRY(work(context, error));
    *ms = pxf_now_ms() - start;
    return PXF_OK;
}

static const pxf_backend backend = {
    .close = close_device,
    .prepare = pxf_cpu_prepare,
    .release = pxf_cpu_release,
    .describe_pass = pxf_cpu_describe_pass,
    .scratch_bytes = pxf_cpu_scratch_bytes,
    .create_state = pxf_cpu_create_state,
    .attach = pxf_cpu_attach,
    .destroy_state = pxf_cpu_destroy_state,
    .run = pxf_cpu_run,
    .read_report = pxf_cpu_read_report,
    .allocate = allocate,
    .deallocate = deallocate,
    .copy = copy,
    .synchronize = synchronize,
    .measure = measure,
};

/* Not every architecture's /proc/cpuinfo names the model. */
static void find_model(char *model, size_t size) {
    struct utsname system;
    (void)snprintf(model, size, "%s processor", uname(&system) == 0 ? system.machine : "unknown");
    FILE *file = fopen("/proc/cpuinfo", "re");
    if (!file)
        return;
    char line[256];
    while (fgets(line, sizeof line, file)) {
        const char *value = strstr(line, ": ");
        if (value && strncmp(line, "model name", strlen("model name")) == 0) {
            (void)snprintf(model, size, "%.*s", (int)strcspn(value + 2, "\n"), value + 2);
            break;
        }
    }
    (void)fclose(file);
}

static pxf_status examine(int32_t threads, pxf_device_record *record, pxf_kernels *kernels, pxf_error *error) {
    const char *instruction_set = NULL;
    PXF_TRY(pxf_choose_kernels(getenv("PIXFUSE_CPU"), kernels, &instruction_set, error));
    const int32_t usable = pxf_usable_processors();
    *record = (pxf_device_record){.name = "cpu",
                                  .info = {.compute_units = threads > 0 && threads < usable ? threads : usable,
                                           .memory_bytes = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE),
                                           .memory = PXF_MEMORY_HOST}};
    find_model(record->model, sizeof record->model);
    (void)snprintf(record->detail, sizeof record->detail, "%s", instruction_set);
    pxf_device_record_link(record);
    return PXF_OK;
}

static pxf_status count_devices(int32_t *count, pxf_error *error) {
    (void)error;
    *count = 1;
    return PXF_OK;
}

static pxf_status describe(int32_t index, pxf_device_record *record, pxf_error *error) {
    (void)index;
    pxf_kernels kernels;
    return examine(0, record, &kernels, error);
}

static pxf_status open_device(int32_t index, int32_t threads, pxf_device **device, pxf_error *error) {
    (void)index;
    pxf_cpu_device *self = calloc(1, sizeof *self);
    if (!self)
        return pxf_fail_memory(error, "the CPU device");
    self->base.backend = &backend;
    pxf_status status = examine(threads, &self->base.record, &self->kernels, error);
    if (status == PXF_OK)
        status = pxf_pool_create(self->base.record.info.compute_units, &self->pool, error);
    if (status == PXF_OK)
        *device = &self->base;
    else
        free(self);
    return status;
}

const pxf_device_family pxf_cpu_family = {"cpu", count_devices, describe, open_device};
