/* libtiff over a source or into memory, with its messages kept instead of printed. */
#ifndef PXF_IO_TIFF_HANDLE_H
#define PXF_IO_TIFF_HANDLE_H

#include <tiffio.h>

#include "io/codec_library.h"
#include "io/stream/bytes.h"
#include "io/tiff/directory.h"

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
    X(TIFFNumberOfStrips)                   \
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
    X(TIFFReverseBits)                      \
    X(TIFFScanlineSize64)                   \
    X(TIFFSetField)                         \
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
    const pxf_tiff_directory *directory;
    uint8_t *mapped;   /* the whole file in memory, with the directory overlaid; or NULL to read it */
    pxf_bytes *output; /* what libtiff writes is appended here, or dropped while this is NULL */
    uint64_t place, size;
    pxf_error failure; /* the first sign of damage since the last check */
    pxf_error damage;  /* for its user to keep */

    /* Of the block that is being decoded. */
    uint32_t checksum;
    uint64_t skipped_bytes; /* that libjpeg found before a marker */
    pxf_bytes scratch;
} pxf_tiff;

/* Set `mapped` first, and close the handle even if this fails. If libtiff opens the page though a tag that the pixels
 * depend on is damaged, `complaint` says so; otherwise its status is PXF_OK. */
pxf_status pxf_tiff_open_page(pxf_tiff *handle, const pxf_source *source, const pxf_tiff_directory *directory,
                              pxf_error *complaint, pxf_error *error);
pxf_status pxf_tiff_open_encoder(pxf_tiff *handle, pxf_error *error);
/* Fails if a call has not `succeeded`, or libtiff has complained and gone on. The complaint is then forgotten. */
pxf_status pxf_tiff_check(pxf_tiff *handle, bool succeeded, pxf_error *error);
/* Whether the strip goes on to the end of the file, as one does that is cut short. */
bool pxf_tiff_reaches_end(const pxf_tiff *handle, uint32_t strip);
void pxf_tiff_close(pxf_tiff *handle);

#endif
