/* Host code for kernels/warp.cl and kernels/skew.cl. */
#include "backends/gpu/recipe_parts.h"
#include "core/memory.h"
#include "primitives/point/gpu/program_source.h"
#include "primitives/warp/skew_math.h"

enum {
    THREADS = PXF_MIN_THREADS,
    TILE_BYTES = 6144,
    PATCH_BYTES = 20480,
    /* What the vectors of a row of the patch may take beyond its pixels. */
    ROW_SLACK = 64,
    /* Storing so many one by one is quicker than lining them up for vectors. */
    MOST_STRAIGHT_CHANNELS = 3,
    /* That a thread has in flight where it loads pixel by pixel. */
    BATCH_PIXELS = 4,
    BATCH_SAMPLES = 16
};

static pxf_status fill_launch(pxf_launch *launch, const pxf_gpu_traits *traits, const pxf_pass *pass,
                              const pxf_shape *source, pxf_error *error) {
    const pxf_warp *warp = &pass->warp;
    const int64_t pixel = pxf_pixel_bytes(&pass->filtered), taps = warp->filter;
    int64_t width = PXF_WARP_CELL, height = PXF_WARP_CELL;
    while (width * height * pixel > TILE_BYTES)
        *(width > height ? &width : &height) /= 2;
    /* The side of a tile's box at 45 degrees, where that is largest. */
    const int64_t side = (width + height) * 71 / 100 + taps + 1;
    pxf_kernel_arguments *a = &launch->arguments;
    a->width = pass->filtered.width;
    a->height = (int)pass->filtered.height;
    a->blocks_across = (unsigned)pxf_divide_up(warp->result_x % width + a->width, width);
    a->blocks_down = (unsigned)pxf_divide_up(warp->result_y % height + a->height, height);

    pxf_kernel_builder builder = {.outlines = traits->outlines};
    const pxf_item_program programs[] = {pxf_item_program_of(&pass->load, PXF_ROLE_LOAD, source),
                                         pxf_item_program_of(&pass->store, PXF_ROLE_STORE, &pass->filtered)};
    pxf_kernel_add_programs(&builder, programs, 2);
    pxf_kernel_add_border(&builder, &warp->window, warp->fill, a);
    pxf_warp_map *map = pxf_kernel_constants(&builder, "MAP_AT", sizeof *map);
    if (map)
        *map = pxf_warp_map_of(warp);
    pxf_kernel_define(&builder, "CHANNELS", pass->filtered.channels);
    pxf_kernel_define(&builder, "TAPS", taps);
    pxf_kernel_define(&builder, "PROJECTIVE", warp->is_projective);
    pxf_kernel_define(&builder, "FINDS_SKEW", pxf_finds_skew(pass));
    pxf_kernel_define(&builder, "IS_F32", pass->filtered.type == PXF_F32);
    pxf_kernel_define(&builder, "STRAIGHT", pass->filtered.channels <= MOST_STRAIGHT_CHANNELS);
    pxf_kernel_define(&builder, "STORE_IS_COPY", pxf_point_is_copy(&pass->store));
    pxf_kernel_define(&builder, "LOAD_IS_COPY", pxf_point_is_copy(&pass->load));
    pxf_kernel_define(&builder, "TILE_WIDTH", width);
    pxf_kernel_define(&builder, "TILE_HEIGHT", height);
    pxf_kernel_define(&builder, "PATCH_BYTES", pxf_min(side * (side * pixel + ROW_SLACK), PATCH_BYTES));
    pxf_kernel_define(&builder, "BATCH", pxf_max(pxf_min(BATCH_PIXELS, BATCH_SAMPLES / source->channels), 1));
    const char *const files[] = {pxf_text_of_warp_math_h,  pxf_text_of_window_math_h, pxf_text_of_skew_math_h,
                                 pxf_text_of_tile_store_h, pxf_text_of_warp_cl,       NULL};
    return pxf_kernel_finish(&builder, traits, THREADS, source->channels > 4 ? 4 : 8, files, launch, error);
}

static pxf_status add_skew_step(pxf_recipe *recipe, const pxf_pass *pass, const pxf_skew_plan *plan, pxf_skew_step step,
                                int32_t records, pxf_error *error) {
    const int32_t source = pass->load.sources[0];
    const int64_t items[PXF_SKEW_STEPS] = {PXF_SKEW_SAMPLES,
                                           (int64_t)pass->filtered.channels * PXF_SKEW_SAMPLES + 1,
                                           (int64_t)plan->rows * pxf_skew_width(plan),
                                           (int64_t)plan->rows * plan->columns,
                                           (int64_t)PXF_SKEW_ANGLES * THREADS,
                                           1};
    pxf_launch *launch = pxf_recipe_add_launch(recipe, source, source, pass->report ? pass->report : pass->target);
    launch->work = records;
    launch->arguments.blocks_across = (unsigned)pxf_max(pxf_divide_up(items[step], THREADS), 1);
    launch->arguments.blocks_down = 1;
    launch->arguments.taps = (int)step;
    launch->arguments.anchor = pass->report != 0;

    pxf_kernel_builder builder = {.outlines = recipe->traits.outlines};
    const pxf_item_program load = pxf_item_program_of(&pass->load, PXF_ROLE_LOAD, pxf_recipe_shape(recipe, source));
    pxf_kernel_add_programs(&builder, &load, 1);
    pxf_skew_plan *copy = pxf_kernel_constants(&builder, "PLAN_AT", sizeof *copy);
    if (copy)
        *copy = *plan;
    pxf_kernel_define(&builder, "CHANNELS", pass->filtered.channels);
    pxf_kernel_define(&builder, "SAMPLE_SIZE", (int64_t)pxf_type_size(pass->filtered.type));
    pxf_kernel_define(&builder, "PROJECTIVE", 0);
    const char *const files[] = {pxf_text_of_warp_math_h, pxf_text_of_window_math_h, pxf_text_of_skew_math_h,
                                 pxf_text_of_skew_cl, NULL};
    return pxf_kernel_finish(&builder, &recipe->traits, THREADS, 4, files, launch, error);
}

pxf_status pxf_add_warp_pass(pxf_recipe *recipe, const pxf_pass *pass, const char **method, pxf_error *error) {
    const int32_t source = pass->load.sources[0];
    pxf_skew_plan plan = {0};
    int32_t records = pass->target;
    *method = pxf_finds_skew(pass) ? "six launches for the angle, then one tiled kernel" : "one tiled kernel";
    if (pxf_finds_skew(pass)) {
        plan = pxf_skew_plan_of(&pass->warp);
        records = pxf_recipe_add_memory(recipe, &pass->filtered, pass->filtered.batch * plan.bytes, PXF_WORK_SLOT);
        for (pxf_skew_step step = PXF_SKEW_SAMPLE; step < PXF_SKEW_STEPS; step++)
            PXF_TRY(add_skew_step(recipe, pass, &plan, step, records, error));
    }
    pxf_launch *launch = pxf_recipe_add_launch(recipe, source, pxf_side_of(&pass->store, source), pass->target);
    launch->work = records;
    launch->arguments.start = plan.bytes;
    return fill_launch(launch, &recipe->traits, pass, pxf_recipe_shape(recipe, source), error);
}
