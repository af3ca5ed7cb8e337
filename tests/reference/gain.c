/* The frequency filters' formulas, and how far they pad. */
#include <math.h>
#include <stdlib.h>

#include "frequency.h"

static double positional_number(const char *stage, int position) {
    return ref_number(ref_positional(stage, position), NAN);
}

static double low_pass(const char *stage, double cutoff, double f) {
    const char *shape = ref_named(stage, "shape");
    /* A bin that lies on the cut-off, as 3/30 does on 0.1, passes however the two were rounded. */
    if (shape && ref_is(shape, "ideal"))
        return f <= cutoff * (1 + 1e-14);
    if (shape && ref_is(shape, "butterworth"))
        return 1 / (1 + pow(f / cutoff, 2 * ref_number(ref_named(stage, "order"), 2)));
    return exp(-f * f / (2 * cutoff * cutoff));
}

static double outside_spot(double dx, double dy, double radius) {
    return 1 - exp(-(pow(remainder(dx, 1), 2) + pow(remainder(dy, 1), 2)) / (2 * radius * radius));
}

static double formula(const char *stage, const double given[3], double fx, double fy) {
    if (ref_is(stage, "notch"))
        return outside_spot(fx - given[0], fy - given[1], given[2]) *
               outside_spot(fx + given[0], fy + given[1], given[2]);
    const double f = hypot(fx, fy), first = low_pass(stage, given[0], f);
    if (ref_is(stage, "lowpass") || ref_is(stage, "highpass"))
        return ref_is(stage, "lowpass") ? first : 1 - first;
    const double band = low_pass(stage, given[1], f) - first;
    return ref_is(stage, "bandpass") ? band : 1 - band;
}

static double frequency(int64_t bin, int64_t length) {
    return (double)(2 * bin < length ? bin : bin - length) / (double)length;
}

/* The bins may be negative. */
static double centred_sample(const ref_image *picture, int64_t kx, int64_t ky) {
    const int64_t width = picture->width, height = picture->height;
    return picture->samples[(height + height / 2 + ky) % height * width + (width + width / 2 + kx) % width];
}

static void read_mask(const ref_image *mask, double *gains) {
    const ref_image flat = ref_point_stage("flatten", mask).exact, gray = ref_point_stage("gray", &flat).exact;
    for (int64_t ky = 0; ky < gray.height; ky++)
        for (int64_t kx = 0; kx < gray.width; kx++)
            *gains++ =
                (centred_sample(&gray, kx, ky) + centred_sample(&gray, -kx, -ky)) / 2 / ref_max(gray.format.type);
    free(flat.samples);
    free(gray.samples);
}

double *ref_gains(const char *stage, const ref_image *mask, int64_t width, int64_t height) {
    double *gains = ref_allocate(width * height);
    if (ref_is(stage, "fftmask")) {
        if (!mask || mask->width != width || mask->height != height)
            ref_abort(stage, "no mask of the image's size");
        read_mask(mask, gains);
        return gains;
    }
    const double given[3] = {positional_number(stage, 0), positional_number(stage, 1), positional_number(stage, 2)};
    for (int64_t ky = 0; ky < height; ky++)
        for (int64_t kx = 0; kx < width; kx++)
            gains[ky * width + kx] = formula(stage, given, frequency(kx, width), frequency(ky, height));
    return gains;
}

int64_t ref_margin(const char *stage, int64_t length) {
    if (ref_is(stage, "fftmask") || ref_is(ref_border(stage), "wrap"))
        return 0;
    return (int64_t)fmin((double)length, ceil(1 / positional_number(stage, ref_is(stage, "notch") ? 2 : 0)));
}

static bool is_product_of_2_3_5(int64_t number) {
    for (int factor = 2; factor <= 5; factor++)
        while (number % factor == 0)
            number /= factor;
    return number == 1;
}

int64_t ref_padded_length(const char *stage, int64_t length) {
    int64_t padded = length + 2 * ref_margin(stage, length);
    while (padded > length && !is_product_of_2_3_5(padded))
        padded++;
    return padded;
}
