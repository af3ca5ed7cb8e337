/* A stack's memory, and the axes that a reader gives its pages. */
#include <math.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/number.h"
#include "io/stack/descriptions.h"
#include "io/upright.h"

typedef struct pxf_stack_block {
    struct pxf_stack_block *next;
    max_align_t items[];
} pxf_stack_block;

void pxf_stack_free(pxf_stack *stack) {
    for (pxf_stack_block *block = stack->blocks, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    pxf_xml_free(stack->ome);
    pxf_bytes_free(&stack->parts);
    *stack = (pxf_stack){0};
}

void *pxf_stack_allocate(pxf_stack *stack, int64_t count, size_t size) {
    pxf_stack_block *block = calloc(1, sizeof *block + (size_t)count * size);
    stack->failed |= !block;
    if (!block)
        return NULL;
    block->next = stack->blocks;
    stack->blocks = block;
    return block->items;
}

const char *pxf_stack_recode(pxf_stack *stack, const char *from, const char *to, const void *text, size_t *bytes) {
    pxf_bytes recoded = {0};
    const bool is_text = *bytes && pxf_bytes_append_recoded(&recoded, text, *bytes, from, to);
    char *copy = is_text ? pxf_stack_allocate(stack, (int64_t)recoded.size + 1, 1) : NULL;
    stack->failed |= recoded.failed;
    *bytes = copy ? recoded.size : 0;
    const char *result = copy ? memcpy(copy, recoded.data, recoded.size) : "";
    pxf_bytes_free(&recoded);
    return result;
}

pxf_status pxf_stack_check(const pxf_stack *stack, pxf_error *error) {
    return stack->failed || stack->parts.failed ? pxf_fail_memory(error, "the stack's description") : PXF_OK;
}

double pxf_stack_number(const char *text, double otherwise) {
    double number;
    return text && pxf_number_parse(text, strlen(text), &number) ? number : otherwise;
}

pxf_stack_style pxf_description_style(const char *text) {
    if (pxf_starts_with_any(text, "ImageJ= SCIFIO="))
        return PXF_STACK_IMAGEJ;
    if (text[0] == '{' && strstr(text, "\"shape\":"))
        return PXF_STACK_SHAPED;
    const bool is_ome = strstr(text, "openmicroscopy.org/") && (strstr(text, "<OME") || strstr(text, ":OME"));
    return is_ome || strstr(text, "</OME>") ? PXF_STACK_OME : PXF_STACK_PLAIN;
}

pxf_series *pxf_stack_make_series(pxf_stack *stack, pxf_stack_style style) {
    stack->style = style;
    stack->series = pxf_stack_allocate(stack, 1, sizeof *stack->series);
    stack->series_count = stack->series != NULL;
    return stack->series;
}

pxf_plane pxf_stack_plane(const pxf_stack *stack, int64_t page) {
    return stack->planes ? stack->planes[page] : (pxf_plane){.index = page};
}

void pxf_stack_settle(pxf_stack *stack, int64_t pages) {
    if (!stack->series_count || stack->failed)
        return;
    if (!stack->planes && pxf_axes_pages(&stack->series->axes, "ITZC") != pages) {
        pxf_axes_flatten(&stack->series->axes, pages);
        stack->series->channels = NULL;
    }
    const pxf_grid *first = pxf_grids_find(stack, stack, NULL, pages);
    stack->series_alike = true;
    for (const pxf_grid *grid = first; grid && grid->pages; grid++) {
        stack->series[grid->series - stack->series].held = grid->axes;
        stack->series_alike &= pxf_axes_alike(&grid->axes, &first->axes);
    }
}

static const pxf_series *series_of_page(const pxf_reader *reader) {
    const pxf_stack *stack = &reader->stack;
    return stack->series_count ? &stack->series[pxf_stack_plane(stack, reader->page).series] : NULL;
}

static void add_axis(pxf_stack *stack, pxf_axis axis) {
    if (axis.length > 1)
        stack->axes[stack->axis_count++] = axis;
}

static void take_significant_bits(pxf_page *page, int32_t bits) {
    if (bits > 0 && bits < page->stored_bits && pxf_is_scaled_type(page->stored.type) && !page->meaning.palette)
        page->meaning.white = ldexp(1, bits) - 1;
}

pxf_status pxf_stack_describe_page(pxf_reader *reader, pxf_error *error) {
    pxf_stack *stack = &reader->stack;
    pxf_metadata *metadata = &reader->found.metadata;
    if (reader->options.axis_count && !stack->axes_were_named)
        PXF_TRY(pxf_stack_name_axes(reader, error));
    const pxf_series *series = series_of_page(reader);
    static const pxf_axes none;
    const pxf_axes *held = series ? &series->held : &none, *shown = stack->series_alike ? held : &none;
    stack->axis_count = 0;
    add_axis(stack, (pxf_axis){.name = 'I', .length = reader->page_count / pxf_axes_pages(shown, "ITZC")});
    for (int32_t i = 0; i < shown->count; i++)
        add_axis(stack, shown->pages[i]);
    const bool turned = pxf_orientation_transposes(metadata->orientation);
    const pxf_axis *y = turned ? &held->x : &held->y, *x = turned ? &held->y : &held->x;
    stack->axes[stack->axis_count++] = (pxf_axis){'Y', reader->info.shape.height, y->spacing, y->unit, NULL};
    stack->axes[stack->axis_count++] = (pxf_axis){'X', reader->info.shape.width, x->spacing, x->unit, NULL};
    if (!series)
        return PXF_OK;

    const pxf_tag *description = pxf_tags_find(&metadata->tags, PXF_TAG_DESCRIPTION);
    if (description && pxf_description_style(description->values) != PXF_STACK_PLAIN)
        pxf_tags_remove(&metadata->tags, PXF_TAG_DESCRIPTION);
    take_significant_bits(&reader->found, series->significant_bits);
    pxf_resolution_from_spacing(y, x, &metadata->resolution);
    reader->info.dpi_x = metadata->resolution.per_inch ? metadata->resolution.x : 0;
    reader->info.dpi_y = metadata->resolution.per_inch ? metadata->resolution.y : 0;
    return pxf_stack_check(stack, error);
}

const char *const *pxf_stack_channel_names(const pxf_reader *reader, int64_t *count) {
    const pxf_series *series = series_of_page(reader);
    const pxf_axis channels = series ? pxf_axes_get(&series->held, 'C') : (pxf_axis){0};
    *count = channels.labels ? channels.length : 0;
    return channels.labels;
}
