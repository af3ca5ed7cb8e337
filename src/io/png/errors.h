/* Turning libpng's jumps into statuses. */
#ifndef PXF_IO_PNG_ERRORS_H
#define PXF_IO_PNG_ERRORS_H

#include <png.h>

#include <pixfuse/base.h>

typedef struct pxf_png {
    png_structp png;
    png_infop info;
    bool out_of_memory;
    bool among_pixels;
    pxf_error failure; /* the first one, whether libpng's or a callback's */
} pxf_png;

/* Makes the two libpng structures, which the caller destroys even if this fails. */
pxf_status pxf_png_create(pxf_png *codec, pxf_error *error);
/* After a jump, hands on what caused it. */
pxf_status pxf_png_fail(const pxf_png *codec, pxf_error *error);

/* Starts every function that calls libpng, and returns from it if libpng jumps. */
#define PXF_PNG_CATCH(codec, error)                \
    do {                                           \
        if (setjmp(png_jmpbuf((codec)->png)))      \
            return pxf_png_fail((codec), (error)); \
    } while (0)

#endif
