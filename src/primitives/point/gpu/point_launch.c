/* Host code for kernels/point.cl. */
#include "backends/gpu/recipe_parts.h"
#include "core/memory.h"
#include "primitives/point/gpu/program_source.h"

/* Items of packed rows are evenly spaced, and those of gapless images are all one row. */
static void join_items(const pxf_launch *launch, const pxf_launch_images *images, pxf_kernel_arguments *a) {
    a->source.stride_x = pxf_pixel_bytes(&images->source->shape) / a->channels;
    a->target.stride_x = pxf_pixel_bytes(&images->target->shape) / a->channels;
    a->width *= a->channels;
    a->channels = 1;
    if (launch->side == launch->source && pxf_image_gapless(images->source) && pxf_image_gapless(images->target)) {
        a->width *= a->height * a->batch;
        a->height = 1;
        a->batch = 1;
    }
}

static void adjust(const pxf_launch *launch, const pxf_launch_images *images, pxf_kernel_arguments *a) {
    if (a->source_packed && a->target_packed)
        join_items(launch, images, a);
    while (2 << a->lane_shift <= launch->threads && (int64_t)launch->items_per_thread << a->lane_shift < a->width)
        a->lane_shift++;
    const int64_t across = pxf_divide_up(a->width, (int64_t)launch->items_per_thread << a->lane_shift);
    const int64_t down = pxf_divide_up(a->height, launch->threads >> a->lane_shift);
    a->blocks_across = (unsigned)across;
    a->blocks_down = (unsigned)down;
}

pxf_status pxf_point_launch(pxf_launch *launch, const pxf_gpu_traits *traits, const pxf_point_program *program,
                            const pxf_shape *source, pxf_error *error) {
    const pxf_item_program item = pxf_item_program_of(program, PXF_ROLE_POINT, source);
    /* Enough loads in flight to cover the memory's latency. */
    const int32_t group_bytes = item.group * item.in_count * item.in_size;
    const int32_t groups = (int32_t)pxf_max(1, pxf_min(4, 64 / group_bytes));

    launch->adjust = adjust;
    launch->items_per_thread = groups * item.group;
    launch->arguments.channels = source->channels / item.in_count;
    launch->arguments.width = source->width;
    launch->arguments.height = (int)source->height;

    pxf_kernel_builder builder = {.outlines = traits->outlines};
    pxf_kernel_add_programs(&builder, &item, 1);
    pxf_kernel_define(&builder, "GROUPS_PER_THREAD", groups);
    pxf_kernel_define(&builder, "LOOSE_ITEMS", pxf_max(1, pxf_min(8, 16 / pxf_max(item.in_count, item.out_count))));
    const char *const files[] = {pxf_text_of_point_cl, NULL};
    return pxf_kernel_finish(&builder, traits, PXF_MIN_THREADS, 4, files, launch, error);
}

/* A roll is a point program over up to four rectangles. */
pxf_status pxf_add_point_pass(pxf_recipe *recipe, const pxf_pass *pass, const char **method, pxf_error *error) {
    *method = "one point kernel";
    const int32_t source = pass->store.sources[0];
    const pxf_shape *whole = pxf_recipe_shape(recipe, source);
    for (int corner = 0; corner < 4; corner++) {
        const bool wraps_x = corner & 1, wraps_y = corner & 2;
        pxf_shape shape = *whole;
        shape.width = wraps_x ? pass->point.roll_x : whole->width - pass->point.roll_x;
        shape.height = wraps_y ? pass->point.roll_y : whole->height - pass->point.roll_y;
        if (!shape.width || !shape.height)
            continue;
        pxf_launch *launch = pxf_recipe_add_launch(recipe, source, pxf_side_of(&pass->store, source), pass->target);
        launch->part = (pxf_launch_part){.width = shape.width,
                                         .height = shape.height,
                                         .from_x = wraps_x ? whole->width - pass->point.roll_x : 0,
                                         .from_y = wraps_y ? whole->height - pass->point.roll_y : 0,
                                         .to_x = wraps_x ? 0 : pass->point.roll_x,
                                         .to_y = wraps_y ? 0 : pass->point.roll_y};
        PXF_TRY(pxf_point_launch(launch, &recipe->traits, &pass->store, &shape, error));
    }
    return PXF_OK;
}
