/* Host code for the kernels of a cuboid pass. */
#include "backends/gpu/window/large_launch.h"
#include "core/memory.h"

enum {
    THREADS = PXF_MIN_THREADS,
    CUBE_THREADS = 64,
    /* With the rows above and below, a whole number of the kernel's steps. */
    CUBE_TILE_HEIGHT = 64,
    SHAPE_TILE_HEIGHT = 16,
    SMALL_SHAPE_SIDE = 63,
    /* A warp reads one row, so no two of its threads meet in a bank. */
    BISECT_TILE_WIDTH = 32,
    MOST_UNROLLED_KEYS = 21 * 21,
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
    const bool is_staged = keys <= MOST_STAGED_KEYS && window->width * window->height <= MOST_UNROLLED_KEYS;
    pxf_large_cut(launch, window->shape.width, window->shape.height, BISECT_TILE_WIDTH, tile_height);
    pxf_kernel_define(builder, "TILE_WIDTH", BISECT_TILE_WIDTH);
    pxf_kernel_define(builder, "STAGED_WIDTH", is_staged ? window->width : 0);
    pxf_kernel_define(builder, "STAGED_HEIGHT", is_staged ? window->height : 0);
    pxf_kernel_define(builder, "STAGED_KEYS",
                      !is_staged                ? 1
                      : keys <= FEW_STAGED_KEYS ? FEW_STAGED_KEYS
                                                : MOST_STAGED_KEYS);
    pxf_kernel_define(builder, "SKIPS_NAN", cuboid->skips_nan);
    return (kernel_choice){pxf_text_of_bisect_median_cl, THREADS, 6, 1};
}

static void add_shape(pxf_kernel_builder *builder, const pxf_cuboid *cuboid) {
    int32_t *ends = pxf_kernel_constants(builder, "ENDS_AT", (PXF_MAX_WINDOW / 2 + 2) * sizeof *ends);
    for (int32_t reach = cuboid->window.anchor_x, i = 0; ends && reach >= 0; reach--) {
        while (i < cuboid->row_count && cuboid->rows[i].reach == reach)
            i++;
        ends[reach] = i;
    }
    uint32_t *shape = pxf_kernel_constants(builder, "SHAPE_AT", (size_t)cuboid->row_count * sizeof *shape);
    for (int32_t i = 0; shape && i < cuboid->row_count; i++)
        shape[i] = (uint32_t)(cuboid->rows[i].y | cuboid->rows[i].z << 16);
}

static kernel_choice set_up_extreme(pxf_launch *launch, pxf_kernel_builder *builder, const pxf_cuboid *cuboid) {
    const pxf_window *window = &cuboid->window;
    const bool is_small = pxf_max(pxf_max(window->width, window->height), cuboid->depth) <= SMALL_SHAPE_SIDE;
    const int32_t columns = is_small ? 3 : 8;
    cut_evenly(launch, &window->shape, THREADS * columns - (window->width - 1), SHAPE_TILE_HEIGHT);
    add_shape(builder, cuboid);
    pxf_kernel_define(builder, "COLUMNS", columns);
    pxf_kernel_define(builder, "MOST_ROWS", (is_small ? SMALL_SHAPE_SIDE : PXF_MAX_WINDOW) + SHAPE_TILE_HEIGHT - 1);
    return (kernel_choice){pxf_text_of_shape_extreme_cl, THREADS, is_small ? 8 : 4, 1};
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
    pxf_kernel_define(&builder, "GREATEST", cuboid->operation == PXF_CUBOID_GREATEST);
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
