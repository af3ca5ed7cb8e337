/* Matrices of weights: reading them, and splitting one into a row and a column. */
#ifndef PXF_LANG_MATRIX_H
#define PXF_LANG_MATRIX_H

#include "lang/parameter.h"

enum {
    PXF_MAX_MATRIX_SIDE = 65535,
    PXF_MAX_MATRIX_VALUES = 1 << 20
};

typedef struct pxf_number_matrix {
    double *values; /* row by row; released with free(), even after a failure */
    int32_t rows, columns;
} pxf_number_matrix;

pxf_status pxf_matrix_check_size(size_t rows, size_t columns, pxf_error *error);

/* Reads "[1 2 1; 2 4 2]". `parameters` may be NULL, to allow none. On failure `culprit` is the part of `text` that is
 * wrong. */
pxf_status pxf_matrix_parse(pxf_word text, pxf_parameters *parameters, pxf_number_matrix *matrix, pxf_word *culprit,
                            pxf_error *error);
/* Gives the words of such a text's values one by one, and then empty ones. `*rest` starts as NULL. */
pxf_word pxf_matrix_next_value(pxf_word text, const char **rest);
pxf_status pxf_matrix_load(const char *path, pxf_number_matrix *matrix, pxf_error *error);

/* Finds the `row` and `column` whose product is the matrix, exactly so if it has whole numbers. `residual` is the sum
 * of the magnitudes of what the product misses. False where that is more than rounding can explain. */
bool pxf_matrix_factor(const pxf_number_matrix *matrix, double *row, double *column, double *residual);

#endif
