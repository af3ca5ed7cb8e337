/* Turning libjpeg's exits, and its warnings about damaged data, into statuses. */
#ifndef PXF_IO_JPEG_ERRORS_H
#define PXF_IO_JPEG_ERRORS_H

#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>

#include <pixfuse/file.h>

typedef struct pxf_jpeg_errors {
    struct jpeg_error_mgr manager; /* first, so that libjpeg's pointer to it leads to the rest */
    jmp_buf escape;
    pxf_error failure; /* a callback may fill this and jump */
    /* For decoding. */
    pxf_reader *tolerant; /* is told of the damage that libjpeg can go on after; or NULL */
    bool input_ended;     /* before the marker that ends the picture */
    int64_t skipped;      /* bytes that were left over before markers, from the first scan on */
} pxf_jpeg_errors;

/* For a cleared structure. Returns what goes into the `err` field of libjpeg's structure. */
struct jpeg_error_mgr *pxf_jpeg_errors_init(pxf_jpeg_errors *errors);
/* After a jump, hands on what caused it. */
pxf_status pxf_jpeg_fail(const pxf_jpeg_errors *errors, pxf_error *error);

/* Starts every function that calls libjpeg, and returns from it if libjpeg jumps. */
#define PXF_JPEG_CATCH(errors, error)                \
    do {                                             \
        if (setjmp((errors)->escape))                \
            return pxf_jpeg_fail((errors), (error)); \
    } while (0)

#endif
