/* The host's half of kernels/strip.cl: sizing a fused filter's blocks, and finding whether they fit. */
#include <string.h>

#include "core/memory.h"
#include "gpu/launch.h"
#include "gpu/program_source.h"
#include "gpu/tensor_weights.h"

enum {
    /* Beyond these a thread's window would not stay in registers. */
    MAX_COLUMN_SLABS = 20,
    MAX_TILE_TAPS = 129, /* also bounds the unrolled code, and so the time to compile it */
    MAX_STRIP_ROWS = 1024,
    SMALL_LOCALS_BYTES = 256, /* a kernel's single values in local memory, and its padding */
    /* The groups that a thread has in flight stay in registers for a whole step. */
    MAX_FETCHED_WORDS = 80
};

/* Widths are in samples of the filter's own type, pitches in bytes. */
typedef struct geometry {
    pxf_item_program programs[2]; /* load, store */
    int32_t threads, filter_registers, fetched_words;
    int32_t lag, max_rows;
    int32_t columns;       /* that a block computes */
    int32_t strip_samples; /* that it keeps: whole groups of both programs */
    int32_t staged_left, window_start, staged_samples, staged_pitch, result_pitch, filter_bytes;
    int32_t row_taps;                                                          /* tile */
    int32_t first_tap, row_slabs, column_slabs, tiles_per_warp, tiles_at_once; /* tensor */
} geometry;

static int32_t round_up(int32_t value, int32_t multiple) {
    return (int32_t)pxf_round_up(value, multiple);
}

static int32_t common_multiple(int32_t a, int32_t b) {
    int32_t multiple = a;
    while (multiple % b)
        multiple += a;
    return multiple;
}

/* The least pitch from `bytes` that is an odd multiple of `unit`: rows then start in different banks. */
static int32_t odd_pitch(int32_t bytes, int32_t unit) {
    return (round_up(bytes, unit) / unit | 1) * unit;
}

/* These two return how far along a staged row the filter reads, or 0 if it cannot take the pass. */
static int32_t size_tensor(geometry *g, const pxf_gpu_traits *traits, const pxf_separable *filter) {
    if (!traits->tensor_cores || filter->arithmetic != PXF_ARITHMETIC_FIXED)
        return 0;
    g->first_tap = g->window_start % 8;
    g->window_start -= g->first_tap;
    const int32_t row_span = g->first_tap + PXF_STEP + (filter->row.count - 1) * filter->window.shape.channels;
    g->row_slabs = round_up(row_span, PXF_SLAB) / PXF_SLAB;
    g->column_slabs = round_up(PXF_STEP + filter->column.count - 1, PXF_SLAB) / PXF_SLAB;
    /* The window takes 8 registers for each slab of each tile. */
    g->tiles_per_warp = g->column_slabs <= 3 ? 4 : (g->column_slabs <= 7 ? 2 : 1);
    g->columns = g->tiles_per_warp == 1 ? 128 : 256;
    g->threads = g->columns / (PXF_STEP * g->tiles_per_warp) * 32;
    /* Interleaving tiles hides the products' latency, and takes 16 registers a tile. Measured: with two slabs along the
     * row, fewer blocks that interleave four do as well on aligned rows and spill nothing on others. */
    g->tiles_at_once = (int32_t)pxf_min(g->tiles_per_warp, g->row_slabs == 2 ? 4 : 2);
    g->filter_registers = 8 * g->tiles_per_warp * g->column_slabs + 16 * g->tiles_at_once + 4 * (g->row_slabs - 1);
    g->filter_bytes = (g->row_slabs + g->column_slabs) * PXF_SLAB_BYTES;
    return g->column_slabs > MAX_COLUMN_SLABS ? 0 : g->window_start + g->columns - PXF_STEP + PXF_SLAB * g->row_slabs;
}

static int32_t size_tile(geometry *g, const pxf_separable *filter) {
    const bool fixed = filter->arithmetic == PXF_ARITHMETIC_FIXED;
    g->row_taps = fixed ? round_up(filter->row.count, 2) : filter->row.count;
    if (filter->arithmetic == PXF_ARITHMETIC_DOUBLE ||
        pxf_max(filter->row.count, filter->column.count) > MAX_TILE_TAPS ||
        g->row_taps / (fixed ? 2 : 1) + filter->column.count > PXF_ARGUMENT_WEIGHTS)
        return 0;
    g->threads = g->columns = PXF_MIN_THREADS;
    g->filter_registers = filter->column.count - 1 + 3 * PXF_STEP; /* the window, and a row's samples and sums */
    g->filter_bytes = PXF_STEP * (4 * g->columns + 16);
    return g->window_start + g->columns + (g->row_taps - 1) * filter->window.shape.channels;
}

static bool size_blocks(geometry *g, pxf_strip_filter kind, const pxf_gpu_traits *traits, const pxf_pass *pass,
                        const pxf_shape *source) {
    const pxf_separable *filter = &pass->separable;
    *g = (geometry){.programs = {pxf_item_program_of(&pass->load, PXF_ROLE_LOAD, source),
                                 pxf_item_program_of(&pass->store, PXF_ROLE_STORE, &filter->window.shape)}};
    const pxf_item_program *load = &g->programs[0], *store = &g->programs[1];
    const int32_t load_unit = load->group * load->out_count, size = load->out_size;
    const int32_t reach_left = filter->row.anchor * filter->window.shape.channels;
    g->staged_left = round_up(reach_left, load_unit);
    g->window_start = g->staged_left - reach_left;

    g->lag = round_up(filter->column.count - 1, PXF_STEP) / PXF_STEP;
    /* A strip repeats `lag` steps of the one above, so the longer the filter, the taller. */
    g->max_rows = size == 4 ? 64 : 128;
    while (g->max_rows < 8 * PXF_STEP * g->lag / size && g->max_rows < MAX_STRIP_ROWS)
        g->max_rows *= 2;

    const int32_t read = kind == PXF_STRIP_TENSOR ? size_tensor(g, traits, filter) : size_tile(g, filter);
    const int32_t unit = common_multiple(load_unit, store->group * store->in_count);
    g->strip_samples = g->columns / unit * unit;
    if (!read || !g->strip_samples)
        return false;
    const int32_t reach_right = (filter->row.count - 1) * filter->window.shape.channels - reach_left;
    g->staged_samples = round_up(g->staged_left + g->strip_samples + reach_right, load_unit);
    g->staged_pitch = odd_pitch((int32_t)pxf_max(read, g->staged_samples) * size, kind == PXF_STRIP_TENSOR ? 32 : 16);
    g->result_pitch = g->columns * size + 16;

    const int32_t lanes = g->threads / PXF_STEP, rounds = round_up(g->staged_samples / load_unit, lanes) / lanes;
    const int32_t index_bytes =
        4 * (g->max_rows + (g->lag + 1) * PXF_STEP + g->staged_samples / filter->window.shape.channels);
    const int32_t local_bytes = PXF_STEP * (g->staged_pitch + g->result_pitch) + g->filter_bytes + index_bytes +
                                PXF_MAX_LOCAL_CONSTANT_BYTES + SMALL_LOCALS_BYTES;
    g->fetched_words = rounds * (load->group * load->in_count * load->in_size / 4 + 1);
    return g->fetched_words <= MAX_FETCHED_WORDS && local_bytes <= traits->local_bytes;
}

/* As many as NVIDIA's register file holds without spills. One more is slower: a spill waits for the loads in flight. */
static int32_t resident_blocks(const geometry *g) {
    const int32_t register_file = 65536, working_registers = 12;
    return (int32_t)pxf_max(1,
                            register_file / g->threads / (g->filter_registers + g->fetched_words + working_registers));
}

bool pxf_strip_fits(pxf_strip_filter kind, const pxf_gpu_traits *traits, const pxf_pass *pass,
                    const pxf_shape *source) {
    geometry g;
    return size_blocks(&g, kind, traits, pass, source);
}

/* A small image gets shorter strips, since a device needs many blocks to stay full. */
static int choose_strip_rows(const geometry *g, const pxf_gpu_traits *traits, const pxf_shape *shape, int64_t across) {
    const int64_t enough_blocks = (g->lag > 3 ? 4 : 16) * (int64_t)traits->compute_units;
    int rows = g->max_rows;
    while (rows > PXF_STEP * pxf_max(g->lag, 1) &&
           across * pxf_divide_up(shape->height, rows) * shape->batch < enough_blocks)
        rows /= 2;
    return rows;
}

static void add_tile_filter(pxf_kernel_builder *builder, const geometry *g, const pxf_separable *filter,
                            pxf_kernel_arguments *a) {
    const bool fixed = filter->arithmetic == PXF_ARITHMETIC_FIXED;
    pxf_kernel_define(builder, "ROW_TAPS", g->row_taps);
    pxf_kernel_define(builder, "COLUMN_TAPS", filter->column.count);
    pxf_kernel_define(builder, "FOLD_COLUMN", fixed && filter->column.symmetric);
    memcpy(a->own.weights, filter->row.weights, (size_t)filter->row.count * pxf_arithmetic_size(filter->arithmetic));
    if (fixed)
        for (int32_t k = 0; k < filter->column.count; k++)
            a->own.weights[g->row_taps / 2 + k] = (unsigned)((const int16_t *)filter->column.weights)[k];
    else
        memcpy(a->own.weights + g->row_taps, filter->column.weights, (size_t)filter->column.count * sizeof(float));
}

static void add_tensor_filter(pxf_kernel_builder *builder, const geometry *g, const pxf_separable *filter) {
    pxf_kernel_define(builder, "ROW_SLABS", g->row_slabs);
    pxf_kernel_define(builder, "COLUMN_SLABS", g->column_slabs);
    pxf_kernel_define(builder, "TILES_PER_WARP", g->tiles_per_warp);
    pxf_kernel_define(builder, "TILES_AT_ONCE", g->tiles_at_once);
    pxf_kernel_add_tensor_weights(builder, filter, g->first_tap, g->row_slabs, g->column_slabs);
}

pxf_status pxf_strip_launch(pxf_launch *launch, pxf_strip_filter kind, const pxf_gpu_traits *traits,
                            const pxf_pass *pass, const pxf_shape *source, pxf_error *error) {
    const pxf_separable *filter = &pass->separable;
    const pxf_shape *shape = &filter->window.shape;
    geometry g;
    if (!size_blocks(&g, kind, traits, pass, source))
        return pxf_fail(error, PXF_ERROR_DEVICE, "the filter does not fit in one kernel: %s", pass->description);

    pxf_kernel_arguments *a = &launch->arguments;
    a->width = shape->width;
    a->height = (int)shape->height;
    a->reach_right = filter->row.count - 1 - filter->row.anchor;
    a->reach_up = filter->column.anchor;
    a->reach_down = filter->column.count - 1 - filter->column.anchor;
    a->blocks_across = (unsigned)pxf_divide_up(shape->width * shape->channels, g.strip_samples);
    a->strip_rows = choose_strip_rows(&g, traits, shape, a->blocks_across);
    a->blocks_down = (unsigned)pxf_divide_up(shape->height, a->strip_rows);

    pxf_kernel_builder builder = {0};
    pxf_kernel_add_programs(&builder, g.programs, 2);
    pxf_kernel_add_filter(&builder, filter, a);
    pxf_kernel_define(&builder, "CHANNELS", shape->channels);
    pxf_kernel_define(&builder, "LAG", g.lag);
    pxf_kernel_define(&builder, "MAX_STRIP_ROWS", g.max_rows);
    pxf_kernel_define(&builder, "STRIP_SAMPLES", g.strip_samples);
    pxf_kernel_define(&builder, "STAGED_LEFT", g.staged_left);
    pxf_kernel_define(&builder, "WINDOW_START", g.window_start);
    pxf_kernel_define(&builder, "STAGED_SAMPLES", g.staged_samples);
    pxf_kernel_define(&builder, "STAGED_PITCH", g.staged_pitch);
    pxf_kernel_define(&builder, "RESULT_PITCH", g.result_pitch);
    if (kind == PXF_STRIP_TENSOR)
        add_tensor_filter(&builder, &g, filter);
    else
        add_tile_filter(&builder, &g, filter, a);
    const char *const files[] = {
        pxf_text_of_filter_math_h, kind == PXF_STRIP_TENSOR ? pxf_text_of_tensor_filter_h : pxf_text_of_tile_filter_h,
        pxf_text_of_strip_load_h,  pxf_text_of_strip_store_h,
        pxf_text_of_strip_cl,      NULL};
    return pxf_kernel_finish(&builder, traits, g.threads, resident_blocks(&g), files, launch, error);
}
