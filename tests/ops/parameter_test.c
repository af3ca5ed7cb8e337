/* Parameters in a pipeline's text: where $name may stand, and what becomes of it. */
#include <math.h>

#include "lang/pipeline.h"
#include "planning.h"
#include "primitives/point/emit.h"

/* `expected` has each name followed by a space, and an image's by a * before that. */
static void assert_parameters(const pxf_pipeline *pipeline, const char *expected) {
    text names = {0};
    text_append(&names, "%s", "");
    const pxf_parameter_info *parameter;
    for (size_t i = 0; (parameter = pxf_pipeline_parameter_at(pipeline, i)); i++)
        text_append(&names, "%s%s ", parameter->name, parameter->is_image ? "*" : "");
    assert_string_equal(names.chars, expected);
    free(names.chars);
}

static pxf_pipeline *with_value(const char *source, double value) {
    pxf_pipeline *pipeline = parse(source);
    for (size_t i = 0; pxf_pipeline_parameter_at(pipeline, i); i++)
        ASSERT_OK(pxf_pipeline_set_parameter(pipeline, pxf_pipeline_parameter_at(pipeline, i)->name, value, &error));
    return pipeline;
}

static void names_are_listed_once_in_the_order_of_the_text(void **state) {
    (void)state;
    static const char *const rows[][2] = {
        {"gamma $g | gamma ${g} | gamma $G | gamma $_g2", "g G _g2 "},
        {"resize ${w}x${h} | pad 2x$h | pad ${max}x1 | pad $max", "w h max "},
        {"levels hi=$hi% $lo", "hi lo "},
        {"correlate [$a,$b; 0,$c] when=$on", "a b c on "},
        {"stack $a (load $flat | gamma $b) $a (load $flat)", "a flat* b "},
        {"gray # $not", ""},
    };
    for (int r = 0; r < COUNT(rows); r++) {
        pxf_pipeline *pipeline = parse(rows[r][0]);
        assert_parameters(pipeline, rows[r][1]);
        pxf_pipeline_destroy(pipeline);
    }
}

static void a_value_gives_the_passes_of_the_number_that_it_stands_for(void **state) {
    (void)state;
    static const char *const rows[][2] = {
        {"gamma $n", "gamma 3"},
        {"threshold ${n}%", "threshold 3%"},
        {"levels $n 50%", "levels 3 50%"},
        {"resize ${n}x5 | pad 1x$n", "resize 3x5 | pad 1x3"},
        {"crop $n 0 $n 7", "crop 3 0 3 7"},
        {"normalize $n [1 $n 2]", "normalize 3 [1 3 2]"},
        {"stack $n (mul $n) 1", "stack 3 (mul 3) 1"},
        {"sub $n (gray) offset=$n", "sub 3 (gray) offset=3"},
        {"invert when=$n | gamma 2 when=0", "invert"},
    };
    for (int r = 0; r < COUNT(rows); r++) {
        pxf_schedule *named = schedule_once(with_value(rows[r][0], 3), shape_of(PXF_U8, 3, NO_ALPHA), true);
        pxf_schedule *plain = fused(rows[r][1], shape_of(PXF_U8, 3, NO_ALPHA));
        assert_int_equal(named->pass_count, plain->pass_count);
        assert_true(
            pxf_shape_equal(&named->buffers[PXF_OUTPUT_BUFFER].shape, &plain->buffers[PXF_OUTPUT_BUFFER].shape));
        for (int i = 0; i < plain->pass_count; i++)
            assert_true(pxf_point_equal(&named->passes[i].store, &plain->passes[i].store));
        pxf_schedule_destroy(named);
        pxf_schedule_destroy(plain);
    }
}

static void a_misplaced_name_is_pointed_at(void **state) {
    (void)state;
    static const char *const rows[][2] = {
        {"gamma <$>", "not '$'"},
        {"gamma <$2>", "not '$2'"},
        {"gamma <${g>", "not '${g'"},
        {"gamma <${}>", "not '${}'"},
        {"gamma <-$g>", "not '-$g'"},
        {"gamma <$g%>", "not '$g%'"},
        {"gamma <\"$g\">", "must be a number"},
        {"resize <$wx$h>", "needs braces"},
        {"resize <${w}x>", "N or WxH"},
        {"correlate [1 <$a$b>]", "is not a number"},
        {"correlate <$m>", "a matrix such as"},
        {"channel 0 <$c>", "cannot be a parameter, since it decides the result's channels"},
        {"flip <$axis>", "axis cannot be a parameter"},
        {"fftmask <$mask>", "file cannot be a parameter"},
        {"gamma $a | add (load <$a>)", "both a number and an image"},
        {"add (load $a) scale=<$a>", "both a number and an image"},
        {"box $n <fill=1>", "without border=constant"},
        {"gamma <$g>", "$g has no value"},
        {"stack () <$a> 1", "$a has no value"},
        {"invert <when=$on>", "$on has no value"},
        {"add (load <$flat>)", "$flat has no image"},
        {"invert <wen>=0", "did you mean 'when'?"},
        {"invert when=1 <when>=0", "given twice"},
        {"gray <when=0>", "keeps shape and type"},
    };
    for (int r = 0; r < COUNT(rows); r++)
        assert_refused(rows[r][0], shape_of(PXF_U8, 3, NO_ALPHA), rows[r][1]);
}

static void a_value_is_held_to_the_rules_of_a_number(void **state) {
    (void)state;
    static const struct {
        const char *source, *culprit, *words;
        double value;
    } rows[] = {
        {"gamma $g", "$g", "gamma: $g: g must be a number above 0", 0},
        {"median 3x$n", "3x$n", "must be odd", 4},
        {"median $n when=0", "$n", "must be odd", 4},
        {"resize ${w}x2", "${w}x2", "whole numbers", 2.5},
        {"rotate 7 size=$s", "size=$s", "whole numbers from 1", 0.5},
        {"levels 9 $hi", "$hi", "must be above lo", 9},
        {"stack () $a 1", "$a", "up to 3.4e38", 1e39},
        {"normalize 0 [1 $s 1]", "[1 $s 1]", "std must be", 0},
    };
    const pxf_shape shape = shape_of(PXF_U8, 3, NO_ALPHA);
    for (int r = 0; r < COUNT(rows); r++) {
        pxf_pipeline *pipeline = with_value(rows[r].source, rows[r].value);
        pxf_schedule *schedule;
        pxf_error error = {0};
        pxf_schedule_create(pipeline, &shape, NULL, true, &schedule, &error);
        assert_says(&error, PXF_ERROR_PIPELINE, rows[r].words);
        assert_int_equal(error.offset, strstr(rows[r].source, rows[r].culprit) - rows[r].source);
        assert_int_equal(error.length, strlen(rows[r].culprit));
        pxf_pipeline_destroy(pipeline);
    }
}

static void a_name_in_quotes_is_a_file(void **state) {
    (void)state;
    pxf_pipeline *pipeline;
    pxf_error error;
    assert_int_equal(pxf_pipeline_parse("load \"$absent\"", &pipeline, &error), PXF_ERROR_FILE);
    assert_says(&error, PXF_ERROR_FILE, "$absent: cannot open it");
}

static void only_a_finite_number_for_a_known_name_is_taken(void **state) {
    (void)state;
    pxf_pipeline *pipeline = parse("add (load $flat) scale=$s");
    ASSERT_FAILS(pxf_pipeline_set_parameter(pipeline, "S", 1, &error), PXF_ERROR_ARGUMENT, "it has flat, s");
    ASSERT_FAILS(pxf_pipeline_set_parameter(pipeline, "flat", 1, &error), PXF_ERROR_ARGUMENT, "takes an image");
    ASSERT_FAILS(pxf_pipeline_set_parameter(pipeline, "s", NAN, &error), PXF_ERROR_ARGUMENT, "finite");
    ASSERT_FAILS(pxf_pipeline_set_number(pipeline, "scale", NAN, &error), PXF_ERROR_PIPELINE, "not nan");
    pxf_pipeline_destroy(pipeline);
}

static void a_refused_or_replaced_value_leaves_no_parameter(void **state) {
    (void)state;
    pxf_pipeline *pipeline = parse("gamma $g | sub (load $old) scale=1");
    ASSERT_OK(pxf_pipeline_set_parameter(pipeline, "g", 2, &error));
    ASSERT_OK(pxf_pipeline_set_text(pipeline, "a", "(correlate [$k 1] when=$on | pad ${g}x$k | add $k)", &error));
    ASSERT_FAILS(pxf_pipeline_set_text(pipeline, "b", "(gamma $new | gamma 0)", &error), PXF_ERROR_PIPELINE, "not 0");
    assert_parameters(pipeline, "g old* k on ");
    ASSERT_OK(pxf_pipeline_set_number(pipeline, "b", 1, &error));
    assert_parameters(pipeline, "g k on ");
    ASSERT_OK(pxf_pipeline_set_text(pipeline, "scale", "$old", &error));
    ASSERT_OK(pxf_pipeline_set_text(pipeline, "scale", "$g", &error));
    ASSERT_OK(pxf_pipeline_set_parameter(pipeline, "k", 1, &error));
    ASSERT_OK(pxf_pipeline_set_parameter(pipeline, "on", 1, &error));
    assert_parameters(pipeline, "g k on ");
    pxf_text described = {0};
    pxf_stage_describe(&pipeline->stages[1], &pipeline->parameters, &described);
    assert_string_equal(described.chars, "sub (correlate [$k 1] when=$on | pad ${g}x${k} | add $k) 1 scale=$g");
    pxf_text_free(&described);
    pxf_schedule *schedule = schedule_once(pipeline, gray_of(10, 10), true);
    assert_int_equal(schedule->buffers[PXF_OUTPUT_BUFFER].shape.width, 14);
    assert_int_equal(schedule->buffers[PXF_OUTPUT_BUFFER].shape.height, 12);
    pxf_schedule_destroy(schedule);
}

static void the_parameters_are_limited(void **state) {
    (void)state;
    text source = {0};
    text_append(&source, "correlate [");
    for (int i = 0; i < 1000; i++)
        text_append(&source, "$p%d ", i);
    text_append(&source, "<$more>]");
    assert_refused(source.chars, gray_of(1, 1), "at most 1000 parameters");
    free(source.chars);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_are_listed_once_in_the_order_of_the_text),
        cmocka_unit_test(a_value_gives_the_passes_of_the_number_that_it_stands_for),
        cmocka_unit_test(a_misplaced_name_is_pointed_at),
        cmocka_unit_test(a_value_is_held_to_the_rules_of_a_number),
        cmocka_unit_test(a_name_in_quotes_is_a_file),
        cmocka_unit_test(only_a_finite_number_for_a_known_name_is_taken),
        cmocka_unit_test(a_refused_or_replaced_value_leaves_no_parameter),
        cmocka_unit_test(the_parameters_are_limited),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
