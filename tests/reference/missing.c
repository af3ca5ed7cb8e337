/* Stages on images with missing samples, by way of the same stages on images without. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

/* The stage's result where missing samples are `missing`, and the others themselves or, with `as_ones`, 1. */
static ref_image apply_with(const char *stage, const ref_image *input, double missing, bool as_ones) {
    const ref_image filled = ref_image_create(input, (ref_format){REF_F32, input->format.channels, REF_NO_ALPHA});
    for (int64_t i = 0; i < ref_sample_count(input); i++)
        filled.samples[i] = isnan(input->samples[i]) ? missing : (as_ones ? 1 : input->samples[i]);
    const ref_image result = ref_apply(stage, &filled).exact;
    free(filled.samples);
    return result;
}

static ref_image valid_mean(const char *stage, const ref_image *input) {
    const ref_image sums = apply_with(stage, input, 0, false), weights = apply_with(stage, input, 0, true);
    for (int64_t i = 0; i < ref_sample_count(&sums); i++)
        sums.samples[i] = weights.samples[i] == 0 ? NAN : sums.samples[i] / weights.samples[i];
    free(weights.samples);
    return sums;
}

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static int64_t within(int64_t position, int64_t length) {
    return position < 0 ? 0 : (position < length ? position : length - 1);
}

/* With the nearest border. */
static ref_image lower_medians(const ref_image *input, int width, int height) {
    const ref_image result = ref_image_create(input, input->format);
    const int64_t channels = input->format.channels, row = input->width * channels;
    double *valid = ref_allocate((int64_t)width * height);
    for (int64_t i = 0; i < ref_sample_count(input); i++) {
        const int64_t x = i % row / channels, y = i / row % input->height;
        size_t count = 0;
        for (int k = 0; k < width * height; k++) {
            valid[count] = input->samples[i + (within(y + k / width - height / 2, input->height) - y) * row +
                                          (within(x + k % width - width / 2, input->width) - x) * channels];
            count += !isnan(valid[count]);
        }
        qsort(valid, count, sizeof *valid, compare);
        result.samples[i] = count ? valid[(count - 1) / 2] : NAN;
    }
    free(valid);
    return result;
}

static ref_image keeping_missing(ref_image result, const ref_image *of) {
    for (int64_t i = 0; i < ref_sample_count(of); i++)
        result.samples[i] = isnan(of->samples[i]) ? NAN : result.samples[i];
    return result;
}

static ref_image resized(const char *stage, const ref_image *input) {
    const char *filter = strstr(stage, "filter=");
    if (strcmp(filter, "filter=area") == 0)
        return valid_mean(stage, input);
    char by_nearest[100];
    (void)snprintf(by_nearest, sizeof by_nearest, "%.*sfilter=nearest", (int)(filter - stage), stage);
    const ref_image nearest = apply_with(by_nearest, input, NAN, false);
    const ref_image result = keeping_missing(valid_mean(stage, input), &nearest);
    free(nearest.samples);
    return result;
}

ref_image ref_missing_stage(const char *stage, const ref_image *input) {
    int width, height;
    if (ref_is(stage, "resize") && strstr(stage, "filter="))
        return resized(stage, input);
    if (ref_is(stage, "gaussian") || ref_is(stage, "box"))
        return keeping_missing(valid_mean(stage, input), input);
    if (ref_is(stage, "erode") || ref_is(stage, "dilate"))
        return keeping_missing(apply_with(stage, input, ref_is(stage, "erode") ? INFINITY : -INFINITY, false), input);
    if (!ref_is(stage, "median") || !strstr(stage, "border=nearest") || !ref_window_size(stage, &width, &height))
        ref_abort(stage, "it has no reference for missing samples");
    return keeping_missing(lower_medians(input, width, height), input);
}
