/* From text to stages. */
#include <stdlib.h>
#include <string.h>

#include "lang/lexer.h"
#include "lang/pipeline.h"
#include "lang/text_file.h"

/* What comes with a text. */
typedef struct surroundings {
    pxf_scope scope;
    const char *const *names;
    const pxf_image *images;
    size_t count;
} surroundings;

typedef struct parser {
    const char *start; /* what spans count from, or NULL where the text is not a pipeline's own */
    surroundings given;
    const char *rest;
    pxf_token token;
    pxf_stage *stage; /* the innermost one whose arguments are being read, or NULL */
    int32_t depth, stage_count;
    pxf_error *error;
} parser;

static pxf_status parse_stages(parser *text, pxf_pipeline *pipeline);

static pxf_text_span span_of(const parser *text, pxf_word word) {
    return text->start ? (pxf_text_span){(int32_t)(word.chars - text->start), (int32_t)word.length}
                       : (pxf_text_span){0};
}

static bool at_value(const parser *text) {
    return text->token.kind == PXF_TOKEN_WORD || text->token.kind == PXF_TOKEN_OPEN;
}

static pxf_status advance(parser *text) {
    const pxf_status status = pxf_token_next(&text->rest, &text->token, text->error);
    return pxf_error_at(text->error, span_of(text, text->token.whole), status);
}

static pxf_status find_keyed(const parser *text, size_t *index) {
    const pxf_text_span span = span_of(text, text->token.key);
    const pxf_op *op = text->stage->op;
    PXF_TRY(pxf_error_at(text->error, span, pxf_op_lookup_arg(op, text->token.key, index, text->error)));
    if (text->stage->args[*index].given)
        return pxf_fail_at(text->error, span, "%s is given twice", pxf_op_arg(op, *index)->name);
    return PXF_OK;
}

static bool takes_operands(const pxf_op *op) {
    return op->args[0].kind == PXF_ARG_OPERAND;
}

/* Whether the value at hand is the stage's only one by position. */
static bool is_alone(const parser *text) {
    const char *rest = text->rest;
    pxf_token next;
    const bool followed =
        pxf_token_next(&rest, &next, NULL) == PXF_OK && next.kind == PXF_TOKEN_WORD && next.key.length == 0;
    return !followed && !text->stage->args[1].given;
}

/* As max is for `project`, though it names a stage too. */
static bool is_awaited_choice(const pxf_stage *stage, pxf_word word) {
    const pxf_arg_info *first = &stage->op->args[0];
    bool is = false;
    for (const char *const *choice = first->choices; choice && *choice; choice++)
        is |= strlen(*choice) == word.length && memcmp(*choice, word.chars, word.length) == 0;
    return is && first->positional && !stage->args[0].given;
}

static pxf_status find_positional(const parser *text, size_t *index) {
    const pxf_op *op = text->stage->op, *next;
    const pxf_word word = text->token.whole;
    if (!is_awaited_choice(text->stage, word) && pxf_op_lookup(word, &next, NULL) == PXF_OK)
        return pxf_fail_at(text->error, span_of(text, word), "%s is a stage, not an argument; put a | before it%s",
                           pxf_word_quote(word).chars, takes_operands(op) ? ", or put the operand in parentheses" : "");
    for (*index = op->args[0].stands_alone && !is_alone(text); *index < pxf_op_arg_count(op); ++*index) {
        const pxf_arg_info *arg = &op->args[*index];
        if (arg->positional && (arg->repeats || !text->stage->args[*index].given))
            return PXF_OK;
    }
    const bool has_named = *index > 0 && !op->args[*index - 1].positional;
    return pxf_fail_at(text->error, span_of(text, word), "%s is one argument too many%s", pxf_word_quote(word).chars,
                       has_named ? "; the others are given as key=value" : "");
}

/* From the opening parenthesis to the closing one. */
static pxf_status parse_operand(parser *text, const pxf_arg_info *arg, pxf_value *value) {
    const pxf_word open = text->token.value;
    const pxf_text_span at = span_of(text, open);
    if (arg->kind != PXF_ARG_OPERAND)
        return pxf_fail_at(text->error, at, "%s must be %s, not a pipeline in parentheses", arg->name, arg->accepts);
    if (text->depth == PXF_MAX_NESTING)
        return pxf_fail_at(text->error, at, "parentheses may nest at most %d deep", PXF_MAX_NESTING);
    pxf_operand *operand;
    PXF_TRY(pxf_error_at(text->error, at, pxf_value_add_operand(arg, value, &operand, text->error)));
    operand->pipeline = calloc(1, sizeof *operand->pipeline);
    if (!operand->pipeline)
        return pxf_fail_memory(text->error, "a pipeline");
    text->depth++;
    PXF_TRY(parse_stages(text, operand->pipeline));
    text->depth--;
    if (text->token.kind != PXF_TOKEN_CLOSE)
        return pxf_fail_at(text->error, at, "this ( is never closed");
    operand->span = span_of(text, (pxf_word){open.chars, (size_t)(text->rest - open.chars)});
    return PXF_OK;
}

/* NULL unless the word stands for one of the caller's images. */
static const pxf_image *find_image(const surroundings *given, const pxf_arg_info *arg, pxf_word word) {
    for (size_t i = 0; pxf_arg_takes_image(arg) && i < given->count; i++)
        if (strlen(given->names[i]) == word.length && memcmp(given->names[i], word.chars, word.length) == 0)
            return &given->images[i];
    return NULL;
}

static pxf_status parse_value(parser *text, const pxf_arg_info *arg, pxf_word word, pxf_value *value) {
    value->span = span_of(text, text->token.whole);
    if (text->token.kind == PXF_TOKEN_OPEN)
        return parse_operand(text, arg, value);
    if (*text->rest == '(')
        return pxf_fail_at(text->error, span_of(text, (pxf_word){text->rest, 1}),
                           "an operand needs a space before it, and a file's name with parentheses needs quotes");
    const pxf_image *image = find_image(&text->given, arg, word);
    const pxf_status status = image ? pxf_value_set_image(arg, image, value, text->error)
                                    : pxf_value_parse(arg, &word, &text->given.scope, value, text->error);
    return pxf_error_at(text->error, span_of(text, word), status);
}

static pxf_status parse_arguments(parser *text) {
    const pxf_op *op = text->stage->op;
    pxf_value *args = text->stage->args;
    bool first_is_keyed = false;
    while (at_value(text)) {
        if (text->token.kind == PXF_TOKEN_OPEN && !takes_operands(op))
            return pxf_fail_at(text->error, span_of(text, text->token.value),
                               "it takes no operand in parentheses; write it as in '%s'", op->info.example);
        const bool keyed = text->token.key.length > 0;
        size_t index;
        PXF_TRY(keyed ? find_keyed(text, &index) : find_positional(text, &index));
        if (keyed)
            args[index].key = span_of(text, text->token.key);
        first_is_keyed |= keyed && index == 0;
        PXF_TRY(parse_value(text, pxf_op_arg(op, index), text->token.value, &args[index]));
        if (text->start)
            text->stage->extent.length = (int32_t)(text->rest - text->start) - text->stage->extent.offset;
        PXF_TRY(advance(text));
    }
    /* Of [A] B, one alone is B. */
    if (takes_operands(op) && op->args[0].default_text && !first_is_keyed && !args[1].given) {
        args[1] = args[0];
        args[0] = (pxf_value){0};
    }
    return PXF_OK;
}

static pxf_status parse_stage(parser *text, pxf_pipeline *pipeline) {
    const pxf_text_span name = span_of(text, text->token.whole);
    if (text->token.kind == PXF_TOKEN_OPEN)
        return pxf_fail_at(text->error, name,
                           "parentheses hold an operand, which follows its stage's name on the same "
                           "line, as in 'sub (gaussian 2)'");
    if (text->stage_count++ == PXF_MAX_STAGES)
        return pxf_error_at(text->error, name, pxf_fail_stage_count(text->error));
    PXF_TRY(pxf_error_at(text->error, name, pxf_pipeline_append(pipeline, text->token.whole, text->error)));
    pxf_stage *outer = text->stage;
    text->stage = &pipeline->stages[pipeline->stage_count - 1];
    text->stage->span = text->stage->extent = name;
    PXF_TRY(advance(text));
    PXF_TRY(parse_arguments(text));
    PXF_TRY(pxf_stage_check(text->stage, text->error));
    text->stage = outer;
    return PXF_OK;
}

/* Up to the end or a closing parenthesis. A bar may end one line or start the next, but it needs a stage on each side.
 */
static pxf_status parse_stages(parser *text, pxf_pipeline *pipeline) {
    pxf_word open_bar = {0};
    PXF_TRY(advance(text));
    while (text->token.kind != PXF_TOKEN_END && text->token.kind != PXF_TOKEN_CLOSE) {
        if (at_value(text)) {
            PXF_TRY(parse_stage(text, pipeline));
            open_bar.length = 0;
            continue;
        }
        if (text->token.kind == PXF_TOKEN_BAR) {
            const bool follows_stage = pipeline->stage_count > 0 && open_bar.length == 0;
            open_bar = text->token.whole;
            if (!follows_stage)
                return pxf_fail_at(text->error, span_of(text, open_bar), "a stage is missing before this |");
        }
        PXF_TRY(advance(text));
    }
    if (open_bar.length > 0)
        return pxf_fail_at(text->error, span_of(text, open_bar), "a stage is missing after this |");
    if (text->token.kind == PXF_TOKEN_CLOSE && text->depth == 0)
        return pxf_fail_at(text->error, span_of(text, text->token.whole), "this ) has no ( before it");
    return PXF_OK;
}

pxf_status pxf_setting_parse(const pxf_arg_info *arg, const char *text, const pxf_scope *scope, pxf_value *value,
                             pxf_error *error) {
    parser reader = {.given.scope = *scope, .rest = text, .error = error};
    for (;;) {
        PXF_TRY(advance(&reader));
        if (reader.token.kind == PXF_TOKEN_END && value->given)
            return PXF_OK;
        const bool keyed_operand = reader.token.kind == PXF_TOKEN_OPEN && reader.token.key.length > 0;
        if (!at_value(&reader) || keyed_operand || (value->given && !arg->repeats))
            return pxf_fail(error, PXF_ERROR_PIPELINE, "%s must be %s, not %s", arg->name, arg->accepts,
                            pxf_word_quote(pxf_word_of(text)).chars);
        PXF_TRY(parse_value(&reader, arg, reader.token.whole, value));
    }
}

static pxf_status fill_pipeline(pxf_pipeline *pipeline, const char *text, surroundings given, pxf_error *error) {
    const char *path = given.scope.beside;
    given.scope.parameters = &pipeline->parameters;
    pipeline->options = pxf_file_options_or_defaults(given.scope.options);
    pipeline->text = strdup(text);
    pipeline->path = path ? strdup(path) : NULL;
    if (!pipeline->text || (path && !pipeline->path))
        return pxf_fail_memory(error, "a pipeline");
    parser reader = {.start = pipeline->text, .given = given, .rest = pipeline->text, .error = error};
    const pxf_status status = parse_stages(&reader, pipeline);
    return pxf_pipeline_blame(pipeline, reader.stage, status, error);
}

static pxf_status create_pipeline(const char *text, surroundings given, pxf_pipeline **pipeline, pxf_error *error) {
    pxf_pipeline *created = calloc(1, sizeof *created);
    if (!created)
        return pxf_fail_memory(error, "a pipeline");
    const pxf_status status = fill_pipeline(created, text, given, error);
    if (status == PXF_OK)
        *pipeline = created;
    else
        pxf_pipeline_destroy(created);
    return status;
}

pxf_status pxf_pipeline_parse_with(const char *text, const pxf_file_options *options, const char *const *names,
                                   const pxf_image *images, size_t count, pxf_pipeline **pipeline, pxf_error *error) {
    if (pipeline)
        *pipeline = NULL;
    bool complete = text && pipeline;
    for (size_t i = 0; i < count; i++)
        complete = complete && images && names && names[i];
    if (!complete)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_pipeline_parse was given NULL");
    if (strlen(text) > PXF_MAX_TEXT_BYTES)
        return pxf_fail(error, PXF_ERROR_PIPELINE, "the pipeline is larger than the limit of %d MiB", PXF_MAX_TEXT_MIB);
    return create_pipeline(text, (surroundings){{.options = options}, names, images, count}, pipeline, error);
}

pxf_status pxf_pipeline_parse(const char *text, pxf_pipeline **pipeline, pxf_error *error) {
    return pxf_pipeline_parse_with(text, NULL, NULL, NULL, 0, pipeline, error);
}

pxf_status pxf_pipeline_load(const char *path, const pxf_file_options *options, pxf_pipeline **pipeline,
                             pxf_error *error) {
    if (pipeline)
        *pipeline = NULL;
    if (!path || !pipeline)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_pipeline_load was given NULL");
    char *text;
    PXF_TRY(pxf_text_file_read(path, &text, error));
    const pxf_status status =
        create_pipeline(text, (surroundings){.scope = {.beside = path, .options = options}}, pipeline, error);
    free(text);
    return status;
}
