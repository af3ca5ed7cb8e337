/* The programs around a blur or a resize of an image that has missing samples, each as one kernel. The filter takes
 * pairs of a sample times its weight and that weight, which is 0 where it is missing and else 1. */
#ifndef PXF_PRIMITIVES_POINT_CPU_VALID_MEANS_H
#define PXF_PRIMITIVES_POINT_CPU_VALID_MEANS_H

#include "backends/cpu/kernels/kernels.h"

/* The third operand of these kernels. A number that does not apply is NaN. */
typedef struct pxf_valid_terms {
    float nodata;       /* of the samples, among which a NaN is missing too */
    float least_weight; /* up to which the sample stands in for the mean */
    float result_nodata, beside_nodata;
    int32_t channels; /* of the samples */
} pxf_valid_terms;

/* By the samples' type. Plain C has none, and runs the instructions one by one. */
typedef struct pxf_valid_kernels {
    /* From samples to pairs. */
    pxf_point_kernel weigh[PXF_STORED_TYPE_COUNT];
    /* From pairs to their means, which are missing where the samples of the second operand are. */
    pxf_point_kernel divide[PXF_STORED_TYPE_COUNT];
} pxf_valid_kernels;

PXF_DECLARE_KERNELS(valid)

/* The kernel that does all of a program, or NULL. */
pxf_point_kernel pxf_find_valid_idiom(const pxf_point_program *program, const pxf_shape sources[],
                                      const pxf_kernels *kernels, pxf_valid_terms *terms);
/* The kernel that gives an instruction's value straight from two sources of one band, or NULL. */
pxf_point_kernel pxf_find_valid_mean(const pxf_point_program *program, int32_t index, const pxf_shape sources[],
                                     const pxf_kernels *kernels, pxf_valid_terms *terms);

#endif
