/* The launches of a CLAHE pass: host code for kernels/clahe.cl. */
#include "backends/gpu/window/large_launch.h"
#include "core/error.h"
#include "core/memory.h"

enum {
    THREADS = PXF_MIN_THREADS,
    /* A larger batch goes through the pass in sub-batches. */
    MOST_RECORD_BYTES = 64 << 20,
    /* Enough to make up for a block's start and end. */
    BLOCK_PIXELS = 1 << 15
};

typedef enum clahe_step {
    CLEARS,
    COUNTS,
    DECIDES,
    MAPS,
    STEPS
} clahe_step;

static pxf_status describe_step(const pxf_recipe *recipe, const pxf_clahe *clahe, clahe_step step, pxf_launch *launch,
                                pxf_error *error) {
    static const char *const names[STEPS] = {"CLEARS", "COUNTS", "DECIDES", "MAPS"};
    const pxf_tile_grid *grid = &clahe->grid;
    pxf_kernel_builder builder = {0};
    pxf_tile_grid *constant = pxf_kernel_reserve(&builder, sizeof *grid, &(size_t){0});
    if (constant)
        *constant = *grid;
    pxf_large_describe(launch, &builder, &clahe->window);
    for (clahe_step other = CLEARS; other < STEPS; other++)
        pxf_kernel_define(&builder, names[other], other == step);

    pxf_kernel_arguments *a = &launch->arguments;
    const int64_t groups = pxf_divide_up(grid->x.side * (int64_t)pxf_type_size(clahe->window.shape.type), 4);
    while (1 << a->lane_shift < pxf_min(groups, THREADS))
        a->lane_shift++;
    const bool sweeps = step == COUNTS || step == MAPS;
    a->strip_rows = sweeps ? (int)pxf_round_up(pxf_divide_up(BLOCK_PIXELS, grid->x.side), PXF_BAND) : grid->y.side;
    a->blocks_across = (unsigned)((grid->x.tiles + (step == MAPS)) * a->channels);
    a->blocks_down = (unsigned)((grid->y.tiles + (step == MAPS)) * pxf_divide_up(grid->y.side, a->strip_rows));
    const char *const files[] = {pxf_text_of_clahe_math_h, pxf_text_of_clahe_cl, NULL};
    return pxf_kernel_finish(&builder, &recipe->traits, THREADS, 8, files, launch, error);
}

static pxf_status add_steps(pxf_recipe *recipe, const pxf_pass *pass, int32_t from, int32_t to, pxf_error *error) {
    const pxf_clahe *clahe = &pass->clahe;
    const int64_t bin_bytes = (int64_t)(sizeof(uint32_t) + pxf_type_size(pass->filtered.type));
    const int64_t image_bytes = pxf_clahe_tables(clahe) * clahe->grid.bins * bin_bytes;
    const int64_t images = pxf_min(pass->filtered.batch, pxf_max(MOST_RECORD_BYTES / image_bytes, 1));
    const int32_t records = pxf_recipe_add_memory(recipe, &pass->filtered, images * image_bytes, PXF_WORK_SLOT);
    const int32_t first = recipe->launch_count;
    for (clahe_step step = CLEARS; step < STEPS; step++) {
        pxf_launch *launch = pxf_recipe_add_launch(recipe, from, from, to);
        launch->work = records;
        PXF_TRY(describe_step(recipe, clahe, step, launch, error));
    }
    recipe->launches[first].sub_batches = (pxf_sub_batches){STEPS, images};
    return PXF_OK;
}

pxf_status pxf_add_clahe_pass(pxf_recipe *recipe, const pxf_pass *pass, const char **method, pxf_error *error) {
    *method = "kernels that count, decide and map";
    return pxf_add_between_programs(recipe, pass, add_steps, error);
}
