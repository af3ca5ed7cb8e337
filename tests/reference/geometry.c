/* The stages that resize an image or move its pixels. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

typedef struct size {
    int64_t width, height;
} size;

static bool resizes(const char *stage) {
    return ref_is(stage, "resize") || ref_is(stage, "fit") || ref_is(stage, "cover");
}

bool ref_is_geometry(const char *stage) {
    return resizes(stage) || ref_is(stage, "crop") || ref_is(stage, "pad") || ref_is(stage, "flip") ||
           ref_is(stage, "rotate") || ref_is(stage, "transpose");
}

static int64_t whole(const char *stage, int position) {
    return strtoll(ref_positional(stage, position), NULL, 10);
}

static size pair_at(const char *text) {
    char *end;
    const int64_t width = strtoll(text, &end, 10);
    return (size){width, *end == 'x' ? strtoll(end + 1, NULL, 10) : width};
}

static size shares_of(const char *text, size from) {
    char *end;
    const double across = strtod(text, &end), down = end[1] == 'x' ? strtod(end + 2, NULL) : across;
    return (size){(int64_t)fmax(1, floor((double)from.width * across / 100 + 0.5)),
                  (int64_t)fmax(1, floor((double)from.height * down / 100 + 0.5))};
}

static bool swaps_sides(const char *stage) {
    return ref_is(stage, "transpose") || (ref_is(stage, "rotate") && whole(stage, 0) != 180);
}

static int64_t scaled(int64_t side, int64_t to, int64_t from) {
    return (int64_t)fmax(1, floor((double)(side * to) / (double)from + 0.5));
}

static size size_after(const char *stage, size from) {
    if (ref_is(stage, "flip") || ref_is(stage, "rotate") || ref_is(stage, "transpose"))
        return swaps_sides(stage) ? (size){from.height, from.width} : from;
    if (ref_named(stage, "to"))
        return pair_at(ref_named(stage, "to"));
    if (ref_is(stage, "pad") && ref_positional(stage, 3))
        return (size){whole(stage, 0) + from.width + whole(stage, 2), whole(stage, 1) + from.height + whole(stage, 3)};
    if (strchr(stage, '%'))
        return shares_of(ref_positional(stage, 0), from);
    if (ref_positional(stage, 3))
        return (size){whole(stage, 2), whole(stage, 3)};
    const size given = pair_at(ref_positional(stage, 0));
    if (ref_is(stage, "pad"))
        return (size){from.width + 2 * given.width, from.height + 2 * given.height};
    if (ref_is(stage, "resize") || ref_is(stage, "crop"))
        return given;
    const double across = (double)given.width / (double)from.width, down = (double)given.height / (double)from.height;
    const double scale = ref_is(stage, "fit") ? fmin(across, down) : fmax(across, down);
    if (ref_is(stage, "fit") && scale >= 1)
        return from;
    return scale == across ? (size){given.width, scaled(from.height, given.width, from.width)}
                           : (size){scaled(from.width, given.height, from.height), given.height};
}

/* The input that position p of the result takes, along x or y of the result. Negative for the fill. */
static int64_t source_of(const char *stage, bool along_x, int64_t p, int64_t from, int64_t to) {
    if (resizes(stage))
        return (2 * p + 1) * from / (2 * to);
    if (ref_is(stage, "pad")) {
        const char *border = ref_named(stage, "to") && !ref_named(stage, "border") ? "constant" : ref_border(stage);
        return ref_stand_in(border, p - (ref_positional(stage, 3) ? whole(stage, !along_x) : (to - from) / 2), from);
    }
    if (ref_is(stage, "crop"))
        return p + (ref_positional(stage, 3) ? whole(stage, !along_x) : (from - to) / 2);
    if (ref_is(stage, "flip"))
        return (*ref_positional(stage, 0) == 'x') == along_x ? from - 1 - p : p;
    /* A quarter turn clockwise puts the bottom row on the left. */
    const bool backwards = ref_is(stage, "rotate") && whole(stage, 0) != (along_x ? 270 : 90);
    return backwards ? from - 1 - p : p;
}

static void move_pixels(const char *stage, const ref_image *input, ref_image *result) {
    const bool swaps = swaps_sides(stage), clears = resizes(stage) && input->format.alpha != REF_NO_ALPHA;
    const int channels = input->format.channels, alpha = input->format.alpha;
    double *fill = ref_allocate(channels);
    for (int c = 0; c < channels; c++)
        fill[c] = (float)ref_fill(stage, input->format, c);
    double *columns = ref_allocate(result->width), *to = result->samples;
    for (int64_t x = 0; x < result->width; x++)
        columns[x] = (double)source_of(stage, true, x, swaps ? input->height : input->width, result->width);
    for (int64_t row = 0; row < result->batch * result->height; row++) {
        const int64_t n = row / result->height;
        const int64_t b =
            source_of(stage, false, row % result->height, swaps ? input->width : input->height, result->height);
        for (int64_t x = 0; x < result->width; x++) {
            const int64_t a = (int64_t)columns[x];
            const int64_t at = ((n * input->height + (swaps ? a : b)) * input->width + (swaps ? b : a)) * channels;
            for (int c = 0; c < channels; c++)
                *to++ = a < 0 || b < 0
                            ? fill[c]
                            : (clears && c != alpha && input->samples[at + alpha] == 0 ? 0 : input->samples[at + c]);
        }
    }
    free(columns);
    free(fill);
}

static double sinc(double x) {
    return x == 0 ? 1 : sin(M_PI * x) / (M_PI * x);
}

/* What input i counts in result p, before the weights are made to sum to 1. False if it is outside the window. */
static bool weight_of(const char *filter, int64_t i, int64_t p, int64_t from, int64_t to, double *weight) {
    if (strncmp(filter, "area", 4) == 0) {
        *weight = fmin((double)((i + 1) * to), (double)((p + 1) * from)) - fmax((double)(i * to), (double)(p * from));
        return *weight > 0;
    }
    const double x =
        fabs(((double)i + 0.5) * (double)to - ((double)p + 0.5) * (double)from) / (double)(from > to ? from : to);
    const double a = -0.5;
    if (strncmp(filter, "linear", 6) == 0) {
        *weight = 1 - x;
        return x < 1;
    }
    if (strncmp(filter, "cubic", 5) == 0) {
        *weight = x < 1 ? (a + 2) * x * x * x - (a + 3) * x * x + 1 : a * (x * x * x - 5 * x * x + 8 * x - 4);
        return x < 2;
    }
    *weight = sinc(x) * sinc(x / 3);
    return x < 3;
}

/* Replaces the image by one of another width or height. */
static void scale_axis(const char *filter, bool along_x, int64_t to, ref_image *image) {
    ref_image like = *image;
    const int64_t from = along_x ? image->width : image->height;
    if (from == to)
        return;
    *(along_x ? &like.width : &like.height) = to;
    const ref_image result = ref_image_create(&like, image->format);
    const int64_t run = image->format.channels * (along_x ? 1 : image->width), reach = 3 * (from / to + 1) + 1;
    const int64_t lines = image->batch * (along_x ? image->height : 1);
    for (int64_t p = 0; p < to; p++) {
        const int64_t centre = (2 * p + 1) * from / (2 * to);
        double total = 0, weight;
        for (int64_t i = centre > reach ? centre - reach : 0; i <= centre + reach && i < from; i++) {
            if (!weight_of(filter, i, p, from, to, &weight))
                continue;
            total += weight;
            for (int64_t line = 0; line < lines; line++)
                for (int64_t s = 0; s < run; s++)
                    result.samples[(line * to + p) * run + s] += weight * image->samples[(line * from + i) * run + s];
        }
        for (int64_t line = 0; line < lines; line++)
            for (int64_t s = 0; s < run; s++)
                result.samples[(line * to + p) * run + s] /= total;
    }
    free(image->samples);
    *image = result;
}

/* The same for another depth, with each slice as one row. */
static void scale_depth(const char *filter, int64_t to, ref_image *image) {
    ref_image rows = {
        image->format, image->width * image->height, image->depth, ref_volume_count(image), image->samples, 0};
    scale_axis(filter, false, to, &rows);
    *image = (ref_image){image->format, image->width, image->height, rows.batch * to, rows.samples, to};
}

static void pick_slices(int64_t to, ref_image *image) {
    const int64_t length = ref_sample_count(image) / image->batch;
    const ref_image like = {image->format, image->width, image->height, ref_volume_count(image) * to, NULL, to};
    const ref_image result = ref_image_create(&like, image->format);
    for (int64_t n = 0; n < result.batch; n++)
        memcpy(result.samples + n * length, image->samples + (2 * n + 1) * image->depth / (2 * to) * length,
               (size_t)length * sizeof(double));
    free(image->samples);
    *image = result;
}

/* 0 if the stage takes each slice alone. */
static int64_t depth_after(const char *stage, int64_t depth) {
    const double z = ref_third_number(stage);
    if (z < 0)
        return 0;
    return (int64_t)(strchr(stage, '%') ? fmax(1, floor((double)depth * z / 100 + 0.5)) : z);
}

/* Colour and alpha saturate each by itself, and the promise is on the product of what is left. */
static void saturate_products(ref_image *image) {
    const ref_format format = image->format;
    const double max = ref_max(format.type);
    for (int64_t i = 0; i < ref_sample_count(image); i++) {
        const double alpha = image->samples[i - i % format.channels + format.alpha];
        if (i % format.channels != format.alpha)
            image->samples[i] = alpha <= 0 ? 0 : fmin(image->samples[i] / alpha, 1) * fmin(alpha, max);
    }
}

static ref_result filter_pixels(const char *filter, const ref_image *input, size to, int64_t depth) {
    const ref_format format = input->format;
    const bool weighted = format.alpha != REF_NO_ALPHA;
    ref_image image = ref_image_create(input, format);
    for (int64_t i = 0; i < ref_sample_count(input); i++) {
        image.samples[i] = input->samples[i];
        if (weighted && i % format.channels != format.alpha)
            image.samples[i] *= input->samples[i - i % format.channels + format.alpha] / ref_max(format.type);
    }
    const double largest = ref_largest_finite(input, ref_largest_finite(&image, 0));
    /* The order makes no difference but to the work. */
    const bool rows_first = to.width * input->height < input->width * to.height;
    scale_axis(filter, rows_first, rows_first ? to.width : to.height, &image);
    scale_axis(filter, !rows_first, rows_first ? to.height : to.width, &image);
    if (depth)
        scale_depth(filter, depth, &image);
    if (weighted && format.type != REF_F32)
        saturate_products(&image);
    return (ref_result){image, weighted ? REF_WEIGHTED : REF_WINDOW, .largest = ref_largest_finite(&image, largest)};
}

ref_result ref_geometry_stage(const char *stage, const ref_image *input) {
    const size to = size_after(stage, (size){input->width, input->height});
    const char *filter = ref_named(stage, "filter") ? ref_named(stage, "filter") : "lanczos";
    const int64_t depth = depth_after(stage, input->depth);
    if (resizes(stage) && strncmp(filter, "nearest", 7) != 0)
        return filter_pixels(filter, input, to, depth);
    const ref_image like = {.width = to.width, .height = to.height, .batch = input->batch, .depth = input->depth};
    ref_result result = {ref_image_create(&like, input->format), REF_EXACT, .largest = 0};
    move_pixels(stage, input, &result.exact);
    if (depth)
        pick_slices(depth, &result.exact);
    return result;
}
