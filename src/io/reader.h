/* The reader as its decoders and the runner see it. Its public calls are in <pixfuse/file.h>. */
#ifndef PXF_IO_READER_H
#define PXF_IO_READER_H

#include "io/metadata.h"
#include "io/options.h"
#include "io/source.h"

/* What a decoder finds in a page's header. */
typedef struct pxf_page {
    pxf_shape stored;      /* before it is turned upright */
    pxf_metadata metadata; /* once the page is open, it is that of the upright picture */
    bool bilevel;          /* the file has a bit a pixel, which reads as 0 or 255 */
    const char *whole;     /* why decoding takes memory for all of it, as in "it is interlaced", or NULL */
    bool at_once;          /* it cannot be decoded a row at a time */
    size_t decoder_bytes;  /* about what the decoder allocates by the image's size */
    size_t helper_bytes;   /* what it takes besides to hand part of its work to a helper; 0 if it does not */
} pxf_page;

struct pxf_reader {
    pxf_source source;
    const pxf_format *format;
    pxf_file_options options;
    /* A uint64_t for each page of a format that has several: where it is. The decoder lists them when first opened. */
    pxf_bytes page_offsets;

    int64_t page;
    void *state;
    pxf_page found;

    char *name; /* for messages */
    pxf_file_info info;
    int64_t next_row;
    bool failed;
    bool has_helper; /* a further thread may work for the decoder, from the next top of a page on */
    void *row;       /* for images whose rows are not packed */
    void *picture;   /* all of it, where rows cannot be handed on as they are decoded */
};

/* About the most bytes that reading this page takes, besides the image that is read into. That is the whole picture or
 * more for an interlaced, progressive or turned one and for WebP, which `why` then says; otherwise it is NULL. */
size_t pxf_reader_memory(const pxf_reader *reader, bool in_strips, const char **why);

/* Before the page's first row: goes on with a single thread, which takes less memory. The message has no name. */
pxf_status pxf_reader_economise(pxf_reader *reader, pxf_error *error);

/* Puts the file's name, and the page if it has several, before the message of a failure. Returns `status`. */
pxf_status pxf_reader_blame(const pxf_reader *reader, pxf_status status, pxf_error *error);

/* Takes the shape that the header claims, unless it is over the limits or the rest of the file is shorter than
 * `least_bytes`, the fewest that such a picture could be coded in. */
pxf_status pxf_reader_admit(pxf_reader *reader, const pxf_shape *stored, double least_bytes, pxf_error *error);

#endif
