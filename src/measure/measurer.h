/* A measurer, and what it asks of the CPU and of a GPU. */
#ifndef PXF_MEASURE_MEASURER_H
#define PXF_MEASURE_MEASURER_H

#include <pixfuse/measure.h>

#include "measure/records.h"

struct pxf_measurer {
    pxf_device *device;
    pxf_measuring how;
    pxf_shape labels, image; /* the whole of each; the image has no channels if there is none */
    bool is_volume;
    /* One for each thread of the CPU, or two for a GPU: all earlier parts, and the last, without slots. An object may
     * be in several. */
    pxf_records *lists;
    int32_t list_count;
};

/* Its images have been checked. Without an image, `image` repeats the labels. */
typedef struct pxf_measured_part {
    pxf_image labels, image;
    int64_t origin[3];
} pxf_measured_part;

pxf_status pxf_cpu_measure(pxf_measurer *measurer, const pxf_measured_part *part, pxf_error *error);
/* Fills `found`, which is empty, with items alone. */
pxf_status pxf_gpu_measure(pxf_device *device, const pxf_measuring *how, const pxf_measured_part *part, void *stream,
                           pxf_records *found, pxf_error *error);

#endif
