/* libtiff over a source or into memory, with its messages kept instead of printed. */
#ifndef PXF_IO_TIFF_HANDLE_H
#define PXF_IO_TIFF_HANDLE_H

#include <tiffio.h>

#include "io/bytes.h"
#include "io/codec_library.h"
#include "io/source.h"

#define PXF_TIFF_FUNCTIONS(X)               \
    X(TIFFClientOpenExt)                    \
    X(TIFFClose)                            \
    X(TIFFGetField)                         \
    X(TIFFGetFieldDefaulted)                \
    X(TIFFGetStrileByteCount)               \
    X(TIFFGetStrileOffset)                  \
    X(TIFFIsBigEndian)                      \
    X(TIFFIsCODECConfigured)                \
    X(TIFFIsTiled)                          \
    X(TIFFOpenOptionsAlloc)                 \
    X(TIFFOpenOptionsFree)                  \
    X(TIFFOpenOptionsSetErrorHandlerExtR)   \
    X(TIFFOpenOptionsSetWarningHandlerExtR) \
    X(TIFFRGBAImageBegin)                   \
    X(TIFFRGBAImageEnd)                     \
    X(TIFFRGBAImageGet)                     \
    X(TIFFReadEncodedStrip)                 \
    X(TIFFReadEncodedTile)                  \
    X(TIFFReadScanline)                     \
    X(TIFFScanlineSize64)                   \
    X(TIFFSetField)                         \
    X(TIFFSetSubDirectory)                  \
    X(TIFFTileRowSize64)                    \
    X(TIFFWriteEncodedStrip)

extern struct pxf_libtiff { PXF_TIFF_FUNCTIONS(PXF_DECLARED_POINTER) } pxf_libtiff;

enum {
    /* libtiff takes 16 bytes for each pixel of a fax's row, however short the file. */
    PXF_MAX_FAX_WIDTH = 1 << 22
};

/* One thread's libtiff. It may not move once it is open. */
typedef struct pxf_tiff {
    TIFF *tiff;
    const pxf_source *source; /* NULL when writing */
    uint8_t *mapped;          /* the whole file in memory, or NULL to read it */
    pxf_bytes *output;        /* what libtiff writes is appended here, or dropped while this is NULL */
    uint64_t place, size;
    uint64_t shift; /* is added to the offsets of strips */
    pxf_error failure; /* the first sign of damage */
} pxf_tiff;

/* Set `source` and `mapped` first. Close the handle even if this fails. */
pxf_status pxf_tiff_open_page(pxf_tiff *handle, uint64_t directory, pxf_error *error);
pxf_status pxf_tiff_open_encoder(pxf_tiff *handle, pxf_error *error);
/* Fails if a call has not `succeeded`, or libtiff has complained and gone on. */
pxf_status pxf_tiff_check(const pxf_tiff *handle, bool succeeded, pxf_error *error);
void pxf_tiff_close(pxf_tiff *handle);

#endif
