/* The public calls on a step that depends on objects. A part's seams, and its outcome, are a header and then its groups
 * and its runs. They come back from the caller, so they are checked. */
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "run/objects/seams.h"
#include "run/regions/parts.h"

typedef struct header {
    pxf_part_box box;
    int64_t group_count, run_count;
} header;

static pxf_status find_step(const pxf_steps *steps, size_t index, const pxf_step **step, pxf_error *error) {
    const pxf_step_info *info = pxf_step_at(steps, index);
    if (!info || info->dependence != PXF_ON_OBJECTS)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "there is no step %zu that depends on objects", index);
    *step = &steps->list.steps[index];
    return PXF_OK;
}

static bool is_within(pxf_extent extent, int64_t length) {
    return extent.first >= 0 && extent.first < extent.end && extent.end <= length;
}

static bool is_inside(const pxf_part_box *box, const pxf_shape *whole) {
    return is_within(box->x, whole->width) && is_within(box->y, whole->height) && is_within(box->z, whole->batch);
}

static pxf_status check_part(const pxf_image *part, const pxf_step_image *whole, const pxf_part_box *box,
                             const char *role, pxf_error *error) {
    PXF_TRY(pxf_image_check(part, role, error));
    const pxf_shape shape = pxf_shape_of_part(whole->shape, (pxf_area){box->x, box->y}, box->z);
    if (!is_inside(box, &whole->shape) || !pxf_shape_equal(&part->shape, &shape))
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "%s (%s) is not that part of the step's (%s)", role,
                        pxf_shape_describe(&part->shape).chars, pxf_shape_describe(&whole->shape).chars);
    if (part->memory != PXF_MEMORY_HOST || !pxf_image_gapless(part))
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "%s must be a gapless host image", role);
    return PXF_OK;
}

static pxf_status pack(header head, const pxf_seams *seams, int64_t first_group, pxf_blob *blob, pxf_error *error) {
    const size_t group_bytes = (size_t)head.group_count * sizeof(pxf_object_group);
    const size_t run_bytes = (size_t)head.run_count * sizeof(pxf_seam_run);
    char *bytes = malloc(sizeof head + group_bytes + run_bytes);
    if (!bytes)
        return pxf_fail_memory(error, "the objects along the seams");
    *blob = (pxf_blob){memcpy(bytes, &head, sizeof head), sizeof head + group_bytes + run_bytes};
    if (group_bytes)
        memcpy(bytes + sizeof head, seams->groups + first_group, group_bytes);
    if (run_bytes)
        memcpy(bytes + sizeof head + group_bytes, seams->runs, run_bytes);
    return PXF_OK;
}

static pxf_status fail_foreign(pxf_error *error) {
    return pxf_fail(error, PXF_ERROR_ARGUMENT, "the seams or the outcome did not come from this step");
}

static bool is_row(const pxf_pass *pass, int64_t row) {
    return row >= 0 && row < pxf_row_number(pass, pass->filtered.channels, 0, 0);
}

/* Adds its groups, each joined to none, and its runs. */
static pxf_status unpack(const pxf_blob *blob, const pxf_pass *pass, header *head, pxf_seams *seams, pxf_error *error) {
    if (!blob->bytes || blob->size < sizeof *head)
        return fail_foreign(error);
    memcpy(head, blob->bytes, sizeof *head);
    const uint64_t groups = (uint64_t)head->group_count, runs = (uint64_t)head->run_count;
    if (!is_inside(&head->box, &pass->filtered) || groups > blob->size || runs > blob->size ||
        blob->size != sizeof *head + groups * sizeof(pxf_object_group) + runs * sizeof(pxf_seam_run))
        return fail_foreign(error);
    PXF_TRY(pxf_seams_reserve(seams, head->group_count, head->run_count, error));
    const char *at = (const char *)blob->bytes + sizeof *head;
    const int64_t first = seams->group_count;
    for (uint64_t i = 0; i < groups; i++, at += sizeof(pxf_object_group)) {
        pxf_object_group *group = memcpy(&seams->groups[seams->group_count], at, sizeof *group);
        group->parent = (uint32_t)seams->group_count++;
        if (!is_row(pass, group->row) || group->value < 0 || group->value > UINT32_MAX)
            return fail_foreign(error);
    }
    for (uint64_t i = 0; i < runs; i++, at += sizeof(pxf_seam_run)) {
        pxf_seam_run *run = memcpy(&seams->runs[seams->run_count++], at, sizeof *run);
        if (!is_row(pass, run->row) || run->end > pass->filtered.width || (uint64_t)run->group >= groups)
            return fail_foreign(error);
        run->group += first;
    }
    return PXF_OK;
}

pxf_status pxf_step_find_seams(const pxf_steps *steps, size_t index, const pxf_image *part, int64_t x, int64_t y,
                               int64_t z, pxf_blob *found, pxf_error *error) {
    const pxf_step *step;
    PXF_TRY(find_step(steps, index, &step, error));
    PXF_TRY(pxf_image_check(part, "the part", error));
    if (!found || pxf_max(x, pxf_max(y, z)) > PXF_MAX_SIDE || pxf_min(x, pxf_min(y, z)) < 0)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the part lies outside the step's source, or `seams` is NULL");
    const pxf_part_box box = {{x, x + part->shape.width}, {y, y + part->shape.height}, {z, z + part->shape.batch}};
    PXF_TRY(check_part(part, &steps->infos[index].source, &box, "the part", error));
    pxf_labeller labeller = {.device = steps->device, .step = step};
    pxf_seams seams = {0};
    pxf_status status = pxf_labeller_find_seams(&labeller, box, part, &seams, error);
    if (status == PXF_OK)
        status = pack((header){box, seams.group_count, seams.run_count}, &seams, 0, found, error);
    pxf_labeller_release(&labeller);
    pxf_seams_free(&seams);
    return status;
}

static pxf_status join(const pxf_pass *pass, const pxf_blob *found, size_t count, pxf_seams *seams, pxf_blob *outcomes,
                       pxf_error *error) {
    header head;
    int64_t left = pass->filtered.width * pass->filtered.height * pass->filtered.batch;
    for (size_t i = 0; i < count && left >= 0; i++) {
        PXF_TRY(unpack(&found[i], pass, &head, seams, error));
        left -= pxf_extent_length(head.box.x) * pxf_extent_length(head.box.y) * pxf_extent_length(head.box.z);
    }
    if (left)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the parts must cover the step's source, each pixel once");
    pxf_seams_join(seams, pass);
    PXF_TRY(pxf_seams_decide(seams, pass, NULL, error));
    int64_t first_group = 0;
    for (size_t i = 0; i < count; i++, first_group += head.group_count) {
        memcpy(&head, found[i].bytes, sizeof head);
        head.run_count = 0;
        PXF_TRY(pack(head, seams, first_group, &outcomes[i], error));
    }
    return PXF_OK;
}

pxf_status pxf_step_join_seams(const pxf_steps *steps, size_t index, const pxf_blob *found, size_t count,
                               pxf_blob *outcomes, pxf_error *error) {
    const pxf_step *step;
    PXF_TRY(find_step(steps, index, &step, error));
    if (!found || !outcomes)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_step_join_seams: `seams` or `outcomes` is NULL");
    memset(outcomes, 0, count * sizeof *outcomes);
    pxf_seams seams = {0};
    const pxf_status status = join(&step->pass, found, count, &seams, outcomes, error);
    pxf_seams_free(&seams);
    for (size_t i = 0; status != PXF_OK && i < count; i++) {
        free(outcomes[i].bytes);
        outcomes[i] = (pxf_blob){0};
    }
    return status;
}

pxf_status pxf_step_map_objects(const pxf_steps *steps, size_t index, const pxf_blob *outcome, const pxf_image *part,
                                const pxf_image *target, pxf_error *error) {
    const pxf_step *step;
    PXF_TRY(find_step(steps, index, &step, error));
    PXF_TRY(pxf_image_check_pair(part, target, error));
    header head;
    pxf_labeller labeller = {.device = steps->device, .step = step};
    pxf_seams seams = {0};
    pxf_status status = outcome ? unpack(outcome, &step->pass, &head, &seams, error) : fail_foreign(error);
    if (status == PXF_OK)
        status = check_part(part, &steps->infos[index].source, &head.box, "the part", error);
    if (status == PXF_OK)
        status = check_part(target, &steps->infos[index].target, &head.box, "the result", error);
    if (status == PXF_OK)
        status = pxf_labeller_map(&labeller, head.box, part, seams.groups, seams.group_count, target, error);
    pxf_labeller_release(&labeller);
    pxf_seams_free(&seams);
    return status;
}
