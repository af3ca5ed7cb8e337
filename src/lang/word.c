#include "lang/word.h"

#include <stdio.h>
#include <string.h>

#include "core/spelling.h"

enum {
    LONGEST_QUOTED = 48
};

pxf_word pxf_word_of(const char *text) {
    return (pxf_word){text, strlen(text)};
}

bool pxf_word_is(pxf_word word, const char *name) {
    return word.length == strlen(name) && pxf_common_prefix(word.chars, word.length, name) == word.length;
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

static pxf_status fail_with_list(pxf_word word, const char *noun, pxf_name_at name_at, const void *list,
                                 pxf_error *error) {
    char names[sizeof error->message] = "";
    for (size_t i = 0; name_at(list, i); i++) {
        const size_t used = strlen(names);
        snprintf(names + used, sizeof names - used, "%s%s", i ? ", " : "", name_at(list, i));
    }
    return pxf_fail(error, PXF_ERROR_PIPELINE, "unknown %s %s; choose from %s", noun, pxf_word_quote(word).chars,
                    names);
}

pxf_status pxf_word_find(pxf_word word, const char *noun, pxf_name_at name_at, const void *list, size_t *index,
                         pxf_error *error) {
    for (*index = 0; name_at(list, *index); ++*index)
        if (pxf_word_is(word, name_at(list, *index)))
            return PXF_OK;

    if (!error) /* a suggestion takes longer than the rest of parsing */
        return PXF_ERROR_PIPELINE;
    pxf_suggestion best = {.typed = word.chars, .length = word.length};
    for (size_t i = 0; name_at(list, i); i++)
        pxf_consider(&best, name_at(list, i));
    if (!best.nearest)
        return fail_with_list(word, noun, name_at, list, error);
    return pxf_fail(error, PXF_ERROR_PIPELINE, "unknown %s %s; did you mean '%s'?", noun, pxf_word_quote(word).chars,
                    best.nearest);
}
