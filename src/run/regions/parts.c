/* The public calls on steps. Statistics keep no state between calls but the caller's tally. */
#include "run/regions/parts.h"

#include <inttypes.h>
#include <stdlib.h>

#include "backends/cpu/statistics.h"
#include "core/error.h"
#include "core/interrupt.h"
#include "run/device.h"
#include "run/plan.h"
#include "run/regions/piece.h"

static pxf_step_image image_of(const pxf_step_list *list, int32_t buffer) {
    if (buffer == PXF_NO_BUFFER)
        return (pxf_step_image){.number = buffer};
    const pxf_buffer *own = &list->buffers[buffer];
    pxf_step_image image = {buffer, own->shape, own->contents};
    if (own->contents && !own->has_slices)
        image.shape.batch = 1;
    return image;
}

/* Destroy `*made` even if this fails. */
static pxf_status create_steps(pxf_device *device, const pxf_schedule *schedule, pxf_steps **made, pxf_error *error) {
    pxf_steps *steps = *made = calloc(1, sizeof *steps);
    if (!steps)
        return pxf_fail_memory(error, "a plan");
    steps->device = device;
    const pxf_step_list *list = &steps->list;
    PXF_TRY(pxf_step_list_create(schedule, &steps->list, error));
    steps->infos = calloc((size_t)list->step_count, sizeof *steps->infos);
    if (!steps->infos)
        return pxf_fail_memory(error, "a plan");
    for (int32_t i = 0; i < list->step_count; i++) {
        const pxf_step *step = &list->steps[i];
        const pxf_statistics *statistics = pxf_statistics_of(&step->pass);
        const pxf_accumulation *accumulation = pxf_accumulation_of(&step->pass);
        steps->infos[i] = (pxf_step_info){step->pass.stages,
                                          pxf_pass_needs(&step->pass).dependence,
                                          image_of(list, step->source),
                                          image_of(list, step->side),
                                          image_of(list, step->target),
                                          statistics ? statistics->sweeps(&step->pass) : 0,
                                          statistics ? statistics->tally_length(&step->pass) : 0,
                                          pxf_pass_needs(&step->pass).spans_slices,
                                          accumulation ? accumulation->bytes(&step->pass) : 0};
    }
    return PXF_OK;
}

pxf_status pxf_steps_create(const pxf_plan *plan, pxf_steps **steps, pxf_error *error) {
    if (steps)
        *steps = NULL;
    if (!plan || !steps)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_steps_create: `plan` or `steps` is NULL");
    if (plan->schedule->passes->filtered.batch != plan->schedule->passes->depth)
        return pxf_fail(error, PXF_ERROR_ARGUMENT,
                        "pxf_steps_create: the plan is for a batch; plan for one image or one volume");
    pxf_steps *made;
    const pxf_status status = create_steps(plan->device, plan->schedule, &made, error);
    if (status == PXF_OK)
        *steps = made;
    else
        pxf_steps_destroy(made);
    return status;
}

void pxf_steps_destroy(pxf_steps *steps) {
    if (!steps)
        return;
    pxf_step_list_release(&steps->list);
    free(steps->infos);
    free(steps);
}

const pxf_step_info *pxf_step_at(const pxf_steps *steps, size_t step) {
    return steps && step < (size_t)steps->list.step_count ? &steps->infos[step] : NULL;
}

static pxf_status find_regions(const pxf_steps *steps, size_t step, const pxf_region *wanted, pxf_regions *regions,
                               pxf_error *error) {
    if (!pxf_step_at(steps, step) || !wanted)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "there is no step %zu, or `wanted` is NULL", step);
    const pxf_pass *pass = &steps->list.steps[step].pass;
    const pxf_shape *whole = &steps->infos[step].target.shape;
    if (wanted->x < 0 || wanted->width < 1 || wanted->width > whole->width - wanted->x || wanted->y < 0 ||
        wanted->height < 1 || wanted->height > whole->height - wanted->y)
        return pxf_fail(error, PXF_ERROR_ARGUMENT,
                        "the region is empty, or is not inside the step's target of %" PRId64 "x%" PRId64, whole->width,
                        whole->height);
    const pxf_area area = {{wanted->x, wanted->x + wanted->width}, {wanted->y, wanted->y + wanted->height}};
    *regions = pxf_primitive_of(pass->kind)->regions(pass, area);
    return PXF_OK;
}

static pxf_region region_of(pxf_area area) {
    return (pxf_region){area.x.first, area.y.first, pxf_extent_length(area.x), pxf_extent_length(area.y)};
}

pxf_status pxf_step_regions(const pxf_steps *steps, size_t step, const pxf_region *wanted, pxf_region *read,
                            pxf_region *written, pxf_error *error) {
    if (!read || !written)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_step_regions: `read` or `written` is NULL");
    pxf_regions regions = {0};
    PXF_TRY(find_regions(steps, step, wanted, &regions, error));
    *read = region_of(regions.read);
    *written = region_of(regions.written);
    return PXF_OK;
}

static pxf_status find_slices(const pxf_steps *steps, size_t step, const pxf_slab *wanted, pxf_z_regions *z,
                              pxf_error *error) {
    if (!pxf_step_at(steps, step) || !wanted)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "there is no step %zu, or the slab is NULL", step);
    const pxf_pass *pass = &steps->list.steps[step].pass;
    if (wanted->z < 0 || wanted->depth < 1 || wanted->depth > pass->depth - wanted->z)
        return pxf_fail(error, PXF_ERROR_ARGUMENT,
                        "the slab is empty, or is not among the %" PRId64 " slices of the step's target", pass->depth);
    *z = pxf_pass_z_regions(pass, (pxf_extent){wanted->z, wanted->z + wanted->depth});
    return PXF_OK;
}

pxf_status pxf_step_slabs(const pxf_steps *steps, size_t step, const pxf_slab *wanted, pxf_slab *read,
                          pxf_slab *written, pxf_error *error) {
    if (!read || !written)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_step_slabs: `read` or `written` is NULL");
    pxf_z_regions z = {0};
    PXF_TRY(find_slices(steps, step, wanted, &z, error));
    *read = (pxf_slab){z.read.first, pxf_extent_length(z.read)};
    *written = (pxf_slab){z.written.first, pxf_extent_length(z.written)};
    return PXF_OK;
}

static pxf_status check_on_host(const pxf_image *image, const char *role, pxf_error *error) {
    if (image->memory != PXF_MEMORY_HOST || !pxf_image_gapless(image))
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "%s must be a gapless host image", role);
    return PXF_OK;
}

/* The image is to be that area of those slices of one of the step's. */
static pxf_status check_part(const pxf_steps *steps, size_t step, const pxf_step_image *whole, pxf_area area,
                             pxf_extent slices, const pxf_image *image, const char *role, pxf_error *error) {
    if (!image)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "%s is NULL", role);
    const pxf_shape shape = pxf_shape_of_part(whole->shape, area, slices);
    if (!pxf_shape_equal(&image->shape, &shape))
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the shape of %s is %s, but the step needs %s", role,
                        pxf_shape_describe(&image->shape).chars, pxf_shape_describe(&shape).chars);
    return steps->infos[step].sweeps ? check_on_host(image, role, error)
                                     : pxf_device_check_memory(steps->device, image, role, error);
}

static pxf_status map_part(const pxf_pass *pass, const int64_t *tally, const pxf_image *source, const pxf_image *target,
                           pxf_error *error) {
    if (!tally)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the step depends on statistics, but `tally` is NULL");
    const pxf_statistics *statistics = pxf_statistics_of(pass);
    PXF_TRY(statistics->check_tally(pass, tally, error));
    void *state = NULL;
    const pxf_status status = statistics->create(pass, &state, error);
    if (status == PXF_OK) {
        statistics->load(state, tally);
        statistics->decide(state);
        statistics->map(state, source, target);
    }
    free(state);
    return status == PXF_OK ? pxf_check_interrupt(error) : status;
}

pxf_status pxf_step_run(const pxf_steps *steps, size_t step, const pxf_region *wanted, const pxf_image *source,
                        const pxf_image *side, const int64_t *tally, const pxf_image *target, pxf_error *error) {
    const pxf_slab all = {0, pxf_step_at(steps, step) ? steps->infos[step].target.shape.batch : 1};
    return pxf_step_run_slab(steps, step, wanted, &all, source, side, tally, target, error);
}

pxf_status pxf_step_run_slab(const pxf_steps *steps, size_t step, const pxf_region *wanted, const pxf_slab *slab,
                             const pxf_image *source, const pxf_image *side, const int64_t *tally,
                             const pxf_image *target, pxf_error *error) {
    pxf_regions regions = {0};
    pxf_z_regions z = {0};
    PXF_TRY(find_regions(steps, step, wanted, &regions, error));
    PXF_TRY(find_slices(steps, step, slab, &z, error));
    const pxf_step_info *info = &steps->infos[step];
    PXF_TRY(pxf_image_check_pair(source, target, error));
    if (info->dependence == PXF_ON_OBJECTS &&
        (wanted->width < info->target.shape.width || wanted->height < info->target.shape.height))
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the step depends on objects; see pxf_step_find_seams");
    PXF_TRY(check_part(steps, step, &info->source, regions.read, z.read, source, "the source", error));
    PXF_TRY(check_part(steps, step, &info->target, regions.written, z.written, target, "the result", error));
    if (info->side.number != PXF_NO_BUFFER) {
        PXF_TRY(check_part(steps, step, &info->side, regions.written, z.written, side, "the side image", error));
        PXF_TRY(pxf_image_check_pair(side, target, error));
    }
    if (info->sweeps)
        return map_part(&steps->list.steps[step].pass, tally, source, target, error);
    pxf_piece piece = {0};
    pxf_status status =
        pxf_piece_prepare_slab(&piece, steps->device, &steps->list, &steps->list.steps[step], regions, z, error);
    if (status == PXF_OK)
        status = pxf_piece_run(&piece, source, side, target, (double[PXF_PHASE_COUNT]){0}, error);
    pxf_piece_release(&piece);
    return status;
}

pxf_status pxf_step_gather(const pxf_steps *steps, size_t step, int32_t sweep, const pxf_image *part, int64_t *tally,
                           pxf_error *error) {
    const pxf_step_info *info = pxf_step_at(steps, step);
    if (!info || sweep < 0 || sweep >= info->sweeps || !tally)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "step %zu has no sweep %d, or `tally` is NULL", step, sweep);
    PXF_TRY(pxf_image_check(part, "the part", error));
    const pxf_extent slices = {0, pxf_min(part->shape.batch, steps->list.steps[step].pass.source_depth)};
    PXF_TRY(check_part(steps, step, &info->source, pxf_whole_area(&part->shape), slices, part, "the part", error));
    const pxf_pass *pass = &steps->list.steps[step].pass;
    const pxf_statistics *statistics = pxf_statistics_of(pass);
    void *state = NULL;
    const pxf_status status = statistics->create(pass, &state, error);
    if (status == PXF_OK) {
        statistics->load(state, tally);
        statistics->gather(state, sweep, part);
        statistics->save(state, tally);
    }
    free(state);
    return status == PXF_OK ? pxf_check_interrupt(error) : status;
}

pxf_status pxf_step_merge(const pxf_steps *steps, size_t step, int64_t *tally, const int64_t *other, pxf_error *error) {
    const pxf_step_info *info = pxf_step_at(steps, step);
    if (!info || !info->sweeps || !tally || !other)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "step %zu has no statistics, or a tally is NULL", step);
    const pxf_pass *pass = &steps->list.steps[step].pass;
    pxf_statistics_of(pass)->merge(pass, tally, other);
    return PXF_OK;
}

pxf_status pxf_step_accumulate(const pxf_steps *steps, size_t step, const pxf_image *slab, int64_t z, void *totals,
                               const pxf_image *target, pxf_error *error) {
    const pxf_step_info *info = pxf_step_at(steps, step);
    if (!info || !info->total_bytes || !totals)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "step %zu cannot be accumulated, or `totals` is NULL", step);
    PXF_TRY(pxf_image_check(slab, "the slab", error));
    const pxf_pass *pass = &steps->list.steps[step].pass;
    if (z < 0 || slab->shape.batch > pass->source_depth - z)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the slab is not among the %" PRId64 " slices of the step's source",
                        pass->source_depth);
    const pxf_area area = pxf_whole_area(&slab->shape);
    const pxf_extent slices = {z, z + slab->shape.batch};
    PXF_TRY(check_part(steps, step, &info->source, area, slices, slab, "the slab", error));
    PXF_TRY(check_on_host(slab, "the slab", error));
    if (slices.end == pass->source_depth) {
        PXF_TRY(pxf_image_check_pair(slab, target, error));
        PXF_TRY(check_part(steps, step, &info->target, area, (pxf_extent){0, 1}, target, "the result", error));
        PXF_TRY(check_on_host(target, "the result", error));
    }
    pxf_accumulation_of(pass)->add(pass, slab, z, totals);
    if (slices.end == pass->source_depth)
        pxf_accumulation_of(pass)->finish(pass, totals, target);
    return pxf_check_interrupt(error);
}

/* The steps are those of a pipeline on the part alone. Only f32 has a sweep for its range. */
static pxf_status take_histogram_step(const pxf_steps *steps, pxf_part_step step, const pxf_image *part, int64_t *tally,
                                      size_t length, const pxf_image *result, pxf_error *error) {
    const pxf_step_info *info = pxf_step_at(steps, 0);
    if (steps->list.step_count != 1 || !info->sweeps || info->source.number != PXF_INPUT_BUFFER)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the stage must be one of stretch, equalize and, but for RGB, otsu");
    if (length < info->tally_length)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the tally has %zu entries, but needs %zu", length,
                        info->tally_length);
    if (step == PXF_PART_MAP)
        return pxf_step_run(steps, 0, &(pxf_region){0, 0, part->shape.width, part->shape.height}, part, NULL, tally,
                            result, error);
    const int32_t sweep = info->sweeps - (step == PXF_PART_COUNT ? 1 : 2);
    return sweep < 0 ? PXF_OK : pxf_step_gather(steps, 0, sweep, part, tally, error);
}

pxf_status pxf_histogram_part(const pxf_pipeline *stage, pxf_part_step step, const pxf_image *part, int64_t *tally,
                              size_t length, const pxf_image *result, pxf_error *error) {
    if (!stage || !tally || (unsigned)step > PXF_PART_MAP)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_histogram_part was given NULL or an unknown step");
    PXF_TRY(pxf_image_check(part, "the part", error));
    if (part->shape.batch != 1 || part->shape.has_alpha)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the part must be a single image without alpha");
    pxf_schedule *schedule;
    PXF_TRY(pxf_schedule_create(stage, &part->shape, NULL, true, &schedule, error));
    pxf_steps *steps;
    pxf_status status = create_steps(NULL, schedule, &steps, error);
    if (status == PXF_OK)
        status = take_histogram_step(steps, step, part, tally, length, result, error);
    pxf_steps_destroy(steps);
    pxf_schedule_destroy(schedule);
    return status;
}
