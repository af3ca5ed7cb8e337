/* Tabulating a frequency filter's gain for one size of spectrum. */
#ifndef PXF_PRIMITIVES_FOURIER_GAIN_TABLES_H
#define PXF_PRIMITIVES_FOURIER_GAIN_TABLES_H

#include "primitives/fourier/fourier.h"
#include "primitives/fourier/transform.h"

/* Release the response whether or not this succeeds. */
pxf_status pxf_response_create(const pxf_gain *gain, int32_t width, int32_t height, pxf_response *response,
                               pxf_error *error);
void pxf_response_release(pxf_response *response);

#endif
