/* Arranging a FIXED matrix's weights for the vector kernels. */
#include <stdlib.h>

#include "core/error.h"
#include "primitives/matrix/cpu/kernels.h"

enum {
    /* Two products of bytes saturate unless their weights sum to no more than this in size. */
    MOST_BYTE_PAIR = 128
};

/* Weights, each divided by 2^twos. */
typedef struct reduced {
    const pxf_matrix *filter;
    const int16_t *weights;
    int32_t twos;
} reduced;

/* 0 above and below the matrix. */
static int32_t weight_at(const reduced *matrix, int64_t x, int64_t y) {
    const pxf_window *window = &matrix->filter->window;
    return y >= 0 && y < window->height ? matrix->weights[y * window->width + x] >> matrix->twos : 0;
}

/* A power of two that divides every weight can come off the shift, with the same result. */
static reduced reduce(const pxf_matrix *filter, const int16_t weights[]) {
    uint32_t bits = 1U << filter->shift;
    for (int64_t k = 0; k < (int64_t)filter->window.width * filter->window.height; k++)
        bits |= (uint32_t)weights[k];
    return (reduced){filter, weights, __builtin_ctz(bits)};
}

/* Sums of 16 bits are moved up until the least is not negative, and `base` takes the result down again. */
static bool fits_bytes(const reduced *matrix, pxf_fixed_sum *sum) {
    const pxf_matrix *filter = matrix->filter;
    const int32_t shift = filter->shift - matrix->twos, bias = filter->bias >> matrix->twos;
    int64_t least = bias, most = bias;
    for (int64_t y = 0; y < filter->window.height; y++)
        for (int64_t x = 0; x < filter->window.width; x++) {
            const int32_t weight = weight_at(matrix, x, y);
            if (weight < INT8_MIN || weight > INT8_MAX || abs(weight + weight_at(matrix, x, y + 1)) > MOST_BYTE_PAIR)
                return false;
            *(weight < 0 ? &least : &most) += weight * UINT8_MAX;
        }
    const int64_t base = least >> shift, lift = -base * ((int64_t)1 << shift);
    if (shift >= 16 || most + lift > UINT16_MAX || base < INT16_MIN || most >> shift > INT16_MAX)
        return false;
    *sum = (pxf_fixed_sum){.bias = (int32_t)(bias + lift), .shift = shift, .base = (int32_t)base};
    return true;
}

static int32_t pair_weights(bool in_bytes, int32_t upper, int32_t lower) {
    if (in_bytes)
        return (int32_t)(((uint8_t)upper | (uint32_t)(uint8_t)lower << 8) * 0x10001U);
    return (int32_t)((uint16_t)upper | (uint32_t)(uint16_t)lower << 16);
}

static pxf_status list_steps(const pxf_arranged_matrix *matrix, const reduced *weights, pxf_fixed_sum *sum,
                             pxf_error *error) {
    const pxf_window *window = &matrix->filter.window;
    const int32_t entries = window->height / 2 + 1;
    const int32_t pixel_bytes = 2 * window->shape.channels * (int32_t)pxf_matrix_number_bytes(matrix);
    sum->steps = malloc((size_t)entries * (size_t)window->width * sizeof *sum->steps);
    if (!sum->steps)
        return pxf_fail_memory(error, "a matrix's weights");
    for (int32_t entry = 0; entry < entries; entry++)
        for (int32_t x = 0; x < window->width; x++) {
            pxf_matrix_step step = {entry, x * pixel_bytes, 1, {0}};
            for (int row = 0; row < 2; row++)
                step.weights[row] = pair_weights(matrix->in_bytes, weight_at(weights, x, 2 * entry - row),
                                                 weight_at(weights, x, 2 * entry - row + 1));
            if (step.weights[0] || step.weights[1])
                sum->steps[sum->step_count++] = step;
        }
    for (int64_t k = sum->step_count - 2; k >= 0; k--)
        if (sum->steps[k].entry == sum->steps[k + 1].entry)
            sum->steps[k].run += sum->steps[k + 1].run;
    return PXF_OK;
}

pxf_status pxf_matrix_init(pxf_arranged_matrix *matrix, const pxf_matrix *filter, pxf_error *error) {
    *matrix = (pxf_arranged_matrix){.filter = *filter};
    if (filter->arithmetic != PXF_ARITHMETIC_FIXED)
        return PXF_OK;
    const int count = filter->second ? 2 : 1;
    reduced weights[2];
    matrix->in_bytes = true;
    for (int k = 0; k < count; k++) {
        weights[k] = reduce(filter, k ? filter->second : filter->weights);
        matrix->in_bytes = matrix->in_bytes && fits_bytes(&weights[k], &matrix->sums[k]);
    }
    for (int k = 0; k < count; k++) {
        if (!matrix->in_bytes)
            matrix->sums[k] =
                (pxf_fixed_sum){.bias = filter->bias >> weights[k].twos, .shift = filter->shift - weights[k].twos};
        PXF_TRY(list_steps(matrix, &weights[k], &matrix->sums[k], error));
    }
    return PXF_OK;
}

void pxf_matrix_free(pxf_arranged_matrix *matrix) {
    for (int k = 0; k < 2; k++)
        free(matrix->sums[k].steps);
}
