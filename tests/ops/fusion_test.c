/* The shape of schedules: their passes, programs, tables and buffers. */
#include <math.h>

#include "planning.h"

static void point_stages_join_their_filters(void **state) {
    (void)state;
    const pxf_shape rgb = shape_of(PXF_U8, 3, NO_ALPHA), rgba = shape_of(PXF_U8, 4, 3);
    assert_passes("gray | gamma 0.4 | gaussian 2 | threshold 190", rgb, "{read read read gray table} > *{read above};");
    assert_passes("gaussian 1 | invert | gaussian 2", rgb, "*{read} > *{read table};*{read} > *{read};");
    assert_passes("correlate row=[1 -1] | channel 3", rgba, "{read};");
    assert_passes("correlate row=[1 -1]", shape_of(PXF_U8, 1, 0), "*{read};");
    assert_passes("gaussian 1", shape_of(PXF_U8, 1, 0), "*{read} > *{read};");
}

static void chains_become_the_cheapest_instruction(void **state) {
    (void)state;
    const pxf_shape rgb = shape_of(PXF_U8, 3, NO_ALPHA), gray = shape_of(PXF_U8, 1, NO_ALPHA);
    const pxf_shape deep = shape_of(PXF_U16, 1, NO_ALPHA), floats = shape_of(PXF_F32, 1, NO_ALPHA);
    assert_passes("", rgb, "*{read};");
    assert_passes("channel 2 1 0", rgb, "{read read read};");
    assert_passes("channel 2 1 0 | invert | channel 2 1 0", rgb, "*{read table};");
    assert_passes("invert | invert", shape_of(PXF_U8, 4, 0), "*{read};");
    assert_passes("rgb | gray", gray, "*{read};");
    assert_passes("convert f32 | gamma 2.2 | gamma 0.4545 | convert u8", rgb, "*{read};");
    assert_passes("gamma 2 | threshold 100", gray, "*{read above};");
    assert_passes("invert | threshold 100", gray, "*{read table};");
    assert_passes("cast u16 | cast f32", gray, "*{read widen};");
    assert_passes("invert", deep, "*{read widen constant sub round};");
    assert_passes("invert | gamma 2 | convert u8", deep, "*{read table};");
    assert_passes("convert u8 | gamma 2", deep, "*{read widen constant mul round table};");
    assert_passes("clamp 9 60000 | invert | clamp 7000 50000 | invert", deep, "*{read table};");
    assert_passes("cast u8 | gamma 2 | invert", floats, "*{read round table};");
}

static void a_table_rounds_after_every_stage(void **state) {
    (void)state;
    pxf_schedule *schedule = fused("gamma 2.2 | levels 10 214 | invert | convert u16", shape_of(PXF_U8, 4, 3));
    const pxf_point_program *store = &schedule->passes[0].store;
    assert_int_equal(store->table_count, 2); /* one for the three colours, one for alpha */
    const uint16_t *colour = store->tables[store->instructions[store->outputs[1]].table].entries;
    const uint16_t *alpha = store->tables[store->instructions[store->outputs[3]].table].entries;
    for (int v = 0; v < 256; v++) {
        const int dark = (int)lround(255 * pow(v / 255.0, 2.2));
        const int stretched = dark < 10 ? 0 : (dark > 214 ? 255 : ((dark - 10) * 255 + 102) / 204);
        assert_int_equal(colour[v], (255 - stretched) * 257);
        assert_int_equal(alpha[v], v * 257);
    }
    pxf_schedule_destroy(schedule);
}

static void a_threshold_is_rounded_down(void **state) {
    (void)state;
    static const struct {
        const char *source;
        pxf_type type;
        float level;
    } rows[] = {{"threshold 127.9", PXF_U8, 127},           {"threshold -7", PXF_U8, -1},
                {"threshold 1e30", PXF_U16, 65535},         {"threshold 0.5", PXF_F32, 0.5f},
                {"threshold 0.1", PXF_F32, 0x1.999998p-4f}, {"threshold 1e99", PXF_F32, 0x1.fffffep127f}};
    for (int r = 0; r < COUNT(rows); r++) {
        pxf_schedule *schedule = fused(rows[r].source, shape_of(rows[r].type, 1, NO_ALPHA));
        const pxf_point_program *store = &schedule->passes[0].store;
        assert_true(store->instructions[store->outputs[0]].number == rows[r].level);
        pxf_schedule_destroy(schedule);
    }
}

static void alpha_follows_its_channel(void **state) {
    (void)state;
    static const struct {
        const char *source;
        int channels, alpha;
    } rows[] = {{"gray", 2, 1},
                {"gray | rgb", 4, 3},
                {"rgb", 4, 1},
                {"channel 1", 1, NO_ALPHA},
                {"channel 1 1 1", 3, NO_ALPHA},
                {"channel 0 2 1 1", 4, 2},
                {"flatten", 3, NO_ALPHA},
                {"threshold 9", 1, NO_ALPHA},
                {"convolve [1 2] | gaussian 1", 4, 1}};
    for (int r = 0; r < COUNT(rows); r++) {
        pxf_schedule *schedule = fused(rows[r].source, shape_of(PXF_U8, 4, 1));
        const pxf_shape expected = shape_of(PXF_U8, rows[r].channels, rows[r].alpha);
        if (!pxf_shape_equal(&schedule->buffers[PXF_OUTPUT_BUFFER].shape, &expected))
            STOP("%s gives %s", rows[r].source, pxf_shape_describe(&schedule->buffers[PXF_OUTPUT_BUFFER].shape).chars);
        pxf_schedule_destroy(schedule);
    }
}

static void passes_take_turns_in_two_slots(void **state) {
    (void)state;
    const char *source = "gaussian 1 | gaussian 2x0 | convolve row=[1 1] | invert | correlate column=[1 1 1 1]";
    for (int fuse = 0; fuse < 2; fuse++) {
        pxf_schedule *schedule = schedule_once(parse(source), shape_of(PXF_U8, 4, 3), fuse);
        assert_int_equal(schedule->pass_count, fuse ? 4 : 5);
        assert_int_equal(schedule->slot_count, 2);
        int32_t before = PXF_INPUT_BUFFER;
        for (int i = 0; i < schedule->pass_count; i++) {
            const pxf_pass *pass = &schedule->passes[i];
            assert_int_equal((pass->kind == PXF_KIND_POINT ? &pass->store : &pass->load)->sources[0], before);
            assert_int_not_equal(schedule->buffers[pass->target].slot, schedule->buffers[before].slot);
            assert_int_equal(schedule->buffers[pass->target].shape.type, PXF_U8); /* never premultiplied */
            if (pass->target == PXF_OUTPUT_BUFFER)
                assert_memory_equal(pass->store.sources, ((int32_t[]){PXF_FILTER_RESULT, before}), 2 * sizeof before);
            before = pass->target;
        }
        assert_int_equal(before, PXF_OUTPUT_BUFFER);
        const int64_t halo[] = {schedule->halo.left, schedule->halo.right, schedule->halo.top, schedule->halo.bottom};
        assert_memory_equal(halo, ((int64_t[]){3 + 6, 3 + 6 + 1, 3 + 2, 3 + 1}), sizeof halo);
        pxf_schedule_destroy(schedule);
    }
}

static void a_pass_names_its_stages_and_arithmetic(void **state) {
    (void)state;
    pxf_schedule *schedule =
        fused("gray|correlate [1 2 1] divide=4|threshold 190|gaussian 1", shape_of(PXF_U8, 3, NO_ALPHA));
    pxf_text description = {0};
    pxf_pass_describe(&schedule->passes[0], &description);
    assert_string_equal(description.chars, "gray | correlate [1 2 1] divide=4 | threshold 190: "
                                           "3x1 taps in 16-bit fixed point, worst error 0.5 levels");
    pxf_text_free(&description);
    pxf_schedule_destroy(schedule);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(point_stages_join_their_filters),
        cmocka_unit_test(chains_become_the_cheapest_instruction),
        cmocka_unit_test(a_table_rounds_after_every_stage),
        cmocka_unit_test(a_threshold_is_rounded_down),
        cmocka_unit_test(alpha_follows_its_channel),
        cmocka_unit_test(passes_take_turns_in_two_slots),
        cmocka_unit_test(a_pass_names_its_stages_and_arithmetic),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
