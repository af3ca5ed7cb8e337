/* Reading Huffman codes from a piece.
 *
 * An entry of a lookup table describes a code and the value that follows it: the bits of both together (bits 0 to 4),
 * of the value (5 to 8), and how many coefficients they advance (9 to 15). An entry of 0 means that the code must be
 * searched for.
 *
 * A sequence is all the AC codes that lie within the next PXF_JPEG_SHORT_BITS. Its entry has the bits and the advance
 * of them all, and the value bits of the last. */

enum {
    FIRST_LONG_CODE = 65536 - PXF_JPEG_LONG_ENTRIES,
    END_OF_BLOCK = 64,
    /* The most coefficients that a sequence advances before its last code. */
    SEQUENCE_REACH = 7,
    /* A value beyond the block's end, which is how damage shows in any case. */
    INVALID_ENTRY = 17 | 1 << 5 | 127 << 9,
    NO_MARKER = 0xFFFF
};

PXF_INLINE u32 entry_bits(u32 entry) {
    return entry & 31;
}

PXF_INLINE u32 entry_value_bits(u32 entry) {
    return entry >> 5 & 15;
}

PXF_INLINE u32 entry_advance(u32 entry) {
    return entry >> 9;
}

/* The entry for the code that starts the 16 bits of `top`, or 0 if that takes more than `known` of them. */
PXF_INLINE u32 search_code(GLOBAL const pxf_jpeg_tables *tables, bool ac, u32 top, u32 known) {
    GLOBAL const u8 *counts = tables->huffman[ac ? 1 : 0];
    u32 index = 16;
    NO_UNROLL
    for (u32 length = 1; length <= known; length++) {
        const u32 count = counts[length - 1], rank = top >> (16 - length);
        if (rank < count) {
            const u32 symbol = counts[index + rank], size = symbol & 15, run = symbol >> 4;
            const u32 advance = !ac || size || run == 15 ? run + 1 : END_OF_BLOCK;
            return (length + size) | size << 5 | advance << 9;
        }
        top -= count << (16 - length);
        index += count;
    }
    return known == 16 ? INVALID_ENTRY : 0;
}

/* `next` has the next 32 bits. Codes are in order of length, so all the long ones are near the top. */
PXF_INLINE u32 look_up(LOCAL const u16 *lookup, bool ac, bool takes_sequence, u32 next) {
    const int top = (int)(next >> 16);
    const int index = max(top >> (16 - PXF_JPEG_SHORT_BITS), top - (FIRST_LONG_CODE - PXF_JPEG_SHORT_ENTRIES));
    const int first = ac ? 0 : PXF_JPEG_AC_ENTRIES;
    return lookup[(index >> (ac ? 0 : 2)) + (takes_sequence && top < FIRST_LONG_CODE ? PXF_JPEG_CODE_ENTRIES : first)];
}

/* The signed value after the code. One that starts with a 0 is negative. */
PXF_INLINE int value_of(u32 entry, u32 next) {
    const u32 size = entry_value_bits(entry), mask = (1U << size) - 1;
    const u32 value = next >> (32 - entry_bits(entry)) & mask;
    return (int)(value > mask >> 1 ? value : value - mask);
}

/* All threads take part. A barrier must follow. */
PXF_INLINE void load_lookup(LOCAL u16 *lookup, GLOBAL const u16 *from, int entries) {
    for (int i = THREAD; i < entries / 8; i += THREADS)
        ((LOCAL uint4 *)lookup)[i] = ((GLOBAL const uint4 *)from)[i];
}

/* `ahead` is loaded a word early, to be there when it is needed. */
typedef struct bit_reader {
    GLOBAL const u32 *words;
    u32 bit, high, low, ahead;
} bit_reader;

PXF_INLINE bit_reader read_from(GLOBAL const pxf_jpeg_piece *piece, u32 bit) {
    GLOBAL const u32 *words = piece->words;
    const bit_reader reader = {words, bit, words[bit / 32], words[bit / 32 + 1], words[bit / 32 + 2]};
    return reader;
}

PXF_INLINE u32 peek_bits(const bit_reader *reader) {
#ifdef __CUDACC__
    return __funnelshift_l(reader->low, reader->high, reader->bit);
#else
    return (u32)(upsample(reader->high, reader->low) >> (32 - reader->bit % 32));
#endif
}

/* At most 32. */
PXF_INLINE void skip_bits(bit_reader *reader, u32 count) {
    const bool moves_on = (reader->bit ^ (reader->bit + count)) & 32;
    reader->bit += count;
    reader->high = moves_on ? reader->low : reader->high;
    reader->low = moves_on ? reader->ahead : reader->low;
    GLOBAL const u32 *ahead = reader->words + (reader->bit / 32 + 2);
#ifdef __CUDACC__
    /* The compiler would branch, and wait for the word at once. */
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %2, 0; @p ld.global.nc.u32 %0, [%1]; }"
                 : "+r"(reader->ahead)
                 : "l"(__cvta_generic_to_global(ahead)), "r"((u32)moves_on));
#else
    if (moves_on)
        reader->ahead = *ahead;
#endif
}
