/* A slab is the 16x32 left operand of mma.m16n8k32, of which lane 4g + t holds four words: words 0 and 2 from matrix
 * row g, words 1 and 3 from row g + 8. Which input a byte of those words meets, and which output a matrix row gives,
 * is ours to choose, so long as the kernel's data is in the same order. */
#include "backends/gpu/window/strip_tensor.h"

enum {
    LANES = 32,
    FRAGMENT_BYTES = 16
};

typedef struct slab_element {
    int group, quarter, word, byte; /* g and t of the lane, and the place within its fragment */
    bool is_short;                  /* its slab has only words 0 and 1 */
} slab_element;

/* A lane reads 8 adjacent samples of a row, or 4. */
static int row_input(slab_element e) {
    return (e.is_short ? 4 : 8) * e.quarter + 4 * (e.word / 2) + e.byte;
}

/* Outputs are ordered so that, after the column product has dealt matrix rows 2t and 2t + 1 of each half to lane t,
 * that lane holds columns 4t to 4t + 3. */
static int row_distance(slab_element e) {
    return row_input(e) - (4 * (e.group / 2) + 2 * (e.word % 2) + e.group % 2);
}

/* The row product leaves a lane with rows 2t, 2t + 1, 2t + 8 and 2t + 9 of each step. Outputs are in plain order. */
static int column_distance(slab_element e) {
    const int input = PXF_STEP * (e.word / 2) + 8 * (e.byte / 2) + 2 * e.quarter + e.byte % 2;
    const int output = e.group + 8 * (e.word % 2);
    return input - output;
}

/* A lane ends with two adjacent outputs. */
static int matrix_distance(slab_element e) {
    return row_input(e) - (2 * e.group + e.word % 2);
}

/* Tap k, times `scale`, joins an output to the input first_tap + k * spacing places on. */
typedef struct banded_matrix {
    int (*distance_of)(slab_element);
    const int16_t *taps;
    int32_t count, first_tap, spacing, scale, steps;
} banded_matrix;

static size_t bytes_of(int32_t steps) {
    return (size_t)pxf_slabs(steps) * PXF_SLAB_BYTES;
}

static void fill_slabs(uint8_t *slabs, banded_matrix b) {
    for (int32_t slab = 0; slab < pxf_slabs(b.steps); slab++, slabs += PXF_SLAB_BYTES) {
        for (int i = 0; i < LANES * FRAGMENT_BYTES; i++) {
            const slab_element e = {i / 64, i / 16 % 4, i / 4 % 4, i % 4, .is_short = 2 * slab + 1 == b.steps};
            const int distance = PXF_SLAB * slab + b.distance_of(e) - b.first_tap;
            if (distance < 0 || distance % b.spacing || distance / b.spacing >= b.count)
                continue;
            const uint16_t weight = (uint16_t)(b.scale * b.taps[distance / b.spacing]);
            slabs[i] = (uint8_t)(weight >> 8);
            slabs[PXF_SLAB_BYTES / 2 + i] = (uint8_t)weight;
        }
    }
}

void pxf_add_filter_slabs(pxf_kernel_builder *builder, const pxf_strip *strip, const pxf_tensor_taps *taps) {
    const pxf_window *window = &strip->pass->window;
    const int32_t row_steps = strip->row_steps, window_steps = strip->window_steps;
    uint8_t *slabs = pxf_kernel_constants(builder, "WEIGHTS_AT", bytes_of(row_steps) + bytes_of(window_steps));
    if (!slabs)
        return;
    fill_slabs(slabs, (banded_matrix){row_distance, taps->row, window->width, strip->first_tap, window->shape.channels,
                                      taps->row_scale, row_steps});
    /* The last output's last tap is the newest row, so what the window has to spare lies at its old end. */
    const int32_t spare_rows = PXF_STEP * (window_steps - 1) - (window->height - 1);
    fill_slabs(slabs + bytes_of(row_steps), (banded_matrix){column_distance, taps->column, window->height, spare_rows,
                                                            1, taps->column_scale, window_steps});
}

void pxf_add_window_slabs(pxf_kernel_builder *builder, const pxf_strip *strip, const int16_t *weights, int32_t scale) {
    const pxf_window *window = &strip->pass->window;
    const size_t row_bytes = bytes_of(strip->row_steps);
    uint8_t *slabs = pxf_kernel_constants(builder, "WEIGHTS_AT", (size_t)window->height * row_bytes);
    banded_matrix row = {matrix_distance,        weights, window->width,   strip->first_tap,
                         window->shape.channels, scale,   strip->row_steps};
    for (int32_t y = 0; slabs && y < window->height; y++, row.taps += window->width)
        fill_slabs(slabs + (size_t)y * row_bytes, row);
}
