/* Host code for the kernels of a cuboid pass. */
#include <string.h>

#include "backends/gpu/window/large_launch.h"
#include "core/memory.h"

enum {
    THREADS = PXF_MIN_THREADS,
    CUBE_THREADS = 64,
    /* With the rows above and below, a whole number of the kernel's steps. */
    CUBE_TILE_HEIGHT = 64,
    BISECT_TILE_WIDTH = 16,
    /* Local memory is reserved in two sizes, so that few kernels serve all windows. */
    FEW_STAGED_KEYS = 3072,
    MOST_STAGED_KEYS = PXF_MIN_LOCAL_BYTES / 4 - 64
};

/* What one of the kernels is compiled from and for. */
typedef struct kernel_choice {
    const char *text;
    int32_t threads, resident, slices;
} kernel_choice;

static void adjust(const pxf_launch *launch, const pxf_launch_images *images, pxf_kernel_arguments *a) {
    const int64_t depth = a->own.large.of.cuboid.depth;
    a->batch = images->target->shape.batch / depth * pxf_divide_up(depth, launch->items_per_thread);
}

/* Into tiles of like width, and no wider than `widest`. */
static void cut_evenly(pxf_launch *launch, const pxf_shape *shape, int64_t widest, int32_t height) {
    const int64_t width = pxf_divide_up(shape->width, pxf_divide_up(shape->width, widest));
    pxf_large_cut(launch, shape->width, shape->height, (int32_t)width, height);
}

static kernel_choice set_up_cube(pxf_launch *launch, const pxf_cuboid *cuboid) {
    cut_evenly(launch, &cuboid->window.shape, CUBE_THREADS - 2, CUBE_TILE_HEIGHT);
    return (kernel_choice){pxf_text_of_cube_median_cl, CUBE_THREADS, 10, cuboid->window.shape.type == PXF_F32 ? 1 : 2};
}

static kernel_choice set_up_bisection(pxf_launch *launch, pxf_kernel_builder *builder, const pxf_cuboid *cuboid) {
    const pxf_window *window = &cuboid->window;
    const int32_t tile_height = THREADS / BISECT_TILE_WIDTH;
    const int64_t keys =
        (int64_t)(BISECT_TILE_WIDTH + window->width - 1) * (tile_height + window->height - 1) * cuboid->depth;
    const bool is_staged = keys <= MOST_STAGED_KEYS;
    pxf_large_cut(launch, window->shape.width, window->shape.height, BISECT_TILE_WIDTH, tile_height);
    pxf_kernel_define(builder, "TILE_WIDTH", BISECT_TILE_WIDTH);
    pxf_kernel_define(builder, "STAGED_WIDTH", is_staged ? window->width : 0);
    pxf_kernel_define(builder, "STAGED_KEYS",
                      !is_staged                ? 1
                      : keys <= FEW_STAGED_KEYS ? FEW_STAGED_KEYS
                                                : MOST_STAGED_KEYS);
    pxf_kernel_define(builder, "SKIPS_NAN", cuboid->skips_nan);
    return (kernel_choice){pxf_text_of_bisect_median_cl, THREADS, 6, 1};
}

static kernel_choice set_up_extreme(pxf_launch *launch, pxf_kernel_builder *builder, const pxf_cuboid *cuboid) {
    const pxf_window *window = &cuboid->window;
    const int32_t columns = window->width <= THREADS ? 3 : 8;
    cut_evenly(launch, &window->shape, THREADS * columns - (window->width - 1), 1);
    launch->arguments.own.large.of.cuboid.flip = cuboid->operation == PXF_CUBOID_LEAST ? UINT32_MAX : 0;
    pxf_shape_row *rows = pxf_kernel_constants(builder, "ROWS_AT", ((size_t)cuboid->row_count + 1) * sizeof *rows);
    if (rows) {
        memcpy(rows, cuboid->rows, (size_t)cuboid->row_count * sizeof *rows);
        rows[cuboid->row_count].reach = -1;
    }
    pxf_kernel_define(builder, "COLUMNS", columns);
    return (kernel_choice){pxf_text_of_shape_extreme_cl, THREADS, 8, 1};
}

static pxf_status add_filter(pxf_recipe *recipe, const pxf_pass *pass, int32_t from, int32_t to, pxf_error *error) {
    const pxf_cuboid *cuboid = &pass->cuboid;
    pxf_launch *launch = pxf_recipe_add_launch(recipe, from, from, to);
    pxf_kernel_builder builder = {.outlines = recipe->traits.outlines};
    pxf_large_describe(launch, &builder, &cuboid->window);
    pxf_large_window *large = &launch->arguments.own.large;
    large->of.cuboid.depth = pass->depth;
    large->of.cuboid.source_depth = pass->source_depth;
    large->of.cuboid.lead = pass->first_written - pass->first_read - cuboid->depth / 2;
    large->of.cuboid.window_depth = cuboid->depth;
    const kernel_choice kernel = cuboid->rows                 ? set_up_extreme(launch, &builder, cuboid)
                                 : pxf_cuboid_is_cube(cuboid) ? set_up_cube(launch, cuboid)
                                                              : set_up_bisection(launch, &builder, cuboid);
    launch->adjust = adjust;
    launch->items_per_thread = kernel.slices;
    pxf_kernel_define(&builder, "BLOCK_SLICES", kernel.slices);
    pxf_kernel_define(&builder, "GREATEST", 0);
    pxf_kernel_define(&builder, "FILLS", cuboid->window.border == PXF_BORDER_CONSTANT);
    const char *const files[] = {pxf_text_of_window_math_h,
                                 pxf_text_of_large_window_h,
                                 pxf_text_of_lanes_h,
                                 pxf_text_of_cube_math_h,
                                 pxf_text_of_slab_h,
                                 kernel.text,
                                 NULL};
    return pxf_kernel_finish(&builder, &recipe->traits, kernel.threads, kernel.resident, files, launch, error);
}

pxf_status pxf_add_cuboid_pass(pxf_recipe *recipe, const pxf_pass *pass, const char **method, pxf_error *error) {
    *method = pass->cuboid.rows                   ? "a kernel that widens the shape's rows"
              : pxf_cuboid_is_cube(&pass->cuboid) ? "a kernel with a selection network"
                                                  : "a kernel that finds each bit in turn";
    return pxf_add_between_programs(recipe, pass, add_filter, error);
}
