/* The vector kernels that touch a caller's image in a resample or a remap, against the plain ones, between fences. */
#include "cpu/kernel_sets.h"
#include "primitives/remap/cpu/kernels.h"
#include "primitives/resample/cpu/kernels.h"
#include "primitives/resample/scaling_weights.h"

enum {
    TRIALS = 600,
    MOST_TAPS = 7
};

static rng start(void **state) {
    choose_sets(state);
    return rng_stream(1, 0);
}

static void finish_trial(fenced results[2], fenced *input, int trial) {
    if (!fenced_equal(&results[0], &results[1]))
        STOP("the kernels differ in trial %d", trial);
    fenced_destroy(&results[0]);
    fenced_destroy(&results[1]);
    fenced_destroy(input);
}

static void moves_match(void **state) {
    rng random = start(state);
    for (int trial = 0; trial < 2 * TRIALS; trial++) {
        const bool reverses = trial % 2, against_end = rng_one_in(&random, 2);
        const int64_t size = rng_between(&random, 1, 17), length = rng_between(&random, 1, 80);
        const int64_t lines = reverses ? 1 : rng_between(&random, 1, 80), bytes = size * length * lines;
        fenced input = fenced_create(bytes, against_end), results[2];
        const bool are_floats = size % 4 == 0 && rng_one_in(&random, 2);
        fill_samples(&random, are_floats ? PXF_F32 : PXF_U8, are_floats, input.data, are_floats ? bytes / 4 : bytes);
        for (int set = 0; set < 2; set++) {
            results[set] = fenced_create(bytes, against_end);
            if (reverses)
                pxf_remap_kernels_of(&sets[set])->reverse(results[set].data, input.data, size, are_floats, length);
            else
                pxf_remap_kernels_of(&sets[set])
                    ->transpose(&(pxf_transposition){results[set].data, input.data, lines * size, length * size, size,
                                                     lines, length});
        }
        finish_trial(results, &input, trial);
    }
}

static void halving_matches(void **state) {
    rng random = start(state);
    for (int trial = 0; trial < TRIALS; trial++) {
        const pxf_shape shape = pxf_shape_of(rng_between(&random, 1, 200), 1, 1 + trial % 4, trial / 4 % 3);
        const int64_t bytes = shape.width * pxf_pixel_bytes(&shape);
        fenced input = fenced_create(4 * bytes, rng_one_in(&random, 2)), results[2];
        fill_samples(&random, shape.type, true, input.data, 4 * shape.width * shape.channels);
        for (int set = 0; set < 2; set++) {
            results[set] = fenced_create(bytes, true);
            pxf_resample_kernels_of(&sets[set])
                ->halve(&shape, results[set].data, (const char *[]){input.data, input.data + 2 * bytes}, shape.width);
        }
        finish_trial(results, &input, trial);
    }
}

static void columns_match(void **state) {
    rng random = start(state);
    for (int trial = 0; trial < TRIALS; trial++) {
        const pxf_arithmetic arithmetic = (pxf_arithmetic)(trial % 3);
        const pxf_type type = arithmetic == PXF_ARITHMETIC_FIXED ? PXF_U8 : (pxf_type)rng_between(&random, 0, 2);
        const int taps = rng_between(&random, 1, MOST_TAPS);
        const int64_t count = rng_between(&random, 1, 400), bytes = count * pxf_sample_bytes(type);
        fenced input = fenced_create(taps * bytes, rng_one_in(&random, 2)), results[2];
        fill_samples(&random, type, false, input.data, taps * count);
        const char *inputs[MOST_TAPS + 1];
        int16_t fixed[MOST_TAPS + 1] = {0};
        float floats[MOST_TAPS];
        double doubles[MOST_TAPS];
        for (int k = 0; k < taps; k++) {
            inputs[k] = inputs[k + 1] = input.data + k * bytes;
            doubles[k] = 2 * rng_unit(&random) - 1;
            floats[k] = (float)doubles[k];
            fixed[k] = (int16_t)(doubles[k] * INT16_MAX);
        }
        const void *const weights[] = {fixed, floats, doubles};
        pxf_column_job job = {arithmetic, type, inputs, weights[arithmetic], taps, .count = count};
        if (arithmetic == PXF_ARITHMETIC_FLOAT && rng_one_in(&random, 2)) {
            job.taps = rng_between(&random, 1, taps);
            job.next.first = rng_between(&random, 0, job.taps - 1);
            job.next.taps = taps - job.next.first;
            job.next.weights = floats;
        }
        for (int set = 0; set < 2; set++) {
            results[set] = fenced_create((job.next.taps ? 2 : 1) * count * (int64_t)sizeof(float), true);
            job.next.intermediates = (float *)results[set].data + count;
            pxf_resample_kernels_of(&sets[set])->columns(&job, (float *)results[set].data);
        }
        finish_trial(results, &input, trial);
    }
}

static void run_rows(const pxf_resample_kernels *kernels, pxf_row_job job, fenced *results) {
    const int64_t samples = job.width * job.channels, bytes = samples * pxf_sample_bytes(job.type);
    fenced intermediates = fenced_create(job.rows * job.intermediate_pitch * (int64_t)sizeof(float), false);
    fenced sums = fenced_create(job.rows * samples * (int64_t)sizeof(float), true);
    job.transposed_intermediates = (float *)intermediates.data;
    job.transposed_results = (float *)sums.data;
    *results = fenced_create(job.rows * bytes, true);
    void *rows[PXF_HIGHEST_BAND];
    for (int row = 0; row < job.rows; row++)
        rows[row] = results->data + row * bytes;
    kernels->rows(&job, rows);
    fenced_destroy(&intermediates);
    fenced_destroy(&sums);
}

static void rows_match(void **state) {
    rng random = start(state);
    for (int trial = 0; trial < TRIALS; trial++) {
        const int longest = rng_one_in(&random, 8) ? 600 : 40; /* the longer go in pieces */
        const int from = rng_between(&random, 1, longest), to = rng_between(&random, 1, longest);
        const pxf_scaling_filter filter = rng_one_in(&random, 2) ? PXF_SCALING_CUBIC : PXF_SCALING_LINEAR;
        pxf_resample_axis axis;
        ASSERT_OK(pxf_scaling_weights(filter, &(pxf_scaling_axis){.from = from, .to = to}, &axis, &error));
        if (trial % 2) {
            axis.arithmetic = PXF_ARITHMETIC_FLOAT;
            fill_samples(&random, PXF_F32, false, axis.weights, (int64_t)to * axis.pitch);
        }
        pxf_row_job job = {&axis, (pxf_type)(trial % 3), rng_between(&random, 1, 7),
                           pxf_resample_kernels_of(&sets[1])->band_rows, .x = rng_between(&random, 0, to - 1)};
        job.width = to - job.x;
        job.intermediate_pitch = (int64_t)from * job.channels + PXF_FILTER_SLACK / (int64_t)sizeof(float);
        fenced input = fenced_create(job.rows * job.intermediate_pitch * (int64_t)sizeof(float), true), results[2];
        fill_samples(&random, PXF_F32, true, input.data, job.rows * job.intermediate_pitch);
        job.intermediates = (const float *)input.data;
        for (int set = 0; set < 2; set++)
            run_rows(pxf_resample_kernels_of(&sets[set]), job, &results[set]);
        finish_trial(results, &input, trial);
        pxf_resample_axis_release(&axis);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_EACH_SET(moves_match),
        ON_EACH_SET(halving_matches),
        ON_EACH_SET(columns_match),
        ON_EACH_SET(rows_match),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
