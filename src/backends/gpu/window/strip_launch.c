/* Sizing a fused filter's blocks, finding whether they fit, and making its launch. */
#include "backends/gpu/window/strip.h"
#include "core/memory.h"

enum {
    MAX_STRIP_ROWS = 1024,
    FEW_LAG_ROWS = 4,
    SMALL_LOCALS_BYTES = 256, /* a kernel's single values in local memory, and its padding */
    /* The groups that a thread has in flight stay in registers for a whole step. */
    MAX_FETCHED_WORDS = 80,
    MAX_LOOSE_WORDS = 8,
    /* Measured: the most that a group of widened samples should take of local memory. */
    LOCAL_GROUP_BYTES = 32,
    /* Measured, of strip_split.cl. */
    SPLIT_BLOCKS = 2,
    RAW_STEPS = 4,
    SHORTEST_SPLIT_LIMIT = 256,
    /* A block takes as long to start as to do this many rows. */
    START_ROWS = 24
};

static int32_t common_multiple(int32_t a, int32_t b) {
    int32_t multiple = a;
    while (multiple % b)
        multiple += a;
    return multiple;
}

static int32_t reach_right(const pxf_window *window) {
    return window->width - 1 - window->anchor_x;
}

static int32_t row_lanes(const pxf_strip *g) {
    return g->threads / (g->streams * g->step_rows);
}

/* A strip repeats `lag_rows` of the one above, so the taller the window, the taller. Short ones leave fewer blocks
 * running alone at the end. */
static int32_t tallest_strip(const pxf_strip *g) {
    const int32_t size = g->is_heavy ? 1 : (int32_t)pxf_min(pxf_strip_sample_size(g), g->programs[0].in_size);
    int32_t rows = (size == 4 ? 64 : 128) / (g->lag_rows <= FEW_LAG_ROWS || g->can_catch_up ? 2 : 1);
    while (!g->can_catch_up && rows < 8 * g->lag_rows / size && rows < MAX_STRIP_ROWS)
        rows *= 2;
    return g->is_split ? (int32_t)pxf_max(rows, SHORTEST_SPLIT_LIMIT) : rows;
}

/* As many as NVIDIA's register file holds without spills. One more is slower: a spill waits for the loads in flight. */
static int32_t resident_blocks(const pxf_strip *g) {
    const int32_t register_file = 65536, working_registers = 12;
    if (g->is_split)
        return SPLIT_BLOCKS;
    return (int32_t)pxf_max(1,
                            register_file / g->threads / (g->filter_registers + g->fetched_words + working_registers));
}

/* Strips that repeat many rows are tall, and make only a few waves of blocks, so a last wave that is nearly empty
 * costs much. */
static int32_t rows_that_fill_waves(const pxf_strip *g) {
    const pxf_shape *shape = &g->pass->window.shape;
    const int64_t wave = (int64_t)resident_blocks(g) * g->traits->compute_units;
    int64_t least_cost = INT64_MAX;
    int32_t best = g->max_rows;
    for (int32_t rows = g->max_rows; rows >= PXF_STEP; rows -= g->step_rows) {
        const int32_t written = rows - g->lag_rows % g->step_rows;
        const int64_t blocks = pxf_strips_across(g) * pxf_divide_up(shape->height, written) * shape->batch;
        const int64_t cost = pxf_divide_up(blocks, wave) * (written + g->lag_rows + START_ROWS);
        if (cost < least_cost) {
            least_cost = cost;
            best = rows;
        }
    }
    return best;
}

/* How many keep a compute unit full, less where each starts with much work. */
static int32_t blocks_wanted(const pxf_strip *g) {
    if (!g->can_catch_up)
        return g->lag_rows > 3 * PXF_STEP ? 4 : 16;
    return g->is_light && g->lag_rows > 4 * g->max_rows ? 2 : 8;
}

/* A small image gets shorter strips, since a device needs many blocks to stay full. */
static int32_t rows_for_many_blocks(const pxf_strip *g) {
    const pxf_shape *shape = &g->pass->window.shape;
    const int64_t enough_blocks = (int64_t)blocks_wanted(g) * g->traits->compute_units;
    /* Rows that only enter a window cost a filter with several streams little. */
    const int64_t least = pxf_max(g->can_catch_up ? 0 : g->lag_rows / 4, PXF_STEP);
    int32_t rows = g->max_rows;
    while (rows > least && pxf_strips_across(g) * pxf_divide_up(shape->height, rows) * shape->batch < enough_blocks)
        rows /= 2;
    return rows;
}

/* Each strip ends with a whole step. */
static void choose_rows(pxf_strip *g) {
    const bool is_tall = g->is_split || (g->streams == 1 && g->lag_rows > FEW_LAG_ROWS);
    g->rows = is_tall ? rows_that_fill_waves(g) : rows_for_many_blocks(g);
    if (g->can_catch_up && 4 * g->lag_rows > 3 * pxf_max(g->rows, 3 * (int64_t)PXF_STEP))
        g->first_step = g->lag_rows / g->step_rows;
    g->rows -= g->lag_rows % g->step_rows;
}

/* How far past a strip's last row its loads may look. */
static int32_t spare_rows(const pxf_strip *g) {
    return (g->is_split ? RAW_STEPS + 2 : 2) * g->step_rows;
}

/* Of the rows on their way in and out. */
static int32_t rows_bytes(const pxf_strip *g) {
    const int32_t staged = g->is_split ? RAW_STEPS + 2 : g->streams, results = g->is_split ? 2 : 1;
    return g->step_rows * (staged * g->staged_pitch + results * g->result_pitch);
}

/* Derives the rest from the filter's choices. */
static bool size_memory(pxf_strip *g) {
    const pxf_window *window = &g->pass->window;
    const pxf_item_program *load = &g->programs[0], *store = &g->programs[1];
    const int32_t load_unit = load->group * load->out_count, channels = window->shape.channels;
    const int32_t unit = common_multiple(load_unit, store->group * store->in_count);
    const int32_t margins = g->staged_left + reach_right(window) * channels;
    const int32_t staged_columns = g->most_staged ? g->most_staged / load_unit * load_unit - margins : g->columns;
    g->strip_samples = (int32_t)pxf_min(g->columns, staged_columns) / unit * unit;
    /* A block whose rows are mostly margin is better off with one channel at a time. */
    if (g->strip_samples <= 0 || (channels > 1 && 3 * g->strip_samples < g->most_staged))
        return false;
    g->staged_samples = pxf_round_up_32(g->strip_samples + margins, load_unit);
    /* An unaligned row is copied with one more vector. */
    const int32_t row_bytes = (int32_t)pxf_max(g->read, g->staged_samples + (g->is_split ? 16 : 0)) * load->out_size;
    g->staged_pitch = ((int32_t)pxf_divide_up(row_bytes, g->pitch_unit) | 1) * g->pitch_unit;
    g->result_pitch = pxf_round_up_32(g->columns * store->in_size, 16) + 16;
    g->max_rows = tallest_strip(g);

    const int32_t rounds = (int32_t)pxf_divide_up(g->staged_samples / load_unit, row_lanes(g));
    g->fetched_words = g->is_split ? 0 : rounds * (load->group * load->in_count * load->in_size / 4 + 1);
    choose_rows(g);
    const int32_t index_bytes = 4 * (g->max_rows + g->lag_rows + spare_rows(g) + margins / channels);
    g->local_bytes = rows_bytes(g) + g->filter_bytes + index_bytes + SMALL_LOCALS_BYTES + PXF_MAX_LOCAL_CONSTANT_BYTES;
    /* A split block that is alone on its multiprocessor leaves too few warps to filter. Most have few constants. */
    const bool fits =
        g->is_split ? SPLIT_BLOCKS * (g->local_bytes - PXF_MAX_LOCAL_CONSTANT_BYTES) <= g->traits->sized_local_bytes
                    : g->local_bytes <= g->traits->local_bytes;
    return fits && g->fetched_words <= MAX_FETCHED_WORDS;
}

/* Where a program widens samples for the filter or narrows its results, vectors in device memory would be long groups
 * in local memory. Those conflict in its banks, and leave most of a row's threads idle. */
static pxf_item_program program_of(const pxf_point_program *program, pxf_point_role role, const pxf_shape *source) {
    pxf_item_program item = pxf_item_program_of(program, role, source);
    const int32_t in = item.in_count * item.in_size, out = item.out_count * item.out_size;
    const int32_t local = role == PXF_ROLE_LOAD ? out : in, global = in + out - local;
    while (local > global && item.group > pxf_group_items(in, out, 0) && item.group * local > LOCAL_GROUP_BYTES)
        item.group /= 2;
    return item;
}

bool pxf_strip_fits(const pxf_strip_filter *filter, const pxf_gpu_traits *traits, const pxf_pass *pass,
                    const pxf_shape *source, pxf_strip *strip) {
    const pxf_item_program load = program_of(&pass->load, PXF_ROLE_LOAD, source);
    const int32_t reach_left = pass->window.anchor_x * pass->window.shape.channels;
    const int32_t staged_left = pxf_round_up_32(reach_left, load.group * load.out_count);
    for (int attempt = 0;; attempt++) {
        *strip = (pxf_strip){.traits = traits,
                             .pass = pass,
                             .window_start = staged_left - reach_left,
                             .threads = PXF_MIN_THREADS,
                             .streams = 1,
                             .lag_rows = pass->window.height - 1,
                             .pitch_unit = 16,
                             .programs = {load, program_of(&pass->store, PXF_ROLE_STORE, &pass->filtered)},
                             .staged_left = staged_left};
        if (!filter->size(strip, attempt))
            return false;
        if (size_memory(strip))
            return true;
    }
}

/* How many items of a margin a thread loads at once. */
static int32_t loose_batch(const pxf_strip *g) {
    const pxf_item_program *load = &g->programs[0];
    const int32_t each = g->staged_left / load->out_count / row_lanes(g);
    return g->most_staged && each > 1 ? (int32_t)pxf_max(1, pxf_min(each, MAX_LOOSE_WORDS / load->in_count)) : 1;
}

static void define_sizes(pxf_kernel_builder *builder, const pxf_strip *g) {
    pxf_kernel_define(builder, "CHANNELS", g->pass->window.shape.channels);
    pxf_kernel_define(builder, "STEP_ROWS", g->step_rows);
    pxf_kernel_define(builder, "STREAMS", g->streams);
    pxf_kernel_define(builder, "LAG_ROWS", g->lag_rows);
    pxf_kernel_define(builder, "FIRST_STEP", g->first_step);
    pxf_kernel_define(builder, "MAX_STRIP_ROWS", g->max_rows);
    pxf_kernel_define(builder, "STRIP_SAMPLES", g->strip_samples);
    pxf_kernel_define(builder, "STAGED_LEFT", g->staged_left);
    pxf_kernel_define(builder, "WINDOW_START", g->window_start);
    pxf_kernel_define(builder, "STAGED_SAMPLES", g->staged_samples);
    pxf_kernel_define(builder, "STAGED_PITCH", g->staged_pitch);
    pxf_kernel_define(builder, "COPIERS", g->threads);
    pxf_kernel_define(builder, "RAW_STEPS", RAW_STEPS);
    pxf_kernel_define(builder, "SPARE_ROWS", spare_rows(g));
    pxf_kernel_define(builder, "RESULT_PITCH", g->result_pitch);
    pxf_kernel_define(builder, "LOOSE_BATCH", loose_batch(g));
}

pxf_status pxf_strip_launch(pxf_launch *launch, const pxf_strip_filter *filter, const pxf_strip *strip,
                            pxf_error *error) {
    const pxf_window *window = &strip->pass->window;
    pxf_kernel_arguments *a = &launch->arguments;
    a->width = window->shape.width;
    a->height = (int)window->shape.height;
    a->channels = 1;
    a->reach_right = reach_right(window);
    a->reach_up = window->anchor_y;
    a->reach_down = window->height - 1 - window->anchor_y;
    a->blocks_across = (unsigned)pxf_strips_across(strip);
    a->strip_rows = strip->rows;
    a->blocks_down = (unsigned)pxf_divide_up(window->shape.height, a->strip_rows);

    pxf_kernel_builder builder = {.outlines = strip->traits->outlines};
    pxf_kernel_add_programs(&builder, strip->programs, 2);
    const int32_t constant_bytes = (int32_t)pxf_min((int64_t)builder.constant_bytes, PXF_MAX_LOCAL_CONSTANT_BYTES);
    pxf_kernel_add_window(&builder, window, a);
    if (strip->is_split) {
        launch->sized_local_bytes = strip->local_bytes - PXF_MAX_LOCAL_CONSTANT_BYTES + constant_bytes;
        pxf_kernel_define(&builder, "BLOCK_BYTES", launch->sized_local_bytes);
    }
    define_sizes(&builder, strip);
    filter->add(&builder, strip, a);
    const char *files[PXF_COUNT(filter->files) + 4] = {0}, **end = files;
    for (size_t i = 0; i < PXF_COUNT(filter->files) && filter->files[i]; i++)
        *end++ = filter->files[i];
    end[0] = pxf_text_of_strip_load_h;
    end[1] = pxf_text_of_strip_store_h;
    end[2] = filter->kernel ? filter->kernel : (strip->is_split ? pxf_text_of_strip_split_cl : pxf_text_of_strip_cl);
    return pxf_kernel_finish(&builder, strip->traits, strip->threads * (strip->is_split ? 2 : 1),
                             resident_blocks(strip), files, launch, error);
}
