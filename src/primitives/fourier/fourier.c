#include <inttypes.h>
#include <math.h>

#include "core/error.h"
#include "primitives/fourier/fourier_tables.h"
#include "primitives/fourier/gain_tables.h"
#include "primitives/primitive.h"

/* What each side of an axis is padded by, before the whole is made smooth. */
static int64_t margin_for(const pxf_fourier_spec *transform, int64_t length) {
    if (transform->border == PXF_BORDER_WRAP)
        return 0;
    double reach = 0;
    for (int32_t i = 0; i < transform->gain.term_count; i++)
        reach = fmax(reach, ceil(1 / transform->gain.terms[i].cutoff));
    return (int64_t)fmin((double)length, reach);
}

/* `extent` is "wide" or "high". */
static pxf_status pad_axis(const pxf_fourier_spec *transform, int64_t length, const char *extent, int32_t *padded,
                           int32_t *start, pxf_error *error) {
    if (length > PXF_MAX_FOURIER_SIDE)
        return pxf_fail(error, PXF_ERROR_PIPELINE,
                        "the image is %" PRId64 " pixels %s, but a transform takes at most %d; split the image", length,
                        extent, PXF_MAX_FOURIER_SIDE);
    const int64_t margin = margin_for(transform, length);
    const int64_t whole = margin == 0 ? length : pxf_smooth_length(length + 2 * margin);
    if (whole > PXF_MAX_FOURIER_SIDE)
        return pxf_fail(error, PXF_ERROR_PIPELINE,
                        "padding makes the image %" PRId64
                        " pixels %s, but a transform takes at most %d; border=wrap needs no padding",
                        whole, extent, PXF_MAX_FOURIER_SIDE);
    *padded = (int32_t)whole;
    *start = (int32_t)margin;
    return PXF_OK;
}

static pxf_status create(const pxf_spec *spec, const pxf_shape *input, pxf_pass *pass, pxf_error *error) {
    const pxf_fourier_spec *transform = &spec->fourier;
    pxf_fourier *fourier = &pass->fourier;
    *fourier =
        (pxf_fourier){.mode = transform->mode, .input = *input, .result = pass->filtered, .border = transform->border};
    for (int32_t c = 0; c < PXF_MAX_CHANNELS; c++)
        fourier->fill[c] = transform->fill[c];
    PXF_TRY(pad_axis(transform, input->width, "wide", &fourier->width, &fourier->left, error));
    PXF_TRY(pad_axis(transform, input->height, "high", &fourier->height, &fourier->top, error));
    if (transform->mode != PXF_FOURIER_FILTER)
        return PXF_OK;
    return pxf_response_create(&transform->gain, fourier->width, fourier->height, &fourier->response, error);
}

static void describe(const pxf_pass *pass, pxf_text *text) {
    const pxf_fourier *fourier = &pass->fourier;
    pxf_text_append(text, "%dx%d transform%s", fourier->width, fourier->height,
                    fourier->mode == PXF_FOURIER_FILTER ? " and back" : "");
    if (fourier->border != PXF_BORDER_WRAP)
        pxf_text_append(text, ", padded by %d left and %d top", fourier->left, fourier->top);
}

static void release(pxf_pass *pass) {
    pxf_response_release(&pass->fourier.response);
}

/* Devices need not agree to the bit here, so any floats will do. */
static pxf_needs needs(const pxf_pass *pass) {
    (void)pass;
    return (pxf_needs){PXF_ON_WHOLE_IMAGE, PXF_ROWS_IN_ANY_ORDER, .precision = PXF_ARITHMETIC_FIXED};
}

static pxf_status cut(pxf_pass *pass, pxf_regions regions, void **memory, pxf_error *error) {
    pass->fourier.input.batch = pass->fourier.result.batch = pass->filtered.batch;
    return pxf_cut_nothing(pass, regions, memory, error);
}

static bool coordinates(const pxf_pass *pass, pxf_affine *transform) {
    *transform = PXF_IDENTITY;
    return pass->fourier.mode == PXF_FOURIER_FILTER;
}

static bool split_channels(pxf_pass *pass) {
    pxf_fourier *fourier = &pass->fourier;
    const int32_t channels = fourier->input.channels;
    fourier->input = pxf_shape_as_planes(fourier->input);
    fourier->result = pxf_shape_as_planes(fourier->result);
    return fourier->mode == PXF_FOURIER_FILTER && pxf_fills_alike(fourier->border, fourier->fill, channels);
}

/* A filter goes there and back, and a size with a prime factor above 5 takes three times as long. */
static pxf_cost cost(const pxf_pass *pass) {
    static const pxf_nanoseconds transformed_sample = {2, 9e-3};
    const pxf_fourier *fourier = &pass->fourier;
    const double samples =
        (double)fourier->width * fourier->height * (double)fourier->input.batch * pxf_fourier_planes(fourier);
    const bool smooth =
        pxf_smooth_length(fourier->width) == fourier->width && pxf_smooth_length(fourier->height) == fourier->height;
    const int64_t mask_bytes = (int64_t)(fourier->width / 2 + 1) * fourier->height * (int64_t)sizeof(float);
    pxf_cost total = {
        .compile_ms = 1100, .compiles_each_size = true, .table_bytes = fourier->response.mask ? mask_bytes : 0};
    pxf_add_work(&total.time, transformed_sample,
                 samples * (fourier->mode == PXF_FOURIER_FILTER ? 2 : 1) * (smooth ? 1 : 3));
    return total;
}

const pxf_primitive pxf_fourier_primitive = {
    PXF_PRIMITIVE(create, describe, needs, pxf_same_regions, cut, coordinates, split_channels, cost),
    .release = release};
