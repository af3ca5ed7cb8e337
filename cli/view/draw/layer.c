/* The part of a picture that a panel shows, as colours. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "../../report.h"
#include "../engine.h"
#include "picture.h"

enum {
    SQUARE_SIDE = 8
};

/* How one axis of a picture falls on a panel. */
typedef struct axis {
    double origin, scale;  /* where its edge lies, and the panel's pixels to one of its own */
    int64_t first, count;  /* its pixels that are in sight */
    double start, length;  /* where those lie, which may be partly outside the panel */
    int64_t reduced_count; /* `count`, or fewer if there is no room for them */
} axis;

/* `offset` is from the panel's middle to the picture's edge, and `size` the picture's, both in the panel's pixels. */
static axis place_axis(double offset, double size, int64_t pixels, int panel) {
    axis along = {.origin = round(panel / 2.0 + offset), .scale = size / (double)pixels};
    const double first = fmax(floor(-along.origin / along.scale), 0);
    const double end = fmin(ceil((panel - along.origin) / along.scale), (double)pixels);
    if (first >= end)
        return along;
    along.first = (int64_t)first;
    along.count = (int64_t)(end - first);
    along.start = round(along.origin + first * along.scale);
    along.length = fmax(round(along.origin + end * along.scale) - along.start, 1);
    along.reduced_count = (int64_t)fmin(end - first, along.length);
    return along;
}

static axis place_columns(const picture *which, const camera *eye, int width) {
    return place_axis((which->place.x - eye->x) * eye->zoom, which->place.width * eye->zoom, which->image.shape.width,
                      width);
}

static axis place_rows(const picture *which, const camera *eye, int height) {
    return place_axis((which->place.y - eye->y) * eye->zoom, which->place.height * eye->zoom, which->image.shape.height,
                      height);
}

/* Which of `count` pixels that fill the axis's length lies under a pixel of the panel, or -1. */
static int64_t pixel_under(const axis *along, int64_t count, int position) {
    const double from_start = position + 0.5 - along->start;
    return from_start > 0 && from_start < along->length ? (int64_t)(from_start * (double)count / along->length) : -1;
}

typedef struct painter {
    const pxf_image *image;
    display shown;
    int64_t first; /* the sample at the corner of what is in sight */
    float black, gain, opaque;
} painter;

static unsigned to_byte(float level) {
    return level > 0 ? (unsigned)((level < 255 ? level : 255) + 0.5f) : 0;
}

static colour colour_at(const painter *from, int64_t pixel, int x, int y) {
    colour result = 0;
    for (int32_t c = 0; c < from->shown.colours; c++) {
        const float sample = sample_at(from->image, pixel + from->shown.channels[c]);
        if (isnan(sample))
            return COLOUR_NAN;
        result = result << 8 | to_byte((sample - from->black) * from->gain);
    }
    if (from->shown.colours == 1)
        result *= 0x010101;
    if (!from->shown.transparent)
        return result;
    const float alpha = sample_at(from->image, pixel + from->shown.channels[from->shown.colours]);
    const colour square = (x / SQUARE_SIDE + y / SQUARE_SIDE) % 2 ? COLOUR_DARK_SQUARE : COLOUR_LIGHT_SQUARE;
    return blend(square, result, to_byte(alpha * 255 / from->opaque));
}

static pxf_status paint(const canvas *layer, const painter *from, const axis *across, const axis *down,
                        pxf_error *error) {
    const int width = layer->width;
    int64_t *columns = malloc((size_t)width * sizeof *columns);
    if (!columns)
        return fail_for_memory(error);
    for (int x = 0; x < width; x++)
        columns[x] = pixel_under(across, across->reduced_count, x);
    const pxf_shape *shape = &from->image->shape;
    for (int y = 0; y < layer->height; y++) {
        const int64_t row = pixel_under(down, down->reduced_count, y);
        colour *line = layer->pixels + (ptrdiff_t)y * width;
        for (int x = 0; row >= 0 && x < width; x++)
            if (columns[x] >= 0)
                line[x] = colour_at(from, from->first + (row * shape->width + columns[x]) * shape->channels, x, y);
    }
    free(columns);
    return PXF_OK;
}

/* Averages the shown bands of what is in sight, as picking pixels would lose thin lines and keep all the noise.
 * `shown` then refers to the channels of `reduced`, in which missing samples are NaN. `marks` may be NULL. */
static pxf_status reduce(const pxf_image *image, const pxf_meaning *marks, pxf_device *cpu, const axis *across,
                         const axis *down, display *shown, pxf_image *reduced, pxf_error *error) {
    pxf_image part = *image;
    part.shape.width = across->count;
    part.shape.height = down->count;
    part.offset = across->first * image->stride_x + down->first * image->stride_y;
    char text[160] = "";
    const int32_t bands = shown->colours + shown->transparent;
    for (int32_t c = 0; bands < image->shape.channels - (marks ? marks->mask_channels : 0) && c < bands; c++) {
        append_text(text, sizeof text, "%s %d", c ? "" : "channel", shown->channels[c]);
        shown->channels[c] = c;
    }
    append_text(text, sizeof text, "\nresize %" PRId64 "x%" PRId64 " filter=area", across->reduced_count,
                down->reduced_count);
    if (!marks)
        return run_text(cpu, text, &part, NULL, reduced, error);
    append_text(text, sizeof text, "\ncast f32 | unmask nan");
    const pxf_meaning plain = {
        .has_nodata = marks->has_nodata, .nodata = marks->nodata, .mask_channels = marks->mask_channels};
    return run_text(cpu, text, &part, &plain, reduced, error);
}

static pxf_status fill_layer(const picture *which, pxf_device *cpu, const camera *eye, pxf_error *error) {
    const canvas *layer = &which->layer;
    const axis across = place_columns(which, eye, layer->width), down = place_rows(which, eye, layer->height);
    const bool is_coloured = which->shown.by_palette || which->shown.as_labels;
    const pxf_image *image = is_coloured ? &which->coloured : &which->image;
    const pxf_meaning *marks = !is_coloured && marks_missing(which) ? &which->meaning.of_samples : NULL;
    const display shown = is_coloured ? plain_display(&image->shape) : which->shown;
    const range levels = shown.levels;
    painter from = {.image = image,
                    .shown = shown,
                    .first = (down.first * image->shape.width + across.first) * image->shape.channels,
                    .opaque = is_coloured ? white_of(image->shape.type) : own_white(which),
                    .black = (float)levels.black,
                    .gain = (float)(255 / (levels.white - levels.black))};
    canvas_fill(layer, canvas_box(layer), COLOUR_BACKGROUND);
    if (!across.count || !down.count)
        return PXF_OK;
    pxf_image reduced = {0};
    pxf_status status = PXF_OK;
    if (marks || across.reduced_count < across.count || down.reduced_count < down.count) {
        status = reduce(image, marks, cpu, &across, &down, &from.shown, &reduced, error);
        from.image = &reduced;
        from.first = 0;
        /* A storage type comes back as f32, with its alpha scaled. */
        from.opaque = reduced.shape.type == image->shape.type ? from.opaque : 1;
    }
    if (status == PXF_OK)
        status = paint(layer, &from, &across, &down, error);
    pxf_image_free(NULL, &reduced);
    return status;
}

/* Labels that follow each other are a golden angle apart in hue, and differ in brightness too. Magenta is left out. */
static colour colour_of_label(int64_t label) {
    static const colour hues[] = {0xFF4040, 0xFFE020, 0x30E030, 0x20E0E0, 0x4070FF, 0xA080FF};
    const uint32_t number = (uint32_t)label;
    const uint64_t place = (uint64_t)(number * 0x9E3779B9U) * (COUNT(hues) - 1) >> 24;
    return blend(0, blend(hues[place >> 8], hues[(place >> 8) + 1], place & 255), 255 - number % 4 * 36);
}

static pxf_status colour_labels(picture *which, pxf_error *error) {
    const pxf_shape shape = pxf_shape_of(which->image.shape.width, which->image.shape.height, 3, PXF_U8);
    pxf_image_free(NULL, &which->coloured);
    which->coloured = (pxf_image){0};
    CHECK(pxf_image_alloc(NULL, &shape, &which->coloured, error));
    uint8_t *to = which->coloured.data;
    for (int64_t i = 0; i < shape.width * shape.height; i++) {
        const double label = exact_sample_at(&which->image, i * which->image.shape.channels);
        const bool is_number = fabs(label) <= UINT32_MAX && !(marks_missing(which) && is_missing(which, i, 0));
        const colour paint = !is_number ? COLOUR_NAN : label == 0 ? 0 : colour_of_label((int64_t)label);
        for (int shift = 16; shift >= 0; shift -= 8)
            *to++ = (uint8_t)(paint >> shift);
    }
    return PXF_OK;
}

static pxf_status apply_palette(picture *which, pxf_device *cpu, pxf_error *error) {
    pxf_meaning flat = which->meaning.of_samples;
    flat.depth = 0;
    flat.slice_pages = NULL;
    return run_text(cpu, marks_missing(which) ? "rgb | convert f32 | unmask nan" : "rgb", &which->image, &flat,
                    &which->coloured, error);
}

pxf_status draw_layer(picture *which, pxf_device *cpu, const camera *eye, int width, int height, pxf_error *error) {
    const camera *last = &which->layer_camera;
    if (which->layer_is_current && which->layer.width == width && which->layer.height == height && last->x == eye->x &&
        last->y == eye->y && last->zoom == eye->zoom)
        return PXF_OK;
    if (!which->layer_is_current && which->shown.by_palette)
        CHECK(apply_palette(which, cpu, error));
    if (!which->layer_is_current && which->shown.as_labels)
        CHECK(colour_labels(which, error));
    which->layer_is_current = false;
    CHECK(canvas_resize(&which->layer, width, height, error));
    CHECK(fill_layer(which, cpu, eye, error));
    which->layer_camera = *eye;
    which->layer_is_current = true;
    return PXF_OK;
}

void describe_pixel(const picture *which, const camera *eye, box panel, int x, int y, char *text, size_t size) {
    const pxf_shape *shape = &which->image.shape;
    const axis across = place_columns(which, eye, panel.width), down = place_rows(which, eye, panel.height);
    const int64_t column = pixel_under(&across, across.count, x), row = pixel_under(&down, down.count, y);
    *text = '\0';
    if (column < 0 || row < 0)
        return;
    append_text(text, size, "x %" PRId64 " y %" PRId64 ": ", across.first + column, down.first + row);
    const int64_t pixel = (down.first + row) * shape->width + across.first + column;
    const int32_t bands = shape_of_samples(which).channels;
    /* Of many bands, those on show must not be the ones that are cut off. */
    const int32_t first = bands > 4 ? which->shown.channels[0] : 0;
    if (first)
        append_text(text, size, " from band %d:", first);
    for (int32_t c = first; c < bands; c++) {
        if (is_missing(which, pixel, c))
            append_text(text, size, " missing");
        else
            append_text(text, size, " %.*g", pxf_type_name(shape->type)[0] == 'f' ? 6 : 10,
                        exact_sample_at(&which->image, pixel * shape->channels + c));
    }
}
