/* The public view of a pipeline's stages. */
#include <pixfuse/tree.h>

#include <math.h>

#include "lang/pipeline.h"

/* A node, and what its children are made from. */
typedef struct cursor {
    pxf_tree_node node;
    const pxf_pipeline *root; /* which has the text and the parameters */
    const pxf_stage *stage;
    const pxf_value *value;
    const pxf_operand *operand; /* one of the value's, or NULL */
} cursor;

static bool visit_stages(const pxf_pipeline *root, const pxf_pipeline *list, pxf_tree_visitor visit, void *context) {
    for (int32_t i = 0; list && i < list->stage_count; i++) {
        const pxf_stage *stage = &list->stages[i];
        const pxf_tree_node node = {PXF_TREE_STAGE, stage->extent, stage->span, .op = &stage->op->info};
        if (!visit(context, &(cursor){node, root, .stage = stage}.node))
            return false;
    }
    return true;
}

static const pxf_parameter *parameter_in(const cursor *at, double number) {
    const int32_t index = pxf_parameter_in(number);
    return index == PXF_NO_PARAMETER ? NULL : &at->root->parameters.list[index];
}

static pxf_tree_kind kind_of(const cursor *argument) {
    if (argument->operand && argument->operand->pipeline)
        return PXF_TREE_PIPELINE;
    if (argument->value->is_choice)
        return PXF_TREE_CHOICE;
    return pxf_arg_takes_image(argument->node.arg) ? PXF_TREE_IMAGE : PXF_TREE_NUMBERS;
}

/* The value at `place` among those of the stage's argument `index`. Only the first can have a key. */
static cursor argument_at(cursor at, size_t index, int32_t place) {
    const pxf_value *value = at.value = &at.stage->args[index];
    const pxf_arg_info *arg = pxf_op_arg(at.stage->op, index);
    at.operand = value->operand_count ? &value->operands[place] : NULL;
    const pxf_text_span word = at.operand ? at.operand->span : value->span;
    pxf_tree_node *node = &at.node;
    *node = (pxf_tree_node){.span = word, .value = word, .op = node->op, .arg = arg, .path = value->path};
    if (place == 0 && value->key.length > 0) {
        const int32_t start = value->key.offset + value->key.length + 1, end = word.offset + word.length;
        node->name = value->key;
        node->span = (pxf_text_span){value->key.offset, end - value->key.offset};
        node->value = (pxf_text_span){start, end - start};
    }
    node->kind = kind_of(&at);
    node->choice = node->kind == PXF_TREE_CHOICE ? arg->choices[(size_t)value->number] : NULL;
    node->parameter =
        node->kind == PXF_TREE_IMAGE && value->has_parameters ? &parameter_in(&at, value->number)->info : NULL;
    node->rows = pxf_value_is_matrix(arg, value) ? value->matrix.rows : 0;
    node->columns = pxf_value_is_matrix(arg, value) ? value->matrix.columns : 0;
    return at;
}

/* What calls have set comes last. */
static int32_t position_of(const cursor *argument) {
    return argument->node.span.length ? argument->node.span.offset : INT32_MAX;
}

static bool visit_arguments(const cursor *stage, pxf_tree_visitor visit, void *context) {
    int32_t visited[PXF_MAX_ARGS] = {0};
    for (;;) {
        cursor first = {0};
        for (size_t i = 0; i < PXF_MAX_ARGS; i++) {
            const pxf_value *value = &stage->stage->args[i];
            if (visited[i] == (value->operand_count ? value->operand_count : value->given))
                continue;
            const cursor next = argument_at(*stage, i, visited[i]);
            if (!first.value || position_of(&next) < position_of(&first))
                first = next;
        }
        if (!first.value)
            return true;
        visited[first.value - stage->stage->args]++;
        if (!visit(context, &first.node))
            return false;
    }
}

static bool visit_number(const cursor *argument, double number, pxf_word word, pxf_tree_visitor visit, void *context) {
    const pxf_parameter *parameter = parameter_in(argument, number);
    cursor at = {.node = {.kind = PXF_TREE_NUMBER,
                          .op = argument->node.op,
                          .arg = argument->node.arg,
                          .number = number,
                          .is_percent = argument->value->is_percent}};
    if (word.length > 0)
        at.node.span = (pxf_text_span){(int32_t)(word.chars - argument->root->text), (int32_t)word.length};
    if (parameter) {
        at.node.parameter = &parameter->info;
        at.node.number = parameter->is_set ? parameter->number : NAN;
    }
    return visit(context, &at.node);
}

/* Values keep no span for each number, so the functions that split their words do so again. */
static bool visit_numbers(const cursor *argument, pxf_tree_visitor visit, void *context) {
    const pxf_tree_node *node = &argument->node;
    const pxf_value *value = argument->value;
    const pxf_word word = {argument->root->text + node->value.offset, value->path ? 0 : (size_t)node->value.length};
    if (node->rows > 0) {
        const char *rest = NULL;
        for (int32_t i = 0; i < node->rows * node->columns; i++)
            if (!visit_number(argument, value->matrix.values[i], pxf_matrix_next_value(word, &rest), visit, context))
                return false;
        return true;
    }
    pxf_word parts[PXF_MOST_PARTS] = {0};
    const bool has_two = pxf_split_numbers(node->arg, word, parts) > 1 || value->has_z ||
                         (node->arg->kind == PXF_ARG_PAIR && !pxf_same_number(value->number, value->second));
    return visit_number(argument, argument->operand ? argument->operand->number : value->number, parts[0], visit,
                        context) &&
           (!has_two || visit_number(argument, value->second, parts[1], visit, context)) &&
           (!value->has_z || visit_number(argument, value->third, parts[2], visit, context));
}

bool pxf_tree_visit_stages(const pxf_pipeline *pipeline, pxf_tree_visitor visit, void *context) {
    return !visit || visit_stages(pipeline, pipeline, visit, context);
}

bool pxf_tree_visit_children(const pxf_tree_node *node, pxf_tree_visitor visit, void *context) {
    const cursor *at = (const cursor *)node;
    if (!node || !visit)
        return true;
    if (node->kind == PXF_TREE_STAGE)
        return visit_arguments(at, visit, context);
    if (node->kind == PXF_TREE_PIPELINE)
        return visit_stages(at->root, at->operand->pipeline, visit, context);
    return node->kind != PXF_TREE_NUMBERS || visit_numbers(at, visit, context);
}
