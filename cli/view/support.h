/* Small things that all of the view uses. */
#ifndef PIXFUSE_CLI_VIEW_SUPPORT_H
#define PIXFUSE_CLI_VIEW_SUPPORT_H

#include <pixfuse/pixfuse.h>

/* Returns from the calling function unless `call` gives PXF_OK. */
#define CHECK(call)                         \
    do {                                    \
        const pxf_status checked_ = (call); \
        if (checked_ != PXF_OK)             \
            return checked_;                \
    } while (0)

static inline pxf_status fail_for_memory(pxf_error *error) {
    *error = (pxf_error){.status = PXF_ERROR_MEMORY, .message = "out of memory"};
    return PXF_ERROR_MEMORY;
}

/* Adds to a text, as far as there is room. */
void append_text(char *text, size_t size, const char *format, ...) __attribute__((format(printf, 3, 4)));

#endif
