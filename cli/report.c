#include "report.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    /* Of a long line, such as one with a large matrix, only so much is shown to each side of the word. */
    CONTEXT_BYTES = 72
};

void complain(const char *format, ...) {
    va_list values;
    va_start(values, format);
    fputs("pixfuse: ", stderr);
    vfprintf(stderr, format, values);
    fputc('\n', stderr);
    va_end(values);
}

static bool continues_character(char byte) {
    return (byte & 0xC0) == 0x80;
}

static bool ends_line(char byte) {
    return byte == '\0' || byte == '\n' || byte == '\r';
}

static void underline(const char *text, const char *word, size_t length) {
    const char *first = word, *end = word;
    while (first > text && !ends_line(first[-1]) && (word - first < CONTEXT_BYTES || continues_character(*first)))
        first--;
    while (!ends_line(*end) && (end - word < CONTEXT_BYTES || continues_character(*end)))
        end++;
    const bool cut_left = first > text && !ends_line(first[-1]);
    fprintf(stderr, "  %s%.*s%s\n  %s", cut_left ? "..." : "", (int)(end - first), first, ends_line(*end) ? "" : "...",
            cut_left ? "   " : "");
    for (const char *c = first; c < word; c++)
        if (!continues_character(*c))
            fputc(*c == '\t' ? '\t' : ' ', stderr);
    fputc('^', stderr);
    for (const char *c = word + 1; c < end && (size_t)(c - word) < length; c++)
        if (!continues_character(*c))
            fputc('^', stderr);
    fputc('\n', stderr);
}

void print_error(const pxf_error *error, const char *pipeline_text) {
    complain("%s", error->message);
    if (error->status == PXF_ERROR_PIPELINE && error->length > 0 && pipeline_text &&
        (size_t)error->offset <= strlen(pipeline_text))
        underline(pipeline_text, pipeline_text + error->offset, (size_t)error->length);
}
