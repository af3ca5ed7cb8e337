/* The median of 3x3x3. A thread goes down a column of the tile, or of its margin. In each row it sorts its own three
 * slices, and gets those of its two neighbours through local memory. Integers go two slices at a time, in the halves of
 * a value. */

#define STEP 3 /* rows, after which the window's are back in their registers */
#define READ_SLICES (BLOCK_SLICES + 2)

PXF_INLINE void read_rows(const pxf_kernel_arguments *a, GLOBAL const u8 *source, const slab *s, int column,
                          const int *slices, int first, u32 keys[STEP][READ_SLICES]) {
    UNROLL
    for (int i = 0; i < STEP; i++) {
        const int row = row_of(a, &s->tile, first + i);
        UNROLL
        for (int k = 0; k < READ_SLICES; k++)
            keys[i][k] = read_key(a, source, s, column, row, slices[k]);
    }
}

PXF_INLINE void publish_row(const u32 *keys, LOCAL u32 *sorted) {
    u32 line[3];
    UNROLL
    for (int k = 0; k < 3; k++)
        line[k] = BLOCK_SLICES == 2 ? keys[k] + 65536 * keys[k + BLOCK_SLICES - 1] : keys[k];
    sort_three(&line[0], &line[1], &line[2]);
    UNROLL
    for (int k = 0; k < 3; k++)
        sorted[k * THREADS] = line[k];
}

PXF_INLINE void write_median(const pxf_kernel_arguments *a, GLOBAL u8 *target, const slab *s, const u32 *window,
                             int y) {
    u32 lines[27], lowest = window[0];
    UNROLL
    for (int k = 0; k < 27; k++) {
        lines[k] = window[k];
        lowest = k % 3 ? lowest : min(lowest, window[k]);
    }
    const u32 median = median_of_cube(SAMPLE_SIZE, lines);
    write_key(a, target, s, THREAD, y, 0, SAMPLE_SIZE == 4 && lowest == 0 ? 0 : median);
    if (BLOCK_SLICES == 2 && s->z + 1 < a->own.large.of.cuboid.depth)
        write_key(a, target, s, THREAD, y, 1, median >> 16);
}

KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    SHARED u32 sorted[STEP * 3 * THREADS];
    const pxf_kernel_arguments *a = &arguments;
    const slab s = slab_of_block(a, constants);
    const int column = column_of(a, &s.tile, min(THREAD, s.tile.width + 1) - 1);
    int slices[READ_SLICES];
    UNROLL
    for (int k = 0; k < READ_SLICES; k++)
        slices[k] = slice_of(a, &s, k);
    u32 keys[STEP][READ_SLICES], window[27] = {0};
    read_rows(a, source, &s, column, slices, -1, keys);
    NO_UNROLL
    for (int first = -1; first <= s.tile.height; first += STEP) {
        BARRIER();
        UNROLL
        for (int i = 0; i < STEP; i++)
            publish_row(keys[i], sorted + i * 3 * THREADS + THREAD);
        BARRIER();
        read_rows(a, source, &s, column, slices, first + STEP, keys);
        UNROLL
        for (int i = 0; i < STEP; i++) {
            UNROLL
            for (int k = 0; k < 9; k++)
                window[9 * i + k] = sorted[(3 * i + k % 3) * THREADS + min(THREAD, THREADS - 3) + k / 3];
            const int y = first + i - 1;
            if (y >= 0 && y < s.tile.height && THREAD < s.tile.width)
                write_median(a, target, &s, window, y);
        }
    }
}
