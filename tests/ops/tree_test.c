/* The public walk of a parsed pipeline. */
#include <pixfuse/tree.h>

#include "planning.h"

typedef struct sketch {
    const char *source;
    text drawn;
} sketch;

/* A node is its text in <>, then what it holds, then its children in {}. */
static bool draw(void *context, const pxf_tree_node *node) {
    sketch *to = context;
    text *out = &to->drawn;
    text_append(out, "<%.*s>", node->span.length, to->source + node->span.offset);
    if (node->kind == PXF_TREE_NUMBER) {
        text_append(out, "%g%s", node->number, node->is_percent ? "%" : "");
    } else {
        text_append(out, "%s", node->kind == PXF_TREE_STAGE ? node->op->name : node->arg->name);
        if (node->name.length > 0)
            assert_int_equal(node->name.offset, node->span.offset);
        if (node->kind != PXF_TREE_STAGE)
            assert_int_equal(node->span.length, node->value.length + node->name.length + (node->name.length > 0));
    }
    if (node->parameter)
        text_append(out, ":$%s", node->parameter->name);
    if (node->choice || node->path)
        text_append(out, ":%s", node->choice ? node->choice : "file");
    if (node->rows > 0)
        text_append(out, ":%dx%d", node->columns, node->rows);
    const bool is_leaf = node->kind == PXF_TREE_NUMBER || node->kind == PXF_TREE_CHOICE || node->kind == PXF_TREE_IMAGE;
    text_append(out, "%s", is_leaf ? "" : "{");
    assert_true(pxf_tree_visit_children(node, draw, context));
    text_append(out, "%s", is_leaf ? "" : "}");
    return true;
}

/* Destroys the pipeline. */
static void assert_tree(pxf_pipeline *pipeline, const char *expected) {
    sketch found = {.source = pxf_pipeline_text(pipeline)};
    assert_true(pxf_tree_visit_stages(pipeline, draw, &found));
    assert_string_equal(found.drawn.chars, expected);
    free(found.drawn.chars);
    pxf_pipeline_destroy(pipeline);
}

static void nodes_have_their_spans_and_values_in_the_order_of_the_text(void **state) {
    (void)state;
    static const char *const rows[][2] = {
        {" Gray # a\n| invert ", "<Gray>gray{}<invert>invert{}"},
        {"levels HI=90% .5", "<levels HI=90% .5>levels{<HI=90%>hi{<90>90%}<.5>lo{<.5>0.5}}"},
        {"pad 2x2 border=WRAP", "<pad 2x2 border=WRAP>pad{<2x2>amount{<2>2<2>2}<border=WRAP>border:wrap}"},
        {"crop ${max}x$h", "<crop ${max}x$h>crop{<${max}x$h>size{<${max}>nan:$max<$h>nan:$h}}"},
        {"box 3x3x$d", "<box 3x3x$d>box{<3x3x$d>size{<3>3<3>3<$d>nan:$d}}"},
        {"box 3", "<box 3>box{<3>size{<3>3}}"},
        {"channel i=2 when=1 0", "<channel i=2 when=1 0>channel{<i=2>i{<2>2}<when=1>when{<1>1}<0>i{<0>0}}"},
        {"convolve [1,\"-2\"\n3,$k]",
         "<convolve [1,\"-2\"\n3,$k]>convolve{<[1,\"-2\"\n3,$k]>matrix:2x2{<1>1<-2>-2<3>3<$k>nan:$k}}"},
        {"normalize 0 [2]", "<normalize 0 [2]>normalize{<0>mean:1x1{<0>0}<[2]>std:1x1{<2>2}}"},
        {"resize 50%x$h%", "<resize 50%x$h%>resize{<50%x$h%>size{<50>50%<$h>nan%:$h}}"},
        {"mul [2 $k]", "<mul [2 $k]>mul{<[2 $k]>b:2x1{<2>2<$k>nan:$k}}"},
        {"sub 1", "<sub 1>sub{<1>b{<1>1}}"},
        {"sub b=( load $a ) ()", "<sub b=( load $a ) ()>sub{<b=( load $a )>b{<load $a>load{<$a>file:$a}}<()>a{}}"},
    };
    for (int r = 0; r < COUNT(rows); r++)
        assert_tree(parse(rows[r][0]), rows[r][1]);
}

static void what_calls_and_files_give_has_no_span(void **state) {
    (void)state;
    scratch_file weights;
    scratch_write(&weights, "1 2", 3);
    text word = {0};
    text_append(&word, "@'%s'", weights.path);
    pxf_pipeline *pipeline = parse("convolve divide=$d");
    ASSERT_OK(pxf_pipeline_set_parameter(pipeline, "d", 3, &error));
    ASSERT_OK(pxf_pipeline_set_text(pipeline, "row", word.chars, &error));
    ASSERT_OK(pxf_pipeline_add(pipeline, "pad", &error));
    ASSERT_OK(pxf_pipeline_set_text(pipeline, "amount", "1x2", &error));
    assert_tree(pipeline, "<convolve divide=$d>convolve{<divide=$d>divide{<$d>3:$d}<>row:file:2x1{<>1<>2}}"
                          "<>pad{<>amount{<>1<>2}}");
    free(word.chars);
    unlink(weights.path);
}

static bool count_down(void *context, const pxf_tree_node *node) {
    return --*(int *)context > 0 && pxf_tree_visit_children(node, count_down, context);
}

static void a_visitor_stops_the_walk_at_any_node(void **state) {
    (void)state;
    pxf_pipeline *pipeline = parse("add (pad 1x2) | convolve [1 2]");
    const int nodes = 10;
    for (int limit = 1; limit <= nodes + 1; limit++) {
        int left = limit;
        assert_int_equal(pxf_tree_visit_stages(pipeline, count_down, &left), limit > nodes);
        assert_int_equal(left, limit > nodes);
    }
    assert_true(pxf_tree_visit_stages(NULL, count_down, NULL));
    pxf_pipeline_destroy(pipeline);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nodes_have_their_spans_and_values_in_the_order_of_the_text),
        cmocka_unit_test(what_calls_and_files_give_has_no_span),
        cmocka_unit_test(a_visitor_stops_the_walk_at_any_node),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
