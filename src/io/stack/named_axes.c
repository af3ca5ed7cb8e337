/* Axes that the caller names, for a file that has none or has them wrong. */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "core/error.h"
#include "io/stack/series.h"

/* What may follow the axes of the pages. */
static bool is_end(const char *text) {
    return !*text || strcasecmp(text, "YX") == 0 || strcasecmp(text, "YXS") == 0;
}

static bool parse_axes(const char *text, pxf_named_axis axes[PXF_MAX_PAGE_AXES], int32_t *count) {
    for (; !is_end(text); text += *text == ',') {
        pxf_named_axis axis = {.name = (char)toupper((unsigned char)*text++)};
        bool is_new = strchr("TZCI", axis.name) && *count < PXF_MAX_PAGE_AXES;
        for (int32_t i = 0; i < *count; i++)
            is_new &= axes[i].name != axis.name;
        if (!is_new)
            return false;
        if (*text == '=' || isdigit((unsigned char)*text)) {
            char *end;
            const long long length = strtoll(text + (*text == '='), &end, 10);
            if (length < 1 || length > INT32_MAX)
                return false;
            axis.length = (int32_t)length;
            text = end;
        }
        axes[(*count)++] = axis;
    }
    return *count > 0;
}

pxf_status pxf_file_options_set_axes(pxf_file_options *options, const char *axes, pxf_error *error) {
    if (!options)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the file options are NULL");
    pxf_named_axis parsed[PXF_MAX_PAGE_AXES] = {0};
    int32_t count = 0;
    if (axes && !parse_axes(axes, parsed, &count))
        return pxf_fail(error, PXF_ERROR_ARGUMENT,
                        "axes are different letters of T, Z, C and I, the slowest first, with a length for all but "
                        "one, as in Z or Z,C=2; not '%s'",
                        axes);
    memcpy(options->axes, parsed, sizeof parsed);
    options->axis_count = count;
    return PXF_OK;
}

/* Lengths that were not given are those of the file's own axes, if that has as many. */
static void borrow_lengths(pxf_axes *axes, const pxf_axes *own) {
    int64_t lengths[PXF_MAX_PAGE_AXES] = {0};
    int32_t count = 0;
    for (int32_t i = 0; i < own->count; i++)
        if (own->pages[i].length > 1)
            lengths[count++] = own->pages[i].length;
    bool agree = count == axes->count;
    for (int32_t i = 0; agree && i < count; i++)
        agree = !axes->pages[i].length || axes->pages[i].length == lengths[i];
    for (int32_t i = 0; agree && i < count; i++)
        axes->pages[i].length = lengths[i];
}

static pxf_status find_lengths(pxf_axes *axes, int64_t pages, pxf_error *error) {
    pxf_axis *open = NULL;
    int64_t rest = pages;
    for (pxf_axis *axis = axes->pages; axis < axes->pages + axes->count; axis++) {
        if (!axis->length && open && pages > 1)
            return pxf_fail(error, PXF_ERROR_FILE,
                            "it does not say how its %" PRId64 " pages divide into %c and %c; give a length, as in "
                            "--axes %c,%c=2",
                            pages, open->name, axis->name, open->name, axis->name);
        if (!axis->length) {
            open = axis;
            axis->length = 1;
        }
        rest = rest % axis->length ? 0 : rest / axis->length;
    }
    if (open ? !rest : rest != 1)
        return pxf_fail(error, PXF_ERROR_FILE, "its %" PRId64 " pages do not fit the lengths of --axes", pages);
    if (open)
        open->length = rest;
    return PXF_OK;
}

/* Whether the pages are all the planes of one series, in their order. */
static bool is_one_series(const pxf_stack *stack, int64_t pages) {
    return stack->series_count == 1 && pxf_axes_pages(&stack->series->axes, "ITZC") == pages;
}

pxf_status pxf_stack_name_axes(pxf_reader *reader, pxf_error *error) {
    pxf_stack *stack = &reader->stack;
    if (stack->series_count && !is_one_series(stack, reader->page_count))
        return pxf_fail(error, PXF_ERROR_FILE,
                        "--axes is for a file of one stack, and its OME-XML describes several or a part of one");
    pxf_series *series = stack->series_count ? stack->series : pxf_stack_make_series(stack, stack->style);
    if (!series)
        return pxf_stack_check(stack, error);
    pxf_axes axes = {.count = reader->options.axis_count, .y = series->axes.y, .x = series->axes.x};
    for (int32_t i = 0; i < axes.count; i++)
        axes.pages[i] = (pxf_axis){.name = reader->options.axes[i].name, .length = reader->options.axes[i].length};
    borrow_lengths(&axes, &series->axes);
    PXF_TRY(find_lengths(&axes, reader->page_count, error));
    for (pxf_axis *axis = axes.pages; axis < axes.pages + axes.count; axis++)
        if (pxf_axes_get(&series->axes, axis->name).length == axis->length)
            *axis = pxf_axes_get(&series->axes, axis->name);
    if (pxf_axes_pages(&axes, "C") != pxf_axes_pages(&series->axes, "C"))
        series->channels = NULL;
    series->axes = axes;
    stack->axes_were_named = true;
    pxf_stack_settle(stack, reader->page_count);
    return pxf_stack_check(stack, error);
}
