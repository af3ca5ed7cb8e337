#include "suggest.h"

#include <ctype.h>
#include <string.h>

enum {
    MAX_EDITS = 2
};

/* Whether so many insertions, deletions, changes or swaps of neighbours turn what was typed into the name. */
static int within(const char *typed, size_t length, const char *name, size_t edits) {
    for (; length && tolower((unsigned char)*typed) == *name; length--) {
        typed++;
        name++;
    }
    if (!length || !*name)
        return length + strlen(name) <= edits;
    if (!edits)
        return 0;
    const int swapped = length > 1 && typed[0] == name[1] && typed[1] == name[0];
    return within(typed + 1, length - 1, name, edits - 1) || within(typed, length, name + 1, edits - 1) ||
           within(typed + 1, length - 1, name + 1, edits - 1) ||
           (swapped && within(typed + 2, length - 2, name + 2, edits - 1));
}

void consider(suggestion *best, const char *name) {
    const int abbreviates = best->length > 1 && strncmp(best->typed, name, best->length) == 0;
    for (size_t edits = 0; edits <= MAX_EDITS && edits < best->length; edits++)
        if ((!best->nearest || edits < best->distance) &&
            ((abbreviates && edits) || within(best->typed, best->length, name, edits))) {
            best->nearest = name;
            best->distance = edits;
        }
}
