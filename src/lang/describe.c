/* Stages as text, for people. */
#include "lang/pipeline.h"

enum {
    MOST_VALUES_SHOWN = 9
};

typedef struct writer {
    pxf_text *text;
    const pxf_parameters *parameters;
} writer;

static void describe_number(const writer *to, double number, bool needs_braces) {
    const int32_t index = pxf_parameter_in(number);
    if (index == PXF_NO_PARAMETER)
        pxf_text_append(to->text, "%s", pxf_number_format(number).chars);
    else
        pxf_text_append(to->text, needs_braces ? "${%s}" : "$%s", to->parameters->list[index].info.name);
}

static void describe_values(const writer *to, const pxf_number_matrix *matrix) {
    for (int32_t i = 0; i < matrix->rows * matrix->columns; i++) {
        if (i > 0)
            pxf_text_append(to->text, i % matrix->columns == 0 ? "; " : " ");
        describe_number(to, matrix->values[i], false);
    }
}

static void describe_matrix(const writer *to, const pxf_number_matrix *matrix) {
    pxf_text_append(to->text, "[");
    if (matrix->rows * matrix->columns <= MOST_VALUES_SHOWN)
        describe_values(to, matrix);
    else
        pxf_text_append(to->text, "%dx%d values", matrix->columns, matrix->rows);
    pxf_text_append(to->text, "]");
}

static void describe_operand(const writer *to, const pxf_operand *operand) {
    if (!operand->pipeline) {
        describe_number(to, operand->number, false);
        return;
    }
    pxf_text_append(to->text, "(");
    for (int32_t s = 0; s < operand->pipeline->stage_count; s++) {
        pxf_text_append(to->text, "%s", s > 0 ? " | " : "");
        pxf_stage_describe(&operand->pipeline->stages[s], to->parameters, to->text);
    }
    pxf_text_append(to->text, ")");
}

static void describe_numbers(const writer *to, const pxf_arg_info *arg, const pxf_value *value) {
    const bool is_pair = arg->kind == PXF_ARG_PAIR && !pxf_same_number(value->number, value->second);
    const char *unit = value->is_percent ? "%" : "";
    const double numbers[PXF_MOST_PARTS] = {value->number, value->second, value->third};
    const int count = value->has_z ? PXF_MOST_PARTS : 1 + is_pair;
    for (int i = 0; i < count; i++) {
        pxf_text_append(to->text, "%s", i > 0 ? "x" : "");
        describe_number(to, numbers[i], count > 1);
        pxf_text_append(to->text, "%s", unit);
    }
}

static void describe_value(const writer *to, const pxf_arg_info *arg, const pxf_value *value) {
    if (value->is_choice) {
        pxf_text_append(to->text, "%s", arg->choices[(size_t)value->number]);
    } else if (pxf_value_is_matrix(arg, value)) {
        describe_matrix(to, &value->matrix);
    } else if (arg->kind == PXF_ARG_PICTURE) {
        pxf_text_append(to->text, "[%dx%d picture]", value->picture.width, value->picture.height);
    } else if (arg->kind == PXF_ARG_IMAGE && !value->has_parameters) {
        pxf_text_append(to->text, "[%dx%d image]", (int)value->image.shape.width, (int)value->image.shape.height);
    } else if (arg->kind == PXF_ARG_OPERAND) {
        for (int32_t i = 0; i < value->operand_count; i++) {
            pxf_text_append(to->text, "%s", i > 0 ? " " : "");
            describe_operand(to, &value->operands[i]);
        }
    } else if (arg->repeats) {
        describe_values(to, &value->matrix);
    } else {
        describe_numbers(to, arg, value);
    }
}

void pxf_stage_describe(const pxf_stage *stage, const pxf_parameters *parameters, pxf_text *text) {
    pxf_text_append(text, "%s", stage->op->info.name);
    for (size_t i = 0; i < PXF_MAX_ARGS; i++) {
        const pxf_arg_info *arg = pxf_op_arg(stage->op, i);
        if (!stage->args[i].given)
            continue;
        pxf_text_append(text, " ");
        if (!arg->positional)
            pxf_text_append(text, "%s=", arg->name);
        describe_value(&(writer){text, parameters}, arg, &stage->args[i]);
    }
}
