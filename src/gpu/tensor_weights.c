/* A slab is the 16x32 left operand of mma.m16n8k32, of which lane 4g + t holds four words: words 0 and 2 from matrix
 * row g, words 1 and 3 from row g + 8. Which input a byte of those words meets, and which output a matrix row gives,
 * is ours to choose, so long as the kernel's data is in the same order. */
#include "gpu/tensor_weights.h"

enum {
    LANES = 32,
    FRAGMENT_BYTES = 16
};

typedef struct element {
    int group, quarter, word, byte; /* g and t of the lane, and the place within its fragment */
} element;

/* A lane reads 8 adjacent samples of a row. Outputs are ordered so that, after the column product has dealt matrix
 * rows 2t and 2t + 1 of each half to lane t, that lane holds columns 4t to 4t + 3. */
static int row_distance(element e) {
    const int input = 8 * e.quarter + 4 * (e.word / 2) + e.byte;
    const int output = 4 * (e.group / 2) + 2 * (e.word % 2) + e.group % 2;
    return input - output;
}

/* The row product leaves a lane with rows 2t, 2t + 1, 2t + 8 and 2t + 9 of each step. Outputs are in plain order. */
static int column_distance(element e) {
    const int input = PXF_STEP * (e.word / 2) + 8 * (e.byte / 2) + 2 * e.quarter + e.byte % 2;
    const int output = e.group + 8 * (e.word % 2);
    return input - output;
}

/* Tap k joins an output to the input first_tap + k * spacing places on. */
static void fill_slabs(uint8_t *slabs, int32_t count, int (*distance_of)(element), const pxf_taps *taps,
                       int32_t first_tap, int32_t spacing) {
    for (int32_t slab = 0; slab < count; slab++, slabs += PXF_SLAB_BYTES) {
        for (int i = 0; i < LANES * FRAGMENT_BYTES; i++) {
            const element e = {.group = i / 64, .quarter = i / 16 % 4, .word = i / 4 % 4, .byte = i % 4};
            const int distance = PXF_SLAB * slab + distance_of(e) - first_tap;
            if (distance < 0 || distance % spacing || distance / spacing >= taps->count)
                continue;
            const uint16_t weight = (uint16_t)((const int16_t *)taps->weights)[distance / spacing];
            slabs[i] = (uint8_t)(weight >> 8);
            slabs[PXF_SLAB_BYTES / 2 + i] = (uint8_t)weight;
        }
    }
}

void pxf_kernel_add_tensor_weights(pxf_kernel_builder *builder, const pxf_separable *filter, int32_t first_tap,
                                   int32_t row_slabs, int32_t column_slabs) {
    uint8_t *slabs = pxf_kernel_constants(builder, "WEIGHTS_AT", (size_t)(row_slabs + column_slabs) * PXF_SLAB_BYTES);
    if (!slabs)
        return;
    fill_slabs(slabs, row_slabs, row_distance, &filter->row, first_tap, filter->window.shape.channels);
    /* The last output's last tap is the newest row, so what the window has to spare lies at its old end. */
    const int32_t spare_rows = PXF_SLAB * column_slabs - PXF_STEP - (filter->column.count - 1);
    fill_slabs(slabs + (size_t)row_slabs * PXF_SLAB_BYTES, column_slabs, column_distance, &filter->column, spare_rows,
               1);
}
