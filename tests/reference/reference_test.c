/* The reference is held to SciPy, and its judge to results that are known to be wrong. */
#include <math.h>

#include "reference.h"
#include "support/unit.h"

#define WEIGHTS " row=[1 -2 3 5 7 11 -13 17] column=[2 1 -4 8 3 9]"

static void filters_agree_with_scipy(void **state) {
    (void)state;
    /* From scipy.ndimage 1.17: correlate, convolve, convolve1d and gaussian_filter. */
    static const struct {
        const char *stage;
        double expected[6];
    } rows[] = {
        {"correlate" WEIGHTS " border=mirror", {105860, 5850, 115220, -26060, 76230, 26140}},
        {"correlate" WEIGHTS " border=reflect", {39490, 24850, 89080, 41850, 32810, 75480}},
        {"correlate" WEIGHTS " border=nearest", {44340, 66000, 79920, 42740, 85680, 111920}},
        {"correlate" WEIGHTS " border=wrap", {50810, 88370, -4040, 6950, 56410, 121080}},
        {"correlate" WEIGHTS " border=constant fill=7", {10652, 25926, 18682, -24763, 21693, 14637}},
        {"convolve" WEIGHTS, {105860, 12610, 115220, -26060, 113930, 26140}},
        {"convolve row=[1 2 4] divide=7 offset=-3",
         {142.714286, 64.142857, 148.428571, 22.714286, 84.142857, 68.428571}},
        {"gaussian 0.8", {78.602432, 99.407013, 116.833250, 75.035573, 96.017958, 118.678803}},
        {"gaussian 2x0.5 border=reflect", {81.588629, 83.627115, 85.482106, 101.724176, 109.710509, 117.867465}},
        {"gaussian 3 radius=1 border=wrap", {101.069391, 101.196863, 103.154630, 90.519847, 92.261048, 91.798221}},
    };
    const ref_image input = {{REF_F32, 1, REF_NO_ALPHA}, 3, 2, 1, .samples = (double[]){10, 200, 30, 90, 0, 250}};
    for (int r = 0; r < COUNT(rows); r++) {
        const ref_result result = ref_apply(rows[r].stage, &input);
        for (int i = 0; i < 6; i++)
            if (!(fabs(result.exact.samples[i] - rows[r].expected[i]) < 1e-6))
                STOP("%s: sample %d is %f", rows[r].stage, i, result.exact.samples[i]);
        free(result.exact.samples);
    }
}

static void the_judge_tells_right_from_wrong(void **state) {
    (void)state;
    static const struct {
        const char *stage;
        ref_format format;
        double input[2], right[4], wrong[4];
    } rows[] = {
        {"gaussian 1", {REF_U8, 2, REF_NO_ALPHA}, {200, 9}, {200, 9}, {199, 9}},
        {"gaussian 1", {REF_U8, 2, 1}, {200, 0}, {0, 0}, {200, 0}},
        {"gaussian 1", {REF_U8, 2, 1}, {200, 51}, {204, 51}, {205, 51}},
        {"gaussian 1", {REF_F32, 2, REF_NO_ALPHA}, {2, 1}, {2, 1.000019}, {2, 1.000021}},
        {"gaussian 1", {REF_F32, 2, REF_NO_ALPHA}, {NAN, 1}, {NAN, 1}, {NAN, NAN}},
        {"gaussian 1", {REF_F32, 2, REF_NO_ALPHA}, {INFINITY, 1}, {INFINITY, 1}, {INFINITY, 2}},
        {"gamma 2", {REF_U8, 2, REF_NO_ALPHA}, {200, 255}, {157, 255}, {156, 255}},
        {"invert", {REF_F32, 2, 0}, {0.5, 1}, {0.5, 0}, {0.5000001, 0}},
        {"channel 1 0", {REF_F32, 2, REF_NO_ALPHA}, {-0.0, 1}, {1, -0.0}, {1, 0}},
        {"threshold 9", {REF_U16, 2, REF_NO_ALPHA}, {9, 10}, {0, 255}, {255, 255}},
        {"fft", {REF_U8, 2, REF_NO_ALPHA}, {200, 2}, {200, 0.0019, 2, 0}, {200, 0.0021, 2, 0}},
        {"fft", {REF_U8, 2, REF_NO_ALPHA}, {200, 2}, {200, 0, 2.000019, 0}, {200, 0, 2.000021, 0}},
        {"fft", {REF_F32, 2, REF_NO_ALPHA}, {NAN, 2}, {NAN, 0, 2, 0}, {NAN, 0, NAN, 0}},
        {"spectrum", {REF_U8, 2, REF_NO_ALPHA}, {9, 0}, {255, 0}, {255, 1}},
        {"highpass 0.1 offset=7.8", {REF_U8, 2, 1}, {200, 51}, {8, 51}, {7, 51}},
        {"lowpass 0.1", {REF_U16, 2, 1}, {200, 51}, {200, 51}, {201, 51}},
        {"lowpass 0.1", {REF_F32, 2, 1}, {2, 1}, {2.000019, 1}, {2, 1.0000001}},
    };
    for (int r = 0; r < COUNT(rows); r++) {
        double samples[2] = {rows[r].input[0], rows[r].input[1]};
        const ref_result result = ref_apply(rows[r].stage, &(ref_image){rows[r].format, 1, 1, 1, .samples = samples});
        if (ref_first_breach(&result, rows[r].right) >= 0 || ref_first_breach(&result, rows[r].wrong) < 0)
            STOP("row %d, %s, is misjudged", r, rows[r].stage);
        free(result.exact.samples);
        free(result.allowed);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(filters_agree_with_scipy),
        cmocka_unit_test(the_judge_tells_right_from_wrong),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
