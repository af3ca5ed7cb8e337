/* Shared between the reference's files for the windows, most of which take one channel at a time. */
#ifndef TESTS_REFERENCE_PLANE_H
#define TESTS_REFERENCE_PLANE_H

#include "internal.h"

/* One channel of one image. */
typedef struct ref_plane {
    ref_type type;
    int64_t width, height;
    double *samples;
} ref_plane;

typedef struct ref_window {
    int width, height, centre_x, centre_y;
    const char *border;
    double fill;
} ref_window;

/* A plane with its border, such that the window of pixel (x, y) starts at (x, y). A row is stored only once. */
typedef struct ref_padded {
    int64_t stride;
    double *samples; /* the plane's rows, and then one of fill */
    int64_t *stored; /* which of them each row is */
} ref_padded;

/* Centred, with the stage's border. */
ref_window ref_window_of(const char *stage, int width, int height);
/* The same, of the size that is the stage's first argument. */
ref_window ref_sized_window(const char *stage);

ref_padded ref_pad(const ref_plane *plane, const ref_window *window);
void ref_free_padded(const ref_padded *padded);

static inline const double *ref_padded_row(const ref_padded *padded, int64_t y) {
    return padded->samples + padded->stored[y] * padded->stride;
}

/* Replaces the plane's samples. */
typedef void (*ref_plane_filter)(const char *stage, const ref_plane *plane);
/* Filters each colour channel, and copies alpha. */
ref_result ref_filter_planes(const char *stage, const ref_image *input, ref_plane_filter filter, ref_promise promise);

void ref_reverse(double *values, int count);
void ref_add_weighted(double *sums, const double *values, int64_t count, double weight);

void ref_separable_size(const char *stage, int *width, int *height);
ref_result ref_separable_stage(const char *stage, const ref_image *input);
bool ref_is_matrix(const char *stage);
ref_window ref_matrix_window(const char *stage);
ref_result ref_matrix_stage(const char *stage, const ref_image *input);
ref_result ref_sobel_stage(const char *stage, const ref_image *input);
ref_result ref_median_stage(const char *stage, const ref_image *input);
/* How many erosions and dilations the stage is, in all: 0 unless it is morphology. */
int ref_morphology_steps(const char *stage);
ref_result ref_morphology_stage(const char *stage, const ref_image *input);

#endif
