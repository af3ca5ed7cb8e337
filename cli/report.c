#include "report.h"

#include <limits.h>
#include <stdarg.h>
#include <string.h>

#include "../src/core/printable.h"

enum {
    /* Of a long line, such as one with a large matrix, only so much is shown to each side of the word. */
    CONTEXT_BYTES = 72,
    MESSAGE_BYTES = 4 * PATH_MAX
};

void print_escaped(FILE *stream, const char *text) {
    for (char part[1024]; *text; fputs(part, stream))
        text = pxf_copy_printable(part, sizeof part, text);
}

void complain(const char *format, ...) {
    char message[MESSAGE_BYTES];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);
    fputs("pixfuse: ", stderr);
    print_escaped(stderr, message);
    fputc('\n', stderr);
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
    fputs(cut_left ? "  ..." : "  ", stderr);
    for (const char *c = first; c < end;) {
        const bool is_tab = *c == '\t';
        const pxf_printed piece = pxf_take_printable(&c);
        fputs(is_tab ? "\t" : piece.chars, stderr);
    }
    fprintf(stderr, "%s\n  %s", ends_line(*end) ? "" : "...", cut_left ? "   " : "");
    for (const char *c = first; c < end && c < word + length;) {
        const bool is_tab = *c == '\t';
        const char *mark = c >= word ? "^^^^" : is_tab ? "\t" : "    ";
        const pxf_printed piece = pxf_take_printable(&c);
        fprintf(stderr, "%.*s", piece.is_escape && !is_tab ? (int)strlen(piece.chars) : 1, mark);
    }
    fputs(word == end ? "^\n" : "\n", stderr);
}

void print_error(const pxf_error *error, const char *pipeline_text) {
    complain("%s", error->message);
    if (error->status == PXF_ERROR_PIPELINE && error->length > 0 && pipeline_text &&
        (size_t)error->offset <= strlen(pipeline_text))
        underline(pipeline_text, pipeline_text + error->offset, (size_t)error->length);
}
