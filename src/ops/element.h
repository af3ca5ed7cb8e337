/* Erosions and dilations by a structuring element, of two dimensions or three. */
#ifndef PXF_OPS_ELEMENT_H
#define PXF_OPS_ELEMENT_H

#include "ops/lowering.h"

typedef enum pxf_outline {
    PXF_OUTLINE_RECT,
    PXF_OUTLINE_DISK,
    PXF_OUTLINE_CROSS
} pxf_outline;

typedef struct pxf_element {
    pxf_window window; /* centred, and without its shape */
    int32_t depth;
    pxf_outline outline;
    int32_t iterations;
} pxf_element;

/* Puts the pixel through all the iterations of one extreme. */
pxf_status pxf_lower_element(pxf_lowering *stage, const pxf_element *element, bool greatest, pxf_error *error);

#endif
