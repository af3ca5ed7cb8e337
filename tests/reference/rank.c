/* The median and morphology. */
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "plane.h"

/* A float as a double that `<` puts in order, with -0 below +0. A NaN comes first of all. */
static double key_of(double value) {
    if (isnan(value))
        return -INFINITY;
    return value == 0 ? copysign(DBL_MIN, value) : (isinf(value) ? copysign(DBL_MAX, value) : value);
}

static double value_of(double key) {
    if (isinf(key))
        return NAN;
    return fabs(key) == DBL_MIN ? copysign(0, key) : (fabs(key) == DBL_MAX ? copysign(INFINITY, key) : key);
}

enum {
    DIGIT_BITS = 6,
    MAX_DIGITS = 5
};

/* How many samples of a window have each rank, and each rank without its last digit, its last two and so on. */
typedef struct census {
    int *counts[MAX_DIGITS];
    int digits;
} census;

static census census_create(int64_t ranks) {
    if (ranks < 2)
        ref_abort("median", "a NaN and the fill have a rank each");
    census c = {.digits = 0};
    for (int64_t last = ranks - 1; last > 0; last >>= DIGIT_BITS) {
        c.counts[c.digits] = calloc((size_t)last + 1, sizeof(int));
        if (!c.counts[c.digits++])
            ref_abort("", "out of memory");
    }
    return c;
}

static void census_change(const census *c, const ref_padded *ranks, int64_t x, int64_t y, int width, int height,
                          int change) {
    for (int j = 0; j < height; j++) {
        const double *row = ref_padded_row(ranks, y + j) + x;
        for (int i = 0; i < width; i++)
            for (int digit = 0, rank = (int)row[i]; digit < c->digits; digit++, rank >>= DIGIT_BITS)
                c->counts[digit][rank] += change;
    }
}

/* The rank of the sample that has `before` others before it. */
static int census_find(const census *c, int before) {
    int rank = 0;
    for (int digit = c->digits - 1; digit >= 0; digit--)
        for (rank <<= DIGIT_BITS; before >= c->counts[digit][rank]; rank++)
            before -= c->counts[digit][rank];
    return rank;
}

/* Replaces each rank by its window's median, or by 0 if the window has a 0. The window snakes through the rows. */
static void median_of_ranks(const ref_plane *plane, const ref_window *window, int64_t rank_count) {
    const int width = window->width, height = window->height;
    const ref_padded ranks = ref_pad(plane, window);
    const census c = census_create(rank_count);
    census_change(&c, &ranks, 0, 0, width, height - 1, 1);
    for (int64_t y = 0, x = 0; y < plane->height; y++) {
        const int step = y % 2 ? -1 : 1;
        census_change(&c, &ranks, x, y + height - 1, width, 1, 1);
        for (int64_t left = plane->width - 1;; left--, x += step) {
            plane->samples[y * plane->width + x] = c.counts[0][0] ? 0 : census_find(&c, width * height / 2);
            if (left == 0)
                break;
            census_change(&c, &ranks, step > 0 ? x : x + width - 1, y, 1, height, -1);
            census_change(&c, &ranks, step > 0 ? x + width : x - 1, y, 1, height, 1);
        }
        census_change(&c, &ranks, x, y, width, 1, -1);
    }
    for (int digit = 0; digit < c.digits; digit++)
        free(c.counts[digit]);
    ref_free_padded(&ranks);
}

static int compare_keys(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The keys that can occur, in order and each once, to be freed. The first is a NaN's. */
static double *list_keys(const ref_plane *plane, double fill, int64_t *count) {
    const bool is_float = plane->type == REF_F32;
    const int64_t samples = is_float ? plane->width * plane->height : (int64_t)ref_max(plane->type) + 1;
    double *keys = ref_allocate(samples + 2);
    keys[0] = key_of(NAN);
    keys[1] = key_of(is_float ? fill : 0);
    for (int64_t i = 0; i < samples; i++)
        keys[i + 2] = key_of(is_float ? plane->samples[i] : (double)i);
    if (is_float)
        qsort(keys, (size_t)samples + 2, sizeof *keys, compare_keys);
    *count = 1;
    for (int64_t i = 1; i < samples + 2; i++)
        if (keys[i] != keys[*count - 1])
            keys[(*count)++] = keys[i];
    return keys;
}

static double rank_of(double value, ref_type type, const double *keys, int64_t count) {
    if (type != REF_F32)
        return value + 1;
    const double key = key_of(value);
    return (double)((const double *)bsearch(&key, keys, (size_t)count, sizeof key, compare_keys) - keys);
}

static void median_plane(const char *stage, const ref_plane *plane) {
    ref_window window = ref_sized_window(stage);
    int64_t count;
    double *keys = list_keys(plane, window.fill, &count);
    window.fill = rank_of(window.fill, plane->type, keys, count);
    for (int64_t i = 0; i < plane->width * plane->height; i++)
        plane->samples[i] = rank_of(plane->samples[i], plane->type, keys, count);
    median_of_ranks(plane, &window, count);
    for (int64_t i = 0; i < plane->width * plane->height; i++)
        plane->samples[i] = value_of(keys[(int64_t)plane->samples[i]]);
    free(keys);
}

ref_result ref_median_stage(const char *stage, const ref_image *input) {
    return ref_filter_planes(stage, input, median_plane, REF_EXACT);
}

/* How far the shape reaches to either side, `y` rows from its centre. */
static int64_t shape_reach(const char *shape, const ref_window *window, int64_t y) {
    const int64_t a = window->centre_x, b = window->centre_y;
    if (shape && ref_is(shape, "cross"))
        return y == 0 ? a : 0;
    int64_t x = a;
    if (shape && ref_is(shape, "disk"))
        while (x * x * b * b + y * y * a * a > a * a * b * b)
            x--;
    return x;
}

static void keep_least(double *least, const double *keys, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        least[i] = keys[i] < least[i] ? keys[i] : least[i];
}

/* Takes the shape's rows from the shortest to the longest, while `runs` holds the least of each run of that length. */
static void least_key(const char *shape, const ref_plane *plane, const ref_window *window) {
    const int64_t width = plane->width;
    const ref_padded keys = ref_pad(plane, window);
    double *runs = ref_allocate((plane->height + 1) * width);
    const double *centres = keys.samples + window->centre_x;
    for (int64_t y = 0; y <= plane->height; y++)
        memcpy(runs + y * width, centres + y * keys.stride, (size_t)width * sizeof *runs);
    for (int64_t dy = window->centre_y, reach = 0; dy >= 0; dy--) {
        for (const int64_t wanted = shape_reach(shape, window, dy); reach < wanted; reach++) {
            for (int64_t y = 0; y <= plane->height; y++) {
                keep_least(runs + y * width, centres + y * keys.stride - reach - 1, width);
                keep_least(runs + y * width, centres + y * keys.stride + reach + 1, width);
            }
        }
        for (int64_t y = 0; y < plane->height; y++) {
            keep_least(plane->samples + y * width, runs + keys.stored[y + window->centre_y - dy] * width, width);
            keep_least(plane->samples + y * width, runs + keys.stored[y + window->centre_y + dy] * width, width);
        }
    }
    free(runs);
    ref_free_padded(&keys);
}

static int iterations(const char *stage) {
    return (int)ref_number(ref_named(stage, "iterations"), 1);
}

/* The erosions for a `sign` of 1, and for -1 the dilations. Each applies the border to its own input. */
static void erode(const char *stage, const ref_plane *plane, double sign) {
    ref_window window = ref_sized_window(stage);
    window.fill = key_of(sign * window.fill);
    for (int64_t i = 0; i < plane->width * plane->height; i++)
        plane->samples[i] = key_of(sign * plane->samples[i]);
    for (int n = iterations(stage); n > 0; n--)
        least_key(ref_named(stage, "shape"), plane, &window);
    for (int64_t i = 0; i < plane->width * plane->height; i++)
        plane->samples[i] = sign * value_of(plane->samples[i]);
}

static bool is_hat(const char *stage) {
    return ref_is(stage, "tophat") || ref_is(stage, "blackhat");
}

int ref_morphology_steps(const char *stage) {
    if (ref_is(stage, "erode") || ref_is(stage, "dilate"))
        return iterations(stage);
    return ref_is(stage, "open") || ref_is(stage, "close") || is_hat(stage) ? 2 * iterations(stage) : 0;
}

static void morphology_plane(const char *stage, const ref_plane *plane) {
    const int64_t count = plane->width * plane->height;
    const double sign = ref_is(stage, "erode") || ref_is(stage, "open") || ref_is(stage, "tophat") ? 1 : -1;
    double *before = memcpy(ref_allocate(count), plane->samples, (size_t)count * sizeof *before);
    erode(stage, plane, sign);
    if (ref_morphology_steps(stage) > iterations(stage))
        erode(stage, plane, -sign);
    if (is_hat(stage))
        for (int64_t i = 0; i < count; i++)
            plane->samples[i] = sign * (before[i] - plane->samples[i]);
    free(before);
}

ref_result ref_morphology_stage(const char *stage, const ref_image *input) {
    return ref_filter_planes(stage, input, morphology_plane, is_hat(stage) ? REF_ROUNDED : REF_EXACT);
}
