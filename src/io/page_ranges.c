/* Lists of pages, such as "0,2-4". */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "io/options.h"

/* Moves `*text` past the number and the spaces around it. -1 if there is none, or it is too large. */
static int32_t take_number(const char **text) {
    *text += strspn(*text, " ");
    if (**text < '0' || **text > '9')
        return -1;
    char *end;
    const long long number = strtoll(*text, &end, 10);
    *text = end + strspn(end, " ");
    return number < INT32_MAX ? (int32_t)number : -1;
}

static bool take_range(const char **text, pxf_page_range *range) {
    range->first = range->last = take_number(text);
    if (**text == '-') {
        ++*text;
        range->last = !**text || **text == ',' ? INT32_MAX : take_number(text);
    }
    return range->first >= 0 && range->last >= range->first && (!**text || **text == ',');
}

pxf_status pxf_file_options_set_pages(pxf_file_options *options, const char *pages, pxf_error *error) {
    if (!options)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the file options are NULL");
    pxf_page_range ranges[PXF_MAX_PAGE_RANGES] = {0};
    int32_t count = 0;
    for (const char *rest = pages; rest; rest = *rest ? rest + 1 : NULL, count++) {
        if (count == PXF_MAX_PAGE_RANGES)
            return pxf_fail(error, PXF_ERROR_ARGUMENT, "a list of pages has at most %d parts", PXF_MAX_PAGE_RANGES);
        if (!take_range(&rest, &ranges[count]))
            return pxf_fail(error, PXF_ERROR_ARGUMENT,
                            "pages are counted from 0 and listed as in 0,2-4 or 10-, not as '%s'", pages);
        for (int32_t i = 0; i < count; i++)
            if (ranges[i].first <= ranges[count].last && ranges[count].first <= ranges[i].last)
                return pxf_fail(error, PXF_ERROR_ARGUMENT, "the list of pages '%s' names a page twice", pages);
    }
    memcpy(options->page_ranges, ranges, sizeof ranges);
    options->page_range_count = count;
    return PXF_OK;
}

pxf_status pxf_file_options_pick_pages(const pxf_file_options *options, int64_t pages, int64_t **numbers,
                                       int64_t *count, pxf_error *error) {
    if (!numbers || !count || pages < 1 || pages > INT32_MAX)
        return pxf_fail(error, PXF_ERROR_ARGUMENT,
                        "pxf_file_options_pick_pages needs a number of pages, and places for its results");
    static const pxf_page_range all = {0, INT32_MAX};
    const bool picks = options && options->page_range_count;
    const pxf_page_range *ranges = picks ? options->page_ranges : &all;
    const pxf_page_range *end = ranges + (picks ? options->page_range_count : 1);
    *numbers = NULL;
    *count = 0;
    for (const pxf_page_range *range = ranges; range < end; range++) {
        const int32_t needed = range->last == INT32_MAX ? range->first : range->last;
        if (needed >= pages)
            return pxf_fail(error, PXF_ERROR_FILE, "its pages go from 0 to %" PRId64 ", not to %d", pages - 1, needed);
    }
    /* No page is named twice. */
    *numbers = malloc((size_t)pages * sizeof **numbers);
    if (!*numbers)
        return pxf_fail_memory(error, "the list of pages");
    for (const pxf_page_range *range = ranges; range < end; range++)
        for (int64_t page = range->first; page <= range->last && page < pages; page++)
            (*numbers)[(*count)++] = page;
    return PXF_OK;
}
