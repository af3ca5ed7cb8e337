#include "outline.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Writes the children of one node. */
typedef struct writer {
    const pxf_pipeline *pipeline;
    FILE *line;
    outline *result;
    const pxf_tree_node *parent; /* NULL for the pipeline's own stages */
    int32_t count;               /* of the children so far */
} writer;

static bool write_node(void *context, const pxf_tree_node *node);

static const char *source_of(const writer *to, pxf_text_span span) {
    return pxf_pipeline_text(to->pipeline) + span.offset;
}

static void copy(const writer *to, pxf_text_span span) {
    fprintf(to->line, "%.*s", span.length, source_of(to, span));
}

static void write_children(const writer *to, const pxf_tree_node *node, const char *open, const char *close) {
    fputs(open, to->line);
    pxf_tree_visit_children(node, write_node, &(writer){to->pipeline, to->line, to->result, node, 0});
    fputs(close, to->line);
}

static const char *separator_before(const writer *to, const pxf_tree_node *node) {
    if (node->kind == PXF_TREE_STAGE)
        return to->count ? " | " : "";
    if (node->kind != PXF_TREE_NUMBER)
        return " ";
    if (to->count == 0)
        return "";
    return to->parent->columns == 0 ? "x" : to->count % to->parent->columns ? " " : "; ";
}

/* As it was typed, since its decimals set its step. A parameter or a typographic minus could not be stepped. */
static void write_number(const writer *to, const pxf_tree_node *node) {
    char digits[32];
    snprintf(digits, sizeof digits, "%.15g", node->number);
    if (!node->parameter && isascii(*source_of(to, node->span)))
        copy(to, node->span);
    else
        fprintf(to->line, "%.*g", strtod(digits, NULL) == node->number ? 15 : 17, node->number);
}

static void write_path(const writer *to, const pxf_tree_node *node) {
    const char *word = source_of(to, node->value), *path = node->path, *quote = "";
    const bool has_at = *word == '@';
    if (strchr("\"'", word[has_at]) || strpbrk(path, " \t|#()=[@\"'"))
        quote = strchr(path, '"') || (word[has_at] == '\'' && !strchr(path, '\'')) ? "'" : "\"";
    fprintf(to->line, "%s%s%s%s", has_at ? "@" : "", quote, path, quote);
}

static void write_argument(const writer *to, const pxf_tree_node *node) {
    copy(to, (pxf_text_span){node->span.offset, node->value.offset - node->span.offset});
    const char first = *source_of(to, node->value);
    if (node->path)
        write_path(to, node);
    else if (first == '(' || first == '[')
        write_children(to, node, first == '(' ? "(" : "[", first == '(' ? ")" : "]");
    else if (node->kind == PXF_TREE_NUMBERS)
        write_children(to, node, "", "");
    else
        copy(to, node->value);
}

static bool write_node(void *context, const pxf_tree_node *node) {
    writer *to = context;
    fputs(separator_before(to, node), to->line);
    to->count++;
    outline_span written = {(size_t)ftell(to->line), .op = node->op, .arg = node->arg};
    if (node->kind == PXF_TREE_STAGE) {
        copy(to, node->name);
        write_children(to, node, "", "");
    } else {
        (node->kind == PXF_TREE_NUMBER ? write_number : write_argument)(to, node);
    }
    written.length = (size_t)ftell(to->line) - written.offset;
    while (node->parameter && pxf_pipeline_parameter_at(to->pipeline, written.parameter++) != node->parameter)
        continue;
    if (node->kind == PXF_TREE_NUMBER)
        to->result->numbers[to->result->number_count++] = written;
    else if (!to->parent)
        to->result->stages[to->result->stage_count++] = written;
    fputs(node->is_percent ? "%" : "", to->line);
    return true;
}

static pxf_status replace(outline *old, outline *fresh, bool is_whole, pxf_error *error) {
    outline_free(is_whole ? old : fresh);
    if (!is_whole)
        return fail_for_memory(error);
    *old = *fresh;
    return PXF_OK;
}

pxf_status outline_read(const pxf_pipeline *pipeline, outline *result, pxf_error *error) {
    const size_t most = strlen(pxf_pipeline_text(pipeline)) / 2 + 1;
    size_t length;
    outline fresh = {.stages = calloc(most, sizeof(outline_span)), .numbers = calloc(most, sizeof(outline_span))};
    FILE *line = fresh.stages && fresh.numbers ? open_memstream(&fresh.text, &length) : NULL;
    bool is_whole = false;
    if (line) {
        pxf_tree_visit_stages(pipeline, write_node, &(writer){pipeline, line, .result = &fresh});
        is_whole = !ferror(line);
        is_whole &= fclose(line) == 0 && fresh.text;
    }
    return replace(result, &fresh, is_whole, error);
}

static outline_span *copy_spans(const outline_span *spans, size_t count) {
    outline_span *copied = malloc((count + 1) * sizeof *copied);
    return copied && count ? memcpy(copied, spans, count * sizeof *copied) : copied;
}

pxf_status outline_copy(const outline *from, outline *result, pxf_error *error) {
    outline fresh = {strdup(from->text), copy_spans(from->stages, from->stage_count),
                     copy_spans(from->numbers, from->number_count), from->stage_count, from->number_count};
    return replace(result, &fresh, fresh.text && fresh.stages && fresh.numbers, error);
}

void outline_free(outline *which) {
    free(which->text);
    free(which->stages);
    free(which->numbers);
    *which = (outline){0};
}
