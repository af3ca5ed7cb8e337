/* The reference's windows are held to SciPy, and to the manual where SciPy is silent. */
#include <math.h>

#include "reference.h"
#include "support/unit.h"

#define MATRIX " [1 -2 3 5; 7 0 -13 17; 2 1 -4 8]"

/* `expected` has 7 digits. */
static void expect(const char *stage, const ref_image *input, const char *expected) {
    const ref_result result = ref_is_join(stage) ? ref_join_stage(stage, input, NULL, NULL) : ref_apply(stage, input);
    for (int i = 0; i < ref_sample_count(input); i++) {
        char *end;
        const double wanted = strtod(expected, &end), got = result.exact.samples[i];
        const bool is_near = got == wanted || fabs(got - wanted) < 1e-6 * fabs(wanted);
        const bool has_sign = result.promise != REF_EXACT || !signbit(got) == !signbit(wanted);
        if (end == expected || (isnan(wanted) ? !isnan(got) : !is_near || !has_sign))
            STOP("%s: sample %d is %f", stage, i, got);
        expected = end;
    }
    free(result.exact.samples);
}

static void windows_agree_with_scipy(void **state) {
    (void)state;
    /* From scipy.ndimage 1.17. The levels are made of its uniform_filter, and its generic_filter with numpy.std. */
    static const struct {
        const char *stage, *expected;
    } rows[] = {
        {"correlate" MATRIX,
         "4140 2470 1464 3287 808 1690 5480 136 1090 4301 1482 2263 5175 167 4057 3340 2771 1898 4736 1049"},
        {"correlate" MATRIX " border=constant fill=7",
         "3029 112 498 3426 -1095 163 5110 136 1090 1755 561 1295 5175 167 198 2056 1763 -129 5348 -2181"},
        {"convolve" MATRIX " divide=2 offset=1 border=wrap", "2681 -791 2690 1248 246.5 1664.5 1316.5 -344 2790 577.5 "
                                                             "25 2209 917 836.5 2719.5 2117 1029 1686.5 1468.5 495.5"},
        {"convolve [1 2; 4 8] border=reflect",
         "1060 1970 1083 1307 1863 1200 1285 2452 973 747 2151 1498 1583 2066 780 1155 1790 1675 1350 3600"},
        {"sobel", "0 360 176 158 0 180 206.5188 106.8925 351.8011 20 150 85.51023 185.0027 195.2486 318 0 82 36 80 0"},
        {"sobel axis=x border=nearest",
         "480 220 -334 141 215 -50 205 49 -308 -102 -177 -16 155 -189 -183 39 147 -150 200 458"},
        {"sobel axis=y border=wrap", "-230 -84 101 -49 -314 125 25 95 170 45 230 84 -101 49 314 -125 -25 -95 -170 -45"},
        {"box 3x5", "95.33333 107.3333 110.0667 98.86667 96.93333 84.93333 106 102.5333 108.4 85 106.9333 106.3333 "
                    "109.3333 103.4667 106.2 85.6 113 107.8667 110.0667 95.33333"},
        {"median 3", "10 90 35 61 61 120 90 77 61 77 99 99 99 61 35 120 120 120 45 222"},
        {"median 5x3 border=constant fill=100",
         "100 100 100 100 100 100 100 77 100 100 100 100 90 100 100 100 100 100 100 100"},
        {"median 7 border=nearest", "66 66 77 99 140 66 66 77 99 140 66 66 90 99 140 66 66 90 99 140"},
        {"erode 3x1 border=wrap", "10 10 30 30 10 0 0 0 35 35 5 45 45 5 5 66 66 15 15 15"},
        {"dilate 5 shape=disk", "200 250 250 250 140 250 250 250 250 250 180 250 250 250 240 180 180 250 240 240"},
        {"erode 5x3 shape=disk border=nearest", "10 0 10 30 30 0 0 0 0 5 45 0 5 5 5 66 15 15 15 5"},
        {"dilate 5x3 shape=cross border=reflect",
         "200 200 250 200 140 250 250 250 250 250 180 222 250 222 240 180 160 240 240 240"},
        {"open 3 shape=disk iterations=2 border=constant fill=100",
         "100 100 100 100 100 100 100 100 100 100 100 100 100 100 100 100 100 100 100 100"},
        {"close 1x3", "90 200 250 77 140 90 120 250 77 140 180 120 160 222 140 180 120 160 222 240"},
        {"tophat 3", "10 200 0 42 105 90 0 220 0 26 114 54 0 207 0 0 33 115 0 235"},
        {"blackhat 3 shape=cross", "170 0 110 63 0 90 180 0 105 79 0 40 115 0 135 94 61 0 145 0"},
        {"adaptive 3", "0 255 0 0 255 0 0 255 0 0 255 255 0 255 0 0 0 255 0 255"},
        {"adaptive 3x1 -40 border=wrap", "0 255 0 0 255 0 0 255 0 0 255 0 0 255 0 0 0 255 0 255"},
        {"sauvola 3", "0 255 0 0 255 0 0 255 0 0 255 255 0 255 0 0 0 255 0 255"},
        {"sauvola 3 k=0.9 r=200", "0 255 0 255 255 255 0 255 0 255 255 255 0 255 0 255 255 255 0 255"},
    };
    double samples[] = {10, 200, 30, 77, 140, 90, 0, 250, 35, 61, 180, 120, 45, 222, 5, 66, 99, 160, 15, 240};
    for (int r = 0; r < COUNT(rows); r++)
        expect(rows[r].stage, &(ref_image){{REF_U8, 1, REF_NO_ALPHA}, 5, 4, 1, .samples = samples}, rows[r].expected);
}

static void rank_filters_order_zeros_and_spread_nans(void **state) {
    (void)state;
    double samples[] = {0, -0.0, 0, -0.0, INFINITY, -INFINITY, 2, NAN, 3, 4};
    const ref_image row = {{REF_F32, 1, REF_NO_ALPHA}, COUNT(samples), 1, 1, .samples = samples};
    expect("median 3", &row, "-0 0 -0 0 -0 2 nan nan nan 3");
    expect("erode 3", &row, "-0 -0 -0 -0 -inf -inf nan nan nan 3");
    expect("dilate 3", &row, "0 0 0 inf inf inf nan nan nan 4");
}

static void only_what_the_manual_leaves_open_is_open(void **state) {
    (void)state;
    /* The middle sample is at its level, which `adaptive` must decide and `sauvola` need not. */
    double samples[] = {10, 15, 35};
    ref_image row = {{REF_U8, 1, REF_NO_ALPHA}, COUNT(samples), 1, 1, .samples = samples};
    expect("adaptive 3x1", &row, "255 0 255");
    samples[2] = 20;
    expect("sauvola 3x1 k=0", &row, "0 -1 255");
    row.format.type = REF_F32;
    samples[0] = NAN;
    expect("correlate [0 1 2]", &row, "nan 1.797693e308 50");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(windows_agree_with_scipy),
        cmocka_unit_test(rank_filters_order_zeros_and_spread_nans),
        cmocka_unit_test(only_what_the_manual_leaves_open_is_open),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
