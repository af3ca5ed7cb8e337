/* A group for each window primitive: "matrix", "sums", "median" and "extreme". The sizes lie on both sides of those at
 * which a back end changes its method. */
#include "engine/trial.h"
#include "weights.h"
#include "window_values.h"

enum {
    NONE = REF_NO_ALPHA,
    LOOSE_PERIOD = 5, /* a prime, to fall on every type and format */
    /* Windows of this side and more run on the first few shapes alone: large, 1x1 and tiny. */
    LARGE_SIDE = 100,
    LARGE_MATRIX = 900, /* and so do matrices with this many weights */
    FEW_SHAPES = 4
};

typedef struct listed_case {
    ref_format format;
    const char *pipeline;
    int64_t width, height; /* 0 for a spread of sizes */
} listed_case;

static const ref_type types[] = {REF_U8, REF_U16, REF_F32};
static const ref_format gray8 = {REF_U8, 1, NONE}, rgb8 = {REF_U8, 3, NONE};

static void add_sized(listed_case row, int shapes, bool on_slow) {
    test_case model = {run_trials, row.format, row.width, row.height, 1, .on_slow = on_slow, .structured = true};
    model.any_layout = !row.width && !on_slow && case_next_is_every(LOOSE_PERIOD);
    model.shapes = row.width ? 1 : shapes;
    case_add(model, "%s", row.pipeline);
}

/* OpenCL on a CPU meets each kind of kernel in the group "sample". These add what those cases leave out. */
static void add_on_slow(ref_format format, const char *pipeline, int64_t width, int64_t height) {
    add_sized((listed_case){format, pipeline, width, height}, 0, true);
}

static void add_stage(ref_format format, const char *stage) {
    int width = 0, height = 0;
    ref_window_size(stage, &width, &height);
    add_sized((listed_case){format, stage, 0, 0}, width >= LARGE_SIDE && height >= LARGE_SIDE ? FEW_SHAPES : 0, false);
}

static void add_listed(const listed_case *rows, int count) {
    for (const listed_case *row = rows; row < rows + count; row++)
        add_sized(*row, 0, false);
}

/* The formats other than one channel, in turn. */
static ref_format other_format(ref_type type, int turn) {
    static const int others[][2] = {{3, NONE}, {4, 3},    {2, NONE}, {5, NONE},  {3, NONE}, {2, 0},    {4, NONE},
                                    {16, 9},   {3, NONE}, {7, 2},    {64, NONE}, {4, 0},    {33, NONE}};
    const int *other = others[turn % COUNT(others)];
    return (ref_format){type, other[0], other[1]};
}

/* Each stage on each type with one channel, and on one type with another format. */
static void add_stages(const char *const *stages, int count) {
    for (int s = 0; s < count; s++) {
        for (int t = 0; t < COUNT(types); t++)
            add_stage((ref_format){types[t], 1, NONE}, stages[s]);
        add_stage(other_format(types[s % COUNT(types)], s), stages[s]);
    }
}

/* A small window takes its own route for each number of channels. */
static void add_formats(const char *stage) {
    static const int formats[][2] = {{2, 1}, {3, NONE}, {4, 3}, {4, NONE}, {5, 2}, {64, NONE}};
    for (int t = 0; t < COUNT(types); t++)
        for (int f = 0; f < COUNT(formats); f++)
            add_stage((ref_format){types[t], formats[f][0], formats[f][1]}, stage);
}

/* `pipeline` has a %s for the matrix stage. */
static void add_matrix(listed_case model, matrix_kind kind, int width, int height) {
    rng random = case_next_random();
    text stage = {0}, pipeline = {0};
    append_matrix(&stage, kind, width, height, model.format.type, &random);
    text_append(&pipeline, model.pipeline, stage.chars);
    model.pipeline = pipeline.chars;
    add_sized(model, width * height >= LARGE_MATRIX ? FEW_SHAPES : 0, false);
    free(stage.chars);
    free(pipeline.chars);
}

#define SHARPEN "correlate [0 -1 0; -1 5 -1; 0 -1 0]"

void list_matrix(void) {
    static const int sizes[][2] = {{3, 3}, {2, 2}, {4, 5}, {5, 5}, {7, 7}, {15, 15}, {17, 3}, {31, 31}, {70, 40}};
    for (int s = 0; s < COUNT(sizes); s++) {
        for (int t = 0; t < COUNT(types); t++) {
            /* Weights are quantised on u8, so there each kind is tried. */
            for (int kind = 0; kind < MATRIX_KIND_COUNT; kind++)
                if (types[t] == REF_U8 || kind == (s + t) % MATRIX_KIND_COUNT)
                    add_matrix((listed_case){{types[t], 1, NONE}, .pipeline = "%s"}, (matrix_kind)kind, sizes[s][0],
                               sizes[s][1]);
            add_matrix((listed_case){other_format(types[t], 3 * s + t), .pipeline = "%s"},
                       (matrix_kind)((s + t + 2) % MATRIX_KIND_COUNT), sizes[s][0], sizes[s][1]);
        }
    }
    static const char *const stages[] = {
        "sobel",
        "sobel axis=x",
        "sobel axis=y",
        SHARPEN,
        "convolve [1 2 1; 2 4 2; 3 6 3; 1 2 1] divide=28",
        "correlate [1 -2 4 1] divide=4",
        "convolve [1; 3] divide=4",
        "correlate [1000000 -2000001; 1000002 0]",
    };
    add_stages(stages, COUNT(stages));
    add_formats("sobel");
    static const listed_case others[] = {
        {{REF_U8, 4, 3}, "sobel axis=x", 0, 0},
        {{REF_U8, 3, NONE}, "gray | gamma 0.6 | " SHARPEN " | threshold 140", 0, 0},
        {{REF_U8, 1, NONE}, "absdiff (" SHARPEN ") scale=0.5", 0, 0},
        {{REF_U16, 3, NONE}, "convert f32 | " SHARPEN " | convert u8", 0, 0},
        {{REF_U8, 1, NONE}, "sub (gaussian 1) offset=128 | " SHARPEN, 0, 0},
        {{REF_U16, 1, NONE}, "stack (sobel axis=x) (sobel axis=y)", 0, 0},
        {{REF_F32, 1, NONE}, "sobel", 4229, 70},
        {{REF_U16, 3, NONE}, "sobel", 70, 1103},
    };
    add_listed(others, COUNT(others));
    add_matrix((listed_case){{REF_U8, 3, NONE}, "gray | %s | gamma 2", 0, 0}, MATRIX_BLUR, 31, 31);
    add_matrix((listed_case){{REF_F32, 2, NONE}, "add (%s) scale=0.5", 0, 0}, MATRIX_SIGNED, 15, 15);
    add_matrix((listed_case){{REF_U8, 1, NONE}, "%s", 4229, 40}, MATRIX_WHOLE, 15, 15);
    add_matrix((listed_case){{REF_U16, 1, NONE}, "%s", 100, 1103}, MATRIX_BLUR, 31, 31);
    add_on_slow(gray8, SHARPEN, 4229, 1103);
    add_on_slow(rgb8, "gray | sobel | invert | rgb", 0, 0);
    add_matrix_values();
}

void list_sums(void) {
    static const char *const stages[] = {
        "box 3",
        "box 5",
        "box 7",
        "box 15",
        "box 17",
        "box 31",
        "box 33",
        "box 51",
        "box 101",
        "box 301",
        "box 511",
        "box 1",
        "box 1x9",
        "box 9x1",
        "box 1x511",
        "box 301x1",
        "box 3x51",
        "adaptive 3 0",
        "adaptive 15",
        "adaptive 17 -0.25",
        "adaptive 51 0.0625",
        "adaptive 301",
        "adaptive 511 0",
        "adaptive 33x5",
        "sauvola 3",
        "sauvola 15",
        "sauvola 17 k=0.05",
        "sauvola 31",
        "sauvola 101 k=-0.1",
        "sauvola 511 k=0.02",
        "sauvola 1x33 k=0.01 r=0.125",
    };
    add_stages(stages, COUNT(stages));
    add_formats("box 5");
    static const listed_case others[] = {
        {{REF_U8, 4, 3}, "box 51", 0, 0},
        {{REF_U16, 2, 1}, "box 259", 0, 0},
        {{REF_U16, 4, 3}, "box 17", 0, 0},
        {{REF_U8, 3, NONE}, "sauvola 31", 0, 0},
        {{REF_U8, 4, 3}, "adaptive 15", 0, 0},
        {{REF_U16, 3, NONE}, "sauvola 15 k=0.3 r=20000", 0, 0},
        {{REF_U8, 3, NONE}, "gray | gamma 0.6 | box 9 | threshold 140", 0, 0},
        {{REF_U16, 1, NONE}, "sub (box 3) offset=30000 | adaptive 33 | invert | rgb", 0, 0},
        {{REF_U8, 1, NONE}, "convert f32 | box 101 | convert u16", 0, 0},
        {{REF_U16, 4, NONE},
         "cast f32 | div (sub (channel 3) (channel 2)) (add (channel 3) (channel 2)) | box 9",
         0,
         0},
        {{REF_U8, 1, NONE}, "sauvola 31", 4229, 150},
        {{REF_U16, 1, NONE}, "sauvola 301", 700, 1103},
        {{REF_U8, 1, NONE}, "adaptive 511", 4229, 90},
        {{REF_F32, 1, NONE}, "box 101", 4229, 120},
        {{REF_F32, 3, NONE}, "box 51", 90, 1103},
    };
    add_listed(others, COUNT(others));
    add_on_slow(gray8, "box 51", 4229, 1103);
    add_on_slow((ref_format){REF_F32, 3, NONE}, "sauvola 5x19", 150, 600);
    add_on_slow(gray8, "div (box 15) scale=200", 0, 0);
    add_on_slow((ref_format){REF_U16, 16, NONE}, "adaptive 301", 90, 70);
    add_sums_values();
}

void list_median(void) {
    static const char *const stages[] = {
        "median 3",   "median 5",    "median 7",     "median 9",  "median 15",   "median 17",  "median 51",
        "median 255", "median 257",  "median 511",   "median 1",  "median 1x3",  "median 5x1", "median 3x7",
        "median 5x3", "median 1x51", "median 301x1", "median 11", "median 27x3",
    };
    add_stages(stages, COUNT(stages));
    add_formats("median 3");
    static const listed_case others[] = {
        {{REF_U8, 3, NONE}, "median 5", 0, 0},
        {{REF_U8, 3, NONE}, "median 15", 0, 0},
        {{REF_U8, 16, NONE}, "median 7", 0, 0},
        {{REF_U8, 3, NONE}, "median 7", 1500, 300},
        {{REF_U16, 1, NONE}, "median 9", 1500, 300},
        {{REF_U8, 3, NONE}, "gray | gamma 0.6 | median 3 | threshold 140", 0, 0},
        {{REF_U16, 3, NONE}, "gray | median 9 | convert u8 | rgb", 0, 0},
        {{REF_U8, 1, NONE}, "absdiff (median 5) scale=4", 0, 0},
        {{REF_F32, 2, NONE}, "div (median 17)", 0, 0},
        {{REF_U8, 1, NONE}, "sub (gaussian 1) offset=128 | convert u16 | median 5", 0, 0},
        {{REF_U16, 1, NONE}, "median 5", 4229, 70},
        {{REF_U8, 1, NONE}, "median 15", 4229, 70},
        {{REF_U16, 1, NONE}, "median 51", 130, 1103},
        {{REF_F32, 1, NONE}, "median 9", 70, 1103},
        {{REF_U8, 1, NONE}, "median 257", 400, 330},
    };
    add_listed(others, COUNT(others));
    add_on_slow(gray8, "median 3", 4229, 1103);
    add_on_slow((ref_format){REF_U8, 5, NONE}, "median 257", 30, 20);
    add_on_slow((ref_format){REF_U16, 1, NONE}, "median 257", 40, 60);
    add_on_slow((ref_format){REF_F32, 1, NONE}, "median 3x5", 0, 0);
    add_on_slow((ref_format){REF_U16, 1, NONE}, "median 7x5", 1100, 50);
}

void list_extreme(void) {
    static const char *const stages[] = {
        "erode 3",
        "dilate 5",
        "erode 15",
        "dilate 17",
        "erode 31",
        "dilate 33",
        "erode 47",
        "dilate 49",
        "dilate 101",
        "erode 301",
        "dilate 511",
        "erode 1",
        "dilate 1x9",
        "erode 9x1",
        "erode 1x511",
        "dilate 301x1",
        "dilate 3 shape=disk",
        "erode 5 shape=disk",
        "dilate 15 shape=disk",
        "erode 33 shape=disk",
        "dilate 47 shape=disk",
        "erode 49 shape=disk",
        "dilate 101 shape=disk",
        "erode 511 shape=disk",
        "dilate 51x11 shape=disk",
        "erode 1x7 shape=disk",
        "dilate 5 shape=cross",
        "erode 17x51 shape=cross",
        "dilate 301 shape=cross",
        "open 3",
        "close 31",
        "tophat 15 shape=disk",
        "blackhat 5x9 shape=cross",
        "dilate 3 iterations=4",
        "open 5 shape=disk iterations=2",
        "close 3 shape=cross iterations=3",
    };
    add_stages(stages, COUNT(stages));
    add_formats("dilate 3");
    add_formats("erode 13x11");
    static const listed_case others[] = {
        {{REF_U8, 1, NONE}, "erode 3 iterations=100", 0, 0},
        {{REF_U8, 1, NONE}, "dilate 3 shape=cross iterations=100", 330, 250},
        {{REF_U16, 1, NONE}, "erode 31x3 iterations=20", 0, 0},
        {{REF_U8, 3, NONE}, "gray | gamma 0.6 | erode 5 | threshold 100", 0, 0},
        {{REF_U8, 3, NONE}, "gray | div (close 31) scale=255", 0, 0},
        {{REF_U16, 3, NONE}, "gray | tophat 101 shape=disk | convert u8", 0, 0},
        {{REF_F32, 2, NONE}, "sub (dilate 3) (erode 3)", 0, 0},
        {{REF_U8, 1, NONE}, "sub (gaussian 1) offset=128 | convert f32 | dilate 51 | rgb", 0, 0},
        {{REF_U8, 1, NONE}, "erode 15", 4229, 70},
        {{REF_U16, 1, NONE}, "dilate 301", 700, 1103},
        {{REF_U8, 1, NONE}, "erode 511", 4229, 90},
        {{REF_U16, 1, NONE}, "erode 101 shape=disk", 4229, 120},
        {{REF_F32, 3, NONE}, "dilate 51 shape=disk", 90, 1103},
        {{REF_U8, 1, NONE}, "dilate 301 shape=disk", 640, 500},
    };
    add_listed(others, COUNT(others));
    add_on_slow(gray8, "erode 51", 4229, 1103);
    add_on_slow((ref_format){REF_F32, 3, NONE}, "dilate 3", 0, 0);
}
