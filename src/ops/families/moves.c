/* Stages that move pixels without changing them. */
#include <inttypes.h>

#include "ops/geometry.h"
#include "ops/window.h"

enum {
    CROP_SIZE,
    CROP_X,
    CROP_Y,
    CROP_WIDTH,
    CROP_HEIGHT
};

enum {
    PAD_AMOUNT,
    PAD_LEFT,
    PAD_TOP,
    PAD_RIGHT,
    PAD_BOTTOM,
    PAD_TO,
    PAD_BORDER,
    PAD_FILL
};

static pxf_status check_crop(const pxf_value *args, pxf_error *error) {
    for (int i = CROP_X; i <= CROP_HEIGHT; i++)
        if (args[i].given == args[CROP_SIZE].given)
            return pxf_fail_at(error, args[i].span,
                               "give one size, as in 'crop 224x224', or all of x, y, width and height, as in "
                               "'crop 10 20 300 200'");
    return PXF_OK;
}

/* `start` and `size` are the words to blame. `extent` is "wide" or "high". */
static pxf_status crop_axis(int64_t first, int64_t count, int64_t length, const pxf_value *start, const pxf_value *size,
                            const char *extent, pxf_remap_axis *axis, pxf_error *error) {
    *axis = pxf_remap_run(first, count, false);
    if (!start->given && count > length)
        return pxf_fail_at(error, size->span, "the crop is %" PRId64 " pixels %s, but the image is only %" PRId64,
                           count, extent, length);
    if (first + count > length)
        return pxf_fail_at(error, first >= length ? start->span : size->span,
                           "the crop goes from %" PRId64 " to %" PRId64 ", but the image is only %" PRId64 " pixels %s",
                           first, first + count, length, extent);
    return PXF_OK;
}

static pxf_status lower_crop(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    const pxf_shape shape = stage->shape;
    const bool centred = args[CROP_SIZE].given;
    const pxf_value *across = &args[centred ? CROP_SIZE : CROP_WIDTH], *down = &args[centred ? CROP_SIZE : CROP_HEIGHT];
    const int64_t width = (int64_t)across->number, height = (int64_t)down->second;
    const int64_t x = centred ? (shape.width - width) / 2 : (int64_t)args[CROP_X].number;
    const int64_t y = centred ? (shape.height - height) / 2 : (int64_t)args[CROP_Y].number;
    pxf_remap remap = {0};
    PXF_TRY(crop_axis(x, width, shape.width, &args[CROP_X], across, "wide", &remap.x, error));
    PXF_TRY(crop_axis(y, height, shape.height, &args[CROP_Y], down, "high", &remap.y, error));
    return pxf_lower_remap(stage, &remap, width, height, error);
}

static pxf_border pad_border(const pxf_value *args) {
    return args[PAD_TO].given && !args[PAD_BORDER].given ? PXF_BORDER_CONSTANT : (pxf_border)args[PAD_BORDER].number;
}

static pxf_status check_pad(const pxf_value *args, pxf_error *error) {
    for (int i = PAD_LEFT; i <= PAD_BOTTOM; i++)
        if (args[PAD_AMOUNT].given + args[i].given + args[PAD_TO].given != 1)
            return pxf_fail_at(error, args[i].span,
                               "give one amount, as in 'pad 8', all of left, top, right and bottom, as in "
                               "'pad 1 2 3 4', or a size, as in 'pad to=640x640'");
    if (args[PAD_FILL].given && pad_border(args) != PXF_BORDER_CONSTANT)
        return pxf_fail_at(error, args[PAD_FILL].span, "fill has no effect without border=constant");
    return PXF_OK;
}

static pxf_status lower_pad(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    const pxf_shape shape = stage->shape;
    const pxf_value *amount = &args[PAD_AMOUNT], *to = &args[PAD_TO];
    /* Whatever is not given is 0. */
    int64_t left = (int64_t)(amount->number + args[PAD_LEFT].number);
    int64_t top = (int64_t)(amount->second + args[PAD_TOP].number);
    int64_t width = left + shape.width + (int64_t)(amount->number + args[PAD_RIGHT].number);
    int64_t height = top + shape.height + (int64_t)(amount->second + args[PAD_BOTTOM].number);
    if (to->given) {
        width = (int64_t)to->number;
        height = (int64_t)to->second;
        left = (width - shape.width) / 2;
        top = (height - shape.height) / 2;
    }
    if (width < shape.width || height < shape.height)
        return pxf_fail_at(error, to->span, "the image is %dx%d already; put 'fit %dx%d' before this stage",
                           (int)shape.width, (int)shape.height, (int)width, (int)height);
    pxf_remap remap = {
        .window.border = pad_border(args), .x = {0, shape.width, -left, 1, 1}, .y = {0, shape.height, -top, 1, 1}};
    PXF_TRY(pxf_window_fill(&args[PAD_BORDER], &shape, remap.window.fill, error));
    PXF_TRY(pxf_exact_fill(&args[PAD_BORDER], &shape, remap.exact_fill, error));
    return pxf_error_at(error, (to->given ? to : amount)->span, pxf_lower_remap(stage, &remap, width, height, error));
}

static pxf_status lower_flip(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    return pxf_lower_turn(stage, false, args[0].number == 0, args[0].number == 1, error);
}

static pxf_status lower_transpose(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    (void)args;
    return pxf_lower_turn(stage, true, false, false, error);
}

#define CROP_NUMBER(key, least, about)                                                                           \
    {                                                                                                            \
        .name = (key), .accepts = "a whole number from " #least " to 2^30", .default_text = "none, with a size", \
        .help = (about), .positional = true, .low = (least), .high = PXF_MAX_SIDE, .step = 1                     \
    }

#define PAD_SIDE(key, about)                                                                                      \
    {                                                                                                             \
        .name = (key), .accepts = "a whole number from 0 to 2^30",                                                \
        .default_text = "none, with an amount or to=", .help = (about), .positional = true, .high = PXF_MAX_SIDE, \
        .step = 1                                                                                                 \
    }

static const char *const axis_names[] = {"x", "y", NULL};

static const pxf_op ops[] = {
    {.info = {.name = "crop",
              .family = "geometry",
              .summary = "Keep a rectangle",
              .details =
                  "'crop X Y WIDTH HEIGHT' keeps the rectangle whose top left pixel is (X, Y). 'crop SIZE' keeps "
                  "the centre, with its origin rounded down. The rectangle must lie inside the image.",
              .example = "crop 16x12"},
     .args = {[CROP_SIZE] = {.name = "size",
                             .accepts = "N or WxH, whole numbers from 1 to 2^30",
                             .default_text = "none, with the other four",
                             .help = "of a rectangle in the centre",
                             .positional = true,
                             .kind = PXF_ARG_PAIR,
                             .low = 1,
                             .high = PXF_MAX_SIDE,
                             .step = 1,
                             .stands_alone = true},
              [CROP_X] = CROP_NUMBER("x", 0, "the first column"),
              [CROP_Y] = CROP_NUMBER("y", 0, "the first row"),
              [CROP_WIDTH] = CROP_NUMBER("width", 1, "how many columns"),
              [CROP_HEIGHT] = CROP_NUMBER("height", 1, "how many rows")},
     .check = check_crop,
     .only_moves = true,
     .effects = PXF_PICKS,
     .missing = PXF_MISSING_MOVED,
     .lower = lower_crop},
    {.info = {.name = "pad",
              .family = "geometry",
              .summary = "Add a margin",
              .details = "'pad AMOUNT' adds a margin on every side, and 'pad LEFT TOP RIGHT BOTTOM' one for each. 'pad "
                         "to=WxH' centres the image in that size, with its origin rounded down. The margin follows the "
                         "border rule, and may be wider than the image. One fill is for every channel, alpha included.",
              .example = "pad 8 border=constant"},
     .args = {[PAD_AMOUNT] = {.name = "amount",
                              .accepts = "N or XxY, whole numbers from 0 to 2^30",
                              .default_text = "none, with four sides or to=",
                              .help = "pixels on each side: X to the left and right, Y above and below",
                              .positional = true,
                              .kind = PXF_ARG_PAIR,
                              .high = PXF_MAX_SIDE,
                              .step = 1,
                              .stands_alone = true},
              [PAD_LEFT] = PAD_SIDE("left", "columns before the image"),
              [PAD_TOP] = PAD_SIDE("top", "rows above it"),
              [PAD_RIGHT] = PAD_SIDE("right", "columns after it"),
              [PAD_BOTTOM] = PAD_SIDE("bottom", "rows below it"),
              [PAD_TO] = {.name = "to",
                          .accepts = "N or WxH, whole numbers from 1 to 2^30",
                          .default_text = "none, with an amount or four sides",
                          .help = "the result's width and height, at least the image's",
                          .kind = PXF_ARG_PAIR,
                          .low = 1,
                          .high = PXF_MAX_SIDE,
                          .step = 1},
              [PAD_BORDER] = {PXF_BORDER_ARG("mirror, or constant with to=")},
              [PAD_FILL] = {PXF_FILL_ARG}},
     .check = check_pad,
     .only_moves = true,
     .effects = PXF_PICKS,
     .missing = PXF_MISSING_MOVED,
     .lower = lower_pad},
    {.info = {.name = "flip",
              .family = "geometry",
              .summary = "Mirror the image",
              .details = "'flip x' swaps left and right, and 'flip y' top and bottom.",
              .example = "flip x"},
     .args = {{.name = "axis",
               .accepts = "x or y",
               .help = "the axis that is reversed",
               .positional = true,
               .kind = PXF_ARG_CHOICE,
               .choices = axis_names}},
     .only_moves = true,
     .effects = PXF_PICKS,
     .missing = PXF_MISSING_MOVED,
     .lower = lower_flip},
    {.info = {.name = "transpose",
              .family = "geometry",
              .summary = "Swap rows and columns",
              .details = "Pixel (x, y) goes to (y, x).",
              .example = "transpose"},
     .only_moves = true,
     .effects = PXF_PICKS,
     .missing = PXF_MISSING_MOVED,
     .lower = lower_transpose},
};

const pxf_op_family pxf_move_ops = {ops, PXF_COUNT(ops)};
