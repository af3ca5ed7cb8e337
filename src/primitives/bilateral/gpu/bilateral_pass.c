/* The launches of a bilateral pass: host code for kernels/bilateral.cl. */
#include "backends/gpu/window/large_launch.h"
#include "core/memory.h"
#include "primitives/bilateral/bilateral_math.h"

enum {
    THREADS = PXF_MIN_THREADS,
    TILE_WIDTH = 32,
    TILE_HEIGHT = 32,
    /* Pixels of more colours take too many registers to share their loads, and too long a table. */
    FEW_COLOURS = 4,
    /* A larger disk would take seconds to compile if its taps were written out. */
    MOST_UNROLLED_RADIUS = 6
};

static pxf_status add_filter(pxf_recipe *recipe, const pxf_pass *pass, int32_t from, int32_t to, pxf_error *error) {
    const pxf_bilateral *filter = &pass->bilateral;
    const pxf_shape *shape = &filter->window.shape;
    const int32_t radius = filter->window.anchor_y, colours = shape->channels - shape->has_alpha;
    const int32_t table_length = shape->type == PXF_U8 && colours <= FEW_COLOURS ? 255 * colours + 1 : 0;
    const int32_t staged_floats = shape->channels * (TILE_WIDTH + 2 * radius) * (TILE_HEIGHT + 2 * radius);
    const bool staged = (staged_floats + table_length + 16) * (int32_t)sizeof(float) <= recipe->traits.local_bytes;

    pxf_launch *launch = pxf_recipe_add_launch(recipe, from, from, to);
    pxf_kernel_arguments *a = &launch->arguments;
    pxf_kernel_builder builder = {0};
    pxf_large_describe(launch, &builder, &filter->window);
    a->blocks_across = (unsigned)pxf_divide_up(shape->width, TILE_WIDTH);
    a->blocks_down = (unsigned)pxf_divide_up(shape->height, TILE_HEIGHT);
    a->own.weights[0] = pxf_bits(filter->range_scale);
    memcpy(a->own.weights + 1, filter->space, sizeof filter->space);
    float *table = pxf_kernel_constants(&builder, "TABLE_AT", (size_t)table_length * sizeof *table);
    for (int32_t distance = 0; table && distance < table_length; distance++)
        table[distance] = pxf_range_weight((float)distance, filter->range_scale, true);

    pxf_kernel_define(&builder, "RADIUS", radius);
    pxf_kernel_define(&builder, "COLOURS", colours);
    pxf_kernel_define(&builder, "HAS_ALPHA", shape->has_alpha);
    pxf_kernel_define(&builder, "TABLE_LENGTH", table_length);
    pxf_kernel_define(&builder, "STAGED", staged);
    pxf_kernel_define(&builder, "UNROLLED", staged && radius <= MOST_UNROLLED_RADIUS && colours <= FEW_COLOURS);
    pxf_kernel_define(&builder, "ROWS", colours == 1 ? 4 : (colours <= FEW_COLOURS ? 2 : 1));
    pxf_kernel_define(&builder, "TILE_WIDTH", TILE_WIDTH);
    pxf_kernel_define(&builder, "TILE_HEIGHT", TILE_HEIGHT);
    const char *const files[] = {pxf_text_of_bilateral_math_h, pxf_text_of_bilateral_cl, NULL};
    return pxf_kernel_finish(&builder, &recipe->traits, THREADS, 4, files, launch, error);
}

pxf_status pxf_add_bilateral_pass(pxf_recipe *recipe, const pxf_pass *pass, const char **method, pxf_error *error) {
    *method = "the disk, tile by tile";
    return pxf_add_between_programs(recipe, pass, add_filter, error);
}
