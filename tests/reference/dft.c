/* The discrete Fourier transform. A short line is summed as the definition says. A long one, where that would take
 * minutes, goes through a chirp and powers of two, and some of its bins are then held to the definition. */
#include <math.h>
#include <stdlib.h>

#include "frequency.h"

enum {
    LONGEST_SUMMED = 160,
    CHECKED_BINS = 3
};

typedef struct line_plan {
    int64_t length, room; /* `room` is the length of the convolution: a power of two */
    double complex *roots, *room_roots;
    double complex *chirp, *chirp_bins; /* NULL unless a chirp is needed */
    double complex *work;
} line_plan;

double complex *ref_allocate_complex(int64_t count) {
    return (double complex *)ref_allocate(2 * count);
}

static double complex root(int64_t numerator, int64_t denominator) {
    const double angle = -2 * acos(-1) * (double)(numerator % denominator) / (double)denominator;
    return cos(angle) + sin(angle) * I;
}

static double complex *roots_of_unity(int64_t order) {
    double complex *roots = ref_allocate_complex(order);
    for (int64_t k = 0; k < order; k++)
        roots[k] = root(k, order);
    return roots;
}

static double complex summed_bin(const line_plan *plan, const double complex *line, int64_t bin) {
    double complex sum = 0;
    for (int64_t j = 0, turn = 0; j < plan->length; j++) {
        sum += line[j] * plan->roots[turn];
        turn += turn + bin < plan->length ? bin : bin - plan->length;
    }
    return sum;
}

/* Transforms every `step`th of `values`, of which there are `count`, a power of two. */
static void halve(const double complex *roots, const double complex *values, int64_t step, int64_t count,
                  double complex *bins) {
    if (count == 1) {
        bins[0] = values[0];
        return;
    }
    const int64_t half = count / 2;
    halve(roots, values, 2 * step, half, bins);
    halve(roots, values + step, 2 * step, half, bins + half);
    for (int64_t k = 0; k < half; k++) {
        const double complex even = bins[k], odd = bins[half + k] * roots[k * step];
        bins[k] = even + odd;
        bins[half + k] = even - odd;
    }
}

static line_plan plan_line(int64_t length) {
    line_plan plan = {.length = length, .room = 1, .roots = roots_of_unity(length)};
    if (length <= LONGEST_SUMMED || (length & (length - 1)) == 0)
        return plan;
    while (plan.room < 2 * length)
        plan.room *= 2;
    plan.room_roots = roots_of_unity(plan.room);
    plan.chirp = ref_allocate_complex(length);
    plan.chirp_bins = ref_allocate_complex(plan.room);
    plan.work = ref_allocate_complex(2 * plan.room);
    for (int64_t j = 0; j < length; j++) {
        plan.chirp[j] = root(j * j, 2 * length);
        plan.work[j] = plan.work[(plan.room - j) % plan.room] = conj(plan.chirp[j]);
    }
    halve(plan.room_roots, plan.work, 1, plan.room, plan.chirp_bins);
    return plan;
}

static void convolve_with_chirp(const line_plan *plan, const double complex *line, double complex *bins) {
    double complex *from = plan->work, *to = plan->work + plan->room;
    for (int64_t j = 0; j < plan->room; j++)
        from[j] = j < plan->length ? line[j] * plan->chirp[j] : 0;
    halve(plan->room_roots, from, 1, plan->room, to);
    for (int64_t k = 0; k < plan->room; k++)
        from[k] = conj(to[k] * plan->chirp_bins[k]);
    halve(plan->room_roots, from, 1, plan->room, to);
    for (int64_t k = 0; k < plan->length; k++)
        bins[k] = conj(to[k]) * plan->chirp[k] / (double)plan->room;
}

/* `number` tells lines apart, so that each has other bins checked. */
static void transform_line(const line_plan *plan, int64_t number, const double complex *line, double complex *bins) {
    if (plan->length <= LONGEST_SUMMED) {
        for (int64_t k = 0; k < plan->length; k++)
            bins[k] = summed_bin(plan, line, k);
        return;
    }
    if (plan->chirp)
        convolve_with_chirp(plan, line, bins);
    else
        halve(plan->roots, line, 1, plan->length, bins);
    double size = 1e-250; /* a narrow Gaussian leaves lines so faint that doubles lose their digits */
    for (int64_t j = 0; j < plan->length; j++)
        size += fabs(creal(line[j])) + fabs(cimag(line[j]));
    for (int64_t i = 1; i <= CHECKED_BINS; i++) {
        const int64_t bin = (number * CHECKED_BINS + i) * 2654435761 % plan->length;
        if (cabs(bins[bin] - summed_bin(plan, line, bin)) > 1e-12 * size)
            ref_abort("fft", "a long line disagrees with the definition");
    }
}

static void transform_lines(double complex *plane, int64_t length, int64_t step, int64_t count, int64_t line_step) {
    const line_plan plan = plan_line(length);
    double complex *line = ref_allocate_complex(2 * length), *bins = line + length;
    for (int64_t n = 0; n < count; n++) {
        for (int64_t j = 0; j < length; j++)
            line[j] = plane[n * line_step + j * step];
        transform_line(&plan, n, line, bins);
        for (int64_t k = 0; k < length; k++)
            plane[n * line_step + k * step] = bins[k];
    }
    free(line);
    free(plan.roots);
    free(plan.room_roots);
    free(plan.chirp);
    free(plan.chirp_bins);
    free(plan.work);
}

void ref_dft(double complex *plane, int64_t width, int64_t height) {
    transform_lines(plane, width, 1, height, width);
    transform_lines(plane, height, width, width, 1);
}

void ref_inverse_dft(double complex *plane, int64_t width, int64_t height) {
    for (int64_t i = 0; i < width * height; i++)
        plane[i] = conj(plane[i]);
    ref_dft(plane, width, height);
    for (int64_t i = 0; i < width * height; i++)
        plane[i] = conj(plane[i]) / (double)(width * height);
}
