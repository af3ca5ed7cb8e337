/* TIFF's predictors, which code each sample as its difference from that of the pixel before. */
#ifndef PXF_IO_TIFF_PREDICTOR_H
#define PXF_IO_TIFF_PREDICTOR_H

#include <pixfuse/base.h>

typedef struct pxf_tiff_predictor {
    int kind;            /* the tag's value */
    size_t sample_bytes; /* 1, 2, 4 or 8 for the horizontal one */
    size_t channels;
} pxf_tiff_predictor;

/* Makes a row of `bytes` as it is compressed. `out` is aligned as the row is, and has room for two rows. */
void pxf_tiff_predict(const pxf_tiff_predictor *predictor, const void *row, size_t bytes, void *out);

#endif
