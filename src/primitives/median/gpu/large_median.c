/* Host code for kernels/large_median.cl. */
#include "primitives/median/gpu/large_median.h"

#include "core/memory.h"

enum {
    WARP = 32,
    MOST_THREADS = 192,
    /* Beyond the last row of bins and the last place, which are read in whole runs. */
    SLACK = 64,
    ENTRY_BYTES = 8,
    /* The most that the blocks of one compute unit take together, unless a single block needs more. */
    WORK_BYTES_PER_UNIT = 12 << 20
};

/* The histograms fill local memory, and decide how many threads there can be. A block that has a compute unit to itself
 * takes more. */
typedef struct block_plan {
    int32_t counter_words, threads, per_unit;
} block_plan;

static block_plan plan_blocks(const pxf_gpu_traits *traits, const pxf_window *window) {
    block_plan plan = {.counter_words = window->width * window->height <= UINT16_MAX ? 128 : 256};
    const int32_t thread_bytes = plan.counter_words * (int32_t)sizeof(uint32_t);
    const int64_t local_bytes = pxf_max(traits->local_bytes, traits->sized_local_bytes);
    plan.threads = PXF_MIN_THREADS;
    if (traits->sized_local_bytes && 2 * plan.threads * thread_bytes > local_bytes)
        plan.threads = (int32_t)pxf_min(local_bytes / thread_bytes / WARP * WARP, MOST_THREADS);
    while (plan.threads > WARP && plan.threads * thread_bytes > local_bytes)
        plan.threads /= 2;
    /* OpenCL does not say how much a compute unit has. NVIDIA's have up to 228 KB, and waiting blocks do no harm. */
    const int64_t unit_bytes = traits->ptx && !traits->sized_local_bytes ? 192 << 10 : local_bytes;
    plan.per_unit = (int32_t)pxf_max(1, unit_bytes / (plan.threads * thread_bytes + 1024));
    return plan;
}

static int64_t count_tiles(const pxf_shape *shape, int64_t tile_width, int64_t tile_height) {
    return pxf_divide_up(shape->width, tile_width) * pxf_divide_up(shape->height, tile_height) * shape->channels *
           shape->batch;
}

/* A tall tile shares the filling of the histograms among more rows, and a large one has less halo to sort, but longer
 * buckets to search. The height is then lowered until the last round of tiles keeps every block busy too. */
static void cut_tiles(pxf_launch *launch, const pxf_window *window, const block_plan *plan, int64_t blocks) {
    const pxf_shape *shape = &window->shape;
    int64_t width = plan->threads, height = pxf_max(8 * window->height, 64);
    if (shape->type != PXF_U8) {
        width = pxf_round_up(pxf_divide_up(window->width, 3), plan->threads);
        height = pxf_min(pxf_max(2 * window->height, 32), 2 * pxf_max(width, PXF_MIN_THREADS));
    }
    const int64_t strips = count_tiles(shape, width, shape->height);
    const int64_t rounds = pxf_divide_up(count_tiles(shape, width, height), blocks);
    const int64_t fitted = pxf_divide_up(shape->height, rounds * blocks / strips);
    height = pxf_min(height, pxf_max(fitted, pxf_max(window->height / 4, 16)));
    pxf_large_cut(launch, shape->width, shape->height, (int32_t)pxf_min(width, shape->width),
                  (int32_t)pxf_min(height, shape->height));
}

static void lay_out_work(pxf_large_window *large, const pxf_shape *shape) {
    const int32_t columns = large->tile_width + large->width - 1, rows = large->tile_height + large->height - 1;
    large->of.median.tile_count = count_tiles(shape, large->tile_width, large->tile_height);
    large->of.median.bin_pitch = (int)pxf_round_up(columns, 32);
    large->of.median.entries_at = large->of.median.bin_pitch * rows + SLACK;
    large->of.median.most_entries = shape->type == PXF_U8 ? 0 : (int)pxf_round_up(columns * rows + SLACK, 16);
    large->of.median.block_bytes =
        pxf_round_up(large->of.median.entries_at + 2 * ENTRY_BYTES * large->of.median.most_entries, 128);
}

/* The blocks go through the whole batch. */
static void adjust(const pxf_launch *launch, const pxf_launch_images *images, pxf_kernel_arguments *a) {
    (void)launch, (void)images;
    a->batch = 1;
}

void pxf_define_missing(pxf_kernel_builder *builder, const pxf_median *median) {
    pxf_kernel_define(builder, "SKIPS_MISSING", median->skips_missing);
    pxf_kernel_define(builder, "NODATA", median->nodata);
}

pxf_status pxf_add_large_median(pxf_recipe *recipe, const pxf_pass *pass, int32_t from, int32_t to, pxf_error *error) {
    const pxf_gpu_traits *traits = &recipe->traits;
    const pxf_window *window = &pass->window;
    const block_plan plan = plan_blocks(traits, window);
    const int64_t units = pxf_max(traits->compute_units, 1);
    pxf_launch *launch = pxf_recipe_add_launch(recipe, from, from, to);
    pxf_large_window *large = &launch->arguments.own.large;
    pxf_kernel_builder builder = {0};
    pxf_large_describe(launch, &builder, window);
    cut_tiles(launch, window, &plan, units * plan.per_unit);
    lay_out_work(large, &window->shape);

    const int64_t per_unit = pxf_min(plan.per_unit, pxf_max(1, WORK_BYTES_PER_UNIT / large->of.median.block_bytes));
    const int64_t blocks = pxf_min(units * per_unit, large->of.median.tile_count);
    launch->work = pxf_recipe_add_memory(recipe, &window->shape, blocks * large->of.median.block_bytes, PXF_WORK_SLOT);
    launch->arguments.blocks_across = (unsigned)blocks;
    launch->arguments.blocks_down = 1;
    launch->adjust = adjust;
    if (traits->sized_local_bytes)
        launch->sized_local_bytes = plan.counter_words * plan.threads * (int32_t)sizeof(uint32_t);

    pxf_kernel_define(&builder, "COUNTER_WORDS", plan.counter_words);
    pxf_define_missing(&builder, &pass->median);
    const char *const files[] = {
        pxf_text_of_window_math_h,    pxf_text_of_large_window_h,
        pxf_text_of_histogram_walk_h, window->shape.type == PXF_U8 ? "" : pxf_text_of_sorted_tile_h,
        pxf_text_of_large_median_cl,  NULL};
    return pxf_kernel_finish(&builder, traits, plan.threads, plan.per_unit, files, launch, error);
}
