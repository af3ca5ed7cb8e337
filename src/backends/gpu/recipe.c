/* Choosing the launches and buffers for each pass. */
#include "backends/gpu/recipe.h"

#include <stdlib.h>

#include "backends/gpu/recipe_parts.h"
#include "core/memory.h"

#define ADDER(KIND, name) [PXF_KIND_##KIND] = pxf_add_##name##_pass,
static pxf_pass_adder *const adders[] = {PXF_PRIMITIVES(ADDER)};

/* Padding narrow rows would cost more traffic than it saves. */
pxf_image pxf_scratch_layout(const pxf_shape *shape) {
    pxf_image layout = pxf_image_wrap(shape, NULL);
    if (layout.stride_y >= 256) {
        layout.stride_y = pxf_round_up(layout.stride_y, 16);
        layout.stride_batch = layout.stride_y * shape->height;
    }
    return layout;
}

static int32_t add_buffer(pxf_recipe *recipe, pxf_image layout, int32_t slot) {
    /* A constant's images all lie in one place. */
    const int64_t bytes = pxf_max(layout.stride_batch * layout.shape.batch, layout.stride_y * layout.shape.height);
    if (slot >= 0)
        recipe->slot_bytes[slot] = pxf_max(recipe->slot_bytes[slot], bytes);
    recipe->buffers[recipe->buffer_count] = (pxf_gpu_buffer){layout, slot};
    return recipe->buffer_count++;
}

/* The pass slots come after the schedule's. */
int32_t pxf_recipe_add_buffer(pxf_recipe *recipe, pxf_image layout, pxf_pass_slot slot) {
    return add_buffer(recipe, layout, recipe->schedule->slot_count + (int32_t)slot);
}

int32_t pxf_recipe_add_memory(pxf_recipe *recipe, const pxf_shape *shape, int64_t bytes, pxf_pass_slot slot) {
    int64_t *slot_bytes = &recipe->slot_bytes[recipe->schedule->slot_count + (int32_t)slot];
    *slot_bytes = pxf_max(*slot_bytes, bytes);
    return pxf_recipe_add_buffer(recipe, (pxf_image){.shape = *shape}, slot);
}

pxf_launch *pxf_recipe_add_launch(pxf_recipe *recipe, int32_t source, int32_t side, int32_t target) {
    pxf_launch *launch = &recipe->launches[recipe->launch_count++];
    launch->source = source;
    launch->side = side;
    launch->target = launch->work = target;
    return launch;
}

pxf_status pxf_recipe_add_point(pxf_recipe *recipe, const pxf_point_program *program, int32_t source, int32_t target,
                                pxf_error *error) {
    return pxf_point_launch(pxf_recipe_add_launch(recipe, source, pxf_side_of(program, source), target),
                            &recipe->traits, program, pxf_recipe_shape(recipe, source), error);
}

static bool uses_floats(const pxf_point_program *program) {
    for (int32_t i = 0; i < program->instruction_count; i++)
        if (program->instructions[i].type == PXF_F32)
            return true;
    return false;
}

/* A device that would give other bytes than the rest is refused. */
static pxf_status check_arithmetic(const pxf_gpu_traits *traits, const pxf_pass *pass, pxf_error *error) {
    const pxf_arithmetic arithmetic = pxf_pass_needs(pass).precision;
    const char *missing = NULL;
    if (!traits->exact_floats &&
        (arithmetic != PXF_ARITHMETIC_FIXED || uses_floats(&pass->load) || uses_floats(&pass->store)))
        missing = "IEEE 754 floats (subnormals, fused multiply-add and a correctly rounded divide)";
    else if (!traits->doubles && arithmetic == PXF_ARITHMETIC_DOUBLE)
        missing = "double precision";
    if (missing)
        return pxf_fail(error, PXF_ERROR_DEVICE, "the device lacks %s, which this needs: %s. Use the device cpu",
                        missing, pass->stages);
    return PXF_OK;
}

pxf_status pxf_recipe_make(pxf_recipe *recipe, const pxf_gpu_traits *traits, const pxf_schedule *schedule,
                           pxf_error *error) {
    const size_t passes = (size_t)schedule->pass_count;
    *recipe =
        (pxf_recipe){.traits = *traits, .schedule = schedule, .slot_count = schedule->slot_count + PXF_PASS_SLOTS};
    recipe->launches = calloc(passes * PXF_MAX_LAUNCHES_PER_PASS, sizeof *recipe->launches);
    recipe->buffers =
        calloc((size_t)schedule->buffer_count + passes * PXF_MAX_BUFFERS_PER_PASS, sizeof *recipe->buffers);
    recipe->slot_bytes = calloc((size_t)recipe->slot_count, sizeof *recipe->slot_bytes);
    recipe->pass_methods = calloc(passes, sizeof *recipe->pass_methods);
    if (!recipe->launches || !recipe->buffers || !recipe->slot_bytes || !recipe->pass_methods)
        return pxf_fail_memory(error, "a plan");

    for (int32_t i = 0; i < schedule->buffer_count; i++) {
        const pxf_buffer *buffer = &schedule->buffers[i];
        add_buffer(recipe, buffer->contents ? pxf_buffer_layout(buffer) : pxf_scratch_layout(&buffer->shape),
                   buffer->slot);
    }
    for (size_t i = 0; i < passes; i++) {
        const pxf_pass *pass = &schedule->passes[i];
        PXF_TRY(check_arithmetic(traits, pass, error));
        PXF_TRY(adders[pass->kind](recipe, pass, &recipe->pass_methods[i], error));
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

int64_t pxf_recipe_bytes(const pxf_recipe *recipe) {
    int64_t bytes = 0;
    for (int32_t i = 0; i < recipe->slot_count; i++)
        bytes += recipe->slot_bytes[i];
    for (int32_t i = 0; i < recipe->launch_count; i++)
        bytes += (int64_t)recipe->launches[i].constant_bytes;
    return bytes;
}

bool pxf_recipe_has_sub_batches(const pxf_recipe *recipe, int64_t batch) {
    for (const pxf_launch *launch = recipe->launches; launch < recipe->launches + recipe->launch_count; launch++)
        if (launch->sub_batches.images &&
            launch->sub_batches.images < pxf_max(batch, pxf_recipe_shape(recipe, launch->source)->batch))
            return true;
    return false;
}
