/* From the geometry nodes to their primitives. docs/arithmetic.md derives the bounds of a resample. */
#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "core/memory.h"
#include "plan/arithmetic.h"
#include "plan/scaling_weights.h"

enum {
    /* No position's weights have magnitudes that sum to 4, so with this scale a sum of u8 stays within 32 bits. */
    MAX_SHIFT = 21
};

/* All of an axis, whatever part of it the result keeps: merging a crop must not change the arithmetic. */
typedef struct exact_axis {
    pxf_resample_axis table;
    double gain; /* the greatest sum of a position's magnitudes */
    int shift;   /* FIXED: weights are scaled by 2^shift */
} exact_axis;

static pxf_kernel kernel_at(const exact_axis *axis, int64_t position) {
    return (pxf_kernel){(double *)axis->table.weights + position * axis->table.pitch,
                        axis->table.reaches[position].count, 0};
}

static pxf_status tabulate(pxf_scaling_filter filter, const pxf_scaling_axis *wanted, exact_axis *axis,
                           pxf_error *error) {
    PXF_TRY(pxf_scaling_weights(filter, wanted->from, wanted->to, &axis->table, error));
    double largest = 0;
    for (int64_t p = 0; p < wanted->to; p++) {
        const pxf_kernel kernel = kernel_at(axis, p);
        axis->gain = fmax(axis->gain, pxf_kernel_gain(&kernel));
        for (int32_t k = 0; k < kernel.count; k++)
            largest = fmax(largest, fabs(kernel.weights[k]));
    }
    axis->shift = MAX_SHIFT;
    while (ldexp(largest, axis->shift) > INT16_MAX - 1)
        axis->shift--;
    return PXF_OK;
}

/* Rounds the running sum rather than each weight, so that they add up to exactly 2^shift. Gives the worst error on
 * samples from 0 to 1. `weights` may be NULL. */
static double quantise(const pxf_kernel *kernel, int shift, int16_t *weights) {
    const double scale = ldexp(1, shift);
    double exact_sum = 0, sum = 0;
    pxf_range error = {0, 0};
    for (int32_t k = 0; k < kernel->count; k++) {
        exact_sum += kernel->weights[k] * scale;
        const double weight = floor(exact_sum + 0.5) - sum;
        sum += weight;
        pxf_range_add(&error, weight / scale - kernel->weights[k], (pxf_range){0, 1});
        if (weights)
            weights[k] = (int16_t)weight;
    }
    return pxf_range_reach(error);
}

/* The worst error of the axis's float, for inputs within `value`. */
static double axis_error(const exact_axis *axis, pxf_arithmetic arithmetic, pxf_range value) {
    double worst = 0;
    for (int64_t p = 0; p < axis->table.positions; p++) {
        const pxf_kernel kernel = kernel_at(axis, p);
        worst = fmax(worst, arithmetic == PXF_ARITHMETIC_FIXED ? quantise(&kernel, axis->shift, NULL)
                                                               : pxf_chain_error(&kernel, value, 0, arithmetic));
    }
    return worst + (arithmetic == PXF_ARITHMETIC_FLOAT ? 0 : FLT_EPSILON / 2 * axis->gain * pxf_range_reach(value));
}

/* Takes the cheapest pair that keeps the promise, and gives its error. Double in both always does. */
static double choose(const exact_axis *column, const exact_axis *row, double tolerance, pxf_resample *resample) {
    const pxf_type type = resample->window.shape.type;
    const pxf_range sample = pxf_sample_range(type);
    const double overshoot = (column->gain - 1) / 2 * (sample.high - sample.low);
    for (pxf_arithmetic first = type == PXF_U8 ? PXF_ARITHMETIC_FIXED : PXF_ARITHMETIC_FLOAT;; first++) {
        const double allowed =
            first == PXF_ARITHMETIC_FIXED ? PXF_FIXED_POINT_LEVELS / pxf_type_max(PXF_U8) : tolerance;
        const double column_error = axis_error(column, first, sample), slack = overshoot + column_error;
        for (pxf_arithmetic second = PXF_ARITHMETIC_FLOAT; second <= PXF_ARITHMETIC_DOUBLE; second++) {
            const double bound = column_error * row->gain +
                                 axis_error(row, second, (pxf_range){sample.low - slack, sample.high + slack});
            resample->column.arithmetic = first;
            resample->row.arithmetic = second;
            if (bound <= allowed || (first == PXF_ARITHMETIC_DOUBLE && second == PXF_ARITHMETIC_DOUBLE))
                return bound;
        }
    }
}

/* Fills `kept`, which has its arithmetic, with `positions` of the axis. Floating weights are multiplied by `scale`. */
static pxf_status keep(const exact_axis *axis, const pxf_scaling_axis *wanted, int64_t positions, double scale,
                       pxf_resample_axis *kept, pxf_error *error) {
    kept->positions = (int32_t)positions;
    kept->pitch = axis->table.pitch;
    PXF_TRY(pxf_resample_axis_allocate(kept, error));
    for (int64_t p = 0; p < positions; p++) {
        const pxf_kernel kernel = kernel_at(axis, wanted->skipped + p);
        kept->reaches[p] = axis->table.reaches[wanted->skipped + p];
        kept->reaches[p].first += (int32_t)wanted->origin;
        if (kept->arithmetic == PXF_ARITHMETIC_FIXED) {
            quantise(&kernel, axis->shift, (int16_t *)kept->weights + p * kept->pitch);
            continue;
        }
        for (int32_t k = 0; k < kernel.count; k++) {
            const double weight = kernel.weights[k] * scale + 0.0; /* turns -0 into +0 */
            if (kept->arithmetic == PXF_ARITHMETIC_FLOAT)
                ((float *)kept->weights)[p * kept->pitch + k] = (float)weight + 0.0f;
            else
                ((double *)kept->weights)[p * kept->pitch + k] = weight;
        }
    }
    return PXF_OK;
}

static void describe_resample(const pxf_resample *resample, double bound, pxf_text *text) {
    pxf_text_append(text, "%" PRId64 " taps down in %s and %" PRId64 " across in %s, ",
                    pxf_resample_widest_reach(&resample->column, 1), pxf_arithmetic_name(resample->column.arithmetic),
                    pxf_resample_widest_reach(&resample->row, 1), pxf_arithmetic_name(resample->row.arithmetic));
    pxf_describe_error(resample->window.shape.type, bound, text);
}

static pxf_status fill_resample(const pxf_node *node, exact_axis *column, exact_axis *row, pxf_resample *resample,
                                pxf_text *description, pxf_error *error) {
    const pxf_scaling *scaling = &node->scaling;
    PXF_TRY(tabulate(scaling->filter, &scaling->y, column, error));
    PXF_TRY(tabulate(scaling->filter, &scaling->x, row, error));
    const double bound = choose(column, row, scaling->tolerance, resample);
    const double unscale = resample->column.arithmetic == PXF_ARITHMETIC_FIXED ? ldexp(1, -column->shift) : 1;
    PXF_TRY(keep(column, &scaling->y, node->shape.height, 1, &resample->column, error));
    PXF_TRY(keep(row, &scaling->x, node->shape.width, unscale, &resample->row, error));
    describe_resample(resample, bound, description);
    return PXF_OK;
}

static pxf_status create_resample(const pxf_graph *graph, const pxf_node *node, pxf_pass *pass,
                                  pxf_primitive_notes *notes, pxf_error *error) {
    pass->resample = (pxf_resample){.window = {graph->nodes[node->inputs[0]].shape, .width = 1, .height = 1}};
    notes->whole_image = true;
    exact_axis column = {0}, row = {0};
    const pxf_status status = fill_resample(node, &column, &row, &pass->resample, &notes->description, error);
    pxf_resample_axis_release(&column.table);
    pxf_resample_axis_release(&row.table);
    return status;
}

static void release_resample(pxf_pass *pass) {
    pxf_resample_axis_release(&pass->resample.column);
    pxf_resample_axis_release(&pass->resample.row);
}

static pxf_status create_remap(const pxf_graph *graph, const pxf_node *node, pxf_pass *pass, pxf_primitive_notes *notes,
                               pxf_error *error) {
    (void)error;
    pass->remap = node->remap;
    pass->remap.window.shape = graph->nodes[node->inputs[0]].shape;
    pass->remap.window.width = pass->remap.window.height = 1;
    notes->whole_image = true;
    pxf_text_append(&notes->description, "pixels moved exactly");
    return PXF_OK;
}

const pxf_primitive pxf_resample_primitive = {PXF_PASS_RESAMPLE, create_resample, release_resample};
const pxf_primitive pxf_remap_primitive = {PXF_PASS_REMAP, create_remap, NULL};
