/* NVIDIA's run-time compiler. It needs no GPU. */
#ifndef PXF_BACKENDS_GPU_CUDA_NVRTC_H
#define PXF_BACKENDS_GPU_CUDA_NVRTC_H

#include "backends/gpu/gpu.h"

typedef struct pxf_nvrtc_target {
    int architecture;      /* 90 for compute capability 9.0 */
    bool as_ptx;           /* for a GPU that is newer than the compiler, whose driver does the rest */
    char description[160]; /* the compiler's version and options */
} pxf_nvrtc_target;

/* Finds and loads NVRTC, once: no newer a major version than `driver_major`, whose code that driver could not load.
 * Then says how it will compile for `architecture`, or what to install. */
pxf_status pxf_nvrtc_target_for(int driver_major, int architecture, pxf_nvrtc_target *target, pxf_error *error);

pxf_status pxf_nvrtc_compile(const pxf_nvrtc_target *target, const char *source, pxf_binary *binary, pxf_error *error);

#endif
