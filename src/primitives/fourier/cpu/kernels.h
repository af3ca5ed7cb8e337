/* The kernels of the Fourier transform. They work on several lines at once, one in each lane of a vector.
 *
 * A line is an array of items. An item is `lanes` real parts and then as many imaginary parts, aligned to a vector.
 * Plain C has one lane. As layouts and rounding differ, kernels from two tables cannot be mixed. */
#ifndef PXF_PRIMITIVES_FOURIER_CPU_KERNELS_H
#define PXF_PRIMITIVES_FOURIER_CPU_KERNELS_H

#include "backends/cpu/kernels/kernels.h"
#include "primitives/fourier/fourier_tables.h"

enum {
    /* A band is the real rows that one line holds: the upper half as real parts, and the lower as imaginary ones. */
    PXF_MOST_BAND_ROWS = 2 * PXF_WIDEST_VECTOR / sizeof(float)
};

typedef enum pxf_direction {
    PXF_FORWARD,
    PXF_BACKWARD
} pxf_direction;

/* Going forward, it splits each block of radix * span items into `radix` blocks of `span`, in place. Block q goes on
 * to give the frequencies that are q modulo the radix. Going backward undoes that, but for a factor of `radix`. */
typedef struct pxf_butterflies {
    int32_t radix; /* 2, 3, 4, 5, 7 or 8 */
    int64_t span;
    const pxf_complex *twiddles; /* radix - 1 for each of the span's items */
} pxf_butterflies;

/* The gains of a strip: a line whose lanes are the columns of a spectrum from `column` on. */
typedef struct pxf_strip_gains {
    const pxf_response *response;
    const int32_t *frequencies; /* of each item */
    int64_t height, column;
    int64_t last_column; /* lanes beyond it repeat it */
} pxf_strip_gains;

/* Where a band's transformed line meets the strips. */
typedef struct pxf_crossing {
    float *line;
    const int32_t *places; /* of each frequency in the line */
    int64_t width;
    float *strips;        /* the band's first item in the first strip */
    int64_t strip_floats; /* from one strip to the next */
    int64_t rows;         /* those of the band that exist */
} pxf_crossing;

typedef struct pxf_fourier_kernels {
    int32_t lanes;
    /* `count` items, in whole blocks. */
    void (*butterflies[2])(const pxf_butterflies *stage, float *items, int64_t count);
    /* Multiplies each item by its factor, or going backward by the conjugate. `to` may be `from`. */
    void (*twiddle)(pxf_direction direction, float *to, const float *from, const pxf_complex factors[], int64_t count);
    void (*amplify)(const pxf_strip_gains *gains, float *strip, int64_t first, int64_t count);
    /* Puts log2(1 + |z|) in place of each real part, and gives the largest that is finite, or 0. */
    float (*brighten)(float *strip, int64_t count);

    /* Between `count` samples, at least `lanes`, of each of a band's rows, and items: that of sample i is offsets[i]
     * floats into `lines`. */
    void (*gather[PXF_TYPE_COUNT])(float *lines, const int64_t offsets[], const char *const rows[], int64_t count,
                                   float scale);
    void (*scatter)(float *const rows[], const float *lines, const int64_t offsets[], int64_t count);

    /* Between the line and frequencies 0 to width / 2 of each row. Spare lanes of the last strip repeat the last. */
    void (*untangle)(const pxf_crossing *crossing, float scale);
    void (*tangle)(const pxf_crossing *crossing);
} pxf_fourier_kernels;

PXF_DECLARE_KERNELS(fourier)

#endif
