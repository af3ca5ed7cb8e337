/* Host code for kernels/thinning.cl. */
#include "backends/gpu/window/large_launch.h"

enum {
    RUN = 4,
    /* With the four rows that only start it, a whole number of the kernel's three turns. */
    TILE_HEIGHT = 32,
    RESIDENT_BLOCKS = 5
};

static pxf_status add_filter(pxf_recipe *recipe, const pxf_pass *pass, int32_t from, int32_t to, pxf_error *error) {
    const pxf_thinning *filter = &pass->thinning;
    pxf_launch *launch = pxf_recipe_add_launch(recipe, from, from, to);
    pxf_kernel_builder builder = {.outlines = recipe->traits.outlines};
    float *levels = pxf_kernel_reserve(&builder, 2 * sizeof *levels, &(size_t){0});
    if (levels) {
        levels[0] = filter->low;
        levels[1] = filter->high;
    }
    pxf_large_describe(launch, &builder, &filter->window);
    pxf_large_cut(launch, pass->filtered.width, pass->filtered.height, PXF_MIN_THREADS * RUN, TILE_HEIGHT);
    pxf_kernel_define(&builder, "RUN", RUN);
    const char *const files[] = {pxf_text_of_thinning_math_h, pxf_text_of_thinning_cl, NULL};
    return pxf_kernel_finish(&builder, &recipe->traits, PXF_MIN_THREADS, RESIDENT_BLOCKS, files, launch, error);
}

pxf_status pxf_add_thinning_pass(pxf_recipe *recipe, const pxf_pass *pass, const char **method, pxf_error *error) {
    *method = "a kernel that walks down columns";
    return pxf_add_between_programs(recipe, pass, add_filter, error);
}
