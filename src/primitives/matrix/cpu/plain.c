/* The kernels of matrices in plain C. */
#include "backends/cpu/kernels/numbers.h"
#include "core/memory.h"
#include "primitives/matrix/cpu/kernels.h"
#include "primitives/window_math.h"

enum {
    BLOCK = 256 /* results that are summed together, tap by tap */
};

static void enter_fixed(const pxf_arranged_matrix *matrix, char *entry, const char *const lines[2], int64_t first,
                        int64_t count) {
    for (int row = 0; row < 2; row++)
        memcpy(entry + row * matrix->half_bytes + first, lines[row], (size_t)count);
}

/* A block of one row's results: `count` of them from sample `first`. */
typedef struct result_block {
    const pxf_arranged_matrix *matrix;
    char *const *window;
    void *results;
    int64_t row, first, count;
} result_block;

PXF_INLINE void for_blocks(void (*apply)(result_block), const pxf_arranged_matrix *matrix, void *const results[2],
                           char *const window[], int64_t count) {
    for (int row = 0; row < 2; row++)
        for (int64_t first = 0; first < count; first += BLOCK)
            apply((result_block){matrix, window, results[row], row, first, pxf_min(BLOCK, count - first)});
}

static void sum_fixed(result_block at, const int16_t weights[], int32_t *restrict sums) {
    const pxf_window *window = &at.matrix->filter.window;
    for (int64_t i = 0; i < at.count; i++)
        sums[i] = at.matrix->filter.bias;
    for (int64_t y = 0; y < window->height; y++) {
        const uint8_t *samples = (const uint8_t *)pxf_window_row(at.window, at.matrix->half_bytes, at.row + y);
        for (int64_t x = 0; x < window->width; x++)
            for (int64_t i = 0; i < at.count; i++)
                sums[i] += weights[y * window->width + x] * samples[at.first + x * window->shape.channels + i];
    }
}

static void apply_fixed_block(result_block at) {
    const pxf_matrix *filter = &at.matrix->filter;
    uint8_t *restrict results = (uint8_t *)at.results + at.first;
    int32_t sums[BLOCK], seconds[BLOCK];
    sum_fixed(at, filter->weights, sums);
    if (filter->second) {
        sum_fixed(at, filter->second, seconds);
        for (int64_t i = 0; i < at.count; i++)
            pxf_put_real(PXF_U8, results, i, pxf_plain_length((float)sums[i], (float)seconds[i]));
        return;
    }
    for (int64_t i = 0; i < at.count; i++) {
        const int32_t result = sums[i] >> filter->shift;
        results[i] = (uint8_t)(result < 0 ? 0 : (result > UINT8_MAX ? UINT8_MAX : result));
    }
}

static void apply_fixed(const pxf_arranged_matrix *matrix, void *const results[2], char *const window[], int64_t count,
                        const pxf_upcoming upcoming[2]) {
    (void)upcoming;
    for_blocks(apply_fixed_block, matrix, results, window, count);
}

static void enter_real(const pxf_arranged_matrix *matrix, char *entry, const char *const lines[2], int64_t first,
                       int64_t count) {
    for (int row = 0; row < 2; row++)
        pxf_widen_samples(matrix->filter.arithmetic == PXF_ARITHMETIC_DOUBLE, matrix->filter.window.shape.type,
                          entry + row * matrix->half_bytes + first * pxf_matrix_number_bytes(matrix), lines[row],
                          count);
}

PXF_INLINE void sum_real(bool wide, result_block at, const void *weights, void *sums) {
    const pxf_window *window = &at.matrix->filter.window;
    for (int64_t i = 0; i < at.count; i++)
        pxf_put_number(wide, sums, i, at.matrix->filter.offset);
    for (int64_t y = 0; y < window->height; y++)
        for (int64_t x = 0; x < window->width; x++)
            pxf_accumulate(wide, sums, pxf_get_number(wide, weights, y * window->width + x),
                           pxf_window_row(at.window, at.matrix->half_bytes, at.row + y),
                           at.first + x * window->shape.channels, at.count);
}

static void apply_float_block(result_block at) {
    const pxf_matrix *filter = &at.matrix->filter;
    const pxf_type type = filter->window.shape.type;
    float sums[BLOCK], seconds[BLOCK];
    sum_real(false, at, filter->weights, sums);
    if (filter->second) {
        sum_real(false, at, filter->second, seconds);
        for (int64_t i = 0; i < at.count; i++)
            sums[i] = type == PXF_F32 ? pxf_length(sums[i], seconds[i]) : pxf_plain_length(sums[i], seconds[i]);
    }
    for (int64_t i = 0; i < at.count; i++)
        pxf_put_real(type, at.results, at.first + i, sums[i]);
}

static void apply_double_block(result_block at) {
    double sums[BLOCK];
    sum_real(true, at, at.matrix->filter.weights, sums);
    for (int64_t i = 0; i < at.count; i++)
        pxf_put_real(at.matrix->filter.window.shape.type, at.results, at.first + i, (float)sums[i]);
}

static void apply_real(const pxf_arranged_matrix *matrix, void *const results[2], char *const window[], int64_t count,
                       const pxf_upcoming upcoming[2]) {
    (void)upcoming;
    const bool wide = matrix->filter.arithmetic == PXF_ARITHMETIC_DOUBLE;
    for_blocks(wide ? apply_double_block : apply_float_block, matrix, results, window, count);
}

const pxf_matrix_kernels pxf_plain_matrix_kernels = {{enter_fixed, apply_fixed}, {enter_real, apply_real}};
