/* Measuring objects: a table with a row for each label of an image or a volume.
 *
 *     pxf_measurer_create   for the labels' shape, and that of the image under them
 *     pxf_measurer_add      all of both at once, or part by part in any order
 *     pxf_measurer_finish   gives the table
 *
 * Sums are exact until the table rounds them, so it is the same on every device and however the parts are cut. */
#ifndef PIXFUSE_MEASURE_H
#define PIXFUSE_MEASURE_H

#include <pixfuse/device.h>
#include <pixfuse/meaning.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The library owns these two and may add fields at the end: use them through the pointer only. */
typedef struct pxf_measurements {
    int64_t rows;     /* in the order of their labels */
    const char *unit; /* of the calibrated columns' lengths, in UTF-8; NULL if there are none */
} pxf_measurements;

/* Those in brackets are for volumes. Pixel centres are at whole numbers.
 *
 *     label, area                     its value, and its count of pixels
 *     x, y, [z]                       the centroid
 *     left, top, [front]              the box's first pixel
 *     width, height, [depth]          its size
 *     mean, min, max, sum             of the image's valid samples, or mean_0, mean_1... if it has several channels.
 *                                     Where none is valid the sum is 0 and the others are NaN
 *     calibrated_area, calibrated_width, calibrated_height, [calibrated_depth] */
typedef struct pxf_column {
    const char *name;
    const int64_t *integers; /* a value for each row is in one of these two, and the other is NULL */
    const double *numbers;
} pxf_column;

/* NULL past the last. */
PXF_API const pxf_column *pxf_measurements_column_at(const pxf_measurements *table, size_t index);
PXF_API void pxf_measurements_destroy(pxf_measurements *table);

/* It serves one thread at a time. */
typedef struct pxf_measurer pxf_measurer;

/* The labels are one image, or one volume if their meaning has a depth. They have one channel of whole numbers, in any
 * type, and those that are 0 or missing are the background. `image` has their size, and f64 is read as the nearest f32.
 * It and the meanings may be NULL. The device must outlast the measurer. */
PXF_API pxf_status pxf_measurer_create(pxf_device *device, const pxf_shape *labels, const pxf_meaning *labels_meaning,
                                       const pxf_shape *image, const pxf_meaning *image_meaning,
                                       pxf_measurer **measurer, pxf_error *error);
PXF_API void pxf_measurer_destroy(pxf_measurer *measurer);

/* Takes in the same part of both, whose first pixel is at (x, y, z). Each has any layout, in host memory or in the
 * device's kind. The work follows that of `stream`, and is done on return. After a failure that is not
 * PXF_ERROR_ARGUMENT the measurer can only be destroyed. */
PXF_API pxf_status pxf_measurer_add(pxf_measurer *measurer, const pxf_image *labels, const pxf_image *image, int64_t x,
                                    int64_t y, int64_t z, void *stream, pxf_error *error);

/* What it has taken in, for a measurer that was created alike, perhaps on another machine, by the same version of the
 * library. Release `*bytes` with free(). */
PXF_API pxf_status pxf_measurer_save(pxf_measurer *measurer, void **bytes, size_t *size, pxf_error *error);
PXF_API pxf_status pxf_measurer_merge(pxf_measurer *measurer, const void *bytes, size_t size, pxf_error *error);

/* What one pixel of the labels measures. */
typedef struct pxf_pixel_size {
    double width, height, depth; /* the last is for volumes */
    double area;                 /* width * height, unless the grid is sheared */
    const char *unit;
} pxf_pixel_size;

/* The table of all that it has taken in. With a `pixel` of NULL there are no calibrated columns. */
PXF_API pxf_status pxf_measurer_finish(pxf_measurer *measurer, const pxf_pixel_size *pixel, pxf_measurements **table,
                                       pxf_error *error);

/* Tables as one CSV file in UTF-8, with the columns input and page, those of all the tables, and unit if any has one.
 * A field is empty where its table lacks the column, and for NaN. An input that a spreadsheet would take for a formula
 * gets ./ in front. */
typedef struct pxf_csv pxf_csv;

/* "-" is standard output. Nothing appears at `path`, or replaces what is there, before pxf_csv_commit. */
PXF_API pxf_status pxf_csv_open(const char *path, pxf_csv **csv, pxf_error *error);
PXF_API pxf_status pxf_csv_add(pxf_csv *csv, const char *input, int64_t page, const pxf_measurements *table,
                               pxf_error *error);
/* After this it can only be closed. */
PXF_API pxf_status pxf_csv_commit(pxf_csv *csv, pxf_error *error);
PXF_API void pxf_csv_close(pxf_csv *csv);

#ifdef __cplusplus
}
#endif

#endif
