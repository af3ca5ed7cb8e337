/* Stepping one of a pipeline's numbers. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "outline.h"

enum {
    MAX_DECIMALS = 12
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
    if (arg->is_cyclic && size == STEP_COARSE) {
        number->value = fmod(number->value + direction * 90, 360);
    } else if (arg->step > 0) {
        number->value += direction * (size == STEP_COARSE ? arg->step * ceil(10 / arg->step) : arg->step);
    } else {
        const int usual = usual_exponent(number, direction);
        const int finest = -(int)fmax(MAX_DECIMALS, number->decimals);
        const int exponent = (int)fmax(finest, usual + (int)size - STEP_NORMAL);
        number->value += direction * pow(10, exponent);
        number->decimals = (int)fmax(number->decimals, -exponent);
    }
    /* Rounding errors must not make a -0.0. */
    if (fabs(number->value) < pow(10, -number->decimals) / 2)
        number->value = 0;
}

/* Follows a change in the length of the number at `offset`. */
static void shift_spans(outline_span *spans, size_t count, size_t offset, size_t removed, size_t added) {
    for (outline_span *span = spans; span < spans + count; span++) {
        if (span->offset > offset)
            span->offset = span->offset - removed + added;
        else if (offset < span->offset + span->length)
            span->length = span->length - removed + added;
    }
}

static bool replace_mantissa(outline *line, size_t offset, const mantissa *stepped) {
    const size_t removed = read_mantissa(line->text + offset).length, kept = strlen(line->text) - removed;
    char *text;
    const int length = asprintf(&text, "%.*s%.*f%s", (int)offset, line->text, stepped->decimals, stepped->value,
                                line->text + offset + removed);
    if (length < 0)
        return false;
    free(line->text);
    line->text = text;
    shift_spans(line->stages, line->stage_count, offset, removed, (size_t)length - kept);
    shift_spans(line->numbers, line->number_count, offset, removed, (size_t)length - kept);
    return true;
}

pxf_status outline_step(outline *line, size_t number, int direction, step_size size, pxf_error *error) {
    const outline_span *picked = &line->numbers[number];
    mantissa stepped = read_mantissa(line->text + picked->offset);
    take_step(&stepped, picked->arg, direction, size);
    for (const outline_span *use = line->numbers; use < line->numbers + line->number_count; use++)
        if ((use == picked || (use->parameter && use->parameter == picked->parameter)) &&
            !replace_mantissa(line, use->offset, &stepped))
            return fail_for_memory(error);
    return PXF_OK;
}
