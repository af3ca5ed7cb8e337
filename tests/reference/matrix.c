/* Filters that are a matrix of weights: `correlate`, `convolve` and `sobel`. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "plane.h"

bool ref_is_matrix(const char *stage) {
    return (ref_is(stage, "correlate") || ref_is(stage, "convolve")) && ref_positional(stage, 0);
}

ref_window ref_matrix_window(const char *stage) {
    int count = 1, height = 1;
    for (const char *c = ref_positional(stage, 0); *c != ']'; c++) {
        count += *c == ' ';
        height += *c == ';';
    }
    ref_window window = ref_window_of(stage, count / height, height);
    if (ref_is(stage, "convolve")) {
        window.centre_x = (window.width - 1) / 2;
        window.centre_y = (window.height - 1) / 2;
    }
    return window;
}

/* Adds one weight's share to a row of sums. Whether a NaN or an infinity spreads through a weight of 0 is left open. */
static void add_share(double *sums, bool *is_open, const double *values, int64_t count, double weight) {
    if (weight == 0)
        for (int64_t x = 0; x < count; x++)
            is_open[x] |= !isfinite(values[x]);
    else
        for (int64_t x = 0; x < count; x++)
            sums[x] += weight * values[x];
}

/* The weighted sums, to be freed. */
static double *correlate(const ref_plane *plane, const ref_window *window, const double *weights) {
    const ref_padded padded = ref_pad(plane, window);
    double *result = ref_allocate(plane->width * plane->height);
    bool *is_open = malloc((size_t)plane->width);
    if (!is_open)
        ref_abort("", "out of memory");
    for (int64_t y = 0; y < plane->height; y++) {
        double *sums = result + y * plane->width;
        memset(is_open, 0, (size_t)plane->width);
        for (int j = 0; j < window->height; j++)
            for (int i = 0; i < window->width; i++)
                add_share(sums, is_open, ref_padded_row(&padded, y + j) + i, plane->width,
                          weights[j * window->width + i]);
        for (int64_t x = 0; x < plane->width; x++)
            if (is_open[x] && isfinite(sums[x]))
                sums[x] = REF_ANYTHING;
    }
    free(is_open);
    ref_free_padded(&padded);
    return result;
}

static void matrix_plane(const char *stage, const ref_plane *plane) {
    const ref_window window = ref_matrix_window(stage);
    int count;
    double *weights = ref_list(ref_positional(stage, 0), &count);
    if (count != window.width * window.height)
        ref_abort(stage, "not a matrix");
    if (ref_is(stage, "convolve"))
        ref_reverse(weights, count);
    double *sums = correlate(plane, &window, weights);
    const double divide = ref_number(ref_named(stage, "divide"), 1), offset = ref_number(ref_named(stage, "offset"), 0);
    for (int64_t i = 0; i < plane->width * plane->height; i++)
        plane->samples[i] = sums[i] == REF_ANYTHING ? REF_ANYTHING : sums[i] / divide + offset;
    free(sums);
    free(weights);
}

ref_result ref_matrix_stage(const char *stage, const ref_image *input) {
    return ref_filter_planes(stage, input, matrix_plane, REF_WINDOW);
}

static bool has_axis(const char *stage, const char *name) {
    const char *axis = ref_named(stage, "axis");
    return axis && ref_is(axis, name);
}

static void sobel_plane(const char *stage, const ref_plane *plane) {
    static const double across[] = {-1, 0, 1, -2, 0, 2, -1, 0, 1}, down[] = {-1, -2, -1, 0, 0, 0, 1, 2, 1};
    const ref_window window = ref_window_of(stage, 3, 3);
    double *dx = correlate(plane, &window, across), *dy = correlate(plane, &window, down);
    const bool is_x = has_axis(stage, "x"), is_y = has_axis(stage, "y");
    for (int64_t i = 0; i < plane->width * plane->height; i++) {
        if (is_x || is_y)
            plane->samples[i] = is_x ? dx[i] : dy[i];
        else
            plane->samples[i] = dx[i] == REF_ANYTHING && dy[i] == REF_ANYTHING ? REF_ANYTHING : hypot(dx[i], dy[i]);
    }
    free(dx);
    free(dy);
}

ref_result ref_sobel_stage(const char *stage, const ref_image *input) {
    const ref_format format = input->format;
    ref_result result = ref_filter_planes(stage, input, sobel_plane, REF_WINDOW);
    if (format.type == REF_F32 || (!has_axis(stage, "x") && !has_axis(stage, "y")))
        return result;
    result.exact.format.type = REF_F32;
    result.copies_alpha = false;
    if (format.alpha != REF_NO_ALPHA)
        for (int64_t i = format.alpha; i < ref_sample_count(input); i += format.channels)
            result.exact.samples[i] /= ref_max(format.type);
    return result;
}
