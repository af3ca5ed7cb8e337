/* Stages that turn, shear and bend an image. */
#include <math.h>
#include <string.h>

#include "ops/geometry.h"
#include "ops/window.h"

enum {
    ARG_MAP, /* the angle or the matrix */
    ARG_SIZE,
    ARG_FILTER,
    ARG_BORDER,
    ARG_FILL
};

enum {
    SIZE_FIT,
    SIZE_SAME
};

enum {
    FILTER_LINEAR,
    FILTER_CUBIC,
    FILTER_NEAREST
};

static const char *const size_names[] = {[SIZE_FIT] = "fit", [SIZE_SAME] = "same", NULL};
static const char *const filter_names[] = {
    [FILTER_LINEAR] = "linear", [FILTER_CUBIC] = "cubic", [FILTER_NEAREST] = "nearest", NULL};
static const pxf_warp_filter filters[] = {
    [FILTER_LINEAR] = PXF_WARP_LINEAR, [FILTER_CUBIC] = PXF_WARP_CUBIC, [FILTER_NEAREST] = PXF_WARP_NEAREST};

/* From one picture to another, with pixels' centres at whole numbers. */
typedef struct mapping {
    double m[3][3];
} mapping;

typedef struct canvas {
    int64_t length[2];
} canvas;

static canvas canvas_of(const pxf_shape *shape) {
    return (canvas){{shape->width, shape->height}};
}

/* Gives a warp that has no more than its border, and leaves the pixel in a type that the filter takes. */
static pxf_warp start_warp(pxf_lowering *stage, const pxf_value *filter, pxf_border border) {
    const pxf_warp warp = {.window.border = border, .filter = filters[(int)filter->number]};
    if (warp.filter == PXF_WARP_NEAREST)
        stage->effects = PXF_PICKS;
    else if (pxf_is_storage_type(stage->shape.type))
        pxf_lower_storage(stage, PXF_F32);
    return warp;
}

static pxf_status finish_warp(pxf_lowering *stage, const pxf_warp *warp, canvas result, pxf_error *error) {
    const pxf_type type = stage->shape.type;
    const bool weights = warp->filter != PXF_WARP_NEAREST && pxf_weights_colour(&stage->shape);
    pxf_node node = {.kind = PXF_KIND_WARP, .spec.warp = *warp};
    if (weights) {
        float fill[PXF_MAX_CHANNELS];
        for (int32_t c = 0; c < PXF_MAX_CHANNELS; c++)
            fill[c] = (float)warp->fill[c];
        pxf_premultiply(stage, fill);
        for (int32_t c = 0; c < PXF_MAX_CHANNELS; c++)
            node.spec.warp.fill[c] = fill[c];
    }
    PXF_TRY(pxf_lower_sized(stage, &node, result.length[0], result.length[1], error));
    if (weights && type != PXF_F32 && warp->filter == PXF_WARP_CUBIC)
        pxf_saturate_alpha(stage, type);
    if (weights)
        pxf_unpremultiply(stage, type);
    return PXF_OK;
}

static pxf_status lower_mapping(pxf_lowering *stage, const pxf_value *args, const mapping *to_input, bool is_projective,
                                canvas result, pxf_error *error) {
    pxf_warp warp = start_warp(stage, &args[ARG_FILTER], (pxf_border)args[ARG_BORDER].number);
    warp.is_projective = is_projective;
    memcpy(warp.matrix, to_input->m, sizeof warp.matrix);
    PXF_TRY(pxf_exact_fill(&args[ARG_BORDER], &stage->shape, warp.fill, error));
    return finish_warp(stage, &warp, result, error);
}

static bool fits(const pxf_value *size) {
    return (size->is_choice || !size->given) && size->number == SIZE_FIT;
}

static canvas chosen_canvas(const pxf_value *size, const pxf_shape *input) {
    return size->given && !size->is_choice ? (canvas){{(int64_t)size->number, (int64_t)size->second}}
                                           : canvas_of(input);
}

/* Gives the smallest canvas that holds the whole of every pixel, and the point that belongs in its centre. False if the
 * image reaches the horizon. */
static bool find_bounds(const mapping *forward, const pxf_shape *input, canvas *bounds, double centre[2]) {
    static const double rounding = 1e-6;
    double least[2] = {INFINITY, INFINITY}, most[2] = {-INFINITY, -INFINITY};
    int sides = 0;
    for (int corner = 0; corner < 4; corner++) {
        const double x = (corner % 2 ? (double)input->width : 0) - 0.5;
        const double y = (corner / 2 ? (double)input->height : 0) - 0.5;
        const double divisor = forward->m[2][0] * x + forward->m[2][1] * y + forward->m[2][2];
        sides += (divisor > 0) - (divisor < 0);
        for (int axis = 0; axis < 2; axis++) {
            const double place = (forward->m[axis][0] * x + forward->m[axis][1] * y + forward->m[axis][2]) / divisor;
            least[axis] = fmin(least[axis], place);
            most[axis] = fmax(most[axis], place);
        }
    }
    for (int axis = 0; axis < 2; axis++) {
        /* A side far beyond the limit is refused like any other. */
        bounds->length[axis] = (int64_t)fmax(fmin(ceil(most[axis] - least[axis] - rounding), 2.0 * PXF_MAX_SIDE), 1);
        centre[axis] = (least[axis] + most[axis]) / 2;
    }
    return sides == 4 || sides == -4;
}

/* Makes a mapping to the input start from a canvas that has the point `centre` in its own. */
static void centre_canvas(mapping *to_input, canvas result, const double centre[2]) {
    for (int row = 0; row < 3; row++)
        for (int axis = 0; axis < 2; axis++)
            to_input->m[row][2] += to_input->m[row][axis] * (centre[axis] - ((double)result.length[axis] - 1) / 2);
}

static pxf_status lower_rotate(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    const pxf_shape input = stage->shape;
    const double degrees = fmod(args[ARG_MAP].number, 360), radians = degrees * (M_PI / 180);
    const bool is_square = fmod(degrees, 90) == 0;
    const double cosine = is_square ? round(cos(radians)) : cos(radians);
    const double sine = is_square ? round(sin(radians)) : sin(radians);
    canvas bounds;
    double unused[2];
    find_bounds(&(mapping){{{cosine, -sine, 0}, {sine, cosine, 0}, {0, 0, 1}}}, &input, &bounds, unused);
    const canvas result = fits(&args[ARG_SIZE]) ? bounds : chosen_canvas(&args[ARG_SIZE], &input);
    if (is_square && memcmp(&result, &bounds, sizeof result) == 0) {
        PXF_TRY(pxf_window_fill(&args[ARG_BORDER], &input, (float[PXF_MAX_CHANNELS]){0}, error));
        stage->effects = PXF_PICKS;
        return pxf_lower_turn(stage, sine != 0, sine > 0 || cosine < 0, sine < 0 || cosine < 0, error);
    }
    mapping to_input = {
        {{cosine, sine, ((double)input.width - 1) / 2}, {-sine, cosine, ((double)input.height - 1) / 2}, {0, 0, 1}}};
    centre_canvas(&to_input, result, (double[]){0, 0});
    return lower_mapping(stage, args, &to_input, false, result, error);
}

static mapping mapping_of(const pxf_number_matrix *matrix) {
    mapping given = {{[2] = {0, 0, 1}}};
    memcpy(given.m, matrix->values, (size_t)matrix->rows * sizeof given.m[0]);
    return given;
}

/* False if there is no inverse, or rounding errors would decide it. */
static bool invert(const mapping *forward, mapping *inverse) {
    const double(*m)[3] = forward->m;
    double determinant = 0, magnitude = 0;
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 3; column++) {
            const double plus = m[(row + 1) % 3][(column + 1) % 3] * m[(row + 2) % 3][(column + 2) % 3];
            const double minus = m[(row + 1) % 3][(column + 2) % 3] * m[(row + 2) % 3][(column + 1) % 3];
            inverse->m[column][row] = plus - minus;
            determinant += row == 2 ? m[2][column] * (plus - minus) : 0;
            magnitude += row == 2 ? fabs(m[2][column]) * (fabs(plus) + fabs(minus)) : 0;
        }
    }
    bool exists = fabs(determinant) > magnitude * 1e-14;
    for (int i = 0; i < 9; i++) {
        inverse->m[i / 3][i % 3] /= determinant;
        exists &= fabs(inverse->m[i / 3][i % 3]) < 1e100;
    }
    return exists;
}

static pxf_status check_matrix(const pxf_value *given, bool is_projective, pxf_error *error) {
    const pxf_number_matrix *matrix = &given->matrix;
    if (matrix->columns != 3 || (matrix->rows != 3 && (is_projective || matrix->rows != 2)))
        return pxf_fail_at(error, given->span, "matrix must have %d rows of 3 values, not %d of %d",
                           is_projective ? 3 : 2, matrix->rows, matrix->columns);
    const mapping forward = mapping_of(matrix);
    if (!is_projective && (forward.m[2][0] != 0 || forward.m[2][1] != 0 || forward.m[2][2] != 1))
        return pxf_fail_at(error, given->span, "a third row other than 0 0 1 needs the stage 'perspective'");
    if (!invert(&forward, &(mapping){0}))
        return pxf_fail_at(error, given->span, "the matrix has no inverse: it flattens the image to a line or a point");
    return PXF_OK;
}

static pxf_status check_affine(const pxf_value *args, pxf_error *error) {
    return check_matrix(&args[ARG_MAP], false, error);
}

static pxf_status check_perspective(const pxf_value *args, pxf_error *error) {
    return check_matrix(&args[ARG_MAP], true, error);
}

static pxf_status lower_matrix(pxf_lowering *stage, const pxf_value *args, bool is_projective, pxf_error *error) {
    const mapping forward = mapping_of(&args[ARG_MAP].matrix);
    mapping to_input;
    invert(&forward, &to_input);
    canvas result = chosen_canvas(&args[ARG_SIZE], &stage->shape);
    if (fits(&args[ARG_SIZE])) {
        double centre[2];
        if (!find_bounds(&forward, &stage->shape, &result, centre))
            return pxf_fail_at(error, args[ARG_SIZE].span,
                               "the image reaches the horizon, so no canvas holds it all; give size=WxH");
        centre_canvas(&to_input, result, centre);
    }
    return lower_mapping(stage, args, &to_input, is_projective, result, error);
}

static pxf_status lower_affine(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    return lower_matrix(stage, args, false, error);
}

static pxf_status lower_perspective(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    stage->lineage.changes.warping |= PXF_BENDS;
    return lower_matrix(stage, args, true, error);
}

static pxf_status lower_deskew(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    pxf_warp warp = start_warp(stage, &args[1], PXF_BORDER_CONSTANT);
    warp.skew_limit = args[0].number;
    for (int i = 0; i < 3; i++)
        warp.matrix[i][i] = 1;
    stage->lineage.changes.warping |= PXF_LEVELS_LINES;
    PXF_TRY(finish_warp(stage, &warp, canvas_of(&stage->shape), error));
    if (!stage->lineage.changes.meaning.bilevel || stage->shape.type != PXF_U8)
        return PXF_OK;
    stage->effects |= PXF_KEEPS_BILEVEL;
    for (int32_t c = 0; c < stage->shape.channels; c++)
        stage->pixel[c] = pxf_emit_unary(&stage->code, PXF_OP_ABOVE, PXF_U8, stage->pixel[c], INT8_MAX);
    return PXF_OK;
}

#define FILTER_ARG                                                                                               \
    {                                                                                                            \
        .name = "filter", .accepts = "linear, cubic or nearest", .default_text = "linear",                       \
        .help = "how the pixels around a position are weighted", .kind = PXF_ARG_CHOICE, .choices = filter_names \
    }

#define WARP_ARGS(size, size_text)                                                            \
    {.name = "size",                                                                          \
     .accepts = "N or WxH, whole numbers from 1 to 2^30, or fit or same",                     \
     .default_text = (size_text),                                                             \
     .help = "the result's; fit holds the whole image, and same is the input's",              \
     .kind = PXF_ARG_PAIR,                                                                    \
     .low = 1,                                                                                \
     .high = PXF_MAX_SIDE,                                                                    \
     .step = 1,                                                                               \
     .default_number = (size),                                                                \
     .choices = size_names},                                                                  \
        FILTER_ARG, {PXF_BORDER_FIELDS("constant"), .default_number = PXF_BORDER_CONSTANT}, { \
        PXF_FILL_ARG, .needs_choice = "constant"                                              \
    }

#define MATRIX_ARG(values)                                                                                     \
    {                                                                                                          \
        .name = "matrix", .accepts = (values), .help = "from a place in the input to its place in the result", \
        .positional = true, .kind = PXF_ARG_MATRIX, PXF_UNBOUNDED                                              \
    }

static const pxf_op ops[] = {
    {.info = {.name = "rotate",
              .family = "geometry",
              .summary = "Turn by any angle",
              .details = "Turns clockwise about the centre, which stays in the centre. A multiple of 90 moves the "
                         "pixels exactly, unless size= cuts the image or adds to it. Any other turn is computed as by "
                         "affine.",
              .example = "rotate 7"},
     .args = {{.name = "degrees", PXF_ANY_NUMBER, .help = "the angle", .positional = true, .is_cyclic = true},
              WARP_ARGS(SIZE_FIT, "fit")},
     .takes = PXF_TAKES_ALL,
     .effects = PXF_BLURS,
     .missing = PXF_MISSING_RESAMPLED,
     .lower = lower_rotate},
    {.info = {.name = "affine",
              .family = "geometry",
              .summary = "Scale, shear, turn and shift by a matrix",
              .details =
                  "[a b c; d e f] takes (x, y) to (a x + b y + c, d x + e y + f), with pixels' centres at whole "
                  "numbers, as in OpenCV's warpAffine. size=fit shifts the result so that it is all in view. "
                  "Pixels at the edge blend with the border. cubic has a = -0.5, as in resize, and both it and "
                  "linear weight colour by alpha. No filter widens, so resize first to shrink by more than half.",
              .example = "affine [1 0.25 -2; 0 1 0]"},
     .args = {MATRIX_ARG("2 rows of 3 numbers in brackets, or @file"), WARP_ARGS(SIZE_SAME, "same")},
     .check = check_affine,
     .takes = PXF_TAKES_ALL,
     .effects = PXF_BLURS,
     .missing = PXF_MISSING_RESAMPLED,
     .lower = lower_affine},
    {.info = {.name = "perspective",
              .family = "geometry",
              .summary = "Change the point of view by a homography",
              .details = "As affine, with x and y divided by the third row's g x + h y + i, as in OpenCV's "
                         "warpPerspective.",
              .example = "perspective [1 0.1 0; 0 1.2 0; 0 0.002 1]"},
     .args = {MATRIX_ARG("3 rows of 3 numbers in brackets, or @file"), WARP_ARGS(SIZE_SAME, "same")},
     .check = check_perspective,
     .takes = PXF_TAKES_ALL,
     .effects = PXF_BLURS,
     .missing = PXF_MISSING_RESAMPLED,
     .lower = lower_perspective},
    {.info = {.name = "deskew",
              .family = "geometry",
              .summary = "Turn lines of text level",
              .details =
                  "Finds the angle of a page's lines to 0.2 degrees, and turns the page back about its centre, at "
                  "the same size. The corners get the paper's colour, which is each channel's median. Reports the "
                  "angle as 'skew', in degrees clockwise. A page without lines, or with more skew than the limit, "
                  "stays as it is and reports 0. A bilevel image stays bilevel.",
              .example = "deskew"},
     .args = {{.name = "limit",
               PXF_ABOVE_ZERO(45),
               PXF_DEFAULT(15),
               .help = "the greatest skew to correct, in degrees",
               .positional = true},
              FILTER_ARG},
     .reports = "skew",
     .effects = PXF_BLURS,
     .lower = lower_deskew},
};

const pxf_op_family pxf_warp_ops = {ops, PXF_COUNT(ops)};
