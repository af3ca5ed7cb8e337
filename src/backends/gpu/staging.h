/* Pinned memory through which large host images cross to and from a device.
 *
 * A driver copies pageable memory through a buffer of its own, on one thread, at a fraction of the bus's rate. Here
 * each of a few threads has a lane of two pinned pieces, and fills or empties one while the other is on the bus. */
#ifndef PXF_BACKENDS_GPU_STAGING_H
#define PXF_BACKENDS_GPU_STAGING_H

#include "backends/gpu/gpu.h"

enum {
    PXF_LEAST_STAGED_BYTES = 8 << 20,
    /* Pinning the lanes takes as long as they save on about so much. So that waits until such a total has been moved.
     */
    PXF_STAGING_REPAID_BYTES = 256 << 20
};

/* Whether the caller now holds the device's staging, and must call pxf_gpu_transfer_staged. False where a plain copy
 * of this host image is as quick, or another thread holds it. */
bool pxf_gpu_take_staging(pxf_gpu *gpu, const pxf_image *host);
/* As pxf_gpu_transfer. Gives the staging back. */
pxf_status pxf_gpu_transfer_staged(pxf_gpu *gpu, const pxf_image *from, const pxf_image *to, void *stream,
                                   pxf_error *error);
void pxf_gpu_free_staging(pxf_gpu *gpu);

#endif
