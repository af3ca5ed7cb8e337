/* Huang's running median of bytes. A thread walks down a column with a histogram of its own window.
 *
 * A thread's counters are THREADS words apart, so no two threads of a warp meet in a bank. With COUNTER_WORDS at 128,
 * two bins 128 apart share a word: its low half counts both, and its high half the upper one. */

/* The words of a row that are loaded ahead of their use. */
#define AHEAD 4
/* The bins that a search reads in one go. */
#define STRIDE 4

typedef struct histogram {
    LOCAL u8 *memory;
    int own_at;     /* the thread's first counter, in bytes */
    int bin, below; /* of the last median, and how many samples are in the bins under that */
} histogram;

PXF_INLINE LOCAL u32 *counter_of(const histogram *h, int bin) {
    return (LOCAL u32 *)(h->memory + h->own_at + (bin & (COUNTER_WORDS - 1)) * 4 * THREADS);
}

PXF_INLINE int count_of(const histogram *h, int bin) {
    const u32 word = *counter_of(h, bin);
    return (int)(COUNTER_WORDS == 256 ? word : (bin < 128 ? (word & 0xFFFF) - (word >> 16) : word >> 16));
}

/* sum + factor * byte number `index`, in one instruction. */
PXF_INLINE int add_scaled_byte(int sum, int factor, u32 word, int index) {
    const u32 weights = ((u32)factor & 0xFFFF) << 16 * (index % 2);
    return index < 2 ? dot2_low(weights, word, sum) : dot2_high(weights, word, sum);
}

/* Counts four samples in, or with a `sign` of -1 out. */
PXF_INLINE void count_word(histogram *h, u32 word, int sign) {
    const u32 places = COUNTER_WORDS == 256 ? word : word & 0x7F7F7F7FU;
    UNROLL
    for (int i = 0; i < 4; i++) {
        const int change = COUNTER_WORDS == 256 ? sign : add_scaled_byte(sign, sign * 512, word & 0x80808080U, i);
        LOCAL u32 *counter = (LOCAL u32 *)(h->memory + add_scaled_byte(h->own_at, 4 * THREADS, places, i));
        /* No other thread shares the counter, but this way the thread does not wait for it to be read. */
        add_atomically(counter, (u32)change);
    }
    /* A byte is under the bin if its complement and the bin carry when added. */
    const u32 bins = (u32)h->bin * 0x01010101U, low_sums = (~word & 0x7F7F7F7FU) + (bins & 0x7F7F7F7FU);
    h->below += sign * count_bits(((~word & bins) | (low_sums & (~word | bins))) & 0x80808080U);
}

/* A row of a window on its way from memory. Up to 2 * AHEAD words past its end are read. */
typedef struct window_row {
    GLOBAL const u32 *next;
    u32 shift, last, loaded[AHEAD];
} window_row;

PXF_INLINE void load_ahead(window_row *row) {
    UNROLL
    for (int i = 0; i < AHEAD; i++)
        row->loaded[i] = row->next[i];
    row->next += AHEAD;
}

PXF_INLINE void open_row(window_row *row, GLOBAL const u8 *first) {
    row->shift = (u32)shift_of_global(first);
    row->next = (GLOBAL const u32 *)(first - row->shift / 8);
    row->last = *row->next++;
    load_ahead(row);
}

PXF_INLINE void take_loaded(window_row *row, u32 *words) {
    UNROLL
    for (int i = 0; i < AHEAD; i++) {
        words[i] = funnel_right(row->last, row->loaded[i], row->shift);
        row->last = row->loaded[i];
    }
}

/* Counts in the `width` bytes at `entering`, and if `slides` counts out those at `leaving`. Both are filled up to whole
 * words with zeros, which cancel. */
PXF_INLINE void move_window(histogram *h, GLOBAL const u8 *entering, GLOBAL const u8 *leaving, int width, bool slides) {
    window_row in, out;
    u32 in_words[AHEAD], out_words[AHEAD];
    open_row(&in, entering);
    open_row(&out, leaving);
    NO_UNROLL
    for (; width > 4 * AHEAD; width -= 4 * AHEAD) {
        take_loaded(&in, in_words);
        take_loaded(&out, out_words);
        load_ahead(&in);
        load_ahead(&out);
        UNROLL
        for (int i = 0; i < AHEAD; i++) {
            count_word(h, in_words[i], 1);
            if (slides)
                count_word(h, out_words[i], -1);
        }
    }
    take_loaded(&in, in_words);
    take_loaded(&out, out_words);
    UNROLL
    for (int i = 0; i < AHEAD; i++) {
        if (4 * i >= width)
            break;
        const u32 kept = 0xFFFFFFFFU >> 8 * max(4 * i + 4 - width, 0);
        count_word(h, in_words[i] & kept, 1);
        if (slides)
            count_word(h, out_words[i] & kept, -1);
    }
}

/* Starts anew with the window whose first sample is at `corner`. */
PXF_INLINE void fill_histogram(histogram *h, GLOBAL const u8 *corner, int pitch, int width, int height) {
    const int zeros = height * (-width & 3);
    UNROLL_SOME
    for (int bin = 1; bin < COUNTER_WORDS; bin++)
        *counter_of(h, bin) = 0;
    *counter_of(h, 0) = (u32)-zeros;
    h->bin = 128;
    h->below = -zeros;
    NO_UNROLL
    for (int y = 0; y < height; y++, corner += pitch)
        move_window(h, corner, corner, width, false);
}

/* Moves to the bin of the sample that has `rank` others before it. Both directions are one loop, so that a warp takes
 * no longer than its slowest thread. */
PXF_INLINE void find_bin(histogram *h, int rank) {
    const bool down = h->below > rank;
    int to_go = down ? h->below - rank : rank + 1 - h->below;
    const int direction = down ? -1 : 1;
    int surplus; /* of the bin that is found, beyond the samples to go */
    h->bin -= down;
    NO_UNROLL
    do {
        int counts[STRIDE];
        UNROLL
        for (int i = 0; i < STRIDE; i++)
            counts[i] = count_of(h, h->bin + i * direction);
        surplus = -1;
        UNROLL
        for (int i = 0; i < STRIDE; i++) {
            surplus = surplus < 0 ? counts[i] - to_go : surplus;
            to_go = surplus < 0 ? -surplus : to_go;
            h->bin += surplus < 0 ? direction : 0;
        }
    } while (surplus < 0);
    h->below = rank - (down ? surplus : to_go - 1);
}
