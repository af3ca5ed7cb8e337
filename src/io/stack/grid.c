/* Axes, and those that some of a series' planes have by themselves. */
#include <math.h>
#include <string.h>

#include "io/stack/series.h"

int32_t pxf_axes_find(const pxf_axes *axes, char name) {
    int32_t place = axes->count - 1;
    while (place >= 0 && axes->pages[place].name != name)
        place--;
    return place;
}

pxf_axis pxf_axes_get(const pxf_axes *axes, char name) {
    const int32_t place = pxf_axes_find(axes, name);
    return place < 0 ? (pxf_axis){.name = name, .length = 1} : axes->pages[place];
}

int64_t pxf_axes_pages(const pxf_axes *axes, const char *names) {
    int64_t pages = 1;
    for (int32_t i = 0; i < axes->count; i++)
        pages *= strchr(names, axes->pages[i].name) ? axes->pages[i].length : 1;
    return pages;
}

int64_t pxf_axes_stride(const pxf_axes *axes, char name) {
    int64_t stride = 1;
    for (int32_t i = pxf_axes_find(axes, name) + 1; i < axes->count; i++)
        stride *= axes->pages[i].length;
    return stride;
}

static int32_t next_long_axis(const pxf_axes *axes, int32_t place) {
    while (place < axes->count && axes->pages[place].length == 1)
        place++;
    return place;
}

bool pxf_axes_alike(const pxf_axes *a, const pxf_axes *b) {
    for (int32_t i = 0, j = 0;; i++, j++) {
        i = next_long_axis(a, i);
        j = next_long_axis(b, j);
        if (i == a->count || j == b->count)
            return i == a->count && j == b->count;
        if (a->pages[i].name != b->pages[j].name || a->pages[i].length != b->pages[j].length)
            return false;
    }
}

void pxf_axes_flatten(pxf_axes *axes, int64_t pages) {
    axes->pages[0] = (pxf_axis){.name = 'I', .length = pages};
    axes->count = 1;
}

int64_t pxf_grid_channel(const pxf_grid *grid, int64_t channel) {
    const int32_t axis = pxf_axes_find(&grid->axes, 'C');
    if (axis >= 0)
        return grid->places[axis] ? grid->places[axis][channel] : -1;
    return grid->series && pxf_axes_pages(&grid->series->axes, "C") == 1 ? 0 : -1;
}

int64_t pxf_grid_step(const pxf_grid *grid, int32_t axis) {
    const int64_t *places = grid->places[axis], length = grid->axes.pages[axis].length;
    for (int64_t i = 2; i < length; i++)
        if (places[i] - places[i - 1] != places[1] - places[0])
            return 0;
    return length > 1 ? places[1] - places[0] : 1;
}

/* Takes each axis' places from the pages that differ from the first on that axis alone. False unless all pages are
 * those of the grid that the places span, in its order. */
static bool find_places(pxf_stack *stack, pxf_grid *grid, const int64_t *planes) {
    const pxf_axes *own = &grid->series->axes;
    int64_t plane_stride = 1, page_stride = 1;
    for (int32_t axis = own->count; axis--;) {
        const int64_t own_length = own->pages[axis].length, span = plane_stride * own_length;
        int64_t length = 1;
        while (length < own_length && length * page_stride < grid->pages &&
               planes[length * page_stride] / span == planes[0] / span)
            length++;
        int64_t *places = pxf_stack_allocate(stack, length, sizeof *places);
        if (!places || grid->pages % (length * page_stride))
            return false;
        for (int64_t i = 0; i < length; i++)
            places[i] = planes[i * page_stride] / plane_stride % own_length;
        for (int64_t page = 0; page < grid->pages; page++)
            if (planes[page] / plane_stride % own_length != places[page / page_stride % length])
                return false;
        grid->places[axis] = places;
        grid->axes.pages[axis].length = length;
        page_stride *= length;
        plane_stride = span;
    }
    return page_stride == grid->pages;
}

static void narrow_axis(pxf_stack *stack, pxf_grid *grid, int32_t place) {
    pxf_axis *axis = &grid->axes.pages[place];
    const int64_t step = pxf_grid_step(grid, place);
    grid->whole &= step == 1 && axis->length == grid->series->axes.pages[place].length;
    axis->spacing *= fabs((double)step);
    axis->unit = axis->spacing > 0 ? axis->unit : NULL;
    const char **labels = axis->labels ? pxf_stack_allocate(stack, axis->length, sizeof *labels) : NULL;
    for (int64_t i = 0; labels && i < axis->length; i++)
        labels[i] = axis->labels[grid->places[place][i]];
    axis->labels = labels;
}

static void find_axes(pxf_stack *stack, pxf_grid *grid, const int64_t *planes) {
    grid->axes = grid->series->axes;
    grid->picked = true;
    grid->whole = find_places(stack, grid, planes);
    if (!grid->whole) {
        memset(grid->places, 0, sizeof grid->places);
        pxf_axes_flatten(&grid->axes, grid->pages);
        return;
    }
    for (int32_t axis = 0; axis < grid->axes.count; axis++)
        narrow_axis(stack, grid, axis);
}

pxf_grid *pxf_grids_find(pxf_stack *stack, const pxf_stack *from, const int64_t *pages, int64_t count) {
    int64_t runs = 0, last = -1, *planes = pxf_stack_allocate(stack, count, sizeof *planes);
    for (int64_t i = 0; planes && i < count; i++) {
        const pxf_plane plane = pxf_stack_plane(from, pages ? pages[i] : i);
        planes[i] = plane.index;
        runs += plane.series != last;
        last = plane.series;
    }
    pxf_grid *grids = planes ? pxf_stack_allocate(stack, runs + 1, sizeof *grids) : NULL, *grid = grids;
    for (int64_t i = 0; grids && i < count; i++) {
        const pxf_series *series = &from->series[pxf_stack_plane(from, pages ? pages[i] : i).series];
        if (series != grid->series) {
            grid += i > 0;
            *grid = (pxf_grid){.series = series, .first_page = i};
        }
        grid->pages++;
    }
    for (int64_t i = 0; grids && i < runs; i++)
        find_axes(stack, &grids[i], planes + grids[i].first_page);
    return stack->failed ? NULL : grids;
}

const int64_t *pxf_grid_reorder(pxf_stack *stack, pxf_grid *grid, const char *names) {
    const pxf_grid old = *grid;
    int64_t old_strides[PXF_MAX_PAGE_AXES] = {0}, strides[PXF_MAX_PAGE_AXES] = {0}, stride = 1;
    for (int32_t axis = old.axes.count - 1; axis >= 0; axis--) {
        old_strides[axis] = stride;
        stride *= old.axes.pages[axis].length;
    }
    int32_t next = 0;
    for (size_t rank = 0; rank <= strlen(names); rank++)
        for (int32_t axis = 0; axis < old.axes.count; axis++)
            if (strcspn(names, (char[]){old.axes.pages[axis].name, 0}) == rank) {
                grid->axes.pages[next] = old.axes.pages[axis];
                grid->places[next] = old.places[axis];
                strides[next++] = old_strides[axis];
            }
    int64_t *order = pxf_stack_allocate(stack, grid->pages, sizeof *order);
    for (int64_t page = 0; order && page < grid->pages; page++) {
        int64_t rest = page;
        for (int32_t axis = next - 1; axis >= 0; axis--) {
            order[page] += rest % grid->axes.pages[axis].length * strides[axis];
            rest /= grid->axes.pages[axis].length;
        }
    }
    return order;
}
