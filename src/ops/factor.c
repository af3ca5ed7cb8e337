/* Splitting a separable matrix into its row and its column. */
#include <math.h>

#include "lang/matrix.h"

/* Admits a matrix that was computed in float, or printed with seven digits. */
static const double rounding_share = 1e-6;

/* fmod is exact, so this is the greatest common divisor of any two doubles, whole or not. */
static double common_divisor(double a, double b) {
    while (b != 0) {
        const double rest = fmod(a, b);
        a = b;
        b = rest;
    }
    return fabs(a);
}

static int32_t find_largest(const pxf_number_matrix *matrix) {
    int32_t largest = 0;
    for (int32_t i = 1; i < matrix->rows * matrix->columns; i++)
        if (fabs(matrix->values[i]) > fabs(matrix->values[largest]))
            largest = i;
    return largest;
}

/* Taking the common factor out of 3 9 9 3 leaves a column without thirds. Its power of two may stay. */
static void reduce_row(const double *values, int32_t count, double *row) {
    double divisor = 0;
    for (int32_t x = 0; x < count; x++)
        divisor = common_divisor(values[x], divisor);
    int exponent;
    const double odd_part = divisor == 0 ? 1 : 2 * frexp(divisor, &exponent);
    for (int32_t x = 0; x < count; x++)
        row[x] = values[x] / odd_part;
}

bool pxf_matrix_factor(const pxf_number_matrix *matrix, double *row, double *column, double *residual) {
    const int32_t largest = find_largest(matrix), pivot = largest % matrix->columns;
    reduce_row(&matrix->values[largest - pivot], matrix->columns, row);
    double total = 0;
    *residual = 0;
    for (int32_t y = 0; y < matrix->rows; y++) {
        const double *values = &matrix->values[(ptrdiff_t)y * matrix->columns];
        column[y] = row[pivot] == 0 ? 0 : values[pivot] / row[pivot];
        for (int32_t x = 0; x < matrix->columns; x++) {
            total += fabs(values[x]);
            *residual += fabs(fma(column[y], row[x], -values[x]));
        }
    }
    return *residual <= rounding_share * total;
}
