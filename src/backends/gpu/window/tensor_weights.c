/* A slab is the 16x32 left operand of mma.m16n8k32, of which lane 4g + t holds four words: words 0 and 2 from matrix
 * row g, words 1 and 3 from row g + 8. Which input a byte of those words meets, and which output a matrix row gives,
 * is ours to choose, so long as the kernel's data is in the same order. */
#include "backends/gpu/window/tensor_weights.h"

enum {
    LANES = 32,
    FRAGMENT_BYTES = 16
};

typedef struct element {
    int group, quarter, word, byte; /* g and t of the lane, and the place within its fragment */
    bool is_short;                  /* its slab has only words 0 and 1 */
} element;

/* A lane reads 8 adjacent samples of a row, or 4. */
static int row_input(element e) {
    return (e.is_short ? 4 : 8) * e.quarter + 4 * (e.word / 2) + e.byte;
}

/* Outputs are ordered so that, after the column product has dealt matrix rows 2t and 2t + 1 of each half to lane t,
 * that lane holds columns 4t to 4t + 3. */
static int row_distance(element e) {
    return row_input(e) - (4 * (e.group / 2) + 2 * (e.word % 2) + e.group % 2);
}

/* The row product leaves a lane with rows 2t, 2t + 1, 2t + 8 and 2t + 9 of each step. Outputs are in plain order. */
static int column_distance(element e) {
    const int input = PXF_STEP * (e.word / 2) + 8 * (e.byte / 2) + 2 * e.quarter + e.byte % 2;
    const int output = e.group + 8 * (e.word % 2);
    return input - output;
}

/* A lane ends with two adjacent outputs. */
static int matrix_distance(element e) {
    return row_input(e) - (2 * e.group + e.word % 2);
}

/* Tap k, times `scale`, joins an output to the input first_tap + k * spacing places on. */
typedef struct band {
    int (*distance_of)(element);
    const int16_t *taps;
    int32_t count, first_tap, spacing, scale, steps;
} band;

static size_t bytes_of(int32_t steps) {
    return (size_t)pxf_slabs(steps) * PXF_SLAB_BYTES;
}

static void fill_slabs(uint8_t *slabs, band b) {
    for (int32_t slab = 0; slab < pxf_slabs(b.steps); slab++, slabs += PXF_SLAB_BYTES) {
        for (int i = 0; i < LANES * FRAGMENT_BYTES; i++) {
            const element e = {i / 64, i / 16 % 4, i / 4 % 4, i % 4, .is_short = 2 * slab + 1 == b.steps};
            const int distance = PXF_SLAB * slab + b.distance_of(e) - b.first_tap;
            if (distance < 0 || distance % b.spacing || distance / b.spacing >= b.count)
                continue;
            const uint16_t weight = (uint16_t)(b.scale * b.taps[distance / b.spacing]);
            slabs[i] = (uint8_t)(weight >> 8);
            slabs[PXF_SLAB_BYTES / 2 + i] = (uint8_t)weight;
        }
    }
}

void pxf_kernel_add_separable_slabs(pxf_kernel_builder *builder, const pxf_separable *filter, int32_t first_tap,
                                    int32_t row_steps, int32_t window_steps, const int32_t scales[2]) {
    uint8_t *slabs = pxf_kernel_constants(builder, "WEIGHTS_AT", bytes_of(row_steps) + bytes_of(window_steps));
    if (!slabs)
        return;
    const pxf_taps *row = &filter->row, *column = &filter->column;
    const int32_t channels = filter->window.shape.channels;
    fill_slabs(slabs, (band){row_distance, row->weights, row->count, first_tap, channels, scales[0], row_steps});
    /* The last output's last tap is the newest row, so what the window has to spare lies at its old end. */
    const int32_t spare_rows = PXF_STEP * (window_steps - 1) - (column->count - 1);
    fill_slabs(slabs + bytes_of(row_steps),
               (band){column_distance, column->weights, column->count, spare_rows, 1, scales[1], window_steps});
}

void pxf_kernel_add_matrix_slabs(pxf_kernel_builder *builder, const pxf_matrix *matrix, int32_t first_tap,
                                 int32_t row_steps) {
    const pxf_window *window = &matrix->window;
    uint8_t *slabs = pxf_kernel_constants(builder, "WEIGHTS_AT", (size_t)window->height * bytes_of(row_steps));
    const int32_t scale = pxf_matrix_has_byte_weights(matrix) ? 256 : 1;
    band row = {matrix_distance, matrix->weights, window->width, first_tap, window->shape.channels, scale, row_steps};
    for (int32_t y = 0; slabs && y < window->height; y++, row.taps += window->width)
        fill_slabs(slabs + (size_t)y * bytes_of(row_steps), row);
}
