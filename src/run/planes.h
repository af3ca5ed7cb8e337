/* Running planar images as a batch of gray ones, which spares interleaving them. */
#ifndef PXF_RUN_PLANES_H
#define PXF_RUN_PLANES_H

#include "backends/backend.h"

/* A plan's schedule for one channel at a time. It borrows that schedule's weights. Start from {0}. */
typedef struct pxf_planes {
    bool is_decided; /* whether the schedule treats each channel alone and alike; it does if there is an executable */
    pxf_schedule schedule;
    void *executable, *state;
    pxf_image *images;
} pxf_planes;

/* `*suits` says whether the schedule is such, and all the images that it is given are evenly spaced planes. If so,
 * `state` is ready to run on `images`. */
pxf_status pxf_planes_prepare(pxf_planes *planes, pxf_device *device, const pxf_schedule *whole,
                              const pxf_image images[], bool *suits, pxf_error *error);
/* Keeps only the state's memory, for another schedule. */
void pxf_planes_forget(pxf_planes *planes, const pxf_backend *backend);
void pxf_planes_release(pxf_planes *planes, const pxf_backend *backend);

#endif
