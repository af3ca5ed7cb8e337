/* From -o to the name of each input's output. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "run/jobs/jobs.h"

typedef struct slice {
    const char *chars;
    size_t length;
} slice;

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool is_page_field(const char *text) {
    return starts_with(text, "{page}") || (starts_with(text, "{page:") && strchr(text, '}'));
}

/* The length of the {word} at the start of `text`, or 0. Other braces are ordinary characters. */
static size_t field_length(const char *text) {
    if (is_page_field(text))
        return strcspn(text, "}") + 1;
    const size_t letters = *text == '{' ? strspn(text + 1, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ") : 0;
    return letters && text[1 + letters] == '}' ? letters + 2 : 0;
}

static bool is_escape(const char *text) {
    return starts_with(text, "{{") || starts_with(text, "}}");
}

/* The part of `input` that the field at the start of `text` stands for; its `chars` are NULL for an unknown field. */
static slice field_value(const char *text, const char *input) {
    const char *name = base_name(input), *dot = extension_dot(input), *extension = dot + (*dot == '.');
    if (starts_with(text, "{name}"))
        return (slice){name, (size_t)(dot - name)};
    if (starts_with(text, "{ext}"))
        return (slice){extension, strlen(extension)};
    if (starts_with(text, "{dir}"))
        return name == input ? (slice){".", 1} : (slice){input, (size_t)(name - input) - (name > input + 1)};
    return (slice){NULL, 0};
}

/* Takes the next character, escape or field off the pattern, and gives what it becomes. */
static slice next_piece(const char **pattern, const char *input) {
    const char *text = *pattern;
    const size_t field = field_length(text);
    *pattern += field ? field : 1 + (size_t)is_escape(text);
    return field ? field_value(text, input) : (slice){text, 1};
}

/* Which fields a pattern has. */
typedef struct fields {
    bool of_input, of_page;
} fields;

static pxf_status check_pattern(const char *pattern, fields *found, pxf_error *error) {
    for (const char *rest = pattern; *rest;) {
        const char *piece = rest;
        const bool known = next_piece(&rest, "").chars;
        if (is_page_field(piece))
            found->of_page = true;
        else if (!known)
            return pxf_jobs_refuse(
                error, "-o has the unknown field %.*s; there are {name}, {ext}, {dir} and {page}, and {{ is a brace",
                (int)(rest - piece), piece);
        else if (field_length(piece))
            found->of_input = true;
    }
    char *path = NULL;
    const pxf_status status = found->of_page ? pxf_file_page_path(pattern, 0, &path, error) : PXF_OK;
    free(path);
    return status;
}

/* An output's name while it is put together. Where pages are split it is a pattern still, in which the library fills
 * in the page, so all other braces are doubled. */
typedef struct draft {
    FILE *stream;
    bool splits;
} draft;

static void add_text(const draft *name, slice text) {
    for (const char *c = text.chars; c < text.chars + text.length; c++) {
        if (name->splits && (*c == '{' || *c == '}'))
            fputc(*c, name->stream);
        fputc(*c, name->stream);
    }
}

static void add_expanded(const draft *name, slice pattern, const char *input) {
    for (const char *rest = pattern.chars; rest < pattern.chars + pattern.length;) {
        const char *start = rest;
        const slice piece = next_piece(&rest, input);
        if (piece.chars)
            add_text(name, piece);
        else
            fprintf(name->stream, "%.*s", (int)(rest - start), start);
    }
}

/* Closes a stream from open_memstream, and gives its text or NULL. */
static char *finish(FILE *stream, char **text) {
    const bool failed = ferror(stream);
    if (fclose(stream) == 0 && !failed)
        return *text;
    free(*text);
    return NULL;
}

/* The length of the folders that a pattern starts with, up to the one with its first field. */
static size_t fixed_length(const char *pattern) {
    size_t length = 0;
    for (const char *rest = pattern; *rest && !field_length(rest); rest += 1 + (size_t)is_escape(rest))
        if (*rest == '/')
            length = (size_t)(rest + 1 - pattern);
    return length;
}

char *pxf_jobs_output_folder(const char *out) {
    if (is_folder(out))
        return strdup(out);
    char *folder = NULL;
    size_t size;
    const draft name = {open_memstream(&folder, &size), false};
    if (!name.stream)
        return NULL;
    add_expanded(&name, (slice){out, fixed_length(out)}, "");
    return finish(name.stream, &folder);
}

/* What -o is. */
typedef struct naming {
    const char *out, *format;
    bool literal; /* an existing folder, whose braces are text */
    bool has_fields, into_folder;
} naming;

/* The input's folders below the one that was given go after the pattern's fixed ones, unless {dir} places them. */
static void add_mirrored(const draft *name, const char *pattern, const job *file) {
    const char *inner = file->info.input + file->inner_at;
    const size_t fixed = fixed_length(pattern);
    add_expanded(name, (slice){pattern, fixed}, file->info.input);
    if (!strstr(pattern, "{dir}"))
        add_text(name, (slice){inner, (size_t)(base_name(inner) - inner)});
    add_expanded(name, (slice){pattern + fixed, strlen(pattern) - fixed}, file->info.input);
}

/* In a folder, a file has its input's name, with the extension of --format if that was given. */
static char *name_output(const naming *rule, const job *file, bool splits) {
    char *path = NULL;
    size_t size;
    const draft name = {open_memstream(&path, &size), splits};
    if (!name.stream)
        return NULL;
    const slice out = {rule->out, strlen(rule->out)};
    if (rule->literal)
        add_text(&name, out);
    else if (rule->has_fields)
        add_mirrored(&name, rule->out, file);
    else
        add_expanded(&name, out, "");
    if (rule->into_folder) {
        const char *own = rule->has_fields ? base_name(file->info.input) : file->info.input + file->inner_at;
        fputs(*base_name(rule->out) ? "/" : "", name.stream);
        add_text(&name, (slice){own, rule->format ? (size_t)(extension_dot(own) - own) : strlen(own)});
        if (rule->format)
            fprintf(name.stream, ".%s", rule->format);
    }
    return finish(name.stream, &path);
}

pxf_status pxf_jobs_name_outputs(job_list *list, pxf_error *error) {
    const char *out = list->output;
    const bool several = list->from_folder || list->info.count > 1;
    naming rule = {out, list->extension, .literal = is_folder(out)};
    fields found = {0};
    if (!rule.literal)
        PXF_TRY(check_pattern(out, &found, error));
    rule.has_fields = found.of_input || found.of_page;
    const bool bare_name = !rule.has_fields && !*extension_dot(out) && !is_standard_stream(out);
    rule.into_folder = rule.literal || !*base_name(out) || (several && bare_name);
    list->info.names_by_input = rule.into_folder || rule.has_fields;
    list->info.splits_pages = found.of_page;
    if (several && !list->info.names_by_input)
        return pxf_jobs_refuse(error,
                               "-o %s is one file, but a folder or several inputs need a folder (end it with /) or a "
                               "pattern such as 'out/{name}.png'",
                               out);
    for (size_t i = 0; i < list->info.count; i++) {
        job *next = &list->jobs[i];
        if ((rule.into_folder || found.of_input) && is_standard_stream(next->info.input))
            return pxf_jobs_refuse(error, "standard input has no name, so -o must name one file");
        next->info.output = name_output(&rule, next, list->info.splits_pages);
        if (!next->info.output)
            return pxf_jobs_fail_memory(error);
    }
    return PXF_OK;
}
