/* Adding a member to a wave: its recipe, its share of the wave's memory, and its part of the table. */
#include <string.h>

#include "backends/gpu/ragged/wave_parts.h"
#include "core/memory.h"

typedef struct applicant {
    pxf_wave *wave;
    pxf_wave_member *member;
    pxf_recipe recipe;
    pxf_image *images;
    int32_t image_count;
    pxf_wave_amount needs;
} applicant;

/* Until the member has joined, its places are counted from the start of its own share of each area. */
static pxf_wave_place claim(applicant *a, pxf_wave_area area, int64_t bytes) {
    const pxf_wave_place place = {area, .at = a->needs.areas[area]};
    /* Whatever is cut short here is refused, and the sums cannot overflow. */
    a->needs.areas[area] += pxf_round_up(pxf_min(bytes, a->wave->device_limit + 1), PXF_WAVE_ALIGNMENT);
    return place;
}

static pxf_wave_place place_image(applicant *a, int32_t index) {
    const pxf_image *image = &a->images[index];
    if (image->memory != PXF_MEMORY_HOST)
        return (pxf_wave_place){PXF_IN_CALLERS, image->data, 0};
    const size_t bytes = pxf_shape_bytes(&image->shape);
    return claim(a, index == PXF_OUTPUT_BUFFER ? PXF_IN_RESULTS : PXF_IN_TABLE, bytes ? (int64_t)bytes : INT64_MAX);
}

static pxf_status make_room(applicant *a, pxf_error *error) {
    pxf_wave_member *member = a->member;
    const int32_t steps = a->recipe.launch_count, places = a->image_count + a->recipe.slot_count;
    if (steps > member->step_room) {
        if (!pxf_grow_array((void *)&member->steps, (size_t)member->step_room, (size_t)steps, sizeof *member->steps))
            return pxf_fail_memory(error, "a batch");
        member->step_room = steps;
    }
    if (places > member->place_room) {
        if (!pxf_grow_array((void *)&member->places, (size_t)member->place_room, (size_t)places,
                            sizeof *member->places))
            return pxf_fail_memory(error, "a batch");
        member->place_room = places;
    }
    return PXF_OK;
}

static void lay_out(applicant *a) {
    const pxf_recipe *recipe = &a->recipe;
    pxf_wave_place *places = a->member->places;
    for (int32_t i = 0; i < a->image_count; i++)
        places[i] = place_image(a, i);
    for (int32_t slot = 0; slot < recipe->slot_count; slot++)
        places[a->image_count + slot] = claim(
            a, pxf_slot_contents(recipe->schedule, slot) ? PXF_IN_TABLE : PXF_IN_SCRATCH, recipe->slot_bytes[slot]);
    for (int32_t i = 0; i < recipe->launch_count; i++) {
        a->member->steps[i].arguments_at = claim(a, PXF_IN_TABLE, sizeof(pxf_kernel_arguments)).at;
        a->member->steps[i].constants_at = claim(a, PXF_IN_TABLE, (int64_t)recipe->launches[i].constant_bytes).at;
    }
    a->needs.descriptors = recipe->launch_count * (int64_t)sizeof(pxf_descriptor);
}

static pxf_wave_amount sum_of(pxf_wave_amount a, const pxf_wave_amount *b) {
    for (int32_t area = 0; area < PXF_WAVE_BLOCKS; area++)
        a.areas[area] += b->areas[area];
    a.descriptors += b->descriptors;
    return a;
}

static bool is_within_limits(const pxf_wave *wave, const pxf_wave_amount *amount) {
    const int64_t pinned = pxf_table_bytes_for(amount) + amount->areas[PXF_IN_RESULTS];
    return pinned <= wave->pinned_limit && pinned + amount->areas[PXF_IN_SCRATCH] <= wave->device_limit;
}

/* `*start` is then where the member's shares are. */
static pxf_admission admit(pxf_wave *wave, const pxf_wave_amount *needs, pxf_wave_amount *start) {
    if (!is_within_limits(wave, needs))
        return PXF_REFUSED;
    pthread_mutex_lock(&wave->lock);
    const pxf_wave_amount wanted = sum_of(wave->wanted, needs), taken = sum_of(wave->taken, needs);
    const bool is_allowed = is_within_limits(wave, &wanted);
    const bool joins = is_allowed && pxf_table_bytes_for(&taken) <= wave->table_bytes;
    *start = wave->taken;
    if (is_allowed)
        wave->wanted = wanted;
    else
        wave->is_full = true;
    if (joins)
        wave->taken = taken;
    pthread_mutex_unlock(&wave->lock);
    return joins ? PXF_JOINED : PXF_DEFERRED;
}

static void settle_places(applicant *a, const pxf_wave_amount *start) {
    pxf_wave_place *places = a->member->places;
    char *table = pxf_wave_table(a->wave);
    for (int32_t i = 0; i < a->image_count + a->recipe.slot_count; i++) {
        if (places[i].area >= PXF_WAVE_BLOCKS)
            continue;
        places[i].at += start->areas[places[i].area];
        const int32_t slot = i - a->image_count;
        if (slot < 0)
            a->images[i] =
                pxf_image_wrap(&a->images[i].shape, places[i].area == PXF_IN_TABLE ? table + places[i].at : NULL);
        else if (places[i].area == PXF_IN_TABLE)
            memcpy(table + places[i].at, pxf_slot_contents(a->recipe.schedule, slot),
                   (size_t)a->recipe.slot_bytes[slot]);
    }
    a->member->result_at = places[PXF_OUTPUT_BUFFER].at;
}

static const pxf_image *layout_of(const applicant *a, int32_t buffer) {
    return a->recipe.buffers[buffer].slot < 0 ? &a->images[buffer] : &a->recipe.buffers[buffer].layout;
}

static pxf_status write_step(applicant *a, int32_t number, int64_t share_at, pxf_error *error) {
    const pxf_launch *launch = &a->recipe.launches[number];
    pxf_wave_step *step = &a->member->steps[number];
    char *table = pxf_wave_table(a->wave);
    step->number = number;
    step->threads = launch->threads;
    step->sized_local_bytes = launch->sized_local_bytes;
    step->arguments_at += share_at;
    step->constants_at += share_at;
    const int32_t buffers[] = {launch->source, launch->side, launch->target, launch->work};
    for (size_t i = 0; i < PXF_COUNT(buffers); i++) {
        const int32_t slot = a->recipe.buffers[buffers[i]].slot;
        step->buffers[i] = a->member->places[slot < 0 ? buffers[i] : a->image_count + slot];
    }
    memcpy(table + step->constants_at, launch->constants, launch->constant_bytes);
    const pxf_launch_images images = {layout_of(a, launch->source), layout_of(a, launch->side),
                                      layout_of(a, launch->target)};
    PXF_TRY(pxf_launch_arguments(launch, &images, (pxf_image_range){0},
                                 (pxf_kernel_arguments *)(void *)(table + step->arguments_at), &step->blocks, error));
    return pxf_ragged_kernel(&a->wave->kernels, a->wave->gpu, &a->recipe, number, &step->kernel, error);
}

static pxf_status apply(applicant *a, pxf_admission *admission, pxf_error *error) {
    if (pxf_recipe_has_sub_batches(&a->recipe, a->images[PXF_INPUT_BUFFER].shape.batch))
        return PXF_OK;
    PXF_TRY(make_room(a, error));
    lay_out(a);
    pxf_wave_amount start;
    *admission = admit(a->wave, &a->needs, &start);
    if (*admission != PXF_JOINED)
        return PXF_OK;
    settle_places(a, &start);
    for (int32_t i = 0; i < a->recipe.launch_count; i++)
        PXF_TRY(write_step(a, i, start.areas[PXF_IN_TABLE], error));
    a->member->step_count = a->recipe.launch_count;
    return PXF_OK;
}

pxf_status pxf_wave_add(pxf_wave *wave, int32_t entry, const pxf_schedule *schedule, pxf_image *images,
                        pxf_admission *admission, pxf_error *error) {
    applicant a = {
        .wave = wave, .member = &wave->members[entry], .images = images, .image_count = pxf_given_images(schedule)};
    pxf_gpu_traits traits = wave->gpu->traits;
    traits.outlines = true;
    *admission = PXF_REFUSED;
    pxf_status status = pxf_recipe_make(&a.recipe, &traits, schedule, error);
    if (status == PXF_OK)
        status = apply(&a, admission, error);
    pxf_recipe_free(&a.recipe);
    return status;
}
