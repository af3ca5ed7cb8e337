/* Samples as values that one instruction can order. A value holds two integer samples, each at the top of a 16-bit
 * half, or the key of one float. Under a u8 sample lies any other byte, which can decide only between equal samples.
 *
 * GREATEST says which end of the order the filter is after. A NaN is put at that end. */

#define NAN_KEY (GREATEST ? 0xFFFFFFFFU : 0U)
#define VALUES_PER_WORD (SAMPLE_SIZE == 1 ? 2 : 1)
#define OWN_VALUES (OWN_WORDS * VALUES_PER_WORD) /* of a walk */

PXF_INLINE u32 least(u32 a, u32 b) {
    return SAMPLE_SIZE == 4 ? min(a, b) : least_halves(a, b);
}

PXF_INLINE u32 greatest(u32 a, u32 b) {
    return SAMPLE_SIZE == 4 ? max(a, b) : greatest_halves(a, b);
}

PXF_INLINE u32 extreme(u32 a, u32 b) {
    return GREATEST ? greatest(a, b) : least(a, b);
}

/* Where value `index` of some words starts, in samples. */
PXF_INLINE int first_sample_of(int index) {
    return SAMPLE_SIZE == 1 ? index / 2 * 4 + index % 2 : index * (4 / SAMPLE_SIZE);
}

/* Sample `index` of the words, and the one two bytes on. */
PXF_INLINE u32 value_at(const u32 *words, int index) {
    const int byte = index * SAMPLE_SIZE, word = byte / 4;
    if (SAMPLE_SIZE == 4)
        return pxf_key_of(words[word], NAN_KEY);
    if (SAMPLE_SIZE == 2)
        return byte % 4 ? funnel_right(words[word], words[word + 1], 16) : words[word];
    if (byte % 4 < 2)
        return byte % 4 ? words[word] : words[word] << 8;
    return funnel_right(words[word], words[word + 1], 8 * (byte % 4 - 1));
}

/* The word of samples that VALUES_PER_WORD values hold. */
PXF_INLINE u32 word_of(const u32 *values) {
    if (SAMPLE_SIZE == 1)
        return permute(values[0], values[VALUES_PER_WORD - 1], 0x7351);
    return SAMPLE_SIZE == 2 ? values[0] : pxf_bits_of_key(values[0]);
}

/* For primitives/median/median_math.h and valid_math.h. */
typedef u32 median_value;
#define median_min least
#define median_max greatest
#define median_sort3(a, b, c) sort_three(&(a), &(b), &(c))
#define median_where_missing where_equal
#define PXF_LARGEST_SMALL_SIDE 7

/* All bits are set in the lanes whose samples are equal. */
PXF_INLINE u32 where_equal(u32 a, u32 b) {
    if (SAMPLE_SIZE == 4)
        return a == b ? 0xFFFFFFFFU : 0U;
    return ~(least_halves((a ^ b) & (SAMPLE_SIZE == 1 ? 0xFF00FF00U : 0xFFFFFFFFU), 0x00010001U) * 0xFFFFU);
}

PXF_INLINE void sort_three(u32 *a, u32 *b, u32 *c) {
    const u32 low = least(least(*a, *b), *c), high = greatest(greatest(*a, *b), *c);
    *b ^= *a ^ *c ^ low ^ high;
    *a = low;
    *c = high;
}
