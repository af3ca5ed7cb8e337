/* The state of a page that is being read. */
#ifndef PXF_IO_TIFF_DECODER_H
#define PXF_IO_TIFF_DECODER_H

#include "core/pool.h"
#include "io/tiff/layout.h"

enum {
    /* After so many bytes of rows, the mapped pages that they came from are let go. */
    PXF_TIFF_MAPPED_BYTES = 4 << 20
};

typedef enum pxf_tiff_method {
    PXF_BY_BLOCKS,      /* with a handle for each thread */
    PXF_BY_STORED_ROWS, /* straight from the file */
    PXF_BY_ROWS,        /* with a handle for each plane, which holds the whole coded strip */
    PXF_BY_MAPPED_ROWS, /* likewise, but it finds the strip in a mapped copy of the file */
    PXF_BY_RENDERING    /* into rows of RGBA */
} pxf_tiff_method;

typedef struct pxf_tiff_decoding {
    pxf_reader *reader;
    pxf_tiff_directory directory;
    pxf_tiff_layout layout;
    pxf_tiff_method method;
    pxf_colour_transform *to_rgb; /* for CMYK and Lab */
    void *unconverted;            /* a row of those */
    double nodata;                /* what the blocks hold that a sparse file leaves out, and those that are lost */

    pxf_tiff first;
    pxf_tiff *others; /* the handles after the first, opened when they are needed */
    int32_t handle_count;
    pxf_pool *pool;
    uint8_t *mapping;
    size_t mapped_bytes_read;
    TIFFRGBAImage renderer;

    /* A round is the rows that are decoded together. Its blocks lie in the order: row of blocks, column, plane. */
    int64_t round_rows, round_start;
    size_t block_bytes, round_bytes;
    uint8_t *round;
} pxf_tiff_decoding;

/* Where a page's pixels are. Not every directory is a page, and one may stand for several. */
typedef struct pxf_tiff_place {
    uint64_t directory;
    /* Add it to each strip's offset. It is 0 unless one directory stands for a run of planes, which are then in
     * uncompressed strips and all within the file. */
    uint64_t shift;
    bool measurement; /* it is an ImageJ or OME file, whose palette only shows the values and names no classes */
} pxf_tiff_place;

/* Finds the reader's present page. The first call fills the empty `places` with a pxf_tiff_place for each page, sets
 * the reader's `page_count` and stack, and refuses camera raw. */
pxf_status pxf_tiff_find_page(pxf_reader *reader, const pxf_tag_file *file, pxf_bytes *places, pxf_tiff_place *place,
                              pxf_error *error);

/* Gives the directory of GDAL's mask of the page, or 0. */
pxf_status pxf_tiff_find_mask(const pxf_tag_file *file, uint64_t page, uint64_t *mask, pxf_error *error);

/* Allocates what the method needs. */
pxf_status pxf_tiff_start_rounds(pxf_tiff_decoding *tiff, pxf_error *error);
/* Fills the round that begins at `round_start`. */
pxf_status pxf_tiff_decode_round(pxf_tiff_decoding *tiff, pxf_error *error);
/* Releases what those two have allocated, even after a failure. */
void pxf_tiff_end_rounds(pxf_tiff_decoding *tiff);

/* The state of a reader, or NULL if that is NULL or reads another format. */
static inline const pxf_tiff_decoding *pxf_tiff_decoding_of(const pxf_reader *reader) {
    return reader && reader->state && reader->format->decoder == &pxf_tiff_decoder ? reader->state : NULL;
}

#endif
