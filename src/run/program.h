/* A program as batches also use it. Its public calls are in <pixfuse/program.h>. */
#ifndef PXF_RUN_PROGRAM_H
#define PXF_RUN_PROGRAM_H

#include <pixfuse/program.h>

#include "plan/schedule.h"

/* With the values that have been set. */
const pxf_parameters *pxf_program_parameters(const pxf_program *program);

/* The part of pxf_program_bind that is the same on every device. It leaves the program unbound, and `*schedule` lasts
 * until the next binding. */
pxf_status pxf_program_bind_schedule(pxf_program *program, const pxf_shape *input, const pxf_meaning *meaning,
                                     const pxf_schedule **schedule, pxf_error *error);

/* An operand of one image stands for each of a batch. */
static inline pxf_image pxf_operand_for(const pxf_image *operand, int64_t batch) {
    pxf_image image = *operand;
    if (image.shape.batch != batch) {
        image.shape.batch = batch;
        image.stride_batch = 0;
    }
    return image;
}

/* The images that a run is given: these two, of which the output has been checked, and then the operands. They are the
 * program's, and last until its next call. */
pxf_status pxf_program_list_images(pxf_program *program, const pxf_image *input, const pxf_image *output,
                                   pxf_image **images, pxf_error *error);

#endif
