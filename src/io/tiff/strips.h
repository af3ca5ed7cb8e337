/* Encoding a TIFF's strips. */
#ifndef PXF_IO_TIFF_STRIPS_H
#define PXF_IO_TIFF_STRIPS_H

#include "io/tiff/handle.h"
#include "io/writer.h"

/* The values of the tags of those names. */
typedef struct pxf_strip_coding {
    int bits, compression, photometric, predictor;
} pxf_strip_coding;

/* Chooses the coding of the writer's page, and the rows in its strips. */
pxf_status pxf_tiff_choose_coding(pxf_writer *writer, pxf_strip_coding *coding, pxf_error *error);
pxf_status pxf_tiff_encode_strip(const pxf_writer *writer, const pxf_strip_coding *coding, pxf_band *band,
                                 pxf_error *error);

#endif
