/* Finding and opening devices, and memory on them. A device may be shared between threads. */
#ifndef PIXFUSE_DEVICE_H
#define PIXFUSE_DEVICE_H

#include <pixfuse/image.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct pxf_device pxf_device;
typedef struct pxf_device_list pxf_device_list;

/* Owned by the library, which may add fields at the end: use it through the pointer only. */
typedef struct pxf_device_info {
    const char *name;      /* what pxf_device_open takes: "cpu", "cuda:0", "opencl:1" */
    const char *model;     /* "NVIDIA H100 80GB HBM3" */
    const char *detail;    /* the instruction set, the compute capability or the OpenCL platform */
    const char *problem;   /* NULL, or why it cannot be used and how to fix that */
    bool is_gpu;           /* false for the CPU and for OpenCL drivers that run on it */
    int32_t compute_units; /* threads on the CPU, multiprocessors on a GPU */
    int64_t memory_bytes;
    pxf_memory memory; /* the kind that pxf_image_alloc gives */
} pxf_device_info;

/* Lists the CPU, then the CUDA devices, then the OpenCL devices. This starts the GPU drivers. A driver that is
 * missing is no error: it has no devices. */
PXF_API pxf_status pxf_device_list_create(pxf_device_list **list, pxf_error *error);
/* NULL past the end. Valid until the list is destroyed. */
PXF_API const pxf_device_info *pxf_device_list_at(const pxf_device_list *list, size_t index);
PXF_API void pxf_device_list_destroy(pxf_device_list *list);

/* Opens "cpu", "cuda", "cuda:N", "opencl", "opencl:N", or "auto": the fastest
 * usable GPU, else the CPU. Without a number it is the fastest of its kind. A named device that is missing is an error,
 * never a fallback. `threads` caps the CPU's threads; 0 takes what the process's affinity and cgroup quota allow. Close
 * a device after its plans and images. */
PXF_API pxf_status pxf_device_open(const char *name, int32_t threads, pxf_device **device, pxf_error *error);
/* Opens the context and device of the caller's in-order cl_command_queue, so that plans take the caller's cl_mem
 * buffers. The queue is retained, and is what a NULL stream then means. */
PXF_API pxf_status pxf_device_open_opencl(void *queue, pxf_device **device, pxf_error *error);
PXF_API const pxf_device_info *pxf_device_get_info(const pxf_device *device);
PXF_API void pxf_device_close(pxf_device *device);

/* Waits for the work on `stream`: a CUstream or cudaStream_t, an in-order cl_command_queue, or NULL for CUDA's
 * default stream and an OpenCL device's own queue. The CPU has nothing to wait for. */
PXF_API pxf_status pxf_device_synchronize(pxf_device *device, void *stream, pxf_error *error);

/* Allocates a gapless interleaved image in the device's own memory, or in host memory if `device` is NULL. */
PXF_API pxf_status pxf_image_alloc(pxf_device *device, const pxf_shape *shape, pxf_image *image, pxf_error *error);
/* Frees what pxf_image_alloc gave for the same device, and clears `image`. */
PXF_API void pxf_image_free(pxf_device *device, pxf_image *image);
/* Copies between two images of one shape and returns when done. Either may be in host memory, with any strides, or
 * in the device's, gapless and interleaved. `device` may be NULL if both are in host memory. */
PXF_API pxf_status pxf_image_copy(pxf_device *device, const pxf_image *from, const pxf_image *to, pxf_error *error);

#ifdef __cplusplus
}
#endif

#endif
