/* Conversions of samples that several formats need. */
#ifndef PXF_IO_SAMPLES_H
#define PXF_IO_SAMPLES_H

#include <pixfuse/base.h>

/* A value from 0 to `from` as the nearest from 0 to `to`. */
static inline uint32_t pxf_rescale(uint32_t value, uint32_t from, uint32_t to) {
    return (uint32_t)(((uint64_t)value * to + from / 2) / from);
}

/* Sample `index` of a row in which each has `bits`, up to 64, and the highest bit comes first. */
uint64_t pxf_packed_sample(const uint8_t *row, size_t index, unsigned bits);

/* From a bit a pixel to a byte: `clear` for a 0, and `set` for a 1. `row` may be `bits`. */
void pxf_unpack_bits(const uint8_t *bits, size_t width, uint8_t clear, uint8_t set, uint8_t *row);
/* From 0 and 255 to a bit a pixel, in whole bytes. Returns the first x with another value, or else `width`. */
size_t pxf_pack_bits(const uint8_t *row, size_t width, bool black_is_set, uint8_t *bits);

#endif
