/* Images are descriptions of memory that the caller owns. */
#ifndef PIXFUSE_IMAGE_H
#define PIXFUSE_IMAGE_H

#include <pixfuse/base.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A sample's type. "max", the value of opaque alpha, is an integer type's greatest value, and 1 for the floats. It is
 * also white, except that i16, i32, u32 and f64 have none. */
typedef enum pxf_type {
    PXF_U8 = 0,
    PXF_U16 = 1,
    PXF_F32 = 2,
    /* The storage types. Stages that only move or pick samples keep them bit for bit, and so do rank filters on i16.
     * Any other stage reads them as the nearest f32, and gives f32. */
    PXF_F16 = 3, /* IEEE 754 binary16 */
    PXF_I16 = 4,
    PXF_I32 = 5,
    PXF_U32 = 6,
    PXF_F64 = 7
} pxf_type;

/* Everything about an image that a plan depends on. */
typedef struct pxf_shape {
    int64_t width, height; /* width * channels and height are each from 1 to 2^30 */
    int64_t batch;         /* how many images, from 1 */
    int32_t channels;      /* from 1 to 64, alpha included */
    pxf_type type;
    bool has_alpha; /* whether one channel is straight (not premultiplied) alpha */
    int32_t alpha;  /* which one; ignored without has_alpha */
} pxf_shape;

typedef enum pxf_memory {
    PXF_MEMORY_HOST = 0,  /* `data` is an ordinary pointer */
    PXF_MEMORY_CUDA = 1,  /* `data` is a device pointer of the device's primary context */
    PXF_MEMORY_OPENCL = 2 /* `data` is a cl_mem of the device's context */
} pxf_memory;

/* Channel c of the pixel (x, y) of image n lies
 *     offset + x * stride_x + y * stride_y + c * stride_channel + n * stride_batch
 * bytes from `data`. Strides may be negative, and in an input 0. Every sample is aligned to its own size.
 * Any layout works; interleaved channels in gapless rows are the tuned one. */
typedef struct pxf_image {
    pxf_shape shape;
    pxf_memory memory;
    void *data;
    int64_t offset;
    int64_t stride_x, stride_y, stride_channel, stride_batch;
} pxf_image;

/* The bytes in a sample, or 0 for an unknown type. */
PXF_API size_t pxf_type_size(pxf_type type);

/* "u8", "i16", "f32" and so on, or NULL for an unknown type. */
PXF_API const char *pxf_type_name(pxf_type type);

/* The shape of one image without alpha. */
PXF_API pxf_shape pxf_shape_of(int64_t width, int64_t height, int32_t channels, pxf_type type);

/* The bytes that a shape's samples take without gaps, or 0 if the shape is not valid. */
PXF_API size_t pxf_shape_bytes(const pxf_shape *shape);

/* Describes host memory with interleaved channels and no gaps. Change the fields for anything else. */
PXF_API pxf_image pxf_image_wrap(const pxf_shape *shape, void *data);

#ifdef __cplusplus
}
#endif

#endif
