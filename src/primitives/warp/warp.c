#include "core/memory.h"
#include "primitives/primitive.h"
#include "primitives/warp/skew_math.h"

enum {
    /* Of a side. Up to here an affine matrix in fixed point gives positions to 1/16384 of a pixel. */
    LONGEST_AFFINE = 1 << 18,
    /* Pixels on each side of a position, for the widest filter and for rounding. */
    REACH = 3
};

static bool fits_fixed_point(const pxf_warp *warp, const pxf_shape *result) {
    bool fits = result->width <= LONGEST_AFFINE && result->height <= LONGEST_AFFINE;
    for (int axis = 0; axis < 2; axis++) {
        const double *row = warp->matrix[axis];
        fits &= fabs(row[0]) * (double)result->width + fabs(row[1]) * (double)result->height + fabs(row[2]) <
                PXF_WARP_FARTHEST / 2.0;
    }
    return fits;
}

static pxf_status create(const pxf_spec *spec, const pxf_shape *input, pxf_pass *pass, pxf_error *error) {
    (void)error;
    pxf_warp *warp = &pass->warp;
    *warp = spec->warp;
    warp->window.shape = *input;
    warp->window.width = warp->window.height = 1;
    warp->source_width = input->width;
    warp->source_height = input->height;
    warp->is_projective |= !pxf_finds_skew(pass) && !fits_fixed_point(warp, &pass->filtered);
    /* Between two pixels of -0 lies +0, and the margin must be the same wherever it is computed. */
    for (int32_t c = 0; warp->filter != PXF_WARP_NEAREST && c < input->channels; c++)
        warp->fill[c] = (float)warp->fill[c] + 0.0f;
    return PXF_OK;
}

pxf_warp_map pxf_warp_map_of(const pxf_warp *warp) {
    pxf_warp_map map = {.result_first = {(int)warp->result_x, (int)warp->result_y},
                        .source_length = {(int)warp->source_width, (int)warp->source_height},
                        .held_first = {(int)warp->source_x, (int)warp->source_y},
                        .held_length = {(int)warp->window.shape.width, (int)warp->window.shape.height}};
    const double to_first_tap = 1 - warp->filter / 2.0;
    for (int column = 0; column < 3; column++) {
        map.projective[2][column] = warp->matrix[2][column];
        for (int axis = 0; axis < 2; axis++) {
            const double entry = warp->matrix[axis][column] + to_first_tap * warp->matrix[2][column];
            map.projective[axis][column] = entry;
            map.affine[axis][column] = warp->is_projective ? 0 : llround(ldexp(entry, PXF_WARP_MATRIX_BITS));
        }
    }
    return map;
}

static bool computes_floats(const pxf_pass *pass) {
    return pass->warp.filter == PXF_WARP_CUBIC ||
           (pass->warp.filter == PXF_WARP_LINEAR && pass->filtered.type != PXF_U8);
}

static void describe(const pxf_pass *pass, pxf_text *text) {
    const int taps = (int)pass->warp.filter;
    if (pxf_finds_skew(pass))
        pxf_text_append(text, "the angle from the whole image, then ");
    if (taps == PXF_WARP_NEAREST)
        pxf_text_append(text, "the nearest pixel");
    else
        pxf_text_append(text, "%dx%d taps in %s", taps, taps, computes_floats(pass) ? "float" : "14-bit fixed point");
    pxf_text_append(text, " at %s positions", pass->warp.is_projective ? "projective" : "affine");
}

static double product(const pxf_warp *warp, int row, double x, double y) {
    return warp->matrix[row][0] * x + warp->matrix[row][1] * y + warp->matrix[row][2];
}

/* The least and the greatest position of an area, which lie at its corners. False if it touches the horizon. */
static bool find_range(const pxf_warp *warp, pxf_area area, int axis, double *least, double *most) {
    const double first_divisor = product(warp, 2, (double)area.x.first, (double)area.y.first);
    *least = INFINITY;
    *most = -INFINITY;
    for (int corner = 0; corner < 4; corner++) {
        const double x = (double)(corner % 2 ? area.x.end - 1 : area.x.first);
        const double y = (double)(corner / 2 ? area.y.end - 1 : area.y.first);
        const double divisor = product(warp, 2, x, y), position = product(warp, axis, x, y) / divisor;
        if (!(divisor * first_divisor > 0 && fabs(position) < PXF_WARP_FARTHEST))
            return false;
        *least = fmin(*least, position);
        *most = fmax(*most, position);
    }
    return true;
}

/* Whether each row of the result lies no higher in the input than the one before it, at both of its ends. */
static bool goes_down(const pxf_pass *pass) {
    const pxf_warp *warp = &pass->warp;
    double least, most;
    bool goes = find_range(warp, pxf_whole_area(&pass->filtered), 1, &least, &most);
    for (int end = 0; end < 2; end++) {
        const double x = end ? (double)pass->filtered.width - 1 : 0;
        goes &= warp->matrix[1][1] * product(warp, 2, x, 0) >= warp->matrix[2][1] * product(warp, 1, x, 0);
    }
    return goes;
}

static bool repeats_image(pxf_border border) {
    return border != PXF_BORDER_CONSTANT && border != PXF_BORDER_NEAREST;
}

static pxf_needs needs(const pxf_pass *pass) {
    const pxf_arithmetic precision = pass->warp.is_projective                        ? PXF_ARITHMETIC_DOUBLE
                                     : computes_floats(pass) || pxf_finds_skew(pass) ? PXF_ARITHMETIC_FLOAT
                                                                                     : PXF_ARITHMETIC_FIXED;
    if (pxf_finds_skew(pass))
        return (pxf_needs){PXF_ON_WHOLE_IMAGE, PXF_ROWS_IN_ANY_ORDER, .precision = precision, .reported_numbers = 1};
    const bool is_forward = goes_down(pass) && !repeats_image(pass->window.border);
    return (pxf_needs){PXF_ON_OTHER_PLACES, is_forward ? PXF_ROWS_FORWARD : PXF_ROWS_IN_ANY_ORDER,
                       .precision = precision};
}

/* Positions that are all fill read nothing, but an image cannot be empty. */
static pxf_extent inputs_of(const pxf_warp *warp, pxf_area wanted, int axis, int64_t length) {
    const pxf_border border = warp->window.border;
    double least, most;
    if (!find_range(warp, wanted, axis, &least, &most))
        return (pxf_extent){0, length};
    int64_t first = (int64_t)floor(least) - REACH, last = (int64_t)floor(most) + REACH;
    if (repeats_image(border) && (first < 0 || last >= length)) {
        if (border == PXF_BORDER_WRAP)
            return (pxf_extent){0, length};
        /* Each edge mirrors what lies beyond it. */
        const int64_t mirrored_first = 2 * (length - 1) - last;
        last = pxf_max(last, -first);
        first = pxf_min(first, mirrored_first);
    }
    return (pxf_extent){pxf_border_index(first, length, PXF_BORDER_NEAREST),
                        pxf_border_index(last, length, PXF_BORDER_NEAREST) + 1};
}

static pxf_regions regions(const pxf_pass *pass, pxf_area wanted) {
    if (pxf_finds_skew(pass))
        return pxf_same_regions(pass, wanted);
    const pxf_warp *warp = &pass->warp;
    return (pxf_regions){
        wanted, {inputs_of(warp, wanted, 0, warp->source_width), inputs_of(warp, wanted, 1, warp->source_height)}};
}

static pxf_status cut(pxf_pass *pass, pxf_regions part, void **memory, pxf_error *error) {
    pass->warp.source_x = part.read.x.first;
    pass->warp.source_y = part.read.y.first;
    pass->warp.result_x = part.written.x.first;
    pass->warp.result_y = part.written.y.first;
    return pxf_window_cut(pass, part, memory, error);
}

static bool coordinates(const pxf_pass *pass, pxf_affine *transform) {
    const pxf_warp *warp = &pass->warp;
    const double(*m)[3] = warp->matrix, scale = m[2][2];
    *transform = PXF_IDENTITY;
    if (pxf_finds_skew(pass) || m[2][0] != 0 || m[2][1] != 0)
        return false;
    *transform = (pxf_affine){m[0][0] / scale, m[0][1] / scale, product(warp, 0, -0.5, -0.5) / scale + 0.5,
                              m[1][0] / scale, m[1][1] / scale, product(warp, 1, -0.5, -0.5) / scale + 0.5};
    return true;
}

/* All channels share a page's angle. */
static bool split_channels(pxf_pass *pass) {
    const pxf_type type = pass->window.shape.type;
    bool alike = !pxf_finds_skew(pass);
    for (int32_t c = 1; c < pass->window.shape.channels; c++)
        alike &= pxf_sample_bits(type, pass->warp.fill[c]) == pxf_sample_bits(type, pass->warp.fill[0]);
    pass->window.shape = pxf_shape_as_planes(pass->window.shape);
    return alike;
}

static pxf_cost cost(const pxf_pass *pass) {
    static const pxf_nanoseconds position = {0.4, 1e-3}, fixed_sample = {0.4, 6e-4}, float_tap = {0.35, 3e-4};
    const double samples = pxf_sample_count(&pass->filtered), taps = pass->warp.filter * pass->warp.filter;
    pxf_cost total = {.compile_ms = pxf_finds_skew(pass) ? 900 : 500};
    pxf_add_work(&total.time, position, samples / pass->filtered.channels * (pass->warp.is_projective ? 2 : 1));
    pxf_add_work(&total.time, computes_floats(pass) ? float_tap : fixed_sample,
                 samples * (computes_floats(pass) ? taps : 1));
    if (pxf_finds_skew(pass)) {
        static const pxf_nanoseconds scored_edge = {0.08, 1e-3};
        const pxf_skew_plan plan = pxf_skew_plan_of(&pass->warp);
        pxf_add_work(&total.time, fixed_sample, samples);
        pxf_add_work(&total.time, scored_edge,
                     (double)pass->filtered.batch * plan.rows * plan.columns * PXF_SKEW_ANGLES);
    }
    return total;
}

const pxf_primitive pxf_warp_primitive = {
    PXF_PRIMITIVE(create, describe, needs, regions, cut, coordinates, split_channels, cost)};
