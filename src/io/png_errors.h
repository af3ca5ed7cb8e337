/* Turning libpng's jumps into statuses. */
#ifndef PXF_IO_PNG_ERRORS_H
#define PXF_IO_PNG_ERRORS_H

#include <png.h>

#include <pixfuse/base.h>

#define PXF_METRES_PER_INCH 0.0254

typedef struct pxf_png {
    png_structp png;
    png_infop info;
    const char *trouble; /* goes before libpng's own message */
    bool out_of_memory;
    pxf_error failure; /* the first one, whether libpng's or a callback's */
} pxf_png;

/* Makes the two libpng structures, which the caller destroys even if this fails. */
pxf_status pxf_png_create(pxf_png *codec, bool writing, pxf_error *error);
/* After a jump, hands on what caused it. */
pxf_status pxf_png_fail(const pxf_png *codec, pxf_error *error);

/* Starts every function that calls libpng, and returns from it if libpng jumps. */
#define PXF_PNG_CATCH(codec, error)                \
    do {                                           \
        if (setjmp(png_jmpbuf((codec)->png)))      \
            return pxf_png_fail((codec), (error)); \
    } while (0)

/* PNG's 16-bit samples are big-endian. */
static inline void pxf_png_use_host_byte_order(png_structp png) {
    if (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)
        png_set_swap(png);
}

#endif
