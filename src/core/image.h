/* Checking shapes and layouts, and walking host images. */
#ifndef PXF_CORE_IMAGE_H
#define PXF_CORE_IMAGE_H

#include <pixfuse/image.h>

enum {
    PXF_MAX_CHANNELS = 64,
    PXF_STORED_TYPE_COUNT = PXF_F64 + 1,
    /* Leaves kernels room to add a halo to a row or column number in 32 bits. */
    PXF_MAX_SIDE = 1 << 30
};

/* An integer type's least and greatest value. For the floats they are black and white, 0 and 1. */
double pxf_type_min(pxf_type type);
double pxf_type_max(pxf_type type);

static inline bool pxf_is_float_type(pxf_type type) {
    return type == PXF_F32 || type == PXF_F16 || type == PXF_F64;
}

/* Signed and wide samples are measurements, with no value that is white. */
static inline bool pxf_type_has_white(pxf_type type) {
    return type <= PXF_F16;
}

/* Kernels compute in u8, u16 and f32. The other types are storage types, which they only move and cast. */
static inline bool pxf_is_storage_type(pxf_type type) {
    return type > PXF_F32;
}

/* Whether f32 lacks some of the type's values. */
static inline bool pxf_is_wide_type(pxf_type type) {
    return type == PXF_I32 || type == PXF_U32 || type == PXF_F64;
}

/* What stages read a type as. */
static inline pxf_type pxf_computed_type(pxf_type type) {
    return pxf_is_storage_type(type) ? PXF_F32 : type;
}

/* What holds a type's bits in point programs and kernels: u8, u16, u32, f32 or f64. Tables that go by type are indexed
 * with this. */
static inline pxf_type pxf_carrier_type(pxf_type type) {
    return type == PXF_F16 || type == PXF_I16 ? PXF_U16 : (type == PXF_I32 ? PXF_U32 : type);
}

/* To nearest, halves up, within two whole numbers of 32 bits; NaN gives 0. */
static inline int64_t pxf_round_within(double value, double low, double high) {
    const double limited = value > low ? (value < high ? value : high) : (value <= low ? low : 0);
    const int64_t whole = (int64_t)limited;
    return whole + (limited - (double)whole >= 0.5) - (limited - (double)whole < -0.5);
}

/* One sample on the host, at any alignment. A double holds every sample exactly. */
double pxf_sample_get(pxf_type type, const void *sample);
/* Rounds and saturates as the stage `cast` does. */
void pxf_sample_put(pxf_type type, void *sample, double value);
/* What pxf_sample_put writes, as an unsigned number of the type's size. */
uint64_t pxf_sample_bits(pxf_type type, double value);
/* Whether a sample can be exactly this, which for the floats may be a NaN or an infinity. */
bool pxf_type_holds(pxf_type type, double value);

/* `role` is how messages call the image: "the input". */
pxf_status pxf_shape_check(const pxf_shape *shape, const char *role, pxf_error *error);
bool pxf_shape_equal(const pxf_shape *a, const pxf_shape *b);

typedef struct pxf_shape_text {
    char chars[112];
} pxf_shape_text;

/* "512x512, 4 channels (alpha is 3), u8", for messages. */
pxf_shape_text pxf_shape_describe(const pxf_shape *shape);

/* Checks the shape, the pointer, the alignment, and that no sample's address overflows. */
pxf_status pxf_image_check(const pxf_image *image, const char *role, pxf_error *error);
/* Checks, besides, that no two samples of `to` share memory with each other, and that it lies apart from `from`. */
pxf_status pxf_image_check_pair(const pxf_image *from, const pxf_image *to, pxf_error *error);

/* The bytes from `data` that hold every sample: first <= offset of any sample's byte < end. */
void pxf_image_extent(const pxf_image *image, int64_t *first, int64_t *end);

/* Whether each row is one gapless run of interleaved pixels. */
bool pxf_image_rows_packed(const pxf_image *image);
/* Whether the whole batch is. */
bool pxf_image_gapless(const pxf_image *image);

static inline int64_t pxf_pixel_bytes(const pxf_shape *shape) {
    return shape->channels * (int64_t)pxf_type_size(shape->type);
}

/* The first sample of row y of image n, in host memory. */
static inline char *pxf_image_row(const pxf_image *image, int64_t n, int64_t y) {
    return (char *)image->data + image->offset + n * image->stride_batch + y * image->stride_y;
}

/* Copy `count` pixels of a host image of any layout to or from gapless interleaved memory. Pixels are numbered from 0
 * through the rows and then the batch, and the run may cross both. */
void pxf_image_gather(const pxf_image *image, int64_t first, int64_t count, void *packed);
void pxf_image_scatter(const pxf_image *image, int64_t first, int64_t count, const void *packed);

/* Copies between two checked host images of one shape. */
void pxf_image_copy_host(const pxf_image *from, const pxf_image *to);

/* Shades of gray, such as a mask. */
typedef struct pxf_picture {
    float *gray; /* row by row: flattened on white, with white as 1, and finite */
    int32_t width, height;
} pxf_picture;

#endif
