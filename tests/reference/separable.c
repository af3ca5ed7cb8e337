/* The separable filters and the border rules. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "plane.h"

enum {
    OUTSIDE = -1
};

typedef struct taps {
    double *weights;
    int count, centre;
} taps;

typedef struct filter {
    taps row, column, slices;
    const char *border;
    double divide, offset;
} filter;

const char *ref_border(const char *stage) {
    const char *border = ref_named(stage, "border");
    return border ? border : "mirror";
}

/* Folds the position back one edge at a time: slow, and nothing like the library's modular arithmetic. */
int64_t ref_stand_in(const char *border, int64_t position, int64_t length) {
    while (position < 0 || position >= length) {
        const bool before = position < 0;
        if (ref_is(border, "constant"))
            return OUTSIDE;
        if (ref_is(border, "nearest") || length == 1)
            position = before ? 0 : length - 1;
        else if (ref_is(border, "wrap"))
            position += before ? length : -length;
        else if (ref_is(border, "reflect"))
            position = before ? -1 - position : 2 * length - 1 - position;
        else
            position = before ? -position : 2 * (length - 1) - position;
    }
    return position;
}

static taps gaussian_taps(const char *stage, double sigma) {
    const int radius = sigma == 0 ? 0 : (int)ref_number(ref_named(stage, "radius"), ceil(3 * sigma));
    const taps t = {ref_allocate(2 * radius + 1), 2 * radius + 1, radius};
    double sum = 0;
    for (int k = 0; k < t.count; k++)
        sum += t.weights[k] = k == radius ? 1 : exp(-0.5 * pow((k - radius) / sigma, 2));
    for (int k = 0; k < t.count; k++)
        t.weights[k] /= sum;
    return t;
}

static taps box_taps(int count) {
    const taps t = {ref_allocate(count), count, count / 2};
    for (int k = 0; k < count; k++)
        t.weights[k] = 1;
    return t;
}

void ref_reverse(double *values, int count) {
    for (int left = 0, right = count - 1; left < right; left++, right--) {
        const double held = values[left];
        values[left] = values[right];
        values[right] = held;
    }
}

static taps listed_taps(const char *stage, const char *key) {
    taps t;
    t.weights = ref_list(ref_named(stage, key), &t.count);
    t.centre = t.count / 2;
    if (ref_is(stage, "convolve")) {
        t.centre = (t.count - 1) / 2;
        ref_reverse(t.weights, t.count);
    }
    return t;
}

/* strtod would take 0x1 for a hexadecimal number. */
static double read_sigma(const char *text, char **end) {
    *end = (char *)text + 1;
    return strncmp(text, "0x", 2) == 0 ? 0 : strtod(text, end);
}

static filter read_filter(const char *stage) {
    filter f = {.border = ref_border(stage),
                .divide = ref_number(ref_named(stage, "divide"), 1),
                .offset = ref_number(ref_named(stage, "offset"), 0)};
    if (ref_is(stage, "gaussian") || ref_is(stage, "unsharp")) {
        char *end;
        const double sigma_x = read_sigma(ref_positional(stage, 0), &end), sigma_z = ref_third_number(stage);
        f.row = gaussian_taps(stage, sigma_x);
        f.column = gaussian_taps(stage, *end == 'x' ? read_sigma(end + 1, &end) : sigma_x);
        f.slices = sigma_z > 0 ? gaussian_taps(stage, sigma_z) : (taps){0};
    } else if (ref_is(stage, "box")) {
        const ref_window window = ref_sized_window(stage);
        f.row = box_taps(window.width);
        f.column = box_taps(window.height);
        f.slices = ref_third_number(stage) > 0 ? box_taps((int)ref_third_number(stage)) : (taps){0};
        f.divide = window.width * window.height * fmax(f.slices.count, 1);
    } else {
        f.row = listed_taps(stage, "row");
        f.column = listed_taps(stage, "column");
    }
    return f;
}

static void free_filter(filter *f) {
    free(f->row.weights);
    free(f->column.weights);
    free(f->slices.weights);
}

void ref_separable_size(const char *stage, int *width, int *height) {
    filter f = read_filter(stage);
    *width = f.row.count;
    *height = f.column.count;
    free_filter(&f);
}

void ref_add_weighted(double *sums, const double *values, int64_t count, double weight) {
    for (int64_t i = 0; i < count; i++)
        sums[i] += weight * values[i];
}

/* Filters, in place, one image's worth of `samples`. `fill` is a pixel. */
static void filter_image(const filter *f, const ref_image *size, const double *fill, double *samples) {
    const int64_t channels = size->format.channels, row_length = size->width * channels;
    const int64_t padded_width = size->width + f->row.count - 1;
    int64_t *columns = malloc((size_t)padded_width * sizeof *columns);
    if (!columns)
        ref_abort("", "out of memory");
    for (int64_t x = 0; x < padded_width; x++)
        columns[x] = ref_stand_in(f->border, x - f->row.centre, size->width);

    /* One more row than the image has: the last is what a row of fill becomes. */
    double *padded = ref_allocate(padded_width * channels), *rows = ref_allocate((size->height + 1) * row_length);
    for (int64_t y = 0; y <= size->height; y++) {
        for (int64_t x = 0; x < padded_width; x++) {
            const bool is_fill = y == size->height || columns[x] == OUTSIDE;
            const double *source = is_fill ? fill : samples + y * row_length + columns[x] * channels;
            for (int64_t c = 0; c < channels; c++)
                padded[x * channels + c] = source[c];
        }
        for (int k = 0; k < f->row.count; k++)
            ref_add_weighted(rows + y * row_length, padded + k * channels, row_length, f->row.weights[k]);
    }
    for (int64_t y = 0; y < size->height; y++) {
        double *sums = memset(samples + y * row_length, 0, (size_t)row_length * sizeof *sums);
        for (int k = 0; k < f->column.count; k++) {
            const int64_t source = ref_stand_in(f->border, y + k - f->column.centre, size->height);
            ref_add_weighted(sums, rows + (source == OUTSIDE ? size->height : source) * row_length, row_length,
                             f->column.weights[k]);
        }
        for (int64_t i = 0; i < row_length; i++)
            sums[i] = sums[i] / f->divide + f->offset;
    }
    free(columns);
    free(padded);
    free(rows);
}

/* The slices have been filtered, and after them comes what a slice of fill has become. */
static void filter_along_z(const filter *f, const ref_image *size, const double *slices, double *samples) {
    const int64_t length = ref_sample_count(size) / size->batch;
    memset(samples, 0, (size_t)ref_sample_count(size) * sizeof *samples);
    for (int64_t n = 0; n < size->batch; n++) {
        for (int k = 0; k < f->slices.count; k++) {
            const int64_t z = ref_stand_in(f->border, n % size->depth + k - f->slices.centre, size->depth);
            const int64_t source = z == OUTSIDE ? size->batch : n - n % size->depth + z;
            ref_add_weighted(samples + n * length, slices + source * length, length, f->slices.weights[k]);
        }
    }
}

static void filter_batch(const filter *f, const ref_image *size, const double *fill, double *samples) {
    const int64_t count = ref_sample_count(size), length = count / size->batch;
    for (int64_t n = 0; n < size->batch; n++)
        filter_image(f, size, fill, samples + n * length);
    if (!f->slices.count)
        return;
    double *slices = memcpy(ref_allocate(count + length), samples, (size_t)count * sizeof *samples);
    for (int64_t i = 0; i < length; i++)
        slices[count + i] = fill[i % size->format.channels];
    filter_image(f, size, fill, slices + count);
    filter_along_z(f, size, slices, samples);
    free(slices);
}

static void weight_by_alpha(ref_format format, double *samples, int64_t count) {
    for (double *p = samples; p < samples + count; p += format.channels)
        for (int c = 0; c < format.channels; c++)
            if (c != format.alpha)
                p[c] *= p[format.alpha] / ref_max(format.type);
}

static double opacity_of(ref_format format, const double *pixel) {
    if (format.alpha == REF_NO_ALPHA)
        return 1;
    const double opacity = pixel[format.alpha] / ref_max(format.type);
    return opacity < 0 ? 0 : (opacity > 1 ? 1 : opacity);
}

/* `samples` has the input, and is left with the result's colour. Outside the image, all is opaque. */
static void sharpen(const char *stage, const filter *f, const ref_image *input, double *fill, double *samples) {
    const ref_format format = input->format;
    const int64_t count = ref_sample_count(input);
    const double amount = ref_number(ref_named(stage, "amount"), 1);
    for (int64_t i = 0; i < count; i++) {
        const int c = (int)(i % format.channels);
        samples[i] = (c == format.alpha ? 1 : samples[i]) * opacity_of(format, input->samples + i - c);
    }
    if (format.alpha != REF_NO_ALPHA)
        fill[format.alpha] = 1;
    filter_batch(f, input, fill, samples);
    for (int64_t i = 0; i < count; i += format.channels) {
        const double *pixel = input->samples + i, weight = format.alpha == REF_NO_ALPHA ? 1 : samples[i + format.alpha];
        const bool is_hidden = opacity_of(format, pixel) == 0;
        for (int c = 0; c < format.channels; c++)
            samples[i + c] = is_hidden ? pixel[c] : pixel[c] + amount * (pixel[c] - samples[i + c] / weight);
    }
}

ref_result ref_separable_stage(const char *stage, const ref_image *input) {
    const ref_format format = input->format;
    const int64_t count = ref_sample_count(input);
    const bool has_alpha = format.alpha != REF_NO_ALPHA;
    const bool is_weighted = has_alpha && (ref_is(stage, "gaussian") || ref_is(stage, "box"));
    ref_result result = {.exact = ref_image_create(input, format),
                         .promise = is_weighted ? REF_WEIGHTED : REF_WINDOW,
                         .copies_alpha = !is_weighted};
    double *samples = memcpy(result.exact.samples, input->samples, (size_t)count * sizeof *samples);
    double *fill = ref_allocate(format.channels);
    for (int c = 0; c < format.channels; c++)
        fill[c] = ref_fill(stage, format, c);
    result.largest = ref_largest_fill(stage, format);
    if (is_weighted) {
        weight_by_alpha(format, samples, count);
        weight_by_alpha(format, fill, format.channels);
    }

    filter f = read_filter(stage);
    if (ref_is(stage, "unsharp"))
        sharpen(stage, &f, input, fill, samples);
    else
        filter_batch(&f, input, fill, samples);
    free_filter(&f);
    free(fill);
    if (has_alpha && !is_weighted)
        for (int64_t i = format.alpha; i < count; i += format.channels)
            samples[i] = input->samples[i];
    return result;
}
