/* Host code for kernels/axial.cl and wide_axial.cl. */
#include <string.h>

#include "backends/gpu/window/large_launch.h"
#include "core/memory.h"
#include "primitives/axial/slices.h"
#include "primitives/point/gpu/program_source.h"

enum {
    THREADS = PXF_MIN_THREADS,
    /* The partial results of so many taps fit in registers. */
    MOST_WALKED_TAPS = 43,
    SAMPLES_IN_FLIGHT = 32, /* of a thread */
    BLOCKS_PER_UNIT = 24,
    /* A run reads the slices around it too, so it is at least so many windows long. */
    WINDOWS_PER_RUN = 3
};

_Static_assert((int)MOST_WALKED_TAPS <= PXF_VOLUME_WEIGHTS, "a walk has its weights as parameters");

static bool walks(const pxf_axial *axial) {
    return axial->span == PXF_AXIAL_WINDOW && axial->arithmetic != PXF_ARITHMETIC_DOUBLE &&
           axial->taps <= MOST_WALKED_TAPS;
}

static bool rows_follow(const pxf_image *image) {
    return image->stride_y == image->shape.width * image->stride_x;
}

/* The channels of packed rows are one row of samples, and rows that follow each other are one too. */
static void adjust(const pxf_launch *launch, const pxf_launch_images *images, pxf_kernel_arguments *a) {
    pxf_volume_plan *plan = &a->own.volume;
    if (rows_follow(images->source) && rows_follow(images->target)) {
        a->width *= a->height;
        a->height = 1;
    }
    plan->packed_channels = 1;
    if (a->source_packed && a->target_packed) {
        a->source.stride_x = (pxf_index)pxf_type_size(images->source->shape.type);
        a->target.stride_x = (pxf_index)pxf_type_size(images->target->shape.type);
        plan->packed_channels = a->channels;
        a->width *= a->channels;
        a->channels = 1;
    }
    while (2 << a->lane_shift <= THREADS && (int64_t)launch->items_per_thread << a->lane_shift < a->width)
        a->lane_shift++;
    a->blocks_across = (unsigned)(pxf_divide_up(a->width, launch->items_per_thread << a->lane_shift) * a->channels);
    a->blocks_down = (unsigned)pxf_divide_up(a->height, THREADS >> a->lane_shift);
    a->batch = images->target->shape.batch / plan->depth * plan->runs;
}

static int64_t run_length(const pxf_gpu_traits *traits, const pxf_pass *pass, int32_t group) {
    if (!walks(&pass->axial))
        return 1;
    const int64_t samples = (int64_t)pxf_sample_count(&pass->filtered) / pass->depth;
    const int64_t runs = pxf_divide_up((int64_t)BLOCKS_PER_UNIT * pxf_max(traits->compute_units, 1),
                                       pxf_divide_up(samples, (int64_t)THREADS * group));
    return pxf_divide_up(pass->depth,
                         pxf_min(runs, pxf_divide_up(pass->depth, (int64_t)WINDOWS_PER_RUN * pass->axial.taps)));
}

/* The list has the source's slice for each position that is read, and each slice of the result has a first entry and a
 * count of them. */
static void add_tables(pxf_kernel_builder *builder, const pxf_pass *pass, pxf_volume_plan *plan) {
    const pxf_axial *axial = &pass->axial;
    const int64_t first = pxf_axial_positions(pass, 0).first, end = pxf_axial_positions(pass, pass->depth - 1).end;
    size_t offset;
    int32_t *list = pxf_kernel_reserve(builder, (size_t)(end - first) * sizeof *list, &offset);
    plan->list_at = (pxf_index)offset;
    for (int64_t position = first; list && position < end; position++)
        list[position - first] = (int32_t)pxf_border_index(position, pass->source_depth, axial->window.border);
    pxf_reach *reaches = pxf_kernel_reserve(builder, (size_t)pass->depth * sizeof *reaches, &offset);
    plan->reaches_at = (pxf_index)offset;
    for (int64_t z = 0; reaches && z < pass->depth; z++) {
        const pxf_extent positions = pxf_axial_positions(pass, z);
        reaches[z] = (pxf_reach){(int32_t)(positions.first - first), (int32_t)pxf_extent_length(positions)};
    }
    if (!axial->weights)
        return;
    const size_t count = (size_t)(axial->pitch ? pass->depth * axial->pitch : axial->taps);
    const size_t bytes = count * pxf_arithmetic_size(axial->arithmetic);
    void *weights = walks(axial) ? plan->weights : pxf_kernel_reserve(builder, bytes, &offset);
    plan->weights_at = (pxf_index)offset;
    plan->pitch = axial->pitch;
    if (weights)
        memcpy(weights, pxf_axial_weights(pass, 0), bytes);
}

static void define_method(pxf_kernel_builder *builder, const pxf_axial *axial, pxf_kernel_arguments *a) {
    const bool sums = axial->operation == PXF_AXIAL_SUM;
    if (sums)
        pxf_kernel_add_arithmetic(builder, axial->arithmetic, 0, axial->divisor, a);
    pxf_kernel_define(builder, "SUMS", sums);
    pxf_kernel_define(builder, "GREATEST", axial->operation == PXF_AXIAL_GREATEST);
    pxf_kernel_define(builder, "KEYS", pxf_axial_has_keys(axial));
    pxf_kernel_define(builder, "FLOATS", axial->window.shape.type == PXF_F32);
    pxf_kernel_define(builder, "PROJECTS", axial->span == PXF_AXIAL_PROJECTION);
    pxf_kernel_define(builder, "HAS_WEIGHTS", axial->weights != NULL);
    pxf_kernel_define(builder, "FILLS", axial->window.border == PXF_BORDER_CONSTANT);
    pxf_kernel_define(builder, "WALKS", walks(axial));
    pxf_kernel_define(builder, "TAPS", walks(axial) ? axial->taps : 1);
}

static pxf_launch *add_launch(pxf_recipe *recipe, const pxf_pass *pass, int32_t from, int32_t to) {
    pxf_launch *launch = pxf_recipe_add_launch(recipe, from, from, to);
    pxf_kernel_arguments *a = &launch->arguments;
    a->width = pass->filtered.width;
    a->height = (int)pass->filtered.height;
    a->channels = pass->filtered.channels;
    a->own.volume = (pxf_volume_plan){.depth = pass->depth, .source_depth = pass->source_depth};
    return launch;
}

static void adjust_wide(const pxf_launch *launch, const pxf_launch_images *images, pxf_kernel_arguments *a) {
    (void)launch;
    a->blocks_across = (unsigned)pxf_divide_up(a->width * a->channels, THREADS);
    a->blocks_down = (unsigned)a->height;
    a->batch = images->target->shape.batch;
}

static pxf_status add_wide_filter(pxf_recipe *recipe, const pxf_pass *pass, int32_t from, int32_t to,
                                  pxf_error *error) {
    pxf_launch *launch = add_launch(recipe, pass, from, to);
    launch->adjust = adjust_wide;
    pxf_kernel_builder builder = {.outlines = recipe->traits.outlines};
    define_method(&builder, &pass->axial, &launch->arguments);
    add_tables(&builder, pass, &launch->arguments.own.volume);
    const char *const files[] = {pxf_text_of_wide_key_math_h, pxf_text_of_wide_axial_cl, NULL};
    return pxf_kernel_finish(&builder, &recipe->traits, THREADS, 8, files, launch, error);
}

static pxf_status add_filter(pxf_recipe *recipe, const pxf_pass *pass, const pxf_point_program *const programs[2],
                             int32_t from, int32_t to, pxf_error *error) {
    const pxf_axial *axial = &pass->axial;
    const bool sums = axial->operation == PXF_AXIAL_SUM;
    const int32_t group = sums || pxf_type_size(pass->filtered.type) == 4 ? 4 : 8;
    pxf_launch *launch = add_launch(recipe, pass, from, to);
    launch->adjust = adjust;
    launch->items_per_thread = group;
    pxf_kernel_arguments *a = &launch->arguments;
    a->own.volume.run = (int)run_length(&recipe->traits, pass, group);
    a->own.volume.runs = (unsigned)pxf_divide_up(pass->depth, a->own.volume.run);

    pxf_item_program items[] = {pxf_item_program_of(programs[0], PXF_ROLE_LOAD, pxf_recipe_shape(recipe, from)),
                                pxf_item_program_of(programs[1], PXF_ROLE_STORE, &pass->filtered)};
    items[0].group = items[1].group = group;
    pxf_kernel_builder builder = {.outlines = recipe->traits.outlines};
    pxf_kernel_add_programs(&builder, items, 2);
    pxf_kernel_add_window(&builder, &axial->window, a);
    pxf_kernel_define(&builder, "GROUP", group);
    pxf_kernel_define(&builder, "AT_ONCE", pxf_min(SAMPLES_IN_FLIGHT / group, walks(axial) ? INT32_MAX : axial->taps));
    define_method(&builder, axial, a);
    add_tables(&builder, pass, &a->own.volume);
    const char *const files[] = {pxf_text_of_window_math_h, sums ? pxf_text_of_filter_math_h : pxf_text_of_lanes_h,
                                 pxf_text_of_axial_cl, NULL};
    const int32_t resident = !walks(axial) ? 6 : axial->taps <= 13 ? 5 : axial->taps <= 21 ? 3 : 2;
    return pxf_kernel_finish(&builder, &recipe->traits, THREADS, resident, files, launch, error);
}

/* A program that is not per sample has a launch of its own. */
pxf_status pxf_add_axial_pass(pxf_recipe *recipe, const pxf_pass *pass, const char **method, pxf_error *error) {
    *method = walks(&pass->axial) ? "a kernel that walks along Z" : "a kernel that gathers along Z";
    if (pass->filtered.type == PXF_F64)
        return pxf_add_between_programs(recipe, pass, add_wide_filter, error);
    const pxf_point_program *programs[] = {&pass->load, &pass->store};
    int32_t from = pass->load.sources[0], to = pass->target;
    if (!pass->load.per_sample) {
        from = pxf_recipe_add_buffer(recipe, pxf_scratch_layout(&pass->window.shape), PXF_IMAGE_SLOT);
        programs[0] = pxf_copy_program(pass->window.shape.type);
        PXF_TRY(pxf_recipe_add_point(recipe, &pass->load, pass->load.sources[0], from, error));
    }
    if (pass->store.per_sample)
        return add_filter(recipe, pass, programs, from, to, error);
    to = pxf_recipe_add_buffer(recipe, pxf_scratch_layout(&pass->filtered), PXF_SECOND_IMAGE_SLOT);
    programs[1] = pxf_copy_program(pass->filtered.type);
    PXF_TRY(add_filter(recipe, pass, programs, from, to, error));
    return pxf_recipe_add_point(recipe, &pass->store, to, pass->target, error);
}
