/* Quantising a u8 filter to PXF_ARITHMETIC_FIXED, and the worst error of doing so. */
#include <math.h>
#include <stdlib.h>

#include "core/memory.h"
#include "primitives/error_bounds.h"

enum {
    MAX_SHIFT = 30
};

static const pxf_interval sample = {0, 255};

typedef struct precision {
    int spare_bits;
    int32_t most_row_shift;
} precision;

/* Fastest first. With a bit to spare in the weights and the sums the CPU can fold symmetric taps, and with a small
 * shift tensor cores need none. Each is worth this much error. */
static const precision precisions[] = {{1, PXF_BLUR_ROW_SHIFT}, {1, MAX_SHIFT}, {0, MAX_SHIFT}};
static const double levels_for_speed = 0.1;

/* How far rounding has left a weight below its exact value, in the direction that the sum has to move. */
typedef struct shortfall {
    double amount;
    int32_t tap;
} shortfall;

/* One direction of the filter: result = (sum of weight * value + bias) >> shift. */
typedef struct axis {
    const pxf_exact_taps *exact;
    int scale;          /* the exact weights are wanted times 2^scale */
    double offset;      /* in the result's units */
    pxf_interval value; /* of what the weights multiply */
    int spare_bits;
    shortfall *scratch;
    int16_t *weights;
    int32_t shift;
    double bias;
} axis;

static int largest_first(const void *left, const void *right) {
    const shortfall *a = left, *b = right;
    if (a->amount != b->amount)
        return a->amount > b->amount ? -1 : 1;
    return a->tap - b->tap;
}

static double wanted_weight(const axis *along, int32_t tap) {
    return ldexp(along->exact->weights[tap], along->scale + along->shift);
}

static bool is_mirrored(const pxf_exact_taps *kernel) {
    bool mirrored = kernel->count % 2 == 1;
    for (int32_t i = 0; mirrored && i < kernel->count / 2; i++)
        mirrored = kernel->weights[i] == kernel->weights[kernel->count - 1 - i];
    return mirrored;
}

static void nudge(axis *along, int32_t tap, int step, int32_t *missing) {
    along->weights[tap] = (int16_t)(along->weights[tap] + step);
    *missing -= step;
}

/* Adds `missing` to the weights' sum by steps of 1, where rounding came closest to taking them anyway. */
static void restore_sum(axis *along, int32_t missing) {
    const int32_t count = along->exact->count, centre = count / 2;
    const bool mirrored = is_mirrored(along->exact);
    if (mirrored && missing % 2 != 0)
        nudge(along, centre, wanted_weight(along, centre) > along->weights[centre] ? 1 : -1, &missing);
    const int step = missing > 0 ? 1 : -1;
    const int32_t candidates = mirrored ? centre : count;
    for (int32_t i = 0; i < candidates; i++)
        along->scratch[i] = (shortfall){step * (wanted_weight(along, i) - along->weights[i]), i};
    qsort(along->scratch, (size_t)candidates, sizeof *along->scratch, largest_first);
    for (int32_t i = 0; i < candidates && missing != 0; i++) {
        nudge(along, along->scratch[i].tap, step, &missing);
        if (mirrored)
            nudge(along, count - 1 - along->scratch[i].tap, step, &missing);
    }
}

/* Whether the weights fit 16 bits at the axis's shift, with room for a nudge, and their sums 32. */
static bool quantise(axis *along) {
    const int32_t count = along->exact->count;
    double missing = 0, magnitudes = 0;
    for (int32_t i = 0; i < count; i++) {
        const double wanted = wanted_weight(along, i);
        if (!(fabs(wanted) <= (INT16_MAX >> along->spare_bits) - 1))
            return false;
        along->weights[i] = (int16_t)round(wanted);
        missing += wanted - along->weights[i];
    }
    restore_sum(along, (int32_t)round(missing));
    for (int32_t i = 0; i < count; i++)
        magnitudes += abs(along->weights[i]);
    along->bias = round(ldexp(along->offset, along->shift)) + (1 << along->shift >> 1);
    return magnitudes * pxf_interval_reach(along->value) + fabs(along->bias) <= INT32_MAX >> along->spare_bits;
}

static bool fit_largest_shift(axis *along, int32_t most) {
    for (along->shift = most; along->shift >= 0; along->shift--)
        if (quantise(along))
            return true;
    return false;
}

static pxf_interval result_range(const axis *along) {
    pxf_interval sum = {along->bias, along->bias};
    for (int32_t i = 0; i < along->exact->count; i++)
        pxf_interval_add(&sum, along->weights[i], along->value);
    return (pxf_interval){floor(ldexp(sum.low, -along->shift)), floor(ldexp(sum.high, -along->shift))};
}

/* In the result's units. */
static double weight_error(const axis *along) {
    pxf_interval error = {0, 0};
    for (int32_t i = 0; i < along->exact->count; i++)
        pxf_interval_add(&error, along->weights[i] - wanted_weight(along, i), along->value);
    return ldexp(pxf_interval_reach(error), -along->shift);
}

static double offset_error(const axis *along) {
    const double offset = ldexp(along->offset, along->shift);
    return ldexp(fabs(round(offset) - offset), -along->shift);
}

static bool shift_is_exact(const axis *along) {
    bool exact = true;
    for (int32_t i = 0; exact && i < along->exact->count; i++)
        exact = along->weights[i] % (1 << along->shift) == 0;
    return exact;
}

/* The row is scaled by the largest power of two that its intermediate values leave room for. With a gain above 1/2, one
 * sign's weights sum to over 1/4, so that is at most 2^8. */
static bool fit_row(axis *row, int32_t most_shift) {
    const double reach = pxf_interval_reach(pxf_taps_interval(row->exact, sample));
    for (row->scale = 8; row->scale >= 0; row->scale--)
        if (ldexp(reach, row->scale) <= PXF_MAX_INTERMEDIATE && fit_largest_shift(row, most_shift) &&
            pxf_interval_reach(result_range(row)) <= PXF_MAX_INTERMEDIATE)
            return true;
    return false;
}

static double fit(const pxf_linear_filter *filter, pxf_separable *separable, shortfall *scratch,
                  const precision *with) {
    axis row = {.exact = &filter->row,
                .value = sample,
                .spare_bits = with->spare_bits,
                .scratch = scratch,
                .weights = separable->row.weights};
    if (!fit_row(&row, with->most_row_shift))
        return INFINITY;
    axis column = {.exact = &filter->column,
                   .scale = -row.scale,
                   .offset = filter->offset,
                   .value = result_range(&row),
                   .spare_bits = with->spare_bits,
                   .scratch = scratch,
                   .weights = separable->column.weights};
    if (!fit_largest_shift(&column, MAX_SHIFT))
        return INFINITY;
    separable->row_shift = row.shift;
    separable->column_shift = column.shift;
    separable->bias = (int32_t)column.bias;

    const double intermediate_error = weight_error(&row) + (shift_is_exact(&row) ? 0 : 0.5);
    return intermediate_error * ldexp(pxf_taps_gain(&filter->column), column.scale) + weight_error(&column) +
           offset_error(&column) + filter->residual * sample.high;
}

pxf_status pxf_fixed_point_fit(const pxf_linear_filter *filter, pxf_separable *separable, double *levels,
                               pxf_error *error) {
    shortfall *scratch = malloc(((size_t)filter->row.count + (size_t)filter->column.count) * sizeof *scratch);
    if (!scratch)
        return pxf_fail_memory(error, "a filter's weights");
    *levels = INFINITY;
    for (size_t i = 0; i < PXF_COUNT(precisions) && !(*levels <= levels_for_speed); i++)
        *levels = fit(filter, separable, scratch, &precisions[i]);
    free(scratch);
    return PXF_OK;
}

/* Takes out the powers of two that all weights share, which changes no result and lets back ends multiply bytes. */
static void lower_shift(axis *along) {
    int used_bits = 0;
    for (int32_t i = 0; i < along->exact->count; i++)
        used_bits |= abs(along->weights[i]);
    int32_t spare = 0;
    while (spare < along->shift && (used_bits >> spare) % 2 == 0)
        spare++;
    for (int32_t i = 0; i < along->exact->count; i++)
        along->weights[i] = (int16_t)(along->weights[i] / (1 << spare));
    along->shift -= spare;
    along->bias = floor(ldexp(along->bias, -spare));
}

pxf_status pxf_fixed_point_fit_matrix(const pxf_exact_taps *exact, double offset, pxf_matrix *matrix, double *levels,
                                      pxf_error *error) {
    axis all = {.exact = exact,
                .offset = offset,
                .value = sample,
                .scratch = malloc((size_t)exact->count * sizeof(shortfall)),
                .weights = matrix->weights};
    if (!all.scratch)
        return pxf_fail_memory(error, "a filter's weights");
    *levels = INFINITY;
    if (fit_largest_shift(&all, MAX_SHIFT)) {
        *levels = weight_error(&all) + offset_error(&all);
        lower_shift(&all);
        matrix->shift = all.shift;
        matrix->bias = (int32_t)all.bias;
    }
    free(all.scratch);
    return PXF_OK;
}
