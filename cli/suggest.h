/* Finding the name that a mistyped word was meant to be. */
#ifndef PIXFUSE_CLI_SUGGEST_H
#define PIXFUSE_CLI_SUGGEST_H

#include <stddef.h>

/* Start from {typed, length} and offer it every name. */
typedef struct suggestion {
    const char *typed;
    size_t length;
    const char *nearest; /* NULL while none is near enough */
    size_t distance;
} suggestion;

void consider(suggestion *best, const char *name);

#endif
