/* The launches of a histogram pass: host code for kernels/histogram_*. */
#include "backends/gpu/recipe_parts.h"
#include "core/memory.h"
#include "primitives/histogram/gpu/kernels/histogram_record.h"
#include "primitives/point/gpu/program_source.h"

enum {
    /* A larger batch goes through the pass in sub-batches. */
    MOST_RECORD_BYTES = 64 << 20,
    BANKS = 32,
    /* Up to here several blocks share a multiprocessor. */
    SMALL_NOTE_BYTES = 48 << 10,
    /* A block counts at least so many samples for each word that it clears and adds up, and too few for 32 bits. */
    SAMPLES_PER_NOTE = 2,
    MOST_BLOCK_SAMPLES = 1 << 30,
    /* A block that maps takes this many tiles, which hides the wait for its curve. */
    TILES_PER_MAP = 4
};

typedef enum sweep_step {
    RANGES,
    COUNTS,
    MAPS
} sweep_step;

/* What a pass's launches have in common. */
typedef struct histogram_pass {
    pxf_recipe *recipe;
    const pxf_pass *pass;
    int32_t bins, planes, records;
    int64_t sub_batch_images;
} histogram_pass;

/* How a sweep's blocks are laid out. */
typedef struct sweep_blocks {
    int32_t threads, resident, windows, window_bins, copies, note_words;
} sweep_blocks;

/* Sub-batches are counted in slices, but the records and the report have one image for each volume. */
static void adjust_to_volumes(const pxf_launch *launch, const pxf_launch_images *images, pxf_kernel_arguments *a) {
    (void)launch, (void)images;
    a->batch /= a->own.volume.depth;
    a->target.offset /= a->own.volume.depth;
}

static pxf_status add_record_step(const histogram_pass *self, pxf_record_step step, int32_t threads, pxf_error *error) {
    const pxf_histogram *histogram = &self->pass->histogram;
    const int32_t target = self->pass->report ? self->pass->report : self->records;
    pxf_launch *launch = pxf_recipe_add_launch(self->recipe, self->records, self->records, target);
    launch->work = self->records;
    launch->arguments.own.volume.depth = pxf_pooled_slices(&self->pass->histogram, self->pass->depth);
    launch->arguments.blocks_across = (unsigned)pxf_divide_up((int64_t)self->planes * threads, PXF_MIN_THREADS);
    launch->arguments.blocks_down = 1;
    launch->adjust = adjust_to_volumes;
    pxf_kernel_builder builder = {0};
    pxf_record_work *work = pxf_kernel_reserve(&builder, sizeof *work, &(size_t){0});
    if (work)
        *work = (pxf_record_work){(int)step,
                                  threads,
                                  self->bins,
                                  self->planes,
                                  (int)pxf_type_size(histogram->shape.type),
                                  histogram->low,
                                  histogram->high,
                                  pxf_histogram_has_range(histogram)};
    const char *const files[] = {pxf_text_of_window_math_h, pxf_text_of_histogram_math_h,
                                 pxf_text_of_histogram_record_h, pxf_text_of_histogram_decide_cl, NULL};
    return pxf_kernel_finish(&builder, &self->recipe->traits, PXF_MIN_THREADS, 1, files, launch, error);
}

static pxf_status add_decision(const histogram_pass *self, pxf_error *error) {
    static const pxf_record_step steps[] = {[PXF_HISTOGRAM_OTSU] = PXF_RECORD_SPLIT,
                                            [PXF_HISTOGRAM_STRETCH] = PXF_RECORD_PERCENTILES,
                                            [PXF_HISTOGRAM_EQUALIZE] = PXF_RECORD_EQUALIZE,
                                            [PXF_HISTOGRAM_MEAN] = PXF_RECORD_MEAN};
    const pxf_record_step step = steps[self->pass->histogram.mode];
    const int32_t leaves = self->bins / PXF_LEAF_BINS;
    PXF_TRY(add_record_step(self, PXF_RECORD_TALLY, leaves, error));
    PXF_TRY(add_record_step(self, step, step == PXF_RECORD_MEAN ? 1 : leaves, error));
    for (int32_t left = leaves / PXF_RIVAL_SPLITS; step == PXF_RECORD_SPLIT && left > 0; left /= PXF_RIVAL_SPLITS)
        PXF_TRY(add_record_step(self, PXF_RECORD_CHOOSE, left, error));
    return PXF_OK;
}

static bool rows_follow(const pxf_image *image) {
    return image->stride_y == image->shape.width * image->stride_x;
}

/* A sweep that only reads has its source as its side and its target. On entry blocks_down is the most that an image
 * should have, or 0 if its tiles decide that. */
static void adjust_sweep(const pxf_launch *launch, const pxf_launch_images *images, pxf_kernel_arguments *a) {
    if (a->source_packed && a->target_packed) {
        a->source.stride_x = pxf_pixel_bytes(&images->source->shape) / a->channels;
        a->target.stride_x = pxf_pixel_bytes(&images->target->shape) / a->channels;
        a->channels = 1;
        if (rows_follow(images->source) && rows_follow(images->side) && rows_follow(images->target)) {
            a->width *= a->height;
            a->height = 1;
        }
    }
    const int64_t row_threads = pxf_divide_up(a->width, launch->items_per_thread);
    while (1 << a->lane_shift < pxf_min(row_threads, launch->threads))
        a->lane_shift++;
    const int64_t tiles =
        pxf_divide_up(row_threads, 1 << a->lane_shift) * pxf_divide_up(a->height, launch->threads >> a->lane_shift);
    const int64_t blocks = a->blocks_down ? pxf_min(tiles, a->blocks_down) : pxf_divide_up(tiles, TILES_PER_MAP);
    a->blocks_down = (unsigned)pxf_min(blocks, INT32_MAX);
}

static sweep_blocks lay_out_blocks(const histogram_pass *self, sweep_step step) {
    const pxf_gpu_traits *traits = &self->recipe->traits;
    const bool is_cuda = traits->sized_local_bytes > 0;
    sweep_blocks blocks = {PXF_MIN_THREADS, 4, 1, 0, 1, step == RANGES ? 2 * self->planes : 256 / 4};
    if (step == MAPS)
        return blocks;
    blocks.threads = is_cuda ? 256 : PXF_MIN_THREADS;
    if (step == RANGES)
        return blocks;
    const int32_t bins = self->planes * self->bins;
    const int64_t room =
        (pxf_max(traits->sized_local_bytes, traits->local_bytes) - PXF_MAX_LOCAL_CONSTANT_BYTES) / 4 - 16;
    blocks.windows = (int32_t)pxf_divide_up(bins, room);
    blocks.window_bins = (int32_t)pxf_divide_up(bins, blocks.windows);
    while (blocks.copies < BANKS && 2 * blocks.copies * bins <= pxf_min(room, SMALL_NOTE_BYTES / 4))
        blocks.copies *= 2;
    blocks.note_words = blocks.window_bins * blocks.copies;
    if (is_cuda && blocks.note_words > SMALL_NOTE_BYTES / 4) {
        blocks.threads = 1024;
        blocks.resident = 1;
    }
    return blocks;
}

/* One image fills the device once. Several would leave the last wave part empty, so they make more waves. */
static int64_t blocks_to_gather(const histogram_pass *self, const sweep_blocks *blocks) {
    const pxf_shape *shape = &self->pass->histogram.shape;
    const int64_t samples = shape->width * shape->height * shape->channels, waves = self->sub_batch_images > 1 ? 4 : 1;
    const int64_t at_once = (int64_t)self->recipe->traits.compute_units * blocks->resident;
    const int64_t wanted = pxf_min(waves * at_once / (blocks->windows * self->sub_batch_images),
                                   samples / ((int64_t)SAMPLES_PER_NOTE * blocks->note_words));
    return pxf_max(wanted, pxf_divide_up(samples, MOST_BLOCK_SAMPLES));
}

static void define_step(pxf_kernel_builder *builder, const histogram_pass *self, sweep_step step,
                        const sweep_blocks *blocks) {
    const pxf_histogram *histogram = &self->pass->histogram;
    const bool maps = step == MAPS;
    pxf_kernel_define(builder, "RANGES", step == RANGES);
    pxf_kernel_define(builder, "COUNTS", step == COUNTS);
    pxf_kernel_define(builder, "MAPS", maps);
    pxf_kernel_define(builder, "SAMPLE_SIZE", (int64_t)pxf_type_size(histogram->shape.type));
    pxf_kernel_define(builder, "WHOLE_MAX", histogram->whole_max);
    pxf_kernel_define(builder, "BINS", self->bins);
    pxf_kernel_define(builder, "PLANES", self->planes);
    pxf_kernel_define(builder, "NOTE_WORDS", blocks->note_words);
    pxf_kernel_define(builder, "WINDOW_BINS", blocks->window_bins);
    pxf_kernel_define(builder, "COPIES", blocks->copies);
    pxf_kernel_define(builder, "OTSU", maps && histogram->mode == PXF_HISTOGRAM_OTSU);
    pxf_kernel_define(builder, "STRETCH", maps && histogram->mode == PXF_HISTOGRAM_STRETCH);
    pxf_kernel_define(builder, "MEAN", maps && histogram->mode == PXF_HISTOGRAM_MEAN);
    pxf_kernel_define(builder, "STORE_COPIES", maps && pxf_point_is_copy(&self->pass->store));
}

static void define_items(pxf_kernel_builder *builder, const histogram_pass *self, bool maps, pxf_launch *launch) {
    const pxf_pass *pass = self->pass;
    const pxf_item_program programs[] = {
        pxf_item_program_of(&pass->load, PXF_ROLE_LOAD, pxf_recipe_shape(self->recipe, launch->source)),
        pxf_item_program_of(&pass->store, PXF_ROLE_STORE, &pass->filtered)};
    const pxf_item_program *load = &programs[0], *store = &programs[1];
    const bool alike = pass->load.per_sample && self->planes == 1 && (!maps || pass->store.per_sample);
    const int32_t samples = alike ? 1 : pass->filtered.channels;
    const int32_t in = samples / load->out_count * load->in_count * load->in_size;
    const int32_t out = maps ? samples / store->in_count * store->out_count * store->out_size : in;
    const int32_t group = pxf_group_items(in, out, out), groups = (int32_t)pxf_max(1, pxf_min(4, 64 / (group * in)));
    pxf_kernel_add_programs(builder, programs, maps ? 2 : 1);
    pxf_kernel_define(builder, "ITEM_SAMPLES", samples);
    pxf_kernel_define(builder, "GROUP", group);
    pxf_kernel_define(builder, "GROUPS_PER_THREAD", groups);
    launch->items_per_thread = groups * group;
    launch->arguments.channels = pass->filtered.channels / samples;
    launch->arguments.width = pass->filtered.width * launch->arguments.channels;
    launch->arguments.height = (int)pass->filtered.height;
}

static pxf_status add_sweep(const histogram_pass *self, sweep_step step, pxf_error *error) {
    const pxf_pass *pass = self->pass;
    const bool maps = step == MAPS;
    const int32_t source = pass->load.sources[0];
    const sweep_blocks blocks = lay_out_blocks(self, step);
    pxf_launch *launch = pxf_recipe_add_launch(self->recipe, source, maps ? pxf_side_of(&pass->store, source) : source,
                                               maps ? pass->target : source);
    launch->work = self->records;
    launch->arguments.own.volume.depth = pxf_pooled_slices(&self->pass->histogram, self->pass->depth);
    launch->adjust = adjust_sweep;
    launch->sized_local_bytes = self->recipe->traits.sized_local_bytes ? blocks.note_words * 4 : 0;
    launch->arguments.blocks_across = (unsigned)blocks.windows;
    launch->arguments.blocks_down = maps ? 0 : (unsigned)blocks_to_gather(self, &blocks);
    pxf_kernel_builder builder = {0};
    define_items(&builder, self, maps, launch);
    define_step(&builder, self, step, &blocks);
    const char *const files[] = {pxf_text_of_window_math_h,      pxf_text_of_histogram_math_h,
                                 pxf_text_of_histogram_record_h, pxf_text_of_histogram_steps_h,
                                 pxf_text_of_histogram_sweep_cl, NULL};
    return pxf_kernel_finish(&builder, &self->recipe->traits, blocks.threads, blocks.resident, files, launch, error);
}

pxf_status pxf_add_histogram_pass(pxf_recipe *recipe, const pxf_pass *pass, const char **method, pxf_error *error) {
    *method = "kernels that count, decide and map";
    histogram_pass self = {recipe, pass, pxf_histogram_bins(&pass->histogram),
                           .planes = pxf_histogram_planes(&pass->histogram)};
    const int64_t image_bytes = (int64_t)self.planes * pxf_record_bytes(self.bins);
    const int64_t volumes = pxf_min(pass->filtered.batch / pxf_pooled_slices(&pass->histogram, pass->depth),
                                    pxf_max(MOST_RECORD_BYTES / image_bytes, 1));
    self.sub_batch_images = volumes * pxf_pooled_slices(&pass->histogram, pass->depth);
    self.records = pxf_recipe_add_memory(recipe, &pass->filtered, volumes * image_bytes, PXF_WORK_SLOT);
    const int32_t first = recipe->launch_count;
    PXF_TRY(add_record_step(&self, PXF_RECORD_CLEAR, pxf_leaves_at(self.bins) / 16, error));
    if (pxf_histogram_has_range(&pass->histogram))
        PXF_TRY(add_sweep(&self, RANGES, error));
    PXF_TRY(add_sweep(&self, COUNTS, error));
    PXF_TRY(add_decision(&self, error));
    PXF_TRY(add_sweep(&self, MAPS, error));
    recipe->launches[first].sub_batches = (pxf_sub_batches){recipe->launch_count - first, self.sub_batch_images};
    return PXF_OK;
}
