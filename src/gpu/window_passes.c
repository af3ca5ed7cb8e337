/* Choosing the launches of the passes that have a window. */
#include "core/memory.h"
#include "gpu/launch.h"
#include "gpu/recipe_parts.h"

/* Such a filter is limited by arithmetic, so running its point programs apart costs little. */
static pxf_status add_long_filter(pxf_recipe *recipe, const pxf_pass *pass, pxf_error *error) {
    const pxf_separable *filter = &pass->separable;
    const bool loads = !pxf_program_is_copy(&pass->load), stores = !pxf_program_is_copy(&pass->store);
    const int32_t middle = pxf_recipe_add_buffer(recipe, pxf_long_middle_layout(filter), PXF_WORK_SLOT);
    const int32_t image =
        loads || stores ? pxf_recipe_add_buffer(recipe, pxf_scratch_layout(&filter->window.shape), PXF_IMAGE_SLOT) : -1;
    const int32_t from = loads ? image : pass->load.sources[0], to = stores ? image : pass->target;
    if (loads)
        PXF_TRY(pxf_recipe_add_point(recipe, &pass->load, pass->load.sources[0], image, error));
    PXF_TRY(pxf_long_launch(pxf_recipe_add_launch(recipe, from, from, middle), &recipe->traits, filter, true, error));
    PXF_TRY(pxf_long_launch(pxf_recipe_add_launch(recipe, middle, middle, to), &recipe->traits, filter, false, error));
    return stores ? pxf_recipe_add_point(recipe, &pass->store, image, pass->target, error) : PXF_OK;
}

pxf_status pxf_add_separable_pass(pxf_recipe *recipe, const pxf_pass *pass, const char **method, pxf_error *error) {
    static const char *const methods[] = {
        [PXF_STRIP_TENSOR] = "one kernel, on tensor cores", [PXF_STRIP_TILE] = "one tiled kernel"};
    const int32_t source = pass->load.sources[0];
    const pxf_shape *shape = pxf_recipe_shape(recipe, source);
    for (pxf_strip_filter filter = 0; filter < PXF_COUNT(methods); filter++) {
        if (!pxf_strip_fits(filter, &recipe->traits, pass, shape))
            continue;
        *method = methods[filter];
        pxf_launch *launch = pxf_recipe_add_launch(recipe, source, pxf_side_of(&pass->store, source), pass->target);
        return pxf_strip_launch(launch, filter, &recipe->traits, pass, shape, error);
    }
    *method = "separate kernels for the rows and the columns";
    return add_long_filter(recipe, pass, error);
}
