/* giflib, and what the blocks of a GIF file say. */
#ifndef PXF_IO_GIF_GIF_H
#define PXF_IO_GIF_GIF_H

#include <gif_lib.h>

#include "io/animation/animation.h"
#include "io/codec_library.h"
#include "io/reader.h"

#define PXF_GIF_FUNCTIONS(X) \
    X(DGifCloseFile)         \
    X(DGifExtensionToGCB)    \
    X(DGifGetImageHeader)    \
    X(DGifGetLine)           \
    X(DGifOpen)              \
    X(GifErrorString)

extern struct pxf_libgif { PXF_GIF_FUNCTIONS(PXF_DECLARED_POINTER) } pxf_libgif;

typedef struct pxf_gif_file {
    GifFileType *codec; /* it has no buffer, so it reads on from wherever the source is */
    pxf_source *source;
    bool ran_out; /* giflib has asked for bytes beyond the end */
    pxf_animation animation;
    pxf_bytes icc, xmp, comment;
} pxf_gif_file;

/* Fills the cleared `file`, decoding nothing. */
pxf_status pxf_gif_walk(pxf_reader *reader, pxf_gif_file *file, pxf_error *error);
/* Reads the descriptor of a frame, after which giflib can decode its rows. */
pxf_status pxf_gif_enter_frame(pxf_gif_file *file, const pxf_frame *frame, pxf_palette *palette, pxf_error *error);
/* Reports what giflib's error code stands for. */
pxf_status pxf_gif_fail(const pxf_gif_file *file, int code, pxf_error *error);

#endif
