/* Joining objects across seams, by union and find over their groups. */
#include "run/objects/seams.h"

#include <stdlib.h>

#include "core/error.h"

void pxf_seams_free(pxf_seams *seams) {
    free(seams->groups);
    free(seams->runs);
    *seams = (pxf_seams){0};
}

static bool make_room(void *array, int64_t *room, int64_t count, size_t item_bytes) {
    if (count <= *room)
        return true;
    const int64_t more = count + count / 4 + 64;
    if (count > UINT32_MAX || !pxf_grow_array(array, (size_t)*room, (size_t)more, item_bytes))
        return false;
    *room = more;
    return true;
}

pxf_status pxf_seams_reserve(pxf_seams *seams, int64_t groups, int64_t runs, pxf_error *error) {
    return make_room((void *)&seams->groups, &seams->group_room, seams->group_count + groups, sizeof *seams->groups) &&
                   make_room((void *)&seams->runs, &seams->run_room, seams->run_count + runs, sizeof *seams->runs)
               ? PXF_OK
               : pxf_fail_memory(error, "the objects along the seams");
}

static uint32_t find_root(pxf_object_group *groups, uint32_t group) {
    while (groups[group].parent != group)
        group = groups[group].parent = groups[groups[group].parent].parent;
    return group;
}

static void unite(pxf_object_group *groups, const pxf_seam_run *a, const pxf_seam_run *b) {
    const uint32_t one = find_root(groups, (uint32_t)a->group), other = find_root(groups, (uint32_t)b->group);
    groups[one].parent = groups[other].parent = one < other ? one : other;
}

static int compare(int64_t a, int64_t b) {
    return (a > b) - (a < b);
}

static int compare_runs(const void *one, const void *other) {
    const pxf_seam_run *a = one, *b = other;
    return a->row != b->row ? compare(a->row, b->row) : compare(a->first, b->first);
}

/* Joins each run to those that it touches in the row that is `distance` before its own. */
static void join_rows(pxf_seams *seams, int64_t distance, int32_t slack) {
    const pxf_seam_run *end = seams->runs + seams->run_count, *earliest = seams->runs;
    for (const pxf_seam_run *run = seams->runs; run < end; run++) {
        const int64_t row = run->row - distance;
        while (earliest < run && (earliest->row < row || (earliest->row == row && earliest->end + slack <= run->first)))
            earliest++;
        for (const pxf_seam_run *other = earliest; other < run && other->row == row && other->first < run->end + slack;
             other++)
            unite(seams->groups, run, other);
    }
}

void pxf_seams_join(pxf_seams *seams, const pxf_pass *pass) {
    if (!seams->run_count)
        return;
    qsort(seams->runs, (size_t)seams->run_count, sizeof *seams->runs, compare_runs);
    const int32_t diagonal = pass->objects.diagonal;
    join_rows(seams, 0, 1);
    join_rows(seams, 1, diagonal);
    for (int64_t y = -diagonal; pxf_pass_needs(pass).spans_slices && pass->depth > 1 && y <= diagonal; y++)
        join_rows(seams, pxf_row_number(pass, 0, 1, y), diagonal);
}

void pxf_seams_advance(pxf_seams *seams, const pxf_pass *pass, pxf_part_box last) {
    const int64_t per_slice = pxf_row_number(pass, 0, 1, 0), per_channel = pxf_row_number(pass, 1, 0, 0);
    int64_t kept = 0;
    for (int64_t i = 0; i < seams->run_count; i++) {
        const int64_t row = seams->runs[i].row % per_channel;
        if (row / per_slice == last.z.end - 1 && (pass->depth > 1 || row == last.y.end - 1))
            seams->runs[kept++] = seams->runs[i];
    }
    seams->run_count = kept;
}

/* A root comes before the groups that are joined to it. */
static void weigh(pxf_seams *seams) {
    pxf_object_group *groups = seams->groups;
    for (uint32_t i = 0; i < seams->group_count; i++)
        if (groups[i].parent != i)
            groups[find_root(groups, i)].value += groups[i].value;
    for (uint32_t i = 0; i < seams->group_count; i++)
        groups[i].value = groups[find_root(groups, i)].value;
}

/* As their first pixels are ordered in the whole image. */
static int compare_groups(const void *one, const void *other) {
    const pxf_object_group *a = *(pxf_object_group *const *)one, *b = *(pxf_object_group *const *)other;
    if (a->row != b->row)
        return compare(a->row, b->row);
    return a->left != b->left ? compare(a->left, b->left) : compare(a->label, b->label);
}

/* False if there are too many. */
static bool number(pxf_seams *seams, const pxf_pass *pass, pxf_object_group *const *ordered, uint32_t *counts) {
    const int64_t per_layer = pxf_rows_per_layer(pass), per_channel = pxf_row_number(pass, 1, 0, 0);
    int64_t count = 0;
    for (int64_t i = 0; i < seams->group_count && count <= UINT32_MAX; i++) {
        pxf_object_group *group = ordered[i];
        pxf_object_group *root = &seams->groups[find_root(seams->groups, (uint32_t)(group - seams->groups))];
        if (i && group->row / per_layer != ordered[i - 1]->row / per_layer)
            count = 0;
        if (!root->value) {
            root->value = count + 1;
            count += group->count;
        }
        group->value = root->value;
        if (counts)
            counts[group->row / per_channel] = (uint32_t)count;
    }
    return count <= UINT32_MAX;
}

pxf_status pxf_seams_decide(pxf_seams *seams, const pxf_pass *pass, uint32_t *counts, pxf_error *error) {
    free(seams->runs);
    seams->runs = NULL;
    seams->run_count = seams->run_room = 0;
    if (pass->objects.weight != PXF_WEIGH_NOTHING) {
        weigh(seams);
        return PXF_OK;
    }
    pxf_object_group **ordered = (pxf_object_group **)malloc((size_t)(seams->group_count + 1) * sizeof(void *));
    if (!ordered)
        return pxf_fail_memory(error, "the objects along the seams");
    for (int64_t i = 0; i < seams->group_count; i++)
        ordered[i] = &seams->groups[i];
    qsort((void *)ordered, (size_t)seams->group_count, sizeof(void *), compare_groups);
    const bool fit = number(seams, pass, ordered, counts);
    free((void *)ordered);
    return fit ? PXF_OK
               : pxf_fail(error, PXF_ERROR_PIPELINE, "%s: there are more objects than u32 can number", pass->stages);
}
