/* The kernels of matrices. Each table lays out its ring entries in its own way, so
 * kernels from two tables cannot be mixed. Counts are in samples. Exactly that many results are written, and whatever
 * is in scratch memory is followed by PXF_FILTER_SLACK bytes that may be read and overwritten. */
#ifndef PXF_PRIMITIVES_MATRIX_CPU_KERNELS_H
#define PXF_PRIMITIVES_MATRIX_CPU_KERNELS_H

#include "backends/cpu/kernels/samples.h"

/* In vector code a FIXED entry has each sample of the upper row followed by the one below it, for the instructions that
 * multiply two neighbours by two weights and add the products. One load then serves two taps of two rows of results. */
typedef struct pxf_matrix_step {
    int32_t entry, offset; /* where its samples are: in which of the window's entries, and how many bytes in */
    int32_t run;           /* the steps of that entry from this one on */
    int32_t weights[2];    /* for each row of results, two of 16 bits, or two of 8 bits twice */
} pxf_matrix_step;

/* result = ((bias + the steps' products) >> shift) + base. Steps whose weights are 0 are left out. */
typedef struct pxf_fixed_sum {
    pxf_matrix_step *steps;
    int64_t step_count;
    int32_t bias, shift, base;
} pxf_fixed_sum;

typedef struct pxf_arranged_matrix {
    pxf_matrix filter;
    int64_t half_bytes; /* from one half of an entry to the other */
    /* The rest is for FIXED. */
    bool in_bytes;         /* samples and weights have 8 bits and sums are unsigned in 16, for twice the speed */
    pxf_fixed_sum sums[2]; /* of `weights` and of `second` */
} pxf_arranged_matrix;

/* The matrix refers to the weights of `filter`. `half_bytes` is left to the caller. Free it even if this fails. */
pxf_status pxf_matrix_init(pxf_arranged_matrix *matrix, const pxf_matrix *filter, pxf_error *error);
void pxf_matrix_free(pxf_arranged_matrix *matrix);

/* What a sample takes in each half of an entry. */
static inline int64_t pxf_matrix_number_bytes(const pxf_arranged_matrix *matrix) {
    return matrix->in_bytes ? 1 : (int64_t)pxf_arithmetic_size(matrix->filter.arithmetic);
}

typedef struct pxf_matrix_row_kernels {
    /* Reads exactly `count` samples from each of `lines`, which become the entry's from `first` on. */
    void (*enter)(const pxf_arranged_matrix *matrix, char *entry, const char *const lines[2], int64_t first,
                  int64_t count);
    /* `upcoming` has the next lines and the next results. */
    void (*apply)(const pxf_arranged_matrix *matrix, void *const results[2], char *const window[], int64_t count,
                  const pxf_upcoming upcoming[2]);
} pxf_matrix_row_kernels;

typedef struct pxf_matrix_kernels {
    pxf_matrix_row_kernels fixed, real;
} pxf_matrix_kernels;

PXF_DECLARE_KERNELS(matrix)

#endif
