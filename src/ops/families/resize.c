/* Stages that change the image's scale. */
#include <math.h>

#include "core/memory.h"
#include "ops/geometry.h"
#include "ops/volume.h"
#include "ops/window.h"

enum {
    ARG_SIZE,
    ARG_FILTER
};

enum {
    /* A second pass pays if it cuts the pixels that are computed to this share. */
    SECOND_PASS_SAVING = 8
};

/* The error allowed in filtering premultiplied integers. It counts twice where alpha saturates, so it is less than
 * half of what a blur has. */
static const double weighted_filter_levels = 0.03;

/* Of a volume's tolerance, the shares of the pass along Z and of the 2-D one. Each error is magnified by the other's
 * negative lobes. */
static const double axial_share = 1.0 / 6, planar_share = 1.0 / 3;

/* What a stage asks for. The depth is 0 for a flat image. */
typedef struct target_size {
    int64_t width, height, depth;
} target_size;

static pxf_remap_axis nearest_axis(int64_t from, int64_t to) {
    return from == to ? pxf_remap_run(0, from, false) : (pxf_remap_axis){0, from, from, 2 * from, 2 * to};
}

static pxf_status lower_nearest(pxf_lowering *stage, target_size to, pxf_error *error) {
    const pxf_shape shape = stage->shape;
    stage->effects = PXF_PICKS;
    const pxf_remap remap = {.x = nearest_axis(shape.width, to.width), .y = nearest_axis(shape.height, to.height)};
    const pxf_axial_spec pick = {
        .operation = PXF_AXIAL_GREATEST, .span = PXF_AXIAL_SCALING, .filter = PXF_SCALING_NEAREST};
    if (to.depth < pxf_stage_depth(stage))
        PXF_TRY(pxf_lower_axial(stage, &pick, to.depth, error));
    PXF_TRY(pxf_lower_remap(stage, &remap, to.width, to.height, error));
    if (to.depth > pxf_stage_depth(stage))
        PXF_TRY(pxf_lower_axial(stage, &pick, to.depth, error));
    pxf_emitter *code = &stage->code;
    for (int32_t c = 0; shape.has_alpha && c < shape.channels; c++) {
        if (c == shape.alpha)
            continue;
        const int32_t shows = pxf_emit_differs(code, stage->pixel[shape.alpha], shape.type, 0);
        stage->pixel[c] = pxf_emit_choose(code, stage->pixel[c], shape.type, shows, 0);
    }
    return PXF_OK;
}

/* The primitive goes down the columns first, which wastes work where the image gets both much higher and much narrower.
 */
static bool rows_go_first(const pxf_shape *from, int64_t width, int64_t height) {
    const double before = (double)from->width * (double)from->height, after = (double)width * (double)height;
    return (double)from->width * (double)height > SECOND_PASS_SAVING * (before + after);
}

/* Two passes have floats between them, and share the tolerance, of which the second magnifies the first's part. */
static pxf_status filter_slices(pxf_lowering *stage, pxf_scaling_filter filter, double tolerance, int64_t width,
                                int64_t height, pxf_error *error) {
    if (!rows_go_first(&stage->shape, width, height))
        return pxf_lower_scaling(stage, filter, tolerance, width, height, error);
    const pxf_type type = stage->shape.type;
    pxf_widen_pixel(stage);
    PXF_TRY(pxf_lower_scaling(stage, filter, tolerance / 4, width, stage->shape.height, error));
    PXF_TRY(pxf_lower_scaling(stage, filter, tolerance / 4, width, height, error));
    pxf_narrow_pixel(stage, type);
    return PXF_OK;
}

/* Z goes first or last, whichever leaves fewer floats between the passes. */
static pxf_status filter_samples(pxf_lowering *stage, pxf_scaling_filter filter, double tolerance, target_size to,
                                 pxf_error *error) {
    const pxf_shape from = stage->shape;
    const int64_t depth = pxf_stage_depth(stage);
    if (to.depth == depth)
        return filter_slices(stage, filter, tolerance, to.width, to.height, error);
    const pxf_axial_spec along = {
        .operation = PXF_AXIAL_SUM, .span = PXF_AXIAL_SCALING, .filter = filter, .tolerance = axial_share * tolerance};
    const bool z_goes_first =
        (to.width == from.width && to.height == from.height) ||
        (double)(from.width * from.height) * (double)to.depth <= (double)to.width * (double)to.height * (double)depth;
    if (z_goes_first)
        PXF_TRY(pxf_lower_axial(stage, &along, to.depth, error));
    pxf_widen_pixel(stage);
    PXF_TRY(filter_slices(stage, filter, planar_share * tolerance, to.width, to.height, error));
    if (!z_goes_first)
        PXF_TRY(pxf_lower_axial(stage, &along, to.depth, error));
    pxf_narrow_pixel(stage, from.type);
    return PXF_OK;
}

static pxf_status scale_to(pxf_lowering *stage, pxf_scaling_filter filter, target_size to, pxf_error *error) {
    if (filter != PXF_SCALING_NEAREST)
        pxf_lower_storage(stage, pxf_computed_type(stage->shape.type));
    const pxf_type type = stage->shape.type;
    if (filter == PXF_SCALING_NEAREST ||
        (to.width == stage->shape.width && to.height == stage->shape.height && to.depth == pxf_stage_depth(stage)))
        return lower_nearest(stage, to, error);
    if (!pxf_weights_colour(&stage->shape))
        return filter_samples(stage, filter, pxf_window_tolerance(type), to, error);
    const double tolerance = type == PXF_F32 ? pxf_window_tolerance(type) : weighted_filter_levels / pxf_type_max(type);
    pxf_premultiply(stage, (float[PXF_MAX_CHANNELS]){0});
    PXF_TRY(filter_samples(stage, filter, tolerance, to, error));
    if (type != PXF_F32 && (filter == PXF_SCALING_LANCZOS || filter == PXF_SCALING_CUBIC))
        pxf_saturate_alpha(stage, type);
    pxf_unpremultiply(stage, type);
    return PXF_OK;
}

static pxf_status lower_to(pxf_lowering *stage, const pxf_value *args, target_size to, pxf_error *error) {
    const pxf_status status = scale_to(stage, (pxf_scaling_filter)args[ARG_FILTER].number, to, error);
    return status == PXF_ERROR_PIPELINE ? pxf_error_at(error, args[ARG_SIZE].span, status) : status;
}

/* To nearest, and at least 1. A side far beyond the limit is refused like any other. */
static int64_t share_of_side(int64_t side, double percent) {
    return (int64_t)fmin(fmax(round((double)side * percent / 100), 1), 2.0 * PXF_MAX_SIDE);
}

static int64_t side_for(const pxf_value *size, double number, int64_t side) {
    return size->is_percent ? share_of_side(side, number) : (int64_t)number;
}

static pxf_status lower_resize(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    const pxf_value *size = &args[ARG_SIZE];
    const int64_t depth = pxf_stage_depth(stage);
    PXF_TRY(pxf_check_z(stage, size, error));
    const target_size to = {side_for(size, size->number, stage->shape.width),
                            side_for(size, size->second, stage->shape.height),
                            size->has_z ? side_for(size, size->third, depth) : depth};
    return lower_to(stage, args, to, error);
}

/* side * to / from, to nearest, and at least 1. */
static int64_t scaled_side(int64_t side, int64_t to, int64_t from) {
    return pxf_max((2 * side * to + from) / (2 * from), 1);
}

pxf_shape pxf_keep_aspect(pxf_shape shape, int64_t box_width, int64_t box_height, bool covers) {
    const int64_t width = shape.width, height = shape.height;
    if (!covers && width <= box_width && height <= box_height)
        return shape;
    const bool width_decides = (box_width * height > box_height * width) == covers;
    shape.width = width_decides ? box_width : scaled_side(width, box_height, height);
    shape.height = width_decides ? scaled_side(height, box_width, width) : box_height;
    return shape;
}

pxf_status pxf_lower_fit(pxf_lowering *stage, int64_t box_width, int64_t box_height, pxf_error *error) {
    const pxf_shape to = pxf_keep_aspect(stage->shape, box_width, box_height, false);
    return scale_to(stage, PXF_SCALING_LANCZOS, (target_size){to.width, to.height, pxf_stage_depth(stage)}, error);
}

static pxf_status keep_aspect(pxf_lowering *stage, const pxf_value *args, bool covers, pxf_error *error) {
    const pxf_value *box = &args[ARG_SIZE];
    const pxf_shape to = pxf_keep_aspect(stage->shape, (int64_t)box->number, (int64_t)box->second, covers);
    return lower_to(stage, args, (target_size){to.width, to.height, pxf_stage_depth(stage)}, error);
}

static pxf_status lower_fit(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    return keep_aspect(stage, args, false, error);
}

static pxf_status lower_cover(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    return keep_aspect(stage, args, true, error);
}

static const char *const filter_names[] = {
    [PXF_SCALING_LANCZOS] = "lanczos", [PXF_SCALING_CUBIC] = "cubic",     [PXF_SCALING_LINEAR] = "linear",
    [PXF_SCALING_AREA] = "area",       [PXF_SCALING_NEAREST] = "nearest", NULL};

#define WHOLE_SIZES "N or WxH, whole numbers from 1 to 2^30"
#define SIZE_FIELDS(about) \
    .name = "size", .help = (about), .positional = true, .kind = PXF_ARG_PAIR, .low = 1, .high = PXF_MAX_SIDE, .step = 1
#define FILTER_ARG                                                                                               \
    {                                                                                                            \
        .name = "filter", .accepts = "lanczos, cubic, linear, area or nearest", .default_text = "lanczos",       \
        .help = "how the pixels around a position are weighted", .kind = PXF_ARG_CHOICE, .choices = filter_names \
    }
#define RESIZE_ARGS(about) {SIZE_FIELDS(about), .accepts = WHOLE_SIZES}, FILTER_ARG

static const pxf_op ops[] = {
    {.info = {.name = "resize",
              .family = "geometry",
              .summary = "Scale to a size",
              .details =
                  "As Pillow on mode F images: pixels have their centres at +0.5, a filter widens when shrinking, "
                  "weights are renormalised at the edges, and nothing is clipped between the two directions. "
                  "lanczos has 3 lobes and cubic has a = -0.5. area weights by exact overlap, and nearest takes "
                  "pixel floor((x + 0.5) * in / out). Colour is weighted by alpha, and is 0 where alpha comes "
                  "out 0. 'resize 50%' and 'resize 50%x25%' round the sides to nearest, and to at least 1. Sides go up "
                  "to 2^24, except with nearest.",
              .example = "resize 640x480 filter=cubic"},
     .args =
         {{SIZE_FIELDS("the result's sides"),
           .accepts =
               "N or WxH, or for a volume WxHxD: whole numbers from 1 to 2^30, or shares of the image's such as 50%",
           .is_scale = true, .takes_z = true},
          FILTER_ARG},
     .takes = PXF_TAKES_ALL,
     .effects = PXF_BLURS,
     .missing = PXF_MISSING_RESAMPLED,
     .lower = lower_resize},
    {.info = {.name = "fit",
              .family = "geometry",
              .summary = "Shrink to fit inside a size",
              .details = "As resize, keeping the aspect. The other side is rounded to nearest, and is at least 1. An "
                         "image that fits already keeps its size.",
              .example = "fit 400x400"},
     .args = {RESIZE_ARGS("the greatest width and height")},
     .takes = PXF_TAKES_ALL,
     .effects = PXF_BLURS,
     .missing = PXF_MISSING_RESAMPLED,
     .lower = lower_fit},
    {.info = {.name = "cover",
              .family = "geometry",
              .summary = "Scale to just cover a size",
              .details = "As resize, keeping the aspect, up or down. The other side is rounded to nearest. Nothing is "
                         "cut off; a crop that follows costs nothing, and saves computing what it drops.",
              .example = "cover 256x256 filter=linear | crop 224x224"},
     .args = {RESIZE_ARGS("the least width and height")},
     .takes = PXF_TAKES_ALL,
     .effects = PXF_BLURS,
     .missing = PXF_MISSING_RESAMPLED,
     .lower = lower_cover},
};

const pxf_op_family pxf_resize_ops = {ops, PXF_COUNT(ops)};
