#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "core/memory.h"
#include "primitives/axial/slices.h"
#include "primitives/error_bounds.h"
#include "primitives/resample/scaling_weights.h"

/* Float holds every whole number up to here. */
static const double exact_in_float = 0x1p24;

/* `exact` has a kernel of `length` for each of `positions`. */
static pxf_status keep_weights(double *exact, int32_t positions, int32_t length, double tolerance, pxf_pass *pass,
                               pxf_error *error) {
    pxf_axial *axial = &pass->axial;
    const pxf_interval sample = pxf_sample_interval(axial->window.shape.type);
    double in_float = 0, in_double = 0;
    for (int64_t p = 0; p < positions; p++) {
        const pxf_exact_taps kernel = {exact + p * length, length, 0};
        in_float = fmax(in_float, pxf_chain_error(&kernel, sample, 0, PXF_ARITHMETIC_FLOAT));
        in_double = fmax(in_double, pxf_chain_error(&kernel, sample, 0, PXF_ARITHMETIC_DOUBLE) +
                                        FLT_EPSILON / 2 * pxf_taps_gain(&kernel));
    }
    axial->arithmetic = in_float <= tolerance ? PXF_ARITHMETIC_FLOAT : PXF_ARITHMETIC_DOUBLE;
    pass->error_bound = in_float <= tolerance ? in_float : in_double;
    axial->weights = malloc((size_t)positions * (size_t)length * pxf_arithmetic_size(axial->arithmetic));
    if (!axial->weights)
        return pxf_fail_memory(error, "a filter's weights");
    pxf_copy_weights(&(pxf_exact_taps){exact, positions * length, 0}, axial->arithmetic, axial->weights);
    return PXF_OK;
}

static pxf_status pick_slices(pxf_pass *pass, pxf_error *error) {
    pxf_reach *reaches = pass->axial.reaches = malloc((size_t)pass->depth * sizeof *reaches);
    if (!reaches)
        return pxf_fail_memory(error, "the weights of a resize");
    for (int64_t z = 0; z < pass->depth; z++)
        reaches[z] = (pxf_reach){(int32_t)((2 * z + 1) * pass->source_depth / (2 * pass->depth)), 1};
    pass->axial.taps = 1;
    return PXF_OK;
}

static pxf_status weigh_slices(const pxf_axial_spec *spec, pxf_pass *pass, pxf_error *error) {
    pxf_resample_axis table;
    const pxf_scaling_axis axis = {.from = pass->source_depth, .to = pass->depth};
    pxf_status status = pxf_scaling_weights(spec->filter, &axis, &table, error);
    pass->axial.reaches = table.reaches;
    if (status == PXF_OK) {
        pass->axial.taps = (int32_t)pxf_resample_widest_reach(&table, 1);
        pass->axial.pitch = table.pitch;
        status = keep_weights(table.weights, table.positions, table.pitch, spec->tolerance, pass, error);
    }
    free(table.weights);
    return status;
}

/* Integers add up exactly, so their sum and their mean are correctly rounded. */
static void plan_projection(const pxf_axial_spec *spec, pxf_pass *pass) {
    pxf_axial *axial = &pass->axial;
    const pxf_type type = axial->window.shape.type;
    axial->taps = (int32_t)pass->source_depth;
    if (axial->operation != PXF_AXIAL_SUM)
        return;
    const bool fits = type != PXF_F32 && axial->taps * pxf_type_max(type) <= exact_in_float;
    axial->arithmetic = fits ? PXF_ARITHMETIC_FLOAT : PXF_ARITHMETIC_DOUBLE;
    axial->divisor = spec->averages ? axial->taps : 1;
    pass->error_bound = FLT_EPSILON / 2;
}

static pxf_status create(const pxf_spec *given, const pxf_shape *input, pxf_pass *pass, pxf_error *error) {
    const pxf_axial_spec *spec = &given->axial;
    pxf_axial *axial = &pass->axial;
    *axial = (pxf_axial){spec->window,     spec->operation,   spec->span,  PXF_ARITHMETIC_FIXED,
                         spec->taps.count, spec->taps.anchor, .divisor = 1};
    axial->window.shape = *input;
    axial->window.width = axial->window.height = 1;
    axial->window.anchor_x = axial->window.anchor_y = 0;
    const bool sums = spec->operation == PXF_AXIAL_SUM;
    if (spec->span == PXF_AXIAL_SCALING)
        return sums ? weigh_slices(spec, pass, error) : pick_slices(pass, error);
    if (spec->span == PXF_AXIAL_PROJECTION)
        plan_projection(spec, pass);
    else if (sums)
        return keep_weights(spec->taps.weights, 1, spec->taps.count, spec->tolerance, pass, error);
    return PXF_OK;
}

static void release_spec(pxf_spec *spec) {
    free(spec->axial.taps.weights);
}

static void release(pxf_pass *pass) {
    free(pass->axial.reaches);
    free(pass->axial.weights);
}

static void describe(const pxf_pass *pass, pxf_text *text) {
    const pxf_axial *axial = &pass->axial;
    if (axial->operation == PXF_AXIAL_SUM) {
        pxf_text_append(text, "%d taps along Z in %s, ", axial->taps, pxf_arithmetic_name(axial->arithmetic));
        pxf_describe_error(PXF_F32, pass->error_bound, text);
    } else if (axial->span == PXF_AXIAL_SCALING) {
        pxf_text_append(text, "slices moved exactly");
    } else {
        pxf_text_append(text, "%s over %d slices", axial->operation == PXF_AXIAL_GREATEST ? "maximum" : "minimum",
                        axial->taps);
    }
}

static pxf_needs needs(const pxf_pass *pass) {
    const pxf_axial *axial = &pass->axial;
    pxf_needs own = pxf_window_needs(pass, axial->arithmetic);
    own.spans_slices = true;
    if (axial->span == PXF_AXIAL_WINDOW)
        own.halo = (pxf_halo){.front = axial->anchor, .back = axial->taps - 1 - axial->anchor};
    else
        own.dependence = PXF_ON_OTHER_PLACES;
    return own;
}

static pxf_extent slices(const pxf_pass *pass, pxf_extent wanted) {
    return (pxf_extent){pxf_axial_positions(pass, wanted.first).first, pxf_axial_positions(pass, wanted.end - 1).end};
}

static pxf_cost cost(const pxf_pass *pass) {
    const pxf_axial *axial = &pass->axial;
    /* Exact weights are tabulated first. */
    pxf_cost total = {.compile_ms = 450, .table_bytes = pass->depth * axial->pitch * 2 * (int64_t)sizeof(double)};
    pxf_add_work(&total.time, pxf_tap_time(axial->arithmetic), pxf_sample_count(&pass->filtered) * axial->taps);
    return total;
}

const pxf_primitive pxf_axial_primitive = {PXF_PRIMITIVE(create, describe, needs, pxf_same_regions, pxf_window_cut,
                                                         pxf_same_coordinates, pxf_window_split_channels, cost),
                                           .slices = slices, .release_spec = release_spec, .release = release};
