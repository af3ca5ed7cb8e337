/* Between samples and bits, on vectors. */
#include "backends/cpu/simd/set.h"

#include "primitives/components/cpu/kernels.h"

_Static_assert(PXF_LEAST_SEED == 128, "a seed is known by its top bit");

static void pack(uint64_t *bits, uint64_t *seeds, const uint8_t *samples, int64_t count, bool inverted) {
    const int64_t words = count / PXF_WORD_BITS;
    const uint64_t flip = inverted ? UINT64_MAX : 0;
    for (int64_t w = 0; w < words; w++, samples += PXF_WORD_BITS) {
        u8x32 low, high;
        memcpy(&low, samples, sizeof low);
        memcpy(&high, samples + sizeof low, sizeof high);
        __builtin_prefetch((const void *)((uintptr_t)samples + 2048));
        const uint64_t word = (signs_of_32(low | -low) | (uint64_t)signs_of_32(high | -high) << 32) ^ flip;
        bits[w] = word;
        if (seeds)
            seeds[w] = (signs_of_32(low) | (uint64_t)signs_of_32(high) << 32) & word;
    }
    pxf_plain_components_kernels.pack(bits + words, seeds ? seeds + words : NULL, samples, count % PXF_WORD_BITS,
                                      inverted);
}

static void paint_mask(uint8_t *samples, const uint64_t *bits, int64_t words, bool inverted) {
    static const uint64_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7};
    const u8v own_bit = (u8v)(UINT64_C(0x8040201008040201) + (u64v){0});
    const u8v own_byte = (u8v)((u64v)load(numbers) * UINT64_C(0x0101010101010101));
    const uint64_t flip = inverted ? UINT64_MAX : 0;
    for (int64_t w = 0; w < words; w++) {
        const u8v word = (u8v)((bits[w] ^ flip) + (u64v){0});
        UNROLL
        for (int k = 0; k < PXF_WORD_BITS; k += VECTOR_BYTES, samples += VECTOR_BYTES)
            store(samples, (u8v)((shuffle(word, own_byte + (uint8_t)(k / 8)) & own_bit) == own_bit));
    }
}

#if VECTOR_BYTES > 32
static void paint_labels(uint32_t *samples, const uint64_t *bits, int64_t words, const uint32_t *values) {
    NARROWER(components_kernels).paint_labels(samples, bits, words, values);
}
#else
/* Eight pixels hold at most four runs, whose values are one block. This is the shuffle of it for each such byte. */
#define PICK(byte, k) \
    ((byte) >> (k)&1 ? 0x03020100U + 0x04040404U * __builtin_popcount((byte) & ~((byte) >> 1) & ((1 << (k)) - 1)) : ~0U)
#define PICKS_1(b) \
    { PICK(b, 0), PICK(b, 1), PICK(b, 2), PICK(b, 3), PICK(b, 4), PICK(b, 5), PICK(b, 6), PICK(b, 7) }
#define PICKS_4(b) PICKS_1(b), PICKS_1((b) + 1), PICKS_1((b) + 2), PICKS_1((b) + 3)
#define PICKS_16(b) PICKS_4(b), PICKS_4((b) + 4), PICKS_4((b) + 8), PICKS_4((b) + 12)
#define PICKS_64(b) PICKS_16(b), PICKS_16((b) + 16), PICKS_16((b) + 32), PICKS_16((b) + 48)
static _Alignas(32) const uint32_t picks[256][8] = {PICKS_64(0), PICKS_64(64), PICKS_64(128), PICKS_64(192)};

static void paint_labels(uint32_t *samples, const uint64_t *bits, int64_t words, const uint32_t *values) {
    for (int64_t w = 0; w < words; w++, samples += PXF_WORD_BITS) {
        const uint64_t word = bits[w], after = w + 1 < words ? bits[w + 1] : 0;
        const uint64_t ends = word & ~(word >> 1 | after << (PXF_WORD_BITS - 1));
        UNROLL
        for (int first = 0; first < PXF_WORD_BITS; first += 8) {
            const u8v block = load_block_splat(values);
            UNROLL
            for (int k = 0; k < 8; k += LANES)
                store(samples + first + k, shuffle(block, load(picks[word >> first & 255] + k)));
            values += __builtin_popcountll(ends >> first & 255);
        }
    }
}
#endif

const pxf_components_kernels OF_SET(components_kernels) = {pack, paint_mask, paint_labels};
