/* Distances are whole numbers here, in units of 1 / (2 * to) of an input pixel, so the ends of a reach are exact. */
#include "primitives/resample/scaling_weights.h"

#include <math.h>
#include <stdlib.h>

#include "core/error.h"
#include "core/memory.h"

typedef struct ratio {
    pxf_scaling_filter filter;
    int64_t from, to;
} ratio;

/* The distance at which weights end. */
static int64_t support_of(const ratio *r) {
    static const int64_t lobes[] = {[PXF_SCALING_LANCZOS] = 3, [PXF_SCALING_CUBIC] = 2, [PXF_SCALING_LINEAR] = 1};
    if (r->from == r->to || r->filter == PXF_SCALING_AREA)
        return r->from + r->to;
    return 2 * lobes[r->filter] * pxf_max(r->from, r->to);
}

static pxf_reach reach_of(const ratio *r, int64_t position) {
    const int64_t centre = (2 * position + 1) * r->from, support = support_of(r);
    const int64_t first = pxf_max(centre - support + r->to, 0) / (2 * r->to);
    const int64_t end = pxf_min((centre + support + r->to - 1) / (2 * r->to), r->from);
    return (pxf_reach){(int32_t)first, (int32_t)(end - first)};
}

static double lanczos(double t) {
    if (t == floor(t))
        return t == 0;
    /* sin(3a) from sin(a) saves a call. */
    const double angle = 3.14159265358979323846 * t / 3, sine = sin(angle);
    return sine * sine * (3 - 4 * sine * sine) / (3 * angle * angle);
}

static double cubic(double t) {
    return t < 1 ? (1.5 * t - 2.5) * t * t + 1 : ((2.5 - 0.5 * t) * t - 4) * t + 2;
}

static double weight_at(const ratio *r, int64_t distance) {
    if (r->filter == PXF_SCALING_AREA)
        return (double)pxf_min(2 * pxf_min(r->from, r->to), r->from + r->to - distance);
    const double t = (double)distance / (double)(2 * pxf_max(r->from, r->to));
    if (r->filter == PXF_SCALING_LINEAR)
        return 1 - t;
    return r->filter == PXF_SCALING_CUBIC ? cubic(t) : lanczos(t);
}

static void weigh(const ratio *r, int64_t position, pxf_reach reach, double *weights) {
    double sum = 0;
    for (int32_t k = 0; k < reach.count; k++) {
        weights[k] = weight_at(r, llabs((2 * (int64_t)(reach.first + k) + 1) * r->to - (2 * position + 1) * r->from));
        sum += weights[k];
    }
    for (int32_t k = 0; k < reach.count; k++)
        weights[k] /= sum;
}

pxf_status pxf_scaling_weights(pxf_scaling_filter filter, int64_t from, int64_t to, pxf_resample_axis *table,
                               pxf_error *error) {
    const ratio r = {filter, from, to};
    *table = (pxf_resample_axis){.arithmetic = PXF_ARITHMETIC_DOUBLE, .positions = (int32_t)to, .pitch = 2};
    for (int64_t p = 0; p < to; p++)
        table->pitch = (int32_t)pxf_max(table->pitch, pxf_round_up(reach_of(&r, p).count, 2));
    PXF_TRY(pxf_resample_axis_allocate(table, error));
    for (int64_t p = 0; p < to; p++) {
        table->reaches[p] = reach_of(&r, p);
        weigh(&r, p, table->reaches[p], (double *)table->weights + p * table->pitch);
    }
    return PXF_OK;
}

pxf_status pxf_resample_axis_allocate(pxf_resample_axis *table, pxf_error *error) {
    table->reaches = calloc((size_t)table->positions, sizeof *table->reaches);
    table->weights = calloc((size_t)table->positions, (size_t)table->pitch * pxf_arithmetic_size(table->arithmetic));
    return table->reaches && table->weights ? PXF_OK : pxf_fail_memory(error, "the weights of a resize");
}

void pxf_resample_axis_release(pxf_resample_axis *table) {
    free(table->reaches);
    free(table->weights);
}

int64_t pxf_resample_widest_reach(const pxf_resample_axis *axis, int64_t count) {
    int64_t widest = 0;
    for (int64_t p = 0; p < axis->positions; p += count)
        widest = pxf_max(widest, pxf_resample_reach(axis, p, pxf_min(count, axis->positions - p)).count);
    return widest;
}
