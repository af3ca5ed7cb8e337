/* The version, how calls report failure and are interrupted, and the memory that is free. */
#ifndef PIXFUSE_BASE_H
#define PIXFUSE_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PXF_VERSION_MAJOR 0
#define PXF_VERSION_MINOR 1
#define PXF_VERSION_PATCH 0

#if defined(__GNUC__)
#define PXF_API __attribute__((visibility("default")))
#else
#define PXF_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef enum pxf_status {
    PXF_OK = 0,
    PXF_ERROR_ARGUMENT = 1,   /* a call was given something that it cannot take */
    PXF_ERROR_PIPELINE = 2,   /* the pipeline is wrong, in itself or for this image */
    PXF_ERROR_FILE = 3,       /* a file cannot be read or written */
    PXF_ERROR_DEVICE = 4,     /* a device is missing, has failed, or cannot do what was asked */
    PXF_ERROR_MEMORY = 5,     /* host or device memory ran out */
    PXF_ERROR_INTERRUPTED = 6 /* the thread's interrupt check returned true */
} pxf_status;

/* Filled by a call that fails and left alone by one that succeeds. Pass NULL where the status is enough. */
typedef struct pxf_error {
    pxf_status status;
    /* For PXF_ERROR_PIPELINE, the offending word's bytes within pxf_pipeline_text() or the text being parsed.
     * `length` is 0 where there is no word to point at. */
    int32_t offset, length;
    char message[1012]; /* names the culprit and the cause, in one line of printable UTF-8 */
} pxf_error;

typedef bool (*pxf_interrupt_check)(void *context);

/* From now on, this thread's long calls run `check` about ten times a second, on this thread. Once it has returned
 * true, they fail with PXF_ERROR_INTERRUPTED until a check, or NULL for none, is set again. The check may call pixfuse,
 * but not on the objects that the waiting call is using. */
PXF_API void pxf_set_interrupt_check(pxf_interrupt_check check, void *context);

/* The host memory that this process could take besides what it holds, without swapping or passing a cgroup's limit. */
PXF_API int64_t pxf_available_bytes(void);

/* The version of the library that is running, as "0.1.0". */
PXF_API const char *pxf_version(void);

#ifdef __cplusplus
}
#endif

#endif
