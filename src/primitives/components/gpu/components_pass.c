/* The launches of a pass of connected components: host code for kernels/components_*. */
#include "backends/gpu/window/large_launch.h"
#include "core/memory.h"

enum {
    WORD_BITS = 32,
    WORD_NODES = WORD_BITS / 2,
    RESIDENT_THREADS = 2048,
    /* The most words across a tile, as powers of two. */
    FLAT_TILE_SHIFT = 3,
    DEEP_TILE_SHIFT = 2
};

/* Nodes are numbered in 32 bits. A larger plane asks for more memory than there is, and so has to go in parts. */
#define MOST_WORDS ((INT64_C(1) << 32) / WORD_NODES)

typedef enum components_step {
    JOIN_IN_TILES,
    JOIN_TILES,
    RESOLVE_ROOTS,
    COUNT_ROOTS,
    PAINT
} components_step;

/* What a pass's launches have in common. */
typedef struct components_pass {
    pxf_recipe *recipe;
    const pxf_pass *pass;
    pxf_components_plan plan;
    int32_t thread_bits, source, records;
    int64_t tiles;
    bool numbers;
} components_pass;

/* The least shift that makes 1 cover `length`, up to `most`. */
static int shift_for(int64_t length, int most) {
    int shift = 0;
    while (shift < most && INT64_C(1) << shift < length)
        shift++;
    return shift;
}

/* Near a square or a cube of words' rows, for few joins across its faces, and wide enough for whole cache lines. */
static void cut_tiles(components_pass *self) {
    pxf_components_plan *plan = &self->plan;
    const int64_t height = self->pass->filtered.height;
    plan->tile_shift_x = shift_for(plan->words, plan->depth > 1 ? DEEP_TILE_SHIFT : FLAT_TILE_SHIFT);
    const int rest = self->thread_bits - plan->tile_shift_x, shift_z = shift_for(plan->depth, rest / 2);
    plan->tile_shift_y = shift_for(height, rest - shift_z);
    if (plan->depth == 1)
        plan->tile_shift_x = self->thread_bits - plan->tile_shift_y;
    plan->tiles_across = (unsigned)pxf_divide_up(plan->words, 1 << plan->tile_shift_x);
    plan->tiles_down = (unsigned)pxf_divide_up(height, 1 << plan->tile_shift_y);
    self->tiles = (int64_t)plan->tiles_across * plan->tiles_down *
                  pxf_divide_up(plan->depth, 1 << (self->thread_bits - plan->tile_shift_x - plan->tile_shift_y));
}

/* Returns the bytes of all planes' records. */
static int64_t lay_out(components_pass *self) {
    const pxf_shape *shape = &self->pass->filtered;
    pxf_components_plan *plan = &self->plan;
    const int64_t words = plan->words * shape->height * plan->depth,
                  planes = shape->batch / plan->depth * shape->channels;
    if (words > MOST_WORDS)
        return PXF_TOO_MANY_BYTES;
    plan->word_count = (unsigned)words;
    plan->pitch = (unsigned)pxf_round_up(words, WORD_BITS);
    const int64_t nodes = pxf_min(pxf_divide_up(shape->width, 2), WORD_NODES) * plan->pitch;
    plan->weights_at = plan->totals_at = 2 * (int64_t)plan->pitch + nodes;
    plan->record_words =
        plan->weights_at +
        (self->numbers ? pxf_round_up(pxf_divide_up(words, 1 << self->thread_bits), WORD_BITS) : nodes);
    int64_t bytes = 0;
    pxf_append_part(&bytes, planes, plan->record_words * 4);
    return bytes;
}

/* The grid has a row for each channel of each volume. */
static void count_volumes(const pxf_launch *launch, const pxf_launch_images *images, pxf_kernel_arguments *a) {
    (void)launch;
    (void)images;
    a->batch /= a->own.components.depth;
}

static pxf_status add_step(const components_pass *self, components_step step, int32_t target, pxf_error *error) {
    static const char *const own_files[][2] = {
        [JOIN_IN_TILES] = {pxf_text_of_components_join_h, pxf_text_of_components_tiles_cl},
        [JOIN_TILES] = {pxf_text_of_components_join_h, pxf_text_of_components_seams_cl},
        [RESOLVE_ROOTS] = {pxf_text_of_block_sums_h, pxf_text_of_components_resolve_cl},
        [COUNT_ROOTS] = {pxf_text_of_block_sums_h, pxf_text_of_components_count_cl},
        [PAINT] = {pxf_text_of_components_paint_cl, NULL}};
    const pxf_shape *shape = &self->pass->filtered;
    const int32_t threads = 1 << self->thread_bits;
    const int64_t blocks = step <= JOIN_TILES ? self->tiles : pxf_divide_up(self->plan.word_count, threads);
    pxf_launch *launch = pxf_recipe_add_launch(self->recipe, self->source, self->source, target);
    launch->work = self->records;
    launch->adjust = count_volumes;
    launch->arguments = (pxf_kernel_arguments){.width = shape->width,
                                               .height = (int)shape->height,
                                               .channels = shape->channels,
                                               .blocks_across = step == COUNT_ROOTS ? 1 : (unsigned)blocks,
                                               .blocks_down = (unsigned)shape->channels,
                                               .own.components = self->plan};
    pxf_kernel_builder builder = {.outlines = self->recipe->traits.outlines};
    pxf_kernel_define(&builder, "IN_TILES", step == JOIN_IN_TILES);
    pxf_kernel_define(&builder, "DEEP", self->plan.depth > 1 && step <= JOIN_TILES);
    pxf_kernel_define(&builder, "NUMBERS", self->numbers && step != JOIN_TILES);
    pxf_kernel_define(&builder, "THREAD_BITS", self->thread_bits);
    const char *const files[] = {pxf_text_of_components_math_h, pxf_text_of_components_plane_h, own_files[step][0],
                                 own_files[step][1], NULL};
    return pxf_kernel_finish(&builder, &self->recipe->traits, threads, RESIDENT_THREADS / threads, files, launch,
                             error);
}

static pxf_status add_steps(pxf_recipe *recipe, const pxf_pass *pass, int32_t from, int32_t to, pxf_error *error) {
    const pxf_object_rule *rule = &pass->components.rule;
    components_pass self = {recipe,
                            pass,
                            {.words = (int)pxf_divide_up(pass->filtered.width, WORD_BITS),
                             .depth = (int)pxf_components_depth(&pass->components, pass->depth),
                             .diagonal = rule->diagonal,
                             .inverted = rule->inverted,
                             .weighs_edge = rule->weight == PXF_WEIGH_EDGE,
                             .weighs_seeds = rule->weight == PXF_WEIGH_SEEDS,
                             .reports = pass->report != 0,
                             .least = (unsigned)rule->least},
                            .thread_bits = recipe->traits.sized_local_bytes ? 8 : 7,
                            .source = from,
                            .numbers = rule->weight == PXF_WEIGH_NOTHING};
    cut_tiles(&self);
    self.records = pxf_recipe_add_memory(recipe, &pass->filtered, lay_out(&self), PXF_WORK_SLOT);
    PXF_TRY(add_step(&self, JOIN_IN_TILES, self.records, error));
    PXF_TRY(add_step(&self, JOIN_TILES, self.records, error));
    PXF_TRY(add_step(&self, RESOLVE_ROOTS, self.records, error));
    if (self.numbers)
        PXF_TRY(add_step(&self, COUNT_ROOTS, pass->report ? pass->report : self.records, error));
    return add_step(&self, PAINT, to, error);
}

/* The point programs have launches of their own, so all pipelines share the same few kernels. */
pxf_status pxf_add_components_pass(pxf_recipe *recipe, const pxf_pass *pass, const char **method, pxf_error *error) {
    *method = "kernels that join runs of bits in tiles, and then the tiles";
    return pxf_add_between_programs(recipe, pass, add_steps, error);
}
