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

/* Lasts through all pages of a file. Start from {0}. */
typedef struct pxf_tiff_pages {
    pxf_bytes places; /* each is a pxf_tiff_place */
} pxf_tiff_pages;

/* Finds the reader's present page. The first call sets its `page_count` and its stack, and refuses camera raw. */
pxf_status pxf_tiff_find_page(pxf_reader *reader, const pxf_tag_file *file, pxf_tiff_pages *pages,
                              pxf_tiff_place *place, pxf_error *error);
void pxf_tiff_pages_free(pxf_tiff_pages *pages);

#endif
