#include "json.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "../src/core/printable.h"

static void start_value(json *out, const char *key) {
    if (out->needs_comma)
        fputs(", ", stdout);
    if (key)
        printf("\"%s\": ", key);
    out->needs_comma = true;
}

void json_open(json *out, const char *key, char bracket) {
    start_value(out, key);
    putchar(bracket);
    out->depth++;
    out->needs_comma = false;
}

void json_close(json *out, char bracket) {
    putchar(bracket);
    out->needs_comma = --out->depth > 0;
    if (out->depth)
        return;
    putchar('\n');
    /* Whoever reads a batch's lines wants each as its file is done. */
    if (!out->defers_flush)
        fflush(stdout);
}

void json_string(json *out, const char *key, const char *value) {
    if (!value) {
        json_null(out, key);
        return;
    }
    start_value(out, key);
    putchar('"');
    while (*value) {
        uint32_t code;
        const int length = pxf_decode_character(value, &code);
        if (!length || pxf_is_control(code))
            printf("\\u%04x", length ? code : 0xFFFD);
        else
            printf("%s%.*s", code == '"' || code == '\\' ? "\\" : "", length, value);
        value += length ? length : 1;
    }
    putchar('"');
}

void json_integer(json *out, const char *key, int64_t value) {
    start_value(out, key);
    printf("%" PRId64, value);
}

static void write_number(json *out, const char *key, double value, int digits) {
    start_value(out, key);
    if (isfinite(value))
        printf("%.*g", digits, value);
    else
        fputs("null", stdout);
}

void json_number(json *out, const char *key, double value) {
    write_number(out, key, value, 6);
}

void json_sample(json *out, const char *key, double value) {
    write_number(out, key, value, 17);
}

void json_bool(json *out, const char *key, bool value) {
    start_value(out, key);
    fputs(value ? "true" : "false", stdout);
}

void json_null(json *out, const char *key) {
    start_value(out, key);
    fputs("null", stdout);
}

void json_shape_fields(json *out, const pxf_shape *shape) {
    json_integer(out, "width", shape->width);
    json_integer(out, "height", shape->height);
    if (shape->batch > 1)
        json_integer(out, "depth", shape->batch);
    json_integer(out, "channels", shape->channels);
    json_string(out, "type", pxf_type_name(shape->type));
    json_sample(out, "alpha", shape->has_alpha ? (double)shape->alpha : NAN);
}
