/* The rounded mean of a small square of u8, summed afresh in registers, which is quicker than keeping totals. */
#ifndef PXF_PRIMITIVES_SUMS_CPU_VECTOR_SMALL_BOX_H
#define PXF_PRIMITIVES_SUMS_CPU_VECTOR_SMALL_BOX_H

#include "primitives/sums/cpu/kernels.h"

/* Sums of whole 16-bit lanes, which wrap around, and of their high bytes. Those of the low bytes follow from the two.
 * With `is_split`, which is for 3x3 pixels of one byte, `whole` holds those of the low bytes themselves. */
typedef struct byte_sums {
    u16v whole, high;
} byte_sums;

PXF_INLINE byte_sums sum_along(int side, bool is_split, const char *line, int64_t pixel_bytes) {
    if (is_split) {
        /* The two bytes of a lane are in both of its windows. */
        const u16v both = (u16v)dot_byte_pairs(load(line + 1), (i8v){0} + 1);
        return (byte_sums){both + ((u16v)load(line) & UINT8_MAX), both + ((u16v)load(line + 2) >> 8)};
    }
    byte_sums sums = {{0}, {0}};
    UNROLL
    for (int k = 0; k < side; k++) {
        const u16v bytes = (u16v)load_once(line + k * pixel_bytes);
        sums = (byte_sums){sums.whole + bytes, sums.high + (bytes >> 8)};
    }
    return sums;
}

/* Of a sum that has half the area added. For areas of 9 and 25, the multiplier's excess never adds up to the next
 * quotient. */
PXF_INLINE u16v mean_of_square(int side, u16v sum) {
    const int shift = side > 3;
    return multiply_high(sum, splat_u16((uint16_t)((1 << (16 + shift)) / (side * side) + 1))) >> shift;
}

PXF_INLINE void walk_box(int side, bool is_split, const pxf_row_group *group) {
    const int64_t bytes = group->bytes, pixel_bytes = group->pixel_bytes;
    const u16v half = splat_u16((uint16_t)(side * side / 2));
    const int lines = group->rows + side - 1;
    for (int64_t i = 0; i < bytes; i = pxf_next_offset(i, VECTOR_BYTES, bytes)) {
        byte_sums rows[PXF_LARGEST_SMALL_SIDE], window = {is_split ? half : half + (half << 8), half};
        UNROLL
        for (int y = 0; y < PXF_MOST_GROUP_ROWS + side - 1; y++) {
            if (y == lines)
                break;
            const byte_sums row = rows[y % side] = sum_along(side, is_split, group->lines[y] + i, pixel_bytes);
            window = (byte_sums){window.whole + row.whole, window.high + row.high};
            if (y < side - 1)
                continue;
            const u16v low = mean_of_square(side, is_split ? window.whole : window.whole - (window.high << 8));
            pxf_fetch_next_group(group, y - side + 1, i, VECTOR_BYTES);
            store(group->results[y - side + 1] + i, (u8v)(low | mean_of_square(side, window.high) << 8));
            const byte_sums top = rows[(y + 1) % side];
            window = (byte_sums){window.whole - top.whole, window.high - top.high};
        }
    }
}

static void small_box(const pxf_row_group *group) {
    if (group->bytes < VECTOR_BYTES)
        pxf_plain_sums_kernels.small_box(group);
    else if (group->width == 3 && group->pixel_bytes == 1)
        walk_box(3, true, group);
    else if (group->width == 3)
        walk_box(3, false, group);
    else
        walk_box(5, false, group);
}

#endif
