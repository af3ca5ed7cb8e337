/* Pipelines, and the calls that build them without text. */
#include "lang/pipeline.h"

#include <stdlib.h>
#include <string.h>

#include "lang/text_file.h"

const char *pxf_pipeline_text(const pxf_pipeline *pipeline) {
    return pipeline ? pipeline->text : "";
}

/* Counts `*index` down by the files that it passes. */
static const char *find_file(const pxf_pipeline *pipeline, size_t *index) {
    if (pipeline->path && (*index)-- == 0)
        return pipeline->path;
    for (int32_t i = 0; i < pipeline->stage_count * PXF_MAX_ARGS; i++) {
        const pxf_value *value = &pipeline->stages[i / PXF_MAX_ARGS].args[i % PXF_MAX_ARGS];
        if (value->path && (*index)-- == 0)
            return value->path;
        for (int32_t k = 0; k < value->operand_count; k++) {
            const char *path = value->operands[k].pipeline ? find_file(value->operands[k].pipeline, index) : NULL;
            if (path)
                return path;
        }
    }
    return NULL;
}

const char *pxf_pipeline_file_at(const pxf_pipeline *pipeline, size_t index) {
    return pipeline ? find_file(pipeline, &index) : NULL;
}

void pxf_pipeline_destroy(pxf_pipeline *pipeline) {
    if (!pipeline)
        return;
    for (int32_t i = 0; i < pipeline->stage_count; i++)
        for (size_t arg = 0; arg < PXF_MAX_ARGS; arg++)
            pxf_value_release(&pipeline->stages[i].args[arg]);
    pxf_parameters_free(&pipeline->parameters);
    free(pipeline->stages);
    free(pipeline->text);
    free(pipeline->path);
    free(pipeline);
}

pxf_status pxf_pipeline_append(pxf_pipeline *pipeline, pxf_word name, pxf_error *error) {
    pxf_stage stage = {0};
    PXF_TRY(pxf_op_lookup(name, &stage.op, error));
    if (pipeline->stage_count == PXF_MAX_STAGES)
        return pxf_fail_stage_count(error);
    if (stage.op->info.starts && pipeline->stage_count > 0)
        return pxf_fail(error, PXF_ERROR_PIPELINE,
                        "%s would discard what comes before it; start an operand with it, as in '%s'",
                        stage.op->info.name, stage.op->info.example);
    pxf_stage *grown = realloc(pipeline->stages, ((size_t)pipeline->stage_count + 1) * sizeof *grown);
    if (!grown)
        return pxf_fail_memory(error, "a pipeline");
    for (size_t i = 0; i < PXF_MAX_ARGS; i++)
        stage.args[i].number = stage.args[i].second = stage.op->args[i].default_number;
    pipeline->stages = grown;
    pipeline->stages[pipeline->stage_count++] = stage;
    return PXF_OK;
}

pxf_status pxf_stage_check(const pxf_stage *stage, pxf_error *error) {
    for (size_t i = 0; i < pxf_op_arg_count(stage->op); i++) {
        const pxf_arg_info *arg = &stage->op->args[i];
        if (!arg->default_text && !stage->args[i].given)
            return pxf_fail(error, PXF_ERROR_PIPELINE, "%s is missing: %s, as in '%s'", arg->name, arg->accepts,
                            stage->op->info.example);
        if (arg->needs_choice && stage->args[i].given &&
            strcmp(arg[-1].choices[(size_t)stage->args[i - 1].number], arg->needs_choice) != 0)
            return pxf_fail_at(error, stage->args[i].span, "%s has no effect without %s=%s", arg->name, arg[-1].name,
                               arg->needs_choice);
    }
    return stage->op->check && !pxf_stage_has_parameters(stage) ? stage->op->check(stage->args, error) : PXF_OK;
}

bool pxf_stage_equal(const pxf_stage *a, const pxf_stage *b) {
    bool same = a->op == b->op;
    for (size_t i = 0; same && i < PXF_MAX_ARGS; i++)
        same = pxf_value_equal(&a->args[i], &b->args[i]);
    return same;
}

bool pxf_stage_has_parameters(const pxf_stage *stage) {
    bool has = false;
    for (size_t i = 0; i < PXF_WHEN; i++)
        has |= stage->args[i].has_parameters;
    return has;
}

pxf_status pxf_pipeline_blame(const pxf_pipeline *pipeline, const pxf_stage *stage, pxf_status status,
                              pxf_error *error) {
    if (!error || status == PXF_OK || status == PXF_ERROR_MEMORY)
        return status;
    if (stage) {
        pxf_error_prefix(error, "%s: ", stage->op->info.name);
        if (error->length == 0)
            pxf_error_at(error, stage->span, status);
    }
    if (pipeline->path && error->length > 0)
        pxf_error_prefix(error, "%s, line %d: ", pipeline->path,
                         pxf_line_number(pipeline->text, pipeline->text + error->offset));
    return status;
}

pxf_status pxf_pipeline_add(pxf_pipeline *pipeline, const char *operation, pxf_error *error) {
    if (!pipeline || !operation)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_pipeline_add was given NULL");
    return pxf_pipeline_append(pipeline, pxf_word_of(operation), error);
}

/* What a call gives for an argument: `text`, `image`, or else numbers. */
typedef struct setting {
    const char *text;
    pxf_scope scope; /* of that text */
    const pxf_image *image;
    const double *numbers;
    size_t rows, columns;
} setting;

static pxf_status read_setting(const pxf_arg_info *arg, setting given, pxf_value *value, pxf_error *error) {
    if (given.text)
        return pxf_setting_parse(arg, given.text, &given.scope, value, error);
    if (given.image)
        return pxf_value_set_image(arg, given.image, value, error);
    return pxf_value_set(arg, given.numbers, given.rows, given.columns, value, error);
}

static pxf_status replace_value(pxf_stage *stage, const char *key, setting given, pxf_error *error) {
    size_t index;
    PXF_TRY(pxf_op_lookup_arg(stage->op, pxf_word_of(key), &index, error));
    const pxf_arg_info *arg = pxf_op_arg(stage->op, index);
    pxf_value value = {0};
    const pxf_status status = read_setting(arg, given, &value, error);
    pxf_value_release(status == PXF_OK ? &stage->args[index] : &value);
    if (status == PXF_OK)
        stage->args[index] = value;
    return status;
}

/* Marks a parameter as used in `places`, or gives it the index that it has there. */
static void follow_reference(double *number, int32_t *places, bool renumbers) {
    const int32_t index = pxf_parameter_in(*number);
    if (index != PXF_NO_PARAMETER && renumbers)
        *number = pxf_parameter_reference(places[index]);
    else if (index != PXF_NO_PARAMETER)
        places[index] = 1;
}

static void follow_references(pxf_pipeline *pipeline, int32_t *places, bool renumbers) {
    for (int32_t i = 0; pipeline && i < pipeline->stage_count * PXF_MAX_ARGS; i++) {
        pxf_value *value = &pipeline->stages[i / PXF_MAX_ARGS].args[i % PXF_MAX_ARGS];
        follow_reference(&value->number, places, renumbers);
        follow_reference(&value->second, places, renumbers);
        follow_reference(&value->third, places, renumbers);
        for (int32_t k = 0; value->has_parameters && k < value->matrix.rows * value->matrix.columns; k++)
            follow_reference(&value->matrix.values[k], places, renumbers);
        for (int32_t k = 0; k < value->operand_count; k++) {
            follow_reference(&value->operands[k].number, places, renumbers);
            follow_references(value->operands[k].pipeline, places, renumbers);
        }
    }
}

/* A value that was refused or replaced may have been the only use of a parameter. */
static void drop_unused_parameters(pxf_pipeline *pipeline) {
    int32_t places[PXF_MAX_PARAMETERS] = {0};
    follow_references(pipeline, places, false);
    pxf_parameters_compact(&pipeline->parameters, places);
    follow_references(pipeline, places, true);
}

static pxf_status set_argument(pxf_pipeline *pipeline, const char *key, setting given, pxf_error *error) {
    if (!pipeline || !key || (!given.text && !given.image && !given.numbers))
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the pipeline, the key or the value of an argument is NULL");
    if (pipeline->stage_count == 0)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "there is no stage to give '%s' to; call pxf_pipeline_add first",
                        key);
    pxf_stage *stage = &pipeline->stages[pipeline->stage_count - 1];
    given.scope = (pxf_scope){NULL, &pipeline->options, &pipeline->parameters};
    const pxf_status status = replace_value(stage, key, given, error);
    if (pipeline->parameters.count > 0)
        drop_unused_parameters(pipeline);
    if (status != PXF_OK)
        pxf_error_prefix(error, "%s: ", stage->op->info.name);
    return status;
}

pxf_status pxf_pipeline_set_number(pxf_pipeline *pipeline, const char *key, double value, pxf_error *error) {
    return set_argument(pipeline, key, (setting){.numbers = &value, .rows = 1, .columns = 1}, error);
}

pxf_status pxf_pipeline_set_text(pxf_pipeline *pipeline, const char *key, const char *value, pxf_error *error) {
    return set_argument(pipeline, key, (setting){.text = value}, error);
}

pxf_status pxf_pipeline_set_matrix(pxf_pipeline *pipeline, const char *key, const double *values, size_t rows,
                                   size_t columns, pxf_error *error) {
    return set_argument(pipeline, key, (setting){.numbers = values, .rows = rows, .columns = columns}, error);
}

pxf_status pxf_pipeline_set_image(pxf_pipeline *pipeline, const char *key, const pxf_image *image, pxf_error *error) {
    return set_argument(pipeline, key, (setting){.image = image}, error);
}

const pxf_parameter_info *pxf_pipeline_parameter_at(const pxf_pipeline *pipeline, size_t index) {
    return pipeline && index < (size_t)pipeline->parameters.count ? &pipeline->parameters.list[index].info : NULL;
}

pxf_status pxf_pipeline_set_parameter(pxf_pipeline *pipeline, const char *name, double value, pxf_error *error) {
    if (!pipeline)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_pipeline_set_parameter: `pipeline` is NULL");
    return pxf_parameters_set_number(&pipeline->parameters, name, value, error);
}
