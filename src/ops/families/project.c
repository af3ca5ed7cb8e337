/* The stage that removes Z. */
#include "ops/missing.h"
#include "ops/volume.h"
#include "ops/window.h"

typedef enum projection {
    PROJECT_MAX,
    PROJECT_MIN,
    PROJECT_MEAN,
    PROJECT_SUM
} projection;

static const char *const projection_names[] = {
    [PROJECT_MAX] = "max", [PROJECT_MIN] = "min", [PROJECT_MEAN] = "mean", [PROJECT_SUM] = "sum", NULL};

static pxf_status lower_extreme(pxf_lowering *stage, bool greatest, pxf_error *error) {
    const bool is_half = stage->shape.type == PXF_F16;
    if (is_half)
        pxf_lower_storage(stage, PXF_F32);
    const bool is_signed = pxf_lower_unsigned(stage, NULL);
    const pxf_axial_spec spec = {.operation = greatest ? PXF_AXIAL_GREATEST : PXF_AXIAL_LEAST,
                                 .span = PXF_AXIAL_PROJECTION};
    PXF_TRY(pxf_lower_axial(stage, &spec, 0, error));
    if (is_signed)
        pxf_lower_signed(stage);
    if (is_half)
        pxf_lower_storage(stage, PXF_F16);
    return PXF_OK;
}

static void scale_channel(pxf_lowering *stage, int32_t channel, pxf_opcode opcode, double factor) {
    if (factor != 1)
        stage->pixel[channel] = pxf_emit_with_constant(&stage->code, opcode, stage->pixel[channel], (float)factor);
}

static pxf_status lower_sum(pxf_lowering *stage, bool averages, pxf_error *error) {
    pxf_lower_storage(stage, pxf_computed_type(stage->shape.type));
    const pxf_shape input = stage->shape;
    const double depth = (double)pxf_stage_depth(stage);
    stage->effects = averages ? PXF_BLURS : PXF_FILTERS | PXF_KEEPS_ZERO;
    if (input.has_alpha)
        pxf_premultiply(stage, (float[PXF_MAX_CHANNELS]){0});
    const pxf_axial_spec spec = {
        .operation = PXF_AXIAL_SUM, .span = PXF_AXIAL_PROJECTION, .averages = averages || input.has_alpha};
    PXF_TRY(pxf_lower_axial(stage, &spec, 0, error));
    if (!input.has_alpha)
        return PXF_OK;
    pxf_unpremultiply(stage, PXF_F32);
    for (int32_t c = 0; c < input.channels; c++) {
        if (c == input.alpha)
            scale_channel(stage, c, PXF_OP_DIVIDE, pxf_type_max(input.type));
        else
            scale_channel(stage, c, PXF_OP_MULTIPLY, averages ? 1 : depth);
    }
    return PXF_OK;
}

static pxf_status project(pxf_lowering *stage, projection kind, pxf_error *error) {
    if (kind == PROJECT_MAX || kind == PROJECT_MIN)
        return lower_extreme(stage, kind == PROJECT_MAX, error);
    return lower_sum(stage, kind == PROJECT_MEAN, error);
}

/* A missing sample counts as one that changes nothing. Beside each channel goes one that is 1, or for the least -1,
 * where it is valid, and so stays 0 only where all are missing. */
static pxf_status project_valid(pxf_lowering *stage, projection kind, pxf_error *error) {
    static const float neutral[] = {[PROJECT_MAX] = -INFINITY, [PROJECT_MIN] = INFINITY, [PROJECT_SUM] = 0};
    const pxf_shape shape = stage->shape;
    const bool picks = kind == PROJECT_MAX || kind == PROJECT_MIN;
    pxf_emitter *code = &stage->code;
    if (shape.has_alpha && !picks)
        return pxf_refuse_missing(error);
    PXF_TRY(pxf_check_mask_room(shape.channels, shape.channels, error));
    for (int32_t c = 0; c < shape.channels; c++) {
        const int32_t sample = pxf_emit_decoded(code, stage->input, c), zero = pxf_emit_constant(code, 0);
        stage->pixel[c] = pxf_emit_if_nan(code, sample, pxf_emit_constant(code, neutral[kind]), sample);
        stage->pixel[shape.channels + c] =
            pxf_emit_if_nan(code, sample, zero, pxf_emit_constant(code, kind == PROJECT_MIN ? -1 : 1));
    }
    stage->shape.channels *= 2;
    stage->shape.type = PXF_F32;
    PXF_TRY(project(stage, kind, error));
    stage->shape.channels = shape.channels;
    for (int32_t c = 0; c < shape.channels; c++) {
        const int32_t valid = stage->pixel[shape.channels + c];
        stage->pixel[c] = kind == PROJECT_MEAN
                              ? pxf_emit_binary(code, PXF_OP_DIVIDE, stage->pixel[c], valid)
                              : pxf_emit_if_equal(code, valid, 0, pxf_emit_constant(code, NAN), stage->pixel[c]);
    }
    return pxf_lower_decoded(stage, picks ? shape.type : PXF_F32, error);
}

static pxf_status lower_project(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    PXF_TRY(pxf_require_volume(stage, "this works along Z", error));
    PXF_TRY(pxf_lower_decode(stage, error));
    return (pxf_is_masked(stage) ? project_valid : project)(stage, (projection)args[0].number, error);
}

static const pxf_op ops[] = {
    {.info = {.name = "project",
              .family = "geometry",
              .summary = "Make one image of a volume's slices",
              .details = "max and min keep the type, and take each channel alone, alpha too. A NaN gives a NaN, and -0 "
                         "is below +0. mean and sum give f32, in the input's own units. With alpha, that becomes its "
                         "mean and weights the mean of colour, and sum is this mean times the depth.",
              .example = "project max"},
     .args = {{.name = "how",
               .accepts = "max, min, mean or sum",
               .help = "what is taken of the samples at each place",
               .positional = true,
               .kind = PXF_ARG_CHOICE,
               .choices = projection_names}},
     .takes = PXF_TAKES_ALL,
     .effects = PXF_PICKS,
     .missing = PXF_MISSING_BY_LOWERING,
     .lower = lower_project},
};

const pxf_op_family pxf_projection_ops = {ops, PXF_COUNT(ops)};
