/* Which bands of a picture are shown, and in what range. */
#include "picture.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    SURVEY_PIXELS = 8192,
    /* One sample in so many at each end may be an outlier, such as a hot pixel. */
    OUTLIER_SHARE = 500
};

void picture_free(picture *which) {
    pxf_image_free(NULL, &which->volume);
    pxf_image_free(NULL, &which->coloured);
    free(which->meaning.palette);
    canvas_free(&which->layer);
    *which = (picture){0};
}

void picture_show_slice(picture *which, double share) {
    which->slice = (int64_t)(share * (double)which->volume.shape.batch);
    which->image = which->volume;
    which->image.shape.batch = 1;
    which->image.data = (char *)which->volume.data + which->slice * which->volume.stride_batch;
    which->layer_is_current = false;
}

static bool is_missing_in(const picture *which, const pxf_image *image, int64_t pixel, int32_t channel) {
    const pxf_meaning *meaning = &which->meaning.of_samples;
    const int64_t first = pixel * image->shape.channels, masks = meaning->mask_channels;
    if (masks)
        return exact_sample_at(image, first + image->shape.channels - masks + (masks > 1 ? channel : 0)) == 0;
    const double sample = exact_sample_at(image, first + channel);
    const double nodata = image->shape.type == PXF_F32 ? (float)meaning->nodata : meaning->nodata;
    return meaning->has_nodata && (sample == nodata || (isnan(sample) && isnan(nodata)));
}

bool is_missing(const picture *which, int64_t pixel, int32_t channel) {
    return is_missing_in(which, &which->image, pixel, channel);
}

static int32_t triple_count(const pxf_shape *shape) {
    return colour_count(shape) >= 3 ? colour_count(shape) - 2 : 1;
}

band_choice next_bands(band_choice now, const pxf_shape *shape, int direction) {
    const int32_t triples = triple_count(shape), choices = triples + shape->channels;
    const int32_t next = (now.first + (now.single ? triples : 0) + direction + choices) % choices;
    return next < triples ? (band_choice){next, false} : (band_choice){next - triples, true};
}

static display pick_bands(const pxf_shape *shape, band_choice bands) {
    if (bands.single && bands.first < shape->channels)
        return (display){.channels = {bands.first}, .colours = 1};
    const int32_t first = !bands.single && bands.first < triple_count(shape) ? bands.first : 0;
    display shown = {.colours = colour_count(shape) >= 3 ? 3 : 1, .transparent = shape->has_alpha};
    if (colour_count(shape) == 0)
        return (display){.colours = 1};
    for (int32_t i = 0; i < shown.colours; i++)
        shown.channels[i] = first + i + (shape->has_alpha && first + i >= shape->alpha);
    shown.channels[shown.colours] = shape->has_alpha ? shape->alpha : 0;
    return shown;
}

display plain_display(const pxf_shape *shape) {
    display shown = pick_bands(shape, (band_choice){0});
    shown.levels.white = white_of(shape->type);
    return shown;
}

static int compare_floats(const void *left, const void *right) {
    const float a = *(const float *)left, b = *(const float *)right;
    return (a > b) - (a < b);
}

/* Where nearly all the valid, finite samples lie, from pixels that the golden ratio spreads so that no pattern hides.
 * They are of the whole volume, so that its slices can be compared. */
static range survey(const picture *which) {
    static float samples[3 * SURVEY_PIXELS];
    const pxf_shape *shape = &which->volume.shape;
    const int64_t pixels = shape->width * shape->height * shape->batch;
    size_t count = 0;
    for (int64_t i = 0; i < pixels && i < SURVEY_PIXELS; i++) {
        const int64_t pixel =
            pixels <= SURVEY_PIXELS ? i : (int64_t)(fmod((double)i * 0.6180339887498949, 1) * (double)pixels);
        for (int32_t c = 0; c < which->shown.colours; c++) {
            samples[count] = sample_at(&which->volume, pixel * shape->channels + which->shown.channels[c]);
            count += isfinite(samples[count]) && !is_missing_in(which, &which->volume, pixel, which->shown.channels[c]);
        }
    }
    if (!count)
        return (range){0, 0};
    qsort(samples, count, sizeof *samples, compare_floats);
    size_t outliers = count / OUTLIER_SHARE;
    if (samples[outliers] == samples[count - 1 - outliers])
        outliers = 0;
    return (range){samples[outliers], samples[count - 1 - outliers]};
}

/* Little is clipped, and the samples cover a fair part of it or are all the same. */
static bool suits(range levels, range samples) {
    const double span = levels.white - levels.black, spread = samples.white - samples.black;
    return samples.black >= levels.black - span / 8 && samples.white <= levels.white + span / 8 &&
           (spread >= span / 4 || spread == 0);
}

static range choose_range(const picture *which, range_rule rule, const picture *input) {
    const pxf_type type = which->image.shape.type;
    const range full = {0, own_white(which)};
    if (rule == RANGE_FULL || (rule == RANGE_AUTOMATIC && type == PXF_U8))
        return full;
    const range samples = survey(which);
    if (rule == RANGE_AUTOMATIC && input && input->image.shape.type == type && suits(input->shown.levels, samples))
        return input->shown.levels;
    if (samples.black == samples.white)
        return (range){fmin(samples.black, 0), fmax(samples.white, full.white)};
    return rule == RANGE_AUTOMATIC && suits(full, samples) ? full : samples;
}

void choose_display(picture *which, band_choice bands, range_rule rule, const picture *input) {
    const pxf_shape shape = shape_of_samples(which);
    const pxf_meaning *meaning = &which->meaning.of_samples;
    const bool as_meant = !bands.single && rule == RANGE_AUTOMATIC;
    which->shown = pick_bands(&shape, bands);
    which->shown.levels = choose_range(which, rule, input);
    which->shown.by_palette = as_meant && meaning->palette;
    which->shown.as_labels = as_meant && !meaning->palette && meaning->classes && shape.channels == 1;
    which->layer_is_current = false;
}

void describe_picture(const picture *which, char *text, size_t size) {
    const pxf_shape samples = shape_of_samples(which), *shape = &samples;
    const display *shown = &which->shown;
    snprintf(text, size, "%" PRId64 "x%" PRId64 " %s", shape->width, shape->height, pxf_type_name(shape->type));
    if (which->meaning.of_samples.depth)
        append_text(text, size, ", slice %" PRId64 " of 0-%" PRId64, which->slice, which->volume.shape.batch - 1);
    if (marks_missing(which))
        append_text(text, size, ", missing in magenta");
    if (shown->by_palette || shown->as_labels) {
        append_text(text, size, shown->by_palette ? ", by its palette" : ", a colour for each label");
        return;
    }
    if (shape->type != PXF_U8 || shown->levels.black != 0 || shown->levels.white != white_of(PXF_U8))
        append_text(text, size, ", shown %.5g to %.5g", shown->levels.black, shown->levels.white);
    const bool as_bands = shown->colours > 1 && which->meaning.of_samples.bands;
    if (shown->colours + shown->transparent == shape->channels && !as_bands) {
        append_text(text, size, ", %s%s", shown->colours == 1 ? "gray" : "RGB", shown->transparent ? " and alpha" : "");
        return;
    }
    append_text(text, size, shown->colours == 1 ? ", band" : ", bands");
    for (int32_t c = 0; c < shown->colours; c++)
        append_text(text, size, " %d", shown->channels[c]);
    append_text(text, size, " of %d%s", shape->channels,
                shape->has_alpha && shown->channels[0] == shape->alpha ? " (alpha)" : "");
}
