/* What the vector kernels of matrices and window sums share in giving their results. */
#ifndef PXF_BACKENDS_CPU_WINDOW_VECTOR_RESULTS_H
#define PXF_BACKENDS_CPU_WINDOW_VECTOR_RESULTS_H

#include "backends/cpu/kernels/vector_numbers.h"
#include "backends/cpu/kernels/vector_prefetch.h"

/* A kernel writes whole steps of results. A last one that would pass the row's end goes here, and is copied in part. */
typedef struct row_writer {
    char *row;
    int64_t bytes, step_bytes;
    char *tail; /* holds a step */
} row_writer;

PXF_INLINE char *step_results(const row_writer *to, int64_t at) {
    return at + to->step_bytes <= to->bytes ? to->row + at : to->tail;
}

PXF_INLINE void flush_row(const row_writer *to) {
    const int64_t rest = to->bytes % to->step_bytes;
    if (rest)
        memcpy(to->row + to->bytes - rest, to->tail, (size_t)rest);
}

PXF_INLINE f32v plain_length(f32v a, f32v b) {
    return square_root(fma_f32(a, a, b * b));
}

#endif
