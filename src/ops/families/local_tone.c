/* Stages that adapt to each part of the image: smoothing that keeps edges, and local contrast. */
#include <math.h>
#include <string.h>

#include "ops/operand.h"
#include "ops/window.h"

enum {
    BILATERAL_SIGMA,
    BILATERAL_RANGE,
    BILATERAL_RADIUS,
    BILATERAL_BORDER
};

enum {
    CLAHE_CLIP,
    CLAHE_TILES
};

/* Beyond this many σ a weight in space is below 2^-40, and is left out. */
static const double widest_sigmas = 7.5;

static pxf_status lower_bilateral(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    const double sigma = args[BILATERAL_SIGMA].number;
    const double asked = args[BILATERAL_RADIUS].given ? args[BILATERAL_RADIUS].number : ceil(2 * sigma);
    const int32_t radius = (int32_t)fmin(asked, ceil(widest_sigmas * sigma));
    const pxf_shape input = stage->shape;
    pxf_node node = {.kind = PXF_KIND_BILATERAL};
    pxf_bilateral *filter = &node.spec.bilateral;
    const pxf_value side = {.number = 2 * radius + 1, .second = 2 * radius + 1};
    PXF_TRY(pxf_window_centred(&side, &args[BILATERAL_BORDER], &input, &filter->window, error));
    if (pxf_colour_count(&input) == 0)
        return PXF_OK;
    filter->range_scale = (float)(sqrt(0.5 / log(2)) / args[BILATERAL_RANGE].number);
    for (int32_t distance = 0; distance <= fmin(radius, widest_sigmas * sigma); distance++)
        filter->space[distance] = (float)exp(-0.5 * (distance / sigma) * (distance / sigma));
    if (input.has_alpha) {
        float *fill = filter->window.fill;
        const float fill_alpha = fill[input.alpha];
        const int32_t alpha = stage->pixel[input.alpha];
        pxf_keep_colour(stage, fill);
        fill[stage->shape.channels] = fill_alpha;
        pxf_insert_alpha(stage, stage->shape.channels, alpha);
    }
    PXF_TRY(pxf_lower_window(stage, node, error));
    if (input.has_alpha)
        pxf_insert_alpha(stage, input.alpha, pxf_take_alpha(stage));
    return PXF_OK;
}

static pxf_status lower_clahe(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    if (stage->shape.type == PXF_F32)
        return pxf_fail(error, PXF_ERROR_PIPELINE, "it takes u8 or u16; put `stretch 0 100 | convert u16` before it");
    pxf_node node = {.kind = PXF_KIND_CLAHE,
                     .spec.clahe = {{.width = 1, .height = 1, .border = PXF_BORDER_MIRROR},
                                    (int32_t)args[CLAHE_TILES].number,
                                    (int32_t)args[CLAHE_TILES].second,
                                    args[CLAHE_CLIP].number}};
    if (!pxf_keep_colour(stage, node.spec.window.fill))
        return PXF_OK;
    PXF_TRY(pxf_lower_window(stage, node, error));
    return pxf_lower_input_alpha(stage, error);
}

static const pxf_op ops[] = {
    {.info = {.name = "bilateral",
              .family = "windows",
              .summary = "Smooth, and keep edges",
              .details =
                  "The mean over a disk, with Gaussian weights both in space and in value, as OpenCV's "
                  "bilateralFilter. A neighbour's distance in value is the sum of its colour channels' "
                  "differences from the centre. Neighbours count by their alpha, which is copied. A pixel that is "
                  "transparent or not finite counts for nothing, and stays as it is.",
              .example = "bilateral 2 25"},
     .args = {[BILATERAL_SIGMA] =
                  {.name = "sigma", PXF_ABOVE_ZERO(25), .help = "σ in space, in pixels", .positional = true},
              [BILATERAL_RANGE] = {.name = "range",
                                   PXF_RANGE(1e-30, 1e30),
                                   .help = "σ in value, in the input's own units; edges well above it stay",
                                   .positional = true},
              [BILATERAL_RADIUS] = {.name = "radius",
                                    PXF_WHOLE_RANGE(1, 50),
                                    .default_text = "ceil(2*sigma)",
                                    .help = "of the disk, in pixels"},
              [BILATERAL_BORDER] = PXF_BORDER_ARGS},
     .effects = PXF_BLURS,
     .missing = PXF_MISSING_AS_NAN,
     .lower = lower_bilateral},
    {.info = {.name = "clahe",
              .family = "tone",
              .summary = "Raise local contrast, within a limit",
              .details =
                  "Contrast-limited adaptive histogram equalisation of u8 or u16, as OpenCV's. Each tile has an "
                  "equalising table, and a sample's results from the four nearest are blended. Unless the tiles "
                  "divide the image, it is mirrored to fill them. Each colour channel is treated alone, and alpha "
                  "is copied. It needs the whole image at once.",
              .example = "convert u8 | clahe clip=3 tiles=4x4"},
     .args = {[CLAHE_CLIP] = {.name = "clip",
                              PXF_RANGE(0, 65536),
                              PXF_DEFAULT(2),
                              .help =
                                  "the most that a level may count, as a multiple of the mean count; 0 for no limit",
                              .positional = true},
              [CLAHE_TILES] = {.name = "tiles",
                               .accepts = "a whole number from 1 to 64, or two as XxY",
                               .help = "how many tiles there are across and down",
                               PXF_DEFAULT(8),
                               .kind = PXF_ARG_PAIR,
                               .low = 1,
                               .high = 64,
                               .step = 1}},
     .effects = PXF_STRETCHES,
     .lower = lower_clahe},
};

const pxf_op_family pxf_local_tone_ops = {ops, PXF_COUNT(ops)};
