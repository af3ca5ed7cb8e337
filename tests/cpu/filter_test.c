/* The vector kernels of separable filters against the plain ones, at every length up to several steps, between fences.
 */
#include "backends/cpu/kernels/samples.h"
#include "core/memory.h"
#include "cpu/kernel_sets.h"
#include "primitives/separable/cpu/kernels.h"

enum {
    FILTER_TRIALS = 1500
};

static void weave_ring(pxf_arranged_filter *filter) {
    filter->weave_bytes = (int64_t)pxf_pair_count(&filter->separable.column) * 2 * PXF_CACHE_LINE;
}

/* Filters `rows` of `line` pixels into two of `width`. Each kernel is of the set that its bit of `choice` picks. */
static fenced run_filter(const pxf_arranged_filter *filter, const fenced *rows, int64_t line, int64_t width,
                         int choice) {
    const pxf_separable *separable = &filter->separable;
    const pxf_arithmetic arithmetic = separable->arithmetic;
    const int64_t channels = separable->window.shape.channels, pixel_bytes = pxf_pixel_bytes(&separable->window.shape);
    const int64_t even = pxf_round_up(width, 2), entries = pxf_pair_count(&separable->column);
    const bool paired = arithmetic == PXF_ARITHMETIC_FIXED && channels > 1;
    const pxf_upcoming nothing = {0};
    const int64_t half_bytes = pxf_round_up(even * channels * (2 << arithmetic) + PXF_FILTER_SLACK, PXF_CACHE_LINE);
    fenced ring = fenced_create(entries * 2 * half_bytes, true), lines[2];
    for (int row = 0; row < 2; row++)
        lines[row] = fenced_create(line * channels * (2 << arithmetic) + PXF_FILTER_SLACK, true);
    char **window = allocate((size_t)entries * sizeof *window);
    for (int64_t e = 0; e < entries; e++) {
        window[e] = ring.data + e * 2 * PXF_CACHE_LINE;
        for (int row = 0; row < 2; row++) {
            const char *samples = rows->data + (2 * e + row) * line * pixel_bytes;
            if (filter->takes_samples)
                memcpy(lines[row].data, samples, (size_t)(line * pixel_bytes));
            else
                pxf_separable_kernels_of(&sets[choice & 1])
                    ->filter[arithmetic]
                    .widen(filter, lines[row].data, samples, line * channels);
        }
        pxf_separable_kernels_of(&sets[choice >> 1 & 1])
            ->filter[arithmetic]
            .rows(filter, window[e], (const void *[]){lines[0].data, lines[1].data}, even * channels, &nothing);
    }
    fenced results = fenced_create(2 * width * pixel_bytes, true), pairs = fenced_create(2 * even * pixel_bytes, true);
    void *natural[2] = {results.data + width * pixel_bytes, results.data};
    void *unordered[2] = {pairs.data + even * pixel_bytes, pairs.data};
    pxf_separable_kernels_of(&sets[choice >> 2 & 1])
        ->filter[arithmetic]
        .columns(filter, paired ? unordered : natural, window, (paired ? even : width) * channels, &nothing);
    for (int row = 0; paired && row < 2; row++)
        pxf_separable_kernels_of(&sets[choice >> 3])->unpair(filter, natural[row], unordered[row], width * channels);
    free(window);
    fenced_destroy(&pairs);
    fenced_destroy(&lines[0]);
    fenced_destroy(&lines[1]);
    fenced_destroy(&ring);
    return results;
}

static void filter_kernels_match(void **state) {
    choose_sets(state);
    for (int trial = 0; trial < FILTER_TRIALS; trial++) {
        rng random = rng_stream(3, trial);
        const int channels = rng_one_in(&random, 2) ? 1 : rng_between(&random, 2, trial % 8 ? 9 : PXF_MAX_CHANNELS);
        const pxf_type type = rng_one_in(&random, 2) ? PXF_U8 : rng_between(&random, PXF_U16, PXF_F32);
        const pxf_shape shape = pxf_shape_of(1 + trial % (LONGEST / 2), 2, channels, type);
        const int row_taps = rng_between(&random, 1, 26);
        pxf_separable separable = random_separable(&random, &shape, row_taps, rng_between(&random, 1, 26));
        pxf_arranged_filter filter;
        ASSERT_OK(pxf_filter_init(&filter, &separable, &error));
        const int64_t even = pxf_round_up(shape.width, 2), line = even + row_taps / 2 * 2;
        weave_ring(&filter);

        const int64_t samples = 2 * line * channels * pxf_pair_count(&separable.column);
        fenced rows = fenced_create(samples * pxf_sample_bytes(type), trial % 2);
        fill_samples(&random, type, rng_one_in(&random, 4), rows.data, samples);
        const int choice = rng_one_in(&random, 4) ? rng_between(&random, 1, 15) : 15;
        fenced results[2] = {run_filter(&filter, &rows, line, shape.width, 0),
                             run_filter(&filter, &rows, line, shape.width, choice)};
        expect_equal(results, "a filter", shape.width * channels);
        fenced_destroy(&rows);
        pxf_filter_free(&filter);
        separable_free(&separable);
    }
}

/* A white image, and weights at the limits of separable.h, where folding them would leave 16 or 32 bits. */
static void extreme_weights_do_not_overflow(void **state) {
    choose_sets(state);
    static int16_t peak[9] = {0, 0, 0, 16384, 32767, 16384, 0, 0, 0};
    static int16_t flat[9] = {14000, 14000, 14000, 14000, 14000, 14000, 14000, 14000, 14000};
    const pxf_separable separable = {.window.shape = pxf_shape_of(64, 2, 1, PXF_U8),
                                     .row = {9, 4, true, peak},
                                     .column = {9, 4, true, flat},
                                     .row_shift = 10,
                                     .column_shift = 24};
    pxf_arranged_filter filter;
    ASSERT_OK(pxf_filter_init(&filter, &separable, &error));
    weave_ring(&filter);
    fenced rows = fenced_create(72 * 10, true);
    memset(rows.data, 255, rows.bytes);
    fenced results = run_filter(&filter, &rows, 72, 64, 15);
    for (size_t i = 0; i < results.bytes; i++)
        assert_int_equal(results.data[i], 122); /* 16320 * 9 * 14000 >> 24 */
    fenced_destroy(&results);
    fenced_destroy(&rows);
    pxf_filter_free(&filter);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_EACH_SET(filter_kernels_match),
        ON_EACH_SET(extreme_weights_do_not_overflow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
