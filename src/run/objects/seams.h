/* Objects in an image that is in parts, with the result of one piece.
 *
 * Each part is labelled by itself, and tells of the objects that reach its seams. Those are joined across the seams,
 * which decides their numbers or their weights. Each part is then labelled again, and its labels are mapped. */
#ifndef PXF_RUN_OBJECTS_SEAMS_H
#define PXF_RUN_OBJECTS_SEAMS_H

#include "run/regions/piece.h"

/* Where a part lies in its image or volume. */
typedef struct pxf_part_box {
    pxf_extent x, y, z;
} pxf_part_box;

/* Rows are numbered through the slices and then the channels, with one left out after each slice and a slice's worth
 * after each channel. So a row's neighbours are at fixed distances, even at an edge. */
static inline int64_t pxf_row_number(const pxf_pass *pass, int64_t channel, int64_t z, int64_t y) {
    return (channel * (pass->depth + 1) + z) * (pass->filtered.height + 1) + y;
}

/* A layer is what an object stays within: a channel, or a slice of one if the pass takes slices alone. */
static inline int64_t pxf_rows_per_layer(const pxf_pass *pass) {
    return pxf_pass_needs(pass).spans_slices ? pxf_row_number(pass, 1, 0, 0) : pxf_row_number(pass, 0, 1, 0);
}

/* Objects of one part, with `count` labels from `label` on, whose first pixels are in one row. It is either one that
 * reaches a seam or, where objects are numbered, some that do not. */
typedef struct pxf_object_group {
    int64_t row;
    int64_t value; /* its weight in the part; once decided, that of the whole object, or the number of its first */
    uint32_t left; /* of the part */
    uint32_t label, count;
    uint32_t parent; /* an earlier group that it is joined to, or itself */
} pxf_object_group;

/* Pixels of one object along a seam. */
typedef struct pxf_seam_run {
    int64_t row;
    int32_t first, end;
    int64_t group;
} pxf_seam_run;

/* Of any number of parts. Start from {0}. */
typedef struct pxf_seams {
    pxf_object_group *groups; /* part by part, in the order of their layers and labels */
    pxf_seam_run *runs;
    int64_t group_count, run_count, group_room, run_room;
} pxf_seams;

void pxf_seams_free(pxf_seams *seams);
/* Makes room for so many more. */
pxf_status pxf_seams_reserve(pxf_seams *seams, int64_t groups, int64_t runs, pxf_error *error);
/* Joins the groups whose runs touch. */
void pxf_seams_join(pxf_seams *seams, const pxf_pass *pass);
/* After that, where the parts are strips or slabs that come in order: forgets the runs that none after `last` touches.
 */
void pxf_seams_advance(pxf_seams *seams, const pxf_pass *pass, pxf_part_box last);
/* Once all parts are joined: sets each group's value. `counts` is NULL, or gets the number of objects in each channel's
 * last layer. */
pxf_status pxf_seams_decide(pxf_seams *seams, const pxf_pass *pass, uint32_t *counts, pxf_error *error);

/* Labels the parts of one step's source, which are gapless host images. Start from its first two fields. It must not
 * move until it is released. */
typedef struct pxf_labeller {
    pxf_device *device;
    const pxf_step *step;
    pxf_piece piece;
    pxf_image labels; /* of the last part */
} pxf_labeller;

void pxf_labeller_release(pxf_labeller *labeller);
/* The most that it takes for a part of this shape. */
pxf_status pxf_labeller_bytes(pxf_labeller *labeller, const pxf_shape *part, int64_t *bytes, pxf_error *error);
/* Adds the part's groups and runs. */
pxf_status pxf_labeller_find_seams(pxf_labeller *labeller, pxf_part_box box, const pxf_image *part, pxf_seams *seams,
                                   pxf_error *error);
/* Makes the part's result, a gapless host image, from its groups as they were decided. */
pxf_status pxf_labeller_map(pxf_labeller *labeller, pxf_part_box box, const pxf_image *part,
                            const pxf_object_group *groups, int64_t group_count, const pxf_image *result,
                            pxf_error *error);

#endif
