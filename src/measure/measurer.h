/* A measurer, and what it asks of the CPU and of a GPU. */
#ifndef PXF_MEASURE_MEASURER_H
#define PXF_MEASURE_MEASURER_H

#include <pixfuse/measure.h>

#include "measure/records.h"
#include "measure/table_math.h"

/* The records of the last part, where they still are on a GPU. */
typedef struct pxf_resident_records {
    void *memory, *job;
    int64_t count;
    bool is_in_order; /* their labels count up from 1, and the GPU can make the table, for which there is room after
                         them */
} pxf_resident_records;

struct pxf_measurer {
    pxf_device *device;
    pxf_measuring how;
    pxf_shape labels, image; /* the whole of each; the image has no channels if there is none */
    bool is_volume;
    /* One for each thread of the CPU, and an object may be in several. A GPU has one for all earlier parts, and one
     * without slots for the last, once that has been fetched. */
    pxf_records *lists;
    int32_t list_count;
    pxf_resident_records resident;
};

/* Its images have been checked. Without an image, `image` repeats the labels. */
typedef struct pxf_measured_part {
    pxf_image labels, image;
    int64_t origin[3];
} pxf_measured_part;

pxf_status pxf_cpu_measure(pxf_measurer *measurer, const pxf_measured_part *part, pxf_error *error);
/* Leaves its records resident, where there are none before. */
pxf_status pxf_gpu_measure(pxf_measurer *measurer, const pxf_measured_part *part, void *stream, pxf_error *error);
/* These two do nothing if none are resident. The first moves them to the last list. */
pxf_status pxf_gpu_fetch_records(pxf_measurer *measurer, pxf_error *error);
void pxf_gpu_free_records(pxf_measurer *measurer);
/* From resident records that are in order. */
pxf_status pxf_gpu_fill_table(const pxf_measurer *measurer, const pxf_table_layout *layout, size_t columns,
                              pxf_cell *cells, pxf_error *error);

#endif
