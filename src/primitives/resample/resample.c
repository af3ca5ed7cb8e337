/* docs/arithmetic.md derives the bounds of a resample. */
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "core/memory.h"
#include "primitives/error_bounds.h"
#include "primitives/resample/scaling_weights.h"

enum {
    /* No position's weights have magnitudes that sum to 4, so with this scale a sum of u8 stays within 32 bits. */
    MAX_SHIFT = 21,
    /* Up to here, errors of errors stay within the 1% that a rough error allows them. */
    MOST_ROUGH_TAPS = 10000
};

/* All of an axis, whatever part of it the result keeps: merging a crop must not change the arithmetic. */
typedef struct exact_axis {
    pxf_resample_axis table;
    double gain; /* the greatest sum of a position's magnitudes */
    int shift;   /* FIXED: weights are scaled by 2^shift */
} exact_axis;

static pxf_exact_taps kernel_at(const exact_axis *axis, int64_t position) {
    return (pxf_exact_taps){(double *)axis->table.weights + position * axis->table.pitch,
                            axis->table.reaches[position].count, 0};
}

/* Sets the gain and the shift. */
static inline void measure(exact_axis *axis, int32_t pitch) {
    const double *weights = axis->table.weights;
    double largest = 0, gain = 0;
    for (int64_t p = 0; p < axis->table.positions; p++) {
        double sum = 0, own = 0;
        for (int32_t k = 0; k < pitch; k++, weights++) {
            sum += fabs(*weights);
            own = fabs(*weights) > own ? fabs(*weights) : own;
        }
        gain = sum > gain ? sum : gain;
        largest = own > largest ? own : largest;
    }
    axis->gain = gain;
    axis->shift = MAX_SHIFT;
    while (largest * (1 << axis->shift) > INT16_MAX - 1)
        axis->shift--;
}

static pxf_status tabulate(pxf_scaling_filter filter, const pxf_scaling_axis *wanted, exact_axis *axis,
                           pxf_error *error) {
    PXF_TRY(pxf_scaling_weights(filter, wanted, &axis->table, error));
    PXF_WITH_PITCH(pitch, axis->table.pitch, measure(axis, pitch))
    return PXF_OK;
}

/* Rounds the running sum rather than each weight, so that they add up to exactly `scale`. */
typedef struct quantiser {
    double scale, exact_sum;
    int32_t sum;
} quantiser;

static int16_t quantise(quantiser *state, double weight) {
    state->exact_sum += weight * state->scale;
    const double raised = state->exact_sum + 0.5;
    const int32_t before = state->sum;
    state->sum = (int32_t)raised - (raised < (int32_t)raised); /* floor(), which is a call on plain x86-64 */
    return (int16_t)(state->sum - before);
}

static inline void quantise_all(const double *exact, int64_t positions, int32_t pitch, int shift, int16_t *weights) {
    for (int64_t p = 0; p < positions; p++) {
        quantiser state = {.scale = 1 << shift};
        for (int32_t k = 0; k < pitch; k++)
            weights[p * pitch + k] = quantise(&state, exact[p * pitch + k]);
    }
}

/* On samples from 0 to 1. */
static double quantising_error(const pxf_exact_taps *kernel, int shift) {
    quantiser state = {.scale = 1 << shift};
    pxf_interval error = {0, 0};
    for (int32_t k = 0; k < kernel->count; k++)
        pxf_interval_add(&error, quantise(&state, kernel->weights[k]) / state.scale - kernel->weights[k],
                         (pxf_interval){0, 1});
    return pxf_interval_reach(error);
}

/* The worst error of the axis's float, for inputs within `value`. A rough one, which is no smaller, takes every
 * rounding at its worst and looks at no weight. */
static double axis_error(const exact_axis *axis, pxf_arithmetic arithmetic, pxf_interval value, bool is_rough) {
    const double float_unit = FLT_EPSILON / 2 * axis->gain * pxf_interval_reach(value), taps = axis->table.pitch;
    const bool is_fixed = arithmetic == PXF_ARITHMETIC_FIXED;
    double worst = !is_rough ? 0 : is_fixed ? taps / 2 / (1 << axis->shift) : 1.01 * (taps + 2) * float_unit;
    for (int64_t p = 0; !is_rough && p < axis->table.positions; p++) {
        const pxf_exact_taps kernel = kernel_at(axis, p);
        worst = fmax(worst, is_fixed ? quantising_error(&kernel, axis->shift)
                                     : pxf_chain_error(&kernel, value, 0, arithmetic));
    }
    return worst + (arithmetic == PXF_ARITHMETIC_FLOAT ? 0 : float_unit);
}

/* Whether the arithmetic of the pass's two axes keeps the promise. Sets its error. */
static bool keeps_promise(const exact_axis *column, const exact_axis *row, double tolerance, bool is_rough,
                          pxf_pass *pass) {
    const pxf_arithmetic first = pass->resample.column.arithmetic, second = pass->resample.row.arithmetic;
    const pxf_interval sample = pxf_sample_interval(pass->window.shape.type);
    const double column_error = axis_error(column, first, sample, is_rough);
    const double slack = (column->gain - 1) / 2 * (sample.high - sample.low) + column_error;
    pass->error_bound = column_error * row->gain +
                        axis_error(row, second, (pxf_interval){sample.low - slack, sample.high + slack}, is_rough);
    return pass->error_bound <=
           (first == PXF_ARITHMETIC_FIXED ? PXF_FIXED_POINT_LEVELS / pxf_type_max(PXF_U8) : tolerance);
}

/* Takes the cheapest pair that keeps the promise. For most sizes the rough error shows that the first does, and double
 * in both always does. */
static void choose(const exact_axis *column, const exact_axis *row, double tolerance, pxf_pass *pass) {
    pxf_arithmetic *first = &pass->resample.column.arithmetic, *second = &pass->resample.row.arithmetic;
    *first = pass->window.shape.type == PXF_U8 ? PXF_ARITHMETIC_FIXED : PXF_ARITHMETIC_FLOAT;
    *second = PXF_ARITHMETIC_FLOAT;
    if (column->table.pitch + row->table.pitch <= MOST_ROUGH_TAPS && keeps_promise(column, row, tolerance, true, pass))
        return;
    while (!keeps_promise(column, row, tolerance, false, pass) &&
           (*first != PXF_ARITHMETIC_DOUBLE || *second != PXF_ARITHMETIC_DOUBLE)) {
        *first += *second == PXF_ARITHMETIC_DOUBLE;
        *second = *second == PXF_ARITHMETIC_DOUBLE ? PXF_ARITHMETIC_FLOAT : PXF_ARITHMETIC_DOUBLE;
    }
}

/* Fills `kept`, which has its arithmetic, with `positions` of the axis. Floating weights are multiplied by `scale`. */
static pxf_status keep(const exact_axis *axis, const pxf_scaling_axis *wanted, int64_t positions, double scale,
                       pxf_resample_axis *kept, pxf_error *error) {
    kept->positions = (int32_t)positions;
    const double parts = (double)pxf_parts_of_input(wanted);
    kept->scale = (double)wanted->from / (double)wanted->to / parts;
    kept->shift = (double)wanted->origin + wanted->lead / parts + kept->scale * (double)wanted->skipped;
    kept->pitch = axis->table.pitch;
    const int64_t count = positions * kept->pitch;
    kept->reaches = malloc((size_t)positions * sizeof *kept->reaches);
    kept->weights = malloc((size_t)count * pxf_arithmetic_size(kept->arithmetic));
    if (!kept->reaches || !kept->weights)
        return pxf_fail_memory(error, "the weights of a resize");
    const pxf_reach *reaches = axis->table.reaches + wanted->skipped;
    for (int64_t p = 0; p < positions; p++)
        kept->reaches[p] = (pxf_reach){reaches[p].first + (int32_t)wanted->origin, reaches[p].count};
    /* Adding 0 turns -0 into +0. */
    const double *exact = kernel_at(axis, wanted->skipped).weights;
    if (kept->arithmetic == PXF_ARITHMETIC_FIXED) {
        PXF_WITH_PITCH(pitch, kept->pitch, quantise_all(exact, positions, pitch, axis->shift, kept->weights))
    } else if (kept->arithmetic == PXF_ARITHMETIC_FLOAT) {
        for (int64_t i = 0; i < count; i++)
            ((float *)kept->weights)[i] = (float)(exact[i] * scale) + 0.0f;
    } else {
        for (int64_t i = 0; i < count; i++)
            ((double *)kept->weights)[i] = exact[i] * scale + 0.0;
    }
    return PXF_OK;
}

static pxf_status fill(const pxf_resample_spec *spec, exact_axis *column, exact_axis *row, pxf_pass *pass,
                       pxf_error *error) {
    pxf_resample *resample = &pass->resample;
    PXF_TRY(tabulate(spec->filter, &spec->y, column, error));
    PXF_TRY(tabulate(spec->filter, &spec->x, row, error));
    choose(column, row, spec->tolerance, pass);
    const double unscale = resample->column.arithmetic == PXF_ARITHMETIC_FIXED ? ldexp(1, -column->shift) : 1;
    PXF_TRY(keep(column, &spec->y, pass->filtered.height, 1, &resample->column, error));
    return keep(row, &spec->x, pass->filtered.width, unscale, &resample->row, error);
}

static pxf_status create(const pxf_spec *spec, const pxf_shape *input, pxf_pass *pass, pxf_error *error) {
    pass->resample = (pxf_resample){.window = {*input, .width = 1, .height = 1}};
    exact_axis column = {0}, row = {0};
    const pxf_status status = fill(&spec->resample, &column, &row, pass, error);
    pxf_resample_axis_release(&column.table);
    pxf_resample_axis_release(&row.table);
    return status;
}

static void release(pxf_pass *pass) {
    pxf_resample_axis_release(&pass->resample.column);
    pxf_resample_axis_release(&pass->resample.row);
}

static void describe(const pxf_pass *pass, pxf_text *text) {
    const pxf_resample_axis *column = &pass->resample.column, *row = &pass->resample.row;
    pxf_text_append(text, "%" PRId64 " taps down in %s and %" PRId64 " across in %s, ",
                    pxf_resample_widest_reach(column, 1), pxf_arithmetic_name(column->arithmetic),
                    pxf_resample_widest_reach(row, 1), pxf_arithmetic_name(row->arithmetic));
    pxf_describe_error(pass->window.shape.type, pass->error_bound, text);
}

static pxf_needs needs(const pxf_pass *pass) {
    const pxf_arithmetic column = pass->resample.column.arithmetic, row = pass->resample.row.arithmetic;
    return (pxf_needs){PXF_ON_OTHER_PLACES, PXF_ROWS_FORWARD, .precision = column > row ? column : row};
}

static pxf_extent inputs_of(const pxf_resample_axis *axis, pxf_extent wanted) {
    const pxf_reach reach = pxf_resample_reach(axis, wanted.first, pxf_extent_length(wanted));
    return (pxf_extent){reach.first, (int64_t)reach.first + reach.count};
}

static pxf_regions regions(const pxf_pass *pass, pxf_area wanted) {
    return (pxf_regions){wanted,
                         {inputs_of(&pass->resample.row, wanted.x), inputs_of(&pass->resample.column, wanted.y)}};
}

/* `reaches` has room for the positions that are written. */
static void cut_axis(pxf_resample_axis *axis, pxf_extent written, pxf_extent read, pxf_reach *reaches) {
    axis->positions = (int32_t)pxf_extent_length(written);
    for (int32_t i = 0; i < axis->positions; i++) {
        reaches[i] = axis->reaches[written.first + i];
        reaches[i].first -= (int32_t)read.first;
    }
    axis->reaches = reaches;
    axis->weights = (void *)pxf_resample_weights(axis, written.first);
}

static pxf_status cut(pxf_pass *pass, pxf_regions part, void **memory, pxf_error *error) {
    pxf_reach *reaches = *memory = malloc((size_t)(pass->filtered.width + pass->filtered.height) * sizeof *reaches);
    if (!reaches)
        return pxf_fail_memory(error, "a plan");
    cut_axis(&pass->resample.row, part.written.x, part.read.x, reaches);
    cut_axis(&pass->resample.column, part.written.y, part.read.y, reaches + pass->filtered.width);
    return pxf_window_cut(pass, part, memory, error);
}

static bool coordinates(const pxf_pass *pass, pxf_affine *transform) {
    const pxf_resample_axis *x = &pass->resample.row, *y = &pass->resample.column;
    *transform = (pxf_affine){.xx = x->scale, .x0 = x->shift, .yy = y->scale, .y0 = y->shift};
    return true;
}

/* With the exact weights that it is made from, and their curve, which has up to half as many. */
static int64_t axis_bytes(const pxf_resample_axis *axis) {
    const size_t weight_bytes = pxf_arithmetic_size(axis->arithmetic) + sizeof(double) * 3 / 2;
    return axis->positions * (int64_t)(2 * sizeof(pxf_reach) + (size_t)axis->pitch * weight_bytes);
}

static pxf_cost cost(const pxf_pass *pass) {
    const pxf_resample_axis *column = &pass->resample.column, *row = &pass->resample.row;
    pxf_shape intermediate = pass->filtered;
    intermediate.width = pxf_resample_reach(row, 0, row->positions).count;
    pxf_cost total = {.compile_ms = 500, .table_bytes = axis_bytes(column) + axis_bytes(row)};
    pxf_add_work(&total.time, pxf_tap_time(column->arithmetic), pxf_sample_count(&intermediate) * column->pitch);
    pxf_add_work(&total.time, pxf_tap_time(row->arithmetic), pxf_sample_count(&pass->filtered) * row->pitch);
    return total;
}

const pxf_primitive pxf_resample_primitive = {
    PXF_PRIMITIVE(create, describe, needs, regions, cut, coordinates, pxf_window_split_channels, cost),
    .release = release};
