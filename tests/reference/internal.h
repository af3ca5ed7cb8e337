/* Shared between the reference's own files. */
#ifndef TESTS_REFERENCE_INTERNAL_H
#define TESTS_REFERENCE_INTERNAL_H

#include <stddef.h>

#include "reference.h"

_Noreturn void ref_abort(const char *stage, const char *problem);
double *ref_allocate(int64_t count);
/* The largest finite magnitude in the image, or `largest` if that is more. */
double ref_largest_finite(const ref_image *image, double largest);

/* The first `wanted` that is not within parentheses or brackets opened from `text` on, or NULL. */
const char *ref_find_outside(const char *text, char wanted);
bool ref_is(const char *stage, const char *name);
/* The text of the positional argument, or after "key=". NULL if there is none. */
const char *ref_positional(const char *stage, int position);
const char *ref_named(const char *stage, const char *key);
/* The number at `text`, or `fallback` if that is NULL. */
double ref_number(const char *text, double fallback);
/* The numbers in "[1 2 1]", to be freed. NULL stands for "[1]". */
double *ref_list(const char *text, int *count);
/* The same number for any `index`, or that one of a list. */
double ref_number_at(const char *text, int index, double fallback);
/* The stage's fill in a channel, and the largest magnitude among those. */
double ref_fill(const char *stage, ref_format format, int channel);
double ref_largest_fill(const char *stage, ref_format format);

/* The name of the stage's border, and the position that it puts in place of one outside: negative for the fill. */
const char *ref_border(const char *stage);
int64_t ref_stand_in(const char *border, int64_t position, int64_t length);

/* A flat image counts as one. */
static inline int64_t ref_volume_count(const ref_image *image) {
    return image->batch / (image->depth ? image->depth : 1);
}

/* The Z of the stage's size or sigma, or -1 if that has none. */
double ref_third_number(const char *stage);
ref_result ref_volume_rank_stage(const char *stage, const ref_image *input);
ref_result ref_projection_stage(const char *stage, const ref_image *input);

ref_result ref_shift_stage(const char *stage, const ref_image *input);
bool ref_is_geometry(const char *stage);
ref_result ref_geometry_stage(const char *stage, const ref_image *input);
bool ref_is_warp(const char *stage);
ref_result ref_warp_stage(const char *stage, const ref_image *input);
ref_result ref_point_stage(const char *stage, const ref_image *input);
bool ref_is_colour_stage(const char *stage);
ref_result ref_colour_stage(const char *stage, const ref_image *input);
ref_result ref_window_stage(const char *stage, const ref_image *input);
/* `adaptive` and `sauvola`, whose operand is what `flatten` and `gray` make of the input. */
bool ref_is_local_level(const char *stage);
ref_result ref_local_level_stage(const char *stage, const ref_image *input, ref_runner run, const void *context);
/* That operand, which has the input's own samples if there is nothing to do. */
ref_image ref_prepare_to_binarise(const ref_image *input, ref_runner run, const void *context);
ref_result ref_otsu_stage(const ref_image *input, ref_runner run, const void *context);
/* `despeckle`, `fillholes`, `distance` and `canny`. */
bool ref_is_object_stage(const char *stage);
ref_result ref_object_stage(const char *stage, const ref_image *input, ref_runner run, const void *context);
int ref_bilateral_radius(const char *stage);
ref_result ref_bilateral_stage(const char *stage, const ref_image *input);
ref_result ref_clahe_stage(const char *stage, const ref_image *input);
/* `stretch` and `equalize`. */
ref_result ref_pooled_stage(const char *stage, const ref_image *input);

#endif
