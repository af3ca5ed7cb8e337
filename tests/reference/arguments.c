/* Reads a stage as the tests write it: words split by single spaces, the positional ones first. */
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
