/* Writing JSON to standard output, each top-level value on a line of its own. `key` is NULL outside an object. */
#ifndef PIXFUSE_CLI_JSON_H
#define PIXFUSE_CLI_JSON_H

#include <pixfuse/image.h>

/* Start from {0}. */
typedef struct json {
    int depth;
    bool needs_comma;
    bool defers_flush; /* since more lines follow at once */
} json;

/* `bracket` is one of { and [, then of } and ]. */
void json_open(json *out, const char *key, char bracket);
void json_close(json *out, char bracket);

/* NULL is written as null, and a byte that is not UTF-8 as U+FFFD. */
void json_string(json *out, const char *key, const char *value);
void json_integer(json *out, const char *key, int64_t value);
void json_number(json *out, const char *key, double value);
/* With every digit, where json_number rounds. Both write NAN as null. */
void json_sample(json *out, const char *key, double value);
void json_bool(json *out, const char *key, bool value);
void json_null(json *out, const char *key);
/* The fields width, height, channels, type and alpha. */
void json_shape_fields(json *out, const pxf_shape *shape);

#endif
