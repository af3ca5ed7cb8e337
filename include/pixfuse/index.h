/* Index arithmetic for people who write their own kernels.
 *
 * This header stands alone, needs no library, and compiles as C, C++, CUDA (host and device, also under NVRTC) and
 * OpenCL C. pixfuse's own kernels use it, so a kernel built on it treats edges exactly as pixfuse does. */
#ifndef PIXFUSE_INDEX_H
#define PIXFUSE_INDEX_H

#if defined(__OPENCL_VERSION__) || defined(__OPENCL_C_VERSION__)
typedef long pxf_index;
#define PXF_INDEX_FUNCTION static inline
#elif defined(__CUDACC__)
typedef long long pxf_index;
#define PXF_INDEX_FUNCTION static __host__ __device__ inline
#else
/* Signed and 64 bits wide everywhere. */
typedef long long pxf_index;
#define PXF_INDEX_FUNCTION static inline
#endif

/* What lies beyond the ends of the line `a b c`. The names are SciPy's. */
typedef enum pxf_border {
    PXF_BORDER_MIRROR = 0,  /* c b | a b c | b a */
    PXF_BORDER_REFLECT = 1, /* b a | a b c | c b */
    PXF_BORDER_NEAREST = 2, /* a a | a b c | c c */
    PXF_BORDER_WRAP = 3,    /* b c | a b c | a b */
    PXF_BORDER_CONSTANT = 4 /* k k | a b c | k k */
} pxf_border;

/* The row and the column of pixel number `index` in an image `width` pixels wide, counted row by row from 0. */
PXF_INDEX_FUNCTION pxf_index pxf_index_row(pxf_index index, pxf_index width) {
    return index / width;
}

PXF_INDEX_FUNCTION pxf_index pxf_index_column(pxf_index index, pxf_index width) {
    return index % width;
}

/* The way back: the number of the pixel at (row, column). */
PXF_INDEX_FUNCTION pxf_index pxf_index_at(pxf_index row, pxf_index column, pxf_index width) {
    return row * width + column;
}

/* The centre of a row or column as a coordinate: pixel 0 covers 0 to 1 and has its centre at 0.5.
 * Exact below 2^23, where a float still holds halves. */
PXF_INDEX_FUNCTION float pxf_pixel_center(pxf_index position) {
    return (float)position + 0.5f;
}

/* `position` modulo `period`, never negative. */
PXF_INDEX_FUNCTION pxf_index pxf_index_wrap(pxf_index position, pxf_index period) {
    /* Nearly every position is within one period of the line, and a 64-bit division is slow on a GPU. */
    if (position < -period || position >= period)
        position %= period;
    return position < 0 ? position + period : position;
}

/* The position in 0 ... length - 1 that stands in for `position`, however far outside the line that is, or -1 where
 * PXF_BORDER_CONSTANT calls for the fill value. `length` is from 1 to 2^62 - 1. */
PXF_INDEX_FUNCTION pxf_index pxf_border_index(pxf_index position, pxf_index length, pxf_border border) {
    if (position >= 0 && position < length)
        return position;
    if (border == PXF_BORDER_CONSTANT)
        return -1;
    if (border == PXF_BORDER_NEAREST || length <= 1)
        return position < 0 ? 0 : length - 1;
    const pxf_index period = border == PXF_BORDER_WRAP ? length : 2 * length - (border == PXF_BORDER_MIRROR ? 2 : 0);
    const pxf_index phase = pxf_index_wrap(position, period);
    return phase < length ? phase : period - phase - (border == PXF_BORDER_REFLECT ? 1 : 0);
}

#endif
