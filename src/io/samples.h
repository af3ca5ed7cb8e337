/* Conversions of samples that several formats need. */
#ifndef PXF_IO_SAMPLES_H
#define PXF_IO_SAMPLES_H

#include <pixfuse/image.h>

/* With alpha as a further, last channel, if that is `wanted` and the shape has none. */
static inline pxf_shape pxf_with_alpha(pxf_shape shape, bool wanted) {
    if (wanted && !shape.has_alpha) {
        shape.has_alpha = true;
        shape.alpha = shape.channels++;
    }
    return shape;
}

/* These two are for u8 and u16. */
static inline uint32_t pxf_get_sample(pxf_type type, const void *row, int64_t index) {
    return type == PXF_U8 ? ((const uint8_t *)row)[index] : ((const uint16_t *)row)[index];
}

static inline void pxf_set_sample(pxf_type type, void *row, int64_t index, uint32_t value) {
    if (type == PXF_U8)
        ((uint8_t *)row)[index] = (uint8_t)value;
    else
        ((uint16_t *)row)[index] = (uint16_t)value;
}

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
