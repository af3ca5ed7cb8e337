/* The geometry stages in a schedule: their errors, sizes, merging, halo and placing. */
#include <math.h>

#include "planning.h"

static void mistakes_are_pointed_at(void **state) {
    (void)state;
    static const char *const rows[][2] = {
        {"resize <0x4>", "such as 50%, not 0"},
        {"fit <2x3.5>", "whole numbers from 1 to 2^30, not 3.5"},
        {"resize 4 filter=<cubik>", "cubic"},
        {"resize <20000000x1>", "only filter=nearest takes a side of more than 16777216"},
        {"cover <1x16000000>", "40x30 would become 21333333x16000000"},
        {"resize <1000000000> filter=nearest", "the result is 1000000000x1000000000"},
        {"pad <1000000000>", "the result is 2000000040x2000000030"},
        {"pad <-1>", "from 0 to 2^30"},
        {"pad 1 border=constant <fill=256>", "from 0 to 255"},
        {"crop <41x30>", "41 pixels wide, but the image is only 40"},
        {"rotate 90 | crop <31>", "31 pixels wide, but the image is only 30"},
        {"crop <40> 0 1 1", "from 40 to 41"},
        {"crop 0 10 5 <21>", "from 10 to 31, but the image is only 30 pixels high"},
        {"crop 1 2 <0> 4", "width must be"},
        {"<crop> 1 2 3", "all of x, y, width and height"},
        {"<crop>", "give one size"},
        {"crop 5x5 <x=1>", "give one size"},
        {"rotate 7 size=<big>", "fit"},
        {"rotate 7 border=wrap <fill=1>", "no effect without border=constant"},
        {"rotate 90 <fill=300>", "from 0 to 255"},
        {"affine <[1 0; 0 1]>", "2 rows of 3 values, not 2 of 2"},
        {"affine <[1 0 0; 0 1 0; 0.1 0 1]>", "needs the stage 'perspective'"},
        {"affine <[0.1 0.3 5; 0.2 0.6 7]>", "no inverse"},
        {"perspective <[1 0 0; 0 1 0]>", "3 rows of 3 values, not 2 of 3"},
        {"perspective [1 0 0; 0 1 0; -0.1 0 1] <size=fit>", "reaches the horizon"},
        {"<affine> [1e9 0 0; 0 1 0] size=fit", "the result"},
        {"flip <z>", "axis"},
        {"sub <(fit 20)>", "the operands are 40x30 and 20x15"},
        {"stack (pad 1) 0 <()>", "the operands are 42x32 and 40x30"},
    };
    for (int i = 0; i < COUNT(rows); i++)
        assert_refused(rows[i][0], shape_of(PXF_U8, 3, NO_ALPHA), rows[i][1]);
    assert_refused("<add> (transpose) 1", shape_of(PXF_U8, 4, 3), "alpha is copied from the input, which is 40x30");
}

static void sizes_follow_the_manual(void **state) {
    (void)state;
    static const struct {
        const char *pipeline;
        int64_t from[2], to[2];
    } rows[] = {
        {"fit 300x300", {1800, 1200}, {300, 200}},
        {"fit 300x300", {299, 7}, {299, 7}},
        {"fit 100", {40000, 3}, {100, 1}},
        {"fit 5x100", {10, 5}, {5, 3}},
        {"cover 256x256", {500, 375}, {341, 256}},
        {"cover 256x256", {3, 4}, {256, 341}},
        {"pad 1x2 | rotate 270", {5, 6}, {10, 7}},
        {"rotate -450", {5, 6}, {6, 5}},
        {"rotate 30", {100, 50}, {112, 94}},
        {"affine [2 0 9; 1 1 0] size=fit", {5, 6}, {10, 11}},
        {"crop height=2 x=1 y=0 width=3", {5, 6}, {3, 2}},
        {"crop 1 0 3 height=2", {5, 6}, {3, 2}},
        {"add 1 (transpose)", {5, 6}, {6, 5}},
    };
    for (int i = 0; i < COUNT(rows); i++) {
        pxf_schedule *schedule = fused(rows[i].pipeline, gray_of(rows[i].from[0], rows[i].from[1]));
        assert_int_equal(schedule->buffers[PXF_OUTPUT_BUFFER].shape.width, rows[i].to[0]);
        assert_int_equal(schedule->buffers[PXF_OUTPUT_BUFFER].shape.height, rows[i].to[1]);
        pxf_schedule_destroy(schedule);
    }
}

static void neighbours_share_a_pass(void **state) {
    (void)state;
    static const struct {
        const char *pipeline;
        int passes;
    } rows[] = {
        {"crop 30 | gamma 2 | resize 20x10 | invert | crop 8 | convert f32", 1},
        {"flip x | crop 20 | pad 3 | rotate 90 | crop 9 | transpose", 1},
        {"fit 99 | gaussian 1 | pad 0", 1},
        {"pad 1 | pad 1", 2},
        {"flip x | resize 9", 2},
        {"flip x | add (flip y)", 2}, /* both need the first flip's result */
        {"resize 2x3000", 2},
    };
    for (int i = 0; i < COUNT(rows); i++) {
        pxf_schedule *schedule = fused(rows[i].pipeline, shape_of(PXF_U8, 3, NO_ALPHA));
        if (schedule->pass_count != rows[i].passes)
            STOP("'%s' has %d passes", rows[i].pipeline, schedule->pass_count);
        pxf_schedule_destroy(schedule);
    }
}

static void a_crop_leaves_only_its_own_taps(void **state) {
    (void)state;
    pxf_schedule *schedule = fused("resize 100x50 filter=area | crop 10 20 30 5", gray_of(400, 100));
    const pxf_resample *resample = &schedule->passes[0].resample;
    assert_int_equal(resample->row.positions, 30);
    assert_int_equal(resample->column.positions, 5);
    const pxf_reach reaches[] = {pxf_resample_reach(&resample->row, 0, 30),
                                 pxf_resample_reach(&resample->column, 0, 5)};
    assert_memory_equal(reaches, ((pxf_reach[]){{40, 120}, {40, 10}}), sizeof reaches);
    assert_int_equal(schedule->halo.right, 399);
    assert_int_equal(schedule->halo.top, 99);
    pxf_schedule_destroy(schedule);
}

static void the_placing_leads_back_to_the_input(void **state) {
    (void)state;
    static const struct {
        const char *pipeline;
        struct {
            bool known;
            double matrix[2][3];
        } placing;
    } rows[] = {
        {"gaussian 1 | lowpass 0.1", {true, {{1, 0, 0}, {0, 1, 0}}}},
        {"resize 10x60 | crop 1 2 3 4", {true, {{4, 0, 4}, {0, 0.5, 1}}}},
        {"resize 20x10 filter=nearest | pad 1", {true, {{2, 0, -2}, {0, 3, -3}}}},
        {"flip x", {true, {{-1, 0, 40}, {0, 1, 0}}}},
        {"rotate 90 | resize 15x10", {true, {{0, 4, 0}, {-2, 0, 30}}}},
        {"add (flip y) (flip y | invert)", {true, {{1, 0, 0}, {0, -1, 30}}}},
        {"affine [2 0 3; 0.5 1 0]", {true, {{0.5, 0, -1.25}, {-0.25, 1, 0.875}}}},
        {"rotate -90 size=same", {true, {{0, -1, 35}, {1, 0, -5}}}},
        {"perspective [2 0 2; 0 2 0; 0 0 2]", {true, {{1, 0, -1}, {0, 1, 0}}}},
        {"perspective [1 0 0; 0 1 0; 0.001 0 1]", {.known = false}},
        {"add (flip y)", {.known = false}},
        {"fftshift", {.known = false}},
        {"spectrum", {.known = false}},
    };
    for (int i = 0; i < COUNT(rows); i++) {
        pxf_schedule *schedule = fused(rows[i].pipeline, gray_of(40, 30));
        const pxf_affine *map = &schedule->changes.map;
        const double got[] = {map->xx, map->xy, map->x0, map->yx, map->yy, map->y0};
        assert_int_equal((schedule->changes.keeps & PXF_KEEPS_PLACES) != 0, rows[i].placing.known);
        for (int k = 0; rows[i].placing.known && k < 6; k++)
            if (fabs(got[k] - rows[i].placing.matrix[k / 3][k % 3]) > 1e-12)
                STOP("'%s' has %g as number %d of its placing", rows[i].pipeline, got[k], k);
        pxf_schedule_destroy(schedule);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mistakes_are_pointed_at),
        cmocka_unit_test(sizes_follow_the_manual),
        cmocka_unit_test(neighbours_share_a_pass),
        cmocka_unit_test(a_crop_leaves_only_its_own_taps),
        cmocka_unit_test(the_placing_leads_back_to_the_input),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
