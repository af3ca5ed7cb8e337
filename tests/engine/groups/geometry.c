/* Changes of scale ("resample"), and stages that only move pixels ("remap"). */
#include "engine/compare.h"
#include "engine/content.h"
#include "engine/trial.h"
#include "support/unit.h"

#define NONE REF_NO_ALPHA

static const ref_format gray8 = {REF_U8, 1, NONE}, rgb8 = {REF_U8, 3, NONE}, rgba8 = {REF_U8, 4, 3},
                        gray16 = {REF_U16, 1, NONE}, grayf = {REF_F32, 1, NONE};

/* Pixels of 1, 2, 3, 4, 6, 8, 12, 13, 16 and 256 bytes. */
static const ref_format formats[] = {{REF_U8, 1, NONE},  {REF_U16, 1, NONE}, {REF_U8, 3, NONE},  {REF_U8, 4, 3},
                                     {REF_F32, 1, NONE}, {REF_U16, 3, NONE}, {REF_U16, 4, 0},    {REF_F32, 3, NONE},
                                     {REF_U8, 13, NONE}, {REF_F32, 4, 3},    {REF_F32, 64, NONE}};

static void add_rows(const case_row *rows, int count) {
    for (const case_row *r = rows; r < rows + count; r++)
        case_add_row(r, true, r->width && r->width * r->height < 100000 ? 4 : 0);
}

/* Each pixel of an image is one of two, in a checkerboard, and each of the result is `expected`. */
typedef struct flat_result {
    double even, odd, expected;
} flat_result;

static void result_is_flat(const test_case *test) {
    const flat_result *levels = test->data;
    const pxf_shape shape = shape_of_format(test->format, test->width, test->height, 1);
    require_samples(sample_count(&shape));
    const pxf_image input = image_create(&shape);
    for (int64_t i = 0; i < sample_count(&shape); i++)
        sample_set(input.data, shape.type, i, (i % shape.width + i / shape.width) % 2 ? levels->odd : levels->even);
    const pxf_image expected = checked_result(test, test->pipeline, &input);
    for (int64_t i = 0; i < sample_count(&expected.shape); i++)
        sample_set(expected.data, shape.type, i, levels->expected);
    compare_images(test, test->pipeline, &input, &expected);
    free(input.data);
    free(expected.data);
}

static void add_flat_results(void) {
    static const char *const filters[] = {"lanczos", "cubic", "linear", "area"};
    static const char *const sizes[] = {"1x1", "37x5", "150x70", "301x97"};
    static const flat_result plainly = {0, 255, 128}, in_light = {0, 255, 188}, white8 = {255, 255, 255},
                             white16 = {65535, 65535, 65535};
    case_add((test_case){result_is_flat, gray8, 64, 32, .on_slow = true, .data = &plainly}, "resize 32x16 filter=area");
    case_add((test_case){result_is_flat, gray8, 64, 32, .data = &in_light},
             "linear | resize 32x16 filter=area | srgb | convert u8");
    for (int i = 0; i < COUNT(filters) * COUNT(sizes); i++)
        for (int wide = 0; wide < 2; wide++)
            case_add((test_case){result_is_flat, wide ? gray16 : gray8, 151, 71, .data = wide ? &white16 : &white8},
                     "resize %s filter=%s", sizes[i / COUNT(filters)], filters[i % COUNT(filters)]);
}

void list_resample(void) {
    static const char *const stages[] = {
        "resize 150x21", "resize 67x90 filter=cubic", "fit 90x33 filter=area",   "resize 333x45 filter=linear",
        "resize 9x5",    "fit 200 filter=cubic",      "resize 41x70 filter=area"};
    for (int i = 0; i < 3 * COUNT(formats); i++)
        case_add((test_case){run_trials, formats[i % COUNT(formats)], .any_layout = true}, "%s",
                 stages[i % COUNT(stages)]);
    static const ref_format many = {REF_U8, 13, 4};
    const case_row rows[] = {
        {"resize 700x50", rgb8, 2100, 170, 1, true},
        {"resize 512x30 filter=area", rgb8, 2048, 120, 2, false},
        {"resize 1500x77 filter=cubic", rgb8, 600, 31, 1, false},
        {"resize 5000x9", gray8, 9001, 20, 1, false},
        /* Halving, for which the CPU has a kernel. */
        {"resize 75x9 filter=area", grayf, 150, 18, 1, false},
        {"resize 1051x9 filter=area", rgb8, 2102, 18, 2, false},
        {"invert | resize 151x20 filter=area | crop 3 1 140 17 | threshold 30000", gray16, 302, 40, 1, false},
        {"resize 50x20", many, 0, 0, 0, false},
        /* Extreme ratios, in each arithmetic, and with the rows first. */
        {"resize 1x1", gray8, 40000, 3, 1, true},
        {"resize 1x1", gray8, 3, 40000, 1, false},
        {"resize 1000x1000", gray8, 3, 1, 1, false},
        {"resize 3x3000", gray8, 3000, 3, 1, false},
        {"resize 2x300001 filter=linear", gray8, 3, 524281, 1, true},
        {"resize 300001x2 filter=linear", gray8, 524281, 3, 1, true},
        {"resize 2x3", gray8, 3, 2, 70001, true},
        {"resize 3x2", gray16, 900, 800, 1, false},
        {"resize 9x100", grayf, 900, 300, 1, false},
        {"resize 2x2 filter=area", rgba8, 700, 500, 1, false},
        /* Programs on the way in and out, and crops that are merged. */
        {"rgb | cover 64x64 filter=linear | crop 56x56 | normalize [0.485 0.456 0.406] [0.229 0.224 0.225]", rgb8, 125,
         94, 3, false},
        {"rgb | cover 30x30 filter=linear | invert | crop 21x28", gray8, 0, 0, 0, false},
        {"linear | fit 40x40 | srgb | convert u8 | unsharp 0.7", rgb8, 610, 400, 1, false},
        {"crop 7 9 200 50 | gray | resize 90x33 | crop 1 2 80 30", rgb8, 300, 70, 2, false},
        {"flip x | resize 50x20 | flip y", rgb8, 0, 0, 0, false},
        {"absdiff (resize 31x17) (gaussian 1 | resize 31x17 filter=area)", rgb8, 0, 0, 0, false},
        {"sub (resize 20x10 | resize 91x37 filter=linear) offset=128", gray8, 91, 37, 2, false},
    };
    add_rows(rows, COUNT(rows));
    add_flat_results();
}

void list_remap(void) {
    static const char *const stages[] = {"flip x",
                                         "rotate 90",
                                         "pad 5x2",
                                         "transpose",
                                         "resize 301x37 filter=nearest",
                                         "rotate 180",
                                         "pad 3x9 border=constant fill=1",
                                         "rotate 270",
                                         "flip y",
                                         "pad 70x1 border=wrap",
                                         "pad 0x11 border=reflect",
                                         "pad 9 border=nearest"};
    for (int i = 0; i < 4 * COUNT(formats); i++)
        case_add((test_case){run_trials, formats[i % COUNT(formats)], .any_layout = true}, "%s",
                 stages[i % COUNT(stages)]);
    const case_row rows[] = {
        {"rotate 90", gray8, 1100, 700, 1, true},
        {"rotate 270", rgb8, 401, 523, 2, false},
        {"transpose", gray16, 401, 523, 1, false},
        {"transpose", gray8, 3, 524281, 1, true},
        {"rotate 90", gray8, 524281, 3, 1, true},
        {"rotate 270", gray8, 3, 2, 70001, true},
        {"pad 20000x1 border=constant", gray8, 40000, 2, 1, false},
        {"crop 3 5 290 61", rgb8, 300, 70, 2, false},
        {"crop 289x8", grayf, 300, 71, 1, false},
        {"crop 299 69 1 1 | gray", rgb8, 300, 70, 2, false},
        /* Programs on both sides, of which only the second sees the fill. */
        {"gray | crop 200x50 | convert f32", rgb8, 300, 70, 1, false},
        {"gray | pad 4 border=constant fill=7 | invert | rgb", rgb8, 0, 0, 0, true},
        {"rgb | convert u16 | rotate 90 | channel 2 0", gray8, 0, 0, 0, false},
        {"max (flip x)", rgba8, 0, 0, 0, false},
        /* Neighbours that are merged. */
        {"pad 9 border=reflect | rotate 90 | crop 2 3 15 16 | flip x", gray8, 0, 0, 0, false},
        {"rotate 270 | invert | pad 6x3 border=constant fill=200", rgb8, 0, 0, 0, false},
        {"flip x | crop 3 1 50 20 | pad 70x30 | flip y", gray8, 60, 25, 1, false},
        {"rotate 90 | resize 50x70 filter=nearest | rotate 180 | crop 31x33", gray8, 0, 0, 0, false},
        {"pad 2 border=wrap | pad 3 | resize 40x40 filter=nearest", gray8, 0, 0, 0, false},
    };
    add_rows(rows, COUNT(rows));
}
