/* What pipelines for training use: colour adjustments, margins by side or to a size, and a number for each channel. */
#include "engine/trial.h"
#include "support/unit.h"

#define NONE REF_NO_ALPHA

static const ref_format gray8 = {REF_U8, 1, NONE}, rgb8 = {REF_U8, 3, NONE}, rgba8 = {REF_U8, 4, 3},
                        argb8 = {REF_U8, 4, 0}, rgb16 = {REF_U16, 3, NONE}, rgbf = {REF_F32, 3, NONE},
                        argbf = {REF_F32, 4, 0};

static void list_colours(void) {
    static const char *const stages[] = {"contrast 0.6",  "contrast 1.4", "saturation 0", "saturation 1.7",
                                         "saturation 16", "hue 0.1",      "hue -0.5",     "hue 0.93"};
    const ref_format formats[] = {rgb8, rgb16, rgbf, argb8, argbf, gray8, {REF_F32, 2, 1}};
    for (int i = 0; i < COUNT(stages) * COUNT(formats); i++)
        case_add((test_case){run_trials, formats[i % COUNT(formats)], .any_layout = i % 3 == 0, .on_slow = i % 11 == 0,
                             .shapes = 4},
                 "%s", stages[i / COUNT(formats)]);
}

void list_augmentation(void) {
    const case_row rows[] = {
        {"contrast 16", rgb16, 61, 47, 3, false},
        {"contrast 0.5", rgbf, 61, 47, 3, true},
        {"flip x | contrast 1.3 | saturation 0.8 | hue -0.05 | convert f32", rgb8, 0, 0, 0, true},
        {"pad to=64x57", rgb8, 33, 20, 2, false},
        {"pad to=33x21 fill=[114 20 7]", rgba8, 33, 20, 1, true},
        {"pad to=50 border=reflect", gray8, 33, 20, 1, false},
        {"pad 1 0 7 30", rgb16, 0, 0, 0, false},
        {"pad 4 3 2 1 border=constant fill=[1 2 3 4] | flip x", argb8, 0, 0, 0, false},
        {"resize 50%", rgb8, 0, 0, 0, false},
        {"resize 12.5%x130% filter=linear", rgbf, 0, 0, 0, false},
        {"flatten [114 0 255]", rgba8, 0, 0, 0, false},
        {"flatten [0.1 0.5 1]", argbf, 0, 0, 0, false},
        {"mul [1.1 1 0.9]", argb8, 0, 0, 0, false},
        {"sub [0.5 0.25 3] () scale=2", rgbf, 0, 0, 0, false},
        {"add [10 20 30]", gray8, 0, 0, 0, false},
        {"gaussian 1 border=constant fill=[200 100 7]", rgb8, 0, 0, 0, false},
        {"gaussian 1 border=constant fill=[200 100 7]", argb8, 0, 0, 0, false},
        {"box 9 border=constant fill=[200 100 7 90]", rgba8, 0, 0, 0, false},
        {"box 21 border=constant fill=[200 100 7]", rgb8, 0, 0, 0, false},
        {"unsharp 1 border=constant fill=[0.9 0.5 0.1]", argbf, 0, 0, 0, false},
        {"median 3 border=constant fill=[200 100 7]", argb8, 0, 0, 0, false},
        {"median 15 border=constant fill=[200 100 7]", rgb8, 0, 0, 0, false},
        {"dilate 5 border=constant fill=[9 250 100 7]", argb8, 0, 0, 0, false},
        {"open 41 border=constant fill=[250 100 7]", rgb16, 0, 0, 0, false},
        {"correlate [1 2 3; 4 5 7] divide=22 border=constant fill=[200 100 7]", argb8, 0, 0, 0, false},
        {"lowpass 0.1 border=constant fill=[200 100 7]", argb8, 33, 20, 1, false},
    };
    list_colours();
    for (int i = 0; i < COUNT(rows); i++)
        case_add_row(&rows[i], true, 4);
}
