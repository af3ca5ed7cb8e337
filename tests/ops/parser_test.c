/* The pipeline language: what it accepts, and where its errors point. */
#include <float.h>
#include <locale.h>

#include "core/number.h"
#include "planning.h"

static void spellings_give_the_same_stages(void **state) {
    (void)state;
    static const char *const rows[][2] = {
        {"", "copy."},
        {" \n# nothing\r\n", "copy."},
        {"gray|gamma .4", "gray.gamma 0.4."},
        {"gray # first\r\n\r\n\tgamma +4E-1#second", "gray.gamma 0.4."},
        {"gray |\n gamma g=0.4\r| invert", "gray.gamma 0.4.invert."},
        {"Levels HI=200 10", "levels 10 200."},
        {"gaussian 0x2 fill=7 border=constant", "gaussian 0x2 border=constant fill=7."},
        {"channel 2 0 0 1", "channel 2 0 0 1."},
        {"threshold \xE2\x88\x92"
         "3.",
         "threshold -3."},
        {"correlate [1,2;2,4]", "correlate [1 2; 2 4]."},
        {"correlate [ 1 2 # a ] or | here\n 2 4 ] divide=9", "correlate [1 2; 2 4] divide=9."},
        {"convolve column=[1 2 3 4 5 6 7 8 9 10]", "convolve column=[10x1 values]."},
    };
    for (int r = 0; r < COUNT(rows); r++)
        assert_stages(parse(rows[r][0]), rows[r][1]);
}

static void wrong_text_is_pointed_at(void **state) {
    (void)state;
    static const char *const rows[][2] = {
        {"gray | <gausian> 2", "unknown stage 'gausian'; did you mean 'gaussian'?"},
        {"<grey>", "did you mean 'gray'?"},
        {"<grayscale>", "did you mean 'gray'?"},
        {"<thresh> 3", "did you mean 'threshold'?"},
        {"<blur> 2", "choose from gamma, invert"},
        {"gaussian 2 <boder>=wrap", "gaussian: unknown argument 'boder'; did you mean 'border'?"},
        {"gaussian 2 border=<warp>", "did you mean 'wrap'?"},
        {"convert <float>", "choose from u8, u16, f32"},
        {"gray <x>=1", "choose from when"},
        {"gray | <gamma>", "g is missing"},
        {"gamma <0>", "above 0, up to 100, not 0"},
        {"gamma <100.5>", "not 100.5"},
        {"gamma <0,4>", "not '0,4'"},
        {"gamma 1 <2>", "one argument too many"},
        {"gamma 1 <g>=2", "g is given twice"},
        {"gray <gamma> 2", "put a | before it"},
        {"gaussian 2 <wrap>", "key=value"},
        {"gaussian <2x>", "SXxSY"},
        {"gaussian <2x-1>", "not -1"},
        {"gaussian 2 radius=<1.5>", "whole number"},
        {"gaussian 2 <radius=>", "without spaces"},
        {"gaussian 2 <radius => 3", "without spaces"},
        {"gaussian 2 <fill=3>", "border=constant"},
        {"levels 5 <5>", "hi (5) must be above lo (5)"},
        {"clamp 5 <4>", "at least lo"},
        {"channel 0 <64>", "from 0 to 63"},
        {"<|> gray", "missing before"},
        {"gray |\n<|> invert", "missing before"},
        {"gray <|> # end", "missing after"},
        {"gaussian<(>2)", "parentheses"},
        {"correlate <(>gray)", "parentheses"},
        {"<correlate> divide=2", "weights are missing"},
        {"correlate [1] <row=[1]>", "not both"},
        {"correlate [1] <divide=0>", "must not be 0"},
        {"correlate <1>", "a matrix such as"},
        {"correlate row=<[1 2]x>", "a vector such as"},
        {"correlate row=<[>1 2 | gray]", "never closed"},
        {"correlate @<\">a b", "never closed"},
        {"correlate <@>", "name must follow"},
        {"correlate <[ ]>", "empty"},
        {"correlate [1 2; <3>]", "row 2 has 1 value, but the first row has 2"},
        {"correlate [1 <1/2>]", "divide="},
        {"correlate [<[1> 2],[3 4]]", "one pair of brackets"},
        {"correlate row=[<0,25> 0,5 0,25]", "one number or two"},
        {"correlate row=<[1 2; 2 4]>", "one row or one column"},
    };
    for (int r = 0; r < COUNT(rows); r++)
        assert_refused(rows[r][0], shape_of(PXF_U8, 3, NO_ALPHA), rows[r][1]);
}

static void a_stage_that_does_not_suit_the_image_is_pointed_at(void **state) {
    (void)state;
    const pxf_shape rgb = shape_of(PXF_U8, 3, NO_ALPHA), floats = shape_of(PXF_F32, 1, NO_ALPHA);
    assert_refused("invert | <gray>", shape_of(PXF_U8, 5, NO_ALPHA), "gray: the image has 5 colour channels");
    assert_refused("<rgb>", shape_of(PXF_U8, 3, 2), "2 colour channels");
    assert_refused("invert | channel 0 <7> 1", rgb, "no channel 7: the image has 3");
    assert_refused("<threshold> 3", shape_of(PXF_U8, 1, 0), "only channel is alpha");
    assert_refused("flatten <256>", shape_of(PXF_U8, 4, 3), "from 0 to 255");
    assert_refused("gaussian 1 border=constant <fill=256>", rgb, "whole number from 0 to 255");
    assert_refused("gaussian 1 border=constant <fill=0.5>", rgb, "whole number from 0 to 255");
    assert_refused("<levels> 0 1e39", floats, "on an f32 image");
    assert_refused("<correlate> row=[1e20 -1e20]", rgb, "too large");
    assert_refused("<correlate> row=[1e300] column=[1e300]", floats, "too large");
    assert_refused("<correlate> row=[1e20 -1e20] | channel 3", shape_of(PXF_U8, 4, 3), "too large");
    assert_refused("<rgb>", pxf_shape_of(1 << 30, 1, 1, PXF_U8), "the result is");
}

static void numbers_are_decimal_and_whole_words(void **state) {
    (void)state;
    static const char *const wrong[] = {"",     "-",  ".",     "e5",    "1e",  "1e+", "nan",          "inf",
                                        "0x10", "1f", "1.2.3", "1e301", "--1", "1 ",  "1e99999999999"};
    double number;
    for (int i = 0; i < COUNT(wrong); i++)
        assert_false(pxf_number_parse(wrong[i], strlen(wrong[i]), &number));
    static const struct {
        const char *text;
        double number;
    } right[] = {{"007", 7}, {"-.125", -.125}, {"0.1", 0.1}, {"12.345e-7", 12.345e-7}, {"1e300", 1e300}};
    for (int i = 0; i < COUNT(right); i++) {
        assert_true(pxf_number_parse(right[i].text, strlen(right[i].text), &number));
        assert_true(number == right[i].number);
    }
}

static void a_decimal_comma_locale_changes_nothing(void **state) {
    (void)state;
    if (!setlocale(LC_ALL, "de_DE.UTF-8") && !setlocale(LC_ALL, "fr_FR.UTF-8")) {
        print_message("neither de_DE.UTF-8 nor fr_FR.UTF-8 is installed\n");
        skip();
    }
    assert_stages(parse("gamma 0.45 | correlate row=[0.5,1.5e-1]"), "gamma 0.45.correlate row=[0.5 0.15].");
    setlocale(LC_ALL, "C");
}

static void the_stages_are_limited(void **state) {
    (void)state;
    text source = {0};
    for (int i = 0; i < 1000; i++)
        text_append(&source, "invert\n");
    pxf_schedule_destroy(fused(source.chars, shape_of(PXF_F32, 4, 3)));
    text_append(&source, "<invert>");
    assert_refused(source.chars, shape_of(PXF_U8, 1, NO_ALPHA), "at most 1000 stages");
    free(source.chars);
}

static void assert_says_if(const pxf_arg_info *arg, const char *words, bool holds) {
    if ((strstr(arg->accepts, words) != NULL) != holds)
        STOP("%s accepts \"%s\", which should %ssay \"%s\"", arg->name, arg->accepts, holds ? "" : "not ", words);
}

static void assert_lists_choices(const pxf_arg_info *arg) {
    size_t length = strlen(" or ") - 2 * strlen(", ");
    for (size_t i = 0; arg->choices[i]; i++) {
        assert_says_if(arg, arg->choices[i], true);
        length += strlen(arg->choices[i]) + strlen(", ");
    }
    assert_int_equal(strlen(arg->accepts), length);
    if (arg->default_text)
        assert_ptr_equal(strstr(arg->default_text, arg->choices[(size_t)arg->default_number]), arg->default_text);
}

static void assert_states_range(const pxf_arg_info *arg) {
    const bool is_bounded = arg->high < FLT_MAX && arg->low < arg->high;
    const char *high = arg->high == 1 << 30 ? "2^30" : arg->high == 1e30 ? "1e30" : NULL;
    const pxf_number_text low = pxf_number_format(arg->low), plain_high = pxf_number_format(arg->high);
    text range = {0};
    if (arg->step > 2)
        text_append(&range, "%g, %g or ", arg->low, arg->low + arg->step);
    else if (arg->low == DBL_TRUE_MIN)
        text_append(&range, "above 0%s", is_bounded ? ", up to " : "");
    else
        text_append(&range, "from %s%s", is_bounded ? low.chars : "", is_bounded ? " to " : "");
    if (is_bounded)
        text_append(&range, "%s", high ? high : plain_high.chars);
    assert_says_if(arg, range.chars, is_bounded || arg->low == DBL_TRUE_MIN);
    free(range.chars);
}

static void assert_words_agree_with_fields(const pxf_arg_info *arg) {
    assert_true(arg->accepts && arg->help);
    assert_says_if(arg, "odd", arg->step == 2);
    assert_says_if(arg, "whole", arg->step == 1);
    assert_says_if(arg, "50%", arg->is_level || arg->is_scale);
    assert_says_if(arg, "parentheses", arg->kind == PXF_ARG_OPERAND);
    assert_says_if(arg, "@file", arg->kind == PXF_ARG_VECTOR || arg->kind == PXF_ARG_MATRIX);
    assert_says_if(arg, "image file", arg->kind == PXF_ARG_PICTURE || arg->kind == PXF_ARG_IMAGE);
    assert_int_equal(strstr(arg->accepts, "WxH") || strstr(arg->accepts, "Xx"), arg->kind == PXF_ARG_PAIR);
    (arg->kind == PXF_ARG_CHOICE ? assert_lists_choices : assert_states_range)(arg);
    double number;
    const char *usual = arg->default_text ? arg->default_text : "";
    assert_int_equal(pxf_number_parse(usual, strlen(usual), &number), arg->has_default_number);
    assert_true(!arg->has_default_number || number == arg->default_number);
    assert_true(!arg->needs_choice ||
                (strstr(arg->help, arg->needs_choice) && strstr(arg[-1].accepts, arg->needs_choice)));
}

static void every_operation_is_described_and_its_example_plans(void **state) {
    (void)state;
    scratch_file mask;
    scratch_white_picture(&mask);
    size_t count = 0;
    for (const pxf_op_info *op, *found; (op = pxf_op_at(count)); count++) {
        ASSERT_OK(pxf_op_find(op->name, &found, &error));
        assert_ptr_equal(found, op);
        assert_true(op->family && op->summary && op->details);
        assert_non_null(strstr(op->example, op->name));
        for (size_t i = 0; pxf_op_arg_at(op, i); i++)
            assert_words_agree_with_fields(pxf_op_arg_at(op, i));
        /* The picture stands in for any that the example names. */
        const char *extension = strstr(op->example, ".png"), *name = extension;
        while (name && name[-1] != ' ')
            name--;
        text example = {0};
        if (name)
            text_append(&example, "%.*s'%s'%s", (int)(name - op->example), op->example, mask.path, extension + 4);
        else
            text_append(&example, "%s", op->example);
        pxf_pipeline *pipeline = parse(example.chars);
        for (pxf_type type = PXF_U8; type <= PXF_F32; type++) {
            const pxf_shape slice = shape_of(type, 4, 3);
            pxf_schedule *schedule;
            ASSERT_OK(pxf_schedule_create(pipeline, &slice, &(pxf_meaning){.depth = 1}, true, &schedule, &error));
            pxf_schedule_destroy(schedule);
        }
        pxf_pipeline_destroy(pipeline);
        free(example.chars);
    }
    assert_true(count >= 25);
    unlink(mask.path);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spellings_give_the_same_stages),
        cmocka_unit_test(wrong_text_is_pointed_at),
        cmocka_unit_test(a_stage_that_does_not_suit_the_image_is_pointed_at),
        cmocka_unit_test(numbers_are_decimal_and_whole_words),
        cmocka_unit_test(a_decimal_comma_locale_changes_nothing),
        cmocka_unit_test(the_stages_are_limited),
        cmocka_unit_test(every_operation_is_described_and_its_example_plans),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
