/* Finding the name that a mistyped word was meant to be. It stands alone, since the command includes it too. */
#ifndef PXF_CORE_SPELLING_H
#define PXF_CORE_SPELLING_H

#include <stdbool.h>
#include <string.h>

enum {
    PXF_LONGEST_COMPARED = 32
};

/* Start from {typed, length}, and offer it every name. */
typedef struct pxf_suggestion {
    const char *typed;
    size_t length;
    const char *nearest; /* NULL while none is near enough */
    size_t edits;
} pxf_suggestion;

/* tolower depends on the locale. */
static inline int pxf_lower_letter(char letter) {
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

/* Names are in lower case, and what is typed may not be. */
static inline size_t pxf_common_prefix(const char *typed, size_t length, const char *name) {
    size_t shared = 0;
    while (shared < length && name[shared] && pxf_lower_letter(typed[shared]) == name[shared])
        shared++;
    return shared;
}

static inline size_t pxf_fewer(size_t a, size_t b) {
    return a < b ? a : b;
}

/* How many letters must be added, dropped, changed or swapped with their neighbour. */
static inline size_t pxf_edit_distance(const char *typed, size_t length, const char *name, size_t name_length) {
    size_t edits[PXF_LONGEST_COMPARED + 1][PXF_LONGEST_COMPARED + 1] = {{0}};
    for (size_t i = 0; i <= length; i++) {
        for (size_t j = 0; j <= name_length; j++) {
            if (i == 0 || j == 0) {
                edits[i][j] = i + j;
                continue;
            }
            const int letter = pxf_lower_letter(typed[i - 1]);
            edits[i][j] = pxf_fewer(pxf_fewer(edits[i - 1][j], edits[i][j - 1]) + 1,
                                    edits[i - 1][j - 1] + (letter != name[j - 1]));
            if (i > 1 && j > 1 && letter == name[j - 2] && pxf_lower_letter(typed[i - 2]) == name[j - 1])
                edits[i][j] = pxf_fewer(edits[i][j], edits[i - 2][j - 2] + 1);
        }
    }
    return edits[length][name_length];
}

/* A name is near if the word is a slip for it, an abbreviation of it ("gauss") or a longer form ("grayscale"). */
static inline void pxf_consider(pxf_suggestion *best, const char *name) {
    const size_t length = strlen(name), longer = length > best->length ? length : best->length;
    if (longer > PXF_LONGEST_COMPARED)
        return;
    const size_t shared = pxf_common_prefix(best->typed, best->length, name);
    const size_t edits = pxf_edit_distance(best->typed, best->length, name, length);
    const bool near = edits <= longer / 3 || (shared >= 3 && (shared == length || shared == best->length));
    if (near && (!best->nearest || edits < best->edits)) {
        best->nearest = name;
        best->edits = edits;
    }
}

#endif
