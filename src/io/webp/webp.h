/* libwebp, and the chunks that a WebP file has around its pixels. */
#ifndef PXF_IO_WEBP_H
#define PXF_IO_WEBP_H

#include <webp/decode.h>
#include <webp/encode.h>

#include "io/codec_library.h"

#define PXF_WEBP_FUNCTIONS(X)        \
    X(WebPConfigInitInternal)        \
    X(WebPEncode)                    \
    X(WebPGetFeaturesInternal)       \
    X(WebPIDecode)                   \
    X(WebPIDelete)                   \
    X(WebPIUpdate)                   \
    X(WebPInitDecoderConfigInternal) \
    X(WebPPictureFree)               \
    X(WebPPictureInitInternal)

extern struct pxf_libwebp { PXF_WEBP_FUNCTIONS(PXF_DECLARED_POINTER) } pxf_libwebp;

enum {
    PXF_RIFF_HEADER_BYTES = 12, /* "RIFF", the size of what follows, "WEBP" */
    PXF_CHUNK_HEADER_BYTES = 8  /* its name and its size. An odd size is followed by one more byte */
};

#endif
