/* Where a Fourier kernel meets the images, through the point programs, and the half spectrum in the work buffer. */

typedef struct transform_images {
    GLOBAL const u8 *source, *side;
    GLOBAL u8 *target, *work;
    program_data data;
} transform_images;

PXF_INLINE int spectrum_columns(const pxf_transform_plan *plan) {
    return plan->width / 2 + 1;
}

/* How far apart the tiles of spectrum_pair are. */
PXF_INLINE u32 tile_pairs(const pxf_transform_plan *plan) {
    return (u32)(plan->height + 1) / 2 * TILE_COLUMNS;
}

/* The numbers of rows 2 * pair and 2 * pair + 1 in a column. `plane` counts through the batch. Within a plane come
 * tiles of columns, then pairs, then a tile's columns: a compromise between the sweeps along the rows and down the
 * columns. */
PXF_INLINE GLOBAL float4 *spectrum_pair(GLOBAL u8 *work, const pxf_transform_plan *plan, i64 plane, u32 column,
                                        u32 pair) {
    const i64 tile = (i64)(column / TILE_COLUMNS) * tile_pairs(plan);
    return (GLOBAL float4 *)work + plane * plan->plane_pairs + tile + pair * TILE_COLUMNS + column % TILE_COLUMNS;
}

PXF_INLINE GLOBAL complex_number *spectrum_number(GLOBAL u8 *work, const pxf_transform_plan *plan, i64 plane,
                                                  u32 column, u32 y) {
    return (GLOBAL complex_number *)spectrum_pair(work, plan, plane, column, y / 2) + y % 2;
}

/* The bits of the largest value in a plane of a spectrum picture. Floats from 0 up are ordered as their bits are. */
PXF_INLINE GLOBAL u32 *plane_maximum(GLOBAL u8 *work, const pxf_transform_plan *plan, i64 plane) {
    return (GLOBAL u32 *)(work + plan->maxima_at) + plane;
}

#ifdef LOAD_GROUP
DEFINE_PROGRAM(load, LOAD)

/* Reads what the load program needs for one channel of its result, from the pixel at `pixel`. */
PXF_INLINE void fetch_channel(const pxf_kernel_arguments *a, GLOBAL const u8 *pixel, int channel, u32 *in) {
    const bool per_sample = LOAD_IN_COUNT * LOAD_OUT_COUNT == 1;
    read_item(pixel + (per_sample ? channel * a->source.stride_channel : 0), a->source.stride_channel, in,
              LOAD_IN_COUNT, LOAD_IN_SIZE);
}

/* That channel. */
PXF_INLINE float load_channel(const transform_images *images, const u32 *in, int channel) {
    u32 out[LOAD_OUT_COUNT];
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

typedef struct result_place {
    GLOBAL const u8 *side;
    GLOBAL u8 *target;
} result_place;

/* Of item number `item` of a pixel. */
PXF_INLINE result_place locate_result(const transform_images *images, const pxf_kernel_arguments *a, u32 image, int x,
                                      int y, int item) {
    result_place place;
    place.side = images->side + row_offset(&a->side, image, y) + x * a->side.stride_x;
    place.target =
        images->target + row_offset(&a->target, image, y) + x * a->target.stride_x + item * a->target.stride_channel;
    return place;
}

/* Writes the store program's result for the item `in`, so many pixels to the right of `place`. */
PXF_INLINE void write_result(const transform_images *images, const pxf_kernel_arguments *a, result_place place,
                             int right, const u32 *in) {
    u32 out[STORE_OUT_COUNT];
    store_samples(&images->data, in, place.side + right * a->side.stride_x, out);
    write_item(place.target + right * a->target.stride_x, a->target.stride_channel, out, STORE_OUT_COUNT,
               STORE_OUT_SIZE);
}
#endif
