/* The median, and gray-level morphology. */
#include "core/memory.h"
#include "ops/operand.h"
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

enum {
    MAX_REACH = PXF_MAX_WINDOW / 2
};

typedef enum outline {
    RECT,
    DISK,
    CROSS
} outline;

static const char *const outline_names[] = {[RECT] = "rect", [DISK] = "disk", [CROSS] = "cross", NULL};

typedef struct element {
    pxf_window window;
    outline outline;
    int32_t iterations;
} element;

typedef struct morphology {
    bool dilates_first;
    bool goes_back; /* by the other extreme */
    bool subtracts; /* the darker of the input and that result from the brighter */
} morphology;

static pxf_status lower_median(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    pxf_node node = {.kind = PXF_KIND_MEDIAN};
    PXF_TRY(pxf_window_centred(&args[MEDIAN_SIZE], &args[MEDIAN_BORDER], &stage->shape, &node.spec.window, error));
    if (pxf_window_area(&node.spec.window) == 1 || !pxf_keep_colour(stage, node.spec.window.fill))
        return PXF_OK;
    const bool is_signed = pxf_lower_unsigned(stage, node.spec.window.fill);
    PXF_TRY(pxf_lower_window(stage, node, error));
    if (is_signed)
        pxf_lower_signed(stage);
    return pxf_lower_input_alpha(stage, error);
}

/* How far an outline with these half sides extends, `down` rows from its centre. */
static int64_t reach_in_row(outline shape, int64_t half_width, int64_t half_height, int64_t down) {
    if (shape == RECT || down == 0)
        return half_width;
    int64_t reach = 0;
    const int64_t room = half_width * half_width * (half_height * half_height - down * down);
    while (shape == DISK && (reach + 1) * (reach + 1) * half_height * half_height <= room)
        reach++;
    return reach;
}

/* From any pixel, this takes in its whole line and the fill. Further on, the border only repeats those. */
static int32_t useful_reach(int64_t reach, int64_t side, pxf_border border) {
    return (int32_t)pxf_min(reach, side - (border != PXF_BORDER_CONSTANT));
}

static pxf_status lower_extreme(pxf_lowering *stage, const element *shape, int32_t half_width, int32_t half_height,
                                bool greatest, pxf_error *error) {
    pxf_node node = {.kind = PXF_KIND_EXTREME, .spec.extreme = {.window = shape->window, .greatest = greatest}};
    pxf_window *window = &node.spec.extreme.window;
    window->anchor_x = useful_reach(half_width, stage->shape.width, window->border);
    window->anchor_y = useful_reach(half_height, stage->shape.height, window->border);
    window->width = 2 * window->anchor_x + 1;
    window->height = 2 * window->anchor_y + 1;
    for (int32_t down = 0; down <= window->anchor_y; down++)
        node.spec.extreme.reaches[down] =
            (int16_t)pxf_min(reach_in_row(shape->outline, half_width, half_height, down), window->anchor_x);
    return pxf_window_area(window) == 1 ? PXF_OK : pxf_lower_window(stage, node, error);
}

/* Rectangles one after another are one larger rectangle, under every border. */
static pxf_status lower_rectangles(pxf_lowering *stage, const element *shape, bool greatest, pxf_error *error) {
    const pxf_window *window = &shape->window;
    int32_t across = useful_reach((int64_t)shape->iterations * window->anchor_x, stage->shape.width, window->border);
    int32_t down = useful_reach((int64_t)shape->iterations * window->anchor_y, stage->shape.height, window->border);
    for (int32_t left = ((int32_t)pxf_max(across, down) + MAX_REACH - 1) / MAX_REACH; left > 0; left--) {
        const int32_t half_width = across / left, half_height = down / left;
        PXF_TRY(lower_extreme(stage, shape, half_width, half_height, greatest, error));
        across -= half_width;
        down -= half_height;
    }
    return PXF_OK;
}

static pxf_status lower_iterations(pxf_lowering *stage, const element *shape, bool greatest, pxf_error *error) {
    if (shape->outline == RECT || shape->window.width == 1 || shape->window.height == 1)
        return lower_rectangles(stage, &(element){shape->window, RECT, shape->iterations}, greatest, error);
    for (int32_t i = 0; i < shape->iterations; i++)
        PXF_TRY(lower_extreme(stage, shape, shape->window.anchor_x, shape->window.anchor_y, greatest, error));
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
    element shape = {.outline = (outline)args[MORPHOLOGY_SHAPE].number,
                     .iterations = (int32_t)args[MORPHOLOGY_ITERATIONS].number};
    PXF_TRY(pxf_window_centred(&args[MORPHOLOGY_SIZE], &args[MORPHOLOGY_BORDER], &stage->shape, &shape.window, error));
    if (!pxf_keep_colour(stage, shape.window.fill))
        return PXF_OK;
    const bool is_signed = pxf_lower_unsigned(stage, shape.window.fill);
    PXF_TRY(lower_iterations(stage, &shape, steps.dilates_first, error));
    if (steps.goes_back)
        PXF_TRY(lower_iterations(stage, &shape, !steps.dilates_first, error));
    if (is_signed)
        pxf_lower_signed(stage);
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

#define MORPHOLOGY(key, about, result, use)                                                                    \
    {                                                                                                          \
        .info = {.name = #key,                                                                                 \
                 .family = "windows",                                                                          \
                 .summary = (about),                                                                           \
                 .details = result " A NaN under the shape gives a NaN, and -0 is below +0. Alpha is copied.", \
                 .example = (use)},                                                                            \
        .args = {[MORPHOLOGY_SIZE] = PXF_SIZE_ARG,                                                             \
                 [MORPHOLOGY_SHAPE] = {.name = "shape",                                                        \
                                       .accepts = "rect, disk or cross",                                       \
                                       .default_text = "rect",                                                 \
                                       .help = "the whole window, x^2 + y^2 <= floor(size/2)^2 (an ellipse "   \
                                               "for WxH), or the middle row and column",                       \
                                       .kind = PXF_ARG_CHOICE,                                                 \
                                       .choices = outline_names},                                              \
                 [MORPHOLOGY_ITERATIONS] = {.name = "iterations",                                              \
                                            PXF_WHOLE_RANGE(1, 100),                                           \
                                            PXF_DEFAULT(1),                                                    \
                                            .help = "how many times each erosion or dilation is done"},        \
                 [MORPHOLOGY_BORDER] = PXF_BORDER_ARGS},                                                       \
        .takes = 1U << PXF_I16, .effects = PXF_PICKS, .lower = lower_##key                                     \
    }

static const pxf_op ops[] = {
    {.info = {.name = "median",
              .family = "windows",
              .summary = "Remove specks with the window's median",
              .details = "The exact median of each channel, on every type. A NaN in the window gives a NaN, and -0 is "
                         "below +0. Alpha is copied.",
              .example = "median 3"},
     .args = {[MEDIAN_SIZE] = PXF_SIZE_ARG, [MEDIAN_BORDER] = PXF_BORDER_ARGS},
     .takes = 1U << PXF_I16,
     .effects = PXF_PICKS,
     .lower = lower_median},
    MORPHOLOGY(erode, "Shrink what is bright", "The least sample under the shape.", "erode 3"),
    MORPHOLOGY(dilate, "Grow what is bright", "The greatest sample under the shape.", "dilate 5 shape=disk"),
    MORPHOLOGY(open, "Remove bright details", "All the erosions, then as many dilations.", "open 3 iterations=2"),
    MORPHOLOGY(close, "Remove dark details", "All the dilations, then as many erosions.", "close 31"),
    MORPHOLOGY(tophat, "Keep only bright details", "v - open.", "tophat 15 shape=disk"),
    MORPHOLOGY(blackhat, "Keep only dark details, as bright ones", "close - v.", "blackhat 15x3"),
};

const pxf_op_family pxf_rank_ops = {ops, PXF_COUNT(ops)};
