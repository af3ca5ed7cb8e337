/* The kernels of the resample pass. All touch exactly the samples that they are given, in packed pixels. */
#ifndef PXF_PRIMITIVES_RESAMPLE_CPU_KERNELS_H
#define PXF_PRIMITIVES_RESAMPLE_CPU_KERNELS_H

#include "backends/cpu/kernels/samples.h"

enum {
    PXF_HIGHEST_BAND = PXF_WIDEST_VECTOR / sizeof(float),
    /* With more, two pixels of u16 do not fit one shuffle. */
    PXF_MOST_HALVED_CHANNELS = 4
};

/* One row of intermediate values, or a piece of one. */
typedef struct pxf_column_job {
    pxf_arithmetic arithmetic;
    pxf_type type;
    const char *const *inputs; /* for each tap, and one more that may be read if they are an odd number */
    const void *weights;
    int32_t taps;
    int64_t count; /* samples */
    /* Pieces as long as the inputs that will soon be needed, which a kernel may prefetch. */
    const char *upcoming;
    int64_t upcoming_rows, upcoming_step;
    /* If it has taps, the next row too, which shares the loading of most inputs. Only in FLOAT arithmetic. Its taps
     * start at input `first`, among those of this row, and end no sooner than they do. */
    struct {
        const float *weights;
        int32_t first, taps;
        float *intermediates;
    } next;
} pxf_column_job;

/* A band of results, from pixel `x` of the axis on. */
typedef struct pxf_row_job {
    const pxf_resample_axis *axis;
    pxf_type type;
    int32_t channels, rows;
    int64_t x, width;
    /* From the first input that the pixels reach. Each row has PXF_FILTER_SLACK bytes after its last. */
    const float *intermediates;
    int64_t intermediate_pitch; /* floats */
    /* Aligned room for a band of intermediate values, with their slack, and for a band of results as floats. */
    float *transposed_intermediates, *transposed_results;
    pxf_upcoming upcoming; /* here `rows` pieces, where the next band's results will go */
} pxf_row_job;

typedef struct pxf_resample_kernels {
    /* The rows that are resampled along their length together, one in each lane of a vector. Plain C takes any count.
     */
    int32_t band_rows;
    void (*columns)(const pxf_column_job *job, float *intermediates);
    void (*rows)(const pxf_row_job *job, void *const results[]);
    /* `count` pixels, each from two in each line, as a FLOAT resample with weights of 1/2 gives them. */
    void (*halve)(const pxf_shape *format, char *to, const char *const lines[2], int64_t count);
} pxf_resample_kernels;

PXF_DECLARE_KERNELS(resample)

#endif
