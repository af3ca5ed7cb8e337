#include "io/metadata/texts.h"

#include <string.h>
#include <strings.h>

bool pxf_texts_next(const pxf_texts *texts, pxf_named_text *item) {
    if (texts->failed || !texts->size)
        return false;
    const char *start = (const char *)texts->data, *name = item->name ? item->text + strlen(item->text) + 1 : start;
    if (name == start + texts->size)
        return false;
    const char *language = name + strlen(name) + 1;
    *item = (pxf_named_text){name, language, language + strlen(language) + 1};
    return true;
}

const char *pxf_texts_find(const pxf_texts *texts, const char *name) {
    for (pxf_named_text item = {0}; pxf_texts_next(texts, &item);)
        if (strcasecmp(item.name, name) == 0)
            return item.text;
    return NULL;
}

void pxf_texts_copy(pxf_texts *texts, const char *name, const pxf_named_text *item) {
    pxf_bytes_append(texts, name, strlen(name) + 1);
    pxf_bytes_append(texts, item->language, strlen(item->language) + 1);
    pxf_bytes_append(texts, item->text, strlen(item->text) + 1);
}

void pxf_texts_add(pxf_texts *texts, const char *name, const char *text) {
    pxf_texts_copy(texts, name, &(pxf_named_text){name, "", text});
}

pxf_text pxf_texts_join(const pxf_texts *texts, const char *name, const char *separator) {
    pxf_text joined = {.failed = texts->failed};
    for (pxf_named_text item = {0}; pxf_texts_next(texts, &item);)
        if (strcmp(item.name, name) == 0 && !*item.language)
            pxf_text_append(&joined, "%s%s", joined.length ? separator : "", item.text);
    const char *first = joined.length ? NULL : pxf_texts_find(texts, name);
    if (first)
        pxf_text_append(&joined, "%s", first);
    return joined;
}

bool pxf_is_ascii(const void *bytes, size_t size) {
    const uint8_t *byte = bytes;
    while (size && byte[size - 1] < 0x80)
        size--;
    return !size;
}

void pxf_texts_add_encoded(pxf_texts *texts, const char *name, const void *bytes, size_t size, const char *charset) {
    const size_t before = texts->size;
    pxf_bytes_append(texts, name, strlen(name) + 1);
    pxf_bytes_append_zeros(texts, 1);
    const size_t start = texts->size;
    if (!charset && pxf_is_ascii(bytes, size))
        pxf_bytes_append(texts, bytes, size);
    else if (!pxf_bytes_append_recoded(texts, bytes, size, charset ? charset : "UTF-8", "UTF-8") && !charset)
        pxf_bytes_append_recoded(texts, bytes, size, "CP1252", "UTF-8");
    while (texts->size > start && (!texts->data[texts->size - 1] || pxf_is_space(texts->data[texts->size - 1])))
        texts->size--;
    bool is_text = texts->size > start;
    for (size_t i = start; is_text && i < texts->size; i++)
        is_text = texts->data[i] >= ' ' || pxf_is_space(texts->data[i]);
    if (is_text)
        pxf_bytes_append_zeros(texts, 1);
    else
        texts->size = before;
}

bool pxf_starts_with_any(const char *text, const char *starts) {
    for (size_t length; (length = strcspn(starts, " ")); starts += length + (starts[length] == ' '))
        if (strncmp(text, starts, length) == 0)
            return true;
    return false;
}

bool pxf_is_listed(const char *word, const char *words) {
    const size_t length = strlen(word);
    for (const char *at = words; length && (at = strstr(at, word)); at += length)
        if ((at == words || at[-1] == ' ') && (!at[length] || at[length] == ' '))
            return true;
    return false;
}
