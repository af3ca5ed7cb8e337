/* What each stage means, in plain float64, and what is promised of a result. Written from the manual alone. */
#ifndef TESTS_REFERENCE_REFERENCE_H
#define TESTS_REFERENCE_REFERENCE_H

#include <float.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum ref_type {
    REF_U8,
    REF_U16,
    REF_F32
} ref_type;

enum {
    REF_NO_ALPHA = -1,
    REF_EITHER = -1 /* in a binarised result: so near the level that rounding may decide it either way */
};

/* In an exact f32 result: only a weight of 0 stands between it and a NaN or an infinity, which may spread to it. */
#define REF_ANYTHING DBL_MAX

typedef struct ref_format {
    ref_type type;
    int channels, alpha;
} ref_format;

typedef struct ref_image {
    ref_format format;
    int64_t width, height, batch;
    double *samples; /* interleaved, without gaps */
    int64_t depth;   /* the slices in each volume of the batch, or 0 */
} ref_image;

typedef enum ref_promise {
    REF_EXACT,   /* the very value, and the sign of a zero */
    REF_ROUNDED, /* the nearest integer, or within 1e-5; infinities and NaNs as they are */
    REF_MIXED,   /* the same, but a sum with an infinity in it may come out as NaN */
    REF_WINDOW,  /* like REF_MIXED, but under 1 level off */
    REF_WEIGHTED /* like REF_WINDOW, on colour times alpha: that product is what the result holds */
} ref_promise;

/* Both are NaN where a NaN or an infinity has spoiled a transform, which may then give anything. */
typedef struct ref_range {
    double low, high;
} ref_range;

typedef struct ref_result {
    ref_image exact; /* neither rounded nor saturated */
    ref_promise promise;
    bool copies_alpha;
    double largest;     /* finite magnitude among the inputs and exact results */
    ref_range *allowed; /* of a transform or a warp: what each sample, or its weighted product, may be. To be freed */
} ref_result;

double ref_max(ref_type type);
int64_t ref_sample_count(const ref_image *image);
/* Cleared, of the same size as `like`. Release its samples with free(). */
ref_image ref_image_create(const ref_image *like, ref_format format);

/* `stage` is one valid stage, as "gaussian 2 border=wrap". Anything else is a fault in the test, and aborts. */
ref_result ref_apply(const char *stage, const ref_image *input);
/* The format of the stage's result. */
ref_format ref_format_after(const char *stage, ref_format input);
/* Cuts the first stage off a pipeline that may be written to. NULL after the last. */
char *ref_next_stage(char **rest);
/* The size of the stage's window, over all its steps; false if it has none. */
bool ref_window_size(const char *stage, int *width, int *height);
/* About how many operations the reference spends on a sample's window. */
int ref_window_work(const char *stage);

/* Whether the stage has operands. ref_apply does not take those, as each operand is rounded on the way. */
bool ref_is_join(const char *stage);
/* What a pipeline makes of the stage's input. Its samples are the caller's to free. */
typedef ref_image (*ref_runner)(const char *pipeline, const void *context);
ref_result ref_join_stage(const char *stage, const ref_image *input, ref_runner run, const void *context);

/* What a stage makes of an image with NaN where it is missing, in the same form. It takes `gaussian`, `box`, `erode`
 * and `dilate` without a constant border, `median` with border=nearest, and `resize` with filter=linear or area. */
ref_image ref_missing_stage(const char *stage, const ref_image *input);

/* Otsu's level for each channel of each image, to be freed. */
double *ref_otsu_levels(const ref_image *image);

/* What `label`, `despeckle`, `fillholes` or `canny` makes of each channel, in a format that says u8 even for labels.
 * `label` fills `counts`, for each channel of each volume. */
ref_image ref_objects(const char *stage, const ref_image *image, double *counts);
/* What `distance` makes of each channel. */
ref_image ref_distances(const ref_image *image);

/* Whether the stage that starts the text is a frequency stage other than the two shifts. */
bool ref_is_transform(const char *stage);
/* What ref_apply does with those. `mask` is the picture that fftmask names, and otherwise NULL. */
ref_result ref_transform_stage(const char *stage, const ref_image *input, const ref_image *mask);
/* The length at which a frequency filter transforms an axis. */
int64_t ref_padded_length(const char *stage, int64_t length);

/* The first of `samples` that breaks the promise, or -1. */
int64_t ref_first_breach(const ref_result *result, const double *samples);

#endif
