#include "ops/word.h"

#include <stdio.h>
#include <string.h>

#include "core/memory.h"

enum {
    LONGEST_COMPARED = 32,
    LONGEST_QUOTED = 48,
    FAR = 1000
};

/* tolower depends on the locale. */
static int lower(char letter) {
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

static size_t common_prefix(pxf_word word, const char *name) {
    size_t length = 0;
    while (length < word.length && name[length] && lower(word.chars[length]) == name[length])
        length++;
    return length;
}

pxf_word pxf_word_of(const char *text) {
    return (pxf_word){text, strlen(text)};
}

bool pxf_word_is(pxf_word word, const char *name) {
    return word.length == strlen(name) && common_prefix(word, name) == word.length;
}

pxf_quoted pxf_word_quote(pxf_word word) {
    size_t kept = word.length < LONGEST_QUOTED ? word.length : LONGEST_QUOTED;
    while (kept > 0 && kept < word.length && (word.chars[kept] & 0xC0) == 0x80)
        kept--; /* not in the middle of a UTF-8 character */
    pxf_quoted quoted;
    snprintf(quoted.chars, sizeof quoted.chars, "'%.*s%s'", (int)kept, word.chars, kept < word.length ? "..." : "");
    for (char *at = quoted.chars; *at; at++)
        if ((unsigned char)*at < ' ' || *at == 0x7F)
            *at = '?';
    return quoted;
}

/* How many letters must be added, dropped, changed or swapped with their neighbour. */
static int64_t edit_distance(pxf_word word, pxf_word name) {
    if (word.length > LONGEST_COMPARED || name.length > LONGEST_COMPARED)
        return FAR;
    int64_t edits[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1] = {{0}};
    for (size_t i = 0; i <= word.length; i++) {
        for (size_t j = 0; j <= name.length; j++) {
            if (i == 0 || j == 0) {
                edits[i][j] = (int64_t)(i + j);
                continue;
            }
            const int typed = lower(word.chars[i - 1]);
            edits[i][j] = pxf_min(pxf_min(edits[i - 1][j], edits[i][j - 1]) + 1,
                                  edits[i - 1][j - 1] + (typed != name.chars[j - 1]));
            if (i > 1 && j > 1 && typed == name.chars[j - 2] && lower(word.chars[i - 2]) == name.chars[j - 1])
                edits[i][j] = pxf_min(edits[i][j], edits[i - 2][j - 2] + 1);
        }
    }
    return edits[word.length][name.length];
}

/* FAR unless the word is a slip for the name, an abbreviation of it ("gauss") or a longer form ("grayscale"). */
static int64_t remoteness(pxf_word word, const char *name) {
    const size_t length = strlen(name), shared = common_prefix(word, name);
    const int64_t edits = edit_distance(word, pxf_word_of(name));
    const bool slip = edits <= pxf_max((int64_t)length, (int64_t)word.length) / 3;
    const bool prefix = shared >= 3 && (shared == length || shared == word.length);
    return slip || prefix ? edits : FAR;
}

static pxf_status fail_with_list(pxf_word word, const char *noun, pxf_name_at name_at, const void *list,
                                 pxf_error *error) {
    char names[sizeof error->message] = "";
    for (size_t i = 0; name_at(list, i); i++) {
        const size_t used = strlen(names);
        snprintf(names + used, sizeof names - used, "%s%s", i ? ", " : "", name_at(list, i));
    }
    return pxf_fail(error, PXF_ERROR_PIPELINE, "unknown %s %s; %s%s", noun, pxf_word_quote(word).chars,
                    names[0] ? "choose from " : "there are none", names);
}

pxf_status pxf_word_find(pxf_word word, const char *noun, pxf_name_at name_at, const void *list, size_t *index,
                         pxf_error *error) {
    for (*index = 0; name_at(list, *index); ++*index)
        if (pxf_word_is(word, name_at(list, *index)))
            return PXF_OK;

    const char *nearest = NULL;
    int64_t least = FAR;
    for (size_t i = 0; name_at(list, i); i++) {
        const int64_t distance = remoteness(word, name_at(list, i));
        if (distance < least) {
            least = distance;
            nearest = name_at(list, i);
        }
    }
    if (!nearest)
        return fail_with_list(word, noun, name_at, list, error);
    return pxf_fail(error, PXF_ERROR_PIPELINE, "unknown %s %s; did you mean '%s'?", noun, pxf_word_quote(word).chars,
                    nearest);
}
