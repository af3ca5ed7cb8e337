/* The bilateral filter. A block makes a tile of TILE_WIDTH by TILE_HEIGHT pixels, and a thread ROWS of one column. With
 * STAGED the tile and its halo are first copied to local memory, as planes of floats. With TABLE_LENGTH, range weights
 * are looked up there too. */

#define STAGED_WIDTH (TILE_WIDTH + 2 * RADIUS)
#define STAGED_PLANE (STAGED_WIDTH * (TILE_HEIGHT + 2 * RADIUS))
#define CHANNELS (COLOURS + HAS_ALPHA)
#if UNROLLED
#define FOR_TAPS UNROLL
#else
#define FOR_TAPS NO_UNROLL
#endif
#if COLOURS <= 4
#define FOR_COLOURS UNROLL
#else
#define FOR_COLOURS NO_UNROLL
#endif

typedef struct bilateral_tile {
    const pxf_kernel_arguments *a;
    GLOBAL const u8 *source, *constants;
    LOCAL float *staged, *table;
    i64 left, top; /* of the halo */
} bilateral_tile;

/* x and y count from the halo's corner. */
PXF_INLINE float read_bordered(const bilateral_tile *t, int x, int y, int c) {
    const pxf_kernel_arguments *a = t->a;
    i64 column = t->left + x, row = t->top + y;
    if (column < 0 || column >= a->width || row < 0 || row >= a->height) {
        column = pxf_border_index(column, a->width, (pxf_border)a->border);
        row = pxf_border_index(row, a->height, (pxf_border)a->border);
    }
    const i64 at = column * a->source.stride_x + row * a->source.stride_y + c * a->source.stride_channel;
    const u32 sample = (column | row) < 0 ? ((GLOBAL const u32 *)(t->constants + FILL_AT))[c]
                                          : read_sample_global(t->source + at, SAMPLE_SIZE);
    return SAMPLE_SIZE == 4 ? pxf_from_bits(sample) : (float)sample;
}

PXF_INLINE float sample_at(const bilateral_tile *t, int x, int y, int c) {
    return STAGED ? t->staged[c * STAGED_PLANE + y * STAGED_WIDTH + x] : read_bordered(t, x, y, c);
}

PXF_INLINE float space_weight(const pxf_kernel_arguments *a, int distance) {
    return pxf_from_bits(a->own.weights[1 + (distance < 0 ? -distance : distance)]);
}

PXF_INLINE float range_weight(const bilateral_tile *t, float distance) {
    if (!TABLE_LENGTH)
        return pxf_range_weight(distance, pxf_from_bits(t->a->own.weights[0]), SAMPLE_SIZE == 1);
    /* The product is a subnormal, whose bits are the entry's offset in bytes. That saves a slow conversion. */
    return *(LOCAL const float *)((LOCAL const u8 *)t->table + pxf_bits(pxf_multiply(distance, pxf_from_bits(4))));
}

/* Entry COLOURS of the sums is the weight, and the others are the shifts. */
PXF_INLINE void add_tap(const bilateral_tile *t, const float *centre, const float *pixel, int dx, float *sums) {
    float distance = fabs(pixel[0] - centre[0]);
    FOR_COLOURS
    for (int c = 1; c < COLOURS; c++)
        distance += fabs(pixel[c] - centre[c]);
    const float nearness = range_weight(t, distance), opaque = pxf_multiply(space_weight(t->a, dx), nearness);
    const float w = HAS_ALPHA ? pxf_multiply(opaque, pixel[CHANNELS - 1]) : opaque;
    sums[COLOURS] += w;
    FOR_COLOURS
    for (int c = 0; c < COLOURS; c++)
        sums[c] = pxf_fma(w, SAMPLE_SIZE < 4 || nearness > 0.0f ? pixel[c] - centre[c] : 0.0f, sums[c]);
}

PXF_INLINE void read_pixel(const bilateral_tile *t, int x, int y, float *pixel) {
    FOR_COLOURS
    for (int c = 0; c < CHANNELS; c++)
        pixel[c] = sample_at(t, x, y, c);
}

/* Adds the line that is `down` rows below the first of the thread's pixels, which is at (x, y), to each that it
 * reaches. */
PXF_INLINE void add_line(const bilateral_tile *t, int x, int y, int down, float centres[ROWS][CHANNELS],
                         float sums[ROWS][COLOURS + 1]) {
    float of_line[ROWS][COLOURS + 1] = {{0}};
    FOR_TAPS
    for (int dx = -RADIUS; dx <= RADIUS; dx++) {
        float pixel[CHANNELS];
        read_pixel(t, x + dx, y + down, pixel);
        UNROLL
        for (int r = 0; r < ROWS; r++)
            if (dx * dx + (down - r) * (down - r) <= RADIUS * RADIUS)
                add_tap(t, centres[r], pixel, dx, of_line[r]);
    }
    UNROLL
    for (int r = 0; r < ROWS; r++) {
        FOR_COLOURS
        for (int c = 0; c <= COLOURS; c++)
            if (down - r >= -RADIUS && down - r <= RADIUS)
                sums[r][c] = pxf_fma(space_weight(t->a, down - r), of_line[r][c], sums[r][c]);
    }
}

PXF_INLINE void write_pixel(const pxf_kernel_arguments *a, GLOBAL u8 *at, const float *centre, const float *sums) {
    const float alpha = HAS_ALPHA ? centre[CHANNELS - 1] : 1.0f;
    FOR_COLOURS
    for (int c = 0; c < CHANNELS; c++) {
        const float value = c < COLOURS ? pxf_shifted(centre[c], alpha, sums[c], sums[COLOURS]) : alpha;
        write_sample_global(at + c * a->target.stride_channel, SAMPLE_SIZE,
                            SAMPLE_SIZE == 4 ? pxf_bits(pxf_canonical(value))
                                             : (u32)pxf_round(value, SAMPLE_SIZE == 1 ? 255.0f : 65535.0f));
    }
}

KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    SHARED float staged[STAGED ? CHANNELS * STAGED_PLANE : 1];
    SHARED float table[TABLE_LENGTH + 1];
    const pxf_kernel_arguments *a = &arguments;
    const u32 image = BLOCK / a->blocks_across / a->blocks_down;
    const i64 left = (i64)(BLOCK % a->blocks_across) * TILE_WIDTH;
    const i64 top = (i64)(BLOCK / a->blocks_across % a->blocks_down) * TILE_HEIGHT;
    const bilateral_tile t = {
        a, source + row_offset(&a->source, image, 0), constants, staged, table, left - RADIUS, top - RADIUS};
    for (int i = THREAD; i < TABLE_LENGTH; i += THREADS)
        table[i] = ((GLOBAL const float *)(constants + TABLE_AT))[i];
    UNROLL_SOME
    for (int i = THREAD; i < (STAGED ? CHANNELS * STAGED_PLANE : 0); i += THREADS)
        staged[i % CHANNELS * STAGED_PLANE + i / CHANNELS] =
            read_bordered(&t, i / CHANNELS % STAGED_WIDTH, i / CHANNELS / STAGED_WIDTH, i % CHANNELS);
    BARRIER();

    const int x = THREAD % TILE_WIDTH;
    NO_UNROLL
    for (int y = THREAD / TILE_WIDTH * ROWS; y < TILE_HEIGHT && top + y < a->height && left + x < a->width;
         y += THREADS / TILE_WIDTH * ROWS) {
        float centres[ROWS][CHANNELS], sums[ROWS][COLOURS + 1] = {{0}};
        UNROLL
        for (int r = 0; r < ROWS; r++)
            read_pixel(&t, x + RADIUS, y + RADIUS + r, centres[r]);
        FOR_TAPS
        for (int down = -RADIUS; down < RADIUS + ROWS; down++)
            add_line(&t, x + RADIUS, y + RADIUS, down, centres, sums);
        GLOBAL u8 *first = target + row_offset(&a->target, image, top + y) + (left + x) * a->target.stride_x;
        UNROLL
        for (int r = 0; r < ROWS; r++)
            if (top + y + r < a->height)
                write_pixel(a, first + r * a->target.stride_y, centres[r], sums[r]);
    }
}
