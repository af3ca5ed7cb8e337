#include "core/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void pxf_error_set(pxf_error *error, pxf_status status, const char *format, ...) {
    if (!error)
        return;
    error->status = status;
    error->offset = error->length = 0;
    va_list values;
    va_start(values, format);
    vsnprintf(error->message, sizeof error->message, format, values);
    va_end(values);
}

void pxf_error_prefix(pxf_error *error, const char *format, ...) {
    if (!error)
        return;
    char cause[sizeof error->message];
    memcpy(cause, error->message, sizeof cause);
    va_list values;
    va_start(values, format);
    /* However long the context is, half of the room stays for the cause. */
    vsnprintf(error->message, sizeof error->message / 2, format, values);
    va_end(values);
    const size_t used = strlen(error->message);
    const size_t kept = strnlen(cause, sizeof cause - 1 - used);
    memcpy(error->message + used, cause, kept);
    error->message[used + kept] = '\0';
}
