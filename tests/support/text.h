/* A growing string. Start from {0}, and release its characters with free(). */
#ifndef TESTS_SUPPORT_TEXT_H
#define TESTS_SUPPORT_TEXT_H

#include <stdio.h>

#include "support/unit.h"

typedef struct text {
    char *chars;
} text;

__attribute__((format(printf, 2, 3))) static inline void text_append(text *t, const char *format, ...) {
    va_list values;
    va_start(values, format);
    char *addition, *joined;
    const int length = vasprintf(&addition, format, values);
    va_end(values);
    if (length < 0 || asprintf(&joined, "%s%s", t->chars ? t->chars : "", addition) < 0)
        STOP("no memory for the text '%s'", format);
    free(addition);
    free(t->chars);
    t->chars = joined;
}

#endif
