/* The OpenCL devices of all platforms, numbered as one list. */
#ifndef PXF_BACKENDS_GPU_OPENCL_DISCOVER_H
#define PXF_BACKENDS_GPU_OPENCL_DISCOVER_H

#include "backends/gpu/gpu.h"

pxf_status pxf_opencl_count(int32_t *count, pxf_error *error);
/* The cl_device_id of an index below the count. */
void *pxf_opencl_device_at(int32_t index);

void pxf_opencl_examine(void *device, pxf_device_record *record, pxf_gpu_traits *traits);
/* The size limit of one buffer, which may be as little as a quarter of the device's memory. */
int64_t pxf_opencl_largest_buffer(void *device);
/* Names the device, its driver and their versions, for the kernel cache. */
void pxf_opencl_identify(void *device, char *identity, size_t size);

#endif
