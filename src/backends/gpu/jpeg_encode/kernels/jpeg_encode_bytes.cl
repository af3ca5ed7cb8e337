/* A band's bytes, gathered from its blocks' codes. A work group takes a chunk at a time, and a thread a piece of that.
 * Without WRITES this counts the bytes that need a zero after them, and with it writes them and those zeros. */
#define CHUNK_BYTES (THREADS * PXF_JPEG_PIECE_BYTES)

typedef struct band_codes {
    GLOBAL const u32 *ends, *dc_codes, *ac_codes;
    int blocks, stride;
} band_codes;

/* The last block if the band ends before this bit. */
PXF_INLINE int block_at(const band_codes *band, int place) {
    int low = 0, high = band->blocks - 1;
    while (low < high) {
        const int middle = (low + high) / 2;
        if ((int)band->ends[middle] > place)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* `word` moved down by so many bits, or up if that is negative. */
PXF_INLINE u32 moved_down(u32 word, int bits) {
    return bits >= 32 || bits <= -32 ? 0 : (bits >= 0 ? word >> bits : word << -bits);
}

/* The 32 bits from `place` on, with ones after the band's end. `*block` has the first, and moves on to the next word's.
 */
PXF_INLINE u32 gather_word(const band_codes *band, int place, int *block) {
    u32 word = 0;
    for (; *block < band->blocks; ++*block) {
        const int start = (*block ? (int)band->ends[*block - 1] : 0) - place, end = (int)band->ends[*block] - place;
        const u32 dc = band->dc_codes[*block];
        const int ac_start = start + code_length(dc), skipped = max(-ac_start, 0) / 32;
        word |= moved_down(dc >> PXF_JPEG_LENGTH_BITS << (32 - code_length(dc)), start);
        UNROLL
        for (int i = 0; i < 2; i++) {
            const int at = ac_start + 32 * (skipped + i);
            if (at < min(end, 32))
                word |= moved_down(band->ac_codes[(i64)(skipped + i) * band->stride + *block], at);
        }
        if (end > 32)
            return word;
    }
    return word | moved_down(0xFFFFFFFFU, max((int)band->ends[band->blocks - 1] - place, 0));
}

PXF_INLINE u32 byte_of(const u32 *words, int index) {
    return words[index / 4] >> (24 - 8 * (index % 4)) & 255;
}

/* Of the `count` bytes from `first` on, returns how many are 0xFF. */
PXF_INLINE u32 gather_piece(const band_codes *band, int first, int count, u32 *words) {
    int block = count > 0 ? block_at(band, 8 * first) : band->blocks;
    UNROLL
    for (int i = 0; i < PXF_JPEG_PIECE_WORDS; i++)
        words[i] = gather_word(band, 8 * first + 32 * i, &block);
    u32 stuffing = 0;
    UNROLL
    for (int i = 0; i < PXF_JPEG_PIECE_BYTES; i++)
        stuffing += i < count && byte_of(words, i) == 255;
    return stuffing;
}

PXF_INLINE void stuff_piece(const u32 *words, int count, LOCAL u8 *to) {
    UNROLL
    for (int i = 0; i < PXF_JPEG_PIECE_BYTES; i++) {
        if (i < count)
            *to++ = (u8)byte_of(words, i);
        if (i < count && byte_of(words, i) == 255)
            *to++ = 0;
    }
}

KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    SHARED u32 sums[2 * THREADS];
#if WRITES
    SHARED u32 earlier_sums[2 * THREADS];
    SHARED u8 stuffed[2 * CHUNK_BYTES];
#endif
    const int thread = THREAD, groups = ENCODING->band_groups, index = (int)BLOCK / groups;
    const int start = index * ENCODING->band_blocks;
    const band_codes band = {WORDS(ends) + start, WORDS(dc_codes) + start, WORDS(ac_codes) + start,
                             min(ENCODING->band_blocks, ENCODING->blocks - start), ENCODING->blocks};
    const int bytes = ((int)band.ends[band.blocks - 1] + 7) / 8;
    GLOBAL u32 *stuffing = WORDS(stuffing) + (i64)index * ENCODING->band_chunks;

    for (int chunk = (int)BLOCK % groups; chunk * CHUNK_BYTES < bytes; chunk += groups) {
        const int first = chunk * CHUNK_BYTES + thread * PXF_JPEG_PIECE_BYTES;
        u32 words[PXF_JPEG_PIECE_WORDS];
#if WRITES
        u32 earlier = 0;
        for (int i = thread; i < chunk; i += THREADS)
            earlier += stuffing[i];
        sum_before(earlier_sums, thread, earlier);
        const u32 zeros = sum_before(sums, thread, gather_piece(&band, first, bytes - first, words));
        stuff_piece(words, bytes - first, stuffed + thread * PXF_JPEG_PIECE_BYTES + zeros);
        BARRIER();
        GLOBAL u8 *to =
            target + ((GLOBAL const i64 *)WORDS(band_starts))[index] + chunk * CHUNK_BYTES + earlier_sums[THREADS - 1];
        const int count = min(CHUNK_BYTES, bytes - chunk * CHUNK_BYTES) + (int)sums[THREADS - 1];
        for (int i = thread; i < count; i += THREADS)
            to[i] = stuffed[i];
#else
        sum_before(sums, thread, gather_piece(&band, first, bytes - first, words));
        if (thread == 0) {
            stuffing[chunk] = sums[THREADS - 1];
            add_atomically(WORDS(band_bytes) + index, sums[THREADS - 1]);
        }
#endif
        BARRIER();
    }
}
