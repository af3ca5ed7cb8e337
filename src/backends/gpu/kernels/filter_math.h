/* The arithmetic of weighted sums, as primitives/weights.h defines it. One of FIXED, FLOAT and DOUBLE is 1. */

#if FIXED
typedef int filter_sum;
#define accumulate(weight, value, sum) ((weight) * (value) + (sum))
#elif FLOAT
typedef float filter_sum;
#define accumulate pxf_fma
#else
typedef double filter_sum;
#define accumulate fma
#endif

PXF_INLINE filter_sum from_sample(u32 sample) {
    return SAMPLE_SIZE == 4 ? (filter_sum)pxf_from_bits(sample) : (filter_sum)sample;
}

PXF_INLINE filter_sum row_start(const pxf_kernel_arguments *a) {
    return FIXED ? 1 << a->row_shift >> 1 : 0;
}

PXF_INLINE filter_sum column_start(const pxf_kernel_arguments *a) {
#if DOUBLE
    return double_from_bits(a->start);
#else
    return FIXED ? (filter_sum)(int)a->start : (filter_sum)pxf_from_bits((u32)a->start);
#endif
}

PXF_INLINE filter_sum to_intermediate(const pxf_kernel_arguments *a, filter_sum sum) {
    return FIXED ? (filter_sum)((int)sum >> a->row_shift) : sum;
}

PXF_INLINE u32 to_sample(const pxf_kernel_arguments *a, filter_sum sum) {
    if (FIXED)
        return (u32)min(max((int)sum >> a->column_shift, 0), 255);
    if (SAMPLE_SIZE == 4)
        return pxf_bits(pxf_canonical((float)sum));
    return (u32)pxf_round((float)sum, SAMPLE_SIZE == 1 ? 255.0f : 65535.0f);
}
