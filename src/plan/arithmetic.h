/* Choosing the cheapest arithmetic in which a filter provably keeps its promise. docs/arithmetic.md derives the bounds.
 */
#ifndef PXF_PLAN_ARITHMETIC_H
#define PXF_PLAN_ARITHMETIC_H

#include "plan/primitive.h"

/* Sets the int16_t weights, the shifts and the bias for a u8 filter whose `divide` is 1 and whose row's magnitudes sum
 * to 1 or less. The taps have their counts and room for their weights. `levels` is the worst error before the last
 * rounding, or infinity where the weights do not fit. */
pxf_status pxf_fixed_point_fit(const pxf_filter *filter, pxf_separable *separable, double *levels, pxf_error *error);

/* The least and greatest that a weighted sum can be. */
typedef struct pxf_range {
    double low, high;
} pxf_range;

static inline void pxf_range_add(pxf_range *sum, double weight, pxf_range value) {
    sum->low += weight * (weight < 0 ? value.high : value.low);
    sum->high += weight * (weight < 0 ? value.low : value.high);
}

static inline double pxf_range_reach(pxf_range range) {
    return range.high > -range.low ? range.high : -range.low;
}

static inline pxf_range pxf_kernel_range(const pxf_kernel *kernel, pxf_range value) {
    pxf_range sum = {0, 0};
    for (int32_t i = 0; i < kernel->count; i++)
        pxf_range_add(&sum, kernel->weights[i], value);
    return sum;
}

/* The sum of the weights' magnitudes. */
static inline double pxf_kernel_gain(const pxf_kernel *kernel) {
    return pxf_kernel_range(kernel, (pxf_range){-1, 1}).high;
}

#endif
