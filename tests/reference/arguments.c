/* Reads a stage as the tests write it: words split by single spaces, the positional ones first. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

const char *ref_find_outside(const char *text, char wanted) {
    for (int depth = 0; *text; text++) {
        if (depth == 0 && *text == wanted)
            return text;
        depth += (*text == '(' || *text == '[') - (*text == ')' || *text == ']');
    }
    return NULL;
}

char *ref_next_stage(char **rest) {
    char *stage = *rest;
    const char *bar = stage ? ref_find_outside(stage, '|') : NULL;
    *rest = bar ? stage + (bar - stage) + 2 : NULL;
    if (bar)
        stage[bar - stage - 1] = '\0';
    return stage;
}

bool ref_is(const char *stage, const char *name) {
    return strcspn(stage, " ") == strlen(name) && strncmp(stage, name, strlen(name)) == 0;
}

const char *ref_positional(const char *stage, int position) {
    const char *word = stage;
    for (int i = 0; i <= position; i++) {
        word = ref_find_outside(word, ' ');
        if (!word)
            return NULL;
        word++;
        if (word[strcspn(word, " =")] == '=')
            return NULL;
    }
    return word;
}

const char *ref_named(const char *stage, const char *key) {
    const size_t length = strlen(key);
    for (const char *space = ref_find_outside(stage, ' '); space; space = ref_find_outside(space + 1, ' '))
        if (strncmp(space + 1, key, length) == 0 && space[1 + length] == '=')
            return space + length + 2;
    return NULL;
}

double ref_number(const char *text, double fallback) {
    return text ? strtod(text, NULL) : fallback;
}

double *ref_list(const char *text, int *count) {
    const char *rest = text ? text + 1 : "1]";
    double *values = ref_allocate((int64_t)strlen(rest));
    for (*count = 0; *rest != ']';) {
        char *end;
        values[(*count)++] = strtod(rest, &end);
        if (end == rest)
            ref_abort(rest, "not a list of numbers");
        rest = end + (*end == ';');
    }
    return values;
}

double ref_number_at(const char *text, int index, double fallback) {
    if (!text || *text != '[')
        return ref_number(text, fallback);
    int count;
    double *values = ref_list(text, &count);
    const double value = count ? values[index % count] : fallback;
    free(values);
    return value;
}

double ref_fill(const char *stage, ref_format format, int channel) {
    const char *text = ref_named(stage, "fill");
    int count = 1;
    if (text && *text == '[')
        free(ref_list(text, &count));
    if (count == 1 || count == format.channels)
        return ref_number_at(text, channel, 0);
    return channel == format.alpha ? ref_max(format.type) : ref_number_at(text, channel - (channel > format.alpha), 0);
}

double ref_largest_fill(const char *stage, ref_format format) {
    double largest = 0;
    for (int c = 0; c < format.channels; c++)
        largest = fmax(largest, fabs(ref_fill(stage, format, c)));
    return largest;
}
