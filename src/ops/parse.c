/* From text to stages. */
#include <stdlib.h>
#include <string.h>

#include "ops/argument.h"
#include "ops/lexer.h"
#include "ops/pipeline.h"
#include "ops/text_file.h"

typedef struct parser {
    pxf_pipeline *pipeline;
    const char *rest;
    pxf_token token;
    pxf_stage *stage; /* the one whose arguments are being read, or NULL */
    pxf_error *error;
} parser;

static pxf_span span_of(const parser *text, pxf_word word) {
    return (pxf_span){(int32_t)(word.chars - text->pipeline->text), (int32_t)word.length};
}

static pxf_status advance(parser *text) {
    const pxf_status status = pxf_token_next(&text->rest, &text->token, text->error);
    return pxf_error_at(text->error, span_of(text, text->token.whole), status);
}

static pxf_status find_keyed(const parser *text, size_t *index) {
    const pxf_span span = span_of(text, text->token.key);
    const pxf_op *op = text->stage->op;
    PXF_TRY(pxf_error_at(text->error, span, pxf_op_lookup_arg(op, text->token.key, index, text->error)));
    if (text->stage->args[*index].given)
        return pxf_fail_at(text->error, span, "%s is given twice", op->args[*index].info.name);
    return PXF_OK;
}

static pxf_status find_positional(const parser *text, size_t *index) {
    const pxf_op *op = text->stage->op, *next;
    const pxf_word word = text->token.whole;
    if (pxf_op_lookup(word, &next, NULL) == PXF_OK)
        return pxf_fail_at(text->error, span_of(text, word), "%s is a stage, not an argument; put a | before it",
                           pxf_word_quote(word).chars);
    for (*index = 0; *index < pxf_op_arg_count(op); ++*index) {
        const pxf_arg_info *arg = &op->args[*index].info;
        if (arg->positional && (arg->repeats || !text->stage->args[*index].given))
            return PXF_OK;
    }
    const bool has_named = *index > 0 && !op->args[*index - 1].info.positional;
    return pxf_fail_at(text->error, span_of(text, word), "%s is one argument too many%s", pxf_word_quote(word).chars,
                       has_named ? "; the others are given as key=value" : "");
}

static pxf_status parse_argument(parser *text) {
    size_t index;
    PXF_TRY(text->token.key.length > 0 ? find_keyed(text, &index) : find_positional(text, &index));
    pxf_value *value = &text->stage->args[index];
    pxf_word word = text->token.value;
    value->span = span_of(text, text->token.whole);
    const pxf_status status =
        pxf_value_parse(&text->stage->op->args[index], &word, text->pipeline->path, value, text->error);
    return pxf_error_at(text->error, span_of(text, word), status);
}

static pxf_status parse_stage(parser *text) {
    pxf_pipeline *pipeline = text->pipeline;
    const pxf_span name = span_of(text, text->token.whole);
    PXF_TRY(pxf_error_at(text->error, name, pxf_pipeline_append(pipeline, text->token.whole, text->error)));
    text->stage = &pipeline->stages[pipeline->stage_count - 1];
    text->stage->span = name;
    PXF_TRY(advance(text));
    while (text->token.kind == PXF_TOKEN_WORD) {
        PXF_TRY(parse_argument(text));
        PXF_TRY(advance(text));
    }
    PXF_TRY(pxf_stage_check(text->stage, text->error));
    text->stage = NULL;
    return PXF_OK;
}

/* A bar may end one line or start the next, but it needs a stage on each side. */
static pxf_status parse_stages(parser *text) {
    pxf_span open_bar = {0};
    PXF_TRY(advance(text));
    while (text->token.kind != PXF_TOKEN_END) {
        if (text->token.kind == PXF_TOKEN_WORD) {
            PXF_TRY(parse_stage(text));
            open_bar.length = 0;
            continue;
        }
        if (text->token.kind == PXF_TOKEN_BAR) {
            const bool follows_stage = text->pipeline->stage_count > 0 && open_bar.length == 0;
            open_bar = span_of(text, text->token.whole);
            if (!follows_stage)
                return pxf_fail_at(text->error, open_bar, "a stage is missing before this |");
        }
        PXF_TRY(advance(text));
    }
    return open_bar.length > 0 ? pxf_fail_at(text->error, open_bar, "a stage is missing after this |") : PXF_OK;
}

static pxf_status fill_pipeline(pxf_pipeline *pipeline, const char *text, const char *path, pxf_error *error) {
    pipeline->text = strdup(text);
    pipeline->path = path ? strdup(path) : NULL;
    if (!pipeline->text || (path && !pipeline->path))
        return pxf_fail_memory(error, "a pipeline");
    parser reader = {.pipeline = pipeline, .rest = pipeline->text, .error = error};
    const pxf_status status = parse_stages(&reader);
    return pxf_pipeline_blame(pipeline, reader.stage, status, error);
}

static pxf_status create_pipeline(const char *text, const char *path, pxf_pipeline **pipeline, pxf_error *error) {
    pxf_pipeline *created = calloc(1, sizeof *created);
    if (!created)
        return pxf_fail_memory(error, "a pipeline");
    const pxf_status status = fill_pipeline(created, text, path, error);
    if (status == PXF_OK)
        *pipeline = created;
    else
        pxf_pipeline_destroy(created);
    return status;
}

pxf_status pxf_pipeline_parse(const char *text, pxf_pipeline **pipeline, pxf_error *error) {
    if (pipeline)
        *pipeline = NULL;
    if (!text || !pipeline)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_pipeline_parse was given NULL");
    if (strlen(text) > PXF_MAX_TEXT_BYTES)
        return pxf_fail(error, PXF_ERROR_PIPELINE, "the pipeline is larger than the limit of %d MiB", PXF_MAX_TEXT_MIB);
    return create_pipeline(text, NULL, pipeline, error);
}

pxf_status pxf_pipeline_load(const char *path, pxf_pipeline **pipeline, pxf_error *error) {
    if (pipeline)
        *pipeline = NULL;
    if (!path || !pipeline)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_pipeline_load was given NULL");
    char *text;
    PXF_TRY(pxf_text_file_read(path, &text, error));
    const pxf_status status = create_pipeline(text, path, pipeline, error);
    free(text);
    return status;
}
