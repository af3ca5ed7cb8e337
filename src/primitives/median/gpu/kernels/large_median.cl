/* The median of a window of any size. A block takes one tile after another, and has work memory for one. There it makes
 * a byte, the bin, of each sample of the tile and its halo, and then its threads walk down the columns of those. A u8
 * sample is its own bin, and wider ones are sorted. */

#if SAMPLE_SIZE == 1
typedef struct sorted_tile {
    GLOBAL u8 *bins;
    int bin_pitch;
} sorted_tile;

#define NAN_BIN 255
#define NAN_KEY 0xFFFFFFFFU
#endif

/* A missing integer counts as a NaN, and those above it move down to make room. */
PXF_INLINE u32 key_of_sample(u32 sample) {
    if (SAMPLE_SIZE == 4)
        return pxf_key_of(sample, NAN_KEY);
    if (!SKIPS_MISSING)
        return sample;
    return sample == NODATA ? NAN_KEY : sample - (sample > NODATA);
}

PXF_INLINE void gather(const pxf_kernel_arguments *a, GLOBAL const u8 *source, const channel_tile *t,
                       const sorted_tile *s, LOCAL u32 *memory) {
    const pxf_large_window *w = &a->own.large;
    const int columns = t->width + w->width - 1, rows = t->height + w->height - 1;
    NO_UNROLL
    for (int item = THREAD; item < columns * ((rows + PXF_BAND - 1) / PXF_BAND); item += THREADS) {
        const int x = item % columns, top = item / columns * PXF_BAND;
        u32 samples[PXF_BAND];
        read_band(a, source, t, x - w->anchor_x, top - w->anchor_y, samples);
        UNROLL
        for (int i = 0; i < PXF_BAND; i++) {
            const int y = top + i;
            if (y >= rows)
                break;
#if SAMPLE_SIZE == 1
            s->bins[y * s->bin_pitch + x] = (u8)key_of_sample(samples[i]);
#else
            enter_sample(s, (LOCAL sort_tables *)memory, y * columns + x, x, y, key_of_sample(samples[i]));
#endif
        }
    }
}

PXF_INLINE void make_bins(const pxf_kernel_arguments *a, GLOBAL const u8 *source, const channel_tile *t, sorted_tile *s,
                          LOCAL u32 *memory) {
#if SAMPLE_SIZE == 1
    gather(a, source, t, s, memory);
#else
    const pxf_large_window *w = &a->own.large;
    s->entries[0] = (GLOBAL sort_entry *)(s->bins + w->of.median.entries_at);
    s->entries[1] = s->entries[0] + w->of.median.most_entries;
    s->count = (t->width + w->width - 1) * (t->height + w->height - 1);
    s->bucket_size = (s->count + NAN_BIN * GLANCE - 1) / (NAN_BIN * GLANCE) * GLANCE;
    for (int i = THREAD; i < (int)sizeof(sort_tables) / 4; i += THREADS)
        memory[i] = 0;
    BARRIER();
    gather(a, source, t, s, memory);
    FULL_BARRIER();
    sort_tile(s, (LOCAL sort_tables *)memory);
#endif
}

PXF_INLINE u32 median_at(const pxf_kernel_arguments *a, GLOBAL const u8 *source, const channel_tile *t,
                         const sorted_tile *s, histogram *h, int x, int y) {
    const pxf_large_window *w = &a->own.large;
    if (SKIPS_MISSING && s->bins[(y + w->anchor_y) * s->bin_pitch + x + w->anchor_x] == NAN_BIN)
        return SAMPLE_SIZE == 4 ? pxf_bits_of_key(NAN_KEY) : NODATA;
    const int rank = (w->width * w->height - (SKIPS_MISSING ? count_of(h, NAN_BIN) : 0) - 1) / 2;
    find_bin(h, rank);
#if SAMPLE_SIZE == 1
    return (u32)h->bin + (SKIPS_MISSING && h->bin >= NODATA);
#else
    if (SAMPLE_SIZE == 4 && !SKIPS_MISSING && count_of(h, NAN_BIN))
        return pxf_bits_of_key(NAN_KEY);
    const u32 first = (u32)(y << 16 | x), last = first + (u32)((w->height - 1) << 16 | (w->width - 1));
    const u32 place = find_place(s, h->bin, rank - h->below, count_of(h, h->bin), first, last);
    return read_or_fill(a, source, t, column_of(a, t, (int)(place & 0xFFFF) - w->anchor_x),
                        row_of(a, t, (int)(place >> 16) - w->anchor_y));
#endif
}

PXF_INLINE void walk_column(const pxf_kernel_arguments *a, GLOBAL const u8 *source, GLOBAL u8 *target,
                            const channel_tile *t, const sorted_tile *s, histogram *h, int x) {
    const pxf_large_window *w = &a->own.large;
    GLOBAL const u8 *leaving = s->bins + x, *entering = leaving + w->height * s->bin_pitch;
    GLOBAL u8 *to = target + target_offset(a, t, x, 0);
    fill_histogram(h, leaving, s->bin_pitch, w->width, w->height);
    NO_UNROLL
    for (int y = 0; y < t->height; y++) {
        const u32 median = median_at(a, source, t, s, h, x, y);
        if (y + 1 < t->height)
            move_window(h, entering + y * s->bin_pitch, leaving + y * s->bin_pitch, w->width, true);
        write_sample_global(to + y * a->target.stride_y, SAMPLE_SIZE, median);
    }
}

KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    SIZED_SHARED(u32, memory, COUNTER_WORDS * THREADS);
    const pxf_kernel_arguments *a = &arguments;
    const pxf_large_window *w = &a->own.large;
    sorted_tile s;
    s.bins = work + BLOCK * w->of.median.block_bytes;
    s.bin_pitch = w->of.median.bin_pitch;
    histogram h;
    h.memory = (LOCAL u8 *)memory;
    h.own_at = 4 * THREAD;

    i64 number = BLOCK;
    NO_UNROLL
    do {
        const channel_tile t =
            find_tile(a, constants, (u32)(number / tiles_in_image(a)), (u32)(number % tiles_in_image(a)));
        make_bins(a, source, &t, &s, memory);
        FULL_BARRIER();
        NO_UNROLL
        for (int x = THREAD; x < t.width; x += THREADS)
            walk_column(a, source, target, &t, &s, &h, x);
        number += a->blocks_across;
        FULL_BARRIER();
    } while (number < w->of.median.tile_count);
}
