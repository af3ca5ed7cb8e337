/* Sample types and shapes. */
#include <inttypes.h>
#include <stdio.h>

#include "core/error.h"
#include "core/image.h"

static const struct {
    const char *name;
    size_t size;
    double min, max;
} types[] = {[PXF_U8] = {"u8", 1, 0, UINT8_MAX},
             [PXF_U16] = {"u16", 2, 0, UINT16_MAX},
             [PXF_F32] = {"f32", 4, 0, 1},
             [PXF_F16] = {"f16", 2, 0, 1},
             [PXF_I16] = {"i16", 2, INT16_MIN, INT16_MAX},
             [PXF_I32] = {"i32", 4, INT32_MIN, INT32_MAX},
             [PXF_U32] = {"u32", 4, 0, UINT32_MAX},
             [PXF_F64] = {"f64", 8, 0, 1}};

/* So that a shape's bytes cannot overflow, whatever type and channels a pipeline turns it into. */
static const int64_t max_pixels = INT64_C(1) << 50;

size_t pxf_type_size(pxf_type type) {
    return (size_t)type < PXF_COUNT(types) ? types[type].size : 0;
}

const char *pxf_type_name(pxf_type type) {
    return (size_t)type < PXF_COUNT(types) ? types[type].name : NULL;
}

double pxf_type_min(pxf_type type) {
    return types[type].min;
}

double pxf_type_max(pxf_type type) {
    return types[type].max;
}

pxf_shape pxf_shape_of(int64_t width, int64_t height, int32_t channels, pxf_type type) {
    return (pxf_shape){.width = width, .height = height, .batch = 1, .channels = channels, .type = type};
}

pxf_status pxf_shape_check(const pxf_shape *shape, const char *role, pxf_error *error) {
    if (!shape)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the shape of %s is NULL", role);
    if (!pxf_type_size(shape->type))
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "%s has the unknown sample type %d", role, (int)shape->type);
    if (shape->channels < 1 || shape->channels > PXF_MAX_CHANNELS)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "%s has %d channels; from 1 to %d are possible", role,
                        shape->channels, PXF_MAX_CHANNELS);
    if (shape->has_alpha && (shape->alpha < 0 || shape->alpha >= shape->channels))
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "%s has its alpha in channel %d, but its channels are 0 to %d", role,
                        shape->alpha, shape->channels - 1);
    if (shape->width < 1 || shape->height < 1 || shape->width > PXF_MAX_SIDE / shape->channels ||
        shape->height > PXF_MAX_SIDE)
        return pxf_fail(error, PXF_ERROR_ARGUMENT,
                        "%s is %" PRId64 "x%" PRId64 "; the height, and the width times the channels, go from 1 to %d",
                        role, shape->width, shape->height, PXF_MAX_SIDE);
    if (shape->batch < 1)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "%s has a batch of %" PRId64 "; a single image is a batch of 1",
                        role, shape->batch);
    if (shape->batch > max_pixels / (shape->width * shape->height))
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "%s has more than 2^50 pixels", role);
    return PXF_OK;
}

size_t pxf_shape_bytes(const pxf_shape *shape) {
    if (pxf_shape_check(shape, "", NULL) != PXF_OK)
        return 0;
    const uint64_t bytes = (uint64_t)(shape->width * shape->height * shape->batch * pxf_pixel_bytes(shape));
    return bytes == (size_t)bytes ? (size_t)bytes : 0;
}

bool pxf_shape_equal(const pxf_shape *a, const pxf_shape *b) {
    return a->width == b->width && a->height == b->height && a->batch == b->batch && a->channels == b->channels &&
           a->type == b->type && a->has_alpha == b->has_alpha && (!a->has_alpha || a->alpha == b->alpha);
}

pxf_shape_text pxf_shape_describe(const pxf_shape *shape) {
    char batch[32] = "", alpha[32] = "";
    if (shape->batch != 1)
        snprintf(batch, sizeof batch, "%" PRId64 " of ", shape->batch);
    if (shape->has_alpha)
        snprintf(alpha, sizeof alpha, " (alpha is %d)", shape->alpha);
    pxf_shape_text text;
    snprintf(text.chars, sizeof text.chars, "%s%dx%d, %d channel%s%s, %s", batch, (int)shape->width, (int)shape->height,
             shape->channels, shape->channels == 1 ? "" : "s", alpha, pxf_type_name(shape->type));
    return text;
}
