/* Binarising by a level that each pixel's window sets: `adaptive` and `sauvola`. */
#include <math.h>
#include <stdlib.h>

#include "plane.h"

/* Each window's sum of the samples or of their squares, to be freed. On integers it is below 2^53, and so exact. */
static double *window_sums(const ref_plane *plane, const ref_window *window, bool of_squares) {
    const int64_t width = plane->width;
    const ref_padded padded = ref_pad(plane, window);
    if (of_squares)
        for (int64_t i = 0; i < (plane->height + 1) * padded.stride; i++)
            padded.samples[i] *= padded.samples[i];
    double *rows = ref_allocate((plane->height + 1) * width), *sums = ref_allocate(plane->height * width);
    for (int64_t y = 0; y <= plane->height; y++)
        for (int i = 0; i < window->width; i++)
            ref_add_weighted(rows + y * width, padded.samples + y * padded.stride + i, width, 1);
    for (int64_t y = 0; y < plane->height; y++)
        for (int j = 0; j < window->height; j++)
            ref_add_weighted(sums + y * width, rows + padded.stored[y + j] * width, width, 1);
    free(rows);
    ref_free_padded(&padded);
    return sums;
}

static double largest_finite(const ref_plane *plane, double fill) {
    const ref_image image = {{plane->type, 1, REF_NO_ALPHA}, plane->width, plane->height, 1, plane->samples, 0};
    return ref_largest_finite(&image, fabs(fill));
}

static double decide(double above, double doubt) {
    return fabs(above) < doubt ? REF_EITHER : (above > 0 ? 255 : 0);
}

static void adaptive_plane(const char *stage, const ref_plane *plane) {
    const ref_window window = ref_sized_window(stage);
    const char *given = ref_positional(stage, 1);
    const double c = ref_number(given ? given : ref_named(stage, "C"), 5 * ref_max(plane->type) / 255);
    const double area = window.width * window.height;
    const double doubt = plane->type == REF_F32 ? 1e-5 * fmax(largest_finite(plane, window.fill), fabs(c)) + 1e-43 : 0;
    double *sums = window_sums(plane, &window, false);
    /* One rounding keeps the sign. A sum with an infinity in it may come out as NaN, which nothing is above. */
    for (int64_t i = 0; i < plane->width * plane->height; i++)
        plane->samples[i] =
            sums[i] == -INFINITY ? REF_EITHER : decide(fma(c, area, plane->samples[i] * area - sums[i]), doubt * area);
    free(sums);
}

static void sauvola_plane(const char *stage, const ref_plane *plane) {
    const ref_window window = ref_sized_window(stage);
    const double max = ref_max(plane->type), area = window.width * window.height;
    const double k = ref_number(ref_named(stage, "k"), 0.2), r = ref_number(ref_named(stage, "r"), max / 2);
    const double doubt = 1e-5 * fmax(max, largest_finite(plane, window.fill));
    double *sums = window_sums(plane, &window, false), *squares = window_sums(plane, &window, true);
    for (int64_t i = 0; i < plane->width * plane->height; i++) {
        const double mean = sums[i] / area, variance = squares[i] / area - mean * mean;
        const double deviation = variance < 0 ? 0 : sqrt(variance);
        const double above = plane->samples[i] - mean * (1 + k * (deviation / r - 1));
        plane->samples[i] = isinf(mean) ? REF_EITHER : decide(above, doubt);
    }
    free(sums);
    free(squares);
}

bool ref_is_local_level(const char *stage) {
    return ref_is(stage, "adaptive") || ref_is(stage, "sauvola");
}

ref_image ref_prepare_to_binarise(const ref_image *input, ref_runner run, const void *context) {
    const bool has_alpha = input->format.alpha != REF_NO_ALPHA, is_rgb = input->format.channels - has_alpha == 3;
    const char *preparation = has_alpha ? (is_rgb ? "flatten | gray" : "flatten") : (is_rgb ? "gray" : NULL);
    return preparation ? run(preparation, context) : *input;
}

ref_result ref_local_level_stage(const char *stage, const ref_image *input, ref_runner run, const void *context) {
    const ref_image prepared = ref_prepare_to_binarise(input, run, context);
    ref_result result =
        ref_filter_planes(stage, &prepared, ref_is(stage, "adaptive") ? adaptive_plane : sauvola_plane, REF_EXACT);
    result.exact.format.type = REF_U8;
    if (prepared.samples != input->samples)
        free(prepared.samples);
    return result;
}
