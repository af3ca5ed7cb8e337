/* One step of a separable filter on tensor cores.
 *
 * A warp owns TILES_PER_WARP tiles of 16 columns. The matrices' rows and columns are ordered so that the fragments
 * which the row product gives are, once packed, those which the column product takes, and so that a thread ends with
 * four adjacent samples of two rows. Nothing moves between threads. The column's slabs follow the row's.
 *
 * A BLUR has no negative weight and cannot saturate. Its weights are scaled so that intermediate values and results are
 * whole bytes of their sums, which saves the shifts. A BOX has weights of 1, which need no high byte. It ends with a
 * division, or if ABOVE_MEAN with a comparison. */

/* A window's centre came in so many steps before its result goes out, or one fewer. */
#define CENTRE_STEPS (HEIGHT / 2 / PXF_STEP + 1)
/* Each product is taken for both halves of TILES_AT_ONCE tiles in a row, which hides its latency. */
#define HALVES (2 * TILES_AT_ONCE)
#define EACH_HALF \
    UNROLL        \
    for (int i = 0; i < HALVES; i++)

typedef struct filter_state {
    const uint4 *fragments;
    /* [half of a tile's columns][HIGH or LOW][step, oldest first]: four rows of one column to a word. */
    u32 window[2 * TILES_PER_WARP][2][WINDOW_STEPS];
    u32 centres[2 * TILES_PER_WARP][CENTRE_STEPS + 1]; /* [half of a tile's rows][step]: four columns to a word */
} filter_state;

/* A barrier must follow before the first step. */
PXF_INLINE void prepare_filter(filter_state *filter, const pxf_kernel_arguments *a, u8 *memory, const u8 *constants) {
    *filter = {prepare_slabs(memory, constants)};
}

PXF_INLINE void push(u32 *steps, int count, u32 newest) {
    UNROLL
    for (int i = 0; i < count - 1; i++)
        steps[i] = steps[i + 1];
    steps[count - 1] = newest;
}

PXF_INLINE void add_row_products(u32 sums[HALVES][4], const uint4 *fragments, const uint2 samples[HALVES][ROW_SLABS],
                                 int part) {
    UNROLL
    for (int k = 0; k < ROW_SLABS; k++) {
        const uint4 weights = weights_of(fragments, k, part);
        EACH_HALF {
            add_product(sums[i], weights, samples[i][k], 2 * k + 1 == ROW_STEPS, part == HIGH && !BLUR, false);
        }
    }
}

/* The low bytes of two intermediate values, and then their high bytes. */
PXF_INLINE u32 pack_intermediates(const pxf_kernel_arguments *a, const u32 *sums) {
    if (BLUR || BOX)
        return permute(sums[0], sums[1], BLUR ? 0x6251 : 0x5140);
    return permute((u32)to_intermediate(a, (int)sums[0]), (u32)to_intermediate(a, (int)sums[1]), 0x5140);
}

/* Here and below, `staged` and `results` start at the column of half number `first`. */
PXF_INLINE void filter_rows(filter_state *filter, const pxf_kernel_arguments *a, const u8 *staged, int first) {
    const u8 *from = staged + OWN_GROUP * STAGED_PITCH;
    uint2 samples[HALVES][ROW_SLABS];
    EACH_HALF {
        read_samples(from + i % 2 * 8 * STAGED_PITCH + i / 2 * 16, samples[i]);
    }
    u32 sums[HALVES][4] = {};
    if (!BOX) {
        add_row_products(sums, filter->fragments, samples, HIGH);
        next_byte(a, sums, HALVES, row_start(a));
    }
    add_row_products(sums, filter->fragments, samples, LOW);
    EACH_HALF {
        const u32 upper = pack_intermediates(a, sums[i & ~1] + i % 2 * 2),
                  lower = pack_intermediates(a, sums[i | 1] + i % 2 * 2);
        /* A blur's intermediate values are four times what they should be, and have two bits too many. */
        push(filter->window[first + i][LOW], WINDOW_STEPS, permute(upper, lower, 0x5410) & (BLUR ? 0xFCFCFCFCU : ~0U));
        push(filter->window[first + i][HIGH], WINDOW_STEPS, permute(upper, lower, 0x7632));
    }
}

/* From the first staged row of the older of those two steps to the centre of this thread's window. */
PXF_INLINE u32 centre_row(int half) {
    return OWN_GROUP + half % 2 * 8 + PXF_STEP - HEIGHT / 2 % PXF_STEP;
}

PXF_INLINE void keep_centres(filter_state *filter, const u8 *staged, int first) {
    const u8 *from = staged + STAGED_LEFT + 4 * OWN_QUARTER;
    EACH_HALF {
        push(filter->centres[first + i], CENTRE_STEPS + 1,
             *(const u32 *)(from + centre_row(i) % PXF_STEP * STAGED_PITCH + i / 2 * 16));
    }
}

/* Four adjacent results. */
PXF_INLINE u32 finish(const pxf_kernel_arguments *a, const u32 *sums, u32 centres) {
    u32 values[4];
    UNROLL
    for (int i = 0; i < 4; i++) {
        const u32 minus_count = a->own.tensor.minus_count << 16 * (i % 2);
        if (ABOVE_MEAN)
            values[i] = i < 2 ? dot2_low(minus_count, centres, sums[i]) : dot2_high(minus_count, centres, sums[i]);
        else if (BOX)
            values[i] = divide_small(sums[i], a->own.tensor.inverse);
        else
            values[i] = BLUR ? sums[i] : (int)sums[i] >> a->column_shift;
    }
    /* The top bytes, or those filled with the sign. */
    const u32 tops = BLUR ? 0x73 : 0xFB;
    if (BLUR || ABOVE_MEAN)
        return permute(permute(values[0], values[1], tops), permute(values[2], values[3], tops), 0x5410);
    return pack_saturated(values[0], values[1], pack_saturated(values[2], values[3], 0));
}

/* The products in which `rank` of the two factors are high bytes. */
PXF_INLINE void add_column_products(u32 sums[HALVES][4], const filter_state *filter, int first, int rank) {
    UNROLL
    for (int k = 0; k < (WINDOW_STEPS + 1) / 2; k++) {
        UNROLL
        for (int part = BOX ? LOW : HIGH; part <= LOW; part++) {
            const int other = 2 - rank - part;
            if (other < HIGH || other > LOW)
                continue;
            const uint4 weights = weights_of(filter->fragments, ROW_SLABS + k, part);
            EACH_HALF {
                const u32 *steps = filter->window[first + i][other] + 2 * k;
                const bool is_short = 2 * k + 1 == WINDOW_STEPS;
                add_product(sums[i], weights, make_uint2(steps[0], steps[!is_short]), is_short, part == HIGH && !BLUR,
                            other == HIGH && !BLUR);
            }
        }
    }
}

PXF_INLINE void filter_columns(const filter_state *filter, const pxf_kernel_arguments *a, u8 *results, int first) {
    u32 sums[HALVES][4] = {};
    UNROLL
    for (int rank = BOX ? 1 : 2; rank >= 0; rank--) {
        add_column_products(sums, filter, first, rank);
        if (rank > 0)
            next_byte(a, sums, HALVES, rank == 1 ? column_start(a) : 0);
    }
    EACH_HALF {
        const u32 *left = sums[i & ~1] + i % 2 * 2, *right = sums[i | 1] + i % 2 * 2;
        const u32 four[4] = {left[0], left[1], right[0], right[1]}, *centres = filter->centres[first + i];
        *(u32 *)(results + (OWN_GROUP + i % 2 * 8) * RESULT_PITCH + i / 2 * 16 + 4 * OWN_QUARTER) =
            finish(a, four, centre_row(i) < PXF_STEP ? centres[0] : centres[1]);
    }
}

PXF_INLINE void filter_step(filter_state *filter, const pxf_kernel_arguments *a, const u8 *staged, u8 *, u8 *results,
                            int step) {

    const int x = OWN_WARP * 16 * TILES_PER_WARP;
    UNROLL
    for (int first = 0; first < 2 * TILES_PER_WARP; first += HALVES) {
        filter_rows(filter, a, staged + x + 8 * first, first);
        if (ABOVE_MEAN)
            keep_centres(filter, staged + x + 8 * first, first);
        if (step >= LAG_ROWS / PXF_STEP)
            filter_columns(filter, a, results + x + 8 * first, first);
        /* Left to itself, the compiler interleaves all the tiles and spills the loads that are in flight. */
        __syncwarp();
    }
}
