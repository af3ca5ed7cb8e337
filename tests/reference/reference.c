#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

void ref_abort(const char *stage, const char *problem) {
    fprintf(stderr, "reference: '%s': %s\n", stage, problem);
    abort();
}

double *ref_allocate(int64_t count) {
    double *values = calloc((size_t)count, sizeof *values);
    if (!values)
        ref_abort("", "out of memory");
    return values;
}

double ref_max(ref_type type) {
    return type == REF_U8 ? 255 : (type == REF_U16 ? 65535 : 1);
}

int64_t ref_sample_count(const ref_image *image) {
    return image->width * image->height * image->batch * image->format.channels;
}

ref_image ref_image_create(const ref_image *like, ref_format format) {
    ref_image image = *like;
    image.format = format;
    image.samples = ref_allocate(ref_sample_count(&image));
    return image;
}

double ref_largest_finite(const ref_image *image, double largest) {
    for (int64_t i = 0, count = ref_sample_count(image); i < count; i++) {
        const double magnitude = fabs(image->samples[i]);
        if (magnitude > largest && magnitude <= FLT_MAX)
            largest = magnitude;
    }
    return largest;
}

ref_result ref_apply(const char *stage, const ref_image *input) {
    if (ref_is_transform(stage))
        return ref_transform_stage(stage, input, NULL);
    if (ref_is_warp(stage))
        return ref_warp_stage(stage, input);
    if (ref_is_geometry(stage))
        return ref_geometry_stage(stage, input);
    if (ref_is(stage, "fftshift") || ref_is(stage, "ifftshift"))
        return ref_shift_stage(stage, input);
    int width, height;
    ref_result result;
    if (ref_is(stage, "stretch") || ref_is(stage, "equalize"))
        result = ref_pooled_stage(stage, input);
    else if (ref_is(stage, "project"))
        result = ref_projection_stage(stage, input);
    else if (ref_is(stage, "clahe"))
        result = ref_clahe_stage(stage, input);
    else if (ref_is_colour_stage(stage))
        result = ref_colour_stage(stage, input);
    else
        result =
            ref_window_size(stage, &width, &height) ? ref_window_stage(stage, input) : ref_point_stage(stage, input);
    /* Samples of another type are in other units, which would make the bound meaningless. */
    if (input->format.type == REF_F32)
        result.largest = ref_largest_finite(input, result.largest);
    result.largest = ref_largest_finite(&result.exact, result.largest);
    return result;
}

/* A cleared pixel of the format that the pipeline makes of the one in `context`. */
static ref_image blank_result(const char *pipeline, const void *context) {
    const ref_image *pixel = context;
    ref_format format = pixel->format;
    char *stages = strdup(pipeline);
    if (!stages)
        ref_abort(pipeline, "out of memory");
    for (char *rest = stages; rest;)
        format = ref_format_after(ref_next_stage(&rest), format);
    free(stages);
    return ref_image_create(pixel, format);
}

ref_format ref_format_after(const char *stage, ref_format input) {
    if (ref_is_geometry(stage) || ref_is_warp(stage))
        return input;
    const ref_image pixel = ref_image_create(&(ref_image){.width = 1, .height = 1, .batch = 1}, input);
    const ref_result result =
        ref_is_join(stage) ? ref_join_stage(stage, &pixel, blank_result, &pixel) : ref_apply(stage, &pixel);
    free(pixel.samples);
    free(result.exact.samples);
    free(result.allowed);
    return result.exact.format;
}
