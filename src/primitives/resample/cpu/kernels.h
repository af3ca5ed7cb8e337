/* The kernels of the resample and remap passes. All touch exactly the samples that they are given, in packed pixels. */
#ifndef PXF_PRIMITIVES_RESAMPLE_CPU_KERNELS_H
#define PXF_PRIMITIVES_RESAMPLE_CPU_KERNELS_H

#include "backends/cpu/kernels/samples.h"

enum {
    PXF_HIGHEST_BAND = PXF_WIDEST_VECTOR / sizeof(float),
    /* With more, two pixels of u16 do not fit one shuffle. */
    PXF_MOST_HALVED_CHANNELS = 4
};

/* One row of middles, or a piece of one. */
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
} pxf_column_job;

/* A band of results, from pixel `x` of the axis on. */
typedef struct pxf_row_job {
    const pxf_resample_axis *axis;
    pxf_type type;
    int32_t channels, rows;
    int64_t x, width;
    /* From the first input that the pixels reach. Each row has PXF_FILTER_SLACK bytes after its last. */
    const float *middles;
    int64_t middle_pitch; /* floats */
    /* Aligned room for a band of middles, with their slack, and for a band of results as floats. */
    float *turned_middles, *turned_results;
} pxf_row_job;

/* Pixel j of line i becomes pixel i of line j. Steps are in bytes, and may be negative. */
typedef struct pxf_transposition {
    char *to;
    const char *from;
    int64_t to_step, from_step, pixel_bytes;
    int64_t lines, length; /* of `from` */
} pxf_transposition;

struct pxf_geometry_kernels {
    /* The rows that are resampled along their length together, one in each lane of a vector. Plain C takes any count.
     */
    int32_t band_rows;
    void (*columns)(const pxf_column_job *job, float *middles);
    void (*rows)(const pxf_row_job *job, void *const results[]);
    /* `count` pixels, each from two in each line, as a FLOAT resample with weights of 1/2 gives them. */
    void (*halve)(const pxf_shape *format, char *to, const char *const lines[2], int64_t count);
    /* Floats get canonical NaNs. */
    void (*reverse)(char *to, const char *from, int64_t pixel_bytes, bool are_floats, int64_t count);
    void (*transpose)(const pxf_transposition *job);
};

extern const pxf_geometry_kernels pxf_plain_geometry_kernels;

PXF_INLINE void pxf_prefetch_bytes(const char *first, int64_t count) {
    for (int64_t offset = -(int64_t)((uintptr_t)first % PXF_CACHE_LINE); offset < count; offset += PXF_CACHE_LINE)
        __builtin_prefetch((const void *)((uintptr_t)first + offset), 0, 2);
}

/* Runs `statement` with `size` as a constant where it is a common one, so that copying a pixel is a move or two. */
#define PXF_WITH_PIXEL_SIZE(size, bytes, statement)          \
    switch (bytes) {                                         \
        PXF_PIXEL_SIZE_CASE(case 1, size, 1, statement)      \
        PXF_PIXEL_SIZE_CASE(case 2, size, 2, statement)      \
        PXF_PIXEL_SIZE_CASE(case 3, size, 3, statement)      \
        PXF_PIXEL_SIZE_CASE(case 4, size, 4, statement)      \
        PXF_PIXEL_SIZE_CASE(case 6, size, 6, statement)      \
        PXF_PIXEL_SIZE_CASE(case 8, size, 8, statement)      \
        PXF_PIXEL_SIZE_CASE(case 12, size, 12, statement)    \
        PXF_PIXEL_SIZE_CASE(case 16, size, 16, statement)    \
        PXF_PIXEL_SIZE_CASE(default, size, bytes, statement) \
    }

/* NOLINTBEGIN(bugprone-macro-parentheses): a label and a name cannot have them */
#define PXF_PIXEL_SIZE_CASE(label, size, bytes, statement) \
    label : {                                              \
        const int64_t size = (bytes);                      \
        statement;                                         \
        break;                                             \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
