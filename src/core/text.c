#include "core/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool reserve(pxf_text *text, size_t needed) {
    if (needed <= text->capacity)
        return true;
    char *grown = realloc(text->chars, 2 * needed);
    if (!grown)
        return false;
    text->chars = grown;
    text->capacity = 2 * needed;
    return true;
}

void pxf_text_append(pxf_text *text, const char *format, ...) {
    va_list values;
    va_start(values, format);
    const int added = vsnprintf(NULL, 0, format, values);
    va_end(values);
    text->failed = text->failed || added < 0 || !reserve(text, text->length + (size_t)added + 1);
    if (text->failed)
        return;
    va_start(values, format);
    vsnprintf(text->chars + text->length, (size_t)added + 1, format, values);
    va_end(values);
    text->length += (size_t)added;
}

void pxf_text_append_bytes(pxf_text *text, const void *bytes, size_t count) {
    text->failed = text->failed || !reserve(text, text->length + count + 1);
    if (text->failed)
        return;
    if (count)
        memcpy(text->chars + text->length, bytes, count);
    text->length += count;
    text->chars[text->length] = 0;
}

void pxf_text_free(pxf_text *text) {
    free(text->chars);
    *text = (pxf_text){0};
}
