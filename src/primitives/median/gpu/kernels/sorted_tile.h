/* Samples too wide for a histogram. A block sorts those of a tile and its halo, and cuts the list into equal buckets.
 * A sample's bin is then its bucket, and a median is found by looking through one bucket for the places that are in the
 * window. A place is y << 16 | x, from the halo's corner. */

#define WARPS (THREADS / 32)
#define NAN_BIN 255
#define NAN_KEY 0xFFFFFFFFU
/* A place in no window. */
#define NOWHERE 0x40004000U
/* How many rounds' entries are loaded ahead. */
#define ROUNDS_AHEAD 4
/* How many places are looked at in one go. */
#define GLANCE 16

typedef struct __attribute__((aligned(8))) sort_entry {
    u32 key, place;
} sort_entry;

/* The local memory that the histograms take over afterwards. */
typedef struct sort_tables {
    u32 starts[SAMPLE_SIZE][256]; /* where the next entry with each value of each digit goes */
    u32 holders[WARPS][256];      /* a bit for each thread whose entry has the value */
} sort_tables;

typedef struct sorted_tile {
    GLOBAL sort_entry *entries[2]; /* the sorted places end up in the first */
    GLOBAL u8 *bins;
    int bin_pitch, count, bucket_size;
} sorted_tile;

PXF_INLINE void enter_sample(const sorted_tile *s, LOCAL sort_tables *tables, int index, int x, int y, u32 key) {
    sort_entry e;
    e.key = key;
    e.place = (u32)(y << 16 | x);
    s->entries[0][index] = e;
    UNROLL
    for (int digit = 0; digit < SAMPLE_SIZE; digit++)
        add_atomically(&tables->starts[digit][e.key >> 8 * digit & 255], 1U);
}

PXF_INLINE void accumulate_counts(LOCAL u32 *counts) {
    u32 sum = 0;
    UNROLL_SOME
    for (int value = 0; value < 256; value++) {
        const u32 count = counts[value];
        counts[value] = sum;
        sum += count;
    }
}

PXF_INLINE void put_entry(const sorted_tile *s, int digit, u32 position, sort_entry e) {
    if (digit < SAMPLE_SIZE - 1) {
        (digit % 2 ? s->entries[0] : s->entries[1])[position] = e;
        return;
    }
    ((GLOBAL u32 *)s->entries[0])[position] = e.place;
    s->bins[(e.place >> 16) * s->bin_pitch + (e.place & 0xFFFF)] =
        (u8)(e.key == NAN_KEY ? NAN_BIN : position / (u32)s->bucket_size);
}

/* Each thread moves one entry, if `present`, and those with equal digits keep the order of their threads. */
PXF_INLINE void sort_round(const sorted_tile *s, LOCAL sort_tables *tables, int digit, sort_entry e, bool present) {
    const u32 value = e.key >> 8 * digit & 255, own_bit = 1U << THREAD % 32;
    if (present)
        add_atomically(&tables->holders[THREAD / 32][value], own_bit);
    BARRIER();
    const u32 start = tables->starts[digit][value];
    u32 before = 0, all = 0;
    UNROLL
    for (int warp = 0; warp < WARPS; warp++) {
        const u32 holders = tables->holders[warp][value];
        before += count_bits(holders & (warp < THREAD / 32 ? ~0U : (warp == THREAD / 32 ? own_bit - 1 : 0)));
        all += count_bits(holders);
    }
    const bool first_in_warp = (tables->holders[THREAD / 32][value] & (own_bit - 1)) == 0;
    BARRIER();
    if (present && first_in_warp)
        tables->holders[THREAD / 32][value] = 0;
    if (present && before == 0)
        tables->starts[digit][value] = start + all;
    if (present)
        put_entry(s, digit, start + before, e);
    BARRIER();
}

PXF_INLINE void load_entries(const sorted_tile *s, int digit, int first, sort_entry *loaded) {
    UNROLL
    for (int i = 0; i < ROUNDS_AHEAD; i++)
        loaded[i] = (digit % 2 ? s->entries[1] : s->entries[0])[min(first + i * THREADS + THREAD, s->count - 1)];
}

/* A radix sort from the lowest byte, once all samples are entered. It leaves the places and the bins. */
PXF_INLINE void sort_tile(const sorted_tile *s, LOCAL sort_tables *tables) {
    if (THREAD < SAMPLE_SIZE)
        accumulate_counts(tables->starts[THREAD]);
    NO_UNROLL
    for (int digit = 0; digit < SAMPLE_SIZE; digit++) {
        sort_entry loaded[ROUNDS_AHEAD];
        load_entries(s, digit, 0, loaded);
        int first = 0;
        NO_UNROLL
        do {
            sort_entry own[ROUNDS_AHEAD];
            UNROLL
            for (int i = 0; i < ROUNDS_AHEAD; i++)
                own[i] = loaded[i];
            load_entries(s, digit, first + ROUNDS_AHEAD * THREADS, loaded);
            UNROLL
            for (int i = 0; i < ROUNDS_AHEAD; i++)
                sort_round(s, tables, digit, own[i], first + i * THREADS + THREAD < s->count);
            first += ROUNDS_AHEAD * THREADS;
        } while (first < s->count);
        FULL_BARRIER();
    }
    if (THREAD < GLANCE)
        ((GLOBAL u32 *)s->entries[0])[s->count + THREAD] = NOWHERE;
}

/* A bit for each of GLANCE places that is neither before `first` nor beyond `last` in either coordinate. */
PXF_INLINE u32 glance(GLOBAL const u32 *places, u32 first, u32 last) {
    const u32 guards = 0x80008000U;
    u32 own[GLANCE], inside = 0;
    read_vectors_global((GLOBAL const u8 *)places, own, GLANCE);
    UNROLL
    for (int i = 0; i < GLANCE; i++)
        if (((own[i] + (guards - first)) & ((guards + last) - own[i]) & guards) == guards)
            inside |= 1U << i;
    return inside;
}

/* The place of the window's sample that has `rank` of the window's before it in the bucket, where there are `count`.
 * The search starts from the nearer end. */
PXF_INLINE u32 find_place(const sorted_tile *s, int bucket, int rank, int count, u32 first, u32 last) {
    const bool backwards = 2 * rank >= count;
    const int start = bucket * s->bucket_size, end = min(start + s->bucket_size, s->count);
    GLOBAL const u32 *places = (GLOBAL const u32 *)s->entries[0] + (backwards ? (end - 1) & -GLANCE : start);
    int to_pass = backwards ? count - 1 - rank : rank;
    u32 inside = glance(places, first, last);
    while (count_bits(inside) <= to_pass) {
        to_pass -= count_bits(inside);
        places += backwards ? -GLANCE : GLANCE;
        inside = glance(places, first, last);
    }
    for (int i = backwards ? count_bits(inside) - 1 - to_pass : to_pass; i > 0; i--)
        inside &= inside - 1;
    return places[count_bits(~inside & (inside - 1))];
}
