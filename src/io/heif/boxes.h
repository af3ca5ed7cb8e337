/* What libheif does not tell about a file before it decodes, from the boxes of ISO/IEC 14496-12 and 23008-12. */
#ifndef PXF_IO_HEIF_BOXES_H
#define PXF_IO_HEIF_BOXES_H

#include "io/stream/bytes.h"

typedef struct pxf_heif_coding {
    bool hevc, av1, gray;
    bool has_alpha;    /* some image says that it is this one's */
    bool alpha_astray; /* and it is not turned and mirrored alike */
} pxf_heif_coding;

/* Of an image, or of the first that it is made from, such as a grid's first tile. */
pxf_heif_coding pxf_heif_coding_of(const pxf_bytes *file, uint32_t item);
/* Whether another image is made from it. */
bool pxf_heif_is_part(const pxf_bytes *file, uint32_t item);
bool pxf_heif_has_sequence(const pxf_bytes *file);

#endif
