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

/* A meaning that outlasts the plan which it came from. Its axes are the input's. Start from {0}. */
typedef struct owned_meaning {
    pxf_meaning of_samples;
    uint16_t *palette;
} owned_meaning;

/* Takes the axes and the pages from `input`, which may be NULL. Either meaning may be the one in `owned`. */
pxf_status copy_meaning(owned_meaning *owned, const pxf_meaning *meaning, const pxf_meaning *input, pxf_error *error);

/* Adds to a text, as far as there is room. */
void append_text(char *text, size_t size, const char *format, ...) __attribute__((format(printf, 3, 4)));

#endif
