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

/* `x` is the source of the thread's column, and `lines` has that of each line. */
PXF_INLINE void gather_pixels(const pxf_kernel_arguments *a, const program_data *data, const tile *t,
                              GLOBAL const u8 *image, int x, LOCAL const int *lines, LOCAL u8 *pixels) {
    const int place = THREAD % ALONG;
    GLOBAL const u8 *column = image + max(x, 0) * a->source.stride_x;
    NO_UNROLL
    for (int first = THREAD / ALONG * BATCH; first < (TRANSPOSES ? t->width : t->height);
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
            place_pixel(data, in[i], FILLS && (x | y[i]) < 0, pixels + down * TILE_PITCH + across * PIXEL_BYTES);
        }
    }
}

/* Pixels of many bands would leave neighbouring threads far apart, so those take neighbouring pieces of one instead. */
#define IN_PIECES (LOAD_WORDWISE && !FILLS && CHANNELS > 4)
#define PIECE (PIXEL_BYTES % 16 == 0 ? 16 : (PIXEL_BYTES % 4 == 0 ? 4 : SAMPLE_SIZE))
#define PIECES (PIXEL_BYTES / PIECE)
#define PIECE_WORDS ((PIECE + 3) / 4)
#define PIECES_IN_FLIGHT (PIECE == 16 ? 8 : 16)

/* A store program that copies relies on canonical NaNs. */
PXF_INLINE u32 load_word(const program_data *data, u32 word) {
    return FLOATS ? pxf_bits(pxf_canonical(pxf_from_bits(word))) : LOAD_WORD(data, word);
}

PXF_INLINE void gather_pieces(const pxf_kernel_arguments *a, const program_data *data, GLOBAL const u8 *image,
                              LOCAL const int *columns, LOCAL const int *lines, LOCAL u8 *pixels) {
    NO_UNROLL
    for (u32 first = THREAD; first < ALONG * LINES * PIECES; first += THREADS * PIECES_IN_FLIGHT) {
        u32 words[PIECES_IN_FLIGHT][4];
        UNROLL
        for (int k = 0; k < PIECES_IN_FLIGHT; k++) {
            const u32 i = min(first + k * THREADS, (u32)(ALONG * LINES * PIECES - 1));
            GLOBAL const u8 *from = image + (u32)lines[i / PIECES / ALONG] * a->source.stride_y +
                                    (i64)columns[i / PIECES % ALONG] * PIXEL_BYTES + i % PIECES * PIECE;
            if (PIECE == 16)
                read_vectors_global(from, words[k], 4);
            else
                words[k][0] = read_sample_global(from, PIECE);
        }
        UNROLL
        for (int k = 0; k < PIECES_IN_FLIGHT; k++) {
            const u32 i = first + k * THREADS, place = i / PIECES % ALONG, line = i / PIECES / ALONG;
            LOCAL u8 *to = pixels + (TRANSPOSES ? place : line) * TILE_PITCH +
                           (TRANSPOSES ? line : place) * PIXEL_BYTES + i % PIECES * PIECE;
            UNROLL
            for (int w = 0; w < PIECE_WORDS; w++)
                if (line < LINES)
                    write_sample_local(to + 4 * w, PIECE, load_word(data, words[k][w]));
        }
    }
}

KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    SHARED u32 local_constants[LOCAL_CONSTANT_WORDS];
    SHARED u32 pixels[TILE_HEIGHT * TILE_PITCH / 4];
    SHARED int lines[LINES] ALIGNED;
    SHARED int columns[IN_PIECES ? ALONG : 1];
    const pxf_kernel_arguments *a = &arguments;
    program_data data;
    prepare_programs(&data, local_constants, constants, &a->side);
    const tile t = tile_of_block(a, TILE_WIDTH, TILE_HEIGHT);
    if (THREAD < LINES)
        lines[THREAD] = source_of(a, constants, &t, !TRANSPOSES, THREAD);
    const int x = source_of(a, constants, &t, TRANSPOSES, THREAD % ALONG);
    if (IN_PIECES && THREAD < ALONG)
        columns[THREAD] = x;
    GLOBAL const u8 *image = source + row_offset(&a->source, t.image, 0);
    BARRIER();
    if (IN_PIECES && a->source_packed && ((size_t)image | (size_t)a->source.stride_y) % PIECE == 0)
        gather_pieces(a, &data, image, columns, lines, (LOCAL u8 *)pixels);
    else
        gather_pixels(a, &data, &t, image, x, lines, (LOCAL u8 *)pixels);
    BARRIER();
    store_tile(a, &data, &t, (LOCAL const u8 *)pixels, TILE_PITCH, side, target);
}
