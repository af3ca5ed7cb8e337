/* Choosing the launches of the passes that have a window. */
#include <string.h>

#include "backends/gpu/launch.h"
#include "backends/gpu/recipe_parts.h"
#include "backends/gpu/window/large_windows.h"
#include "backends/gpu/window/strip.h"
#include "core/memory.h"

/* Such a filter is limited by arithmetic, so running its point programs apart costs little. */
static pxf_status add_long_filter(pxf_recipe *recipe, const pxf_pass *pass, pxf_error *error) {
    const pxf_separable *filter = &pass->separable;
    const bool loads = !pxf_point_is_copy(&pass->load), stores = !pxf_point_is_copy(&pass->store);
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

/* The first of `filters`, which end with NULL, that can run the pass as one kernel, or NULL. */
static const pxf_strip_filter *find_filter(const pxf_recipe *recipe, const pxf_strip_filter *const *filters,
                                           const pxf_pass *pass, const pxf_shape *source, pxf_strip *strip) {
    while (*filters && !pxf_strip_fits(*filters, &recipe->traits, pass, source, strip))
        filters++;
    return *filters;
}

static bool can_fuse(const pxf_recipe *recipe, const pxf_strip_filter *const *filters, const pxf_pass *pass) {
    pxf_strip strip;
    return find_filter(recipe, filters, pass, pxf_recipe_shape(recipe, pass->load.sources[0]), &strip) != NULL;
}

static pxf_status add_fused(pxf_recipe *recipe, const pxf_strip_filter *const *filters, const pxf_pass *pass,
                            const char **method, pxf_error *error) {
    const int32_t source = pass->load.sources[0];
    pxf_strip strip;
    const pxf_strip_filter *filter = find_filter(recipe, filters, pass, pxf_recipe_shape(recipe, source), &strip);
    if (!filter)
        return pxf_fail(error, PXF_ERROR_DEVICE, "the window does not fit the device's local memory: %s", pass->stages);
    *method = filter->method;
    int32_t work = pass->target;
    if (strip.first_step > 0) {
        work = pxf_recipe_add_memory(recipe, &pass->window.shape, pxf_band_sums_bytes(&strip), PXF_WORK_SLOT);
        PXF_TRY(pxf_band_sums_launch(pxf_recipe_add_launch(recipe, source, source, work), &strip, error));
    }
    pxf_launch *launch = pxf_recipe_add_launch(recipe, source, pxf_side_of(&pass->store, source), pass->target);
    launch->work = work;
    return pxf_strip_launch(launch, filter, &strip, error);
}

static pxf_point_program copy_of(const pxf_shape *shape, int32_t buffer) {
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

/* For a pass with too many channels, or programs too wide, for a block to hold its rows. */
static pxf_status add_by_planes(pxf_recipe *recipe, const pxf_pass *pass, pxf_pass_adder *add, pxf_error *error) {
    const int32_t before = add_planes(recipe, &pass->window.shape, PXF_IMAGE_SLOT);
    const int32_t after = add_planes(recipe, &pass->filtered, PXF_SECOND_IMAGE_SLOT);
    pxf_pass planes = *pass;
    planes.window.shape = *pxf_recipe_shape(recipe, before + 1);
    planes.filtered = *pxf_recipe_shape(recipe, after + 1);
    planes.load = copy_of(&planes.window.shape, before + 1);
    planes.store = copy_of(&planes.filtered, PXF_FILTER_RESULT);
    planes.target = after + 1;
    PXF_TRY(pxf_recipe_add_point(recipe, &pass->load, pass->load.sources[0], before, error));
    const int32_t first = recipe->launch_count;
    const char *method;
    PXF_TRY(add(recipe, &planes, &method, error));
    for (int32_t i = first; i < recipe->launch_count; i++)
        recipe->launches[i].arguments.channels = pass->window.shape.channels;
    return pxf_recipe_add_point(recipe, &pass->store, after, pass->target, error);
}

pxf_status pxf_add_separable_pass(pxf_recipe *recipe, const pxf_pass *pass, const char **method, pxf_error *error) {
    static const pxf_strip_filter *const filters[] = {&pxf_tensor_filter, &pxf_tile_filter, NULL};
    if (can_fuse(recipe, filters, pass))
        return add_fused(recipe, filters, pass, method, error);
    *method = "separate kernels for the rows and the columns";
    return add_long_filter(recipe, pass, error);
}

pxf_status pxf_add_matrix_pass(pxf_recipe *recipe, const pxf_pass *pass, const char **method, pxf_error *error) {
    static const pxf_strip_filter *const filters[] = {&pxf_tensor_matrix, &pxf_matrix_walk, NULL};
    return can_fuse(recipe, filters, pass) ? add_fused(recipe, filters, pass, method, error)
                                           : pxf_add_large_matrix(recipe, pass, method, error);
}

pxf_status pxf_add_median_pass(pxf_recipe *recipe, const pxf_pass *pass, const char **method, pxf_error *error) {
    static const pxf_strip_filter *const filters[] = {&pxf_sliced_median, &pxf_median_walk, NULL};
    return can_fuse(recipe, filters, pass) ? add_fused(recipe, filters, pass, method, error)
                                           : pxf_add_large_median(recipe, pass, method, error);
}

static const pxf_strip_filter *const sum_filters[] = {&pxf_tensor_box, &pxf_running_sums, NULL};

static pxf_status add_running_sums(pxf_recipe *recipe, const pxf_pass *pass, const char **method, pxf_error *error) {
    return add_fused(recipe, sum_filters, pass, method, error);
}

pxf_status pxf_add_sums_pass(pxf_recipe *recipe, const pxf_pass *pass, const char **method, pxf_error *error) {
    if (pass->window.shape.type == PXF_F32)
        return pxf_add_float_sums(recipe, pass, method, error);
    if (can_fuse(recipe, sum_filters, pass))
        return add_running_sums(recipe, pass, method, error);
    *method = "running sums, on each channel's plane";
    return add_by_planes(recipe, pass, add_running_sums, error);
}

static const pxf_strip_filter *const extreme_filters[] = {&pxf_tall_extreme, &pxf_rectangle_walk, &pxf_extreme_walk,
                                                          &pxf_wide_extreme, NULL};

/* A rectangle is its row and then its column, with `middle` between them. */
static void split_rectangle(const pxf_pass *pass, int32_t middle, pxf_pass *row, pxf_pass *column) {
    *row = *column = *pass;
    row->window.height = column->window.width = 1;
    row->window.anchor_y = column->window.anchor_x = 0;
    memset(column->extreme.reaches, 0, sizeof column->extreme.reaches);
    row->store = copy_of(&pass->filtered, PXF_FILTER_RESULT);
    row->target = middle;
    column->load = copy_of(&pass->filtered, middle);
}

static bool can_split(const pxf_recipe *recipe, const pxf_pass *pass) {
    pxf_pass row, column;
    pxf_strip strip;
    split_rectangle(pass, 0, &row, &column);
    return can_fuse(recipe, extreme_filters, &row) &&
           find_filter(recipe, extreme_filters, &column, &pass->filtered, &strip);
}

static pxf_status add_rectangle(pxf_recipe *recipe, const pxf_pass *pass, const char **method, pxf_error *error) {
    if (can_fuse(recipe, extreme_filters, pass))
        return add_fused(recipe, extreme_filters, pass, method, error);
    pxf_pass row, column;
    split_rectangle(pass, pxf_recipe_add_buffer(recipe, pxf_scratch_layout(&pass->filtered), PXF_WORK_SLOT), &row,
                    &column);
    PXF_TRY(add_fused(recipe, extreme_filters, &row, method, error));
    PXF_TRY(add_fused(recipe, extreme_filters, &column, method, error));
    *method = "separate kernels for the rows and the columns";
    return PXF_OK;
}

pxf_status pxf_add_extreme_pass(pxf_recipe *recipe, const pxf_pass *pass, const char **method, pxf_error *error) {
    if (can_fuse(recipe, extreme_filters, pass))
        return add_fused(recipe, extreme_filters, pass, method, error);
    if (!pxf_extreme_is_rectangle(&pass->extreme))
        return pxf_add_large_extreme(recipe, pass, method, error);
    if (can_split(recipe, pass))
        return add_rectangle(recipe, pass, method, error);
    *method = "rows and columns, on each channel's plane";
    return add_by_planes(recipe, pass, add_rectangle, error);
}
