#include "outline.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "../setup.h"

#define WORD_ENDS " \t\r\n|#()"
#define DIGITS "0123456789"

typedef struct scanner {
    const char *at;
    const char *folder;
    int folder_length;
    FILE *line;
    outline *result;
} scanner;

static void read_stages(scanner *text, bool outermost);

static size_t written(const scanner *text) {
    return (size_t)ftell(text->line);
}

static void copy(scanner *text, size_t length) {
    fprintf(text->line, "%.*s", (int)length, text->at);
    text->at += length;
}

/* Passes over those characters, and comments. */
static const char *skip(const char *at, const char *characters) {
    for (at += strspn(at, characters); *at == '#'; at += strspn(at, characters))
        at += strcspn(at, "\r\n");
    return at;
}

static bool ends_stage(char character) {
    return character == '\0' || strchr("|)\r\n", character);
}

/* 0 unless the word at `at` is key=value. */
static size_t key_length(const char *at) {
    const size_t length = strcspn(at, WORD_ENDS "=[@\"'");
    return at[length] == '=' ? length : 0;
}

/* 0 unless a number starts at `at`. */
static size_t number_length(const char *at) {
    const char *end = at + (*at == '-' || *at == '+');
    const size_t mantissa = strspn(end, DIGITS ".");
    if (!mantissa)
        return 0;
    end += mantissa;
    if (*end == 'e' || *end == 'E')
        end += 2 + strspn(end + 2, DIGITS);
    return (size_t)(end - at);
}

static bool copy_number(scanner *text, const pxf_op_info *op, const pxf_arg_info *arg) {
    const size_t length = number_length(text->at);
    if (length)
        text->result->numbers[text->result->number_count++] = (excerpt){written(text), length, op, arg};
    copy(text, length);
    return length > 0;
}

static void read_matrix(scanner *text, const pxf_op_info *op, const pxf_arg_info *arg) {
    copy(text, 1);
    for (bool first = true;; first = false) {
        const char *gap = text->at;
        text->at = skip(gap, " \t\r\n,;\"'");
        if (*text->at == ']')
            break;
        if (!first)
            fputs(strcspn(gap, ";\r\n") < (size_t)(text->at - gap) ? "; " : " ", text->line);
        if (!copy_number(text, op, arg))
            copy(text, 1);
    }
    copy(text, 1);
}

static void read_file_name(scanner *text) {
    copy(text, *text->at == '@');
    const char quote[] = {*text->at, '\0'};
    const bool quoted = *quote == '"' || *quote == '\'';
    const char *name = text->at + quoted;
    const size_t length = strcspn(name, quoted ? quote : WORD_ENDS);
    const int folder_length = *name == '/' ? 0 : text->folder_length;
    const char *mark = quoted ? quote : "";
    if (strcspn(text->folder, WORD_ENDS "=[@\"'") < (size_t)folder_length)
        mark = memchr(text->folder, '"', (size_t)folder_length) || memchr(name, '"', length) ? "'" : "\"";
    fprintf(text->line, "%s%.*s%.*s%s", mark, folder_length, text->folder, (int)length, name, mark);
    text->at = name + length + quoted;
}

static void read_value(scanner *text, const pxf_op_info *op, const pxf_arg_info *arg) {
    if (*text->at == '(') {
        copy(text, 1);
        read_stages(text, false);
        copy(text, 1);
    } else if (*text->at == '@' || strcmp(arg->name, "file") == 0) {
        read_file_name(text);
    } else if (*text->at == '[') {
        read_matrix(text, op, arg);
    } else {
        while (copy_number(text, op, arg) && (*text->at == 'x' || *text->at == 'X'))
            copy(text, 1);
        copy(text, strcspn(text->at, WORD_ENDS));
    }
}

/* A number alone is the B of `[A] B`, and the first of several is not the size of `crop`. */
static bool passes_over_first(const char *at, const pxf_op_info *op, unsigned given) {
    const char *next = skip(at + strcspn(at, WORD_ENDS), " \t");
    const bool alone = !(given & 2) && (ends_stage(*next) || key_length(next));
    if (strcmp(op->name, "crop") == 0)
        return !alone;
    return alone && *at != '(' && strcmp(op->family, "arithmetic") == 0 && pxf_op_arg_at(op, 0)->default_text;
}

/* Which argument the word at `at` sets. `given` has a bit for each that has been set. */
static size_t find_argument(const char *at, const pxf_op_info *op, unsigned given) {
    const size_t key = key_length(at);
    size_t index = !key && passes_over_first(at, op, given);
    for (const pxf_arg_info *arg; (arg = pxf_op_arg_at(op, index)); index++)
        if (key ? strlen(arg->name) == key && strncasecmp(arg->name, at, key) == 0
                : arg->positional && (arg->repeats || !(given >> index & 1)))
            return index;
    return 0;
}

static excerpt read_stage(scanner *text) {
    excerpt stage = {.offset = written(text)};
    char name[32];
    const size_t length = strcspn(text->at, WORD_ENDS);
    snprintf(name, sizeof name, "%.*s", (int)length, text->at);
    pxf_op_find(name, &stage.op, NULL);
    copy(text, length);
    for (unsigned given = 0; !ends_stage(*(text->at = skip(text->at, " \t")));) {
        const size_t index = find_argument(text->at, stage.op, given), key = key_length(text->at);
        given |= 1U << index;
        fputc(' ', text->line);
        copy(text, key + (key > 0));
        read_value(text, stage.op, pxf_op_arg_at(stage.op, index));
    }
    stage.length = written(text) - stage.offset;
    return stage;
}

static void read_stages(scanner *text, bool outermost) {
    for (const char *bar = ""; !ends_stage(*(text->at = skip(text->at, " \t\r\n|"))); bar = " | ") {
        fputs(bar, text->line);
        const excerpt stage = read_stage(text);
        if (outermost)
            text->result->stages[text->result->stage_count++] = stage;
    }
}

bool outline_read(const char *text, const char *path, outline *result) {
    const size_t most = strlen(text) / 2 + 1;
    size_t length;
    *result = (outline){.stages = calloc(most, sizeof(excerpt)), .numbers = calloc(most, sizeof(excerpt))};
    FILE *line = result->stages && result->numbers ? open_memstream(&result->text, &length) : NULL;
    bool whole = false;
    if (line) {
        scanner reader = {text, path ? path : "", path ? (int)(base_name(path) - path) : 0, line, result};
        read_stages(&reader, true);
        whole = !ferror(line);
        whole &= fclose(line) == 0 && result->text;
    }
    if (!whole)
        outline_free(result);
    return whole;
}

void outline_free(outline *which) {
    free(which->text);
    free(which->stages);
    free(which->numbers);
    *which = (outline){0};
}
