/* The headers of PBM, PGM, PPM and PFM images. A file may hold several images one after another, which are its pages.
 */
#ifndef PXF_IO_PNM_HEADER_H
#define PXF_IO_PNM_HEADER_H

#include "io/reader.h"

typedef struct pxf_pnm_header {
    pxf_shape shape;
    bool plain, bitmap;
    uint32_t maxval;
    int64_t samples_at; /* in a file that can seek */
    bool big_endian;    /* these two are PFM's */
    char scale[32];     /* as it is written, without the sign */
} pxf_pnm_header;

/* Reads the header of the reader's page and admits it. The source is then at its samples. The file's state is a
 * pxf_bytes of where each page starts, as int64_t; it stays empty for a pipe that is read as it comes. */
pxf_status pxf_pnm_open_page(pxf_reader *reader, pxf_pnm_header *header, pxf_error *error);
/* After the last row of a page: fails if a pipe that was taken for one image goes on with another. */
pxf_status pxf_pnm_finish_page(pxf_reader *reader, pxf_error *error);
void pxf_pnm_close_file(void *file_state);

/* The next character that is neither white space nor in a comment, or -1. */
int pxf_pnm_next_visible(pxf_source *source);
/* Also takes the one white-space character after the number, which is all that parts a header from raw samples. */
pxf_status pxf_pnm_read_number(pxf_source *source, const char *what, uint32_t least, uint32_t most, uint32_t *number,
                               pxf_error *error);

/* The scale of the reader's page if that is a PFM, and otherwise NULL. */
const char *pxf_pfm_scale_of(const pxf_reader *reader);

#endif
