/* Operands: their text, their errors, and how branches become passes. */
#include "planning.h"

static void spellings_give_the_same_stages(void **state) {
    (void)state;
    static const char *const rows[][2] = {
        {"sub(gray)", "gray.sub (gray)."},
        {"sub b=( gray ) a=3 scale=2", "gray.sub 3 (gray) scale=2."},
        {"sub b=4 ()", "sub () 4."},
        {"min (\n gray # dull\n invert\n) offset=1", "gray.invert.min (gray | invert) offset=1."},
        {"stack (gray)(GRAY) 5", "gray.stack (gray) (gray) 5."},
        {"normalize 0.5 [1; 2; 3]", "normalize [0.5] [1; 2; 3]."},
    };
    for (int r = 0; r < COUNT(rows); r++)
        assert_stages(parse(rows[r][0]), rows[r][1]);
}

static void calls_give_operands(void **state) {
    (void)state;
    pxf_pipeline *pipeline = parse("");
    ASSERT_OK(pxf_pipeline_add(pipeline, "div", &error));
    ASSERT_FAILS(pxf_pipeline_set_text(pipeline, "b", "(gamma 0)", &error), PXF_ERROR_PIPELINE, "g must be");
    ASSERT_FAILS(pxf_pipeline_set_text(pipeline, "b", "(gray) 2", &error), PXF_ERROR_PIPELINE, "b must be");
    ASSERT_FAILS(pxf_pipeline_set_text(pipeline, "scale", "(gray)", &error), PXF_ERROR_PIPELINE, "not a pipeline");
    ASSERT_OK(pxf_pipeline_set_text(pipeline, "b", "(gray | invert)", &error));
    ASSERT_OK(pxf_pipeline_set_number(pipeline, "a", 9, &error));
    assert_stages(pipeline, "gray.invert.div 9 (gray | invert).");
}

static void mistakes_are_pointed_at(void **state) {
    (void)state;
    static const char *const rows[][2] = {
        {"sub <(>gaussian 2", "sub: this ( is never closed"},
        {"sub (gray)<)>", "has no ( before it"},
        {"gray | <(>invert)", "parentheses hold an operand"},
        {"sub (gray <|>)", "a stage is missing after"},
        {"sub (<gausian> 2)", "did you mean 'gaussian'"},
        {"sub (add (gamma <0>))", "gamma: g must be"},
        {"sub (gray | channel <1>)", "channel: there is no channel 1"},
        {"sub <gaussian> 2", "put the operand in parentheses"},
        {"<sub>", "b is missing"},
        {"<sub> a=(gray)", "b is missing"},
        {"sub 1 (gray) <(>gray)", "one argument too many"},
        {"sub 1 <2>", "both operands are numbers"},
        {"sub 1 scale=<(>gray)", "not a pipeline in parentheses"},
        {"fftmask mask<(>1).png", "needs quotes"},
        {"add <(channel 0 1)>", "3 and 2 colour channels"},
        {"mul <1e39>", "up to 3.4e38"},
        {"div <1e-50>", "too close to 0"},
        {"div (gray) scale=1e7 <offset=-1e7>", "too large for a result within 1 level on u8"},
        {"add 1 <offset=1e17>", "too large"},
        {"<stack> 1 2", "every operand is a number"},
        {"stack (stack () () () () () () ()) (stack () () () () () () ()) | stack () <()>", "more than 64 channels"},
        {"stack (<correlate> row=[1e20 -1e20] | gaussian 1) () | channel 3", "too large"},
        {"normalize <[1 2]> 1", "2 values for 3 colour channels"},
        {"normalize 0 <[1 0 1]>", "std must be"},
        {"unsharp 1 amount=<101>", "from 0 to 100"},
    };
    for (int r = 0; r < COUNT(rows); r++)
        assert_refused(rows[r][0], shape_of(PXF_U8, 3, NO_ALPHA), rows[r][1]);
    assert_refused("<add> 1", shape_of(PXF_U8, 1, 0), "only channel is alpha");
    assert_refused("<stack> () 1", shape_of(PXF_U8, 64, 0), "with alpha");
}

static text repeated(const char *start, const char *part, int count) {
    text source = {0};
    text_append(&source, "%s", start);
    for (int i = 0; i < count; i++)
        text_append(&source, "%s", part);
    return source;
}

static void nesting_and_length_have_limits(void **state) {
    (void)state;
    const pxf_shape gray = shape_of(PXF_U8, 1, NO_ALPHA);
    text open = repeated("", "add (", 16), deepest = repeated(open.chars, ")", 16),
         many = repeated("add (", "invert|", 999);
    assert_passes(deepest.chars, gray, "*{read table};");
    text_append(&open, "add <(>");
    assert_refused(open.chars, gray, "at most 16 deep");
    text_append(&many, "<invert>)");
    assert_refused(many.chars, gray, "at most 1000 stages");
    free(open.chars);
    free(deepest.chars);
    free(many.chars);
}

static void branches_fuse_and_share_their_filters(void **state) {
    (void)state;
    static const struct {
        const char *source;
        int alpha, passes, filters;
    } rows[] = {
        {"div (gaussian 50) scale=200", NO_ALPHA, 1, 1},
        {"div (gaussian 50) scale=200", 3, 1, 1},
        {"cast f32 | div (sub (channel 3) (channel 2)) (add (channel 3) (channel 2))", NO_ALPHA, 1, 0},
        {"linear | unsharp 1 | srgb | convert u8", 3, 1, 1},
        {"mul (gaussian 2) (gaussian sigma=2 | invert)", NO_ALPHA, 1, 1},
        {"add (sub (gaussian 2)) (absdiff (gaussian 2))", NO_ALPHA, 1, 1},
        {"sub (gaussian 2) (gaussian 2 border=wrap)", NO_ALPHA, 2, 2},
        {"sub (correlate [1 2]) (correlate [1; 2])", NO_ALPHA, 2, 2},
        {"sub (gaussian 1) (gaussian 1 | gaussian 2)", NO_ALPHA, 2, 2},
        {"add (sub (gaussian 1) | gaussian 2) (mul (gaussian 1) | gaussian 3)", NO_ALPHA, 5, 3},
        {"sub (gaussian 1) (gaussian 2)", 3, 3, 2},
        {"stack (gaussian 1) (gaussian 2) (gaussian 3)", NO_ALPHA, 3, 3},
        {"sub (fftshift)", NO_ALPHA, 2, 0},
        {"stack (gaussian 1 | gaussian 2) () | channel 5", NO_ALPHA, 1, 0},
    };
    for (int r = 0; r < COUNT(rows); r++) {
        pxf_schedule *schedule = fused(rows[r].source, shape_of(PXF_U8, 4, rows[r].alpha));
        int filters = 0;
        for (int i = 0; i < schedule->pass_count; i++) {
            const pxf_pass *pass = &schedule->passes[i];
            filters += pass->kind != PXF_KIND_POINT;
            assert_int_equal(pass->load.source_count, pass->kind != PXF_KIND_POINT);
        }
        if (schedule->pass_count != rows[r].passes || filters != rows[r].filters)
            STOP("%s has %d passes and %d filters", rows[r].source, schedule->pass_count, filters);
        pxf_schedule_destroy(schedule);
    }
}

static void programs_hold_only_what_is_needed(void **state) {
    (void)state;
    const pxf_shape gray = shape_of(PXF_U8, 1, NO_ALPHA), floats = shape_of(PXF_F32, 1, NO_ALPHA);
    assert_passes("sub (gaussian 2)", floats, "*{read} > {read read sub};");
    assert_passes("mul 2 | max (invert)", gray, "*{read table};");
    assert_passes("stack 7 () | channel 0", gray, "*{read table};");
    pxf_schedule *schedule = fused("invert | div (gaussian 0) scale=2", gray);
    assert_non_null(strstr(schedule->passes[0].stages, "invert | div (gaussian 0) scale=2"));
    pxf_schedule_destroy(schedule);
}

static void the_halo_is_the_furthest_branch(void **state) {
    (void)state;
    const char *source = "gaussian 1 | sub (gaussian 3x0) (gaussian 1 | convolve column=[1 1 1 1]) | correlate [1 1]";
    for (int fuse = 0; fuse < 2; fuse++) {
        pxf_schedule *schedule = schedule_once(parse(source), shape_of(PXF_U8, 4, 3), fuse);
        const int64_t halo[] = {schedule->halo.left, schedule->halo.right, schedule->halo.top, schedule->halo.bottom};
        assert_memory_equal(halo, ((int64_t[]){3 + 9 + 1, 3 + 9, 3 + 3 + 1, 3 + 3 + 2}), sizeof halo);
        pxf_schedule_destroy(schedule);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spellings_give_the_same_stages),
        cmocka_unit_test(calls_give_operands),
        cmocka_unit_test(mistakes_are_pointed_at),
        cmocka_unit_test(nesting_and_length_have_limits),
        cmocka_unit_test(branches_fuse_and_share_their_filters),
        cmocka_unit_test(programs_hold_only_what_is_needed),
        cmocka_unit_test(the_halo_is_the_furthest_branch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
