/* A remap pass. A block gathers one tile into local memory, with neighbouring threads on neighbouring pixels of a
 * source row, so that both the source and the target are met in runs whichever way the tile is rotated.
 *
 * A tile has ALONG pixels of each of LINES source rows, and a thread has loads from BATCH of those rows in flight. */

DEFINE_PROGRAM(load, LOAD)

#define TILE_WIDTH (TRANSPOSES ? LINES : ALONG)
#define TILE_HEIGHT (TRANSPOSES ? ALONG : LINES)
/* An odd number of words, which spreads a column over the banks. */
#define TILE_PITCH ((TILE_WIDTH * PIXEL_BYTES + 3) / 8 * 8 + 4)
#define LOAD_ITEMS (CHANNELS / LOAD_OUT_COUNT) /* in a pixel */

/* The source of place `index` of the tile, along axis 0 or 1 of the result. Places beyond the image repeat its last. */
PXF_INLINE int source_of(const pxf_kernel_arguments *a, GLOBAL const u8 *constants, const tile *t, int axis_index,
                         int index) {
    const pxf_remap_axis axis = ((GLOBAL const pxf_remap_axis *)(constants + AXES_AT))[axis_index];
    const int position = axis_index ? t->y + min(index, t->height - 1) : t->x + min(index, t->width - 1);
    return (int)pxf_remap_source(&axis, position, (pxf_border)a->border);
}

PXF_INLINE void place_pixel(const program_data *data, const u32 *in, bool fills, LOCAL u8 *to) {
    u32 out[REGISTERS(CHANNELS, SAMPLE_SIZE)];
    UNROLL
    for (int i = 0; i < LOAD_ITEMS; i++)
        load_samples(data, in + i * IN_REGISTERS(LOAD), NO_SIDE(data), out + i * OUT_REGISTERS(LOAD));
    UNROLL
    for (int c = 0; c < REGISTERS(CHANNELS, SAMPLE_SIZE); c++) {
        if (fills)
            out[c] = ((GLOBAL const u32 *)(data->constants + FILL_AT))[c];
        write_sample_local(to + c * min(SAMPLE_SIZE, 4), SAMPLE_SIZE, out[c]);
    }
}

KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    SHARED u32 local_constants[LOCAL_CONSTANT_WORDS];
    SHARED u32 pixels[TILE_HEIGHT * TILE_PITCH / 4];
    SHARED int lines[LINES] ALIGNED;
    const pxf_kernel_arguments *a = &arguments;
    program_data data;
    prepare_programs(&data, local_constants, constants, &a->side);
    const tile t = tile_of_block(a, TILE_WIDTH, TILE_HEIGHT);
    if (THREAD < LINES)
        lines[THREAD] = source_of(a, constants, &t, !TRANSPOSES, THREAD);
    const int place = THREAD % ALONG, x = source_of(a, constants, &t, TRANSPOSES, place);
    GLOBAL const u8 *column = source + row_offset(&a->source, t.image, 0) + max(x, 0) * a->source.stride_x;
    BARRIER();

    NO_UNROLL
    for (int first = THREAD / ALONG * BATCH; first < (TRANSPOSES ? t.width : t.height);
         first += THREADS / ALONG * BATCH) {
        u32 in[BATCH][LOAD_ITEMS * IN_REGISTERS(LOAD)];
        int y[BATCH];
        UNROLL
        for (int i = 0; i < BATCH; i++) {
            y[i] = lines[first + i];
            read_item(column + (u32)max(y[i], 0) * a->source.stride_y, a->source.stride_channel, in[i],
                      LOAD_ITEMS * LOAD_IN_COUNT, LOAD_IN_SIZE);
        }
        UNROLL
        for (int i = 0; i < BATCH; i++) {
            const int across = TRANSPOSES ? first + i : place, down = TRANSPOSES ? place : first + i;
            place_pixel(&data, in[i], FILLS && (x | y[i]) < 0,
                        (LOCAL u8 *)pixels + down * TILE_PITCH + across * PIXEL_BYTES);
        }
    }
    BARRIER();
    store_tile(a, &data, &t, (LOCAL const u8 *)pixels, TILE_PITCH, side, target);
}
