/* `label`, `despeckle`, `fillholes` and `canny`. Objects are flooded pixel by pixel. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

/* One channel of one volume, whose sample (x, y, z) is number ((z * height + y) * width + x) * step. */
typedef struct body {
    int64_t width, height, depth, step;
    bool diagonal;
} body;

static int64_t pixels_of(const body *b) {
    return b->width * b->height * b->depth;
}

/* Gives the label to all samples of -1 that are connected to `start`. `pending` has room for every pixel. */
static void flood(const body *b, double *samples, int64_t start, double label, double *pending) {
    samples[start * b->step] = label;
    pending[0] = (double)start;
    for (int64_t count = 1; count > 0;) {
        const int64_t at = (int64_t)pending[--count];
        for (int k = 0; k < 27; k++) {
            const int dx = k % 3 - 1, dy = k / 3 % 3 - 1, dz = k / 9 - 1;
            const int64_t x = at % b->width + dx, y = at / b->width % b->height + dy,
                          z = at / b->width / b->height + dz;
            const int64_t next = (z * b->height + y) * b->width + x;
            if (x < 0 || x >= b->width || y < 0 || y >= b->height || z < 0 || z >= b->depth ||
                (!b->diagonal && abs(dx) + abs(dy) + abs(dz) > 1) || samples[next * b->step] != -1)
                continue;
            samples[next * b->step] = label;
            pending[count++] = (double)next;
        }
    }
}

/* In place, of the samples that are 0 or of the others. Returns how many objects there are. */
static int64_t label_body(const body *b, double *samples, bool of_zeros) {
    double *pending = ref_allocate(pixels_of(b));
    int64_t count = 0;
    for (int64_t i = 0; i < pixels_of(b); i++)
        samples[i * b->step] = (samples[i * b->step] == 0) == of_zeros ? -1 : 0;
    for (int64_t i = 0; i < pixels_of(b); i++)
        if (samples[i * b->step] == -1)
            flood(b, samples, i, (double)++count, pending);
    free(pending);
    return count;
}

static bool is_at_edge(const body *b, int64_t i) {
    const int64_t x = i % b->width, y = i / b->width % b->height, z = i / b->width / b->height;
    return x == 0 || x == b->width - 1 || y == 0 || y == b->height - 1 ||
           (b->depth > 1 && (z == 0 || z == b->depth - 1));
}

static void choose_objects(const char *stage, const body *b, double *samples) {
    const char *of = ref_named(stage, "of");
    const bool fills = ref_is(stage, "fillholes"), is_canny = ref_is(stage, "canny");
    const bool of_zeros = fills || (of && strncmp(of, "black", 5) == 0);
    const double least = fills || is_canny ? 1 : ref_number(ref_positional(stage, 0), 0);
    double *counted = ref_allocate(pixels_of(b)), *weights = ref_allocate(pixels_of(b) + 1);
    for (int64_t i = 0; i < pixels_of(b); i++)
        counted[i] = fills ? is_at_edge(b, i) : !is_canny || samples[i * b->step] == 2;
    label_body(b, samples, of_zeros);
    for (int64_t i = 0; i < pixels_of(b); i++)
        weights[(int64_t)samples[i * b->step]] += counted[i];
    weights[0] = 0;
    for (int64_t i = 0; i < pixels_of(b); i++)
        samples[i * b->step] = (weights[(int64_t)samples[i * b->step]] >= least) != of_zeros ? 255 : 0;
    free(counted);
    free(weights);
}

static float sample_at(const body *b, const double *samples, int64_t x, int64_t y) {
    return (float)
        samples[(ref_stand_in("nearest", y, b->height) * b->width + ref_stand_in("nearest", x, b->width)) * b->step];
}

/* Rounded as docs/objects.md says, since on wider types than u8 that decides between near equals. */
static float gradient_at(const body *b, const double *samples, int64_t x, int64_t y, float *across, float *down) {
    float smoothed[3], differences[3];
    for (int k = 0; k < 3; k++) {
        const float above = sample_at(b, samples, x + k - 1, y - 1), below = sample_at(b, samples, x + k - 1, y + 1);
        smoothed[k] = fmaf(sample_at(b, samples, x + k - 1, y), 2, above + below);
        differences[k] = below - above;
    }
    *across = smoothed[2] - smoothed[0];
    *down = fmaf(differences[1], 2, differences[0] + differences[2]);
    const bool is_inside = x >= 0 && x < b->width && y >= 0 && y < b->height;
    return is_inside ? fmaf(*across, *across, *down * *down) : 0;
}

/* Leaves 2 for a strong edge, 1 for a weak one, and 0. */
static void find_peaks(const char *stage, const body *b, double *samples) {
    const double low = ref_number(ref_positional(stage, 0), 0), high = ref_number(ref_positional(stage, 1), 0);
    double *peaks = ref_allocate(pixels_of(b));
    for (int64_t i = 0; i < pixels_of(b); i++) {
        const int64_t x = i % b->width, y = i / b->width;
        float across, down;
        const float own = gradient_at(b, samples, x, y, &across, &down), limit = fabsf(across) * (13573.0f / 32768);
        const int dy = !(fabsf(down) < limit);
        const int dx =
            !dy ? 1 : (fmaf(fabsf(across), -2, fabsf(down)) > limit ? 0 : ((across < 0) == (down < 0) ? 1 : -1));
        const float first = gradient_at(b, samples, x - dx, y - dy, &across, &down);
        const float second = gradient_at(b, samples, x + dx, y + dy, &across, &down);
        if (own > low * low && own > first && (dx && dy ? own > second : own >= second))
            peaks[i] = own > high * high ? 2 : 1;
    }
    for (int64_t i = 0; i < pixels_of(b); i++)
        samples[i * b->step] = peaks[i];
    free(peaks);
}

bool ref_is_object_stage(const char *stage) {
    return ref_is(stage, "despeckle") || ref_is(stage, "fillholes") || ref_is(stage, "distance") ||
           ref_is(stage, "canny");
}

ref_image ref_objects(const char *stage, const ref_image *image, double *counts) {
    const int channels = image->format.channels;
    const bool is_canny = ref_is(stage, "canny");
    const body b = {image->width, image->height, image->depth && !is_canny ? image->depth : 1, channels,
                    !ref_is(stage, "fillholes") && ref_number(ref_named(stage, "connectivity"), 8) >= 8};
    const ref_image result = ref_image_create(image, (ref_format){REF_U8, channels, REF_NO_ALPHA});
    memcpy(result.samples, image->samples, (size_t)ref_sample_count(image) * sizeof(double));
    for (int64_t i = 0; i < image->batch / b.depth * channels; i++) {
        double *samples = result.samples + i / channels * pixels_of(&b) * channels + i % channels;
        if (is_canny)
            find_peaks(stage, &b, samples);
        if (ref_is(stage, "label"))
            counts[i] = (double)label_body(&b, samples, false);
        else
            choose_objects(stage, &b, samples);
    }
    return result;
}

static ref_image prepare_mask(const ref_image *input, ref_runner run, const void *context) {
    const ref_image flat = input->format.alpha == REF_NO_ALPHA ? *input : run("flatten", context);
    if (flat.format.channels != 3)
        return flat;
    const ref_image mask = ref_image_create(input, (ref_format){REF_U8, 1, REF_NO_ALPHA});
    for (int64_t i = 0; i < ref_sample_count(&flat); i++)
        mask.samples[i / 3] += flat.samples[i] != 0;
    if (flat.samples != input->samples)
        free(flat.samples);
    return mask;
}

ref_result ref_object_stage(const char *stage, const ref_image *input, ref_runner run, const void *context) {
    const ref_image prepared = (ref_is(stage, "canny") ? ref_prepare_to_binarise : prepare_mask)(input, run, context);
    const ref_result result = {ref_is(stage, "distance") ? ref_distances(&prepared)
                                                         : ref_objects(stage, &prepared, &(double){0}),
                               .promise = REF_EXACT};
    if (prepared.samples != input->samples)
        free(prepared.samples);
    return result;
}
