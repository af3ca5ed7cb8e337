/* The median, and gray-level morphology. */
#include "ops/element.h"
#include "ops/missing.h"
#include "ops/operand.h"
#include "ops/volume.h"
#include "ops/window.h"

enum {
    MEDIAN_SIZE,
    MEDIAN_BORDER
};

enum {
    MORPHOLOGY_SIZE,
    MORPHOLOGY_SHAPE,
    MORPHOLOGY_ITERATIONS,
    MORPHOLOGY_BORDER
};

static const char *const outline_names[] = {
    [PXF_OUTLINE_RECT] = "rect", [PXF_OUTLINE_DISK] = "disk", [PXF_OUTLINE_CROSS] = "cross", NULL};

typedef struct morphology {
    bool dilates_first;
    bool goes_back; /* by the other extreme */
    bool subtracts; /* the darker of the input and that result from the brighter */
} morphology;

/* Whether the median can go by an integer image's nodata value, which is much quicker than by NaNs. */
static bool keeps_nodata(const pxf_lowering *stage, const pxf_window *window) {
    const pxf_meaning *meaning = &stage->lineage.changes.meaning;
    bool keeps = meaning->has_nodata && stage->shape.type != PXF_F32;
    for (int32_t c = 0; window->border == PXF_BORDER_CONSTANT && c < stage->shape.channels; c++)
        keeps &= window->fill[c] != meaning->nodata;
    return keeps;
}

static pxf_status lower_median_node(pxf_lowering *stage, pxf_node node, pxf_error *error) {
    const pxf_meaning *meaning = &stage->lineage.changes.meaning;
    if (pxf_has_missing(&stage->lineage))
        node.spec.median.skips_missing = true;
    if (pxf_is_masked(stage)) {
        const pxf_type type = pxf_expose_missing(stage);
        PXF_TRY(pxf_lower_window(stage, node, error));
        return pxf_lower_decoded(stage, type, error);
    }
    if (meaning->has_nodata)
        node.spec.median.nodata = (uint32_t)(meaning->nodata - pxf_type_min(stage->shape.type));
    const bool is_signed = pxf_lower_unsigned(stage, node.spec.window.fill);
    PXF_TRY(pxf_lower_window(stage, node, error));
    if (is_signed)
        pxf_lower_signed(stage);
    return PXF_OK;
}

static pxf_status lower_volume_median(pxf_lowering *stage, pxf_window window, int32_t depth, pxf_error *error) {
    const bool is_masked = pxf_is_masked(stage);
    const pxf_type type = is_masked ? pxf_expose_missing(stage) : stage->shape.type;
    const bool is_signed = pxf_lower_unsigned(stage, window.fill);
    const pxf_cuboid cuboid = {window, depth, PXF_CUBOID_MEDIAN, .skips_nan = is_masked};
    PXF_TRY(pxf_lower_window(stage, (pxf_node){.kind = PXF_KIND_CUBOID, .spec.cuboid = cuboid}, error));
    if (is_signed)
        pxf_lower_signed(stage);
    if (!is_masked)
        return PXF_OK;
    PXF_TRY(pxf_lower_decoded(stage, type, error));
    return pxf_keep_missing(stage, stage->input, error);
}

static pxf_status lower_median(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    const pxf_shape samples = pxf_without_masks(stage->shape, &stage->lineage.changes.meaning);
    const int32_t depth = pxf_window_depth(&args[MEDIAN_SIZE]);
    pxf_node node = {.kind = PXF_KIND_MEDIAN};
    PXF_TRY(pxf_check_z(stage, &args[MEDIAN_SIZE], error));
    PXF_TRY(pxf_window_centred(&args[MEDIAN_SIZE], &args[MEDIAN_BORDER], &samples, &node.spec.window, error));
    if (depth > 1 || !keeps_nodata(stage, &node.spec.window))
        PXF_TRY(pxf_lower_decode(stage, error));
    if (pxf_window_area(&node.spec.window) * depth == 1 || !pxf_keep_colour(stage, node.spec.window.fill))
        return PXF_OK;
    PXF_TRY(depth > 1 ? lower_volume_median(stage, node.spec.window, depth, error)
                      : lower_median_node(stage, node, error));
    return pxf_lower_input_alpha(stage, error);
}

/* Before each iteration, missing samples get the value that any other beats. */
static pxf_status lower_iterations(pxf_lowering *stage, const pxf_element *shape, bool greatest, pxf_error *error) {
    if (!pxf_is_masked(stage))
        return pxf_lower_element(stage, shape, greatest, error);
    pxf_element once = *shape;
    once.iterations = 1;
    for (int32_t i = 0; i < shape->iterations; i++) {
        PXF_TRY(pxf_fill_missing(stage, stage->input, greatest ? -INFINITY : INFINITY, error));
        PXF_TRY(pxf_lower_element(stage, &once, greatest, error));
    }
    return PXF_OK;
}

/* A difference of i16 may be beyond that type, so it is f32. */
static void subtract(pxf_lowering *stage, bool from_result) {
    pxf_emitter *code = &stage->code;
    const pxf_branch input = {.is_image = true, .node = stage->input, .shape = stage->graph->nodes[stage->input].shape};
    const pxf_type type = stage->shape.type = pxf_computed_type(input.shape.type);
    for (int32_t c = 0; c < stage->shape.channels; c++) {
        const int32_t result = pxf_emit_cast(code, stage->pixel[c], input.shape.type, PXF_F32);
        const int32_t value = pxf_emit_cast(code, pxf_emit_colour(code, &input, c), input.shape.type, PXF_F32);
        stage->pixel[c] = pxf_emit_narrow(
            code, pxf_emit_binary(code, PXF_OP_SUBTRACT, from_result ? result : value, from_result ? value : result),
            type);
    }
}

static pxf_status lower_morphology(pxf_lowering *stage, const pxf_value *args, morphology steps, pxf_error *error) {
    pxf_element shape = {.depth = pxf_window_depth(&args[MORPHOLOGY_SIZE]),
                         .outline = (pxf_outline)args[MORPHOLOGY_SHAPE].number,
                         .iterations = (int32_t)args[MORPHOLOGY_ITERATIONS].number};
    PXF_TRY(pxf_check_z(stage, &args[MORPHOLOGY_SIZE], error));
    PXF_TRY(pxf_lower_decode(stage, error));
    PXF_TRY(pxf_window_centred(&args[MORPHOLOGY_SIZE], &args[MORPHOLOGY_BORDER], &stage->shape, &shape.window, error));
    if (!pxf_keep_colour(stage, shape.window.fill))
        return PXF_OK;
    const bool is_signed = pxf_lower_unsigned(stage, shape.window.fill);
    PXF_TRY(lower_iterations(stage, &shape, steps.dilates_first, error));
    if (steps.goes_back)
        PXF_TRY(lower_iterations(stage, &shape, !steps.dilates_first, error));
    if (is_signed)
        pxf_lower_signed(stage);
    if (pxf_is_masked(stage))
        PXF_TRY(pxf_keep_missing(stage, stage->input, error));
    if (steps.subtracts) {
        subtract(stage, steps.dilates_first);
        stage->effects = PXF_KEEPS_COLOURS | PXF_KEEPS_BILEVEL;
    }
    return pxf_lower_input_alpha(stage, error);
}

#define LOWERING(name, ...)                                                                \
    static pxf_status name(pxf_lowering *stage, const pxf_value *args, pxf_error *error) { \
        return lower_morphology(stage, args, (morphology){__VA_ARGS__}, error);            \
    }

LOWERING(lower_erode, .dilates_first = false)
LOWERING(lower_dilate, .dilates_first = true)
LOWERING(lower_open, .goes_back = true)
LOWERING(lower_close, .dilates_first = true, .goes_back = true)
LOWERING(lower_tophat, .goes_back = true, .subtracts = true)
LOWERING(lower_blackhat, .dilates_first = true, .goes_back = true, .subtracts = true)

#define MORPHOLOGY(key, about, result, use)                                                                      \
    {                                                                                                            \
        .info = {.name = #key,                                                                                   \
                 .family = "windows",                                                                            \
                 .summary = (about),                                                                             \
                 .details = result " A NaN under the shape gives a NaN, and -0 is below +0. Alpha is copied.",   \
                 .example = (use)},                                                                              \
        .args = {[MORPHOLOGY_SIZE] = PXF_VOLUME_SIZE_ARG,                                                        \
                 [MORPHOLOGY_SHAPE] = {.name = "shape",                                                          \
                                       .accepts = "rect, disk or cross",                                         \
                                       .default_text = "rect",                                                   \
                                       .help = "the whole window, x^2 + y^2 <= floor(size/2)^2 (an ellipse "     \
                                               "for WxH, a ball for WxHxD), or the middle line along each axis", \
                                       .kind = PXF_ARG_CHOICE,                                                   \
                                       .choices = outline_names},                                                \
                 [MORPHOLOGY_ITERATIONS] = {.name = "iterations",                                                \
                                            PXF_WHOLE_RANGE(1, 100),                                             \
                                            PXF_DEFAULT(1),                                                      \
                                            .help = "how many times each erosion or dilation is done"},          \
                 [MORPHOLOGY_BORDER] = PXF_BORDER_ARGS},                                                         \
        .takes = 1U << PXF_I16, .effects = PXF_PICKS, .missing = PXF_MISSING_BY_LOWERING, .lower = lower_##key   \
    }

static const pxf_op ops[] = {
    {.info = {.name = "median",
              .family = "windows",
              .summary = "Remove specks with the window's median",
              .details = "The exact median of each channel, on every type. A NaN in the window gives a NaN, and -0 is "
                         "below +0. Alpha is copied.",
              .example = "median 3"},
     .args = {[MEDIAN_SIZE] = PXF_VOLUME_SIZE_ARG, [MEDIAN_BORDER] = PXF_BORDER_ARGS},
     .takes = 1U << PXF_I16,
     .effects = PXF_PICKS,
     .missing = PXF_MISSING_BY_LOWERING,
     .lower = lower_median},
    MORPHOLOGY(erode, "Shrink what is bright", "The least sample under the shape.", "erode 3"),
    MORPHOLOGY(dilate, "Grow what is bright", "The greatest sample under the shape.", "dilate 5 shape=disk"),
    MORPHOLOGY(open, "Remove bright details", "All the erosions, then as many dilations.", "open 3 iterations=2"),
    MORPHOLOGY(close, "Remove dark details", "All the dilations, then as many erosions.", "close 31"),
    MORPHOLOGY(tophat, "Keep only bright details", "v - open.", "tophat 15 shape=disk"),
    MORPHOLOGY(blackhat, "Keep only dark details, as bright ones", "close - v.", "blackhat 15x3"),
};

const pxf_op_family pxf_rank_ops = {ops, PXF_COUNT(ops)};
