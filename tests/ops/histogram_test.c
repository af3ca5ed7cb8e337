/* Decisions from more samples than a test can hold, and the planning of histograms and of `load`. */
#include "planning.h"
#include "primitives/histogram/histogram_math.h"

static pxf_index counts[65536];

/* The expected levels are from Python's fractions. One sample in 2^46 tips the balance. */
static void otsu_is_exact_at_the_largest_counts(void **state) {
    (void)state;
    const pxf_index side = (1LL << 44) + 12345, middle = (1LL << 45) - 99991;
    const struct {
        pxf_index low, middle, high;
        int level;
    } rows[] = {{side, middle, side, 1},
                {side, middle, side + 1, 32768},
                {side + 1, middle, side, 1},
                {1, (1LL << 46) - 2, 1, 1},
                {1, (1LL << 46) - 3, 2, 32768}};
    for (int i = 0; i < COUNT(rows); i++) {
        counts[1] = rows[i].low;
        counts[32768] = rows[i].middle;
        counts[65535] = rows[i].high;
        const pxf_tally all = pxf_tally_bins(counts, 0, 65536);
        assert_int_equal(pxf_best_split(counts, 0, 65536, (pxf_tally){0, 0}, all).bin, rows[i].level);
    }
}

static void ranks_are_exact(void **state) {
    (void)state;
    const int percent = PXF_ALL_SAMPLES / 100;
    assert_int_equal(pxf_rank_of(0, 5), 1);
    assert_int_equal(pxf_rank_of(7 * percent, 100), 7);
    assert_int_equal(pxf_rank_of(7 * percent, 101), 8);
    assert_int_equal(pxf_rank_of(99 * percent, 70000000000001), 69300000000001);
    assert_int_equal(pxf_rank_of(100 * percent, 1LL << 46), 1LL << 46);
}

static void stretching_integers_rounds_exactly(void **state) {
    (void)state;
    for (int length = 1; length <= 65535; length += length < 300 || length > 65400 ? 1 : 97) {
        const pxf_ramp ramp = pxf_stretch_ramp((pxf_decision){.low_bin = 65535 - length, .high_bin = 65535}, 65535);
        for (int64_t above = 0; above <= length; above++)
            if (pxf_stretch_integer((unsigned)(65535 - length + above), ramp) !=
                (2 * above * 65535 + length) / length / 2)
                STOP("%d of %d", (int)above, length);
    }
}

static void neighbours_fuse_into_a_histogram(void **state) {
    (void)state;
    assert_passes("gray | gamma 2 | otsu | invert", shape_of(PXF_U8, 3, NO_ALPHA),
                  "{read read read gray table} > *{read table};");
    assert_passes("equalize", shape_of(PXF_U16, 2, 1), "{read} > {read read};");
}

static void wrong_percentiles_are_pointed_at(void **state) {
    (void)state;
    const pxf_shape shape = shape_of(PXF_U8, 1, NO_ALPHA);
    assert_refused("stretch 60 <40>", shape, "hi (40) must be above lo (60)");
    assert_refused("stretch <99.5>", shape, "hi (99) must be above lo (99.5)");
    assert_refused("stretch 1 <101>", shape, "a number from 0 to 100");
    assert_refused("<equalize>", gray_of(1 << 24, (1 << 22) + 1), "at most 2^46 samples");
}

/* The first `otsu` here is computed only if nothing is fused. */
static void fusion_changes_no_name(void **state) {
    (void)state;
    for (int fuse = 0; fuse < 2; fuse++) {
        pxf_schedule *schedule = schedule_once(parse("stack (otsu) (invert | otsu) (gamma 2 | otsu) | channel 2 1"),
                                               shape_of(PXF_U8, 1, NO_ALPHA), fuse);
        assert_true(schedule->report_count >= 2);
        assert_string_equal(schedule->reports[schedule->report_count - 2].name, "otsu_2");
        assert_string_equal(schedule->reports[schedule->report_count - 1].name, "otsu_3");
        pxf_schedule_destroy(schedule);
    }
}

static void a_loaded_image_is_read_by_the_pass_that_uses_it(void **state) {
    (void)state;
    scratch_file flat;
    scratch_white_picture(&flat);
    text source = {0};
    text_append(&source, "gaussian 1 | min (load '%s')", flat.path);
    pxf_schedule *schedule = fused(source.chars, shape_of(PXF_U8, 1, NO_ALPHA));
    assert_int_equal(schedule->pass_count, 1);
    assert_non_null(schedule->buffers[schedule->passes[0].store.sources[1]].contents);
    assert_refused("invert | <load> flat.png", gray_of(1, 1), "would discard what comes before it");
    assert_refused("sub (invert | <load> flat.png)", gray_of(1, 1), "would discard what comes before it");
    pxf_schedule_destroy(schedule);
    unlink(flat.path);
    free(source.chars);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(otsu_is_exact_at_the_largest_counts),
        cmocka_unit_test(ranks_are_exact),
        cmocka_unit_test(stretching_integers_rounds_exactly),
        cmocka_unit_test(neighbours_fuse_into_a_histogram),
        cmocka_unit_test(wrong_percentiles_are_pointed_at),
        cmocka_unit_test(fusion_changes_no_name),
        cmocka_unit_test(a_loaded_image_is_read_by_the_pass_that_uses_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
