/* Stages that are decided by the image's histogram. */
#include <math.h>

#include "ops/missing.h"
#include "primitives/histogram/histogram_math.h"

enum {
    STRETCH_LO,
    STRETCH_HI
};

static pxf_status add_histogram(pxf_lowering *stage, pxf_histogram histogram, pxf_type result, pxf_error *error) {
    histogram.shape = stage->shape;
    pxf_node node = {.kind = PXF_KIND_HISTOGRAM, .shape = stage->shape, .spec.histogram = histogram};
    node.shape.type = result;
    return pxf_lower_node(stage, &node, error);
}

/* The primitive skips NaNs, so integers with missing samples are counted as f32. */
pxf_status pxf_lower_histogram(pxf_lowering *stage, pxf_histogram histogram, pxf_type result, pxf_error *error) {
    if (!pxf_is_masked(stage))
        return add_histogram(stage, histogram, result, error);
    const pxf_type type = pxf_expose_missing(stage);
    histogram.whole_max = type == PXF_F32 ? 0 : (int32_t)pxf_type_max(type);
    PXF_TRY(pxf_lower_decoded(stage, PXF_F32, error));
    const int32_t counted = stage->graph->node_count - 1;
    PXF_TRY(add_histogram(stage, histogram, histogram.mode == PXF_HISTOGRAM_OTSU ? result : PXF_F32, error));
    for (int32_t c = 0; c < stage->shape.channels; c++)
        stage->pixel[c] = pxf_emit_convert(&stage->code, stage->pixel[c], stage->shape.type, result);
    stage->shape.type = result;
    return histogram.mode == PXF_HISTOGRAM_MEAN ? PXF_OK : pxf_keep_missing(stage, counted, error);
}

static pxf_status lower_otsu(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    (void)args;
    PXF_TRY(pxf_lower_decode(stage, error));
    PXF_TRY(pxf_lower_flatten_to_gray(stage, error));
    return pxf_lower_histogram(stage, (pxf_histogram){.mode = PXF_HISTOGRAM_OTSU}, PXF_U8, error);
}

static pxf_status map_colour(pxf_lowering *stage, pxf_histogram histogram, pxf_error *error) {
    PXF_TRY(pxf_lower_decode(stage, error));
    const pxf_shape shape = stage->shape;
    if (pxf_colour_count(&shape) == 0)
        return PXF_OK;
    if (shape.has_alpha)
        pxf_take_alpha(stage);
    PXF_TRY(pxf_lower_histogram(stage, histogram, shape.type, error));
    if (shape.has_alpha)
        pxf_insert_alpha(stage, shape.alpha, pxf_emit_read(&stage->code, stage->input, shape.alpha, shape.type));
    return PXF_OK;
}

static pxf_status check_stretch(const pxf_value *args, pxf_error *error) {
    const pxf_value *low = &args[STRETCH_LO], *high = &args[STRETCH_HI];
    if (low->number < high->number)
        return PXF_OK;
    return pxf_fail_at(error, high->given ? high->span : low->span, "hi (%s) must be above lo (%s)",
                       pxf_number_format(high->number).chars, pxf_number_format(low->number).chars);
}

/* As a whole number, so that 7 percent of 100 samples are 7 and not a little more. */
static int32_t share_of(const pxf_value *percent) {
    return (int32_t)lround(percent->number * PXF_ALL_SAMPLES / 100);
}

static pxf_status lower_stretch(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    const pxf_histogram histogram = {PXF_HISTOGRAM_STRETCH, .low = share_of(&args[STRETCH_LO]),
                                     .high = share_of(&args[STRETCH_HI])};
    return map_colour(stage, histogram, error);
}

static pxf_status lower_equalize(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    (void)args;
    return map_colour(stage, (pxf_histogram){.mode = PXF_HISTOGRAM_EQUALIZE}, error);
}

#define PERCENTILE(key, percent, about) \
    { .name = (key), PXF_RANGE(0, 100), PXF_DEFAULT(percent), .help = (about), .positional = true }

static const pxf_op ops[] = {
    {.info = {.name = "stretch",
              .family = "tone",
              .summary = "Stretch the contrast between two percentiles",
              .details = "levels between two percentiles of the image's colour samples, all channels pooled. The "
                         "percentile P is the least sample that P percent of them are not above (NumPy's "
                         "inverted_cdf). Nothing changes if the two are equal. f32 is counted in 65,536 bins over its "
                         "finite range and stretched from the start of LO's bin to the end of HI's, without clipping. "
                         "Alpha is copied.",
              .example = "stretch 0.5 99.5"},
     .args = {[STRETCH_LO] = PERCENTILE("lo", 1, "the percentile that becomes 0"),
              [STRETCH_HI] = PERCENTILE("hi", 99, "the percentile that becomes max; above LO")},
     .check = check_stretch,
     .effects = PXF_STRETCHES,
     .missing = PXF_MISSING_BY_LOWERING,
     .lower = lower_stretch},
    {.info = {.name = "equalize",
              .family = "tone",
              .summary = "Spread the values evenly",
              .details = "max * the share of the image's colour samples that are not above v, all channels pooled. f32 "
                         "is counted in 65,536 bins over its finite range; an infinity becomes 0 or 1, and a NaN "
                         "stays. Alpha is copied.",
              .example = "equalize"},
     .effects = PXF_STRETCHES,
     .missing = PXF_MISSING_BY_LOWERING,
     .lower = lower_equalize},
    {.info = {.name = "otsu",
              .family = "binarise",
              .summary = "Threshold at the level that best parts dark from light",
              .details = "threshold at Otsu's level, the lowest on a tie, which is reported as the value otsu. "
                         "Integers use every level. f32 is counted in 256 bins over its finite range, and its level "
                         "is the middle of a bin. A constant image is white unless it is 0. Alpha is flattened on "
                         "white first, and RGB goes through gray; any other channels each have a level of their own.",
              .example = "otsu"},
     .effects = PXF_BINARISES,
     .missing = PXF_MISSING_BY_LOWERING,
     .lower = lower_otsu},
};

const pxf_op_family pxf_histogram_ops = {ops, PXF_COUNT(ops)};
