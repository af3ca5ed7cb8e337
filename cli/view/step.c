/* Stepping one of a pipeline's numbers. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "outline.h"

enum {
    MOST_DECIMALS = 12
};

/* A number as it is written. An exponent stays as it is. */
typedef struct mantissa {
    double value;
    int decimals;
    size_t length;
} mantissa;

static mantissa read_mantissa(const char *text) {
    mantissa read = {.length = strspn(text, "+-.0123456789")};
    char digits[400];
    snprintf(digits, sizeof digits, "%.*s", (int)read.length, text);
    const char *point = strchr(digits, '.');
    read.decimals = point ? (int)strlen(point + 1) : 0;
    read.value = strtod(digits, NULL);
    return read;
}

/* The last written decimal, but at most the third significant digit: 30000 goes by hundreds. Towards 0 the digits are
 * counted on the number to come, so that a step back undoes a step. */
static int usual_exponent(const mantissa *number, int direction) {
    const double last = pow(10, -number->decimals);
    const double size = fabs(number->value) + (number->value * direction < 0 ? -last : last) / 2;
    return (int)fmax(-number->decimals, floor(log10(size)) - 2);
}

static void take_step(mantissa *number, const pxf_arg_info *arg, int direction, step_size size) {
    if (strcmp(arg->name, "degrees") == 0) {
        number->value = 90 * (fmod(number->value / 90 + direction + 2, 3) + 1);
    } else if (strstr(arg->accepts, "odd")) {
        number->value += direction * (size == STEP_COARSE ? 10 : 2);
    } else {
        const bool whole = strstr(arg->accepts, "whole");
        const int usual = whole ? 0 : usual_exponent(number, direction);
        const int finest = whole ? 0 : -(int)fmax(MOST_DECIMALS, number->decimals);
        const int exponent = (int)fmax(finest, usual + (int)size - STEP_NORMAL);
        number->value += direction * pow(10, exponent);
        number->decimals = (int)fmax(number->decimals, -exponent);
    }
    /* Rounding errors must not make a -0.0. */
    if (fabs(number->value) < pow(10, -number->decimals) / 2)
        number->value = 0;
}

bool outline_step(const outline *from, size_t number, int direction, step_size size, outline *result) {
    const excerpt *place = &from->numbers[number];
    const char *start = from->text + place->offset;
    mantissa stepped = read_mantissa(start);
    take_step(&stepped, place->arg, direction, size);
    char *text;
    if (asprintf(&text, "%.*s%.*f%s", (int)place->offset, from->text, stepped.decimals, stepped.value,
                 start + stepped.length) < 0)
        return false;
    const bool read = outline_read(text, NULL, result);
    free(text);
    return read;
}
