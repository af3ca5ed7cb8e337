/* Writing OME-XML: an image for each part, amid what is still true of the origin's own. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/number.h"
#include "io/metadata/texts.h"
#include "io/stack/descriptions.h"

#define SCHEMAS "http://www.openmicroscopy.org/Schemas/OME/"
#define SCHEMA SCHEMAS "2016-06"

typedef struct ome_writing {
    pxf_writer *writer;
    const pxf_xml *old; /* the origin's root, or NULL */
    bool keeps_private;
    bool has_units;           /* schemas before 2015 have only micrometres and seconds */
    bool same_images;         /* they are the origin's, one for one */
    bool same_planes;         /* and each has all of its planes */
    bool same_pixels;         /* and of its pixels, in their places */
    bool one_bit;             /* pages that are bilevel are stored so */
    const char **annotations; /* the IDs of those that stay, in order */
    size_t annotation_count;
    pxf_text text;
} ome_writing;

static bool is_named(const pxf_xml *element, const char *names) {
    return pxf_is_listed(pxf_xml_local_name(element->name), names);
}

static int compare_ids(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* A file that is attached may be a copy of the picture. */
static bool annotation_stays(const ome_writing *writing, const pxf_xml *annotation) {
    const char *space = pxf_xml_attribute(annotation, "Namespace");
    if (space && strstr(space, "PyramidResolution"))
        return false;
    if (space && strstr(space, "dimension/modulo"))
        return writing->same_planes;
    if (is_named(annotation, "FileAnnotation"))
        return writing->keeps_private && writing->same_pixels;
    return writing->keeps_private || !pxf_ome_element_is_private(annotation);
}

static bool stays(const ome_writing *writing, const pxf_xml *element) {
    const char *id = pxf_xml_attribute(element, "ID");
    if (is_named(element->parent, "StructuredAnnotations"))
        return annotation_stays(writing, element);
    if (is_named(element, "AnnotationRef"))
        return id && writing->annotation_count &&
               bsearch(&id, writing->annotations, writing->annotation_count, sizeof id, compare_ids);
    if (is_named(element, "ROI ROIRef MicrobeamManipulation MicrobeamManipulationRef"))
        return writing->same_pixels;
    if (is_named(element, "ImageRef"))
        return writing->same_images;
    return !is_named(element, "BinaryOnly HashSHA1") &&
           (writing->keeps_private || !pxf_ome_element_is_private(element));
}

static void list_annotations(ome_writing *writing) {
    const pxf_xml *all = pxf_xml_child(writing->old, "StructuredAnnotations"), *first = all ? all->child : NULL;
    int64_t count = 0;
    for (const pxf_xml *annotation = first; annotation; annotation = annotation->next)
        count++;
    const char **ids = pxf_stack_allocate(&writing->writer->stack, count, sizeof *ids);
    if (!ids)
        return;
    for (const pxf_xml *annotation = first; annotation; annotation = annotation->next)
        if (pxf_xml_attribute(annotation, "ID") && annotation_stays(writing, annotation))
            ids[writing->annotation_count++] = pxf_xml_attribute(annotation, "ID");
    qsort(ids, writing->annotation_count, sizeof *ids, compare_ids);
    writing->annotations = ids;
}

/* `element` may be NULL. */
static void copy_attributes(ome_writing *writing, const pxf_xml *element, const char *left_out) {
    for (const char **pair = element ? element->attributes : NULL; pair && *pair; pair += 2)
        if (!pxf_is_listed(pair[0], left_out) &&
            (writing->keeps_private || !pxf_ome_attribute_is_private(element, pair[0])))
            pxf_xml_append_attribute(&writing->text, pair[0], pair[1]);
}

static void copy_element(ome_writing *writing, const pxf_xml *element);

/* From `first` up to `end`, either of which may be NULL. */
static void copy_elements(ome_writing *writing, const pxf_xml *first, const pxf_xml *end, const char *left_out) {
    for (const pxf_xml *element = first; element && element != end; element = element->next)
        if (!is_named(element, left_out) && stays(writing, element))
            copy_element(writing, element);
}

static void copy_element(ome_writing *writing, const pxf_xml *element) {
    pxf_text_append(&writing->text, "<%s", element->name);
    copy_attributes(writing, element, "");
    pxf_text_append(&writing->text, ">");
    pxf_xml_append_text(&writing->text, element);
    copy_elements(writing, element->child, NULL, "");
    pxf_text_append(&writing->text, "</%s>", element->name);
}

/* Ends the tag of an element that is written anew, and copies the children of the old one, which may be NULL. */
static void finish_element(ome_writing *writing, const char *name, const pxf_xml *old) {
    pxf_text_append(&writing->text, old && old->child ? ">" : "/>");
    if (!old || !old->child)
        return;
    copy_elements(writing, old->child, NULL, "");
    pxf_text_append(&writing->text, "</%s>", name);
}

static void put_spacing(ome_writing *writing, const char *name, pxf_axis axis) {
    static const char lengths[] =
        "Ym Zm Em Pm Tm Gm Mm km hm dam m dm cm mm µm nm pm fm am zm ym Å thou li in ft yd mi "
        "ua ly pc pt";
    static const char times[] = "Ys Zs Es Ps Ts Gs Ms ks hs das s ds cs ms µs ns ps fs as zs ys min h d";
    const bool is_time = axis.name == 'T';
    if (!writing->has_units && !is_time)
        axis = pxf_axis_in(axis, "µm");
    const char *known = writing->has_units ? (is_time ? times : lengths) : is_time ? "s" : "µm";
    const char *unit = axis.unit && pxf_is_listed(axis.unit, known) ? axis.unit : NULL;
    if (!unit && !is_time && writing->has_units)
        unit = "reference frame";
    if (!unit || !(axis.spacing > 0))
        return;
    pxf_xml_append_attribute(&writing->text, name, pxf_number_format(axis.spacing).chars);
    if (writing->has_units)
        pxf_text_append(&writing->text, " %sUnit=\"%s\"", name, unit);
}

/* T, Z and C in some order. Pages without an axis are slices, as they are to ImageJ. */
static pxf_axes axes_of(const pxf_part *part) {
    const pxf_axes *known = &part->grid->axes;
    const bool is_grid = pxf_axes_pages(known, "TZC") == part->pages;
    pxf_axes axes = {0};
    for (const char *name = "TZC"; *name; name++)
        if (!is_grid || pxf_axes_find(known, *name) < 0)
            axes.pages[axes.count++] = (pxf_axis){.name = *name, .length = !is_grid && *name == 'Z' ? part->pages : 1};
    for (int32_t i = 0; is_grid && i < known->count; i++)
        if (known->pages[i].name != 'I')
            axes.pages[axes.count++] = known->pages[i];
    return axes;
}

static void put_colour(ome_writing *writing, const pxf_part *part, int64_t own_channel) {
    const pxf_reader *origin = writing->writer->origin;
    const uint8_t *table = origin ? pxf_imagej_kept_table(origin->stack.imagej, part, own_channel) : NULL;
    if (!table)
        return;
    int64_t rgba = 0;
    for (int i = 1; i <= 3; i++)
        rgba = (rgba | table[i * PXF_TABLE_LEVELS - 1]) << 8;
    /* It is a signed integer of 32 bits. */
    pxf_text_append(&writing->text, " Color=\"%" PRId64 "\"", (rgba | 0xFF) - (rgba >> 31 << 32));
}

static void put_channels(ome_writing *writing, const pxf_part *part, int64_t number, const pxf_axis *axis) {
    const pxf_grid *grid = part->grid;
    const pxf_xml **elements = grid->series ? grid->series->channels : NULL;
    const bool same_axis = axis->length == pxf_axes_pages(&grid->axes, "C");
    for (int64_t c = 0; c < axis->length; c++) {
        const int64_t own = same_axis ? pxf_grid_channel(grid, c) : -1;
        const pxf_xml *old = own >= 0 && elements ? elements[own] : NULL;
        pxf_text_append(&writing->text, "<Channel ID=\"Channel:%" PRId64 ":%" PRId64 "\" SamplesPerPixel=\"%d\"",
                        number, c, part->shape.channels);
        if (axis->labels && *axis->labels[c])
            pxf_xml_append_attribute(&writing->text, "Name", axis->labels[c]);
        copy_attributes(writing, old, axis->labels ? "ID SamplesPerPixel Name" : "ID SamplesPerPixel");
        put_colour(writing, part, own);
        finish_element(writing, "Channel", old);
    }
}

/* Programs differ on which point of the field a position is that of. */
static void put_planes(ome_writing *writing, const pxf_part *part, const pxf_axes *axes) {
    const pxf_writer *writer = writing->writer;
    for (int64_t i = 0; part->grid->picked && i < part->pages; i++) {
        const int64_t page = pxf_stack_source_page(writer, part->first_page + i);
        const pxf_xml *old = pxf_stack_plane(&writer->origin->stack, page).element;
        if (!old)
            continue;
        pxf_text_append(&writing->text, "<Plane");
        int64_t rest = i;
        for (int32_t axis = axes->count - 1; axis >= 0; rest /= axes->pages[axis--].length)
            pxf_text_append(&writing->text, " The%c=\"%" PRId64 "\"", axes->pages[axis].name,
                            rest % axes->pages[axis].length);
        copy_attributes(writing, old,
                        part->same_field ? "TheT TheZ TheC"
                                         : "TheT TheZ TheC PositionX PositionXUnit PositionY PositionYUnit");
        finish_element(writing, "Plane", old);
    }
}

static void put_pixels(ome_writing *writing, const pxf_part *part, int64_t number) {
    const pxf_shape *shape = &part->shape;
    const pxf_axes axes = axes_of(part);
    const pxf_axis time = pxf_axes_get(&axes, 'T'), depth = pxf_axes_get(&axes, 'Z'),
                   channels = pxf_axes_get(&axes, 'C');
    static const char *const types[] = {
        [PXF_U8] = "uint8",  [PXF_U16] = "uint16", [PXF_F32] = "float", [PXF_I16] = "int16",
        [PXF_I32] = "int32", [PXF_U32] = "uint32", [PXF_F64] = "double"};
    const char *type = part->bilevel && writing->one_bit ? "bit" : types[shape->type];
    pxf_text_append(&writing->text,
                    "<Pixels ID=\"Pixels:%" PRId64 "\" DimensionOrder=\"XY%c%c%c\" Type=\"%s\" SizeX=\"%" PRId64
                    "\" SizeY=\"%" PRId64 "\" SizeZ=\"%" PRId64 "\" SizeC=\"%" PRId64 "\" SizeT=\"%" PRId64 "\"",
                    number, axes.pages[2].name, axes.pages[1].name, axes.pages[0].name, type, shape->width,
                    shape->height, depth.length, channels.length * shape->channels, time.length);
    const double bits = part->white > 0 ? log2(part->white + 1) : 0;
    const pxf_xml *old = pxf_xml_child(part->grid->series ? part->grid->series->image : NULL, "Pixels");
    /* Older schemas lack these two. */
    if (pxf_is_scaled_type(shape->type) && bits >= 1 && bits == floor(bits) &&
        (writing->has_units || pxf_xml_attribute(old, "SignificantBits")))
        pxf_text_append(&writing->text, " SignificantBits=\"%d\"", (int)bits);
    if (shape->channels > 1 && (writing->has_units || pxf_xml_attribute(old, "Interleaved")))
        pxf_xml_append_attribute(&writing->text, "Interleaved", "true");
    put_spacing(writing, "PhysicalSizeX", part->x);
    put_spacing(writing, "PhysicalSizeY", part->y);
    put_spacing(writing, "PhysicalSizeZ", depth);
    put_spacing(writing, "TimeIncrement", time);
    pxf_text_append(&writing->text, ">");
    put_channels(writing, part, number, &channels);
    pxf_text_append(&writing->text, "<TiffData IFD=\"%" PRId64 "\" PlaneCount=\"%" PRId64 "\"/>", part->first_page,
                    part->pages);
    put_planes(writing, part, &axes);
    pxf_text_append(&writing->text, "</Pixels>");
}

/* The XML takes over the description tag, so a caption that was there moves into the first image. */
static void put_image(ome_writing *writing, const pxf_part *part, int64_t number, const pxf_tag *caption) {
    const pxf_xml *old = part->grid->series ? part->grid->series->image : NULL, *pixels = pxf_xml_child(old, "Pixels");
    pxf_text_append(&writing->text, "<Image");
    if (!writing->same_images)
        pxf_text_append(&writing->text, " ID=\"Image:%" PRId64 "\"", number);
    copy_attributes(writing, old, writing->same_images ? "" : "ID");
    pxf_text_append(&writing->text, ">");
    if (old)
        copy_elements(writing, old->child, pixels, part->same_field ? "" : "StageLabel");
    size_t size = caption && !old && !number ? strlen(caption->values) : 0;
    const char *text = size ? pxf_stack_recode(&writing->writer->stack, "UTF-8", "UTF-8", caption->values, &size) : "";
    if (*text) {
        pxf_text_append(&writing->text, "<Description>");
        pxf_xml_append_escaped(&writing->text, text);
        pxf_text_append(&writing->text, "</Description>");
    }
    put_pixels(writing, part, number);
    copy_elements(writing, pixels ? pixels->next : NULL, NULL, "");
    pxf_text_append(&writing->text, "</Image>");
}

static void compare_with_origin(ome_writing *writing, const pxf_part *parts, int64_t count) {
    const pxf_stack *origin = &writing->writer->origin->stack;
    writing->same_images = count == origin->series_count;
    writing->same_planes = writing->same_pixels = true;
    for (int64_t i = 0; i < count; i++) {
        const pxf_grid *grid = parts[i].grid;
        writing->same_images = writing->same_images && grid->series == &origin->series[i] && origin->series[i].image;
        writing->same_planes &= grid->whole && pxf_axes_find(&grid->axes, 'I') < 0;
        writing->same_pixels &= parts[i].same_pixels;
    }
    writing->same_pixels &= writing->same_planes && writing->same_images;
    const char *schema = pxf_xml_namespace(writing->old, writing->old->name);
    writing->has_units = strncmp(schema, SCHEMAS, strlen(SCHEMAS)) != 0 || strcmp(schema, SCHEMAS "2015") > 0;
    list_annotations(writing);
}

/* The origin's elements stay in its own schema. */
static void start_root(ome_writing *writing) {
    const pxf_xml *old = writing->old;
    const char *schema = old ? pxf_xml_namespace(old, old->name) : "";
    pxf_text_append(&writing->text, "<?xml version=\"1.0\" encoding=\"UTF-8\"?><OME");
    pxf_xml_append_attribute(&writing->text, "xmlns", *schema ? schema : SCHEMA);
    copy_attributes(writing, old, "xmlns UUID Creator");
    if (!old)
        pxf_text_append(&writing->text, " xmlns:xsi=\"http://www.w3.org/2001/XMLSchema-instance\""
                                        " xsi:schemaLocation=\"" SCHEMA " " SCHEMA "/ome.xsd\"");
    pxf_text_append(&writing->text, ">");
}

void pxf_ome_write(pxf_writer *writer, const pxf_part *parts, int64_t count, pxf_tags *tags) {
    const pxf_xml *root = parts->grid->series ? writer->origin->stack.ome : NULL;
    const pxf_xml *images = root ? pxf_xml_child(root, "Image") : NULL;
    ome_writing writing = {.writer = writer,
                           .old = images ? root : NULL,
                           .keeps_private = writer->options.keep & PXF_PRIVATE_DEVICE,
                           .has_units = true,
                           .one_bit = pxf_tags_number(tags, PXF_TAG_BITS, 1) == 1};
    if (images)
        compare_with_origin(&writing, parts, count);
    start_root(&writing);
    copy_elements(&writing, images ? root->child : NULL, images, "");
    for (int64_t i = 0; i < count; i++)
        put_image(&writing, &parts[i], i, pxf_tags_find(tags, PXF_TAG_DESCRIPTION));
    copy_elements(&writing, images, NULL, "Image");
    pxf_text_append(&writing.text, "</OME>");
    pxf_tags_take_text(tags, PXF_TAG_DESCRIPTION, &writing.text);
}
