/* The CPU back end: its device, and the entries of its pxf_backend that run schedules. */
#ifndef PXF_BACKENDS_CPU_DEVICE_H
#define PXF_BACKENDS_CPU_DEVICE_H

#include "backends/backend.h"
#include "backends/cpu/kernels/kernels.h"
#include "core/pool.h"

typedef struct pxf_cpu_device {
    pxf_device base;
    pxf_kernels kernels;
    pxf_pool *pool;
} pxf_cpu_device;

pxf_status pxf_cpu_prepare(pxf_device *device, const pxf_schedule *schedule, void **executable, pxf_error *error);
void pxf_cpu_release(void *executable);
void pxf_cpu_describe_pass(const void *executable, int32_t pass, pxf_text *text);
int64_t pxf_cpu_scratch_bytes(const void *executable);
pxf_status pxf_cpu_create_state(pxf_device *device, void **state, pxf_error *error);
pxf_status pxf_cpu_attach(void *state, const void *executable, pxf_error *error);
void pxf_cpu_destroy_state(void *state);
pxf_status pxf_cpu_run(void *state, const pxf_image images[], void *stream, double phase_ms[PXF_PHASE_COUNT],
                       pxf_error *error);
pxf_status pxf_cpu_read_report(void *state, int32_t buffer, float *numbers, pxf_error *error);

#endif
