#include "plan/arithmetic.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Moves a power of two from the row to the column, along with the divisor. The row's gain then lies above 1/2 and at
 * most 1, so a middle is of the size of the samples, however the weights were written. */
static void balance(const pxf_filter *given, pxf_filter *balanced) {
    const double row_gain = pxf_kernel_gain(&given->row);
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

static double floating_error(const pxf_filter *filter, pxf_type type, pxf_arithmetic arithmetic) {
    const pxf_range sample = pxf_sample_range(type);
    const double column_gain = pxf_kernel_gain(&filter->column);
    const double start = pxf_offset_size(filter, type, column_gain * pxf_kernel_gain(&filter->row));
    const double row_error = pxf_chain_error(&filter->row, sample, 0, arithmetic);
    pxf_range middle = pxf_kernel_range(&filter->row, sample);
    middle = (pxf_range){middle.low - row_error, middle.high + row_error};
    return row_error * column_gain + pxf_chain_error(&filter->column, middle, start, arithmetic) + filter->residual;
}

static pxf_status choose_floating(const pxf_filter *filter, pxf_separable *separable, double *bound, pxf_error *error) {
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

static pxf_status choose(const pxf_filter *filter, pxf_separable *separable, double *bound, pxf_error *error) {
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
static pxf_taps allocate_taps(const pxf_kernel *kernel) {
    return (pxf_taps){kernel->count, kernel->anchor, false, calloc((size_t)kernel->count, sizeof(double))};
}

/* `bound` is the worst error before the last rounding, in the units of the filter's tolerance. */
static pxf_status create_separable(const pxf_node *node, pxf_separable *separable, double *bound, pxf_error *error) {
    const pxf_filter *given = &node->filter;
    *separable = (pxf_separable){.window = {.shape = node->shape, .border = given->border},
                                 .row = allocate_taps(&given->row),
                                 .column = allocate_taps(&given->column)};
    memcpy(separable->window.fill, given->fill, sizeof given->fill);
    pxf_filter balanced = *given;
    balanced.row.weights = calloc((size_t)given->row.count, sizeof(double));
    balanced.column.weights = calloc((size_t)given->column.count, sizeof(double));
    if (!separable->row.weights || !separable->column.weights || !balanced.row.weights || !balanced.column.weights) {
        pxf_filter_release(&balanced);
        return pxf_fail_memory(error, "a filter's weights");
    }
    balance(given, &balanced);
    const pxf_status status = choose(&balanced, separable, bound, error);
    pxf_filter_release(&balanced);
    mark_symmetry(&separable->row, pxf_arithmetic_size(separable->arithmetic));
    mark_symmetry(&separable->column, pxf_arithmetic_size(separable->arithmetic));
    pxf_separable_set_window(separable);
    return status;
}

static void release(pxf_pass *pass) {
    free(pass->separable.row.weights);
    free(pass->separable.column.weights);
}

static pxf_status create(const pxf_graph *graph, const pxf_node *node, pxf_pass *pass, pxf_primitive_notes *notes,
                         pxf_error *error) {
    (void)graph;
    double bound;
    PXF_TRY(create_separable(node, &pass->separable, &bound, error));
    pxf_describe_arithmetic(&pass->separable.window, pass->separable.arithmetic, bound, &notes->description);
    const pxf_kernel *row = &node->filter.row, *column = &node->filter.column;
    notes->halo =
        (pxf_halo){row->anchor, row->count - 1 - row->anchor, column->anchor, column->count - 1 - column->anchor};
    return PXF_OK;
}

const pxf_primitive pxf_separable_primitive = {PXF_PASS_SEPARABLE, create, release};
