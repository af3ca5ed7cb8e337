/* Texts with names, and the character sets that files hold them in. */
#ifndef PXF_IO_TEXTS_H
#define PXF_IO_TEXTS_H

#include "core/text.h"
#include "io/stream/bytes.h"

/* A name, a language, the text in UTF-8, the next name and so on, each ended by a zero byte. Names may repeat. */
typedef pxf_bytes pxf_texts;

typedef struct pxf_named_text {
    const char *name;
    const char *language; /* such as "de", or "" */
    const char *text;
} pxf_named_text;

/* Steps to the next, or from {0} to the first. False after the last. The list may not change meanwhile. */
bool pxf_texts_next(const pxf_texts *texts, pxf_named_text *item);
/* The first text of that name, in either case, or NULL. */
const char *pxf_texts_find(const pxf_texts *texts, const char *name);
void pxf_texts_add(pxf_texts *texts, const char *name, const char *text);
/* Adds another list's text and language under this name. */
void pxf_texts_copy(pxf_texts *texts, const char *name, const pxf_named_text *item);
/* Joins the texts of that name that have no language, or else gives the first that has one. Empty if there is none. */
pxf_text pxf_texts_join(const pxf_texts *texts, const char *name, const char *separator);
/* Adds a text from a file, without the blanks at its end, unless it is empty or binary data. `charset` is iconv's name
 * for it, or NULL for the fields that programs fill with either UTF-8 or Windows Latin-1. */
void pxf_texts_add_encoded(pxf_texts *texts, const char *name, const void *bytes, size_t size, const char *charset);

/* isspace depends on the locale. */
static inline bool pxf_is_space(int c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

/* Whether a text starts with one of `starts`, which have a space between each two. */
bool pxf_starts_with_any(const char *text, const char *starts);
bool pxf_is_ascii(const void *bytes, size_t size);
/* Whether `word` is among `words`, which have a space between each two. */
bool pxf_is_listed(const char *word, const char *words);

#endif
