/* Writing ImageJ's description and the blocks in its own tag. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/number.h"
#include "io/metadata/texts.h"
#include "io/stack/descriptions.h"

typedef struct imagej_writing {
    pxf_writer *writer;
    const pxf_part *part;
    const pxf_grid *grid;
    const pxf_imagej *old; /* the origin's, or NULL */
    int64_t channels;
    bool keeps_private;
    pxf_text text;
    /* The first block, which is the magic number and then each kind with its count; the other blocks; and a uint32_t
     * for the size of each block. */
    pxf_bytes kinds, blocks, sizes;
} imagej_writing;

static const pxf_imagej *old_description(const pxf_writer *writer) {
    return writer->stack.grid->series ? writer->origin->stack.imagej : NULL;
}

/* ImageJ counts 8-bit RGB as one channel. */
static bool is_one_channel(const pxf_shape *shape) {
    return shape->channels == 1 || (shape->type == PXF_U8 && shape->channels == 3);
}

bool pxf_imagej_can_hold(const pxf_writer *writer) {
    const pxf_axes *axes = &writer->stack.grid->axes;
    if (pxf_axes_pages(axes, "I") > 1)
        return pxf_axes_get(axes, 'I').length == writer->pages;
    return is_one_channel(&writer->shape) || pxf_axes_pages(axes, "C") == 1;
}

bool pxf_imagej_has_labels(const pxf_writer *writer) {
    const pxf_imagej *old = old_description(writer);
    return pxf_axes_get(&writer->stack.grid->axes, 'C').labels ||
           (old && old->labels.count && writer->stack.grid->picked);
}

static void put_number(imagej_writing *writing, const char *key, double number) {
    pxf_text_append(&writing->text, "%s=%s\n", key, pxf_number_format(number).chars);
}

static void put_count(imagej_writing *writing, const char *key, int64_t count) {
    if (count > 1)
        pxf_text_append(&writing->text, "%s=%" PRId64 "\n", key, count);
}

/* As the origin spelled it, or else so that programs which know no escapes can read the usual ones. */
static void put_unit(imagej_writing *writing, const char *key, const char *symbol) {
    const char *spelling = !symbol                     ? "pixel"
                           : strcmp(symbol, "µm") == 0 ? "um"
                           : strcmp(symbol, "in") == 0 ? "inch"
                           : strcmp(symbol, "s") == 0  ? "sec"
                                                       : NULL;
    for (const pxf_imagej_setting *old = writing->old ? writing->old->settings : NULL; old && old->key; old++)
        if (symbol && old->unit && strcmp(old->unit, symbol) == 0 && pxf_is_ascii(old->value, strlen(old->value)))
            spelling = old->value;
    pxf_text_append(&writing->text, "%s=%s", key, spelling ? spelling : "");
    size_t size = spelling ? 0 : strlen(symbol);
    const char *letters = pxf_stack_recode(&writing->writer->stack, "UTF-8", "UTF-16BE", symbol, &size);
    for (size_t i = 0; i < size; i += 2) {
        const unsigned letter = (unsigned)pxf_load_integer((const uint8_t *)letters + i, 2, true);
        if (letter >= ' ' && letter <= '~' && letter != '\\' && letter != '=')
            pxf_text_append(&writing->text, "%c", (int)letter);
        else
            pxf_text_append(&writing->text, "\\u%04X", letter);
    }
    pxf_text_append(&writing->text, "\n");
}

static bool same_unit(const char *a, const char *b) {
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static void put_spacing(imagej_writing *writing) {
    const pxf_part *part = writing->part;
    const pxf_axis time = pxf_axes_get(&writing->grid->axes, 'T');
    pxf_axis depth = pxf_axes_get(&writing->grid->axes, 'Z');
    if (!writing->old)
        depth = pxf_axis_in(depth, part->x.unit);
    if (part->x.unit || depth.unit)
        put_unit(writing, "unit", part->x.unit);
    if (!same_unit(part->y.unit, part->x.unit))
        put_unit(writing, "yunit", part->y.unit);
    /* Slices whose spacing is not known would be one unit apart. */
    if ((depth.spacing > 0 || depth.length > 1) && !same_unit(depth.unit, part->x.unit))
        put_unit(writing, "zunit", depth.unit);
    if (depth.spacing > 0)
        put_number(writing, "spacing", depth.spacing);
    if (time.spacing > 0)
        put_number(writing, "finterval", time.spacing);
    if (time.unit && (strcmp(time.unit, "s") != 0 || pxf_imagej_value(writing->old, "tunit")))
        put_unit(writing, "tunit", time.unit);
}

static double old_number(const imagej_writing *writing, const char *key) {
    return pxf_stack_number(pxf_imagej_value(writing->old, key), 0);
}

static void put_origin(imagej_writing *writing, const char *key, double place) {
    if (isnormal(place))
        put_number(writing, key, place);
}

/* The origin is a place in pixels, and stays on the same point of the specimen. Where none was set, a picture that is
 * mirrored or turned starts again at its corner, since ImageJ cannot count backwards. */
static void put_origins(imagej_writing *writing) {
    const pxf_affine *map = &writing->part->map;
    const double x = old_number(writing, "xorigin"), y = old_number(writing, "yorigin");
    const bool is_set = x != 0 || y != 0, is_upright = map->xx > 0 && map->yy > 0 && !pxf_affine_is_oblique(map);
    const double area = map->xx * map->yy - map->xy * map->yx;
    if (area != 0 && (is_set || (is_upright && writing->part->x.spacing > 0))) {
        put_origin(writing, "xorigin", (map->yy * (x - map->x0) - map->xy * (y - map->y0)) / area);
        put_origin(writing, "yorigin", (map->xx * (y - map->y0) - map->yx * (x - map->x0)) / area);
    }
    const pxf_grid *grid = writing->grid;
    const int32_t z = pxf_axes_find(&grid->axes, 'Z');
    if (z >= 0 && grid->places[z] && grid->axes.pages[z].spacing > 0 && pxf_grid_step(grid, z))
        put_origin(writing, "zorigin",
                   (old_number(writing, "zorigin") - (double)grid->places[z][0]) /
                       ((double)pxf_grid_step(grid, z) * (grid->slice_scale > 0 ? grid->slice_scale : 1)));
}

/* The least and the greatest value that a channel is shown with, or NULL. */
static const double *range_of(const imagej_writing *writing, int64_t channel) {
    const int64_t own = pxf_grid_channel(writing->grid, channel);
    const pxf_imagej_block *ranges = writing->old && writing->old->ranges.count ? writing->old->ranges.list : NULL;
    if (!writing->part->same_levels || !ranges || own < 0 || (size_t)own >= ranges->size / (2 * sizeof(double)))
        return NULL;
    return (const double *)ranges->bytes + 2 * own;
}

/* Whether the table rises straight from black to one colour. */
static bool is_plain_colour(const uint8_t table[PXF_TABLE_BYTES]) {
    for (int i = 0; i < PXF_TABLE_BYTES; i++) {
        const int level = i % PXF_TABLE_LEVELS, top = table[i - level + PXF_TABLE_LEVELS - 1];
        if (abs(table[i] - level * top / (PXF_TABLE_LEVELS - 1)) > 1)
            return false;
    }
    return true;
}

const uint8_t *pxf_imagej_kept_table(const pxf_imagej *imagej, const pxf_part *part, int64_t own_channel) {
    const uint8_t *table = pxf_imagej_table(imagej, own_channel);
    return part->same_levels || (table && pxf_axes_pages(&part->grid->axes, "C") > 1 && is_plain_colour(table)) ? table
                                                                                                                : NULL;
}

/* False if the channel has none. OME has a colour, to which the table rises from black. */
static bool find_table(const imagej_writing *writing, int64_t channel, uint8_t table[PXF_TABLE_BYTES]) {
    const int64_t own = pxf_grid_channel(writing->grid, channel);
    if (own < 0 || (!writing->part->same_levels && writing->channels == 1) || writing->part->shape.channels > 1)
        return false;
    const uint8_t *old = pxf_imagej_kept_table(writing->old, writing->part, own);
    if (old)
        memcpy(table, old, PXF_TABLE_BYTES);
    const pxf_xml **elements = writing->grid->series->channels;
    const double number = pxf_stack_number(elements ? pxf_xml_attribute(elements[own], "Color") : NULL, INFINITY);
    if (old || fabs(number) > UINT32_MAX)
        return old;
    const uint32_t rgba = (uint32_t)(int64_t)number;
    for (unsigned i = 0; i < PXF_TABLE_BYTES; i++)
        table[i] = (uint8_t)(i % PXF_TABLE_LEVELS * (rgba >> (24 - i / PXF_TABLE_LEVELS * 8) & 0xFF) / 0xFF);
    return true;
}

static void put_old_settings(imagej_writing *writing) {
    static const char written_anew[] = "ImageJ SCIFIO images channels slices frames hyperstack mode order unit yunit "
                                       "zunit tunit spacing finterval xorigin yorigin zorigin name";
    static const char about_levels[] = "cf c0 c1 c2 c3 c4 vunit zeroclip min max 8bitcolor";
    /* The description has the range of the channel that was on the screen. */
    const double *range = writing->grid->whole ? NULL : range_of(writing, 0);
    if (range && isfinite(range[0]) && isfinite(range[1])) {
        put_number(writing, "min", range[0]);
        put_number(writing, "max", range[1]);
    }
    for (const pxf_imagej_setting *old = writing->old ? writing->old->settings : NULL; old && old->key; old++)
        if (!pxf_is_listed(old->key, written_anew) && !(range && pxf_is_listed(old->key, "min max")) &&
            (writing->part->same_levels || !pxf_is_listed(old->key, about_levels)) &&
            (writing->keeps_private || !pxf_stack_name_is_private(old->key, strlen(old->key))))
            pxf_text_append(&writing->text, "%s=%s\n", old->key, old->value);
}

static void put_dimensions(imagej_writing *writing) {
    const pxf_axes *axes = &writing->grid->axes;
    const char *version = pxf_imagej_value(writing->old, "ImageJ"), *mode = pxf_imagej_value(writing->old, "mode");
    const char *was_hyperstack = pxf_imagej_value(writing->old, "hyperstack");
    /* ImageJ opens the three samples of 16-bit RGB as three channels. */
    const bool deep_colour =
        writing->part->shape.type == PXF_U16 && writing->part->shape.channels == 3 && pxf_axes_pages(axes, "I") == 1;
    const int64_t channels = deep_colour ? 3 : writing->channels;
    const int64_t slices = pxf_axes_pages(axes, "Z"), frames = pxf_axes_pages(axes, "T");
    pxf_text_append(&writing->text, "ImageJ=%s\n", version && *version ? version : "1.11a");
    pxf_text_append(&writing->text, "images=%" PRId64 "\n", writing->part->pages);
    put_count(writing, "channels", channels);
    put_count(writing, "slices", slices);
    put_count(writing, "frames", frames);
    if ((channels > 1) + (slices > 1) + (frames > 1) > 1 || (was_hyperstack && strcmp(was_hyperstack, "true") == 0))
        pxf_text_append(&writing->text, "hyperstack=true\n");
    uint8_t table[PXF_TABLE_BYTES];
    if (!mode && channels > 1 && (!writing->old || deep_colour))
        mode = deep_colour || find_table(writing, 0, table) ? "composite" : "grayscale";
    if (mode)
        pxf_text_append(&writing->text, "mode=%s\n", mode);
}

/* Blocks of a kind follow each other. */
static void add_block(imagej_writing *writing, uint32_t kind, const void *bytes, size_t size) {
    uint32_t pair[2] = {0};
    pxf_bytes *kinds = &writing->kinds;
    if (kinds->size > sizeof pair)
        memcpy(pair, kinds->data + kinds->size - sizeof pair, sizeof pair);
    if (pair[0] == kind)
        kinds->size -= sizeof pair;
    pxf_bytes_append(kinds, (uint32_t[]){kind, pair[0] == kind ? pair[1] + 1 : 1}, sizeof pair);
    pxf_bytes_append(&writing->sizes, &(uint32_t){(uint32_t)size}, sizeof(uint32_t));
    pxf_bytes_append(&writing->blocks, bytes, size);
}

static void add_text(imagej_writing *writing, uint32_t kind, const char *text) {
    size_t size = strlen(text);
    const char *letters = pxf_stack_recode(&writing->writer->stack, "UTF-8", PXF_HOST_UTF16, text, &size);
    add_block(writing, kind, letters, size);
}

static void add_info(imagej_writing *writing) {
    const char *info = writing->old && writing->old->info.count ? writing->old->info.list->bytes : "";
    pxf_text kept = {0};
    for (size_t length; *info; info += length)
        if (!pxf_stack_line_is_private(info, &length) || writing->keeps_private)
            pxf_text_append(&kept, "%.*s", (int)length, info);
    writing->blocks.failed |= kept.failed;
    if (kept.length)
        add_text(writing, PXF_IMAGEJ_INFO, kept.chars);
    pxf_text_free(&kept);
}

static bool has_old_names(const imagej_writing *writing, const char *const *names) {
    const char *const *old = pxf_axes_get(&writing->grid->series->axes, 'C').labels;
    for (int64_t c = 0; names && c < writing->channels; c++)
        if (!old || strcmp(names[c], old[c]) != 0)
            return false;
    return true;
}

static void add_labels(imagej_writing *writing) {
    const pxf_writer *writer = writing->writer;
    const char *const *names = pxf_axes_get(&writing->grid->axes, 'C').labels;
    if (!pxf_imagej_has_labels(writer))
        return;
    const pxf_imagej_blocks old = writing->old ? writing->old->labels : (pxf_imagej_blocks){0};
    /* A list that is shorter than the stack stays so. */
    const bool as_before =
        writing->grid->whole && old.count && !pxf_imagej_value(writing->old, "order") && has_old_names(writing, names);
    for (int64_t page = 0; page < writer->pages && (!as_before || page < old.count); page++) {
        if (names && !as_before) {
            add_text(writing, PXF_IMAGEJ_LABELS, names[page % writing->channels]);
        } else {
            const int64_t plane = pxf_stack_source_page(writer, page);
            add_text(writing, PXF_IMAGEJ_LABELS, old.list && plane < old.count ? old.list[plane].bytes : "");
        }
    }
}

static void add_display(imagej_writing *writing) {
    uint8_t table[PXF_TABLE_BYTES];
    bool all_have_ranges = writing->channels > 1 || writing->grid->whole, any_has_table = false;
    for (int64_t c = 0; c < writing->channels; c++) {
        all_have_ranges &= range_of(writing, c) != NULL;
        any_has_table |= find_table(writing, c, table);
    }
    if (all_have_ranges) {
        const size_t size = 2 * sizeof(double);
        uint8_t *ranges = pxf_stack_allocate(&writing->writer->stack, writing->channels, size);
        for (int64_t c = 0; ranges && c < writing->channels; c++)
            memcpy(ranges + (size_t)c * size, range_of(writing, c), size);
        if (ranges)
            add_block(writing, PXF_IMAGEJ_RANGES, ranges, (size_t)writing->channels * size);
    }
    const bool had_tables = writing->old && writing->old->tables.count && writing->grid->whole;
    for (int64_t c = 0; any_has_table && (writing->channels > 1 || had_tables) && c < writing->channels; c++) {
        if (!find_table(writing, c, table))
            for (int i = 0; i < PXF_TABLE_BYTES; i++)
                table[i] = (uint8_t)i;
        add_block(writing, PXF_IMAGEJ_TABLES, table, sizeof table);
    }
}

/* Selections are drawn on pixels and planes, and an overlay may hold a copy of the picture. */
static void add_old_blocks(imagej_writing *writing) {
    const pxf_imagej *old = writing->old;
    const bool in_place = writing->part->same_pixels && writing->grid->whole;
    for (int64_t i = 0; in_place && i < old->selection.count; i++)
        add_block(writing, PXF_IMAGEJ_SELECTION, old->selection.list[i].bytes, old->selection.list[i].size);
    for (int64_t i = 0; in_place && i < old->overlay.count; i++)
        add_block(writing, PXF_IMAGEJ_OVERLAY, old->overlay.list[i].bytes, old->overlay.list[i].size);
    for (int64_t i = 0; i + 1 < old->properties.count; i += 2) {
        const pxf_imagej_block *pair = &old->properties.list[i];
        if (writing->keeps_private || !pxf_stack_name_is_private(pair[0].bytes, pair[0].size)) {
            add_text(writing, PXF_IMAGEJ_PROPERTIES, pair[0].bytes);
            add_text(writing, PXF_IMAGEJ_PROPERTIES, pair[1].bytes);
        }
    }
}

static void tag_blocks(imagej_writing *writing, pxf_tags *tags) {
    pxf_bytes *all = &writing->kinds, *sizes = &writing->sizes;
    /* The size of the first block is filled in last, when all kinds are known. */
    pxf_bytes_append(all, &(uint32_t){PXF_IMAGEJ_MAGIC}, sizeof(uint32_t));
    pxf_bytes_append_zeros(sizes, sizeof(uint32_t));
    add_info(writing);
    add_labels(writing);
    add_display(writing);
    if (writing->old)
        add_old_blocks(writing);
    const uint32_t first_size = (uint32_t)all->size;
    pxf_bytes_append(all, writing->blocks.data, writing->blocks.size);
    tags->failed |= all->failed || sizes->failed || writing->blocks.failed;
    if (first_size > sizeof(uint32_t) && !tags->failed) {
        memcpy(sizes->data, &first_size, sizeof first_size);
        pxf_tags_set(tags, PXF_TAG_IMAGEJ_SIZES, PXF_TAG_LONG, sizes->size / sizeof(uint32_t), sizes->data);
        pxf_tags_set(tags, PXF_TAG_IMAGEJ_BLOCKS, PXF_TAG_BYTE, all->size, all->data);
    }
    pxf_bytes_free(all);
    pxf_bytes_free(sizes);
    pxf_bytes_free(&writing->blocks);
}

static imagej_writing start_writing(pxf_writer *writer, const pxf_part *part) {
    return (imagej_writing){.writer = writer,
                            .part = part,
                            .grid = part->grid,
                            .old = old_description(writer),
                            .channels = pxf_axes_pages(&part->grid->axes, "C"),
                            .keeps_private = writer->options.keep & PXF_PRIVATE_DEVICE};
}

/* A single channel's table is the colour map, which has 256 colours whatever the samples' type. ImageJ opens pages of 8
 * bits as a stack only if all or none have one. */
void pxf_imagej_tag_page(pxf_writer *writer, const pxf_part *page) {
    const imagej_writing writing = start_writing(writer, page);
    uint8_t table[PXF_TABLE_BYTES];
    if (writing.channels > 1 || writer->changes.meaning.palette || writer->bilevel ||
        (writer->page && writer->shape.type != PXF_U8) || !find_table(&writing, 0, table))
        return;
    uint16_t map[PXF_TABLE_BYTES];
    bool is_gray = true;
    for (int i = 0; i < PXF_TABLE_BYTES; i++) {
        map[i] = (uint16_t)(table[i] * 0x101);
        is_gray &= table[i] == i % PXF_TABLE_LEVELS;
    }
    if (!is_gray)
        pxf_tags_set(&writer->metadata.tags, PXF_TAG_COLOUR_MAP, PXF_TAG_SHORT, PXF_TABLE_BYTES, map);
}

void pxf_imagej_write(pxf_writer *writer, const pxf_part *part, pxf_tags *tags) {
    imagej_writing writing = start_writing(writer, part);
    put_dimensions(&writing);
    put_spacing(&writing);
    put_origins(&writing);
    put_old_settings(&writing);
    pxf_tags_take_text(tags, PXF_TAG_DESCRIPTION, &writing.text);
    tag_blocks(&writing, tags);
    /* ImageJ takes the planes to follow the first as it would write them itself, before version 1.52p even if they are
     * compressed. A tag that it never writes makes it go by the directories. */
    if (pxf_tags_number(tags, PXF_TAG_COMPRESSION, 1) != 1 || pxf_tags_number(tags, PXF_TAG_BITS, 1) < 8 ||
        !is_one_channel(&part->shape) || part->pages < writer->pages)
        pxf_tags_set_short(tags, PXF_TAG_ORIENTATION, 1);
}
