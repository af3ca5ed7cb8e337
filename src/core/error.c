#include "core/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "core/printable.h"

/* Names and text from files go into messages, and may hold anything. */
PXF_PRINTF(3, 0) static void format_printable(char *out, size_t size, const char *format, va_list values) {
    char raw[sizeof((pxf_error *)NULL)->message];
    vsnprintf(raw, sizeof raw, format, values);
    pxf_copy_printable(out, size, raw);
}

void pxf_error_set(pxf_error *error, pxf_status status, const char *format, ...) {
    if (!error)
        return;
    error->status = status;
    error->offset = error->length = 0;
    va_list values;
    va_start(values, format);
    format_printable(error->message, sizeof error->message, format, values);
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
    format_printable(error->message, sizeof error->message / 2, format, values);
    va_end(values);
    const size_t used = strlen(error->message);
    pxf_copy_printable(error->message + used, sizeof error->message - used, cause);
}
