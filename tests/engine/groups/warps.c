/* rotate by any angle, affine, perspective and deskew. */
#include <math.h>

#include "engine/compare.h"
#include "engine/content.h"
#include "engine/trial.h"
#include "support/unit.h"

#define NONE REF_NO_ALPHA

enum {
    LINE_PITCH = 16,
    LINE_HEIGHT = 6
};

/* Paper, and lines of noise that each image of the batch has at another angle. They are turned level, which leaves
 * paper between them. The angles themselves are tested through the command. */
static void lines_become_level(const test_case *test) {
    const pxf_shape shape = shape_of_format(test->format, test->width, test->height, test->batch);
    require_samples(sample_count(&shape));
    rng random = case_random(test);
    const pxf_image input = image_create(&shape);
    const double max = ref_max(test->format.type), paper = max == 1 ? 0.75 : max - 9;
    for (int64_t i = 0; i < sample_count(&shape); i++) {
        const int64_t pixel = i / shape.channels, row = pixel / shape.width, image = row / shape.height;
        const double angle = (6 - 8.5 * (double)image) * M_PI / 180;
        const double down = (double)(2 * (row % shape.height) - shape.height) / 2 * cos(angle) -
                            (double)(2 * (pixel % shape.width) - shape.width) / 2 * sin(angle);
        const bool is_ink = fmod(down + 100 * LINE_PITCH, LINE_PITCH) < LINE_HEIGHT && rng_one_in(&random, 2);
        sample_set(input.data, shape.type, i, is_ink && i % shape.channels != test->format.alpha ? 0 : paper);
    }
    const pxf_image result = run_plain(test->pipeline, &input);
    const ref_image got = image_to_reference(&result);
    for (int64_t i = 0; i < ref_sample_count(&got); i++) {
        const int64_t down = i / got.format.channels / got.width % got.height - got.height / 2;
        if ((down + 100 * (int64_t)LINE_PITCH) % LINE_PITCH == (LINE_PITCH + LINE_HEIGHT) / 2 &&
            got.samples[i] != paper)
            STOP("sample %d lies between two lines, but is %g", (int)i, got.samples[i]);
    }
    compare_images(test, test->pipeline, &input, &result);
    free(got.samples);
    free(result.data);
    free(input.data);
}

void list_warp(void) {
    static const ref_format gray8 = {REF_U8, 1, NONE}, pair8 = {REF_U8, 2, NONE}, rgb8 = {REF_U8, 3, NONE},
                            four8 = {REF_U8, 4, NONE}, many8 = {REF_U8, 7, NONE}, rgba8 = {REF_U8, 4, 3},
                            gray16 = {REF_U16, 1, NONE}, rgba16 = {REF_U16, 4, 0}, grayf = {REF_F32, 1, NONE},
                            rgbf = {REF_F32, 3, NONE}, manyf = {REF_F32, 64, NONE};
    const case_row rows[] = {
        {"rotate 7", gray8, 301, 170, 1, true},
        {"rotate -133.3 size=same border=mirror", gray8, 160, 140, 2, true},
        {"rotate 45 size=150x131 fill=[9 200 255]", rgb8, 203, 130, 1, true},
        {"rotate 90 size=same border=nearest", pair8, 131, 70, 1, false},
        {"affine [1 0.25 -2.5; -0.1 0.9 7] border=wrap", four8, 0, 0, 0, false},
        {"rotate 200 size=37x21 border=reflect", many8, 50, 40, 1, false},
        {"rotate 12 filter=cubic", rgba8, 70, 45, 1, true},
        {"rotate -3 size=same fill=[65535 9 8 7]", rgba16, 90, 70, 1, false},
        {"affine [2.5 0 0; 0.3 3 0] size=fit filter=cubic", gray16, 41, 27, 2, false},
        {"affine [0 1 0.5; 1 0 0] size=70x9 fill=-3.5", grayf, 0, 0, 0, false},
        {"rotate 31 filter=nearest fill=7", rgbf, 100, 71, 1, false},
        {"rotate 61 size=13x9 filter=cubic border=mirror", manyf, 11, 12, 1, false},
        /* Boxes too large for a patch. */
        {"affine [0.11 0.02 0; -0.02 0.13 9] size=fit", gray8, 700, 500, 1, true},
        {"affine [0.2 0 0; 0 0.1 0] size=70x65 filter=nearest border=wrap", rgb8, 200, 300, 1, false},
        /* Cells that are mild, that are steep, and that hold the horizon. */
        {"perspective [1 0.1 -5; 0.02 1.2 3; 0.0002 0.0005 1]", gray8, 300, 200, 1, true},
        {"perspective [-1 0 0; 0 -1 0; 0 -0.012 -1] size=130x140 border=reflect", gray8, 150, 190, 1, true},
        {"perspective [0.9 -0.2 4; 0.1 1 0; 0.001 -0.002 1] size=fit filter=cubic", rgb8, 120, 90, 1, false},
        {"perspective [1 0 0; 0 1 0; 0.001 0 1] filter=nearest border=nearest", gray16, 0, 0, 0, false},
        /* Positions far from the origin, in fixed point and beyond it. */
        {"affine [1.0001 0.3 -0.2; 0.00001 1 0] border=mirror", gray16, 65536, 2, 1, false},
        {"affine [1 0 0.3; 0.2 0.9999 0]", gray8, 1, 270001, 1, false},
        {"affine [1 0 -1e12; 0 1 1e15] fill=9", gray8, 70, 3, 1, false},
        /* Programs on both sides, of which only the second sees the fill. */
        {"gray | rotate 20 fill=7 | invert | rgb", rgb8, 90, 80, 1, false},
        {"absdiff (rotate 2 size=same)", rgb8, 140, 70, 1, false},
    };
    for (int i = 0; i < COUNT(rows); i++)
        case_add_row(&rows[i], true, rows[i].width ? 2 : 5);
    case_add((test_case){lines_become_level, gray8, 300, 120, 2, .on_slow = true}, "deskew");
    case_add((test_case){lines_become_level, rgb8, 1500, 1000, .batch = 1}, "gray | deskew 7 filter=cubic");
    case_add((test_case){lines_become_level, rgba16, 170, 90, .batch = 1}, "deskew");
    case_add((test_case){lines_become_level, rgbf, 170, 90, .batch = 3}, "deskew filter=nearest");
}
