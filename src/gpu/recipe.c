/* Choosing the launches and buffers for each pass. */
#include "gpu/recipe.h"

#include <stdlib.h>

#include "core/memory.h"
#include "gpu/launch.h"

/* All passes share these slots for the buffers that live only within one. They come after the schedule's. */
enum {
    PASS_IMAGE_SLOT,
    PASS_WORK_SLOT,
    PASS_SLOTS
};

enum {
    MAX_LAUNCHES_PER_PASS = 4,
    MAX_BUFFERS_PER_PASS = 2
};

/* Wide rows start on a vector. Padding narrow ones would cost more traffic than it saves. */
static pxf_image scratch_layout(const pxf_shape *shape) {
    pxf_image layout = pxf_image_wrap(shape, NULL);
    if (layout.stride_y >= 256) {
        layout.stride_y = pxf_round_up(layout.stride_y, 16);
        layout.stride_batch = layout.stride_y * shape->height;
    }
    return layout;
}

static int32_t add_buffer(pxf_recipe *recipe, pxf_image layout, int32_t slot) {
    if (slot >= 0)
        recipe->slot_bytes[slot] = pxf_max(recipe->slot_bytes[slot], layout.stride_batch * layout.shape.batch);
    recipe->buffers[recipe->buffer_count] = (pxf_gpu_buffer){layout, slot};
    return recipe->buffer_count++;
}

static pxf_launch *add_launch(pxf_recipe *recipe, int32_t source, int32_t side, int32_t target) {
    pxf_launch *launch = &recipe->launches[recipe->launch_count++];
    launch->source = source;
    launch->side = side;
    launch->target = launch->work = target;
    return launch;
}

static int32_t side_of(const pxf_program *program, int32_t otherwise) {
    return program->source_count > 1 ? program->sources[1] : otherwise;
}

static pxf_status add_point(pxf_recipe *recipe, const pxf_program *program, int32_t source, int32_t target,
                            pxf_error *error) {
    return pxf_point_launch(add_launch(recipe, source, side_of(program, source), target), &recipe->traits, program,
                            &recipe->buffers[source].layout.shape, error);
}

/* Such a filter is limited by arithmetic, so running its point programs apart costs little. */
static pxf_status add_long_filter(pxf_recipe *recipe, const pxf_pass *pass, pxf_error *error) {
    const pxf_separable *filter = &pass->separable;
    const int32_t first_slot = recipe->schedule->slot_count;
    const bool loads = !pxf_program_is_copy(&pass->load), stores = !pxf_program_is_copy(&pass->store);
    const int32_t middle = add_buffer(recipe, pxf_long_middle_layout(filter), first_slot + PASS_WORK_SLOT);
    const int32_t image =
        loads || stores ? add_buffer(recipe, scratch_layout(&filter->shape), first_slot + PASS_IMAGE_SLOT) : -1;
    const int32_t from = loads ? image : pass->load.sources[0], to = stores ? image : pass->target;
    if (loads)
        PXF_TRY(add_point(recipe, &pass->load, pass->load.sources[0], image, error));
    PXF_TRY(pxf_long_launch(add_launch(recipe, from, from, middle), &recipe->traits, filter, true, error));
    PXF_TRY(pxf_long_launch(add_launch(recipe, middle, middle, to), &recipe->traits, filter, false, error));
    return stores ? add_point(recipe, &pass->store, image, pass->target, error) : PXF_OK;
}

static pxf_status add_separable(pxf_recipe *recipe, const pxf_pass *pass, const char **method, pxf_error *error) {
    static const char *const methods[] = {
        [PXF_STRIP_TENSOR] = "one kernel, on tensor cores", [PXF_STRIP_TILE] = "one tiled kernel"};
    const int32_t source = pass->load.sources[0];
    const pxf_shape *shape = &recipe->buffers[source].layout.shape;
    for (pxf_strip_filter filter = 0; filter < PXF_COUNT(methods); filter++) {
        if (!pxf_strip_fits(filter, &recipe->traits, pass, shape))
            continue;
        *method = methods[filter];
        pxf_launch *launch = add_launch(recipe, source, side_of(&pass->store, source), pass->target);
        return pxf_strip_launch(launch, filter, &recipe->traits, pass, shape, error);
    }
    *method = "separate kernels for the rows and the columns";
    return add_long_filter(recipe, pass, error);
}

/* A roll is a point program over up to four rectangles. */
static pxf_status add_point_pass(pxf_recipe *recipe, const pxf_pass *pass, pxf_error *error) {
    const int32_t source = pass->store.sources[0];
    const pxf_shape *whole = &recipe->buffers[source].layout.shape;
    for (int corner = 0; corner < 4; corner++) {
        const bool wraps_x = corner & 1, wraps_y = corner & 2;
        pxf_shape shape = *whole;
        shape.width = wraps_x ? pass->roll_x : whole->width - pass->roll_x;
        shape.height = wraps_y ? pass->roll_y : whole->height - pass->roll_y;
        if (!shape.width || !shape.height)
            continue;
        pxf_launch *launch = add_launch(recipe, source, side_of(&pass->store, source), pass->target);
        launch->part = (pxf_launch_part){.width = shape.width,
                                         .height = shape.height,
                                         .from_x = wraps_x ? whole->width - pass->roll_x : 0,
                                         .from_y = wraps_y ? whole->height - pass->roll_y : 0,
                                         .to_x = wraps_x ? 0 : pass->roll_x,
                                         .to_y = wraps_y ? 0 : pass->roll_y};
        PXF_TRY(pxf_point_launch(launch, &recipe->traits, &pass->store, &shape, error));
    }
    return PXF_OK;
}

static pxf_launch *add_work_launch(pxf_recipe *recipe, int32_t source, int32_t side, int32_t target, int32_t work) {
    pxf_launch *launch = add_launch(recipe, source, side, target);
    launch->work = work;
    return launch;
}

/* A line of the last sweep is one channel. A store program that needs several runs afterwards, by itself. */
static pxf_status add_rows_backward(pxf_recipe *recipe, const pxf_pass *pass, int32_t work, pxf_error *error) {
    static pxf_instruction read = {.opcode = PXF_OP_READ, .type = PXF_F32};
    static const pxf_program copy = {
        .instructions = &read, .instruction_count = 1, .source_count = 1, .output_count = 1, .per_sample = true};
    const pxf_shape *result = &pass->fourier.result;
    const bool fuses = pass->store.per_sample || result->channels == 1;
    const int32_t target =
        fuses ? pass->target
              : add_buffer(recipe, scratch_layout(result), recipe->schedule->slot_count + PASS_IMAGE_SLOT);
    pxf_launch *launch = add_work_launch(recipe, work, side_of(&pass->store, work), target, work);
    PXF_TRY(pxf_transform_launch(launch, &recipe->traits, &pass->fourier, PXF_SWEEP_ROWS_BACKWARD,
                                 fuses ? &pass->store : &copy, result, error));
    return fuses ? PXF_OK : add_point(recipe, &pass->store, target, pass->target, error);
}

static pxf_status add_fourier(pxf_recipe *recipe, const pxf_pass *pass, pxf_error *error) {
    const pxf_fourier *fourier = &pass->fourier;
    const pxf_gpu_traits *traits = &recipe->traits;
    const int32_t source = pass->load.sources[0], slot = recipe->schedule->slot_count + PASS_WORK_SLOT;
    const pxf_shape *shape = &recipe->buffers[source].layout.shape;
    /* The kernels lay this out themselves. */
    const int32_t work = add_buffer(recipe, (pxf_image){.shape = fourier->result}, slot);
    recipe->slot_bytes[slot] = pxf_max(recipe->slot_bytes[slot], pxf_transform_work_bytes(traits, fourier));

    const bool inverts = fourier->mode == PXF_FOURIER_INVERSE;
    if (!inverts)
        PXF_TRY(pxf_transform_launch(add_launch(recipe, source, source, work), traits, fourier, PXF_SWEEP_ROWS,
                                     &pass->load, shape, error));
    PXF_TRY(pxf_transform_launch(add_launch(recipe, source, source, work), traits, fourier, PXF_SWEEP_COLUMNS,
                                 inverts ? &pass->load : NULL, shape, error));
    if (inverts || fourier->mode == PXF_FOURIER_FILTER)
        return add_rows_backward(recipe, pass, work, error);
    pxf_launch *launch = add_work_launch(recipe, work, side_of(&pass->store, work), pass->target, work);
    return pxf_unfold_launch(launch, traits, fourier, &pass->store, error);
}

static bool uses_floats(const pxf_program *program) {
    for (int32_t i = 0; i < program->instruction_count; i++)
        if (program->instructions[i].type == PXF_F32)
            return true;
    return false;
}

/* A device that would give other bytes than the rest is refused. */
static pxf_status check_arithmetic(const pxf_gpu_traits *traits, const pxf_pass *pass, pxf_error *error) {
    const pxf_arithmetic arithmetic =
        pass->kind == PXF_PASS_SEPARABLE ? pass->separable.arithmetic : PXF_ARITHMETIC_FIXED;
    const char *missing = NULL;
    if (!traits->exact_floats &&
        (arithmetic != PXF_ARITHMETIC_FIXED || uses_floats(&pass->load) || uses_floats(&pass->store)))
        missing = "IEEE 754 floats (subnormals, fused multiply-add and a correctly rounded divide)";
    else if (!traits->doubles && arithmetic == PXF_ARITHMETIC_DOUBLE)
        missing = "double precision";
    if (missing)
        return pxf_fail(error, PXF_ERROR_DEVICE, "the device lacks %s, which this needs: %s. Use the device cpu",
                        missing, pass->description);
    return PXF_OK;
}

pxf_status pxf_recipe_make(pxf_recipe *recipe, const pxf_gpu_traits *traits, const pxf_schedule *schedule,
                           pxf_error *error) {
    const size_t passes = (size_t)schedule->pass_count;
    *recipe = (pxf_recipe){.traits = *traits, .schedule = schedule, .slot_count = schedule->slot_count + PASS_SLOTS};
    recipe->launches = calloc(passes * MAX_LAUNCHES_PER_PASS, sizeof *recipe->launches);
    recipe->buffers = calloc((size_t)schedule->buffer_count + passes * MAX_BUFFERS_PER_PASS, sizeof *recipe->buffers);
    recipe->slot_bytes = calloc((size_t)recipe->slot_count, sizeof *recipe->slot_bytes);
    recipe->pass_methods = calloc(passes, sizeof *recipe->pass_methods);
    if (!recipe->launches || !recipe->buffers || !recipe->slot_bytes || !recipe->pass_methods)
        return pxf_fail_memory(error, "a plan");

    for (int32_t i = 0; i < schedule->buffer_count; i++)
        add_buffer(recipe, scratch_layout(&schedule->buffers[i].shape), schedule->buffers[i].slot);
    for (size_t i = 0; i < passes; i++) {
        const pxf_pass *pass = &schedule->passes[i];
        PXF_TRY(check_arithmetic(traits, pass, error));
        if (pass->kind == PXF_PASS_SEPARABLE) {
            PXF_TRY(add_separable(recipe, pass, &recipe->pass_methods[i], error));
        } else if (pass->kind == PXF_PASS_FOURIER) {
            recipe->pass_methods[i] = "a kernel for each sweep";
            PXF_TRY(add_fourier(recipe, pass, error));
        } else {
            recipe->pass_methods[i] = "one point kernel";
            PXF_TRY(add_point_pass(recipe, pass, error));
        }
    }
    return PXF_OK;
}

void pxf_recipe_free(pxf_recipe *recipe) {
    for (int32_t i = 0; i < recipe->launch_count; i++) {
        pxf_text_free(&recipe->launches[i].text);
        free(recipe->launches[i].constants);
    }
    free(recipe->launches);
    free(recipe->buffers);
    free(recipe->slot_bytes);
    free(recipe->pass_methods);
    *recipe = (pxf_recipe){0};
}
