/* Reading OME-XML: its images, and which directory each of their planes is. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/memory.h"
#include "io/metadata/texts.h"
#include "io/stack/descriptions.h"

typedef struct ome_reading {
    pxf_stack *stack;
    const pxf_chain *chain;
    const char *own_id; /* of this file among those of its dataset, or NULL */
    bool *taken;        /* for each directory */
    int64_t pages;
    bool lacks_planes, contradicts;
} ome_reading;

/* Clamped, so that the product of three counts cannot overflow. */
static int64_t count_of(const pxf_xml *element, const char *name, int64_t otherwise) {
    const double count = pxf_stack_number(pxf_xml_attribute(element, name), (double)otherwise);
    return (int64_t)fmin(fmax(count, 0), 2 * PXF_MAX_TIFF_PAGES - 1);
}

static pxf_axis read_spacing(const pxf_xml *pixels, const char *name, const char *unit_name, const char *usual_unit) {
    const double spacing = pxf_stack_number(pxf_xml_attribute(pixels, name), 0);
    const char *unit = pxf_xml_attribute(pixels, unit_name);
    if (spacing <= 0)
        return (pxf_axis){0};
    const bool has_unit = !unit || strcmp(unit, "reference frame") != 0;
    return (pxf_axis){.spacing = spacing, .unit = has_unit ? pxf_unit_symbol(unit ? unit : usual_unit) : NULL};
}

/* SizeC counts samples, and a Channel stands for all those of a page. */
static pxf_axis read_channels(ome_reading *reading, const pxf_xml *pixels, pxf_series *series) {
    const pxf_xml *first = pxf_xml_child(pixels, "Channel");
    const int64_t size = pxf_max(count_of(pixels, "SizeC", 1), 1), stored = reading->chain->list->samples;
    const int64_t samples = count_of(first, "SamplesPerPixel", stored && size % stored == 0 ? stored : 1);
    pxf_axis axis = {.length = pxf_max(size / pxf_max(samples, 1), 1)};
    int64_t count = 0;
    bool named = false;
    for (const pxf_xml *channel = first; channel; channel = pxf_xml_next(channel), count++)
        named |= pxf_xml_attribute(channel, "Name") != NULL;
    if (count != axis.length)
        return axis;
    const char **names = named ? pxf_stack_allocate(reading->stack, count, sizeof *names) : NULL;
    series->channels = pxf_stack_allocate(reading->stack, count, sizeof(const pxf_xml *));
    for (int64_t i = 0; series->channels && i < count; i++, first = pxf_xml_next(first)) {
        const char *name = pxf_xml_attribute(first, "Name");
        series->channels[i] = first;
        if (names)
            names[i] = name ? name : "";
    }
    axis.labels = names;
    return axis;
}

static void read_series(ome_reading *reading, const pxf_xml *image, pxf_series *series) {
    const pxf_xml *pixels = pxf_xml_child(image, "Pixels");
    const char *order = pxf_xml_attribute(pixels, "DimensionOrder"); /* the fastest first */
    if (!order || strlen(order) != 5 || !pxf_is_listed(order, "XYZCT XYZTC XYCTZ XYCZT XYTCZ XYTZC"))
        order = "XYCZT";
    series->image = image;
    series->significant_bits = (int32_t)count_of(pixels, "SignificantBits", 0);
    series->axes = (pxf_axes){.count = 3,
                              .y = read_spacing(pixels, "PhysicalSizeY", "PhysicalSizeYUnit", "µm"),
                              .x = read_spacing(pixels, "PhysicalSizeX", "PhysicalSizeXUnit", "µm")};
    for (int i = 0; i < 3; i++) {
        const char name = order[4 - i];
        pxf_axis axis = name == 'C'   ? read_channels(reading, pixels, series)
                        : name == 'Z' ? read_spacing(pixels, "PhysicalSizeZ", "PhysicalSizeZUnit", "µm")
                                      : read_spacing(pixels, "TimeIncrement", "TimeIncrementUnit", "s");
        axis.name = name;
        if (name != 'C')
            axis.length = pxf_max(count_of(pixels, name == 'Z' ? "SizeZ" : "SizeT", 1), 1);
        series->axes.pages[i] = axis;
    }
}

/* The plane that an element names, with attributes such as FirstZ or TheZ; or -1. */
static int64_t plane_named(const pxf_xml *element, const char *prefix, const pxf_axes *axes) {
    int64_t plane = 0;
    for (int32_t i = 0; i < axes->count; i++) {
        char name[8] = "";
        *stpcpy(name, prefix) = axes->pages[i].name;
        const int64_t place = count_of(element, name, 0);
        if (place >= axes->pages[i].length)
            return -1;
        plane = plane * axes->pages[i].length + place;
    }
    return plane;
}

static const pxf_xml *first_tiff_data(const pxf_xml *image) {
    return pxf_xml_child(pxf_xml_child(image, "Pixels"), "TiffData");
}

/* Files get renamed and copied, so it is the one that the root names, else the one of this name, else the only one. */
static const char *find_own_id(const pxf_xml *root, const char *path) {
    const char *root_id = pxf_xml_attribute(root, "UUID"), *slash = strrchr(path, '/');
    const char *by_name = NULL, *only = NULL;
    bool several = false;
    for (const pxf_xml *image = pxf_xml_child(root, "Image"); image; image = pxf_xml_next(image))
        for (const pxf_xml *data = first_tiff_data(image); data; data = pxf_xml_next(data)) {
            const pxf_xml *file = pxf_xml_child(data, "UUID");
            const char *id = file ? pxf_xml_text(file) : root_id, *name = pxf_xml_attribute(file, "FileName");
            if (!file || (root_id && strcmp(id, root_id) == 0))
                return root_id;
            if (name && strcmp(name, slash ? slash + 1 : path) == 0)
                by_name = id;
            several |= only && strcmp(id, only) != 0;
            only = id;
        }
    return by_name ? by_name : several ? NULL : only;
}

/* `data` is NULL for an image that does not say where its planes are. */
static void place_planes(ome_reading *reading, int64_t number, const pxf_xml *data) {
    const pxf_series *series = &reading->stack->series[number];
    const pxf_xml *pixels = pxf_xml_child(series->image, "Pixels");
    const int64_t first = plane_named(data, "First", &series->axes), start = count_of(data, "IFD", 0);
    const int64_t left = pxf_axes_pages(&series->axes, "TZC") - first;
    const int64_t count = pxf_xml_attribute(data, "PlaneCount") ? pxf_min(count_of(data, "PlaneCount", 1), left)
                          : pxf_xml_attribute(data, "IFD")      ? 1
                                                                : left;
    reading->contradicts |= first < 0;
    reading->lacks_planes |= count && start + count > reading->chain->count;
    const double width = pxf_stack_number(pxf_xml_attribute(pixels, "SizeX"), 0);
    const double height = pxf_stack_number(pxf_xml_attribute(pixels, "SizeY"), 0);
    for (int64_t i = 0; !reading->contradicts && i < count && start + i < reading->chain->count; i++) {
        const pxf_directory *directory = &reading->chain->list[start + i];
        if (reading->taken[start + i] || (double)directory->width != width || (double)directory->height != height) {
            reading->contradicts = true;
            return;
        }
        reading->taken[start + i] = true;
        reading->stack->planes[reading->pages++] = (pxf_plane){number, first + i, start + i, NULL};
    }
}

static int compare_planes(const void *left, const void *right) {
    const pxf_plane *a = left, *b = right;
    if (a->series != b->series)
        return a->series < b->series ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static void read_planes(ome_reading *reading) {
    pxf_stack *stack = reading->stack;
    for (int64_t number = 0; number < stack->series_count; number++) {
        const pxf_xml *data = first_tiff_data(stack->series[number].image);
        if (!data && stack->series_count == 1)
            place_planes(reading, number, NULL);
        for (; data; data = pxf_xml_next(data)) {
            const char *id = pxf_xml_text(pxf_xml_child(data, "UUID"));
            if (!id || (reading->own_id && strcmp(id, reading->own_id) == 0))
                place_planes(reading, number, data);
            else
                stack->in_dataset = true;
        }
    }
    qsort(stack->planes, (size_t)reading->pages, sizeof *stack->planes, compare_planes);
    for (int64_t number = 0; number < stack->series_count; number++) {
        const pxf_series *series = &stack->series[number];
        const pxf_xml *element = pxf_xml_child(pxf_xml_child(series->image, "Pixels"), "Plane");
        for (; element; element = pxf_xml_next(element)) {
            const pxf_plane key = {.series = number, .index = plane_named(element, "The", &series->axes)};
            pxf_plane *plane = bsearch(&key, stack->planes, (size_t)reading->pages, sizeof key, compare_planes);
            if (plane)
                plane->element = element;
        }
    }
}

/* Pages that the description does not mention follow as a series of their own. */
static void add_other_pages(ome_reading *reading) {
    pxf_stack *stack = reading->stack;
    int64_t count = 0;
    for (int64_t i = 0; i < reading->chain->count; i++)
        if (reading->chain->list[i].is_page && !reading->taken[i])
            stack->planes[reading->pages++] = (pxf_plane){stack->series_count, count++, i, NULL};
    if (count)
        pxf_axes_flatten(&stack->series[stack->series_count++].axes, count);
}

/* Another program has changed the pages and left the description. The size of a pixel holds if theirs does. */
static void forget_planes(ome_reading *reading) {
    pxf_stack *stack = reading->stack;
    pxf_series *series = stack->series;
    if (reading->contradicts || stack->series_count != 1)
        *series = (pxf_series){0};
    series->channels = NULL;
    pxf_axes_flatten(&series->axes, reading->chain->pages);
    stack->series_count = 1;
    stack->planes = NULL;
}

pxf_status pxf_ome_read(pxf_stack *stack, const char *text, const char *path, const pxf_chain *chain, int64_t *pages,
                        bool *complete, pxf_error *error) {
    PXF_TRY(pxf_xml_parse(text, strlen(text), &stack->ome, error));
    stack->style = PXF_STACK_OME;
    stack->in_dataset = pxf_xml_child(stack->ome, "BinaryOnly");
    for (const pxf_xml *image = pxf_xml_child(stack->ome, "Image"); image; image = pxf_xml_next(image))
        stack->series_count++;
    if (stack->series_count > PXF_MAX_TIFF_PAGES / 8)
        return pxf_fail(error, PXF_ERROR_FILE, "its OME-XML has more than %d images", PXF_MAX_TIFF_PAGES / 8);
    ome_reading reading = {.stack = stack, .chain = chain, .own_id = find_own_id(stack->ome, path)};
    reading.taken = pxf_stack_allocate(stack, chain->count, sizeof *reading.taken);
    stack->series = pxf_stack_allocate(stack, stack->series_count + 1, sizeof *stack->series);
    stack->planes = pxf_stack_allocate(stack, chain->count, sizeof *stack->planes);
    if (!reading.taken || !stack->series || !stack->planes)
        return pxf_stack_check(stack, error);
    pxf_series *series = stack->series;
    for (const pxf_xml *image = pxf_xml_child(stack->ome, "Image"); image; image = pxf_xml_next(image))
        read_series(&reading, image, series++);
    read_planes(&reading);
    *complete = reading.pages && !reading.lacks_planes && !reading.contradicts;
    if (reading.contradicts || (reading.lacks_planes && chain->damage.status == PXF_OK))
        forget_planes(&reading);
    else
        add_other_pages(&reading);
    *pages = reading.pages;
    return pxf_stack_check(stack, error);
}
