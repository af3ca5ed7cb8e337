/* Pipelines of several stages, which is where fusing can go wrong. */
#include "engine/options.h"
#include "engine/trial.h"
#include "weights.h"

enum {
    SLOW_PERIOD = 30,
    MAX_DEPTH = 2
};

static const ref_type types[] = {REF_U8, REF_U8, REF_U16, REF_F32};

static ref_format draw_format(rng *random) {
    static const int usual[] = {1, 1, 2, 3, 3, 4, 4};
    ref_format format = {.type = RNG_PICK(random, types), .alpha = REF_NO_ALPHA};
    format.channels = rng_one_in(random, 6) ? rng_between(random, 5, 16) : RNG_PICK(random, usual);
    if (format.channels > 1 && rng_one_in(random, format.channels == 3 ? 6 : 2))
        format.alpha = rng_one_in(random, 2) ? format.channels - 1 : rng_between(random, 0, format.channels - 1);
    return format;
}

static int colour_count(ref_format format) {
    return format.channels - (format.alpha != REF_NO_ALPHA);
}

static int draw_taps(rng *random) {
    return rng_between(random, 1, rng_one_in(random, 6) ? 70 : 9);
}

static void append_window(text *stage, ref_type type, rng *random) {
    if (rng_one_in(random, 2)) {
        text_append(stage, "gaussian %g", rng_between(random, 2, rng_one_in(random, 5) ? 120 : 30) / 10.0);
        if (rng_one_in(random, 5))
            text_append(stage, "x%g", rng_between(random, 2, 40) / 10.0);
        return;
    }
    const int row_taps = rng_one_in(random, 5) ? 0 : draw_taps(random);
    const int column_taps = row_taps && rng_one_in(random, 5) ? 0 : draw_taps(random);
    const int last_kind = rng_one_in(random, 3) ? WEIGHTS_CANCELLING : WEIGHTS_SYMMETRIC;
    append_filter(stage, (weight_kind)rng_between(random, 0, last_kind), row_taps, column_taps, type, random);
}

static int draw_side(int usual_radius, rng *random) {
    return 2 * rng_between(random, 0, rng_one_in(random, 6) ? 8 * usual_radius : usual_radius) + 1;
}

static void append_size(text *stage, const char *name, int usual_radius, rng *random) {
    text_append(stage, "%s %d", name, draw_side(usual_radius, random));
    if (rng_one_in(random, 4))
        text_append(stage, "x%d", draw_side(usual_radius, random));
}

static void append_morphology(text *stage, rng *random) {
    static const char *const names[] = {"erode", "dilate", "open", "close", "tophat", "blackhat"};
    static const char *const shapes[] = {"", "", " shape=rect", " shape=disk", " shape=disk", " shape=cross"};
    append_size(stage, RNG_PICK(random, names), 4, random);
    text_append(stage, "%s", RNG_PICK(random, shapes));
    if (rng_one_in(random, 5))
        text_append(stage, " iterations=%d", rng_between(random, 2, 3));
}

/* The windows that are not separable filters. */
static void append_other_window(text *stage, ref_type type, rng *random) {
    static const char *const sobels[] = {"sobel", "sobel", "sobel axis=x", "sobel axis=y"};
    const int width = rng_between(random, 2, rng_one_in(random, 6) ? 20 : 5), height = rng_between(random, 2, 7);
    switch (rng_between(random, 0, 8)) {
    case 0:
    case 1:
        append_matrix(stage, (matrix_kind)rng_between(random, 0, MATRIX_KIND_COUNT - 1), width, height, type, random);
        break;
    case 2:
        text_append(stage, "%s", RNG_PICK(random, sobels));
        break;
    case 3:
        append_size(stage, "box", 5, random);
        break;
    case 4:
        append_size(stage, rng_one_in(random, 2) ? "adaptive" : "sauvola", 8, random);
        break;
    case 5:
    case 6:
        append_size(stage, "median", 3, random);
        break;
    default:
        append_morphology(stage, random);
    }
}

static void append_channel(text *stage, ref_format format, rng *random) {
    text_append(stage, "channel");
    for (int i = rng_between(random, 1, 5); i > 0; i--)
        text_append(stage, " %d", rng_between(random, 0, format.channels - 1));
}

static void append_point(text *stage, ref_format format, rng *random) {
    static const char *const type_names[] = {"u8", "u16", "f32"};
    const int colours = colour_count(format);
    const double fifth = ref_max(format.type) / 5;
    const double low = fifth * 2 * rng_unit(random), high = fifth * (3 + 2 * rng_unit(random));
    switch (rng_between(random, 0, 11)) {
    case 0:
        text_append(stage, "invert");
        break;
    case 1:
        text_append(stage, "levels %.4g %.4g", low, high);
        break;
    case 2:
        text_append(stage, "clamp %.4g %.4g", low, high);
        break;
    case 3:
        text_append(stage, "threshold %.4g", (low + high) / 2);
        break;
    case 4:
        text_append(stage, "flatten %g", fifth * rng_between(random, 0, 5));
        break;
    case 5:
    case 6:
        text_append(stage, "%s", rng_one_in(random, 3) ? "cast" : "convert");
        text_append(stage, " %s", RNG_PICK(random, type_names));
        break;
    case 7:
    case 8:
    case 9:
        if ((colours == 1 || colours == 3) && !rng_one_in(random, 3))
            text_append(stage, "%s", colours == 3 ? "gray" : "rgb");
        else
            append_channel(stage, format, random);
        break;
    default:
        text_append(stage, "gamma %g", rng_between(random, 20, 220) / 100.0);
    }
}

/* An operand keeps its size. A crop is given a margin first, so that it fits any image. */
static void append_geometry(text *stage, bool in_operand, rng *random) {
    static const char *const moves[] = {"flip x",
                                        "flip y",
                                        "rotate 180",
                                        "rotate 90",
                                        "transpose",
                                        "rotate 270",
                                        "rotate -8 size=same border=reflect",
                                        "perspective [1 0.1 2; 0 0.9 0; 0.0001 0 1] filter=cubic fill=1",
                                        "pad 2x7",
                                        "pad 5 border=constant fill=1",
                                        "pad 9 border=wrap | crop 3 1 16 17"};
    static const char *const filters[] = {"lanczos", "cubic", "linear", "area", "nearest"};
    if (in_operand || rng_one_in(random, 2)) {
        text_append(stage, "%s", moves[rng_between(random, 0, in_operand ? 2 : COUNT(moves) - 1)]);
        return;
    }
    const bool fits = rng_one_in(random, 4);
    const int width = rng_between(random, 1, 200), height = rng_between(random, 1, 50);
    text_append(stage, "%s %dx%d filter=%s", fits ? "fit" : "resize", width, height, RNG_PICK(random, filters));
    if (!fits && rng_one_in(random, 3))
        text_append(stage, " | crop %dx%d", (width + 1) / 2, rng_between(random, 1, height));
}

static ref_format append_stages(text *pipeline, ref_format format, int count, int depth, rng *random);

/* An operand has one colour channel, or as many as the input. Some come from a few streams, so that they recur. */
static void append_operand(text *stage, ref_format format, bool single, int depth, rng *random) {
    rng recurring = rng_stream(0, (uint64_t)rng_between(random, 0, 2));
    const int count = rng_between(random, 1, 2);
    text_append(stage, " (");
    const ref_format after =
        append_stages(stage, format, count, depth - 1, rng_one_in(random, 3) ? &recurring : random);
    if (colour_count(after) > 1 && (single || colour_count(after) != colour_count(format)))
        text_append(stage, " | channel %d", rng_between(random, 0, after.channels - 1));
    text_append(stage, ")");
}

static void append_join(text *stage, ref_format format, int depth, rng *random) {
    static const char *const names[] = {"add", "sub", "mul", "div", "min", "max", "absdiff", "stack"};
    const char *name = RNG_PICK(random, names);
    const bool stacks = strcmp(name, "stack") == 0;
    text_append(stage, "%s", name);
    for (int i = rng_between(random, 1, stacks ? 4 : 2); i > 0; i--)
        append_operand(stage, format, stacks, depth, random);
    if (!stacks && rng_one_in(random, 2))
        text_append(stage, " scale=%.3g", rng_unit(random) / (strcmp(name, "mul") == 0 ? ref_max(format.type) : 0.5));
    if (!stacks && rng_one_in(random, 2))
        text_append(stage, " offset=%.3g", rng_unit(random) * ref_max(format.type) / 2);
}

/* Returns the format that they leave. Operands nest `depth` deep at most. */
static ref_format append_stages(text *pipeline, ref_format format, int count, int depth, rng *random) {
    static const char *const counted[] = {"otsu", "stretch", "stretch 20 70", "equalize", "despeckle 4", "canny 0.5 2"};
    static const char *const others[] = {"linear", "srgb", "normalize 0.4 0.7", "unsharp 0.8", "fftshift", "mul 0.8"};
    do {
        text stage = {0};
        if (depth > 0 && rng_one_in(random, 5))
            append_join(&stage, format, depth, random);
        else if (rng_one_in(random, 5))
            append_window(&stage, format.type, random);
        else if (rng_one_in(random, 5))
            append_geometry(&stage, depth < MAX_DEPTH, random);
        else if (rng_one_in(random, 10))
            text_append(&stage, "%s", RNG_PICK(random, counted));
        else if (rng_one_in(random, 3))
            append_other_window(&stage, format.type, random);
        else if (rng_one_in(random, 7))
            text_append(&stage, "%s", RNG_PICK(random, others));
        else
            append_point(&stage, format, random);
        format = ref_format_after(stage.chars, format);
        text_append(pipeline, "%s%s", stage.chars, count > 1 ? " | " : "");
        free(stage.chars);
    } while (--count > 0);
    return format;
}

static void add_random_pipeline(void) {
    rng random = case_next_random();
    test_case model = {run_trials, draw_format(&random), .any_layout = true, .structured = true};
    text pipeline = {0};
    append_stages(&pipeline, model.format, rng_between(&random, 2, 5), MAX_DEPTH, &random);
    /* Branches are many kernels, and "operands" gives the slow back ends a few. */
    model.on_slow = case_next_is_every(SLOW_PERIOD) && !strchr(pipeline.chars, '(');
    case_add(model, "%s", pipeline.chars);
    free(pipeline.chars);
}

void list_random(void) {
    /* What people are most likely to type is not left to chance. */
    static const struct {
        ref_format format;
        const char *pipeline;
    } usual[] = {
        {{REF_U8, 3, REF_NO_ALPHA}, "gray | gamma 0.4 | gaussian 2 | threshold 190"},
        {{REF_U8, 4, 3}, "gray | gamma 0.4 | gaussian 2 | threshold 190"},
        {{REF_U8, 3, REF_NO_ALPHA}, "gamma 0.4 | gaussian 2"},
        {{REF_U8, 1, REF_NO_ALPHA}, "invert | gaussian 8 | levels 20 200 | rgb"},
        {{REF_U8, 3, REF_NO_ALPHA}, "convert f32 | gamma 2.2 | gaussian 1.5 | gamma 0.4545 | convert u8"},
        {{REF_U16, 3, REF_NO_ALPHA}, "gray | convert u8 | gaussian 1 | gaussian 3 | convert f32"},
        {{REF_U8, 3, REF_NO_ALPHA}, "gray | median 3 | sauvola 31"},
        {{REF_U8, 3, REF_NO_ALPHA}, "gray | div (close 31) scale=255 | sauvola 31"},
    };
    for (int i = 0; i < COUNT(usual); i++)
        case_add((test_case){run_trials, usual[i].format, .any_layout = true, .on_slow = i == 0}, "%s",
                 usual[i].pipeline);
    for (int64_t i = 0; i < settings.count; i++)
        add_random_pipeline();
}
