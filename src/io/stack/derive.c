/* The axes of a file that is written, and the choice of a description for them. */
#include <math.h>
#include <string.h>
#include <strings.h>

#include "core/error.h"
#include "core/image.h"
#include "core/number.h"
#include "io/metadata/warped.h"
#include "io/stack/descriptions.h"
#include "io/upright.h"

static bool is_named_ome(const char *path) {
    const char *dot = path ? strrchr(path, '.') : NULL;
    const size_t length = strlen(".ome");
    return dot && (size_t)(dot - path) >= length && strncasecmp(dot - length, ".ome", length) == 0;
}

static bool has_given_axes(const pxf_writer *writer) {
    return writer->given && writer->given->axis_count && !writer->options.strip;
}

static pxf_axis given_axis(const pxf_axis *given) {
    pxf_axis axis = *given;
    axis.unit = axis.spacing > 0 ? pxf_unit_symbol(axis.unit) : NULL;
    return axis;
}

static pxf_axes given_axes(const pxf_meaning *given) {
    pxf_axes axes = {.count = given->axis_count - 2};
    for (int32_t i = 0; i < axes.count; i++)
        axes.pages[i] = given_axis(&given->axes[i]);
    axes.y = given_axis(&given->axes[axes.count]);
    axes.x = given_axis(&given->axes[axes.count + 1]);
    return axes;
}

/* What the caller knows of an axis goes before what the origin said. */
static void overrule(pxf_grid *grid, const pxf_axes *given) {
    for (int32_t i = 0; i < given->count; i++) {
        const pxf_axis *known = &given->pages[i];
        const int32_t place = pxf_axes_find(&grid->axes, known->name);
        if (place < 0 || grid->axes.pages[place].length != known->length)
            continue;
        pxf_axis *axis = &grid->axes.pages[place];
        if (known->spacing > 0) {
            axis->spacing = known->spacing;
            axis->unit = known->unit;
        }
        axis->labels = known->labels ? known->labels : axis->labels;
    }
    grid->given = given->x.spacing > 0 || given->y.spacing > 0;
    if (grid->given) {
        grid->axes.y = given->y;
        grid->axes.x = given->x;
    }
}

/* Whether the axes are those that reading the origin's several series gave. */
static bool repeats_origin(const pxf_axes *given, const pxf_stack *origin, const pxf_grid *first) {
    const pxf_axes read = given_axes(&(pxf_meaning){.axes = origin->axes, .axis_count = origin->axis_count});
    return pxf_axes_alike(given, &read) &&
           (given->x.spacing == first->axes.x.spacing || given->x.spacing == read.x.spacing);
}

static pxf_grid *find_grids(pxf_writer *writer) {
    const pxf_reader *origin = writer->options.strip ? NULL : writer->origin;
    const pxf_stack *from = origin && origin->stack.series_count ? &origin->stack : NULL;
    if (from && writer->grids)
        return writer->grids;
    const pxf_axes given = has_given_axes(writer) ? given_axes(writer->given) : (pxf_axes){0};
    pxf_grid *grid =
        from && writer->picked ? pxf_grids_find(&writer->stack, from, writer->picked, writer->pages) : NULL;
    if (grid && (!has_given_axes(writer) || (grid[1].pages && repeats_origin(&given, from, grid))))
        return grid;
    if (!grid || grid[1].pages || !pxf_axes_alike(&grid->axes, &given)) {
        grid = pxf_stack_allocate(&writer->stack, 2, sizeof *grid);
        if (!grid)
            return NULL;
        *grid = (pxf_grid){.series = from ? &from->series[pxf_stack_plane(from, origin->page).series] : NULL,
                           .pages = writer->pages,
                           .axes = given};
        if (!has_given_axes(writer))
            pxf_axes_flatten(&grid->axes, writer->pages);
        if (from) {
            grid->axes.y = grid->series->axes.y;
            grid->axes.x = grid->series->axes.x;
        }
    }
    overrule(grid, &given);
    return grid;
}

static bool is_calibrated(const pxf_axes *axes) {
    for (int32_t i = 0; i < axes->count; i++)
        if (axes->pages[i].spacing > 0 || axes->pages[i].labels)
            return true;
    return axes->x.spacing > 0 || axes->y.spacing > 0;
}

/* The origin's own where it can hold the axes, and none if plain pages say as much. */
static pxf_stack_style choose_style(const pxf_writer *writer) {
    const pxf_grid *grid = writer->stack.grid;
    const pxf_stack_style old = grid->series ? writer->origin->stack.style : PXF_STACK_PLAIN;
    if (!pxf_format_is(writer->format, "tiff"))
        return PXF_STACK_PLAIN;
    if (is_named_ome(writer->path) || grid[1].pages || (old == PXF_STACK_OME && writer->replaces_origin))
        return PXF_STACK_OME;
    const bool measured = old == PXF_STACK_IMAGEJ || old == PXF_STACK_OME || is_calibrated(&grid->axes);
    pxf_axes plain = {0};
    pxf_axes_flatten(&plain, writer->pages);
    if (!measured && pxf_axes_alike(&grid->axes, &plain))
        return PXF_STACK_PLAIN;
    if ((measured || old != PXF_STACK_SHAPED) && pxf_imagej_can_hold(writer))
        return PXF_STACK_IMAGEJ;
    return measured ? PXF_STACK_OME : PXF_STACK_SHAPED;
}

/* The first page is the same in any order of axes, so the order can be chosen once its shape is known. */
static void plan(pxf_writer *writer) {
    pxf_stack *stack = &writer->stack;
    stack->grid = find_grids(writer);
    if (!stack->grid)
        return;
    stack->style = choose_style(writer);
    if (stack->style == PXF_STACK_IMAGEJ || (stack->style == PXF_STACK_OME && !stack->grid[1].pages))
        stack->order = pxf_grid_reorder(stack, stack->grid, stack->style == PXF_STACK_IMAGEJ ? "ITZC" : "I");
    /* ImageJ passes over the labels of a compressed stack. */
    if (stack->style == PXF_STACK_IMAGEJ && writer->pages > 1 && pxf_imagej_has_labels(writer) &&
        writer->options.compression == PXF_COMPRESSION_DEFAULT && !writer->options.predictor)
        writer->options.compression = PXF_COMPRESSION_NONE;
}

static pxf_axis scaled(pxf_axis axis, double factor) {
    axis.spacing *= fabs(factor);
    return isnormal(axis.spacing) ? axis : (pxf_axis){0};
}

/* The axis along a step of so many old pixels. */
static pxf_axis stepped(const pxf_axes *old, double across, double down) {
    if (across == 0 || down == 0)
        return across != 0 ? scaled(old->x, across) : scaled(old->y, down);
    const double height = pxf_axis_in(old->y, old->x.unit).spacing;
    return scaled(old->x, height > 0 ? pxf_step_length(across, down, 1, height / old->x.spacing) : 0);
}

static void compare_with_origin(const pxf_writer *writer, pxf_part *part) {
    const pxf_page *old = &writer->origin->found;
    const pxf_changes *changes = &writer->changes;
    part->same_levels = changes->keeps & PXF_KEEPS_LEVELS && writer->shape.type == old->stored.type &&
                        old->stored_kind == pxf_type_name(writer->shape.type)[0];
    if (!pxf_keeps_scale(changes))
        return;
    const pxf_affine map = pxf_map_to_stored(&changes->map, old->metadata.orientation, &old->stored);
    part->x = stepped(&part->grid->axes, map.xx, map.yx);
    part->y = stepped(&part->grid->axes, map.xy, map.yy);
    if (!(changes->keeps & PXF_KEEPS_PLACES))
        return;
    part->map = map;
    part->same_field = !pxf_affine_is_oblique(&map) && map.x0 == 0 && map.y0 == 0 &&
                       fabs(map.xx * (double)writer->shape.width - (double)old->stored.width) < 1e-3 &&
                       fabs(map.yy * (double)writer->shape.height - (double)old->stored.height) < 1e-3;
    part->same_pixels = part->same_field && map.xx == 1 && map.yy == 1;
}

static pxf_part describe_page(const pxf_writer *writer) {
    const pxf_grid *grid = writer->stack.grid;
    pxf_part part = {.grid = grid,
                     .first_page = writer->page,
                     .pages = 1,
                     .shape = writer->shape,
                     .bilevel = writer->bilevel,
                     .white = writer->changes.meaning.white};
    if (writer->origin && grid->series)
        compare_with_origin(writer, &part);
    if (grid->given) {
        part.y = grid->axes.y;
        part.x = grid->axes.x;
    }
    return part;
}

/* ImageJ's resolution is in its own unit. That of other TIFFs is in centimetres, as Bio-Formats writes it. */
static void set_resolution(pxf_writer *writer, pxf_part *part) {
    pxf_metadata *metadata = &writer->metadata;
    pxf_resolution_from_spacing(&part->y, &part->x, &metadata->resolution);
    if (writer->stack.style == PXF_STACK_IMAGEJ) {
        if (!writer->origin || !writer->origin->stack.imagej)
            part->y = pxf_axis_in(part->y, part->x.unit);
        /* A fraction cannot hold the size of an atom in metres. */
        if (!pxf_tag_spacing(&part->y, &part->x, &metadata->tags)) {
            part->y = pxf_axis_in(part->y, "µm");
            part->x = pxf_axis_in(part->x, "µm");
        }
        if (pxf_tag_spacing(&part->y, &part->x, &metadata->tags))
            metadata->resolution = (pxf_resolution){0};
        else
            part->y = part->x = (pxf_axis){0};
    } else if (pxf_format_is(writer->format, "tiff") && metadata->resolution.per_inch) {
        const pxf_axis y = pxf_axis_in(part->y, "cm"), x = pxf_axis_in(part->x, "cm");
        if (pxf_tag_spacing(&y, &x, &metadata->tags))
            metadata->resolution = (pxf_resolution){0};
    } else if (part->x.spacing > 0 && metadata->resolution.per_inch &&
               fmin(metadata->resolution.x, metadata->resolution.y) < PXF_CM_PER_INCH) {
        /* Whole pixels a metre, which PNG and BMP count, would be over half a percent off. */
        const double tallness = metadata->resolution.x / metadata->resolution.y;
        metadata->resolution = tallness == 1 ? (pxf_resolution){0} : (pxf_resolution){tallness, 1, false};
    }
}

/* OME has no axis I. It has an image for each position there, but takes pages that have no other axis as one. */
static void add_page(pxf_stack *stack, const pxf_part *page) {
    pxf_part *last = stack->parts.size ? (pxf_part *)(void *)(stack->parts.data + stack->parts.size) - 1 : NULL;
    const int64_t image_pages = pxf_axes_pages(&page->grid->axes, "TZC");
    const bool is_full = last && stack->style == PXF_STACK_OME && image_pages > 1 && last->pages == image_pages;
    if (last && !is_full && last->grid == page->grid && pxf_shape_equal(&last->shape, &page->shape) &&
        last->bilevel == page->bilevel)
        last->pages++;
    else
        pxf_bytes_append(&stack->parts, page, sizeof *page);
}

/* ImageJ keeps signed 16-bit samples, such as CT numbers, as unsigned ones with a function that it applies when it
 * measures. Neither OME nor another type has that function, so the same samples would mean other values there. */
static pxf_status check_value_calibration(const pxf_writer *writer, const pxf_part *page, pxf_error *error) {
    const pxf_imagej *old = writer->origin ? writer->origin->stack.imagej : NULL;
    const double function = pxf_stack_number(pxf_imagej_value(old, "cf"), -1);
    const double offset = pxf_stack_number(pxf_imagej_value(old, "c0"), 0);
    const double scale = pxf_stack_number(pxf_imagej_value(old, "c1"), 1);
    const bool is_lost =
        writer->stack.style == PXF_STACK_OME || (writer->stack.style == PXF_STACK_IMAGEJ && !page->same_levels);
    if (function < 0 || (function == 0 && offset == 0 && scale == 1) || !is_lost || writer->options.strip ||
        !(writer->changes.keeps & PXF_KEEPS_LEVELS))
        return PXF_OK;
    if (function != 0)
        return pxf_fail(error, PXF_ERROR_FILE,
                        "ImageJ's calibration of the values needs a plain .tif of the same type; --strip drops it");
    return pxf_fail(error, PXF_ERROR_FILE,
                    "ImageJ's calibration of the values needs a plain .tif of the same type; apply it with "
                    "'cast f32 | mul %s offset=%s', or drop it with --strip",
                    pxf_number_format(scale).chars, pxf_number_format(offset).chars);
}

pxf_status pxf_stack_derive(pxf_writer *writer, pxf_error *error) {
    pxf_stack *stack = &writer->stack;
    const bool has_series = writer->origin && writer->origin->stack.series_count;
    if (!has_series && !has_given_axes(writer) && !is_named_ome(writer->path))
        return PXF_OK;
    if (has_series && writer->origin->stack.in_dataset && writer->replaces_origin && !writer->options.strip)
        return pxf_fail(error, PXF_ERROR_FILE,
                        "it is one file of an OME dataset, which replacing it would break up; write to another name, "
                        "or give --strip");
    if (!writer->page)
        plan(writer);
    PXF_TRY(pxf_stack_check(stack, error));
    if (writer->page == stack->grid->first_page + stack->grid->pages)
        stack->grid++;
    if (stack->style == PXF_STACK_OME && writer->shape.type == PXF_F16)
        return pxf_fail(error, PXF_ERROR_FILE,
                        "OME-TIFF has no f16; end the pipeline with 'cast f32', or write a plain .tif");
    pxf_part page = describe_page(writer);
    PXF_TRY(check_value_calibration(writer, &page, error));
    set_resolution(writer, &page);
    if (stack->style == PXF_STACK_IMAGEJ)
        pxf_imagej_tag_page(writer, &page);
    add_page(stack, &page);
    return pxf_stack_check(stack, error);
}

int64_t pxf_stack_next_page(const pxf_writer *writer) {
    return writer->stack.order ? writer->stack.order[writer->page] : writer->page;
}

int64_t pxf_stack_source_page(const pxf_writer *writer, int64_t page) {
    return writer->picked[writer->stack.order ? writer->stack.order[page] : page];
}

pxf_status pxf_stack_tag_file(pxf_writer *writer, pxf_tags *tags, pxf_error *error) {
    pxf_stack *stack = &writer->stack;
    const pxf_part *parts = (const pxf_part *)(void *)stack->parts.data;
    const int64_t count = (int64_t)(stack->parts.size / sizeof *parts);
    if (stack->style == PXF_STACK_OME)
        pxf_ome_write(writer, parts, count, tags);
    else if (stack->style == PXF_STACK_IMAGEJ)
        pxf_imagej_write(writer, parts, tags);
    else if (stack->style == PXF_STACK_SHAPED && count == 1)
        pxf_shaped_write(parts, tags);
    stack->failed |= tags->failed;
    return pxf_stack_check(stack, error);
}
