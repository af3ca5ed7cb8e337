/* From -o to the name of each input's output. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "jobs.h"
#include "paths.h"

typedef struct span {
    const char *chars;
    size_t length;
} span;

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* The length of the {word} at the start of `text`, or 0. Other braces are ordinary characters. */
static size_t field_length(const char *text) {
    const size_t letters = *text == '{' ? strspn(text + 1, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ") : 0;
    return letters && text[1 + letters] == '}' ? letters + 2 : 0;
}

static bool is_escape(const char *text) {
    return starts_with(text, "{{") || starts_with(text, "}}");
}

/* The part of `input` that the field at the start of `text` stands for; its `chars` are NULL for an unknown field. */
static span field_value(const char *text, const char *input) {
    const char *name = base_name(input), *dot = extension_dot(input), *extension = dot + (*dot == '.');
    if (starts_with(text, "{name}"))
        return (span){name, (size_t)(dot - name)};
    if (starts_with(text, "{ext}"))
        return (span){extension, strlen(extension)};
    if (starts_with(text, "{dir}"))
        return name == input ? (span){".", 1} : (span){input, (size_t)(name - input) - (name > input + 1)};
    return (span){NULL, 0};
}

/* Takes the next character, escape or field off the pattern, and gives what it becomes. */
static span next_piece(const char **pattern, const char *input) {
    const char *text = *pattern;
    const size_t field = field_length(text);
    *pattern += field ? field : 1 + (size_t)is_escape(text);
    return field ? field_value(text, input) : (span){text, 1};
}

static exit_status check_pattern(const char *pattern, bool *has_fields) {
    for (const char *rest = pattern; *rest;) {
        const char *piece = rest;
        *has_fields = *has_fields || field_length(piece);
        if (!next_piece(&rest, "").chars)
            return usage_error("-o has the unknown field %.*s; there are {name}, {ext} and {dir}, and {{ is a brace",
                               (int)(rest - piece), piece);
    }
    return EXIT_DONE;
}

static char *expand(const char *pattern, const char *input) {
    size_t length = 0;
    for (const char *rest = pattern; *rest;)
        length += next_piece(&rest, input).length;
    char *path = calloc(length + 1, 1);
    for (char *end = path; path && *pattern;) {
        const span piece = next_piece(&pattern, input);
        for (size_t i = 0; i < piece.length; i++)
            *end++ = piece.chars[i];
    }
    return path;
}

/* The length of the folders that a pattern starts with, up to the one with its first field. */
static size_t fixed_length(const char *pattern) {
    size_t length = 0;
    for (const char *rest = pattern; *rest && !field_length(rest); rest += 1 + (size_t)is_escape(rest))
        if (*rest == '/')
            length = (size_t)(rest + 1 - pattern);
    return length;
}

char *output_folder(const char *out) {
    if (is_folder(out))
        return strdup(out);
    char *fixed = strndup(out, fixed_length(out)), *folder = fixed ? expand(fixed, "") : NULL;
    free(fixed);
    return folder;
}

/* The input's folders below the one that was given go after the pattern's fixed ones, unless {dir} places them. */
static char *expand_mirrored(const char *pattern, const job *file) {
    const char *inner = file->input + file->inner_at;
    if (base_name(inner) == inner || strstr(pattern, "{dir}"))
        return expand(pattern, file->input);
    char *folder = output_folder(pattern), *rest = expand(pattern + fixed_length(pattern), file->input), *path;
    if (!folder || !rest || asprintf(&path, "%s%.*s%s", folder, (int)(base_name(inner) - inner), inner, rest) < 0)
        path = NULL;
    free(folder);
    free(rest);
    return path;
}

/* `name` in `folder`, which is released, with the extension of --format if that was given. */
static char *name_in_folder(char *folder, const char *name, const char *format) {
    const char *dot = extension_dot(name);
    char *renamed, *path = NULL;
    if (folder &&
        asprintf(&renamed, "%.*s%s%s", (int)(dot - name), name, format ? "." : dot, format ? format : "") >= 0) {
        path = join_path(folder, renamed);
        free(renamed);
    }
    free(folder);
    return path;
}

exit_status name_outputs(const setup *ready, job_list *list) {
    const char *out = ready->given->values[OPTION_OUTPUT], *format = ready->given->values[OPTION_FORMAT];
    const bool literal = is_folder(out), several = list->from_folder || list->count > 1;
    bool has_fields = false;
    if (!literal)
        TRY(check_pattern(out, &has_fields));
    const bool bare_name = !has_fields && !*extension_dot(out) && !is_standard_stream(out);
    const bool into_folder = literal || !*base_name(out) || (several && bare_name);
    list->names_by_input = into_folder || has_fields;
    if (several && !list->names_by_input)
        return usage_error("-o %s is one file, but a folder or several inputs need a folder (end it with /) or a "
                           "pattern such as 'out/{name}.png'",
                           out);
    for (job *next = list->jobs; next < list->jobs + list->count; next++) {
        if (list->names_by_input && is_standard_stream(next->input))
            return usage_error("standard input has no name, so -o must name one file");
        if (has_fields) {
            char *expanded = expand_mirrored(out, next);
            next->output = into_folder ? name_in_folder(expanded, base_name(next->input), format) : expanded;
        } else {
            char *expanded = literal ? strdup(out) : expand(out, "");
            next->output = into_folder ? name_in_folder(expanded, next->input + next->inner_at, format) : expanded;
        }
        if (!next->output)
            return out_of_memory();
    }
    return EXIT_DONE;
}
