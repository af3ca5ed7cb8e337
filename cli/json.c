#include "json.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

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
    fflush(stdout);
}

/* The bytes in the UTF-8 character at `text` and its code, or 0 bytes if it is not a valid one. */
static int decode_character(const unsigned char *text, uint32_t *code) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    *code = *text;
    if (*text < 0x80)
        return 1;
    if (*text < 0xC0 || *text >= 0xF8)
        return 0;
    const int length = 2 + (*text >= 0xE0) + (*text >= 0xF0);
    *code &= 0x7FU >> length;
    for (int i = 1; i < length; i++) {
        if ((text[i] & 0xC0) != 0x80)
            return 0;
        *code = *code << 6 | (text[i] & 0x3FU);
    }
    const bool surrogate = *code >= 0xD800 && *code <= 0xDFFF;
    return *code < least[length] || *code > 0x10FFFF || surrogate ? 0 : length;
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
        const int length = decode_character((const unsigned char *)value, &code);
        /* Besides the controls, some readers split lines at the last three. */
        if (!length || code < ' ' || code == 0x85 || code == 0x2028 || code == 0x2029)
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
    json_integer(out, "channels", shape->channels);
    json_string(out, "type", pxf_type_name(shape->type));
    if (shape->has_alpha)
        json_integer(out, "alpha", shape->alpha);
    else
        json_null(out, "alpha");
}
