#include "content.h"

#include <float.h>
#include <math.h>

#include "support/unit.h"

pxf_type library_type(ref_type type) {
    return type == REF_U8 ? PXF_U8 : (type == REF_U16 ? PXF_U16 : PXF_F32);
}

pxf_shape shape_of_format(ref_format format, int64_t width, int64_t height, int64_t batch) {
    pxf_shape shape = pxf_shape_of(width, height, format.channels, library_type(format.type));
    shape.batch = batch;
    shape.has_alpha = format.alpha != REF_NO_ALPHA;
    shape.alpha = format.alpha;
    return shape;
}

ref_format format_of_shape(const pxf_shape *shape) {
    const ref_type type = shape->type == PXF_U8 ? REF_U8 : (shape->type == PXF_U16 ? REF_U16 : REF_F32);
    return (ref_format){type, shape->channels, shape->has_alpha ? shape->alpha : REF_NO_ALPHA};
}

int64_t sample_count(const pxf_shape *shape) {
    return shape->width * shape->height * shape->batch * shape->channels;
}

pxf_image image_create(const pxf_shape *shape) {
    return pxf_image_wrap(shape, allocate(pxf_shape_bytes(shape)));
}

double sample_get(const void *samples, pxf_type type, int64_t index) {
    if (type == PXF_F32)
        return ((const float *)samples)[index];
    return type == PXF_U8 ? ((const uint8_t *)samples)[index] : ((const uint16_t *)samples)[index];
}

void sample_set(void *samples, pxf_type type, int64_t index, double value) {
    if (type == PXF_F32)
        ((float *)samples)[index] = (float)value;
    else if (type == PXF_U8)
        ((uint8_t *)samples)[index] = (uint8_t)value;
    else
        ((uint16_t *)samples)[index] = (uint16_t)value;
}

/* `level` is the image's own random number from 0 up to 1, and `progress` goes from 0 to 1 through the image. */
static double draw_sample(content kind, ref_type type, bool is_alpha, double level, double progress, rng *random) {
    const double unit = rng_unit(random), span = type == REF_F32 ? 1 : ref_max(type) + 1;
    switch (kind) {
    case CONTENT_EXTREMES:
        return unit < level ? 0 : ref_max(type);
    case CONTENT_SMOOTH:
        return span * (0.9 + 0.09 * progress + 1e-4 * unit);
    case CONTENT_WIDE:
        return type == REF_F32 && !is_alpha ? (unit - 0.3) * (level < 0.5 ? 500 : 1e5) : span * unit * unit * unit;
    case CONTENT_CONSTANT:
        return span * level;
    case CONTENT_TINY:
        return type != REF_F32 ? 4 * unit : (is_alpha ? unit : (unit - 0.3) * 4 * FLT_MIN);
    default:
        return span * unit;
    }
}

/* Few enough that most windows of a large image hold none. */
static void sprinkle_specials(const pxf_image *image, rng *random) {
    static const uint32_t specials[] = {0x7FC00000, 0xFFC12345, 0x7F800001, 0x7F800000, 0xFF800000,
                                        0x80000000, 0x00000000, 0x00000001, 0x807FFFFF, 0x3F800000};
    const int last = (int)sample_count(&image->shape) - 1;
    for (int i = rng_between(random, 1, 24); i > 0; i--) {
        const uint32_t bits = RNG_PICK(random, specials);
        ((uint32_t *)image->data)[rng_between(random, 0, last)] = bits;
    }
}

void image_fill(const pxf_image *image, content kind, rng *random) {
    const ref_format format = format_of_shape(&image->shape);
    const int64_t count = sample_count(&image->shape);
    const double level = rng_unit(random), step = 1 / (double)count;
    for (int64_t i = 0; i < count; i += format.channels)
        for (int c = 0; c < format.channels; c++)
            sample_set(image->data, image->shape.type, i + c,
                       draw_sample(kind, format.type, c == format.alpha, level, (double)i * step, random));
    if (kind == CONTENT_SPECIALS && format.type == REF_F32)
        sprinkle_specials(image, random);
}

ref_image image_to_reference(const pxf_image *image) {
    const pxf_shape *shape = &image->shape;
    const ref_image size = {.width = shape->width, .height = shape->height, .batch = shape->batch};
    const ref_image twin = ref_image_create(&size, format_of_shape(shape));
    for (int64_t i = 0, count = sample_count(shape); i < count; i++)
        twin.samples[i] = sample_get(image->data, shape->type, i);
    return twin;
}
