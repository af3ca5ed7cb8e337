/* The planner's arithmetic for whole matrices, carried out on single windows and held to exact sums. */
#include <math.h>

#include "planning.h"
#include "support/random.h"

enum {
    LONGEST_SIDE = 21
};

typedef struct exact_matrix {
    double weights[LONGEST_SIDE * LONGEST_SIDE], divide, offset;
    int width, height;
} exact_matrix;

static pxf_schedule *plan_matrix(const exact_matrix *exact, pxf_type type) {
    pxf_pipeline *pipeline = parse("correlate [1]");
    ASSERT_OK(pxf_pipeline_set_matrix(pipeline, "matrix", exact->weights, (size_t)exact->height, (size_t)exact->width,
                                      &error));
    ASSERT_OK(pxf_pipeline_set_number(pipeline, "divide", exact->divide, &error));
    ASSERT_OK(pxf_pipeline_set_number(pipeline, "offset", exact->offset, &error));
    pxf_schedule *schedule = schedule_once(pipeline, shape_of(type, 1, NO_ALPHA), true);
    assert_int_equal(schedule->passes[0].kind, PXF_KIND_MATRIX);
    return schedule;
}

static double planned_weight(const pxf_matrix *plan, int index) {
    if (plan->arithmetic == PXF_ARITHMETIC_FIXED)
        return ldexp(((const int16_t *)plan->weights)[index], -plan->shift);
    return plan->arithmetic == PXF_ARITHMETIC_FLOAT ? ((const float *)plan->weights)[index]
                                                    : ((const double *)plan->weights)[index];
}

/* Kinds 0 and 1 drive the sum to its ends, 2 and 3 the error of the weights. */
static void assert_accurate(const pxf_matrix *plan, const exact_matrix *exact, int kind) {
    const pxf_type type = plan->window.shape.type;
    const bool fixed = plan->arithmetic == PXF_ARITHMETIC_FIXED, single = plan->arithmetic == PXF_ARITHMETIC_FLOAT;
    double sum = fixed ? ldexp(plan->bias, -plan->shift) : plan->offset, magnitudes = fabs(sum);
    long double expected = exact->offset;
    for (int i = 0; i < exact->width * exact->height; i++) {
        const double wanted = exact->weights[i] / exact->divide, used = planned_weight(plan, i);
        const bool high = ((kind < 2 ? wanted : used - wanted) > 0) == kind % 2;
        const double sample = high ? pxf_type_max(type) : -(type == PXF_F32);
        sum = single ? fmaf((float)used, (float)sample, (float)sum) : fma(used, sample, sum);
        expected += (long double)wanted * sample;
        magnitudes += fabs(used) * 255;
    }
    assert_true(!fixed || ldexp(magnitudes, plan->shift) <= INT32_MAX);
    const double error = fabs((fixed ? floor(sum) : sum) - (double)expected);
    if (!(error <= (type == PXF_F32 ? 1e-5 * fmax(1, fabs(sum)) : (fixed ? 0.75 : 0.49))))
        STOP("a %dx%d matrix on %s is off by %g", exact->width, exact->height, pxf_type_name(type), error);
}

static void fill_at_random(exact_matrix *exact, bool positive, double gain, rng *random) {
    exact->width = rng_between(random, 2, rng_one_in(random, 2) ? 4 : LONGEST_SIDE);
    exact->height = rng_between(random, 2, exact->width);
    for (int i = 0; i < exact->width * exact->height; i++)
        exact->weights[i] = gain * (positive ? rng_unit(random) : 2 * rng_unit(random) - 1);
    exact->divide = exact->width * exact->height;
}

static void random_matrices_keep_the_promise(void **state) {
    (void)state;
    int chosen[3] = {0};
    for (uint64_t trial = 0; trial < 1500; trial++) {
        rng random = rng_stream(11, trial);
        exact_matrix exact = {.offset = rng_one_in(&random, 2) ? 0 : 200 * rng_unit(&random) - 50};
        const double gain = pow(10, 4 * rng_unit(&random) - 1);
        fill_at_random(&exact, rng_one_in(&random, 2), gain, &random);
        pxf_schedule *schedule = plan_matrix(&exact, (pxf_type)(trial % 3));
        for (int kind = 0; kind < 4; kind++)
            assert_accurate(&schedule->passes[0].matrix, &exact, kind);
        chosen[schedule->passes[0].matrix.arithmetic]++;
        pxf_schedule_destroy(schedule);
    }
    for (int i = 0; i < COUNT(chosen); i++)
        assert_true(chosen[i] > 100);
}

static void a_blur_is_fixed_point_and_sums_to_one(void **state) {
    (void)state;
    for (uint64_t trial = 0; trial < 200; trial++) {
        rng random = rng_stream(12, trial);
        exact_matrix exact = {0};
        fill_at_random(&exact, true, 1, &random);
        exact.divide = 0;
        for (int i = 0; i < exact.width * exact.height; i++)
            exact.divide += exact.weights[i];
        pxf_schedule *schedule = plan_matrix(&exact, PXF_U8);
        assert_int_equal(schedule->passes[0].matrix.arithmetic, PXF_ARITHMETIC_FIXED);
        double sum = 0;
        for (int i = 0; i < exact.width * exact.height; i++)
            sum += planned_weight(&schedule->passes[0].matrix, i);
        assert_true(sum == 1);
        pxf_schedule_destroy(schedule);
    }
}

static void whole_weights_stay_small(void **state) {
    (void)state;
    static const struct {
        const char *source;
        int16_t weights[4];
        int shift, bias, anchor;
    } rows[] = {
        {"correlate [1 2; -3 4]", {1, 2, -3, 4}, 0, 0, 1},
        {"convolve [1 2; -3 4]", {4, -3, 2, 1}, 0, 0, 0},
        {"correlate [2 4; 6 4] divide=16 offset=3", {1, 2, 3, 2}, 3, 3 * 8 + 4, 1},
        {"correlate [2 4; 6 4] offset=-7.5", {2, 4, 6, 4}, 0, -7, 1},
        {"correlate [0.5 0; 0 0.25] offset=0.1", {2, 0, 0, 1}, 2, 2, 1},
    };
    for (int r = 0; r < COUNT(rows); r++) {
        pxf_schedule *schedule = fused(rows[r].source, shape_of(PXF_U8, 1, NO_ALPHA));
        const pxf_matrix *plan = &schedule->passes[0].matrix;
        assert_memory_equal(plan->weights, rows[r].weights, sizeof rows[r].weights);
        const int found[] = {plan->shift, plan->bias, plan->window.anchor_x, plan->window.anchor_y};
        assert_memory_equal(found, ((int[]){rows[r].shift, rows[r].bias, rows[r].anchor, rows[r].anchor}),
                            sizeof found);
        pxf_schedule_destroy(schedule);
    }
}

static void a_nearly_separable_matrix_splits_only_within_the_promise(void **state) {
    (void)state;
    static const struct {
        const char *source;
        pxf_kind kind;
    } rows[] = {
        {"correlate [1000 1000; -1000 -1000.001] divide=4000", PXF_KIND_SEPARABLE},
        {"correlate [1000 1000; -1000 -1000.001]", PXF_KIND_MATRIX},
        {"correlate [1 1; 1 1.001] divide=4000", PXF_KIND_MATRIX},
    };
    for (int r = 0; r < COUNT(rows); r++) {
        pxf_schedule *schedule = fused(rows[r].source, shape_of(PXF_U16, 1, NO_ALPHA));
        assert_int_equal(schedule->passes[0].kind, rows[r].kind);
        pxf_schedule_destroy(schedule);
    }
    assert_refused("<correlate> [1e30 0; 0 -1e30]", shape_of(PXF_U8, 1, NO_ALPHA), "too large");
    assert_refused("<correlate> [1e300 0; 0 1] divide=1e-300", shape_of(PXF_F32, 1, NO_ALPHA), "too large");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_matrices_keep_the_promise),
        cmocka_unit_test(a_blur_is_fixed_point_and_sums_to_one),
        cmocka_unit_test(whole_weights_stay_small),
        cmocka_unit_test(a_nearly_separable_matrix_splits_only_within_the_promise),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
