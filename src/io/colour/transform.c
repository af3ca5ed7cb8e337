/* Taking the colours out of pixels, through a link or a formula, and back. */
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/image.h"
#include "core/memory.h"
#include "io/colour/links.h"
#include "io/colour/tagging.h"

enum {
    RUN = 256 /* pixels at a time */
};

typedef union run_of_colours {
    uint8_t u8[4 * RUN];
    uint16_t u16[4 * RUN];
    float f32[4 * RUN];
} run_of_colours;

struct pxf_colour_transform {
    pxf_stored_colour stored; /* tagged gray and RGB have no model */
    size_t colours_in, colours_out;
    /* Converts colours where they are. NULL if the link is all that it takes. */
    void (*convert)(const pxf_colour_transform *transform, run_of_colours *run, int32_t count);
    pxf_link *link;
};

static float sample_at(const run_of_colours *run, pxf_type type, int32_t i) {
    return type == PXF_U8 ? (float)run->u8[i] : type == PXF_U16 ? (float)run->u16[i] : run->f32[i];
}

static void invert_inks(pxf_type type, run_of_colours *run, int32_t count) {
    for (int32_t i = 0; type == PXF_F32 && i < 4 * count; i++)
        run->f32[i] = 1 - run->f32[i];
    for (size_t i = 0, bytes = 4 * (size_t)count * pxf_type_size(type); type != PXF_F32 && i < bytes; i++)
        ((uint8_t *)run)[i] ^= UINT8_MAX;
}

/* Each of red, green and blue is what its opposite ink and black let through. */
static void convert_untagged_inks(const pxf_colour_transform *transform, run_of_colours *run, int32_t count) {
    const pxf_type type = transform->stored.type;
    if (transform->stored.model == PXF_CMYK)
        invert_inks(type, run, count);
    for (int32_t x = 0; x < count; x++)
        for (int32_t c = 0, to = 3 * x, ink = 4 * x, black = ink + 3; c < 3; c++)
            if (type == PXF_U8)
                run->u8[to + c] = (uint8_t)((run->u8[ink + c] * run->u8[black] + UINT8_MAX / 2) / UINT8_MAX);
            else if (type == PXF_U16)
                run->u16[to + c] =
                    (uint16_t)(((uint32_t)run->u16[ink + c] * run->u16[black] + UINT16_MAX / 2) / UINT16_MAX);
            else
                run->f32[to + c] = run->f32[ink + c] * run->f32[black];
}

static void convert_tagged_inks(const pxf_colour_transform *transform, run_of_colours *run, int32_t count) {
    if (transform->stored.model == PXF_CMYK_INVERTED)
        invert_inks(transform->stored.type, run, count);
    for (int32_t i = 0; transform->stored.type == PXF_F32 && i < 4 * count; i++)
        run->f32[i] *= 100;
    pxf_link_apply(transform->link, run, run, count);
}

/* TIFF 6.0 section 23, Adobe's TIFF Technical Note 4, and RFC 3949's default ranges. */
static void decode_lab(const pxf_stored_colour *stored, float lab[3]) {
    if (stored->type == PXF_F32)
        return;
    const float max = (float)pxf_type_max(stored->type), step = (max + 1) / 256;
    lab[0] *= 100 / (stored->model == PXF_ICCLAB ? 255 * step : max);
    for (int c = 1; c < 3; c++)
        if (stored->model == PXF_ITULAB)
            lab[c] = (lab[c] - (c == 1 ? 128.F : 96.F) * step) * (c == 1 ? 170.F : 200.F) / max;
        else
            lab[c] = lab[c] / step - (stored->model == PXF_ICCLAB ? 128.F : lab[c] >= 128 * step ? 256.F : 0);
}

static float lightness_to_light(float f) {
    return f > 6.F / 29 ? f * f * f : (f - 4.F / 29) * (108.F / 841);
}

/* The link takes X, Y and Z, each as a share of white's. */
static void convert_lab(const pxf_colour_transform *transform, run_of_colours *run, int32_t count) {
    const pxf_type type = transform->stored.type;
    float light[3 * RUN] = {0};
    for (int32_t i = 0; i < 3 * count; i += 3) {
        float lab[3] = {sample_at(run, type, i), sample_at(run, type, i + 1), sample_at(run, type, i + 2)};
        decode_lab(&transform->stored, lab);
        const float y = (lab[0] + 16) / 116;
        light[i] = lightness_to_light(y + lab[1] / 500);
        light[i + 1] = lightness_to_light(y);
        light[i + 2] = lightness_to_light(y - lab[2] / 200);
    }
    pxf_link_apply(transform->link, light, type == PXF_F32 ? run->f32 : light, count);
    for (int32_t i = 0; type != PXF_F32 && i < 3 * count; i++) {
        const float share = light[i] > 1 ? 1 : light[i] > 0 ? light[i] : 0;
        if (type == PXF_U8)
            run->u8[i] = (uint8_t)(share * UINT8_MAX + 0.5F);
        else
            run->u16[i] = (uint16_t)(share * UINT16_MAX + 0.5F);
    }
}

/* `icc` is NULL where no link is needed. A damaged one gives no transform. */
static pxf_status create(const pxf_colour_transform *wanted, const pxf_bytes *icc, pxf_type link_type,
                         pxf_colour_transform **transform, pxf_error *error) {
    pxf_link *link = NULL;
    *transform = NULL;
    if (icc)
        PXF_TRY(pxf_link_acquire(icc, link_type, &link, error));
    if (icc && !link)
        return PXF_OK;
    *transform = malloc(sizeof **transform);
    if (!*transform) {
        pxf_link_release(link);
        return pxf_fail_memory(error, "a colour transform");
    }
    **transform = *wanted;
    (*transform)->link = link;
    return PXF_OK;
}

static void convert_halves(const pxf_colour_transform *transform, run_of_colours *run, int32_t count) {
    float colours[4 * RUN] = {0};
    const size_t samples = (size_t)count * transform->colours_in;
    for (size_t i = 0; i < samples; i++)
        colours[i] = (float)pxf_sample_get(PXF_F16, &run->u16[i]);
    pxf_link_apply(transform->link, colours, colours, count);
    for (size_t i = 0; i < samples; i++)
        pxf_sample_put(PXF_F16, &run->u16[i], colours[i]);
}

pxf_status pxf_transform_tagged(const pxf_bytes *icc, const pxf_shape *shape, pxf_colour_transform **transform,
                                pxf_error *error) {
    const int32_t colours = pxf_icc_channels(icc);
    const pxf_colour_transform wanted = {.stored = {.type = shape->type, .extra = shape->channels - colours},
                                         .colours_in = (size_t)colours,
                                         .colours_out = (size_t)colours,
                                         .convert = shape->type == PXF_F16 ? convert_halves : NULL};
    return create(&wanted, icc, pxf_computed_type(shape->type), transform, error);
}

static pxf_status create_for_lab(const pxf_stored_colour *stored, pxf_colour_transform **transform, pxf_error *error) {
    static const double d50[] = {0.345703, 0.358539};
    const double *white = pxf_is_white_point(stored->white) ? stored->white : d50;
    const pxf_colour_space xyz = {"XYZ", 3, PXF_POWER_CURVE(1), {white[0], white[1], 1, 0, 0, 1, 0, 0}};
    pxf_bytes icc = {0};
    pxf_status status = pxf_lcms_make_profile(&xyz, &icc, error);
    if (status == PXF_OK)
        status = create(&(pxf_colour_transform){*stored, 3, 3, convert_lab, NULL}, &icc, PXF_F32, transform, error);
    pxf_bytes_free(&icc);
    return status == PXF_OK && !*transform ? pxf_fail_memory(error, "a colour transform") : status;
}

pxf_status pxf_transform_stored(const pxf_stored_colour *stored, const pxf_bytes *icc, pxf_colour_transform **transform,
                                pxf_error *error) {
    if (stored->model != PXF_CMYK && stored->model != PXF_CMYK_INVERTED)
        return create_for_lab(stored, transform, error);
    *transform = NULL;
    if (pxf_icc_channels(icc) == 4)
        PXF_TRY(create(&(pxf_colour_transform){*stored, 4, 3, convert_tagged_inks, NULL}, icc, stored->type, transform,
                       error));
    const pxf_colour_transform untagged = {*stored, 4, 3, convert_untagged_inks, NULL};
    return *transform ? PXF_OK : create(&untagged, NULL, stored->type, transform, error);
}

/* The last three are bytes of a pixel: of its colours before and after, and of its other samples. */
__attribute__((always_inline)) static inline void convert_run(const pxf_colour_transform *transform,
                                                              const uint8_t *from, uint8_t *to, size_t count, size_t in,
                                                              size_t out, size_t extra) {
    run_of_colours run;
    uint8_t *colours = (uint8_t *)&run;
    if (!extra)
        memcpy(colours, from, count * in);
    for (size_t x = 0; extra && x < count; x++) {
        memcpy(colours + x * in, from + x * (in + extra), in);
        memmove(to + x * (out + extra) + out, from + x * (in + extra) + in, extra);
    }
    if (transform->convert)
        transform->convert(transform, &run, (int32_t)count);
    else
        pxf_link_apply(transform->link, colours, colours, (int32_t)count);
    if (!extra)
        memcpy(to, colours, count * out);
    for (size_t x = 0; extra && x < count; x++)
        memcpy(to + x * (out + extra), colours + x * out, out);
}

void pxf_colour_convert(const pxf_colour_transform *transform, const void *from, void *to, int64_t count) {
    const size_t size = pxf_type_size(transform->stored.type), extra = (size_t)transform->stored.extra * size;
    const size_t in = transform->colours_in * size, out = transform->colours_out * size;
    for (int64_t x = 0; x < count; x += RUN) {
        const uint8_t *source = (const uint8_t *)from + (size_t)x * (in + extra);
        uint8_t *target = (uint8_t *)to + (size_t)x * (out + extra);
        const size_t length = (size_t)pxf_min(RUN, count - x);
        /* With constant sizes, the copies of 8-bit RGBA are no calls. */
        if (in == 3 && extra == 1)
            convert_run(transform, source, target, length, 3, 3, 1);
        else
            convert_run(transform, source, target, length, in, out, extra);
    }
}

void pxf_colour_transform_destroy(pxf_colour_transform *transform) {
    if (transform)
        pxf_link_release(transform->link);
    free(transform);
}
