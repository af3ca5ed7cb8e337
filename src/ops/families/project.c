/* The stage that removes Z. */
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

static pxf_status lower_project(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    const projection kind = (projection)args[0].number;
    PXF_TRY(pxf_require_volume(stage, "this works along Z", error));
    if (kind == PROJECT_MAX || kind == PROJECT_MIN)
        return lower_extreme(stage, kind == PROJECT_MAX, error);
    return lower_sum(stage, kind == PROJECT_MEAN, error);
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
     .lower = lower_project},
};

const pxf_op_family pxf_projection_ops = {ops, PXF_COUNT(ops)};
