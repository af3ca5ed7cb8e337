#include "cpu/linear.h"

#include "backends/cpu/kernels/numbers.h"
#include "cpu/definition.h"
#include "primitives/window_math.h"

/* Small FIXED weights lie on both sides of what the kernels for bytes can take. */
static void *random_weights(rng *random, const pxf_matrix *matrix, int twos, int64_t *magnitude) {
    const int count = matrix->window.width * matrix->window.height;
    const int sizes[] = {2, 500 / count + 1, 129, INT16_MAX / (count / 64 + 1) >> twos};
    const int most = RNG_PICK(random, sizes), least = rng_one_in(random, 2) ? -most : 0;
    const int zeros = rng_one_in(random, 4) ? 2 : 9;
    void *weights = allocate((size_t)count * sizeof(double));
    for (int k = 0; k < count; k++) {
        const bool is_zero = rng_one_in(random, zeros);
        if (matrix->arithmetic != PXF_ARITHMETIC_FIXED) {
            pxf_put_number(matrix->arithmetic == PXF_ARITHMETIC_DOUBLE, weights, k,
                           is_zero ? 0 : (3 * rng_unit(random) - 0.5) / count);
            continue;
        }
        const int weight = is_zero ? 0 : rng_between(random, least, most) * (1 << twos);
        ((int16_t *)weights)[k] = (int16_t)weight;
        *magnitude += abs(weight);
    }
    return weights;
}

pxf_matrix random_matrix(rng *random, const pxf_shape *shape, int width, int height) {
    const bool is_length = rng_one_in(random, 8), is_3x3 = is_length || rng_one_in(random, 8);
    pxf_matrix matrix = {.window = random_window(random, shape, is_3x3 ? 3 : width, is_3x3 ? 3 : height)};
    matrix.window.anchor_x = rng_between(random, 0, matrix.window.width - 1);
    matrix.window.anchor_y = rng_between(random, 0, matrix.window.height - 1);
    if (shape->type != PXF_U8 || rng_one_in(random, 4))
        matrix.arithmetic = is_length || rng_one_in(random, 2) ? PXF_ARITHMETIC_FLOAT : PXF_ARITHMETIC_DOUBLE;
    const int twos = rng_one_in(random, 3) ? rng_between(random, 1, 5) : 0;
    int64_t magnitude = 0;
    matrix.weights = random_weights(random, &matrix, twos, &magnitude);
    if (is_length) {
        matrix.second = random_weights(random, &matrix, twos, &magnitude);
    } else if (matrix.arithmetic == PXF_ARITHMETIC_FIXED) {
        /* Results overshoot, so that some saturate. */
        for (const int gain = rng_one_in(random, 4) ? 300 : 3; magnitude >> matrix.shift > gain;)
            matrix.shift++;
        const int levels = rng_one_in(random, 3) ? 200 : 1;
        matrix.bias = rng_between(random, -(levels << matrix.shift), levels << matrix.shift);
    } else if (rng_one_in(random, 2)) {
        matrix.offset = rng_unit(random) - 0.5;
    }
    return matrix;
}

pxf_sums random_sums(rng *random, const pxf_shape *shape, int width, int height) {
    pxf_sums sums = {.window = random_window(random, shape, width | 1, height | 1)};
    const int64_t area = (int64_t)sums.window.width * sums.window.height;
    const int max = (int)pxf_type_max(shape->type);
    sums.statistic = shape->type == PXF_F32 ? PXF_ABOVE_SPREAD : rng_between(random, 0, PXF_ABOVE_SPREAD);
    sums.inverse = (float)(1.0 / (double)area);
    sums.limit = rng_one_in(random, 2) ? rng_between(random, -1, 1) : area * rng_between(random, -max, max);
    /* Without a `k`, the level is the mean and a little of the deviation, which is close to many samples. */
    const double k = rng_one_in(random, 2) ? 0 : rng_unit(random);
    sums.base = (float)(1 - k);
    sums.slope = (float)((k > 0 ? 2 * k : rng_unit(random) - 0.5) / max);
    return sums;
}

/* One channel of one image, with its border: the window of (x, y) starts at (x, y) of this. */
typedef struct plane {
    int64_t width, height;
    double *values;
} plane;

/* `first` is the number of the channel's first sample. */
static plane extend(const pxf_window *window, const void *input, int64_t first) {
    const pxf_shape *shape = &window->shape;
    plane extended = {shape->width + window->width - 1, shape->height + window->height - 1, NULL};
    extended.values = allocate((size_t)(extended.width * extended.height) * sizeof(double));
    for (int64_t i = 0; i < extended.width * extended.height; i++) {
        const int64_t x = pxf_border_index(i % extended.width - window->anchor_x, shape->width, window->border);
        const int64_t y = pxf_border_index(i / extended.width - window->anchor_y, shape->height, window->border);
        extended.values[i] = x < 0 || y < 0
                                 ? window->fill[first % shape->channels]
                                 : pxf_get_real(shape->type, input, first + (y * shape->width + x) * shape->channels);
    }
    return extended;
}

typedef void (*plane_definition)(const void *filter, const plane *input, void *output, int64_t first);

static void define_planes(plane_definition define, const pxf_window *window, const void *input, void *output) {
    const pxf_shape *shape = &window->shape;
    for (int64_t k = 0; k < shape->batch * shape->channels; k++) {
        const int64_t first =
            k / shape->channels * shape->width * shape->height * shape->channels + k % shape->channels;
        const plane extended = extend(window, input, first);
        define(window, &extended, output, first);
        free(extended.values);
    }
}

static float matrix_sum(const pxf_matrix *matrix, const void *weights, const plane *input, int64_t pixel) {
    const pxf_window *window = &matrix->window;
    const bool fixed = matrix->arithmetic == PXF_ARITHMETIC_FIXED;
    const double *corner = input->values + pixel / window->shape.width * input->width + pixel % window->shape.width;
    double sum = fixed ? matrix->bias : matrix->offset;
    for (int64_t y = 0; y < window->height; y++) {
        const char *row = (const char *)weights + y * window->width * (int64_t)pxf_arithmetic_size(matrix->arithmetic);
        sum = weighted_sum(matrix->arithmetic, row, window->width, corner + y * input->width, sum);
    }
    return (float)(fixed ? floor(ldexp(sum, -matrix->shift)) : sum);
}

static void define_matrix_plane(const void *filter, const plane *input, void *output, int64_t first) {
    const pxf_matrix *matrix = filter;
    const pxf_shape *shape = &matrix->window.shape;
    for (int64_t pixel = 0; pixel < shape->width * shape->height; pixel++) {
        float result = matrix_sum(matrix, matrix->weights, input, pixel);
        if (matrix->second) {
            const float second = matrix_sum(matrix, matrix->second, input, pixel);
            result = shape->type == PXF_F32 ? pxf_length(result, second) : pxf_plain_length(result, second);
        }
        pxf_put_real(shape->type, output, first + pixel * shape->channels, result);
    }
}

void define_matrix(const pxf_matrix *matrix, const void *input, void *output) {
    define_planes(define_matrix_plane, &matrix->window, input, output);
}

/* Doubles hold the sums of integers exactly. */
typedef struct moments {
    double sum, squares;
} moments;

static float define_statistic(const pxf_sums *sums, double centre, moments total) {
    const pxf_type type = sums->window.shape.type;
    const int64_t area = (int64_t)sums->window.width * sums->window.height;
    if (type == PXF_F32)
        return (float)pxf_above_spread_of_floats((float)centre, total.sum, total.squares, (unsigned)area, sums->base,
                                                 sums->slope);
    const int64_t sum = (int64_t)total.sum, mean = (sum + area / 2) / area;
    if (sums->statistic == PXF_ROUNDED_MEAN)
        return (float)mean;
    if (sums->statistic == PXF_FLOAT_MEAN)
        return (float)sum * sums->inverse;
    if (sums->statistic == PXF_ABOVE_MEAN)
        return area * (int64_t)centre - sum > sums->limit ? 255 : 0;
    return (float)pxf_above_spread((unsigned)centre, sum, (int64_t)total.squares, type == PXF_U16, (unsigned)area,
                                   sums->inverse, sums->base, sums->slope);
}

static void define_sums_plane(const void *filter, const plane *input, void *output, int64_t first) {
    const pxf_sums *sums = filter;
    const pxf_window *window = &sums->window;
    const int64_t width = window->shape.width;
    moments *rows = allocate((size_t)(width * input->height) * sizeof *rows);
    for (int64_t i = 0; i < width * input->height; i++) {
        const double *values = input->values + i / width * input->width + i % width;
        moments row = {0};
        for (int64_t x = 0; x < window->width; x++)
            row = (moments){row.sum + values[x], row.squares + values[x] * values[x]};
        rows[i] = row;
    }
    for (int64_t i = 0; i < width * window->shape.height; i++) {
        moments total = {0};
        for (int64_t y = 0; y < window->height; y++)
            total = (moments){total.sum + rows[i + y * width].sum, total.squares + rows[i + y * width].squares};
        const double centre =
            input->values[(i / width + window->anchor_y) * input->width + i % width + window->anchor_x];
        pxf_put_real(pxf_sums_type(sums), output, first + i * window->shape.channels,
                     define_statistic(sums, centre, total));
    }
    free(rows);
}

void define_sums(const pxf_sums *sums, const void *input, void *output) {
    define_planes(define_sums_plane, &sums->window, input, output);
}
