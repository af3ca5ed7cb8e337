/* Where a Fourier kernel meets the images, through the point programs, and the half spectrum in the work buffer. */

typedef struct transform_images {
    GLOBAL const u8 *source, *side;
    GLOBAL u8 *target, *work;
    program_data data;
} transform_images;

PXF_INLINE int spectrum_columns(GLOBAL const pxf_transform_plan *plan) {
    return plan->width / 2 + 1;
}

/* `plane` counts through the batch. */
PXF_INLINE GLOBAL complex_number *spectrum_plane(GLOBAL u8 *work, GLOBAL const pxf_transform_plan *plan, i64 plane) {
    return (GLOBAL complex_number *)work + plane * spectrum_columns(plan) * plan->column_pitch;
}

/* The bits of the largest value in a plane of a spectrum picture. Floats from 0 up are ordered as their bits are. */
PXF_INLINE GLOBAL u32 *plane_maximum(GLOBAL u8 *work, GLOBAL const pxf_transform_plan *plan, i64 plane) {
    return (GLOBAL u32 *)(work + plan->maxima_at) + plane;
}

#ifdef LOAD_GROUP
DEFINE_PROGRAM(load, LOAD)

/* One channel of the load program's result, for the pixel at `pixel`. */
PXF_INLINE float read_channel(const transform_images *images, const pxf_kernel_arguments *a, GLOBAL const u8 *pixel,
                              int channel) {
    const bool per_sample = LOAD_IN_COUNT == 1 && LOAD_OUT_COUNT == 1;
    u32 in[LOAD_IN_COUNT], out[LOAD_OUT_COUNT];
    read_item(pixel + (per_sample ? channel * a->source.stride_channel : 0), a->source.stride_channel, in,
              LOAD_IN_COUNT, LOAD_IN_SIZE);
    load_samples(&images->data, in, NO_SIDE(&images->data), out);
    u32 sample = out[0];
    UNROLL
    for (int c = 1; c < LOAD_OUT_COUNT; c++)
        sample = c == channel ? out[c] : sample;
    return LOAD_OUT_SIZE == 4 ? pxf_from_bits(sample) : (float)sample;
}
#endif

#ifdef STORE_GROUP
DEFINE_PROGRAM(store, STORE)

/* Writes the store program's result for the item `in`, which is number `item` of its pixel. */
PXF_INLINE void write_result(const transform_images *images, const pxf_kernel_arguments *a, u32 image, int x, int y,
                             int item, const u32 *in) {
    u32 out[STORE_OUT_COUNT];
    store_samples(&images->data, in, images->side + row_offset(&a->side, image, y) + x * a->side.stride_x, out);
    write_item(images->target + row_offset(&a->target, image, y) + x * a->target.stride_x +
                   item * a->target.stride_channel,
               a->target.stride_channel, out, STORE_OUT_COUNT, STORE_OUT_SIZE);
}
#endif
