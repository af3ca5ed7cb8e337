/* The entries of a GPU's pxf_backend that keep a workspace's memory and run a recipe in it. */
#ifndef PXF_BACKENDS_GPU_WORKSPACE_H
#define PXF_BACKENDS_GPU_WORKSPACE_H

#include "backends/gpu/gpu.h"

pxf_status pxf_gpu_create_state(pxf_device *device, void **state, pxf_error *error);
pxf_status pxf_gpu_attach(void *state, const void *recipe, pxf_error *error);
void pxf_gpu_destroy_state(void *state);
pxf_status pxf_gpu_run(void *state, const pxf_image images[], void *stream, double phase_ms[PXF_PHASE_COUNT],
                       pxf_error *error);
pxf_status pxf_gpu_read_report(void *state, int32_t buffer, float *numbers, pxf_error *error);

static inline pxf_status pxf_gpu_check_resident(pxf_gpu *gpu, const pxf_image *image, const char *role,
                                                pxf_error *error) {
    return image->memory == PXF_MEMORY_HOST ? PXF_OK : gpu->driver->check_image(gpu, image, role, error);
}

#endif
