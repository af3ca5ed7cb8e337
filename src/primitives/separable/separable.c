#include "primitives/error_bounds.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Moves a power of two from the row to the column, along with the divisor. The row's gain then lies above 1/2 and at
 * most 1, so an intermediate value is of the size of the samples, however the weights were written. */
static void balance(const pxf_linear_filter *given, pxf_linear_filter *balanced) {
    const double row_gain = pxf_taps_gain(&given->row);
    int row_exponent, divide_exponent;
    frexp(row_gain * (1 - 1e-9), &row_exponent); /* a blur's sum may have been rounded to just above 1 */
    const double divisor = 2 * frexp(given->divide, &divide_exponent);
    for (int32_t i = 0; i < given->row.count; i++)
        balanced->row.weights[i] = ldexp(given->row.weights[i], -row_exponent);
    for (int32_t i = 0; i < given->column.count; i++)
        balanced->column.weights[i] =
            row_gain == 0 ? 0 : ldexp(given->column.weights[i] / divisor, row_exponent - divide_exponent + 1);
    balanced->residual = given->residual / fabs(given->divide);
    balanced->divide = 1;
}

static double floating_error(const pxf_linear_filter *filter, pxf_type type, pxf_arithmetic arithmetic) {
    const pxf_interval sample = pxf_sample_interval(type);
    const double column_gain = pxf_taps_gain(&filter->column);
    const double start = pxf_offset_size(filter, type, column_gain * pxf_taps_gain(&filter->row));
    const double row_error = pxf_chain_error(&filter->row, sample, 0, arithmetic);
    pxf_interval intermediate = pxf_taps_interval(&filter->row, sample);
    intermediate = (pxf_interval){intermediate.low - row_error, intermediate.high + row_error};
    return row_error * column_gain + pxf_chain_error(&filter->column, intermediate, start, arithmetic) +
           filter->residual;
}

static pxf_status choose_floating(const pxf_linear_filter *filter, pxf_separable *separable, double *bound,
                                  pxf_error *error) {
    PXF_TRY(pxf_choose_floating(filter, separable->window.shape.type, floating_error, &separable->arithmetic, bound,
                                error));
    separable->row_shift = separable->column_shift = separable->bias = 0;
    separable->offset = filter->offset;
    pxf_copy_weights(&filter->row, separable->arithmetic, separable->row.weights);
    pxf_copy_weights(&filter->column, separable->arithmetic, separable->column.weights);
    return PXF_OK;
}

/* In integers, outer taps of 0 add nothing. Both ends go together, which keeps any symmetry. */
static void trim_zeros(pxf_taps *taps) {
    int16_t *weights = taps->weights;
    int32_t cut = 0;
    while (cut < taps->anchor && cut < taps->count - 1 - taps->anchor && !weights[cut] &&
           !weights[taps->count - 1 - cut])
        cut++;
    taps->count -= 2 * cut;
    taps->anchor -= cut;
    memmove(weights, weights + cut, (size_t)taps->count * sizeof *weights);
}

static pxf_status choose(const pxf_linear_filter *filter, pxf_separable *separable, double *bound, pxf_error *error) {
    double levels = INFINITY;
    if (separable->window.shape.type == PXF_U8)
        PXF_TRY(pxf_fixed_point_fit(filter, separable, &levels, error));
    if (!(levels <= PXF_FIXED_POINT_LEVELS))
        return choose_floating(filter, separable, bound, error);
    separable->arithmetic = PXF_ARITHMETIC_FIXED;
    *bound = levels / pxf_type_max(PXF_U8);
    trim_zeros(&separable->row);
    trim_zeros(&separable->column);
    return PXF_OK;
}

static void mark_symmetry(pxf_taps *taps, size_t size) {
    const char *weights = taps->weights;
    taps->symmetric = taps->count == 2 * taps->anchor + 1;
    for (size_t i = 0, mirror = (size_t)taps->count - 1; taps->symmetric && i < mirror; i++, mirror--)
        taps->symmetric = memcmp(weights + i * size, weights + mirror * size, size) == 0;
}

/* With room for weights of any arithmetic. */
static pxf_taps allocate_taps(const pxf_exact_taps *kernel) {
    return (pxf_taps){kernel->count, kernel->anchor, false, calloc((size_t)kernel->count, sizeof(double))};
}

static pxf_status create(const pxf_spec *spec, const pxf_shape *input, pxf_pass *pass, pxf_error *error) {
    const pxf_linear_filter *given = &spec->separable;
    pxf_separable *separable = &pass->separable;
    *separable = (pxf_separable){.window = {.shape = *input, .border = given->border},
                                 .row = allocate_taps(&given->row),
                                 .column = allocate_taps(&given->column)};
    memcpy(separable->window.fill, given->fill, sizeof given->fill);
    pxf_linear_filter balanced = *given;
    balanced.row.weights = calloc((size_t)given->row.count, sizeof(double));
    balanced.column.weights = calloc((size_t)given->column.count, sizeof(double));
    if (!separable->row.weights || !separable->column.weights || !balanced.row.weights || !balanced.column.weights) {
        pxf_linear_filter_release(&balanced);
        return pxf_fail_memory(error, "a filter's weights");
    }
    balance(given, &balanced);
    const pxf_status status = choose(&balanced, separable, &pass->error_bound, error);
    pxf_linear_filter_release(&balanced);
    mark_symmetry(&separable->row, pxf_arithmetic_size(separable->arithmetic));
    mark_symmetry(&separable->column, pxf_arithmetic_size(separable->arithmetic));
    pxf_separable_set_window(separable);
    return status;
}

static void release(pxf_pass *pass) {
    free(pass->separable.row.weights);
    free(pass->separable.column.weights);
}

static void describe(const pxf_pass *pass, pxf_text *text) {
    pxf_describe_arithmetic(&pass->window, pass->separable.arithmetic, pass->error_bound, text);
}

static pxf_needs needs(const pxf_pass *pass) {
    return pxf_window_needs(pass, pass->separable.arithmetic);
}

static pxf_cost cost(const pxf_pass *pass) {
    pxf_cost total = {.compile_ms = 750};
    pxf_add_work(&total.time, pxf_tap_time(pass->separable.arithmetic),
                 pxf_sample_count(&pass->filtered) * (pass->window.width + pass->window.height));
    return total;
}

const pxf_primitive pxf_separable_primitive = {PXF_PRIMITIVE(create, describe, needs, pxf_window_regions,
                                                             pxf_window_cut, pxf_same_coordinates,
                                                             pxf_window_split_channels, cost),
                                               .release_spec = pxf_release_linear_spec, .release = release};
