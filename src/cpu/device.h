/* The CPU back end: its device, and the entries of its pxf_backend that run schedules. */
#ifndef PXF_CPU_DEVICE_H
#define PXF_CPU_DEVICE_H

#include "core/pool.h"
#include "cpu/kernels/kernels.h"
#include "plan/backend.h"

typedef struct pxf_cpu_device {
    pxf_device base;
    pxf_kernels kernels;
    pxf_pool *pool;
} pxf_cpu_device;

pxf_status pxf_cpu_prepare(pxf_device *device, const pxf_schedule *schedule, void **executable, pxf_error *error);
void pxf_cpu_release(void *executable);
const char *pxf_cpu_describe_pass(const void *executable, int32_t pass);
int64_t pxf_cpu_scratch_bytes(const void *executable);
pxf_status pxf_cpu_create_state(const void *executable, void **state, pxf_error *error);
void pxf_cpu_destroy_state(void *state);
pxf_status pxf_cpu_run(void *state, const pxf_image *input, const pxf_image *output, void *stream,
                       double phase_ms[PXF_PHASE_COUNT], pxf_error *error);
void pxf_cpu_lend(void *state, int32_t buffer, const pxf_image *image);
pxf_status pxf_cpu_read_report(void *state, int32_t buffer, float *numbers, pxf_error *error);

#endif
