/* What an image's samples mean, beyond its shape. */
#ifndef PIXFUSE_MEANING_H
#define PIXFUSE_MEANING_H

#include <pixfuse/image.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One axis of a stack. A list of them has the slowest first and ends with Y and X; the axes before those two order the
 * pages. A pixel's own channels are no axis. */
typedef struct pxf_axis {
    char name; /* 'X', 'Y', 'Z', 'T' for time, 'C' for channels that are pages, or 'I' for any other run of pages */
    int64_t length;
    double spacing;            /* from one position to the next; 0 if it is not known */
    const char *unit;          /* of the spacing, in UTF-8, such as "µm" or "s"; or NULL */
    const char *const *labels; /* `length` names in UTF-8, such as those of channels; or NULL */
} pxf_axis;

#define PXF_NO_WHITE (-1.0)

/* How a picture that was decoded at a smaller scale lies on the full one. See pxf_reader_prepare. */
typedef struct pxf_reduction {
    int32_t factor;        /* each pixel covers so many full ones across and down: 2, 4 or 8; or 0 at full scale */
    int32_t left, top;     /* how many of those, in the first column and row, lie outside the full picture */
    int64_t width, height; /* of the full picture */
} pxf_reduction;

/* Where an image lies on the ground. All 0 if that is not known. */
typedef struct pxf_ground {
    /* The point (x, y), with the corners of pixels at whole numbers, is at (t[0] * x + t[1] * y + t[2],
     * t[3] * x + t[4] * y + t[5]). */
    double transform[6];
    int32_t system; /* the reference system's EPSG code; a negative digest of one that has none; or 0 */
} pxf_ground;

/* Made by the library, which may add fields at the end: use it through the pointer only. All 0 is a plain picture, and
 * so is NULL wherever a call takes one. It does not own what it points to. */
typedef struct pxf_meaning {
    bool bands;   /* its channels are separate measurements, so three of them are not RGB */
    bool classes; /* its samples number classes, which no stage may average */
    bool bilevel; /* every sample is 0 or 255 */
    /* What 100% stands for, such as 4095 for 12 bits; 0 for the type's max; PXF_NO_WHITE for i16, i32, u32 and f64,
     * and the floats that were made of them. */
    double white;
    /* For one channel of u8 or u16: red, green, blue and alpha, from 0 to 65535, for each of the first `palette_size`
     * values. Or NULL. */
    const uint16_t *palette;
    int32_t palette_size;
    int32_t axis_count; /* 0, or from 2 to 8 */
    const pxf_axis *axes;
    int64_t page; /* which page of that stack the image is, from 0 */
    pxf_reduction reduction;
    bool needs_opaque; /* the result goes where alpha has no place, so `thumbnail` flattens */
    /* 0 for flat images. Otherwise each run of so many images of the batch is a volume, of which they are slices. */
    int64_t depth;
    /* Missing samples are marked in one of two ways. Either they have the value `nodata`, which may be NaN; or the last
     * `mask_channels` channels, one for all the others or one for each, are no samples but are 0 where those are. */
    bool has_nodata;
    double nodata;
    int32_t mask_channels;
    /* For one volume of that stack: the page that each of its slices is, for `load`. Or NULL, and all go with `page`.
     */
    const int64_t *slice_pages;
    pxf_ground ground; /* of an input or an operand. Those that have one must agree where a stage joins them */
} pxf_meaning;

/* That of a plain picture. Set its fields for anything else. */
PXF_API pxf_status pxf_meaning_create(pxf_meaning **meaning, pxf_error *error);
PXF_API void pxf_meaning_destroy(pxf_meaning *meaning);

#ifdef __cplusplus
}
#endif

#endif
