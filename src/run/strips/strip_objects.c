#include "run/strips/strip_objects.h"

#include <stdlib.h>

#include "core/error.h"

enum {
    /* One run of an object is reckoned for so many samples of a seam, and in a slice one object for so many runs. */
    SAMPLES_PER_RUN = 32,
    RUNS_PER_OBJECT = 16,
    /* Three faces are at hand at a time, and sorting copies them. */
    FACES_HELD = 6
};

static int64_t row_count(const pxf_sweeper *sweeper, const pxf_step *step) {
    return pxf_all_rows(sweeper, step->source).end;
}

pxf_extent pxf_whole_parts(const pxf_sweeper *sweeper, const pxf_step *step, pxf_extent wanted) {
    return (pxf_extent){wanted.first - wanted.first % sweeper->part_rows,
                        pxf_min(pxf_round_up(wanted.end, sweeper->part_rows), row_count(sweeper, step))};
}

pxf_status pxf_add_part_bytes(const pxf_sweeper *sweeper, const pxf_step *step, int64_t *bytes, pxf_error *error) {
    const pxf_shape part = pxf_shape_of_rows(sweeper, sweeper->plan.buffers[step->source].shape,
                                             pxf_min(sweeper->part_rows, row_count(sweeper, step)));
    pxf_labeller labeller = {.device = sweeper->device, .step = step};
    int64_t own = 0;
    const pxf_status status = pxf_labeller_bytes(&labeller, &part, &own, error);
    *bytes += own;
    pxf_labeller_release(&labeller);
    return status;
}

int64_t pxf_seam_bytes(const pxf_sweeper *sweeper, const pxf_step *step) {
    const int64_t seams = (row_count(sweeper, step) - 1) / sweeper->part_rows;
    const int64_t runs = seams ? pxf_buffer_row_bytes(sweeper, step->source) / SAMPLES_PER_RUN : 0;
    const int64_t groups = 2 * seams * runs / (sweeper->by_slices ? RUNS_PER_OBJECT : 1) +
                           step->pass.filtered.height * step->pass.filtered.batch;
    return groups * (int64_t)(sizeof(pxf_object_group) + sizeof(void *)) +
           FACES_HELD * runs * (int64_t)sizeof(pxf_seam_run);
}

static pxf_part_box box_of(const pxf_sweeper *sweeper, const pxf_step *step, pxf_extent rows) {
    const pxf_area all = pxf_whole_area(&step->pass.filtered);
    return sweeper->by_slices ? (pxf_part_box){all.x, all.y, rows} : (pxf_part_box){all.x, rows, {0, 1}};
}

pxf_status pxf_join_part(const pxf_sweeper *sweeper, const pxf_step *step, pxf_strip_objects *objects, pxf_extent rows,
                         const pxf_image *part, pxf_error *error) {
    if (!objects->first_groups) {
        objects->labeller = (pxf_labeller){.device = sweeper->device, .step = step};
        objects->first_groups = calloc((size_t)(row_count(sweeper, step) / sweeper->part_rows + 2), sizeof(int64_t));
    }
    if (!objects->first_groups)
        return pxf_fail_memory(error, "the objects along the seams");
    const pxf_part_box box = box_of(sweeper, step, rows);
    PXF_TRY(pxf_labeller_find_seams(&objects->labeller, box, part, &objects->seams, error));
    objects->first_groups[rows.first / sweeper->part_rows + 1] = objects->seams.group_count;
    pxf_seams_join(&objects->seams, &step->pass);
    pxf_seams_advance(&objects->seams, &step->pass, box);
    return rows.end < row_count(sweeper, step) ? PXF_OK
                                               : pxf_seams_decide(&objects->seams, &step->pass, objects->counts, error);
}

pxf_status pxf_map_parts(const pxf_sweeper *sweeper, const pxf_step *step, pxf_strip_objects *objects, pxf_extent rows,
                         pxf_image from, pxf_image to, pxf_error *error) {
    for (int64_t first = rows.first; first < rows.end; first += sweeper->part_rows) {
        const pxf_extent own = {first, pxf_min(first + sweeper->part_rows, rows.end)};
        const pxf_image part = pxf_image_rows(sweeper, from, rows.first, own);
        const pxf_image result = pxf_image_rows(sweeper, to, rows.first, own);
        const int64_t *groups = &objects->first_groups[first / sweeper->part_rows];
        const int64_t count = groups[1] - groups[0];
        PXF_TRY(pxf_labeller_map(&objects->labeller, box_of(sweeper, step, own), &part,
                                 count ? objects->seams.groups + groups[0] : NULL, count, &result, error));
    }
    return PXF_OK;
}

void pxf_strip_objects_free(pxf_strip_objects *objects) {
    pxf_labeller_release(&objects->labeller);
    pxf_seams_free(&objects->seams);
    free(objects->first_groups);
}
