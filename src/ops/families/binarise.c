/* Stages whose result is black or white. */
#include <math.h>

#include "ops/lowering.h"

static pxf_status flatten_to_gray(pxf_lowering *stage, pxf_error *error) {
    PXF_TRY(pxf_lower_flatten(stage, pxf_type_max(stage->shape.type), error));
    return stage->shape.channels == 3 ? pxf_lower_gray(stage, error) : PXF_OK;
}

/* A sample is above `level` exactly if it is above the greatest sample that is not. */
static float round_down(double level, pxf_type type) {
    if (type != PXF_F32)
        return (float)fmin(fmax(floor(level), -1), pxf_type_max(type));
    const float nearest = (float)level;
    return nearest > level ? nextafterf(nearest, -INFINITY) : nearest;
}

static pxf_status lower_threshold(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    PXF_TRY(flatten_to_gray(stage, error));
    const float level = round_down(args[0].number, stage->shape.type);
    for (int32_t c = 0; c < stage->shape.channels; c++)
        stage->pixel[c] = pxf_emit_unary(&stage->code, PXF_OP_ABOVE, PXF_U8, stage->pixel[c], level);
    stage->shape.type = PXF_U8;
    return PXF_OK;
}

static const pxf_op ops[] = {
    {.info = {.name = "threshold",
              .family = "binarise",
              .summary = "White above a level, black elsewhere",
              .details = "255 where v > T and 0 elsewhere, as u8. Alpha is flattened on white first, and RGB goes "
                         "through gray; any other channels are taken one by one. A NaN gives 0.",
              .example = "threshold 127"},
     .args = {{.info.name = "t",
               .info.help = "the level, in the input's own units",
               .info.positional = true,
               PXF_ANY_NUMBER}},
     .lower = lower_threshold},
};

const pxf_op_family pxf_binarise_ops = {ops, PXF_COUNT(ops)};
