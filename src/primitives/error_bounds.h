/* Choosing the cheapest arithmetic in which a filter provably keeps its promise. docs/arithmetic.md derives the bounds.
 */
#ifndef PXF_PRIMITIVES_ERROR_BOUNDS_H
#define PXF_PRIMITIVES_ERROR_BOUNDS_H

#include "core/error.h"
#include "primitives/primitive.h"

/* The error allowed to fixed point. It is tighter than the promise needs, so that results are seldom other than the
 * correctly rounded ones. */
#define PXF_FIXED_POINT_LEVELS 0.25

/* Sets the int16_t weights, the shifts and the bias for a u8 filter whose `divide` is 1 and whose row's magnitudes sum
 * to 1 or less. The taps have their counts and room for their weights. `levels` is the worst error before the last
 * rounding, or infinity where the weights do not fit. */
pxf_status pxf_fixed_point_fit(const pxf_linear_filter *filter, pxf_separable *separable, double *levels,
                               pxf_error *error);
/* The same for a matrix, whose weights are given as one kernel. */
pxf_status pxf_fixed_point_fit_matrix(const pxf_exact_taps *exact, double offset, pxf_matrix *matrix, double *levels,
                                      pxf_error *error);

/* The least and greatest that a weighted sum can be. */
typedef struct pxf_interval {
    double low, high;
} pxf_interval;

static inline void pxf_interval_add(pxf_interval *sum, double weight, pxf_interval value) {
    sum->low += weight * (weight < 0 ? value.high : value.low);
    sum->high += weight * (weight < 0 ? value.low : value.high);
}

static inline double pxf_interval_reach(pxf_interval range) {
    return range.high > -range.low ? range.high : -range.low;
}

static inline pxf_interval pxf_taps_interval(const pxf_exact_taps *kernel, pxf_interval value) {
    pxf_interval sum = {0, 0};
    for (int32_t i = 0; i < kernel->count; i++)
        pxf_interval_add(&sum, kernel->weights[i], value);
    return sum;
}

/* The sum of the weights' magnitudes. */
static inline double pxf_taps_gain(const pxf_exact_taps *kernel) {
    return pxf_taps_interval(kernel, (pxf_interval){-1, 1}).high;
}

/* Errors in float and double are in the units of a filter's tolerance, in which samples have this range. */
static inline pxf_interval pxf_sample_interval(pxf_type type) {
    return (pxf_interval){type == PXF_F32 ? -1 : 0, 1};
}

/* The most that the offset can be in those units, for weights of this gain. */
double pxf_offset_size(const pxf_linear_filter *filter, pxf_type type, double gain);
/* The worst error of a chain of fused multiply-adds that starts from up to `start`. */
double pxf_chain_error(const pxf_exact_taps *kernel, pxf_interval value, double start, pxf_arithmetic arithmetic);

typedef double pxf_error_bound(const pxf_linear_filter *filter, pxf_type type, pxf_arithmetic arithmetic);

/* Float if that keeps the tolerance, else double, for a filter whose column carries the scale of its weights. */
pxf_status pxf_choose_floating(const pxf_linear_filter *filter, pxf_type type, pxf_error_bound *worst_error,
                               pxf_arithmetic *arithmetic, double *bound, pxf_error *error);
/* As float or double. */
void pxf_copy_weights(const pxf_exact_taps *kernel, pxf_arithmetic arithmetic, void *weights);

const char *pxf_arithmetic_name(pxf_arithmetic arithmetic);
/* `bound` is the worst error before the last rounding. */
void pxf_describe_error(pxf_type type, double bound, pxf_text *text);
void pxf_describe_arithmetic(const pxf_window *window, pxf_arithmetic arithmetic, double bound, pxf_text *text);

void pxf_release_linear_spec(pxf_spec *spec);

#endif
