/* The steps of CLAHE, of which one macro is 1. `work` has each table's counts and then its entries. A block of COUNTS
 * takes a band of a tile in one channel, a block of MAPS a band of a cell, and a block of the others one table. */

#define BINS (1 << 8 * SAMPLE_SIZE)
#define RECORD_BYTES (BINS * (4 + SAMPLE_SIZE))
#define COPIES 16 /* of a block's counts of bytes, so that threads seldom wait for each other */
#define GROUP (4 / SAMPLE_SIZE)

/* Columns from `left` to before `right`, and likewise rows, in one channel. */
typedef struct clahe_band {
    u32 image;
    int channel, across, down; /* the last two number its tile or cell */
    int left, right, top, bottom;
} clahe_band;

PXF_INLINE GLOBAL u8 *record_of(const pxf_kernel_arguments *a, GLOBAL u8 *work, const pxf_tile_grid *grid,
                                const clahe_band *b, int across, int down) {
    const i64 tile = ((i64)b->image * grid->y.tiles + down) * grid->x.tiles + across;
    return work + (tile * a->channels + b->channel) * RECORD_BYTES;
}

PXF_INLINE clahe_band find_band(const pxf_kernel_arguments *a, const pxf_tile_grid *grid) {
    const u32 column = BLOCK % a->blocks_across, row = BLOCK / a->blocks_across % a->blocks_down;
    const u32 bands = a->blocks_down / (u32)(grid->y.tiles + MAPS);
    clahe_band b;
    b.image = BLOCK / a->blocks_across / a->blocks_down;
    b.channel = (int)(column % (u32)a->channels);
    b.across = (int)(column / (u32)a->channels);
    b.down = (int)(row / bands);
    b.left = MAPS ? pxf_cell_start(grid->x, b.across, (int)a->width) : b.across * grid->x.side;
    b.right = MAPS ? pxf_cell_start(grid->x, b.across + 1, (int)a->width) : b.left + grid->x.side;
    const int first = MAPS ? pxf_cell_start(grid->y, b.down, a->height) : b.down * grid->y.side;
    const int end = MAPS ? pxf_cell_start(grid->y, b.down + 1, a->height) : first + grid->y.side;
    b.top = first + (int)(row % bands) * a->strip_rows;
    b.bottom = min(b.top + a->strip_rows, end);
    return b;
}

/* A group is the samples that fill a word. Whether the one at x can move as that word. */
PXF_INLINE bool is_word(const clahe_band *b, const pxf_kernel_view *view, GLOBAL const u8 *row, int x, i64 width) {
    return view->stride_x == SAMPLE_SIZE && ((int)(size_t)row & 3) == 0 && x >= b->left && x + GROUP <= b->right &&
           x + GROUP <= width;
}

PXF_INLINE int mirrored(int position, i64 length) {
    return position < length ? position : (int)pxf_border_index(position, length, PXF_BORDER_MIRROR);
}

PXF_INLINE u32 read_group(const pxf_kernel_arguments *a, GLOBAL const u8 *source, const clahe_band *b, int x, int y) {
    GLOBAL const u8 *row =
        source + row_offset(&a->source, b->image, mirrored(y, a->height)) + b->channel * a->source.stride_channel;
    if (is_word(b, &a->source, row, x, a->width))
        return *(GLOBAL const u32 *)(row + (i64)x * SAMPLE_SIZE);
    u32 word = 0;
    UNROLL
    for (int i = 0; i < GROUP; i++)
        word |= read_sample_global(row + mirrored(x + i, a->width) * a->source.stride_x, SAMPLE_SIZE)
                << 8 * SAMPLE_SIZE * i;
    return word;
}

PXF_INLINE void count_group(const clahe_band *b, int x, u32 word, LOCAL u32 *notes, GLOBAL u32 *counts) {
    UNROLL
    for (int i = 0; i < GROUP; i++) {
        const u32 sample = unpack_sample(&word, i, SAMPLE_SIZE);
        if (x + i < b->left || x + i >= b->right)
            continue;
        if (SAMPLE_SIZE == 1)
            add_atomically(notes + sample * COPIES + THREAD % COPIES, 1U);
        else
            add_atomically(counts + sample, 1U);
    }
}

/* The entries of the cell's four tables for one sample. */
PXF_INLINE void look_up(GLOBAL const u8 *const *tables, u32 sample, u32 *entries) {
    UNROLL
    for (int k = 0; k < 4; k++)
        entries[k] = read_sample_global(tables[k] + sample * SAMPLE_SIZE, SAMPLE_SIZE);
}

PXF_INLINE void map_group(const pxf_kernel_arguments *a, const pxf_tile_grid *grid, const clahe_band *b, int x, int y,
                          u32 word, LOCAL const u32 *notes, GLOBAL const u8 *const *tables, GLOBAL u8 *target) {
    const float below = pxf_share_of_next(grid->y, pxf_half_steps(grid->y, b->down, y));
    u32 results[GROUP];
    UNROLL
    for (int i = 0; i < GROUP; i++) {
        const u32 sample = unpack_sample(&word, i, SAMPLE_SIZE);
        u32 entries[4];
        float reals[4];
        if (SAMPLE_SIZE == 1)
            entries[0] = notes[sample];
        else
            look_up(tables, sample, entries);
        UNROLL
        for (int k = 0; k < 4; k++) /* quicker than a conversion */
            reals[k] = pxf_from_bits(SAMPLE_SIZE == 1 ? permute(entries[0], 0x4B000000U, 0x7440 + k)
                                                      : entries[k] | 0x4B000000U) -
                       8388608.0f;
        const float right = pxf_share_of_next(grid->x, pxf_half_steps(grid->x, b->across, x + i));
        results[i] = (u32)pxf_round(pxf_clahe_blend(reals, right, below), BINS - 1);
    }
    GLOBAL u8 *row = target + row_offset(&a->target, b->image, y) + b->channel * a->target.stride_channel;
    if (is_word(b, &a->target, row, x, a->width)) {
        *(GLOBAL u32 *)(row + (i64)x * SAMPLE_SIZE) = pack_word(results, 0, SAMPLE_SIZE);
        return;
    }
    UNROLL
    for (int i = 0; i < GROUP; i++)
        if (x + i >= b->left && x + i < b->right)
            write_sample_global(row + (x + i) * a->target.stride_x, SAMPLE_SIZE, results[i]);
}

/* A thread takes a column of groups, and has PXF_BAND of their loads in flight. */
PXF_INLINE void sweep_band(const pxf_kernel_arguments *a, const pxf_tile_grid *grid, const clahe_band *b,
                           GLOBAL const u8 *source, GLOBAL u8 *target, LOCAL u32 *notes, GLOBAL u32 *counts,
                           GLOBAL const u8 *const *tables) {
    const int lanes = 1 << a->lane_shift, first_y = b->top + (THREAD >> a->lane_shift) * PXF_BAND;
    NO_UNROLL
    for (int y = first_y; y < b->bottom; y += (THREADS >> a->lane_shift) * PXF_BAND) {
        NO_UNROLL
        for (int x = (b->left / GROUP + (THREAD & (lanes - 1))) * GROUP; x < b->right; x += lanes * GROUP) {
            u32 words[PXF_BAND];
            UNROLL
            for (int k = 0; k < PXF_BAND; k++)
                words[k] = read_group(a, source, b, x, min(y + k, b->bottom - 1));
            UNROLL
            for (int k = 0; k < PXF_BAND; k++) {
                if (y + k < b->bottom && MAPS)
                    map_group(a, grid, b, x, y + k, words[k], notes, tables, target);
                else if (y + k < b->bottom)
                    count_group(b, x, words[k], notes, counts);
            }
        }
    }
}

KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    SHARED u32 notes[COUNTS ? 256 * COPIES : 256];
    const pxf_kernel_arguments *a = &arguments;
    const pxf_tile_grid grid = *(GLOBAL const pxf_tile_grid *)constants;
    const clahe_band b = find_band(a, &grid);
    GLOBAL u32 *counts = (GLOBAL u32 *)(MAPS ? work : record_of(a, work, &grid, &b, b.across, b.down));
    GLOBAL const u8 *tables[4];
    UNROLL
    for (int k = 0; k < 4; k++)
        tables[k] = record_of(a, work, &grid, &b, pxf_tile_of_cell(grid.x, b.across, k % 2),
                              pxf_tile_of_cell(grid.y, b.down, k / 2)) +
                    4 * BINS;
#if CLEARS
    for (int bin = THREAD; bin < BINS; bin += THREADS)
        counts[bin] = 0;
#elif COUNTS
    for (int i = THREAD; i < (SAMPLE_SIZE == 1 ? BINS * COPIES : 0); i += THREADS)
        notes[i] = 0;
    BARRIER();
    sweep_band(a, &grid, &b, source, target, notes, counts, tables);
    BARRIER();
    for (int bin = THREAD; bin < (SAMPLE_SIZE == 1 ? BINS : 0); bin += THREADS) {
        u32 count = 0;
        for (int copy = 0; copy < COPIES; copy++)
            count += notes[bin * COPIES + (copy + bin) % COPIES];
        if (count)
            add_atomically(counts + bin, count);
    }
#elif DECIDES
    const int first = THREAD * (BINS / THREADS), end = first + BINS / THREADS;
    int own = 0, kept = 0, excess = grid.x.side * grid.y.side;
    for (int bin = first; bin < end; bin++)
        own += min((int)counts[bin], grid.limit);
    notes[THREAD] = (u32)own;
    BARRIER();
    for (int other = 0; other < THREADS; other++) {
        kept += other < THREAD ? (int)notes[other] : 0;
        excess -= (int)notes[other];
    }
    for (int bin = first; bin < end; bin++) {
        kept += min((int)counts[bin], grid.limit);
        write_sample_global((GLOBAL u8 *)(counts + BINS) + bin * SAMPLE_SIZE, SAMPLE_SIZE,
                            (u32)pxf_clahe_entry(&grid, bin, kept, excess));
    }
#else
    for (int bin = THREAD; bin < (SAMPLE_SIZE == 1 ? BINS : 0); bin += THREADS) {
        u32 entries[4];
        look_up(tables, (u32)bin, entries);
        notes[bin] = pack_word(entries, 0, 1);
    }
    BARRIER();
    sweep_band(a, &grid, &b, source, target, notes, counts, tables);
#endif
}
