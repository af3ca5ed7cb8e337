/* From a Fourier node to the primitive: its padding and the tables of its gain. */
#include <inttypes.h>
#include <math.h>

#include "plan/fourier_tables.h"
#include "plan/gain_tables.h"
#include "plan/primitive.h"

/* What each side of an axis is padded by, before the whole is made smooth. */
static int64_t margin_for(const pxf_transform *transform, int64_t length) {
    if (transform->border == PXF_BORDER_WRAP)
        return 0;
    double reach = 0;
    for (int32_t i = 0; i < transform->gain.term_count; i++)
        reach = fmax(reach, ceil(1 / transform->gain.terms[i].cutoff));
    return (int64_t)fmin((double)length, reach);
}

/* `extent` is "wide" or "high". */
static pxf_status pad_axis(const pxf_transform *transform, int64_t length, const char *extent, int32_t *padded,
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

static pxf_status create_fourier(const pxf_graph *graph, const pxf_node *node, pxf_fourier *fourier, pxf_error *error) {
    const pxf_transform *transform = &node->transform;
    *fourier = (pxf_fourier){.mode = transform->mode,
                             .input = graph->nodes[node->inputs[0]].shape,
                             .result = node->shape,
                             .border = transform->border};
    for (int32_t c = 0; c < PXF_MAX_CHANNELS; c++)
        fourier->fill[c] = transform->fill;
    PXF_TRY(pad_axis(transform, node->shape.width, "wide", &fourier->width, &fourier->left, error));
    PXF_TRY(pad_axis(transform, node->shape.height, "high", &fourier->height, &fourier->top, error));
    if (transform->mode != PXF_FOURIER_FILTER)
        return PXF_OK;
    return pxf_response_create(&transform->gain, fourier->width, fourier->height, &fourier->response, error);
}

static void describe(const pxf_fourier *fourier, pxf_text *text) {
    pxf_text_append(text, "%dx%d transform%s", fourier->width, fourier->height,
                    fourier->mode == PXF_FOURIER_FILTER ? " and back" : "");
    if (fourier->border != PXF_BORDER_WRAP)
        pxf_text_append(text, ", padded by %d left and %d top", fourier->left, fourier->top);
}

static pxf_status create(const pxf_graph *graph, const pxf_node *node, pxf_pass *pass, pxf_primitive_notes *notes,
                         pxf_error *error) {
    PXF_TRY(create_fourier(graph, node, &pass->fourier, error));
    describe(&pass->fourier, &notes->description);
    notes->whole_image = true;
    return PXF_OK;
}

static void release(pxf_pass *pass) {
    pxf_response_release(&pass->fourier.response);
}

const pxf_primitive pxf_fourier_primitive = {PXF_PASS_FOURIER, create, release};
