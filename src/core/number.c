#include "core/number.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_DIGITS = 400,
    HUGE_EXPONENT = 100000
};

typedef struct cursor {
    const char *at, *end;
} cursor;

static bool take(cursor *text, const char *expected) {
    const size_t length = strlen(expected);
    if ((size_t)(text->end - text->at) < length || memcmp(text->at, expected, length) != 0)
        return false;
    text->at += length;
    return true;
}

/* Whether the sign is negative. Text pasted from a page or a paper has U+2212 for its minus. */
static bool take_sign(cursor *text) {
    return !take(text, "+") && (take(text, "-") || take(text, "\xE2\x88\x92"));
}

static bool at_digit(const cursor *text) {
    return text->at < text->end && *text->at >= '0' && *text->at <= '9';
}

static int take_digits(cursor *text, char *digits) {
    int count = 0;
    while (at_digit(text))
        digits[count++] = *text->at++;
    return count;
}

static bool take_exponent(cursor *text, int *exponent) {
    *exponent = 0;
    if (!take(text, "e") && !take(text, "E"))
        return true;
    const bool negative = take_sign(text);
    if (!at_digit(text))
        return false;
    for (; at_digit(text); text->at++)
        *exponent = *exponent < HUGE_EXPONENT ? *exponent * 10 + (*text->at - '0') : *exponent;
    *exponent = negative ? -*exponent : *exponent;
    return true;
}

/* The decimal point is all that strtod takes from the locale, so it is given 125e-2 for 1.25. */
bool pxf_number_parse(const char *text, size_t length, double *number) {
    if (length > MAX_DIGITS)
        return false;
    cursor rest = {text, text + length};
    char plain[MAX_DIGITS + 16];
    const bool negative = take_sign(&rest);
    const int whole = take_digits(&rest, plain);
    const int fraction = take(&rest, ".") ? take_digits(&rest, plain + whole) : 0;
    const int digits = whole + fraction;
    int exponent;
    if (digits == 0 || !take_exponent(&rest, &exponent) || rest.at != rest.end)
        return false;
    snprintf(plain + digits, sizeof plain - (size_t)digits, "e%d", exponent - fraction);
    const double magnitude = strtod(plain, NULL);
    *number = negative ? -magnitude : magnitude;
    return magnitude <= PXF_MAX_NUMBER;
}

pxf_number_text pxf_number_rounded(double number, int digits) {
    pxf_number_text text;
    snprintf(text.chars, sizeof text.chars, "%.*g", digits, number);
    char *point = text.chars + strspn(text.chars, "0123456789e+-");
    if (*point && isfinite(number)) {
        const char *fraction = point + strcspn(point, "0123456789");
        memmove(point + 1, fraction, strlen(fraction) + 1);
        *point = '.';
    }
    return text;
}
