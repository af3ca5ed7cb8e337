/* Reading ImageJ's description, which is lines of key=value, and the blocks in its own tag. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "io/metadata/texts.h"
#include "io/stack/descriptions.h"

static const pxf_imagej_setting *find_setting(const pxf_imagej *imagej, const char *key) {
    const pxf_imagej_setting *found = NULL;
    for (const pxf_imagej_setting *setting = imagej ? imagej->settings : NULL; setting && setting->key; setting++)
        found = strcmp(setting->key, key) == 0 ? setting : found;
    return found;
}

const char *pxf_imagej_value(const pxf_imagej *imagej, const char *key) {
    const pxf_imagej_setting *setting = find_setting(imagej, key);
    return setting ? setting->value : NULL;
}

const uint8_t *pxf_imagej_table(const pxf_imagej *imagej, int64_t channel) {
    if (!imagej || channel < 0)
        return NULL;
    if (channel < imagej->tables.count && imagej->tables.list[channel].size == PXF_TABLE_BYTES)
        return imagej->tables.list[channel].bytes;
    return imagej->table;
}

/* ImageJ writes other letters than ASCII's as \uXXXX, and once did in Latin-1. Other programs write UTF-8. */
static const char *unescape(pxf_stack *stack, const char *value) {
    size_t size = strlen(value), count = 0;
    if (!strchr(value, '\\')) {
        const char *checked =
            pxf_is_ascii(value, size) ? value : pxf_stack_recode(stack, "UTF-8", "UTF-8", value, &size);
        if (*checked || !*value)
            return checked;
    }
    uint16_t *letters = pxf_stack_allocate(stack, (int64_t)strlen(value), sizeof *letters);
    for (const char *at = value; letters && *at; at++) {
        char digits[5] = "";
        if (at[0] == '\\' && at[1] == 'u' && strspn(at + 2, "0123456789abcdefABCDEF") >= 4) {
            memcpy(digits, at + 2, 4);
            at += 5;
        }
        letters[count++] = *digits ? (uint16_t)strtol(digits, NULL, 16) : (uint8_t)*at;
    }
    size = count * sizeof *letters;
    return pxf_stack_recode(stack, PXF_HOST_UTF16, "UTF-8", letters, &size);
}

static char *trim(char *text) {
    text += strspn(text, " \t");
    for (size_t length = strlen(text); length && strchr(" \t", text[length - 1]);)
        text[--length] = 0;
    return text;
}

static pxf_imagej_setting *read_settings(pxf_stack *stack, const char *description) {
    enum {
        MAX_SETTINGS = 4096,
        MAX_UNIT_BYTES = 256
    };
    const size_t size = strlen(description) + 1;
    char *text = pxf_stack_allocate(stack, (int64_t)size, 1), *rest;
    const int64_t most = pxf_min((int64_t)size / 2, MAX_SETTINGS);
    pxf_imagej_setting *settings = pxf_stack_allocate(stack, most + 1, sizeof *settings), *next = settings;
    if (!text || !settings)
        return NULL;
    memcpy(text, description, size);
    for (char *line = strtok_r(text, "\r\n", &rest); line && next - settings < most;
         line = strtok_r(NULL, "\r\n", &rest)) {
        char *sign = strchr(line, '=');
        if (!sign)
            continue;
        *sign = 0;
        *next = (pxf_imagej_setting){.key = trim(line), .value = trim(sign + 1)};
        if (pxf_is_listed(next->key, "unit yunit zunit tunit") && strlen(next->value) <= MAX_UNIT_BYTES)
            next->unit = pxf_unit_symbol(unescape(stack, next->value));
        next++;
    }
    return settings;
}

static pxf_imagej_block read_block(pxf_stack *stack, uint32_t kind, const uint8_t *bytes, size_t size,
                                   bool big_endian) {
    if (kind == PXF_IMAGEJ_INFO || kind == PXF_IMAGEJ_LABELS || kind == PXF_IMAGEJ_PROPERTIES) {
        const char *text = pxf_stack_recode(stack, big_endian ? "UTF-16BE" : "UTF-16LE", "UTF-8", bytes, &size);
        return (pxf_imagej_block){text, strlen(text)};
    }
    void *copy = size ? pxf_stack_allocate(stack, (int64_t)size, 1) : NULL;
    if (!copy)
        return (pxf_imagej_block){"", 0};
    memcpy(copy, bytes, size);
    if (kind == PXF_IMAGEJ_RANGES)
        pxf_reorder(copy, size / sizeof(double), sizeof(double), big_endian);
    return (pxf_imagej_block){copy, size};
}

static pxf_imagej_blocks *blocks_of_kind(pxf_imagej *imagej, uint32_t kind) {
    switch (kind) {
    case PXF_IMAGEJ_INFO:
        return &imagej->info;
    case PXF_IMAGEJ_LABELS:
        return &imagej->labels;
    case PXF_IMAGEJ_RANGES:
        return &imagej->ranges;
    case PXF_IMAGEJ_TABLES:
        return &imagej->tables;
    case PXF_IMAGEJ_SELECTION:
        return &imagej->selection;
    case PXF_IMAGEJ_OVERLAY:
        return &imagej->overlay;
    case PXF_IMAGEJ_PROPERTIES:
        return &imagej->properties;
    default:
        return NULL;
    }
}

/* The first block is the magic number and then pairs of a kind and how many blocks of it follow. Reading stops at
 * damage. */
static void read_blocks(pxf_stack *stack, const pxf_tags *tags, bool big_endian, pxf_imagej *imagej) {
    const pxf_tag *size_tag = pxf_tags_find(tags, PXF_TAG_IMAGEJ_SIZES),
                  *tag = pxf_tags_find(tags, PXF_TAG_IMAGEJ_BLOCKS);
    if (!size_tag || !tag || size_tag->type != PXF_TAG_LONG || pxf_tag_type_size(tag->type) != 1 ||
        size_tag->count > 2 * (size_t)PXF_MAX_TIFF_PAGES)
        return;
    const uint32_t *sizes = size_tag->values;
    const uint8_t *bytes = tag->values;
    if (sizes[0] < 4 || sizes[0] > tag->count || pxf_load_integer(bytes, 4, big_endian) != PXF_IMAGEJ_MAGIC)
        return;
    for (size_t pair = 4, next = 1, at = sizes[0]; pair + 8 <= sizes[0]; pair += 8) {
        const uint32_t kind = (uint32_t)pxf_load_integer(bytes + pair, 4, big_endian);
        const size_t count = pxf_load_integer(bytes + pair + 4, 4, big_endian);
        if (count > size_tag->count - next)
            return;
        pxf_imagej_blocks *blocks = count ? blocks_of_kind(imagej, kind) : NULL;
        pxf_imagej_block *list = blocks ? pxf_stack_allocate(stack, (int64_t)count, sizeof *list) : NULL;
        for (size_t i = 0; i < count; i++, at += sizes[next++]) {
            if (sizes[next] > tag->count - at)
                return;
            if (list)
                list[i] = read_block(stack, kind, bytes + at, sizes[next], big_endian);
        }
        if (list)
            *blocks = (pxf_imagej_blocks){list, (int64_t)count};
    }
}

/* It has 256 colours whatever the samples' type, for the range that is shown. */
static const uint8_t *read_colour_map(pxf_stack *stack, const pxf_tag *map) {
    if (!map || map->type != PXF_TAG_SHORT || map->count != PXF_TABLE_BYTES)
        return NULL;
    uint8_t *table = pxf_stack_allocate(stack, PXF_TABLE_BYTES, 1);
    for (int i = 0; table && i < PXF_TABLE_BYTES; i++)
        table[i] = (uint8_t)(((const uint16_t *)map->values)[i] >> 8);
    return table;
}

static int64_t count_of(const pxf_imagej *imagej, const char *key) {
    return (int64_t)fmin(fmax(pxf_stack_number(pxf_imagej_value(imagej, key), 1), 1), PXF_MAX_TIFF_PAGES + 1);
}

static const char *unit_of(const pxf_imagej *imagej, const char *key, const char *otherwise) {
    const pxf_imagej_setting *setting = find_setting(imagej, key);
    return setting ? setting->unit : otherwise;
}

/* The resolution is in the description's unit, whatever the TIFF's own. */
static void read_pixel_size(const pxf_imagej *imagej, const pxf_tags *tags, pxf_axes *axes) {
    const char *unit = unit_of(imagej, "unit", NULL), *spelling = pxf_imagej_value(imagej, "unit");
    const double own_unit = pxf_tags_number(tags, PXF_TAG_RESOLUTION_UNIT, 0);
    const double across = pxf_tags_number(tags, PXF_TAG_X_RESOLUTION, 1);
    const double down = pxf_tags_number(tags, PXF_TAG_Y_RESOLUTION, 1);
    /* The one exception that ImageJ makes. */
    const double scale = own_unit == PXF_UNIT_CM && spelling && strcmp(spelling, "um") == 0 ? 1e4 : 1;
    if (across <= 0 || down <= 0 || (!unit && (own_unit != PXF_UNIT_NONE || (across == 1 && down == 1))))
        return;
    axes->x = (pxf_axis){.spacing = scale / across, .unit = unit};
    axes->y = (pxf_axis){.spacing = scale / down, .unit = unit_of(imagej, "yunit", unit)};
}

static pxf_axis read_axis(const pxf_imagej *imagej, char name) {
    pxf_axis axis = {.name = name};
    axis.length = count_of(imagej, name == 'C' ? "channels" : name == 'Z' ? "slices" : "frames");
    if (name == 'Z') {
        axis.unit = unit_of(imagej, "zunit", unit_of(imagej, "unit", NULL));
        /* ImageJ leaves out a spacing of 1. */
        axis.spacing = pxf_stack_number(pxf_imagej_value(imagej, "spacing"), axis.unit && axis.length > 1);
    } else if (name == 'T') {
        axis.unit = unit_of(imagej, "tunit", "s");
        axis.spacing = pxf_stack_number(pxf_imagej_value(imagej, "finterval"), 0);
    }
    axis.spacing = fabs(axis.spacing);
    axis.unit = axis.spacing > 0 ? axis.unit : NULL;
    return axis;
}

/* Labels name the channels if each channel's planes have the same one, or if there is just one for each channel. */
static void name_channels(pxf_stack *stack, const pxf_imagej_blocks *labels, pxf_axes *axes) {
    const int32_t place = pxf_axes_find(axes, 'C');
    pxf_axis *axis = &axes->pages[place];
    int64_t stride = 1;
    for (int32_t i = place + 1; i < axes->count; i++)
        stride *= axes->pages[i].length;
    if (labels->count == axis->length && axis->length > 1)
        stride = 1;
    else if (labels->count != pxf_axes_pages(axes, "TZC"))
        return;
    for (int64_t plane = 0; plane < labels->count; plane++) {
        const pxf_imagej_block *label = &labels->list[plane],
                               *first = &labels->list[plane / stride % axis->length * stride];
        if (label->size ? strcmp(label->bytes, first->bytes) != 0 : axis->length == 1)
            return;
    }
    const char **names = pxf_stack_allocate(stack, axis->length, sizeof *names);
    for (int64_t channel = 0; names && channel < axis->length; channel++)
        names[channel] = labels->list[channel * stride].bytes;
    axis->labels = names;
}

static bool pages_are_alike(const pxf_chain *chain) {
    const pxf_directory *first = chain->list;
    for (const pxf_directory *other = first; other < first + chain->count; other++)
        if (other->is_page &&
            (other->width != first->width || other->height != first->height || other->samples != first->samples))
            return false;
    return true;
}

int64_t pxf_imagej_read(pxf_stack *stack, const pxf_tags *tags, bool big_endian, const pxf_chain *chain) {
    pxf_series *series = pxf_stack_make_series(stack, PXF_STACK_IMAGEJ);
    pxf_imagej *imagej = pxf_stack_allocate(stack, 1, sizeof *imagej);
    if (!series || !imagej)
        return 1;
    stack->imagej = imagej;
    imagej->settings = read_settings(stack, pxf_tags_find(tags, PXF_TAG_DESCRIPTION)->values);
    imagej->table = read_colour_map(stack, pxf_tags_find(tags, PXF_TAG_COLOUR_MAP));
    read_blocks(stack, tags, big_endian, imagej);

    pxf_axes *axes = &series->axes;
    read_pixel_size(imagej, tags, axes);
    const char *order = pxf_imagej_value(imagej, "order"); /* the fastest first */
    if (!order || strlen(order) != 3 || !pxf_is_listed(order, "czt ctz zct ztc tcz tzc"))
        order = "czt";
    for (axes->count = 0; axes->count < 3; axes->count++)
        axes->pages[axes->count] = read_axis(imagej, (char)(order[2 - axes->count] - 'a' + 'A'));

    /* ImageJ counts the samples of a pixel as channels, but for those of 8-bit RGB. */
    pxf_axis *channels = &axes->pages[pxf_axes_find(axes, 'C')], *slices = &axes->pages[pxf_axes_find(axes, 'Z')];
    int64_t images = pxf_imagej_value(imagej, "images") ? count_of(imagej, "images") : 0;
    if (channels->length == chain->list->samples && chain->pages <= pxf_axes_pages(axes, "TZ") &&
        images <= pxf_axes_pages(axes, "TZ"))
        channels->length = 1;
    if (pxf_axes_pages(axes, "TZC") == 1 && slices->spacing > 0)
        slices->length = pxf_max(images, 1);
    images = images ? images : pxf_axes_pages(axes, "TZC");
    name_channels(stack, &imagej->labels, axes);
    if (!pages_are_alike(chain))
        pxf_axes_flatten(axes, chain->pages);
    /* Another program has taken some planes out, and there is no telling which. */
    if (chain->pages > 1 && chain->pages < images && chain->damage.status == PXF_OK)
        imagej->labels.count = 0;
    return images;
}
