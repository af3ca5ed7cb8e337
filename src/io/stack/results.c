/* The pages and the axes that the results of a file's volumes have, where a stage may have changed their depth. */
#include "core/error.h"
#include "io/stack/directories.h"
#include "io/stack/volumes.h"

/* The volumes of one grid. */
typedef struct group_run {
    const pxf_page_group *first, *end;
    int64_t pages; /* of their results */
    bool is_resliced;
} group_run;

static group_run run_from(const pxf_volumes *volumes, const pxf_page_group *first) {
    group_run run = {.first = first, .end = first};
    for (; run.end < volumes->groups + volumes->count && run.end->grid == first->grid; run.end++) {
        run.pages += pxf_slice_count(run.end->result_depth);
        run.is_resliced |= run.end->result_depth != run.end->depth;
    }
    return run;
}

/* Among the results of its run. Pages that form no grid keep their order if they can, and else go volume by volume. */
static int64_t place_of(const group_run *run, const pxf_page_group *group, int64_t slice, int64_t listed) {
    const pxf_grid *grid = group->grid;
    if (!run->is_resliced)
        return group->taken[slice] - grid->first_page;
    if (pxf_axes_find(&grid->axes, 'Z') < 0)
        return listed;
    const int64_t stride = pxf_axes_stride(&grid->axes, 'Z'), volume = group - run->first;
    return (volume / stride * pxf_slice_count(group->result_depth) + slice) * stride + volume % stride;
}

static void list_run(const pxf_volumes *volumes, const group_run *run, pxf_results *results) {
    const int64_t start = results->count;
    for (const pxf_page_group *group = run->first; group < run->end; group++) {
        const int64_t volume = group - volumes->groups, depth = group->result_depth;
        results->first[volume] = results->count;
        for (int64_t slice = 0; slice < pxf_slice_count(depth); slice++, results->count++) {
            const int64_t place = start + place_of(run, group, slice, results->count - start);
            const int64_t source = group->pages[depth ? (2 * slice + 1) * group->depth / (2 * depth) : 0];
            results->pages[place] = (pxf_result_page){volume, slice, source, results->is_resliced ? place : source};
            results->sources[place] = source;
            results->places[results->count] = place;
        }
    }
}

pxf_status pxf_volumes_list_results(pxf_volumes *volumes, pxf_results *results, pxf_error *error) {
    *results = (pxf_results){0};
    const pxf_page_group *end = volumes->groups + volumes->count;
    int64_t count = 0;
    for (const pxf_page_group *group = volumes->groups; group < end; group++) {
        count += pxf_slice_count(group->result_depth);
        results->is_resliced |= group->result_depth != group->depth;
    }
    if (count > PXF_MAX_TIFF_PAGES)
        return pxf_fail(error, PXF_ERROR_FILE, "the result would have more than %d pages", PXF_MAX_TIFF_PAGES);
    results->pages = pxf_stack_allocate(&volumes->memory, count, sizeof *results->pages);
    results->sources = pxf_stack_allocate(&volumes->memory, count, sizeof *results->sources);
    results->places = pxf_stack_allocate(&volumes->memory, count, sizeof *results->places);
    results->first = pxf_stack_allocate(&volumes->memory, volumes->count, sizeof *results->first);
    PXF_TRY(pxf_stack_check(&volumes->memory, error));
    for (group_run run = {.end = volumes->groups}; run.end < end;) {
        run = run_from(volumes, run.end);
        list_run(volumes, &run, results);
    }
    return PXF_OK;
}

/* The slices are no longer the origin's planes, so what it says of each of those does not hold. The new ones cover the
 * same stretch of Z, and a projection has no step. */
static void reslice(pxf_stack *memory, pxf_grid *grid, const pxf_page_group *group, int64_t pages) {
    const int32_t z = pxf_axes_find(&grid->axes, 'Z');
    const int64_t old_pages = grid->pages;
    grid->pages = pages;
    grid->picked = grid->whole = false;
    if (z < 0) {
        pxf_axes_flatten(&grid->axes, pages);
        return;
    }
    pxf_axis *axis = &grid->axes.pages[z];
    const int64_t length = axis->length * pages / old_pages, step = pxf_grid_step(grid, z);
    int64_t *places = pxf_stack_allocate(memory, length, sizeof *places);
    for (int64_t i = 0; places && i < length; i++)
        places[i] = grid->places[z][0] + i * step;
    grid->places[z] = places;
    grid->slice_scale = group->result_depth ? (double)group->depth / (double)group->result_depth : 0;
    const double spacing = axis->spacing * grid->slice_scale;
    *axis = (pxf_axis){'Z', length, spacing, spacing > 0 ? axis->unit : NULL, NULL};
}

static pxf_grid *grid_of_one(pxf_volumes *volumes, const pxf_result_page *page) {
    const pxf_page_group *group = &volumes->groups[page->volume];
    pxf_grid *grid = pxf_grids_find(&volumes->memory, &volumes->reader->stack, &page->source, 1);
    if (!grid || group->result_depth == group->depth)
        return grid;
    const int32_t z = pxf_axes_find(&grid->axes, 'Z');
    grid->axes.pages[z].spacing = pxf_axes_get(&group->grid->axes, 'Z').spacing;
    reslice(&volumes->memory, grid, group, 1);
    grid->places[z] = NULL;
    return grid;
}

static pxf_grid *grids_of_all(pxf_volumes *volumes) {
    const pxf_page_group *end = volumes->groups + volumes->count;
    pxf_grid *grids = pxf_stack_allocate(&volumes->memory, end[-1].grid - volumes->groups->grid + 2, sizeof *grids);
    int64_t pages = 0;
    group_run run = {.end = volumes->groups};
    for (pxf_grid *grid = grids; grids && run.end < end; grid++, pages += run.pages) {
        run = run_from(volumes, run.end);
        *grid = *run.first->grid;
        grid->first_page = pages;
        if (run.is_resliced)
            reslice(&volumes->memory, grid, run.first, run.pages);
    }
    return grids;
}

pxf_grid *pxf_volumes_result_grids(pxf_volumes *volumes, const pxf_result_page *only) {
    pxf_grid *grids = only ? grid_of_one(volumes, only) : grids_of_all(volumes);
    return volumes->memory.failed ? NULL : grids;
}
