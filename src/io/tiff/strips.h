/* Choosing how a TIFF's strips are coded, and encoding them. */
#ifndef PXF_IO_TIFF_STRIPS_H
#define PXF_IO_TIFF_STRIPS_H

#include "io/tiff/handle.h"
#include "io/writer.h"

enum {
    PXF_TIFF_HEADER_ROOM = 16, /* for either kind of header. The strips follow */
    /* A page of up to so many pixels is one strip of Group 4, which is what goes into a PDF as it is. */
    PXF_FAX_STRIP_PIXELS = 10 << 20,
    PXF_JPEG_UNIT_ROWS = 16
};

/* The values of the tags of those names. */
typedef struct pxf_strip_coding {
    int bits, compression, photometric, predictor;
} pxf_strip_coding;

/* Chooses the coding of the writer's page, and the rows in its strips. */
pxf_status pxf_tiff_choose_coding(pxf_writer *writer, pxf_strip_coding *coding, pxf_error *error);
/* Sets a tag to so many of one value. Returns the values, or NULL. */
uint16_t *pxf_tiff_set_shorts(pxf_tags *tags, int32_t name, int count, int value);
/* Adds the tags that say so, and what the samples mean. */
void pxf_tiff_tag_samples(const pxf_writer *writer, const pxf_strip_coding *coding, pxf_tags *tags);
/* A tile is coded as a strip of its size. */
pxf_status pxf_tiff_encode_strip(const pxf_writer *writer, const pxf_strip_coding *coding, pxf_band *band,
                                 pxf_error *error);

#endif
