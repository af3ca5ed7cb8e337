/* The worst error of weighted sums in float and double, and the choice between the two. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "core/error.h"
#include "core/number.h"
#include "primitives/error_bounds.h"

/* Each step rounds by at most `unit` of its partial sum, and each weight is off by its rounding to float, or by what
 * computing it in double has cost. */
double pxf_chain_error(const pxf_exact_taps *kernel, pxf_interval value, double start, pxf_arithmetic arithmetic) {
    const bool single = arithmetic == PXF_ARITHMETIC_FLOAT;
    const double unit = (single ? FLT_EPSILON : DBL_EPSILON) / 2;
    pxf_interval sum = {0, 0}, weight_error = {0, 0};
    double partial_sums = start;
    for (int32_t i = 0; i < kernel->count; i++) {
        const double exact = kernel->weights[i], used = single ? (float)exact : exact;
        pxf_interval_add(&sum, used, value);
        pxf_interval_add(&weight_error, used - exact, value);
        partial_sums += used == 0 ? 0 : start + pxf_interval_reach(sum);
    }
    const double computing = 2 * DBL_EPSILON * pxf_taps_gain(kernel) * pxf_interval_reach(value);
    return unit * partial_sums / (1 - unit * (kernel->count + 1)) + pxf_interval_reach(weight_error) + computing;
}

/* On f32 the unit is the largest magnitude among inputs and results, which no offset can exceed by more than the gain.
 */
double pxf_offset_size(const pxf_linear_filter *filter, pxf_type type, double gain) {
    return type == PXF_F32 && filter->offset != 0 ? 1 + gain : fabs(filter->offset) / pxf_type_max(type);
}

/* Weights so small that float would lose them can still give results that it holds. */
static bool fits_float(const pxf_linear_filter *filter) {
    const double gain = pxf_taps_gain(&filter->column);
    return (gain == 0 || gain > 0x1p-80) && fabs(filter->offset) <= FLT_MAX;
}

pxf_status pxf_choose_floating(const pxf_linear_filter *filter, pxf_type type, pxf_error_bound *worst_error,
                               pxf_arithmetic *arithmetic, double *bound, pxf_error *error) {
    *arithmetic = PXF_ARITHMETIC_FLOAT;
    *bound = worst_error(filter, type, *arithmetic);
    if (!(*bound <= filter->tolerance) || !fits_float(filter)) {
        *arithmetic = PXF_ARITHMETIC_DOUBLE;
        *bound = worst_error(filter, type, *arithmetic);
    }
    if (!(*bound <= filter->tolerance))
        return pxf_fail(error, PXF_ERROR_PIPELINE,
                        "the weights or the offset are too large for an accurate result; scale them down");
    return PXF_OK;
}

void pxf_copy_weights(const pxf_exact_taps *kernel, pxf_arithmetic arithmetic, void *weights) {
    for (int32_t i = 0; i < kernel->count; i++) {
        if (arithmetic == PXF_ARITHMETIC_FLOAT)
            ((float *)weights)[i] = (float)kernel->weights[i];
        else
            ((double *)weights)[i] = kernel->weights[i];
    }
}

const char *pxf_arithmetic_name(pxf_arithmetic arithmetic) {
    static const char *const names[] = {[PXF_ARITHMETIC_FIXED] = "16-bit fixed point",
                                        [PXF_ARITHMETIC_FLOAT] = "float",
                                        [PXF_ARITHMETIC_DOUBLE] = "double"};
    return names[arithmetic];
}

void pxf_describe_error(pxf_type type, double bound, pxf_text *text) {
    if (type == PXF_F32)
        pxf_text_append(text, "worst relative error %s", pxf_number_rounded(bound, 2).chars);
    else
        pxf_text_append(text, "worst error %s levels", pxf_number_rounded(0.5 + bound * pxf_type_max(type), 2).chars);
}

void pxf_describe_arithmetic(const pxf_window *window, pxf_arithmetic arithmetic, double bound, pxf_text *text) {
    pxf_text_append(text, "%dx%d taps in %s, ", window->width, window->height, pxf_arithmetic_name(arithmetic));
    if (arithmetic == PXF_ARITHMETIC_DOUBLE)
        bound += FLT_EPSILON / 2; /* the sum is rounded to float */
    pxf_describe_error(window->shape.type, bound, text);
}

pxf_nanoseconds pxf_tap_time(pxf_arithmetic arithmetic) {
    static const pxf_nanoseconds times[] = {[PXF_ARITHMETIC_FIXED] = {0.018, 6e-5},
                                            [PXF_ARITHMETIC_FLOAT] = {0.04, 1.2e-4},
                                            [PXF_ARITHMETIC_DOUBLE] = {0.08, 1.5e-4}};
    return times[arithmetic];
}

void pxf_linear_filter_release(pxf_linear_filter *filter) {
    free(filter->row.weights);
    free(filter->column.weights);
    free(filter->slices.weights);
    free(filter->matrix);
    filter->row.weights = filter->column.weights = filter->slices.weights = filter->matrix = NULL;
}

void pxf_release_linear_spec(pxf_spec *spec) {
    pxf_linear_filter_release(&spec->linear);
}
