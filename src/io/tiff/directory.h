/* A page's directory, cut down to the tags that say how its pixels are coded. That is all that libtiff gets to see: it
 * would refuse a page for an odd tag that no pixel depends on, and it cannot follow a link that it is not shown. */
#ifndef PXF_IO_TIFF_DIRECTORY_H
#define PXF_IO_TIFF_DIRECTORY_H

#include "io/metadata/tags.h"

/* Start from {0}. */
typedef struct pxf_tiff_directory {
    uint64_t offset;
    uint64_t shift;    /* is added to the offsets of its strips */
    pxf_bytes header;  /* that of a file which starts with this directory */
    pxf_bytes entries; /* what stands in for it, at its offset */
    pxf_tags tags;     /* those about samples, as the file has them */
} pxf_tiff_directory;

/* Set `offset` and `shift` first. */
pxf_status pxf_tiff_directory_read(const pxf_tag_file *file, pxf_tiff_directory *directory, pxf_error *error);
/* Puts the stand-ins into `count` bytes that were read from `place` in the file. */
void pxf_tiff_directory_overlay(const pxf_tiff_directory *directory, uint64_t place, uint8_t *bytes, size_t count);
void pxf_tiff_directory_free(pxf_tiff_directory *directory);

#endif
