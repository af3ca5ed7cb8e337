/* Filling the caller's pxf_error. */
#ifndef PXF_CORE_ERROR_H
#define PXF_CORE_ERROR_H

#include <pixfuse/base.h>

#define PXF_PRINTF(format_at, values_at) __attribute__((format(printf, format_at, values_at)))
#define PXF_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Returns from the calling function if `call` fails. */
#define PXF_TRY(call)                     \
    do {                                  \
        const pxf_status tried_ = (call); \
        if (tried_ != PXF_OK)             \
            return tried_;                \
    } while (0)

void pxf_error_set(pxf_error *error, pxf_status status, const char *format, ...) PXF_PRINTF(3, 4);

/* Fills `error`, which may be NULL, and evaluates to `status`. A macro, so that analysers see which status that is. */
#define pxf_fail(error, status, ...) (pxf_error_set((error), (status), __VA_ARGS__), (status))

/* `what` completes "out of memory for ...". */
#define pxf_fail_memory(error, what) pxf_fail((error), PXF_ERROR_MEMORY, "out of memory for %s", (what))

/* Fills `error`, which may be NULL, from a failure that was kept, and returns its status. */
static inline pxf_status pxf_error_copy(pxf_error *error, const pxf_error *failure) {
    if (error)
        *error = *failure;
    return failure->status;
}

/* Puts context, such as a file's name, in front of the message that is there. */
void pxf_error_prefix(pxf_error *error, const char *format, ...) PXF_PRINTF(2, 3);

#endif
