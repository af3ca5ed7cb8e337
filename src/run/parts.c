/* A counter whose state is the caller's between the steps. */
#include <pixfuse/parts.h>

#include <stdlib.h>

#include "core/error.h"
#include "core/interrupt.h"
#include "ops/graph.h"
#include "primitives/histogram/cpu/counter.h"

_Static_assert(PXF_TALLY_RANGE_LENGTH == 2 * PXF_MAX_CHANNELS, "a range has two entries for each channel");

static pxf_status check_plain(const pxf_image *image, const char *role, pxf_error *error) {
    PXF_TRY(pxf_image_check(image, role, error));
    if (image->memory != PXF_MEMORY_HOST || image->shape.batch != 1 || image->shape.has_alpha ||
        !pxf_image_gapless(image))
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "%s must be a single, gapless host image without alpha", role);
    return PXF_OK;
}

static pxf_status find_histogram(const pxf_pipeline *stage, const pxf_shape *shape, pxf_histogram *histogram,
                                 pxf_shape *result, pxf_error *error) {
    const pxf_request request = {stage, &stage->parameters, shape, NULL, NULL};
    pxf_graph graph;
    const pxf_status status = pxf_graph_create(&request, &graph, error);
    bool found = false;
    for (int32_t i = 0; status == PXF_OK && stage->stage_count == 1 && i < graph.node_count; i++) {
        const pxf_node *node = &graph.nodes[i];
        if (node->kind == PXF_KIND_HISTOGRAM && node->stage == stage->stages) {
            found = pxf_shape_equal(&node->spec.histogram.shape, shape);
            *histogram = node->spec.histogram;
            *result = node->shape;
        }
    }
    pxf_graph_release(&graph);
    if (status != PXF_OK || found)
        return status;
    return pxf_fail(error, PXF_ERROR_ARGUMENT, "the stage must be one of stretch, equalize and, but for RGB, otsu");
}

static pxf_status check_result(const pxf_image *part, const pxf_image *result, const pxf_shape *wanted,
                               pxf_error *error) {
    PXF_TRY(pxf_image_check_pair(part, result, error));
    PXF_TRY(check_plain(result, "the result", error));
    if (!pxf_shape_equal(&result->shape, wanted))
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the shape of the result is %s, but the stage's is %s",
                        pxf_shape_describe(&result->shape).chars, pxf_shape_describe(wanted).chars);
    return PXF_OK;
}

/* Deciding divides by a histogram's total, and multiplies it by a bin. */
static pxf_status check_counts(const pxf_histogram *histogram, const int64_t *counts, pxf_error *error) {
    for (int32_t plane = 0; plane < pxf_histogram_planes(histogram); plane++) {
        int64_t total = 0;
        for (int32_t bin = 0; bin < pxf_histogram_bins(histogram); bin++, counts++) {
            if (*counts < 0 || *counts > PXF_MAX_COUNTED_SAMPLES - total)
                return pxf_fail(error, PXF_ERROR_ARGUMENT, "the tally has a negative count, or over 2^46 samples");
            total += *counts;
        }
        if (total == 0 && histogram->shape.type != PXF_F32)
            return pxf_fail(error, PXF_ERROR_ARGUMENT, "the tally is empty; count every part first");
    }
    return PXF_OK;
}

static void take_step(pxf_counter *counter, const pxf_histogram *histogram, pxf_part_step step, const pxf_image *part,
                      int64_t *tally, const pxf_image *result) {
    const int32_t planes = pxf_histogram_planes(histogram), bins = planes * pxf_histogram_bins(histogram);
    int64_t *counts = tally + PXF_TALLY_RANGE_LENGTH;
    pxf_index *totals = pxf_counter_totals(counter);
    for (int32_t c = 0; c < planes; c++)
        *pxf_counter_range_of(counter, c) = (pxf_range){(unsigned)tally[2 * c], (unsigned)tally[2 * c + 1]};
    for (int32_t i = 0; i < bins; i++)
        totals[i] = counts[i];

    if (step == PXF_PART_MAP) {
        pxf_histogram_statistics.decide(counter);
        pxf_histogram_statistics.map(counter, part, result);
    } else if (step == PXF_PART_COUNT) {
        pxf_histogram_statistics.gather(counter, part->shape.type == PXF_F32, part);
        totals = pxf_counter_totals(counter);
        for (int32_t i = 0; i < bins; i++)
            counts[i] = totals[i];
    } else if (part->shape.type == PXF_F32) {
        pxf_histogram_statistics.gather(counter, 0, part);
        for (int32_t c = 0; c < planes; c++) {
            tally[2 * c] = pxf_counter_range_of(counter, c)->greatest;
            tally[2 * c + 1] = pxf_counter_range_of(counter, c)->least;
        }
    }
}

pxf_status pxf_histogram_part(const pxf_pipeline *stage, pxf_part_step step, const pxf_image *part, int64_t *tally,
                              size_t length, const pxf_image *result, pxf_error *error) {
    if (!stage || !tally || (unsigned)step > PXF_PART_MAP)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_histogram_part was given NULL or an unknown step");
    PXF_TRY(check_plain(part, "the part", error));
    pxf_histogram histogram = {0};
    pxf_shape result_shape = {0};
    PXF_TRY(find_histogram(stage, &part->shape, &histogram, &result_shape, error));
    const size_t needed =
        PXF_TALLY_RANGE_LENGTH + (size_t)part->shape.channels * (part->shape.type == PXF_U8 ? 256 : 65536);
    if (length < needed)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the tally has %zu entries, but needs %zu", length, needed);
    if (step == PXF_PART_MAP) {
        PXF_TRY(check_result(part, result, &result_shape, error));
        PXF_TRY(check_counts(&histogram, tally + PXF_TALLY_RANGE_LENGTH, error));
    }
    void *counter = NULL;
    const pxf_status status = pxf_histogram_statistics.create(&(pxf_pass){.histogram = histogram}, &counter, error);
    if (status == PXF_OK)
        take_step(counter, &histogram, step, part, tally, result);
    free(counter);
    return status == PXF_OK ? pxf_check_interrupt(error) : status;
}
