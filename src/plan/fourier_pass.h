/* From a Fourier node to the primitive: its padding and the tables of its gain. */
#ifndef PXF_PLAN_FOURIER_PASS_H
#define PXF_PLAN_FOURIER_PASS_H

#include "core/text.h"
#include "ops/graph.h"
#include "plan/fourier.h"

/* Release the response whether or not these succeed. */
pxf_status pxf_fourier_create(const pxf_graph *graph, const pxf_node *node, pxf_fourier *fourier, pxf_error *error);
pxf_status pxf_response_create(const pxf_gain *gain, int32_t width, int32_t height, pxf_response *response,
                               pxf_error *error);
void pxf_response_release(pxf_response *response);

void pxf_fourier_describe(const pxf_fourier *fourier, pxf_text *text);

#endif
