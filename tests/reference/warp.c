/* rotate, affine and perspective. A position may be a little off, so each sample is given the range of what the
 * positions around the exact one give. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

static const double position_error = 1.0 / 4096;

typedef struct warp {
    const ref_image *input;
    const char *border;
    int taps;
    bool weighted;
    double forward[9], fill[64];
    double shift[2]; /* from a pixel of the result to where `forward` puts it */
    int64_t size[2];
} warp;

bool ref_is_warp(const char *stage) {
    if (!ref_is(stage, "rotate"))
        return ref_is(stage, "affine") || ref_is(stage, "perspective");
    const double degrees = ref_number(ref_positional(stage, 0), 0);
    return ref_named(stage, "size") || (degrees != 90 && degrees != 180 && degrees != 270);
}

static void read_matrix(const char *stage, double m[9]) {
    const double angle = ref_is(stage, "rotate") ? ref_number(ref_positional(stage, 0), 0) * M_PI / 180 : 0;
    /* y points down, so this turns clockwise. */
    memcpy(m, (double[]){cos(angle), -sin(angle), 0, sin(angle), cos(angle), 0, 0, 0, 1}, 9 * sizeof *m);
    if (ref_is(stage, "rotate"))
        return;
    int count;
    double *values = ref_list(strchr(stage, '['), &count);
    memcpy(m, values, (size_t)count * sizeof *m);
    free(values);
}

static double forwards(const warp *w, int64_t axis, double x, double y) {
    const double *m = w->forward;
    return (m[3 * axis] * x + m[3 * axis + 1] * y + m[3 * axis + 2]) / (m[6] * x + m[7] * y + m[8]);
}

/* Solves the two linear equations that the mapping gives for a point of the result. */
static void backwards(const warp *w, double u, double v, double *x, double *y) {
    const double *m = w->forward;
    const double a = m[0] - u * m[6], b = m[1] - u * m[7], c = u * m[8] - m[2];
    const double d = m[3] - v * m[6], e = m[4] - v * m[7], f = v * m[8] - m[5];
    *x = (c * e - b * f) / (a * e - b * d);
    *y = (a * f - c * d) / (a * e - b * d);
}

static void choose_canvas(const char *stage, warp *w) {
    const char *given = ref_named(stage, "size"), *size = given ? given : ref_is(stage, "rotate") ? "fit" : "same";
    const double right = (double)w->input->width - 0.5, bottom = (double)w->input->height - 0.5;
    char *end;
    w->size[0] = *size == 's' ? w->input->width : strtoll(size, &end, 10);
    w->size[1] = *size == 's' ? w->input->height : *end == 'x' ? strtoll(end + 1, NULL, 10) : w->size[0];
    for (int axis = 0; axis < 2 && (*size == 'f' || ref_is(stage, "rotate")); axis++) {
        const double a = forwards(w, axis, -0.5, -0.5), b = forwards(w, axis, right, -0.5);
        const double c = forwards(w, axis, -0.5, bottom), d = forwards(w, axis, right, bottom);
        const double low = fmin(fmin(a, b), fmin(c, d)), high = fmax(fmax(a, b), fmax(c, d));
        if (*size == 'f')
            w->size[axis] = (int64_t)fmax(ceil(high - low - 1e-6), 1);
        w->shift[axis] = (low + high - (double)(w->size[axis] - 1)) / 2;
    }
}

/* With alpha, colour times opacity. */
static double sample_at(const warp *w, int64_t image, int64_t x, int64_t y, int c) {
    const ref_image *in = w->input;
    const int64_t column = ref_stand_in(w->border, x, in->width), row = ref_stand_in(w->border, y, in->height);
    const double *pixel = column < 0 || row < 0
                              ? w->fill
                              : in->samples + ((image * in->height + row) * in->width + column) * in->format.channels;
    return pixel[c] * (w->weighted && c != in->format.alpha ? pixel[in->format.alpha] / ref_max(in->format.type) : 1);
}

static double weight_at(int taps, double distance) {
    const double d = fabs(distance), a = -0.5;
    if (taps < 4)
        return taps == 1 ? 1 : 1 - d;
    return d < 1 ? (a + 2) * d * d * d - (a + 3) * d * d + 1 : a * (d * d * d - 5 * d * d + 8 * d - 4);
}

/* NaN where a tap is not finite, or so large that a difference of two may not be. */
static double interpolate(const warp *w, int64_t image, double x, double y, int c) {
    const double left = floor(x + 1 - w->taps / 2.0), top = floor(y + 1 - w->taps / 2.0);
    double sum = 0;
    for (int j = 0; j < w->taps; j++) {
        for (int i = 0; i < w->taps; i++) {
            const double sample = sample_at(w, image, (int64_t)left + i, (int64_t)top + j, c);
            if (w->taps > 1 && !(fabs(sample) < FLT_MAX / 4))
                return NAN;
            sum += weight_at(w->taps, left + i - x) * weight_at(w->taps, top + j - y) * sample;
        }
    }
    return sum;
}

/* Colour and alpha saturate each by itself. */
static double saturated(const warp *w, int64_t image, double x, double y, int c) {
    const ref_format format = w->input->format;
    const double value = interpolate(w, image, x, y, c), max = ref_max(format.type);
    const double alpha = w->weighted && c != format.alpha ? interpolate(w, image, x, y, format.alpha) : max;
    if (format.type == REF_F32)
        return isnan(alpha) || (alpha == 0 && value != 0) ? NAN : value;
    return alpha <= 0 ? 0 : fmin(fmax(value / alpha, 0), 1) * fmin(alpha, max);
}

/* One end of the positions that are allowed, or their middle. That is a pixel's centre if there is one among them,
 * since linear interpolation has its peaks there. */
static double near_to(double position, int side) {
    return !side && fabs(position - round(position)) < position_error ? round(position)
                                                                      : position + side * position_error;
}

static ref_range range_at(const warp *w, int64_t image, double x, double y, int c, double tolerance) {
    ref_range range = {INFINITY, -INFINITY};
    for (int down = -1; down <= 1; down++) {
        for (int across = -1; across <= 1; across++) {
            const double near_x = near_to(x, across), near_y = near_to(y, down);
            const double value =
                w->taps == 1 ? interpolate(w, image, near_x, near_y, c) : saturated(w, image, near_x, near_y, c);
            if (isnan(value))
                return (ref_range){NAN, NAN};
            range = (ref_range){fmin(range.low, value - tolerance), fmax(range.high, value + tolerance)};
        }
    }
    return range;
}

ref_result ref_warp_stage(const char *stage, const ref_image *input) {
    const ref_format format = input->format;
    const char *filter = ref_named(stage, "filter");
    warp w = {input, ref_named(stage, "border") ? ref_border(stage) : "constant",
              .taps = !filter || *filter == 'l' ? 2 : (*filter == 'c' ? 4 : 1)};
    w.weighted = w.taps > 1 && format.alpha != REF_NO_ALPHA;
    for (int c = 0; c < format.channels; c++)
        w.fill[c] = (float)ref_fill(stage, format, c);
    read_matrix(stage, w.forward);
    choose_canvas(stage, &w);
    const ref_image like = {.width = w.size[0], .height = w.size[1], .batch = input->batch};
    ref_result result = {ref_image_create(&like, format), w.weighted ? REF_WEIGHTED : REF_WINDOW,
                         .largest = ref_largest_finite(input, ref_largest_fill(stage, format))};
    result.allowed = (ref_range *)ref_allocate(2 * ref_sample_count(&result.exact));
    const double largest = result.largest * (w.weighted ? fmax(result.largest, 1) : 1);
    const double tolerance = w.taps == 1 ? 0 : format.type == REF_F32 ? 1e-5 * largest + 1e-40 : 1 - 1e-6;
    for (int64_t i = 0; i < ref_sample_count(&result.exact); i++) {
        const int64_t pixel = i / format.channels, row = pixel / like.width, image = row / like.height;
        const int c = (int)(i % format.channels);
        double x, y;
        backwards(&w, (double)(pixel % like.width) + w.shift[0], (double)(row % like.height) + w.shift[1], &x, &y);
        const bool is_near = fabs(x) + fabs(y) < 1e8;
        result.allowed[i] = is_near ? range_at(&w, image, x, y, c, tolerance) : (ref_range){NAN, NAN};
        result.exact.samples[i] = (result.allowed[i].low + result.allowed[i].high) / 2;
    }
    return result;
}
