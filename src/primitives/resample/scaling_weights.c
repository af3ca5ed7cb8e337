/* Distances are whole numbers here, so the ends of a reach are exact. With the ratio from : to in its lowest terms,
 * they are in units of 1 / (2 * to) of an input pixel. */
#include "primitives/resample/scaling_weights.h"

#include <math.h>
#include <stdlib.h>

#include "core/error.h"
#include "core/memory.h"

typedef struct ratio {
    pxf_scaling_filter filter;
    int64_t from, to;
    int64_t lead; /* the distance from the first input's edge to the first position's; even */
} ratio;

static ratio lowest_terms(pxf_scaling_filter filter, const pxf_scaling_axis *axis) {
    int64_t divisor = axis->from;
    for (int64_t rest = axis->to, next; rest; divisor = rest, rest = next)
        next = divisor % rest;
    const int64_t to = axis->to / divisor;
    return (ratio){filter, axis->from / divisor, to * pxf_parts_of_input(axis), 2 * to * axis->lead};
}

/* The distance at which weights end. */
static int64_t support_of(const ratio *r) {
    static const int64_t lobes[] = {[PXF_SCALING_LANCZOS] = 3, [PXF_SCALING_CUBIC] = 2, [PXF_SCALING_LINEAR] = 1};
    if (r->from == r->to || r->filter == PXF_SCALING_AREA)
        return r->from + r->to;
    return 2 * lobes[r->filter] * pxf_max(r->from, r->to);
}

/* A quotient, rounded down, whose dividend grows by equal steps. That needs no further division. */
typedef struct quotient {
    int64_t value, rest;
} quotient;

static quotient divide(int64_t dividend, int64_t divisor) {
    const int64_t rest = pxf_index_wrap(dividend, divisor);
    return (quotient){(dividend - rest) / divisor, rest};
}

static void advance(quotient *q, quotient step, int64_t divisor) {
    const bool carries = q->rest + step.rest >= divisor;
    *q = (quotient){q->value + step.value + carries, q->rest + step.rest - carries * divisor};
}

/* Fills the table's reaches and its pitch. */
static void find_reaches(const ratio *r, int64_t inputs, pxf_resample_axis *table) {
    const int64_t unit = 2 * r->to, support = support_of(r);
    const quotient step = divide(2 * r->from, unit);
    const int64_t centre = r->lead + r->from;
    quotient low = divide(centre - support + r->to, unit), high = divide(centre + support + r->to - 1, unit);
    int64_t widest = 0;
    for (int32_t p = 0; p < table->positions; p++) {
        const int64_t first = pxf_max(low.value, 0), count = pxf_min(high.value, inputs) - first;
        table->reaches[p] = (pxf_reach){(int32_t)first, (int32_t)count};
        widest = pxf_max(widest, count);
        advance(&low, step, unit);
        advance(&high, step, unit);
    }
    table->pitch = (int32_t)pxf_round_up(widest, 2);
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

/* Every position takes `pitch` steps, since loops of changing lengths are mispredicted. `curve` has the weight of each
 * distance at half of it, and a 0 at `beyond`. */
static void fill_weights(const ratio *r, const double *curve, int64_t beyond, pxf_resample_axis *table) {
    const int32_t pitch = table->pitch;
    double *weights = table->weights;
    for (int64_t p = 0; p < table->positions; p++, weights += pitch) {
        const pxf_reach reach = table->reaches[p];
        const int64_t first = (2 * (int64_t)reach.first + 1) * r->to - (2 * p + 1) * r->from - r->lead;
        for (int32_t k = 0; k < pitch; k++)
            weights[k] = curve[pxf_max(pxf_min(llabs(first + 2 * r->to * k) / 2, beyond), beyond * (k >= reach.count))];
    }
}

/* In a sweep of its own, since loading a pair of weights that have just been stored singly would stall. */
static void normalise_weights(pxf_resample_axis *table) {
    const int32_t pitch = table->pitch;
    double *weights = table->weights;
    for (int64_t p = 0; p < table->positions; p++, weights += pitch) {
        double sum = 0;
        for (int32_t k = 0; k < pitch; k++)
            sum += weights[k];
        for (int32_t k = 0; k + 1 < pitch; k += 2) {
            weights[k] /= sum;
            weights[k + 1] /= sum;
        }
    }
}

pxf_status pxf_scaling_weights(pxf_scaling_filter filter, const pxf_scaling_axis *axis, pxf_resample_axis *table,
                               pxf_error *error) {
    const ratio r = lowest_terms(filter, axis);
    const int64_t to = axis->to;
    *table = (pxf_resample_axis){PXF_ARITHMETIC_DOUBLE, (int32_t)to, .reaches = malloc((size_t)to * sizeof(pxf_reach))};
    if (!table->reaches)
        return pxf_fail_memory(error, "the weights of a resize");
    find_reaches(&r, pxf_divide_up(axis->lead + axis->from, pxf_parts_of_input(axis)), table);
    /* All distances are odd, or all even, and each is met on both sides and at many positions. */
    const int64_t least = (r.from + r.to) % 2, count = (support_of(&r) - least + 1) / 2;
    table->weights = malloc((size_t)(to * table->pitch + count + 1) * sizeof(double));
    if (!table->weights)
        return pxf_fail_memory(error, "the weights of a resize");
    double *curve = (double *)table->weights + to * table->pitch;
    for (int64_t i = 0; i < count; i++)
        curve[i] = weight_at(&r, least + 2 * i);
    curve[count] = 0;
    fill_weights(&r, curve, count, table);
    normalise_weights(table);
    return PXF_OK;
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
