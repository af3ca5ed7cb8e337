/* Distances are whole numbers here, so the ends of a reach are exact. With the ratio from : to in its lowest terms,
 * they are in units of 1 / (2 * to) of an input pixel. */
#include "primitives/resample/scaling_weights.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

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
    const int64_t rest = q->rest + (step.rest - divisor), borrow = -(int64_t)(rest < 0);
    *q = (quotient){q->value + step.value + 1 + borrow, rest + (borrow & divisor)};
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

/* The weights at `count` distances, which start at `least` and grow by 2, and then a 0. */
static void fill_curve(const ratio *r, int64_t least, int64_t count, double *curve) {
    if (r->filter == PXF_SCALING_LINEAR && count <= INT32_MAX) {
        /* In a form that compilers put on vectors. */
        const double start = (double)least, unit = (double)(2 * pxf_max(r->from, r->to));
        for (int32_t i = 0; i < (int32_t)count; i++)
            curve[i] = 1 - (start + 2.0 * i) / unit;
    } else {
        for (int64_t i = 0; i < count; i++)
            curve[i] = weight_at(r, least + 2 * i);
    }
    curve[count] = 0;
}

/* Every position takes `pitch` steps, since loops of changing lengths are mispredicted. `curve` has the weight of each
 * distance at half of it, and a 0 at `beyond`. */
static inline void fill_weights(ratio r, const double *restrict curve, int64_t beyond, int32_t pitch,
                                const pxf_resample_axis *table) {
    double *restrict weights = table->weights;
    for (int64_t p = 0; p < table->positions; p++, weights += pitch) {
        const pxf_reach reach = table->reaches[p];
        /* Away from the ends, the weights repeat after `to` positions. */
        if (p >= r.to && table->reaches[p - r.to].first + r.from == reach.first &&
            table->reaches[p - r.to].count == reach.count) {
            memcpy(weights, weights - r.to * pitch, (size_t)pitch * sizeof *weights);
            continue;
        }
        const int64_t first = (2 * (int64_t)reach.first + 1) * r.to - (2 * p + 1) * r.from - r.lead;
        double sum = 0;
        for (int32_t k = 0; k < pitch; k++) {
            weights[k] = curve[pxf_max(pxf_min(llabs(first + 2 * r.to * k) >> 1, beyond), beyond * (k >= reach.count))];
            sum += weights[k];
        }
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
    fill_curve(&r, least, count, curve);
    PXF_WITH_PITCH(pitch, table->pitch, fill_weights(r, curve, count, pitch, table))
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
