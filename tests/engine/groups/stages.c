/* Each stage alone: over the formats ("stages"), and the filters over their lengths ("taps"). "sample" is a case for
 * each kind of kernel, few enough to run under a simulator or a GPU's sanitizer. */
#include "engine/trial.h"
#include "weights.h"

enum {
    NONE = REF_NO_ALPHA,
    /* Primes, so that the samples fall on every type and format. */
    SLOW_STAGE_PERIOD = 13,
    SLOW_TAPS_PERIOD = 17,
    LOOSE_PERIOD = 5
};

static const ref_type types[] = {REF_U8, REF_U16, REF_F32};

static void add_stage(ref_format format, const char *stage) {
    const test_case model = {run_trials, format, .any_layout = case_next_is_every(LOOSE_PERIOD),
                             .on_slow = case_next_is_every(SLOW_STAGE_PERIOD)};
    case_add(model, "%s", stage);
}

/* `stage` may have two %g in it, which become these shares of the type's max. */
static void add_scaled(ref_format format, const char *stage, double first, double second) {
    text scaled = {0};
    text_append(&scaled, stage, first * ref_max(format.type), second * ref_max(format.type));
    add_stage(format, scaled.chars);
    free(scaled.chars);
}

/* Stages that take any format. Each meets one channel and one other format of the list, in turn. */
static void list_any_format(ref_type type, int *turn) {
    static const struct {
        const char *text;
        double first, second;
    } stages[] = {
        {"gamma 0.4", 0, 0},
        {"gamma 2.2", 0, 0},
        {"gamma 100", 0, 0},
        {"gamma 0.01", 0, 0},
        {"invert", 0, 0},
        {"levels %g %g", 0.2, 0.8},
        {"levels %g %g", -0.37, 1.9},
        {"levels %g %g", 0.5, 0.51},
        {"clamp %g %g", 0.2, 0.8},
        {"clamp %g %g", -1, 0.331},
        {"threshold %g", 0.4, 0},
        {"threshold %g", 0.777, 0},
        {"convert u8", 0, 0},
        {"convert u16", 0, 0},
        {"convert f32", 0, 0},
        {"cast u8", 0, 0},
        {"cast u16", 0, 0},
        {"cast f32", 0, 0},
        {"gaussian 0.3", 0, 0},
        {"gaussian 0.66", 0, 0},
        {"gaussian 3x0.5", 0, 0},
        {"gaussian 5 radius=2", 0, 0},
        {"correlate row=[1 2 1] column=[-1 0 1] offset=%g", 0.5, 0},
        {"convolve row=[1 3] column=[4 -1 2 3] divide=32", 0, 0},
        {"correlate row=[-1 3 -1]", 0, 0},
        {"convolve column=[1000000 -2000001 1000002]", 0, 0},
    };
    static const int others[][2] = {{3, NONE}, {4, 3}, {2, 0}, {5, 2}, {2, 1}, {4, NONE}, {4, 0}, {16, 9}, {7, NONE}};
    for (int s = 0; s < COUNT(stages); s++) {
        const int *other = others[(*turn)++ % COUNT(others)];
        add_scaled((ref_format){type, 1, NONE}, stages[s].text, stages[s].first, stages[s].second);
        add_scaled((ref_format){type, other[0], other[1]}, stages[s].text, stages[s].first, stages[s].second);
    }
}

static void list_colour_stages(ref_type type) {
    static const struct {
        const char *text;
        int channels, alpha;
    } stages[] = {
        {"gray", 3, NONE},
        {"gray", 4, 3},
        {"gray", 4, 0},
        {"gray", 4, 1},
        {"gray", 2, 1},
        {"rgb", 1, NONE},
        {"rgb", 2, 1},
        {"rgb", 2, 0},
        {"rgb", 3, NONE},
        {"flatten", 4, 3},
        {"flatten %g", 2, 0},
        {"flatten %g", 6, 2},
        {"flatten", 3, NONE},
        {"threshold %g", 3, NONE},
        {"threshold %g", 4, 3},
        {"channel 1", 3, NONE},
        {"channel 2 1 0", 3, NONE},
        {"channel 3", 4, 3},
        {"channel 3 0 1 2", 4, 3},
        {"channel 0 0 2", 4, 1},
        {"channel 63 0 31", 64, 0},
        {"channel 0 0 0 0 0", 1, NONE},
        {"gaussian 2", 4, 3},
        {"gaussian 1", 2, 1},
        {"gaussian 4", 4, 0},
    };
    for (int s = 0; s < COUNT(stages); s++)
        add_scaled((ref_format){type, stages[s].channels, stages[s].alpha}, stages[s].text, 0.6, 0);
}

static void list_channel_counts(ref_type type) {
    static const int counts[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 33, 64};
    for (int i = 0; i < COUNT(counts); i++) {
        rng random = case_next_random();
        add_stage((ref_format){type, counts[i], NONE}, "gaussian 2");
        if (counts[i] > 4 && i % 3 == (int)type) {
            add_stage((ref_format){type, counts[i], rng_between(&random, 0, counts[i] - 1)}, "gaussian 0.9");
            add_stage((ref_format){type, counts[i], rng_between(&random, 0, counts[i] - 1)}, "gamma 0.7");
        }
    }
}

void list_stages(void) {
    int turn = 0;
    for (int t = 0; t < COUNT(types); t++) {
        list_any_format(types[t], &turn);
        list_colour_stages(types[t]);
        list_channel_counts(types[t]);
    }
}

static void add_filter(ref_format format, const char *stage) {
    const test_case model = {run_trials, format, .any_layout = case_next_is_every(3),
                             .on_slow = case_next_is_every(SLOW_TAPS_PERIOD)};
    case_add(model, "%s", stage);
}

static void add_gaussian(ref_format format, int taps) {
    text stage = {0};
    text_append(&stage, "gaussian %.4g radius=%d", taps / 6.0, taps / 2);
    add_filter(format, stage.chars);
    free(stage.chars);
}

static void add_listed(ref_format format, int kind, int row_taps, int column_taps) {
    rng random = case_next_random();
    text stage = {0};
    append_filter(&stage, (weight_kind)(kind % WEIGHT_KIND_COUNT), row_taps, column_taps, format.type, &random);
    add_filter(format, stage.chars);
    free(stage.chars);
}

/* The lengths lie on both sides of those at which a back end changes its kernel. */
void list_taps(void) {
    static const int fixed_lengths[] = {1,  2,  3,  4,  5,  7,  8,  9,  11,  15,  16,  17,  18,  19,  31, 33,
                                        35, 48, 49, 50, 51, 81, 82, 83, 113, 114, 115, 177, 178, 179, 301};
    static const int float_lengths[] = {1, 2, 3, 6, 9, 17, 33, 64, 65, 66, 67, 129, 130, 131, 133, 301};
    static const int channel_counts[] = {3, 1, 4, 1, 2};
    static const int lopsided[][2] = {{1001, 0}, {0, 1000}, {200, 3}, {2, 200}, {51, 13}, {12, 67}};
    for (int t = 0; t < COUNT(types); t++) {
        const bool is_fixed = types[t] == REF_U8;
        for (int i = 0; i < (is_fixed ? COUNT(fixed_lengths) : COUNT(float_lengths)); i++) {
            const int taps = is_fixed ? fixed_lengths[i] : float_lengths[i];
            const ref_format format = {types[t], channel_counts[(i + t) % COUNT(channel_counts)], NONE};
            if (taps % 2)
                add_gaussian((ref_format){types[t], 1, NONE}, taps);
            if (taps % 2 && is_fixed)
                add_gaussian((ref_format){types[t], 3, NONE}, taps);
            add_listed(format, i + t, taps, taps);
        }
        for (int i = 0; i < COUNT(lopsided); i++)
            add_listed((ref_format){types[t], 1 + i % 3, NONE}, i + t, lopsided[i][0], lopsided[i][1]);
        add_filter((ref_format){types[t], 1, NONE}, "gaussian 500");
        add_gaussian((ref_format){types[t], 4, 3}, 135);
    }
}

void list_sample(void) {
    static const struct {
        ref_format format;
        const char *pipeline;
        bool any_layout;
    } rows[] = {
        {{REF_U8, 1, NONE}, "gamma 0.4", false},
        {{REF_U8, 3, NONE}, "threshold 127", true},
        {{REF_U16, 4, 3}, "flatten", false},
        {{REF_U8, 1, NONE}, "gaussian 2", false},
        {{REF_U8, 3, NONE}, "gaussian 1", true},
        {{REF_U8, 3, NONE}, "gray | gamma 0.4 | gaussian 2 | threshold 190", false},
        {{REF_F32, 1, NONE}, "gaussian 1", false},
        {{REF_U16, 2, 1}, "gaussian 0.6", false},
        {{REF_U16, 1, NONE}, "correlate row=[9000 -17999 9000] column=[1 1] divide=2", false},
        {{REF_U8, 1, NONE}, "gaussian 40x0.3", false},
        {{REF_U8, 1, NONE}, "correlate [0 -1 0; -1 5 -1; 0 -1 0]", false},
        {{REF_F32, 1, NONE}, "sobel", false},
        {{REF_U16, 1, NONE}, "correlate [1000000 -2000001; 1000002 0]", false},
        {{REF_U8, 1, NONE}, "median 3", false},
        {{REF_U8, 3, NONE}, "median 5", false},
        {{REF_U8, 1, NONE}, "erode 9x5", false},
        {{REF_U8, 1, NONE}, "dilate 5 shape=disk", false},
        {{REF_U8, 1, NONE}, "erode 51", false},
        {{REF_U8, 1, NONE}, "box 51", false},
        {{REF_U8, 1, NONE}, "correlate [1 2 3 4 5; 4 1 1 2 0] divide=23", false},
        {{REF_U16, 1, NONE}, "sauvola 301", false},
        {{REF_F32, 1, NONE}, "sauvola 15", false},
        {{REF_U16, 1, NONE}, "median 11", true},
        {{REF_U16, 1, NONE}, "erode 49x9 shape=disk", true},
        {{REF_U16, 63, NONE}, "correlate [1 2 3; 4 5 7] divide=22", false},
        {{REF_F32, 1, NONE}, "sauvola 3x77", false},
        {{REF_U8, 1, NONE}, "otsu", true},
        {{REF_U8, 1, NONE}, "equalize", false},
        {{REF_F32, 1, NONE}, "stretch", false},
        {{REF_U8, 1, NONE}, "threshold 140 | despeckle 5", true},
        {{REF_U16, 3, NONE}, "resize 70x19", true},
        {{REF_U8, 1, NONE}, "rotate 90", true},
        {{REF_U8, 3, NONE}, "rotate 7 size=same", true},
    };
    for (int i = 0; i < COUNT(rows); i++)
        case_add((test_case){run_trials, rows[i].format, .any_layout = rows[i].any_layout, .on_slow = true,
                             .structured = true},
                 "%s", rows[i].pipeline);
}
