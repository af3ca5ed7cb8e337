/* One step of a matrix of HEIGHT rows on tensor cores. A warp owns 128 columns, and one product takes a row of the
 * matrix over one row of all of them, as eight tiles of 16. The rows of samples stay in registers, and each fragment of
 * weights that is read serves ROWS_AT_ONCE rows of results. BYTE_WEIGHTS are all in their high bytes. */

#define WINDOW_ROWS (HEIGHT - 1 + ROWS_AT_ONCE)

typedef struct filter_state {
    const uint4 *fragments;
    uint2 window[WINDOW_ROWS][ROW_SLABS];
} filter_state;

/* A barrier must follow before the first step. */
PXF_INLINE void prepare_filter(filter_state *filter, const pxf_kernel_arguments *a, u8 *memory, const u8 *constants) {
    *filter = {prepare_slabs(memory, constants)};
}

PXF_INLINE void take_rows(filter_state *filter, const u8 *from) {
    UNROLL
    for (int i = 0; i < (HEIGHT - 1) * ROW_SLABS; i++)
        filter->window[i / ROW_SLABS][i % ROW_SLABS] = filter->window[i / ROW_SLABS + ROWS_AT_ONCE][i % ROW_SLABS];
    UNROLL
    for (int y = 0; y < ROWS_AT_ONCE; y++)
        read_samples(from + y * STAGED_PITCH, filter->window[HEIGHT - 1 + y]);
}

PXF_INLINE void add_products(const filter_state *filter, u32 sums[ROWS_AT_ONCE][4], int part) {
    UNROLL
    for (int slab = 0; slab < SLABS; slab++) {
        const uint4 weights = weights_of(filter->fragments, slab, part);
        const int line = slab / ROW_SLABS, k = slab % ROW_SLABS;
        UNROLL
        for (int y = 0; y < ROWS_AT_ONCE; y++)
            add_product(sums[y], weights, filter->window[y + line][k], 2 * k + 1 == ROW_STEPS, part == HIGH, false);
    }
}

/* A thread has two adjacent samples in each of two tiles. */
PXF_INLINE void give_rows(const filter_state *filter, const pxf_kernel_arguments *a, u8 *to) {
    u32 sums[ROWS_AT_ONCE][4];
    UNROLL
    for (int i = 0; i < 4 * ROWS_AT_ONCE; i++)
        sums[i / 4][i % 4] = BYTE_WEIGHTS ? column_start(a) : 0;
    add_products(filter, sums, HIGH);
    if (!BYTE_WEIGHTS) {
        next_byte(a, sums, ROWS_AT_ONCE, column_start(a));
        add_products(filter, sums, LOW);
    }
    UNROLL
    for (int i = 0; i < 2 * ROWS_AT_ONCE; i++) {
        const u32 *pair = sums[i / 2] + i % 2;
        *(u16 *)(to + i / 2 * RESULT_PITCH + i % 2 * 16) =
            (u16)pack_saturated((int)pair[0] >> a->column_shift, (int)pair[2] >> a->column_shift, 0);
    }
}

PXF_INLINE void filter_step(filter_state *filter, const pxf_kernel_arguments *a, const u8 *staged, u8 *, u8 *results,
                            int step) {
    const int x = OWN_WARP * 128;
    NO_UNROLL
    for (int first = 0; first < STEP_ROWS; first += ROWS_AT_ONCE) {
        take_rows(filter, staged + first * STAGED_PITCH + x + 16 * OWN_GROUP);
        if (step * STEP_ROWS + first + ROWS_AT_ONCE > LAG_ROWS)
            give_rows(filter, a, results + first * RESULT_PITCH + x + 32 * OWN_QUARTER + 2 * OWN_GROUP);
    }
}
