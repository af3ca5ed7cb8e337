#include "io/options.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "core/error.h"
#include "core/memory.h"
#include "core/processors.h"
#include "io/deflate/deflate.h"

static const char *const compression_names[PXF_COMPRESSION_COUNT] = {
    [PXF_COMPRESSION_NONE] = "none",  [PXF_COMPRESSION_DEFLATE] = "deflate",
    [PXF_COMPRESSION_LZW] = "lzw",    [PXF_COMPRESSION_PACKBITS] = "packbits",
    [PXF_COMPRESSION_ZSTD] = "zstd",  [PXF_COMPRESSION_JPEG] = "jpeg",
    [PXF_COMPRESSION_GROUP4] = "g4",  [PXF_COMPRESSION_LOSSLESS] = "lossless",
    [PXF_COMPRESSION_LOSSY] = "lossy"};

pxf_file_options pxf_file_options_or_defaults(const pxf_file_options *options) {
    return options ? *options : (pxf_file_options){.max_pixels = INT64_C(1) << 33, .level = PXF_DEFLATE_FAST};
}

static pxf_status check_given(const void *options, pxf_error *error) {
    return options ? PXF_OK : pxf_fail(error, PXF_ERROR_ARGUMENT, "the file options are NULL");
}

pxf_status pxf_file_options_create(pxf_file_options **options, pxf_error *error) {
    PXF_TRY(check_given(options, error));
    *options = malloc(sizeof **options);
    if (!*options)
        return pxf_fail_memory(error, "the file options");
    **options = pxf_file_options_or_defaults(NULL);
    return PXF_OK;
}

void pxf_file_options_destroy(pxf_file_options *options) {
    free(options);
}

pxf_status pxf_file_options_set_max_pixels(pxf_file_options *options, int64_t pixels, pxf_error *error) {
    PXF_TRY(check_given(options, error));
    if (pixels < 1)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the pixel limit must be at least 1, not %" PRId64, pixels);
    options->max_pixels = pixels;
    options->max_pixels_chosen = true;
    return PXF_OK;
}

pxf_status pxf_file_options_set_memory(pxf_file_options *options, int64_t bytes, pxf_error *error) {
    PXF_TRY(check_given(options, error));
    if (bytes < 0)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the memory limit must not be negative, as %" PRId64 " is", bytes);
    options->memory = (size_t)bytes;
    return PXF_OK;
}

pxf_status pxf_file_options_set_format(pxf_file_options *options, const char *format, pxf_error *error) {
    PXF_TRY(check_given(options, error));
    const pxf_format *found = format ? pxf_format_of_extension(format) : NULL;
    if (!found || !found->holds)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "cannot write the format '%s'; there are " PXF_FORMATS_WRITTEN,
                        format ? format : "");
    options->format = found;
    return PXF_OK;
}

pxf_status pxf_file_options_set_quality(pxf_file_options *options, int32_t quality, pxf_error *error) {
    PXF_TRY(check_given(options, error));
    if (quality < 1 || quality > 100)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the quality goes from 1 to 100, not %d", quality);
    options->quality = quality;
    return PXF_OK;
}

/* Adds the names of the compressions whose bits are set to the message. */
static pxf_status fail_with_choices(const char *start, const char *name, unsigned compressions, pxf_error *error) {
    char list[160];
    int length = 0;
    for (int i = 1; i < PXF_COMPRESSION_COUNT; i++)
        if (compressions >> i & 1)
            length += snprintf(list + length, sizeof list - (size_t)length, "%s%s%s", length ? ", " : "",
                               compression_names[i], i == PXF_COMPRESSION_DEFLATE ? " (or its level, 0 to 9)" : "");
    return pxf_fail(error, PXF_ERROR_ARGUMENT, "%s has no compression '%s'; it has %s", start, name, list);
}

pxf_status pxf_file_options_set_compression(pxf_file_options *options, const char *compression, pxf_error *error) {
    PXF_TRY(check_given(options, error));
    const char *name = compression ? compression : "";
    const bool is_level = name[0] >= '0' && name[0] <= '9' && !name[1];
    if (is_level)
        name = name[0] == '0' ? "none" : "deflate";
    else if (strcasecmp(name, "group4") == 0)
        name = "g4";
    for (int i = 1; i < PXF_COMPRESSION_COUNT; i++)
        if (strcasecmp(name, compression_names[i]) == 0) {
            options->compression = (pxf_compression)i;
            options->level = is_level ? compression[0] - '0' : PXF_DEFLATE_FAST;
            return PXF_OK;
        }
    return fail_with_choices("pixfuse", name, ~0U, error);
}

pxf_status pxf_check_compression(const pxf_format *format, const pxf_file_options *options, pxf_error *error) {
    if (!options->compression || !format->compressions || format->compressions >> options->compression & 1)
        return PXF_OK;
    return fail_with_choices(format->title, compression_names[options->compression], format->compressions, error);
}

pxf_status pxf_file_options_set_strip(pxf_file_options *options, bool strip, pxf_error *error) {
    PXF_TRY(check_given(options, error));
    options->strip = strip;
    return PXF_OK;
}

pxf_status pxf_file_options_set_raw(pxf_file_options *options, bool raw, pxf_error *error) {
    PXF_TRY(check_given(options, error));
    options->raw = raw;
    return PXF_OK;
}

pxf_status pxf_file_options_set_srgb(pxf_file_options *options, bool srgb, pxf_error *error) {
    PXF_TRY(check_given(options, error));
    options->srgb = srgb;
    return PXF_OK;
}

pxf_status pxf_file_options_set_moved(pxf_file_options *options, bool moved, pxf_error *error) {
    PXF_TRY(check_given(options, error));
    options->moved = moved;
    return PXF_OK;
}

pxf_status pxf_file_options_set_tolerant(pxf_file_options *options, bool tolerant, pxf_error *error) {
    PXF_TRY(check_given(options, error));
    options->tolerant = tolerant;
    return PXF_OK;
}

pxf_status pxf_file_options_set_predictor(pxf_file_options *options, bool predictor, pxf_error *error) {
    PXF_TRY(check_given(options, error));
    options->predictor = predictor;
    return PXF_OK;
}

pxf_status pxf_file_options_set_tiled(pxf_file_options *options, bool tiled, pxf_error *error) {
    PXF_TRY(check_given(options, error));
    options->tiled = tiled;
    return PXF_OK;
}

pxf_status pxf_file_options_set_cog(pxf_file_options *options, bool cog, pxf_error *error) {
    PXF_TRY(check_given(options, error));
    options->cog = cog;
    return PXF_OK;
}

pxf_status pxf_file_options_set_masks(pxf_file_options *options, bool masks, pxf_error *error) {
    PXF_TRY(check_given(options, error));
    options->masks = masks;
    return PXF_OK;
}

pxf_status pxf_file_options_set_split_pages(pxf_file_options *options, bool split, pxf_error *error) {
    PXF_TRY(check_given(options, error));
    options->split_pages = split;
    return PXF_OK;
}

pxf_status pxf_file_options_set_keep(pxf_file_options *options, const char *keep, pxf_error *error) {
    static const char *const names[] = {
        [PXF_PRIVATE_GPS] = "gps", [PXF_PRIVATE_DEVICE] = "device", [PXF_PRIVATE_ALL] = "all"};
    PXF_TRY(check_given(options, error));
    unsigned kinds = 0;
    for (const char *word = keep; word; word = *word ? word + 1 : NULL) {
        word += strspn(word, " ");
        const size_t length = strcspn(word, ", ");
        unsigned kind = PXF_PRIVATE_ALL;
        while (kind && (strlen(names[kind]) != length || strncasecmp(word, names[kind], length) != 0))
            kind--;
        if (!kind)
            return pxf_fail(error, PXF_ERROR_ARGUMENT, "what can be kept is gps, device, gps,device or all, not '%s'",
                            keep);
        kinds |= kind;
        word += length;
    }
    options->keep = kinds;
    return PXF_OK;
}

/* For lists of pages, such as "0,2-4". Moves `*text` past the number and the spaces around it. -1 if there is none, or
 * it is too large. */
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
    PXF_TRY(check_given(options, error));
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

int32_t pxf_threads_within(const pxf_file_options *options, size_t bytes_each) {
    const int32_t threads = options->threads ? options->threads : pxf_usable_processors();
    return options->memory ? (int32_t)pxf_max(1, pxf_min(threads, (int64_t)(options->memory / bytes_each))) : threads;
}
