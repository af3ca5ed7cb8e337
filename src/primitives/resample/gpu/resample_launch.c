/* Host code for kernels/resample.cl. */
#include <stdlib.h>
#include <string.h>

#include "backends/gpu/recipe_parts.h"
#include "core/memory.h"
#include "primitives/point/gpu/program_source.h"
#include "primitives/resample/scaling_weights.h"

enum {
    THREADS = PXF_MIN_THREADS,
    /* A thread's sums, for this many samples in each row of a band, are in registers. */
    GROUP_SAMPLES = 8,
    MOST_GROUP_SAMPLES = 16,
    GROUP_BYTES = 8,
    /* With these and the programs' constants, a block stays within PXF_MIN_LOCAL_BYTES. */
    LOCAL_INTERMEDIATES = THREADS * GROUP_SAMPLES,
    RESULT_ROW_BYTES = 2048,
    /* How many inputs of a column, and weights of a row, a thread fetches together. */
    CHUNK_ROWS = 8,
    TAPS_AT_ONCE = 4,
    /* A group that runs over the end of a row stays within the next, if that is this far on. */
    LEAST_STRIDE = 128
};

typedef enum directions {
    COLUMNS = 1,
    ROWS = 2
} directions;

/* What the launches of one pass share. */
typedef struct resample_setting {
    const pxf_gpu_traits *traits;
    const pxf_pass *pass;
    pxf_item_program load, store;
    pxf_reach inputs; /* of all the columns */
} resample_setting;

static int32_t group_samples(const pxf_item_program *load) {
    return load->group * load->out_count;
}

/* The least group of whole words, made larger while it takes few registers and its loads lie close together. */
static pxf_item_program load_program(const pxf_point_program *program, const pxf_shape *source) {
    pxf_item_program item = pxf_item_program_of(program, PXF_ROLE_LOAD, source);
    const int32_t in = item.in_count * item.in_size, out = item.out_count * item.out_size;
    item.group = pxf_group_items(in, out, 0);
    while (2 * item.group * in <= GROUP_BYTES && 2 * group_samples(&item) <= GROUP_SAMPLES)
        item.group *= 2;
    return item;
}

/* Rounded up to whole groups. */
static int64_t intermediates_of(const resample_setting *s, int64_t pixels) {
    return pxf_round_up(pixels * s->pass->filtered.channels, group_samples(&s->load));
}

/* Tiles of about one width, which start on vectors where that costs little. 0 if they would be so narrow that most of
 * their intermediate values are computed twice. */
static int64_t fused_tile_width(const resample_setting *s) {
    const pxf_resample_axis *row = &s->pass->resample.row;
    if (2 * intermediates_of(s, row->pitch) > LOCAL_INTERMEDIATES)
        return 0;
    const int64_t inputs = LOCAL_INTERMEDIATES / s->pass->filtered.channels;
    int64_t width = pxf_min(RESULT_ROW_BYTES / pxf_pixel_bytes(&s->pass->filtered),
                            pxf_max(inputs * row->positions / s->inputs.count, 1));
    for (;; width--) {
        const int64_t grain = width >= 64 ? 16 : (width >= 16 ? 4 : 1);
        width = width / grain * grain;
        width = pxf_round_up(pxf_divide_up(row->positions, pxf_divide_up(row->positions, width)), grain);
        if (intermediates_of(s, pxf_resample_widest_reach(row, width)) <= LOCAL_INTERMEDIATES)
            return width;
    }
}

/* Each size has its own memcpy, which is then one move. */
static inline void copy_weight(char *to, const char *from, size_t size) {
    if (size == sizeof(int16_t))
        memcpy(to, from, sizeof(int16_t));
    else if (size == sizeof(float))
        memcpy(to, from, sizeof(float));
    else
        memcpy(to, from, sizeof(double));
}

/* Lists start as 0, which only FIXED leaves so where it has no weight. */
static void mark_unused(pxf_arithmetic arithmetic, char *lists, int64_t bytes) {
    const size_t size = pxf_arithmetic_size(arithmetic);
    const void *unused = arithmetic == PXF_ARITHMETIC_FLOAT ? (void *)&(float){-0.0f} : &(double){-0.0};
    for (int64_t at = 0; arithmetic != PXF_ARITHMETIC_FIXED && at < bytes; at += (int64_t)size)
        copy_weight(lists + at, unused, size);
}

/* The weights of one result, in their column of its band's list, which starts `skipped` inputs before them. */
static void list_weights(const pxf_resample_axis *axis, int64_t y, size_t skipped, char *list) {
    const size_t size = pxf_arithmetic_size(axis->arithmetic), count = (size_t)axis->reaches[y].count;
    const size_t paired = axis->arithmetic == PXF_ARITHMETIC_FIXED;
    const char *weights = pxf_resample_weights(axis, y);
    list += ((size_t)y % PXF_RESAMPLE_ROWS << paired) * size;
    for (size_t k = skipped; k < skipped + count; k++, weights += size)
        copy_weight(list + ((k & ~paired) * PXF_RESAMPLE_ROWS + (k & paired)) * size, weights, size);
}

static void *reserve(pxf_kernel_builder *builder, int64_t bytes, pxf_index *at) {
    size_t offset;
    void *room = pxf_kernel_reserve(builder, (size_t)bytes, &offset);
    *at = (pxf_index)offset;
    return room;
}

static pxf_reach band_reach(const pxf_resample_axis *axis, int64_t band) {
    const int64_t top = band * PXF_RESAMPLE_ROWS;
    return pxf_resample_reach(axis, top, pxf_min(PXF_RESAMPLE_ROWS, axis->positions - top));
}

static void add_columns(pxf_kernel_builder *builder, const resample_setting *s, pxf_resample_plan *plan) {
    const pxf_resample_axis *axis = &s->pass->resample.column;
    const int64_t bands = pxf_divide_up(axis->positions, PXF_RESAMPLE_ROWS);
    const int64_t rows = pxf_round_up(pxf_resample_widest_reach(axis, PXF_RESAMPLE_ROWS), CHUNK_ROWS);
    plan->band_bytes = rows * PXF_RESAMPLE_ROWS * (int64_t)pxf_arithmetic_size(axis->arithmetic);
    plan->source_height = (int)s->pass->window.shape.height;
    plan->source_items = (int)(s->pass->window.shape.width * s->pass->filtered.channels / s->load.out_count);
    pxf_reach *reaches = reserve(builder, bands * (int64_t)sizeof *reaches, &plan->bands_at);
    for (int64_t band = 0; reaches && band < bands; band++)
        reaches[band] = band_reach(axis, band);
    char *lists = reserve(builder, bands * plan->band_bytes, &plan->column_weights_at);
    if (lists)
        mark_unused(axis->arithmetic, lists, bands * plan->band_bytes);
    for (int64_t y = 0; lists && y < axis->positions; y++) {
        const int32_t band_start = axis->reaches[y - y % PXF_RESAMPLE_ROWS].first;
        list_weights(axis, y, (size_t)(axis->reaches[y].first - band_start),
                     lists + y / PXF_RESAMPLE_ROWS * plan->band_bytes);
    }
    const int32_t group_bytes = s->load.group * s->load.in_count * s->load.in_size;
    pxf_kernel_define(builder, "CHUNK",
                      group_bytes <= GROUP_BYTES ? CHUNK_ROWS : (group_bytes <= 2 * GROUP_BYTES ? CHUNK_ROWS / 2 : 2));
    pxf_kernel_define(builder, "COLUMNS_FIXED", axis->arithmetic == PXF_ARITHMETIC_FIXED);
    pxf_kernel_define(builder, "COLUMNS_DOUBLE", axis->arithmetic == PXF_ARITHMETIC_DOUBLE);
    pxf_kernel_define(builder, "LOCAL_INTERMEDIATES", LOCAL_INTERMEDIATES);
}

static inline void list_by_tap(const pxf_resample_axis *axis, size_t pitch, size_t size, char *weights) {
    const size_t positions = (size_t)axis->positions;
    const char *by_position = axis->weights;
    for (size_t x = 0; x < positions; x++)
        for (size_t k = 0; k < pitch; k++)
            copy_weight(weights + (k * positions + x) * size, by_position + (x * pitch + k) * size, size);
}

static void add_rows(pxf_kernel_builder *builder, const pxf_resample_axis *axis, pxf_resample_plan *plan) {
    const size_t size = pxf_arithmetic_size(axis->arithmetic);
    pxf_reach *reaches = reserve(builder, axis->positions * (int64_t)sizeof *reaches, &plan->reaches_at);
    if (reaches)
        memcpy(reaches, axis->reaches, axis->positions * sizeof *reaches);
    char *weights = reserve(builder, (int64_t)size * axis->positions * pxf_round_up(axis->pitch, TAPS_AT_ONCE),
                            &plan->row_weights_at);
    if (weights && size == sizeof(float)) {
        PXF_WITH_PITCH(pitch, axis->pitch, list_by_tap(axis, (size_t)pitch, sizeof(float), weights))
    } else if (weights) {
        list_by_tap(axis, (size_t)axis->pitch, size, weights);
    }
    pxf_kernel_define(builder, "TAPS_AT_ONCE", TAPS_AT_ONCE);
    pxf_kernel_define(builder, "ROWS_DOUBLE", axis->arithmetic == PXF_ARITHMETIC_DOUBLE);
    pxf_kernel_define(builder, "RESULT_PITCH", RESULT_ROW_BYTES + 4);
}

static void adjust(const pxf_launch *launch, const pxf_launch_images *images, pxf_kernel_arguments *a) {
    (void)launch;
    const int64_t stride = llabs(images->source->stride_y);
    a->source_packed &= stride >= LEAST_STRIDE && stride <= INT32_MAX / (2 * CHUNK_ROWS);
}

/* A block mostly waits, so the more the better, until packed rows spill registers too. */
static int32_t resident_blocks(const resample_setting *s) {
    if (group_samples(&s->load) > GROUP_SAMPLES || s->pass->resample.column.arithmetic == PXF_ARITHMETIC_DOUBLE)
        return 3;
    return pxf_point_is_copy(s->load.program) && s->pass->resample.row.arithmetic != PXF_ARITHMETIC_DOUBLE ? 7 : 5;
}

static pxf_status fill_launch(pxf_launch *launch, const resample_setting *s, int does, int64_t tile_width,
                              pxf_error *error) {
    const pxf_shape *result = &s->pass->filtered;
    pxf_kernel_arguments *a = &launch->arguments;
    launch->adjust = adjust;
    a->width = does & ROWS ? result->width : s->inputs.count;
    a->height = (int)result->height;
    a->blocks_across = (unsigned)pxf_divide_up(a->width, tile_width);
    a->blocks_down = (unsigned)pxf_divide_up(a->height, PXF_RESAMPLE_ROWS);
    a->own.resample = (pxf_resample_plan){.intermediate_pitch = intermediates_of(s, s->inputs.count),
                                          .first_input = s->inputs.first,
                                          .tile_width = (int)tile_width};

    pxf_kernel_builder builder = {.outlines = s->traits->outlines};
    pxf_kernel_add_programs(&builder, (pxf_item_program[]){s->load, s->store}, 2);
    pxf_kernel_define(&builder, "COLUMNS", (does & COLUMNS) != 0);
    pxf_kernel_define(&builder, "ROWS", (does & ROWS) != 0);
    pxf_kernel_define(&builder, "CHANNELS", result->channels);
    pxf_kernel_define(&builder, "SAMPLE_SIZE", (int64_t)pxf_type_size(result->type));
    if (does & COLUMNS)
        add_columns(&builder, s, &a->own.resample);
    if (does & ROWS)
        add_rows(&builder, &s->pass->resample.row, &a->own.resample);
    /* The channels of a pixel share their weights, which pays while most threads still have work. */
    const bool takes_pixels = result->channels <= 4 && tile_width >= THREADS / 2;
    pxf_kernel_define(&builder, "TOGETHER", takes_pixels ? result->channels : 1);
    const char *const files[] = {pxf_text_of_tile_store_h, pxf_text_of_resample_intermediate_h,
                                 does & COLUMNS ? pxf_text_of_resample_columns_h : "", pxf_text_of_resample_cl, NULL};
    return pxf_kernel_finish(&builder, s->traits, THREADS, resident_blocks(s), files, launch, error);
}

static pxf_status add_two_launches(pxf_recipe *recipe, const resample_setting *s, int32_t source, pxf_error *error) {
    const pxf_shape *result = &s->pass->filtered;
    const int64_t bands = pxf_divide_up(result->height, PXF_RESAMPLE_ROWS) * result->batch;
    const int64_t bytes = bands * intermediates_of(s, s->inputs.count) * PXF_RESAMPLE_ROWS * (int64_t)sizeof(float);
    const int32_t intermediates = pxf_recipe_add_memory(recipe, result, bytes, PXF_WORK_SLOT);
    const int64_t piece = pxf_max(THREADS * s->load.out_count / result->channels, 1) * s->load.group;
    PXF_TRY(fill_launch(pxf_recipe_add_launch(recipe, source, source, intermediates), s, COLUMNS, piece, error));
    pxf_launch *rows =
        pxf_recipe_add_launch(recipe, intermediates, pxf_side_of(&s->pass->store, source), s->pass->target);
    return fill_launch(rows, s, ROWS, THREADS / result->channels, error);
}

pxf_status pxf_add_resample_pass(pxf_recipe *recipe, const pxf_pass *pass, const char **method, pxf_error *error) {
    int32_t source = pass->load.sources[0];
    resample_setting s = {&recipe->traits, pass, load_program(&pass->load, pxf_recipe_shape(recipe, source)),
                          pxf_item_program_of(&pass->store, PXF_ROLE_STORE, &pass->filtered),
                          pxf_resample_reach(&pass->resample.row, 0, pass->resample.row.positions)};
    if (group_samples(&s.load) > MOST_GROUP_SAMPLES ||
        s.load.group * s.load.in_count * s.load.in_size > LEAST_STRIDE / 2) {
        const int32_t loaded = pxf_recipe_add_buffer(recipe, pxf_scratch_layout(&pass->window.shape), PXF_IMAGE_SLOT);
        PXF_TRY(pxf_recipe_add_point(recipe, &pass->load, source, loaded, error));
        source = loaded;
        s.load = load_program(pxf_copy_program(pass->window.shape.type), &pass->window.shape);
    }
    const int64_t tile_width = fused_tile_width(&s);
    *method = tile_width ? "one tiled kernel" : "separate kernels for the columns and the rows";
    if (!tile_width)
        return add_two_launches(recipe, &s, source, error);
    pxf_launch *launch = pxf_recipe_add_launch(recipe, source, pxf_side_of(&pass->store, source), pass->target);
    return fill_launch(launch, &s, COLUMNS | ROWS, tile_width, error);
}
