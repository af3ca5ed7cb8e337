/* Projections, and medians and morphology in three dimensions, voxel by voxel. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "plane.h"

double ref_third_number(const char *stage) {
    const char *word = ref_positional(stage, 0), *end = word ? word + strcspn(word, " ") : NULL;
    for (int crosses = 0; word && word < end; word++)
        if (*word == 'x' && ++crosses == 2)
            return strtod(word + 1, NULL);
    return -1;
}

/* NaNs come last, and -0 before +0. */
static int in_order(const void *first, const void *second) {
    const double a = *(const double *)first, b = *(const double *)second;
    if (isnan(a) || isnan(b))
        return !!isnan(a) - !!isnan(b);
    return a != b ? (a > b) - (a < b) : !!signbit(b) - !!signbit(a);
}

/* The least for a `share` of 0, the median for a half and the greatest for 1. */
static double rank_of(double *values, int64_t count, double share) {
    qsort(values, (size_t)count, sizeof *values, in_order);
    return isnan(values[count - 1]) ? NAN : values[(int64_t)(share * (double)(count - 1))];
}

static bool is_under_shape(const char *stage, const int half[3], const int offset[3]) {
    const char *shape = ref_named(stage, "shape");
    double squares = 0;
    int off_centre = 0;
    for (int axis = 0; axis < 3; axis++) {
        squares += offset[axis] ? pow((double)offset[axis] / half[axis], 2) : 0;
        off_centre += offset[axis] != 0;
    }
    return !shape || ref_is(shape, "rect") || (ref_is(shape, "disk") ? squares <= 1 + 1e-12 : off_centre <= 1);
}

static void filter_ranks(const char *stage, double share, ref_image *image) {
    const ref_window window = ref_sized_window(stage);
    const int half[3] = {window.width / 2, window.height / 2, (int)ref_third_number(stage) / 2};
    const int size = window.width * window.height * (2 * half[2] + 1), channels = image->format.channels;
    const ref_image result = ref_image_create(image, image->format);
    double *values = ref_allocate(size);
    for (int64_t i = 0; i < ref_sample_count(image); i++) {
        const int64_t pixel = i / channels, slice = pixel / image->width / image->height;
        const int c = (int)(i % channels);
        const double fill = (float)ref_fill(stage, image->format, c);
        int count = 0;
        for (int k = 0; k < size; k++) {
            const int offset[3] = {k % window.width - half[0], k / window.width % window.height - half[1],
                                   k / window.width / window.height - half[2]};
            const int64_t x = ref_stand_in(window.border, pixel % image->width + offset[0], image->width);
            const int64_t y =
                ref_stand_in(window.border, pixel / image->width % image->height + offset[1], image->height);
            const int64_t z = ref_stand_in(window.border, slice % image->depth + offset[2], image->depth);
            const int64_t row = (slice - slice % image->depth + z) * image->height + y;
            if (is_under_shape(stage, half, offset))
                values[count++] =
                    x < 0 || y < 0 || z < 0 ? fill : image->samples[(row * image->width + x) * channels + c];
        }
        result.samples[i] = c == image->format.alpha ? image->samples[i] : rank_of(values, count, share);
    }
    free(values);
    free(image->samples);
    *image = result;
}

ref_result ref_volume_rank_stage(const char *stage, const ref_image *input) {
    const int64_t count = ref_sample_count(input);
    const bool subtracts = ref_is(stage, "tophat") || ref_is(stage, "blackhat");
    const bool erodes_first = ref_is(stage, "erode") || ref_is(stage, "open") || ref_is(stage, "tophat");
    const int iterations = (int)ref_number(ref_named(stage, "iterations"), 1);
    ref_result result = {ref_image_create(input, input->format), subtracts ? REF_ROUNDED : REF_EXACT,
                         .copies_alpha = true, .largest = ref_largest_fill(stage, input->format)};
    memcpy(result.exact.samples, input->samples, (size_t)count * sizeof(double));
    if (ref_is(stage, "median"))
        filter_ranks(stage, 0.5, &result.exact);
    for (int step = 0; step < ref_morphology_steps(stage); step++)
        filter_ranks(stage, erodes_first == (step < iterations) ? 0 : 1, &result.exact);
    for (int64_t i = 0; subtracts && i < count; i++)
        if (i % input->format.channels != input->format.alpha)
            result.exact.samples[i] = (erodes_first ? 1 : -1) * (input->samples[i] - result.exact.samples[i]);
    return result;
}

/* `column` is the channel's sample in the first slice, and the next is `step` further on. */
static double add_up(const ref_image *input, const double *column, int64_t step, int channel, bool averages) {
    const int alpha = input->format.alpha;
    double sum = 0, weights = 0;
    for (int64_t z = 0; z < input->depth; z++) {
        const double weight = alpha == REF_NO_ALPHA || channel == alpha ? 1 : column[z * step - channel + alpha];
        sum += weight * column[z * step];
        weights += weight;
    }
    if (channel == alpha)
        return sum / weights / ref_max(input->format.type);
    return weights == 0 ? 0 : sum / weights * (averages ? 1 : (double)input->depth);
}

ref_result ref_projection_stage(const char *stage, const ref_image *input) {
    const char *how = ref_positional(stage, 0);
    const bool picks = ref_is(how, "max") || ref_is(how, "min");
    ref_format format = input->format;
    format.type = picks ? format.type : REF_F32;
    const ref_image like = {.width = input->width, .height = input->height, .batch = ref_volume_count(input)};
    ref_result result = {ref_image_create(&like, format), picks ? REF_EXACT : REF_MIXED, .largest = 0};
    const int64_t step = input->width * input->height * format.channels;
    double *values = ref_allocate(input->depth);
    for (int64_t i = 0; i < ref_sample_count(&result.exact); i++) {
        const double *column = input->samples + i / step * step * input->depth + i % step;
        for (int64_t z = 0; z < input->depth; z++)
            values[z] = column[z * step];
        result.exact.samples[i] = picks ? rank_of(values, input->depth, ref_is(how, "max"))
                                        : add_up(input, column, step, (int)(i % format.channels), ref_is(how, "mean"));
    }
    free(values);
    return result;
}
