/* Running a schedule on planar images one channel at a time, as if each were gray, which spares interleaving them. */
#ifndef PXF_CPU_PLANES_H
#define PXF_CPU_PLANES_H

#include "plan/planes.h"

/* Gives the schedule for one channel. It has no passes unless there are several channels and all are treated alike and
 * apart. It refers to the programs and weights of `whole`. Free it even if this fails. */
pxf_status pxf_plane_schedule_init(pxf_schedule *plane, const pxf_schedule *whole, pxf_error *error);

static inline bool pxf_has_planes(const pxf_image *image) {
    return image->stride_x == (int64_t)pxf_type_size(image->shape.type);
}

pxf_image pxf_plane_of(const pxf_image *image, int32_t channel);

#endif
