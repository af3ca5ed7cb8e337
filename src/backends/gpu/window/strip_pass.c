/* Adding the launches of a pass whose filter runs in strips. */
#include "backends/gpu/window/strip.h"

const pxf_strip_filter *pxf_find_filter(const pxf_recipe *recipe, const pxf_strip_filter *const *filters,
                                        const pxf_pass *pass, const pxf_shape *source, pxf_strip *strip) {
    while (*filters && !pxf_strip_fits(*filters, &recipe->traits, pass, source, strip))
        filters++;
    return *filters;
}

bool pxf_can_fuse(const pxf_recipe *recipe, const pxf_strip_filter *const *filters, const pxf_pass *pass) {
    pxf_strip strip;
    return pxf_find_filter(recipe, filters, pass, pxf_recipe_shape(recipe, pass->load.sources[0]), &strip) != NULL;
}

pxf_status pxf_add_fused(pxf_recipe *recipe, const pxf_strip_filter *const *filters, const pxf_pass *pass,
                         const char **method, pxf_error *error) {
    const int32_t source = pass->load.sources[0];
    pxf_strip strip;
    const pxf_strip_filter *filter = pxf_find_filter(recipe, filters, pass, pxf_recipe_shape(recipe, source), &strip);
    if (!filter)
        return pxf_fail(error, PXF_ERROR_DEVICE, "the window does not fit the device's local memory: %s", pass->stages);
    *method = filter->method;
    int32_t work = pass->target;
    if (strip.first_step > 0)
        PXF_TRY(filter->add_catch_up(recipe, &strip, &work, error));
    pxf_launch *launch = pxf_recipe_add_launch(recipe, source, pxf_side_of(&pass->store, source), pass->target);
    launch->work = work;
    return pxf_strip_launch(launch, filter, &strip, error);
}

pxf_point_program pxf_copy_of(const pxf_shape *shape, int32_t buffer) {
    pxf_point_program copy = *pxf_copy_program(shape->type);
    copy.sources[0] = buffer;
    return copy;
}

/* Adds a buffer with a plane for each channel, and after it the same memory as a batch of those planes. */
static int32_t add_planes(pxf_recipe *recipe, const pxf_shape *shape, pxf_pass_slot slot) {
    pxf_shape planes = pxf_shape_of(shape->width, shape->height, 1, shape->type);
    planes.batch = shape->batch * shape->channels;
    const pxf_image as_batch = pxf_scratch_layout(&planes);
    pxf_image whole = as_batch;
    whole.shape = *shape;
    whole.stride_channel = as_batch.stride_batch;
    whole.stride_batch *= shape->channels;
    const int32_t buffer = pxf_recipe_add_buffer(recipe, whole, slot);
    pxf_recipe_add_buffer(recipe, as_batch, slot);
    return buffer;
}

pxf_status pxf_add_by_planes(pxf_recipe *recipe, const pxf_pass *pass, pxf_pass_adder *add, pxf_error *error) {
    const int32_t before = add_planes(recipe, &pass->window.shape, PXF_IMAGE_SLOT);
    const int32_t after = add_planes(recipe, &pass->filtered, PXF_SECOND_IMAGE_SLOT);
    pxf_pass planes = *pass;
    planes.window.shape = *pxf_recipe_shape(recipe, before + 1);
    planes.filtered = *pxf_recipe_shape(recipe, after + 1);
    planes.load = pxf_copy_of(&planes.window.shape, before + 1);
    planes.store = pxf_copy_of(&planes.filtered, PXF_FILTER_RESULT);
    planes.target = after + 1;
    PXF_TRY(pxf_recipe_add_point(recipe, &pass->load, pass->load.sources[0], before, error));
    const int32_t first = recipe->launch_count;
    const char *method;
    PXF_TRY(add(recipe, &planes, &method, error));
    for (int32_t i = first; i < recipe->launch_count; i++)
        recipe->launches[i].arguments.channels = pass->window.shape.channels;
    return pxf_recipe_add_point(recipe, &pass->store, after, pass->target, error);
}
