/* The directories of a TIFF, and which of them hold pictures in their own right. */
#ifndef PXF_IO_STACK_DIRECTORIES_H
#define PXF_IO_STACK_DIRECTORIES_H

#include "io/metadata/tags.h"

enum {
    PXF_TAG_BITS = 258,
    PXF_TAG_COMPRESSION = 259,
    PXF_MAX_TIFF_PAGES = 1 << 20
};

typedef struct pxf_directory {
    uint64_t offset;
    int64_t width, height, samples;
    bool is_page; /* it is no overview, thumbnail or mask */
} pxf_directory;

/* Start from {0}. */
typedef struct pxf_chain {
    pxf_bytes memory;
    pxf_directory *list; /* at least one is a page, unless the chain is empty */
    int64_t count, pages;
    pxf_error damage; /* why it ends early; the status is PXF_OK if it does not */
} pxf_chain;

/* With `descend`, pictures in SubIFDs follow their parents, and camera raw is refused. Free its memory in any case. */
pxf_status pxf_chain_read(const pxf_tag_file *file, bool descend, pxf_chain *chain, pxf_error *error);
/* Leaves only the largest of the pages, and those of their size. */
void pxf_chain_keep_largest(pxf_chain *chain);

/* Planes that lie one after the other, uncompressed, from a directory's first strip on. */
typedef struct pxf_plane_run {
    uint64_t plane_bytes;
    int64_t planes; /* that there is room for before the next directory or the file's end; at least 1 */
    bool cut_short; /* more than one plane's bytes follow, and then the file ends */
} pxf_plane_run;

pxf_status pxf_chain_measure_run(const pxf_tag_file *file, const pxf_chain *chain, int64_t number, pxf_plane_run *run,
                                 pxf_error *error);

#endif
