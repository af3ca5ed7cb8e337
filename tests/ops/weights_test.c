/* The planner's arithmetic, carried out on single windows as schedule.h defines it and held to exact sums. */
#include <math.h>

#include "planning.h"
#include "support/random.h"

enum {
    MOST_TAPS = 41
};

typedef struct exact_filter {
    double row[MOST_TAPS], column[MOST_TAPS], divide, offset;
    int width, height;
} exact_filter;

typedef struct window {
    float samples[MOST_TAPS][MOST_TAPS];
} window;

static pxf_schedule *plan_filter(const exact_filter *exact, pxf_type type) {
    pxf_pipeline *pipeline = parse("correlate row=[1]");
    ASSERT_OK(pxf_pipeline_set_matrix(pipeline, "row", exact->row, 1, (size_t)exact->width, &error));
    ASSERT_OK(pxf_pipeline_set_matrix(pipeline, "column", exact->column, 1, (size_t)exact->height, &error));
    ASSERT_OK(pxf_pipeline_set_number(pipeline, "divide", exact->divide, &error));
    ASSERT_OK(pxf_pipeline_set_number(pipeline, "offset", exact->offset, &error));
    return schedule_once(pipeline, shape_of(type, 1, NO_ALPHA), true);
}

/* The planned weight for place `index` of the `count` that were asked for, of which the outer ones may be gone. */
static double weight_at(const pxf_taps *taps, pxf_arithmetic arithmetic, int index, int count) {
    const int tap = index - count / 2 + taps->anchor;
    if (tap < 0 || tap >= taps->count)
        return 0;
    if (arithmetic == PXF_ARITHMETIC_FIXED)
        return ((const int16_t *)taps->weights)[tap];
    return arithmetic == PXF_ARITHMETIC_FLOAT ? ((const float *)taps->weights)[tap]
                                              : ((const double *)taps->weights)[tap];
}

static double accumulate(pxf_arithmetic arithmetic, double weight, double value, double sum) {
    return arithmetic == PXF_ARITHMETIC_FLOAT ? fmaf((float)weight, (float)value, (float)sum) : fma(weight, value, sum);
}

/* The result before its last rounding. Doubles hold FIXED's integers exactly. */
static double planned_sum(const pxf_separable *plan, const exact_filter *exact, const window *input) {
    const bool fixed = plan->arithmetic == PXF_ARITHMETIC_FIXED;
    double sum = fixed ? plan->bias : plan->offset, magnitudes = fabs(sum);
    for (int y = 0; y < exact->height; y++) {
        double middle = fixed ? 1 << plan->row_shift >> 1 : 0;
        for (int x = 0; x < exact->width; x++)
            middle = accumulate(plan->arithmetic, weight_at(&plan->row, plan->arithmetic, x, exact->width),
                                input->samples[y][x], middle);
        middle = fixed ? floor(ldexp(middle, -plan->row_shift)) : middle;
        const double weight = weight_at(&plan->column, plan->arithmetic, y, exact->height);
        sum = accumulate(plan->arithmetic, weight, middle, sum);
        magnitudes += fabs(weight * middle);
        assert_true(!fixed || (fabs(middle) <= PXF_MAX_INTERMEDIATE && magnitudes <= INT32_MAX));
    }
    return fixed ? ldexp(sum - (1 << plan->column_shift >> 1), -plan->column_shift) : sum;
}

static double exact_sum(const exact_filter *exact, const window *input) {
    long double sum = 0;
    for (int y = 0; y < exact->height; y++)
        for (int x = 0; x < exact->width; x++)
            sum += (long double)exact->row[x] * exact->column[y] * input->samples[y][x];
    return (double)(sum / exact->divide + exact->offset);
}

/* Kinds 0 and 1 drive the sum to its ends, 2 and 3 the error of the weights; the rest are noise. */
static void fill_window(const pxf_separable *plan, const exact_filter *exact, int kind, rng *random, window *input) {
    const bool floats = plan->window.shape.type == PXF_F32;
    const double max = pxf_type_max(plan->window.shape.type), min = floats ? -1 : 0;
    for (int y = 0; y < exact->height; y++) {
        for (int x = 0; x < exact->width; x++) {
            const double weight = exact->row[x] * exact->column[y] / exact->divide;
            const double planned = ldexp(weight_at(&plan->row, plan->arithmetic, x, exact->width) *
                                             weight_at(&plan->column, plan->arithmetic, y, exact->height),
                                         -plan->row_shift - plan->column_shift);
            const double extreme = ((kind < 2 ? weight : planned - weight) > 0) == kind % 2 ? max : min;
            const double noise = floats ? 2 * rng_unit(random) - 1 : rng_between(random, 0, (int)max);
            input->samples[y][x] = (float)(kind < 4 ? extreme : noise);
        }
    }
}

/* Returns the arithmetic. `exactly` allows no error at all. */
static pxf_arithmetic assert_accurate(const exact_filter *exact, pxf_type type, bool exactly, rng *random) {
    pxf_schedule *schedule = plan_filter(exact, type);
    const pxf_separable *plan = &schedule->passes[0].separable;
    const pxf_arithmetic arithmetic = plan->arithmetic;
    for (int kind = 0; kind < 8; kind++) {
        window input;
        fill_window(plan, exact, kind, random, &input);
        const double expected = exact_sum(exact, &input), error = fabs(planned_sum(plan, exact, &input) - expected);
        const double levels = arithmetic == PXF_ARITHMETIC_FIXED ? 0.25 : 0.49;
        if (!(error <= (exactly ? 0 : (type == PXF_F32 ? 1e-5 * fmax(1, fabs(expected)) : levels))))
            STOP("%s on %s is off by %g", schedule->passes[0].stages, pxf_type_name(type), error);
    }
    pxf_schedule_destroy(schedule);
    return arithmetic;
}

static int random_weights(rng *random, double *weights) {
    const int count = rng_between(random, 1, rng_one_in(random, 2) ? 5 : MOST_TAPS);
    const bool mirrored = rng_one_in(random, 2), positive = rng_one_in(random, 2);
    const double scale = pow(10, 2.5 * rng_unit(random) - 1) / count;
    for (int i = 0; i < count; i++) {
        weights[i] = scale * (positive ? rng_unit(random) : 2 * rng_unit(random) - 1);
        weights[i] = mirrored && i > count / 2 ? weights[count - 1 - i] : weights[i];
    }
    return count;
}

static void random_filters_keep_the_promise(void **state) {
    (void)state;
    int chosen[3] = {0};
    for (uint64_t trial = 0; trial < 1500; trial++) {
        rng random = rng_stream(7, trial);
        exact_filter exact = {.divide = rng_one_in(&random, 2) ? 1 : -0.3};
        exact.offset = rng_one_in(&random, 2) ? 0 : 200 * rng_unit(&random);
        exact.width = random_weights(&random, exact.row);
        exact.height = random_weights(&random, exact.column);
        chosen[assert_accurate(&exact, (pxf_type)(trial % 3), false, &random)]++;
    }
    for (int i = 0; i < COUNT(chosen); i++)
        assert_true(chosen[i] > 100);
}

static void small_whole_kernels_are_exact(void **state) {
    (void)state;
    static const exact_filter filters[] = {
        {{1, 2, 1}, {1, 2, 1}, 16, 0, 3, 3},     {{1, 4, 6, 4, 1}, {1, 4, 6, 4, 1}, 256, 0, 5, 5},
        {{-1, 0, 1}, {1, 2, 1}, 8, 127.5, 3, 3}, {{-1, 3, -1}, {-1, 3, -1}, 1, 0, 3, 3},
        {{1, 3, 3, 1}, {1, 1}, 16, 0, 4, 2},     {{0, 0, 0}, {5}, 1, 9, 3, 1},
    };
    rng random = {1};
    for (int i = 0; i < COUNT(filters); i++) {
        assert_int_equal(assert_accurate(&filters[i], PXF_U8, true, &random), PXF_ARITHMETIC_FIXED);
        assert_int_equal(assert_accurate(&filters[i], PXF_U16, true, &random), PXF_ARITHMETIC_FLOAT);
    }
}

static void the_scale_of_the_weights_does_not_matter(void **state) {
    (void)state;
    static const exact_filter filters[] = {
        {{1e200, 2e200}, {1e-201, 3e-201}, 1, 0, 2, 2},
        {{1e-50, 2e-50}, {1e-50, 3e-50}, 1e-99, 0, 2, 2},
    };
    rng random = {2};
    for (int i = 0; i < COUNT(filters); i++) {
        assert_int_equal(assert_accurate(&filters[i], PXF_U8, false, &random), PXF_ARITHMETIC_FIXED);
        assert_int_equal(assert_accurate(&filters[i], PXF_F32, false, &random), PXF_ARITHMETIC_FLOAT);
    }
}

static void a_whole_matrix_splits_without_thirds(void **state) {
    (void)state;
    const exact_filter exact = {{1, 3, 3, 1}, {1, 3, 3, 1}, 64, 0, 4, 4};
    pxf_schedule *schedule =
        fused("correlate [1 3 3 1; 3 9 9 3; 3 9 9 3; 1 3 3 1] divide=64", shape_of(PXF_U8, 1, NO_ALPHA));
    rng random = {3};
    window input;
    fill_window(&schedule->passes[0].separable, &exact, 4, &random, &input);
    assert_true(planned_sum(&schedule->passes[0].separable, &exact, &input) == exact_sum(&exact, &input));
    pxf_schedule_destroy(schedule);
}

static int64_t sum_of(const pxf_taps *taps) {
    int64_t sum = 0;
    for (int i = 0; i < taps->count; i++)
        sum += ((const int16_t *)taps->weights)[i];
    return sum;
}

static void gaussians_are_cheap_symmetric_and_sum_to_one(void **state) {
    (void)state;
    for (int step = 0; step < 150; step++) {
        const double sigma = 0.1 * pow(1.05, step); /* up to 143 */
        text source = {0};
        text_append(&source, "gaussian %.4f", sigma);
        for (pxf_type type = PXF_U8; type <= (sigma <= 20 ? PXF_F32 : PXF_U8); type++) {
            pxf_schedule *schedule = fused(source.chars, shape_of(type, 1, NO_ALPHA));
            const pxf_separable *plan = &schedule->passes[0].separable;
            assert_int_equal(plan->arithmetic, type == PXF_U8 ? PXF_ARITHMETIC_FIXED : PXF_ARITHMETIC_FLOAT);
            assert_true(plan->row.symmetric && plan->column.symmetric);
            if (type == PXF_U8) {
                assert_int_equal(sum_of(&plan->row), INT64_C(64) << plan->row_shift);
                assert_int_equal(sum_of(&plan->column) * 64, INT64_C(1) << plan->column_shift);
            }
            pxf_schedule_destroy(schedule);
        }
        free(source.chars);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_filters_keep_the_promise),
        cmocka_unit_test(small_whole_kernels_are_exact),
        cmocka_unit_test(the_scale_of_the_weights_does_not_matter),
        cmocka_unit_test(a_whole_matrix_splits_without_thirds),
        cmocka_unit_test(gaussians_are_cheap_symmetric_and_sum_to_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
