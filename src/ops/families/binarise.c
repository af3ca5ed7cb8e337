/* Stages whose result is black or white. */
#include <math.h>

#include "ops/missing.h"
#include "ops/window.h"

enum {
    ADAPTIVE_SIZE,
    ADAPTIVE_C,
    ADAPTIVE_BORDER
};

enum {
    SAUVOLA_SIZE,
    SAUVOLA_K,
    SAUVOLA_R,
    SAUVOLA_BORDER
};

enum {
    CANNY_LO,
    CANNY_HI
};

pxf_status pxf_lower_flatten_to_gray(pxf_lowering *stage, pxf_error *error) {
    PXF_TRY(pxf_lower_flatten(stage, pxf_type_max(stage->shape.type), error));
    const bool is_rgb = stage->shape.channels == 3 && !stage->lineage.changes.meaning.bands;
    return is_rgb ? pxf_lower_gray(stage, error) : PXF_OK;
}

/* A sample is above `level` exactly if it is above the greatest sample that is not. */
static float round_down(double level, pxf_type type) {
    if (type != PXF_F32)
        return (float)fmin(fmax(floor(level), -1), pxf_type_max(type));
    const float nearest = (float)level;
    return nearest > level ? nextafterf(nearest, -INFINITY) : nearest;
}

static void keep_above(pxf_lowering *stage, double exact_level) {
    const float level = round_down(exact_level, stage->shape.type);
    for (int32_t c = 0; c < stage->shape.channels; c++)
        stage->pixel[c] = pxf_emit_unary(&stage->code, PXF_OP_ABOVE, PXF_U8, stage->pixel[c], level);
    stage->shape.type = PXF_U8;
}

static pxf_status lower_threshold(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    PXF_TRY(pxf_lower_flatten_to_gray(stage, error));
    keep_above(stage, args[0].number);
    return PXF_OK;
}

/* The sums that the local levels take, of a window's valid samples to these powers. */
enum {
    COUNT,
    SAMPLES,
    SQUARES
};

/* Gives the pixel its channels once for each of so many `powers`, as f32. All may be divided by the window's area. */
static pxf_status sum_valid(pxf_lowering *stage, pxf_window window, int32_t powers, pxf_error *error) {
    const int32_t channels = stage->shape.channels, gray = stage->graph->node_count - 1;
    const bool fits_u16 = stage->shape.type == PXF_U8 || (stage->shape.type == PXF_U16 && powers <= SQUARES);
    pxf_emitter *code = &stage->code;
    PXF_TRY(pxf_check_mask_room(channels, (powers - 1) * channels, error));
    for (int32_t c = 0; c < channels; c++) {
        const int32_t sample = pxf_emit_decoded(code, gray, c);
        const float fill = window.fill[c];
        int32_t term = pxf_emit_constant(code, 1);
        for (int32_t power = 0; power < powers; power++) {
            stage->pixel[power * channels + c] = pxf_emit_if_nan(code, sample, pxf_emit_constant(code, 0), term);
            window.fill[power * channels + c] = power == COUNT ? 1 : fill * window.fill[(power - 1) * channels + c];
            term = power == COUNT ? sample : pxf_emit_binary(code, PXF_OP_MULTIPLY, term, sample);
        }
    }
    stage->shape.channels *= powers;
    stage->shape.type = PXF_F32;
    if (!fits_u16 || pxf_window_area(&window) == 1)
        return pxf_lower_float_mean(stage, &window, error);
    pxf_lower_storage(stage, PXF_U16);
    window.shape = stage->shape;
    pxf_node sums = {.kind = PXF_KIND_SUMS, .shape = stage->shape, .spec.sums = {window, PXF_FLOAT_MEAN, .inverse = 1}};
    sums.shape.type = PXF_F32;
    return pxf_lower_node(stage, &sums, error);
}

/* Emits a number that is above 0 where the sample is above its level. */
typedef int32_t excess_code(pxf_emitter *code, int32_t sample, const int32_t *sums, const float *terms);

static pxf_status binarise_valid(pxf_lowering *stage, const pxf_window *window, int32_t powers, excess_code *excess,
                                 const float *terms, pxf_error *error) {
    PXF_TRY(pxf_lower_decoded(stage, pxf_expose_missing(stage), error));
    const int32_t channels = stage->shape.channels, gray = stage->graph->node_count - 1;
    PXF_TRY(sum_valid(stage, *window, powers, error));
    for (int32_t c = 0; c < channels; c++) {
        int32_t sums[SQUARES + 1] = {0};
        for (int32_t power = 0; power < powers; power++)
            sums[power] = stage->pixel[power * channels + c];
        stage->pixel[c] = excess(&stage->code, pxf_emit_decoded(&stage->code, gray, c), sums, terms);
    }
    stage->shape.channels = channels;
    keep_above(stage, 0);
    return pxf_keep_missing(stage, gray, error);
}

/* Nothing is divided, so a tie between whole numbers stays one. */
static int32_t emit_over_mean(pxf_emitter *code, int32_t sample, const int32_t *sums, const float *margin) {
    const int32_t margins = pxf_emit_with_constant(code, PXF_OP_MULTIPLY, sums[COUNT], *margin);
    return pxf_emit_binary(code, PXF_OP_SUBTRACT, pxf_emit_fma(code, sums[COUNT], sample, margins), sums[SAMPLES]);
}

/* The terms are pxf_sums' base and slope. */
static int32_t emit_over_spread(pxf_emitter *code, int32_t sample, const int32_t *sums, const float *terms) {
    const int32_t mean = pxf_emit_binary(code, PXF_OP_DIVIDE, sums[SAMPLES], sums[COUNT]);
    const int32_t minus_mean = pxf_emit_with_constant(code, PXF_OP_MULTIPLY, mean, -1);
    const int32_t variance =
        pxf_emit_fma(code, minus_mean, mean, pxf_emit_binary(code, PXF_OP_DIVIDE, sums[SQUARES], sums[COUNT]));
    const int32_t deviation =
        pxf_emit_unary(code, PXF_OP_POWER, PXF_F32, pxf_emit_with_constant(code, PXF_OP_MAXIMUM, variance, 0), 0.5f);
    const int32_t slope = pxf_emit_constant(code, terms[1]);
    return pxf_emit_fma(code, minus_mean, pxf_emit_fma(code, deviation, slope, pxf_emit_constant(code, terms[0])),
                        sample);
}

/* The floor of -count * margin. A margin that is the double nearest to some k / count stands for that fraction, so 0.2
 * is a fifth and not a little more. */
static int64_t sum_limit(double margin, int32_t count, double max) {
    margin = fmin(fmax(margin, -max), max);
    const double nearest = round(margin * count);
    return -(int64_t)nearest - (margin > nearest / count);
}

static pxf_status lower_float_adaptive(pxf_lowering *stage, const pxf_window *window, double margin, pxf_error *error) {
    const int32_t gray = stage->graph->node_count; /* the node that the filter will read */
    PXF_TRY(pxf_lower_float_mean(stage, window, error));
    for (int32_t c = 0; c < stage->shape.channels; c++) {
        const int32_t value =
            pxf_window_area(window) == 1 ? stage->pixel[c] : pxf_emit_read(&stage->code, gray, c, PXF_F32);
        stage->pixel[c] = pxf_emit_binary(&stage->code, PXF_OP_SUBTRACT, value, stage->pixel[c]);
    }
    keep_above(stage, -margin);
    return PXF_OK;
}

static pxf_status lower_adaptive(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    PXF_TRY(pxf_lower_decode(stage, error));
    const pxf_type type = stage->shape.type;
    const double max = pxf_type_max(type), margin = args[ADAPTIVE_C].given ? args[ADAPTIVE_C].number : 5 * max / 255;
    pxf_sums sums = {.statistic = PXF_ABOVE_MEAN};
    PXF_TRY(pxf_lower_flatten_to_gray(stage, error));
    PXF_TRY(pxf_window_centred(&args[ADAPTIVE_SIZE], &args[ADAPTIVE_BORDER], &stage->shape, &sums.window, error));
    if (pxf_is_masked(stage))
        return binarise_valid(stage, &sums.window, SAMPLES + 1, emit_over_mean, &(float){(float)margin}, error);
    if (type == PXF_F32)
        return lower_float_adaptive(stage, &sums.window, margin, error);
    if (pxf_window_area(&sums.window) == 1) {
        keep_above(stage, margin > 0 ? -1 : max);
        return PXF_OK;
    }
    sums.limit = sum_limit(margin, pxf_window_area(&sums.window), max);
    return pxf_lower_window(stage, (pxf_node){.kind = PXF_KIND_SUMS, .spec.sums = sums}, error);
}

/* One pixel has no deviation, so v > v * (1 - k), which is k * v > 0. */
static void lower_lone_sauvola(pxf_lowering *stage, double k) {
    const float sign = (float)((k > 0) - (k < 0));
    for (int32_t c = 0; c < stage->shape.channels; c++)
        stage->pixel[c] = pxf_emit_with_constant(
            &stage->code, PXF_OP_MULTIPLY, pxf_emit_widen(&stage->code, stage->pixel[c], stage->shape.type), sign);
    stage->shape.type = PXF_F32;
    keep_above(stage, 0);
}

static pxf_status lower_sauvola(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    PXF_TRY(pxf_lower_decode(stage, error));
    const double k = args[SAUVOLA_K].number;
    const double r = args[SAUVOLA_R].given ? args[SAUVOLA_R].number : pxf_type_max(stage->shape.type) / 2.0;
    pxf_sums sums = {.statistic = PXF_ABOVE_SPREAD, .base = (float)(1 - k), .slope = (float)(k / r)};
    PXF_TRY(pxf_lower_flatten_to_gray(stage, error));
    PXF_TRY(pxf_window_centred(&args[SAUVOLA_SIZE], &args[SAUVOLA_BORDER], &stage->shape, &sums.window, error));
    if (pxf_is_masked(stage)) {
        /* The variance is a small difference of the sums, which this has added in double. */
        stage->tolerance_share = 1e-4;
        return binarise_valid(stage, &sums.window, SQUARES + 1, emit_over_spread, (float[]){sums.base, sums.slope},
                              error);
    }
    if (pxf_window_area(&sums.window) > 1)
        return pxf_lower_window(stage, (pxf_node){.kind = PXF_KIND_SUMS, .spec.sums = sums}, error);
    lower_lone_sauvola(stage, k);
    return PXF_OK;
}

static pxf_status check_canny(const pxf_value *args, pxf_error *error) {
    const pxf_value *low = &args[CANNY_LO], *high = &args[CANNY_HI];
    /* A share of white and a level can be compared only once the image is known. */
    if (low->number <= high->number || low->is_percent != high->is_percent)
        return PXF_OK;
    return pxf_fail_at(error, high->span, "hi (%s) must not be below lo (%s)", pxf_number_format(high->number).chars,
                       pxf_number_format(low->number).chars);
}

static pxf_status lower_canny(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    const double low = args[CANNY_LO].number, high = args[CANNY_HI].number;
    const int32_t reach = PXF_THINNING_REACH, side = 2 * reach + 1;
    PXF_TRY(pxf_lower_decode(stage, error));
    PXF_TRY(pxf_lower_flatten_to_gray(stage, error));
    /* A NaN is above no level, and no gradient is steeper than it, so the rim of a hole is no edge. */
    if (pxf_is_masked(stage)) {
        pxf_expose_missing(stage);
        PXF_TRY(pxf_lower_decoded(stage, PXF_F32, error));
    }
    const int32_t gray = stage->graph->node_count - 1;
    pxf_node peaks = {.kind = PXF_KIND_THINNING,
                      .shape = stage->shape,
                      .spec.thinning = {{stage->shape, side, side, reach, reach, .border = PXF_BORDER_NEAREST},
                                        round_down(low * low, PXF_F32),
                                        round_down(high * high, PXF_F32)}};
    peaks.shape.type = PXF_U8;
    PXF_TRY(pxf_lower_node(stage, &peaks, error));
    pxf_node hysteresis = {.kind = PXF_KIND_COMPONENTS,
                           .shape = stage->shape,
                           .spec.components.rule = {.diagonal = true, .weight = PXF_WEIGH_SEEDS, .least = 1}};
    PXF_TRY(pxf_lower_node(stage, &hysteresis, error));
    return pxf_is_masked(stage) ? pxf_keep_missing(stage, gray, error) : PXF_OK;
}

#define CANNY_LEVEL(key, about)                                                                              \
    {                                                                                                        \
        .name = (key), .accepts = "a number from 0 to 1e+18, or a share of white such as 50%", .high = 1e18, \
        .is_level = true, .help = (about), .positional = true                                                \
    }

static const pxf_op ops[] = {
    {.info =
         {.name = "threshold",
          .family = "binarise",
          .summary = "White above a level, black elsewhere",
          .details =
              "255 where v > T and 0 elsewhere, as u8. Alpha is flattened on white first, and RGB goes "
              "through gray; any other channels, and the bands of a measurement, are taken one by one. A NaN gives 0.",
          .example = "threshold 127"},
     .args = {{.name = "t", .help = "the level, in the input's own units", .positional = true, PXF_ANY_LEVEL}},
     .ignores_size = true,
     .effects = PXF_BINARISES,
     .missing = PXF_MISSING_BY_SAMPLE,
     .lower = lower_threshold},
    {.info =
         {.name = "adaptive",
          .family = "binarise",
          .summary = "White above the local mean, less a margin",
          .details =
              "255 where v > the window's mean - C and 0 elsewhere, as u8. On integers the comparison is exact, and "
              "the time hardly depends on SIZE. Alpha and RGB are treated as by threshold, before the border applies.",
          .example = "adaptive 31 10"},
     .args = {[ADAPTIVE_SIZE] = PXF_SIZE_ARG,
              [ADAPTIVE_C] = {.name = "c",
                              .default_text = "5*max/255",
                              .help = "how far below the mean a sample is still white, in the input's own units",
                              .positional = true,
                              PXF_ANY_LEVEL},
              [ADAPTIVE_BORDER] = PXF_BORDER_ARGS},
     .effects = PXF_BINARISES | PXF_AVERAGES,
     .missing = PXF_MISSING_BY_LOWERING,
     .lower = lower_adaptive},
    {.info = {.name = "sauvola",
              .family = "binarise",
              .summary = "White above Sauvola's local level, for text",
              .details = "255 where v > mean * (1 + k * (deviation/r - 1)) and 0 elsewhere, as u8, with the window's "
                         "mean and population deviation. On integers the time hardly depends on SIZE. Alpha and RGB "
                         "are treated as by threshold, before the border applies.",
              .example = "sauvola 31"},
     .args = {[SAUVOLA_SIZE] = PXF_SIZE_ARG,
              [SAUVOLA_K] = {.name = "k",
                             PXF_RANGE(-10, 10),
                             PXF_DEFAULT(0.2),
                             .help = "how far the level drops below the mean where the image is flat, as a share"},
              [SAUVOLA_R] = {.name = "r",
                             PXF_RANGE(1e-30, 1e30),
                             .default_text = "max/2",
                             .help = "the deviation at which the level is the mean, in the input's own units"},
              [SAUVOLA_BORDER] = PXF_BORDER_ARGS},
     .effects = PXF_BINARISES | PXF_AVERAGES,
     .missing = PXF_MISSING_BY_LOWERING,
     .lower = lower_sauvola},
    {.info = {.name = "canny",
              .family = "binarise",
              .summary = "Thin white lines along edges",
              .details = "255 where the Euclidean magnitude of Sobel's gradient peaks across an edge and is above LO, "
                         "if such pixels lead from there to one above HI, and 0 elsewhere, as u8: OpenCV's Canny with "
                         "L2gradient. A sharp step of 1 has the magnitude 4. It does not blur, so put gaussian first. "
                         "Alpha and RGB are treated as by threshold, and a volume goes slice by slice.",
              .example = "gaussian 1.4 | canny 40 100"},
     .args = {[CANNY_LO] = CANNY_LEVEL("lo", "the magnitude above which an edge goes on, in the input's own units"),
              [CANNY_HI] = CANNY_LEVEL("hi", "the magnitude above which one starts; at least LO")},
     .check = check_canny,
     .effects = PXF_BINARISES | PXF_AVERAGES,
     .missing = PXF_MISSING_BY_LOWERING,
     .lower = lower_canny},
};

const pxf_op_family pxf_binarise_ops = {ops, PXF_COUNT(ops)};
