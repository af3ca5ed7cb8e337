/* tifffile's description of an array, such as {"shape": [2, 3, 40, 50], "axes": "ZCYX"}. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "io/stack/descriptions.h"

enum {
    MAX_DIMENSIONS = 32
};

/* What follows the first `key`, which includes its quotes and colon; or "". */
static const char *value_of(const char *text, const char *key) {
    const char *found = strstr(text, key);
    return found ? found + strlen(key) + strspn(found + strlen(key), " ") : "";
}

static size_t read_shape(const char *text, int64_t lengths[MAX_DIMENSIONS]) {
    size_t count = 0;
    for (char *end; count < MAX_DIMENSIONS && *text == (count ? ',' : '['); text = end) {
        lengths[count] = strtoll(text + 1, &end, 10);
        if (lengths[count++] < 1)
            return 0;
    }
    return *text == ']' ? count : 0;
}

int64_t pxf_shaped_read(const char *text, const pxf_directory *directory, pxf_axes *axes, bool *truncated) {
    int64_t lengths[MAX_DIMENSIONS];
    const size_t count = read_shape(value_of(text, "\"shape\":"), lengths);
    const char *names = value_of(text, "\"axes\":");
    const bool named = *names == '"' && strcspn(++names, "\"") == count;
    *truncated = strncmp(value_of(text, "\"truncated\":"), "true", strlen("true")) == 0;
    const double page_samples = (double)directory->width * (double)directory->height * (double)directory->samples;
    double samples = 1, pages = 1;
    size_t page_axes = count;
    while (page_axes && samples < page_samples)
        samples *= (double)lengths[--page_axes];
    for (size_t i = 0; i < page_axes; i++)
        pages *= (double)lengths[i];
    if (!count || samples != page_samples || pages > INT32_MAX)
        return 0;
    *axes = (pxf_axes){0};
    for (size_t i = 0; i < page_axes; i++) {
        if (lengths[i] == 1)
            continue;
        if (axes->count == PXF_MAX_PAGE_AXES) {
            pxf_axes_flatten(axes, (int64_t)pages);
            break;
        }
        pxf_axis axis = {.name = 'I', .length = lengths[i]};
        if (named && strchr("TZC", names[i]) && pxf_axes_find(axes, names[i]) < 0)
            axis.name = names[i];
        axes->pages[axes->count++] = axis;
    }
    return (int64_t)pages;
}

void pxf_shaped_write(const pxf_part *part, pxf_tags *tags) {
    const pxf_axes *axes = &part->grid->axes;
    char names[PXF_MAX_PAGE_AXES + 1] = "";
    pxf_text text = {0};
    pxf_text_append(&text, "{\"shape\": [");
    for (int32_t i = 0, count = 0; i < axes->count; i++)
        if (axes->pages[i].length > 1) {
            pxf_text_append(&text, "%" PRId64 ", ", axes->pages[i].length);
            /* That is tifffile's name for an axis that has none. */
            names[count++] = (char)(axes->pages[i].name == 'I' ? 'Q' : axes->pages[i].name);
        }
    pxf_text_append(&text, "%" PRId64 ", %" PRId64, part->shape.height, part->shape.width);
    if (part->shape.channels > 1)
        pxf_text_append(&text, ", %d", part->shape.channels);
    pxf_text_append(&text, "], \"axes\": \"%sYX%s\"}", names, part->shape.channels > 1 ? "S" : "");
    pxf_tags_take_text(tags, PXF_TAG_DESCRIPTION, &text);
}
