/* Taking an image apart into planes, and giving those their borders. */
#include "plane.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

ref_window ref_window_of(const char *stage, int width, int height) {
    const double fill = ref_number(ref_named(stage, "fill"), 0);
    return (ref_window){width, height, width / 2, height / 2, ref_border(stage), fill};
}

ref_window ref_sized_window(const char *stage) {
    char *end;
    const int width = (int)strtol(ref_positional(stage, 0), &end, 10);
    return ref_window_of(stage, width, *end == 'x' ? (int)strtol(end + 1, NULL, 10) : width);
}

/* For each of `count` positions from `-before` on, the one that stands in for it, or `length` for the fill. */
static int64_t *stand_ins(const char *border, int before, int64_t count, int64_t length) {
    int64_t *positions = calloc((size_t)count, sizeof *positions);
    if (!positions)
        ref_abort("", "out of memory");
    for (int64_t i = 0; i < count; i++) {
        const int64_t position = ref_stand_in(border, i - before, length);
        positions[i] = position < 0 ? length : position;
    }
    return positions;
}

ref_padded ref_pad(const ref_plane *plane, const ref_window *window) {
    const int64_t width = plane->width, height = plane->height, stride = width + window->width - 1;
    const ref_padded padded = {stride, ref_allocate((height + 1) * stride),
                               stand_ins(window->border, window->centre_y, height + window->height - 1, height)};
    int64_t *columns = stand_ins(window->border, window->centre_x, stride, width);
    for (int64_t y = 0; y <= height; y++)
        for (int64_t x = 0; x < stride; x++)
            padded.samples[y * stride + x] =
                y == height || columns[x] == width ? window->fill : plane->samples[y * width + columns[x]];
    free(columns);
    return padded;
}

void ref_free_padded(const ref_padded *padded) {
    free(padded->samples);
    free(padded->stored);
}

/* A plane's filter finds one number in the place of a list of fills. */
static void filter_with_fill(const char *stage, double fill, ref_plane_filter filter, const ref_plane *plane) {
    const char *list = ref_named(stage, "fill"), *end = list && *list == '[' ? strchr(list, ']') : NULL;
    char *own = NULL;
    if (end && asprintf(&own, "%.*s%.17g%s", (int)(list - stage), stage, fill, end + 1) < 0)
        ref_abort(stage, "out of memory");
    filter(own ? own : stage, plane);
    free(own);
}

ref_result ref_filter_planes(const char *stage, const ref_image *input, ref_plane_filter filter, ref_promise promise) {
    const ref_format format = input->format;
    const ref_result result = {.exact = ref_image_create(input, format),
                               .promise = promise,
                               .copies_alpha = true,
                               .largest = ref_largest_fill(stage, format)};
    const int64_t pixels = input->width * input->height;
    const ref_plane plane = {format.type, input->width, input->height, ref_allocate(pixels)};
    for (int64_t n = 0; n < input->batch; n++) {
        for (int c = 0; c < format.channels; c++) {
            const int64_t first = n * pixels * format.channels + c;
            for (int64_t i = 0; i < pixels; i++)
                plane.samples[i] = input->samples[first + i * format.channels];
            if (c != format.alpha)
                filter_with_fill(stage, ref_fill(stage, format, c), filter, &plane);
            for (int64_t i = 0; i < pixels; i++)
                result.exact.samples[first + i * format.channels] = plane.samples[i];
        }
    }
    free(plane.samples);
    return result;
}
