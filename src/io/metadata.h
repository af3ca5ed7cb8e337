/* What a file says about its picture besides the pixels. */
#ifndef PXF_IO_METADATA_H
#define PXF_IO_METADATA_H

#include <pixfuse/base.h>

#define PXF_CM_PER_INCH 2.54

typedef struct pxf_resolution {
    double x, y;   /* 0 where unknown */
    bool per_inch; /* otherwise only their ratio counts: it gives the shape of a pixel */
} pxf_resolution;

typedef struct pxf_metadata {
    pxf_resolution resolution;
    int32_t orientation; /* as in EXIF, from 1 (upright) to 8 */
    const uint8_t *icc;  /* NULL, or memory that the decoder keeps until it is closed */
    size_t icc_bytes;
} pxf_metadata;

/* Takes the orientation from an EXIF block, which starts at its TIFF header, and the resolution unless one in inches is
 * known. Whatever is damaged or out of range is passed over, as viewers do. */
void pxf_exif_read(const uint8_t *exif, size_t length, pxf_metadata *metadata);

#endif
