/* Which of a TIFF's directories are pages, and where each page's pixels are. */
#ifndef PXF_IO_TIFF_PAGES_H
#define PXF_IO_TIFF_PAGES_H

#include "io/reader.h"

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

#endif
