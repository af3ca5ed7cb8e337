#include "io/samples.h"

#include <string.h>

#include "io/stream/bytes.h"

#define LOW_BITS UINT64_C(0x0101010101010101)
/* Multiplying by this moves bit 0 of each of eight bytes into the top byte, or a byte's bits to bit 7 of each. */
#define SPREAD (PXF_HOST_IS_BIG_ENDIAN ? UINT64_C(0x0102040810204080) : UINT64_C(0x8040201008040201))

uint64_t pxf_packed_sample(const uint8_t *row, size_t index, unsigned bits) {
    uint64_t value = 0;
    for (size_t at = index * bits, end = at + bits; at < end;) {
        const size_t left = 8 - at % 8, taken = left < end - at ? left : end - at;
        value = value << taken | (uint64_t)(row[at / 8] >> (left - taken) & ((1 << taken) - 1));
        at += taken;
    }
    return value;
}

/* From the right, so that no byte is overwritten before its bits are used. */
void pxf_unpack_bits(const uint8_t *bits, size_t width, uint8_t clear, uint8_t set, uint8_t *row) {
    size_t x = width;
    while (x % 8 || (PXF_HOST_IS_BIG_ENDIAN && x)) {
        x--;
        row[x] = bits[x / 8] & (0x80 >> x % 8) ? set : clear;
    }
    for (; x; x -= 8) {
        const uint64_t ones = bits[x / 8 - 1] * SPREAD >> 7 & LOW_BITS;
        const uint64_t pixels = ones * set | (ones ^ LOW_BITS) * clear;
        memcpy(row + x - 8, &pixels, sizeof pixels);
    }
}

static inline uint8_t pack_eight(const uint8_t *row, size_t count, uint8_t black, uint64_t *strays) {
    uint64_t pixels = black ? UINT64_MAX : 0;
    memcpy(&pixels, row, count);
    const uint64_t ones = pixels & LOW_BITS;
    *strays |= pixels ^ ones * UINT8_MAX;
    return (uint8_t)(ones * SPREAD >> 56) ^ black;
}

size_t pxf_pack_bits(const uint8_t *row, size_t width, bool black_is_set, uint8_t *bits) {
    const uint8_t black = black_is_set ? UINT8_MAX : 0;
    uint64_t strays = 0;
    for (size_t i = 0; i < width / 8; i++)
        bits[i] = pack_eight(row + 8 * i, 8, black, &strays);
    if (width % 8)
        bits[width / 8] = pack_eight(row + width / 8 * 8, width % 8, black, &strays);
    size_t x = strays ? 0 : width;
    while (x < width && (row[x] == 0 || row[x] == UINT8_MAX))
        x++;
    return x;
}
