/* A growing string. Running out of memory sets `failed` and makes later appends do nothing, so one check at the end
 * covers them all. Start from {0}. */
#ifndef PXF_CORE_TEXT_H
#define PXF_CORE_TEXT_H

#include "core/error.h"

typedef struct pxf_text {
    char *chars; /* terminated; NULL until something is appended */
    size_t length, capacity;
    bool failed;
} pxf_text;

void pxf_text_append(pxf_text *text, const char *format, ...) PXF_PRINTF(2, 3);
/* Any bytes, 0 included. */
void pxf_text_append_bytes(pxf_text *text, const void *bytes, size_t count);
void pxf_text_free(pxf_text *text);

#endif
