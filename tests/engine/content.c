#include "content.h"

#include <float.h>
#include <math.h>

#include "support/unit.h"

int64_t volume_count;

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

/* What sets one structured image apart from another. */
typedef struct structure {
    content kind;
    ref_type type;
    double period_x, period_y;
    int rarity; /* of spikes and holes */
    uint64_t seed;
} structure;

static double zigzag(double turns) {
    return fabs(2 * (turns - floor(turns)) - 1);
}

/* `plane` counts the channels of all the images. */
static double draw_structured(const structure *s, double x, double y, int64_t plane, bool is_alpha, rng *random) {
    static const double ties[][6] = {
        {0, 127, 128, 128, 129, 255}, {255, 256, 32767, 32768, 32769, 65535}, {-1, -0.0, -0.0, 0, 0, FLT_TRUE_MIN}};
    static const double landmarks[] = {0, -0.0, INFINITY, -INFINITY, -0.25};
    const double span = s->type == REF_F32 ? 1 : ref_max(s->type) + 1;
    const bool takes_any = s->type == REF_F32 && !is_alpha;
    if (s->kind == CONTENT_BRIGHT)
        return rng_one_in(random, s->rarity) ? 0 : ref_max(s->type);
    if (s->kind == CONTENT_TIES)
        return s->type == REF_F32 && is_alpha ? rng_between(random, 0, 1) : RNG_PICK(random, ties[s->type]);
    if (s->kind == CONTENT_PATCHES) {
        rng patch = rng_stream(s->seed + (uint64_t)plane,
                               (uint64_t)(16 * x / s->period_x) << 32 | (uint64_t)(16 * y / s->period_y));
        return takes_any && rng_one_in(&patch, 12) ? RNG_PICK(&patch, landmarks) : span * rng_unit(&patch);
    }
    const double phase = (double)(s->seed % 97) / 97 + 0.37 * (double)plane;
    const double slopes = zigzag(x / s->period_x + phase) + zigzag((y + x / 8) / s->period_y + 2 * phase);
    const double unit = rng_unit(random);
    return span * (rng_one_in(random, s->rarity) ? unit : 0.15 + 0.33 * slopes + 0.04 * unit) - (takes_any ? 0.3 : 0);
}

static void fill_structured(const pxf_image *image, content kind, rng *random) {
    const pxf_shape *shape = &image->shape;
    const ref_format format = format_of_shape(shape);
    structure s = {kind, format.type, .seed = rng_next(random)};
    s.period_x = 20 + 2 * rng_unit(random) * (double)shape->width;
    s.period_y = 20 + 2 * rng_unit(random) * (double)shape->height;
    s.rarity = 2 + (int)(shape->width * shape->height / rng_between(random, 3, 40));
    for (int64_t row = 0, i = 0; row < shape->batch * shape->height; row++)
        for (int64_t x = 0; x < shape->width; x++)
            for (int c = 0; c < format.channels; c++)
                sample_set(image->data, shape->type, i++,
                           draw_structured(&s, (double)x, (double)(row % shape->height),
                                           row / shape->height * format.channels + c, c == format.alpha, random));
}

void image_fill(const pxf_image *image, content kind, rng *random) {
    if (kind >= CONTENT_COUNT) {
        fill_structured(image, kind, random);
        return;
    }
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
    const ref_image size = {
        .width = shape->width, .height = shape->height, .batch = shape->batch, .depth = depth_of(shape)};
    const ref_image twin = ref_image_create(&size, format_of_shape(shape));
    for (int64_t i = 0, count = sample_count(shape); i < count; i++)
        twin.samples[i] = sample_get(image->data, shape->type, i);
    return twin;
}
