/* Grouping a file's pages into volumes, and reading those. */
#include "io/stack/volumes.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"

static bool has_slices(const pxf_stack *stack, const pxf_series *series) {
    return pxf_axes_find(&series->axes, 'Z') >= 0 && (stack->axes_were_named || pxf_axes_pages(&series->axes, "Z") > 1);
}

bool pxf_stack_has_slices(const pxf_stack *stack) {
    bool has = false;
    for (int64_t i = 0; !has && i < stack->series_count; i++)
        has = has_slices(stack, &stack->series[i]);
    return has;
}

/* A page that is taken. Those of one volume have the same key. */
typedef struct keyed_page {
    int64_t key, place;
} keyed_page;

static int compare_keyed(const void *left, const void *right) {
    const keyed_page *a = left, *b = right;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : (a->place > b->place) - (a->place < b->place);
}

/* The index of the page that has the same position on every axis but Z, where it is first. */
static int64_t first_slice_of(const pxf_axes *axes, int64_t index) {
    const int64_t stride = pxf_axes_stride(axes, 'Z');
    return index - index / stride % pxf_axes_pages(axes, "Z") * stride;
}

/* The pages of a grid have its own order. Others have that of their series. */
static void sort_pages(const pxf_volumes *volumes, const pxf_grid *grid, keyed_page *keyed) {
    const bool is_grid = pxf_axes_find(&grid->axes, 'Z') >= 0;
    for (int64_t i = 0; i < grid->pages; i++) {
        const int64_t place = grid->first_page + i;
        const int64_t plane = pxf_stack_plane(&volumes->reader->stack, volumes->pages[place]).index;
        keyed[i] =
            (keyed_page){is_grid ? first_slice_of(&grid->axes, i) : first_slice_of(&grid->series->axes, plane), place};
    }
    qsort(keyed, (size_t)grid->pages, sizeof *keyed, compare_keyed);
}

static pxf_status group_pages(pxf_volumes *volumes, pxf_error *error) {
    pxf_stack *memory = &volumes->memory;
    const int64_t count = volumes->page_count;
    const pxf_grid *grid = pxf_grids_find(memory, &volumes->reader->stack, volumes->pages, count);
    keyed_page *keyed = pxf_stack_allocate(memory, count, sizeof *keyed);
    int64_t *pages = pxf_stack_allocate(memory, count, sizeof *pages);
    int64_t *taken = pxf_stack_allocate(memory, count, sizeof *taken);
    pxf_page_group *groups = pxf_stack_allocate(memory, count, sizeof *groups);
    if (!grid || !keyed || !pages || !taken || !groups)
        return pxf_fail_memory(error, "the list of pages");
    volumes->groups = groups;
    volumes->count = 0;
    for (; grid->pages; grid++) {
        const bool is_stack = has_slices(&volumes->reader->stack, grid->series);
        if (is_stack)
            sort_pages(volumes, grid, keyed);
        for (int64_t i = 0; i < grid->pages; i++, pages++, taken++) {
            *taken = is_stack ? keyed[i].place : grid->first_page + i;
            *pages = volumes->pages[*taken];
            if (!is_stack || !i || keyed[i].key != keyed[i - 1].key)
                groups[volumes->count++] = (pxf_page_group){.grid = grid, .pages = pages, .taken = taken};
            groups[volumes->count - 1].depth += is_stack;
            groups[volumes->count - 1].result_depth += is_stack;
        }
    }
    return PXF_OK;
}

pxf_status pxf_volumes_find(pxf_reader *reader, pxf_volumes **volumes, pxf_error *error) {
    pxf_volumes *made = *volumes = calloc(1, sizeof *made);
    pxf_status status =
        made ? pxf_file_options_pick_pages(&reader->options, reader->info.pages, &made->pages, &made->page_count, error)
             : pxf_fail_memory(error, "the list of pages");
    if (made && status == PXF_OK) {
        made->reader = reader;
        made->count = made->page_count;
        status = pxf_stack_has_slices(&reader->stack) ? group_pages(made, error) : PXF_OK;
    }
    if (status != PXF_OK)
        pxf_error_prefix(error, "%s: ", reader->name);
    return status;
}

void pxf_volumes_flatten(pxf_volumes *volumes) {
    volumes->groups = NULL;
    volumes->count = volumes->page_count;
}

void pxf_volumes_destroy(pxf_volumes *volumes) {
    if (!volumes)
        return;
    pxf_stack_free(&volumes->memory);
    free(volumes->pages);
    free(volumes->meaning);
    free(volumes);
}

int64_t pxf_volumes_count(const pxf_volumes *volumes) {
    return volumes ? volumes->count : 0;
}

void pxf_volumes_rewind(pxf_volumes *volumes) {
    volumes->next_slice = volumes->next_row = 0;
}

/* From the reader's first slice. The copy outlasts that page. */
static pxf_status describe_volume(pxf_volumes *volumes, pxf_error *error) {
    const pxf_page_group *group = &volumes->group;
    const pxf_file_info *info = &volumes->reader->info;
    pxf_meaning *meaning = volumes->meaning = pxf_meaning_copy(info->meaning);
    if (!meaning)
        return pxf_fail_memory(error, "the meaning of an image");
    volumes->volume = (pxf_volume){info->shape, meaning};
    volumes->volume.shape.batch = pxf_slice_count(group->depth);
    meaning->depth = group->depth;
    meaning->slice_pages = group->depth ? group->pages : NULL;
    meaning->axes = memcpy(volumes->axes, info->meaning->axes, (size_t)meaning->axis_count * sizeof(pxf_axis));
    for (pxf_axis *axis = volumes->axes; group->depth && axis < volumes->axes + meaning->axis_count; axis++) {
        if (axis->name == 'Z') {
            axis->spacing = pxf_axes_get(&group->grid->axes, 'Z').spacing;
            axis->unit = axis->spacing > 0 ? axis->unit : NULL;
        }
    }
    return pxf_shape_check(&volumes->volume.shape, "its volume", error);
}

pxf_status pxf_volumes_start(pxf_volumes *volumes, int64_t index, const pxf_volume **volume, pxf_error *error) {
    if (!volumes || !volume || index < 0 || index >= volumes->count)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "there is no volume %" PRId64 ", or no place for it", index);
    *volume = NULL;
    free(volumes->meaning);
    volumes->meaning = NULL;
    volumes->group = volumes->groups ? volumes->groups[index] : (pxf_page_group){.pages = &volumes->pages[index]};
    pxf_volumes_rewind(volumes);
    PXF_TRY(pxf_reader_start_page(volumes->reader, volumes->group.pages[0], error));
    PXF_TRY(pxf_reader_blame(volumes->reader, describe_volume(volumes, error), error));
    *volume = &volumes->volume;
    return PXF_OK;
}

/* A table that only shows measured values may differ, since ImageJ gives one to the first page alone. */
static pxf_status check_slice(const pxf_volumes *volumes, pxf_error *error) {
    const pxf_file_info *info = &volumes->reader->info;
    pxf_shape shape = info->shape;
    pxf_meaning own = *info->meaning;
    shape.batch = volumes->volume.shape.batch;
    own.depth = volumes->meaning->depth;
    if (!own.classes) {
        own.palette = volumes->meaning->palette;
        own.palette_size = volumes->meaning->palette_size;
    }
    if (pxf_shape_equal(&shape, &volumes->volume.shape) && pxf_meaning_equal(&own, volumes->meaning))
        return PXF_OK;
    return pxf_fail(error, PXF_ERROR_FILE,
                    "it differs from page %" PRId64 " in size, type or palette, so they are no slices of one volume; "
                    "--axes I takes each page by itself",
                    volumes->group.pages[0]);
}

static pxf_status read_slice(pxf_volumes *volumes, const pxf_image *rows, pxf_error *error) {
    pxf_reader *reader = volumes->reader;
    if (!volumes->next_row) {
        PXF_TRY(pxf_reader_start_page(reader, volumes->group.pages[volumes->next_slice], error));
        PXF_TRY(pxf_reader_blame(reader, volumes->next_slice ? check_slice(volumes, error) : PXF_OK, error));
    }
    PXF_TRY(pxf_reader_read(reader, rows, error));
    volumes->next_row = reader->next_row < reader->info.shape.height ? reader->next_row : 0;
    volumes->next_slice += !volumes->next_row;
    return PXF_OK;
}

pxf_status pxf_volumes_read(pxf_volumes *volumes, const pxf_image *image, pxf_error *error) {
    if (!volumes || !volumes->meaning)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_volumes_read: no volume has been started");
    PXF_TRY(pxf_image_check(image, "the image to read into", error));
    const pxf_shape *whole = &volumes->volume.shape;
    if (image->shape.batch > whole->batch - volumes->next_slice ||
        (image->shape.batch > 1 && image->shape.height != whole->height))
        return pxf_fail(error, PXF_ERROR_ARGUMENT,
                        "the image to read into must be rows of one slice, or at most the %" PRId64 " that are left",
                        whole->batch - volumes->next_slice);
    for (int64_t i = 0; i < image->shape.batch; i++) {
        const pxf_image slice = pxf_slice_of(image, i);
        PXF_TRY(read_slice(volumes, &slice, error));
    }
    return PXF_OK;
}
