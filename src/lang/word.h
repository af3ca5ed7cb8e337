/* Words in pipelines, and what to say about a wrong one. */
#ifndef PXF_LANG_WORD_H
#define PXF_LANG_WORD_H

#include "core/error.h"

/* A run of bytes that is not terminated. */
typedef struct pxf_word {
    const char *chars;
    size_t length;
} pxf_word;

pxf_word pxf_word_of(const char *text);
/* Ignores the case of ASCII letters. */
bool pxf_word_is(pxf_word word, const char *name);

typedef struct pxf_quoted {
    char chars[64];
} pxf_quoted;

/* The word in quotes, cut short if it is long, and with control characters made harmless. */
pxf_quoted pxf_word_quote(pxf_word word);

/* The name at `index` in some list, or NULL past its end. */
typedef const char *(*pxf_name_at)(const void *list, size_t index);

/* Finds `word` in the list, or else fails with the nearest name, or with all of them if none is near. `noun` is what
 * the names are: "stage". */
pxf_status pxf_word_find(pxf_word word, const char *noun, pxf_name_at name_at, const void *list, size_t *index,
                         pxf_error *error);

#endif
