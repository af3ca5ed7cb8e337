/* Between samples and bits, in plain C. */
#include "primitives/components/cpu/kernels.h"

static void pack(uint64_t *bits, uint64_t *seeds, const uint8_t *samples, int64_t count, bool inverted) {
    for (int64_t first = 0; first < count; first += PXF_WORD_BITS) {
        uint64_t word = 0, seed_word = 0;
        for (int64_t k = pxf_min(count - first, PXF_WORD_BITS) - 1; k >= 0; k--) {
            word = word << 1 | ((samples[first + k] != 0) != inverted);
            seed_word = seed_word << 1 | (samples[first + k] >= PXF_LEAST_SEED);
        }
        bits[first / PXF_WORD_BITS] = word;
        if (seeds)
            seeds[first / PXF_WORD_BITS] = seed_word & word;
    }
}

static void paint_mask(uint8_t *samples, const uint64_t *bits, int64_t words, bool inverted) {
    for (int64_t w = 0; w < words; w++) {
        const uint64_t word = inverted ? ~bits[w] : bits[w];
        for (int k = 0; k < PXF_WORD_BITS; k++)
            *samples++ = word >> k & 1 ? UINT8_MAX : 0;
    }
}

static void paint_labels(uint32_t *samples, const uint64_t *bits, int64_t words, const uint32_t *values) {
    uint32_t was_set = 0;
    for (int64_t w = 0; w < words; w++) {
        for (int k = 0; k < PXF_WORD_BITS; k++) {
            const uint32_t is_set = bits[w] >> k & 1;
            values += was_set & ~is_set;
            *samples++ = *values & (0 - is_set);
            was_set = is_set;
        }
    }
}

const pxf_components_kernels pxf_plain_components_kernels = {pack, paint_mask, paint_labels};
