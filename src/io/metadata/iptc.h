/* IPTC's datasets, and the Photoshop resources that a JPEG holds them in. */
#ifndef PXF_IO_IPTC_H
#define PXF_IO_IPTC_H

#include "io/metadata/metadata.h"

/* Takes IPTC, XMP and the fact of a thumbnail from Photoshop's resources, or IPTC from its bare datasets. */
void pxf_photoshop_read(const uint8_t *bytes, size_t length, pxf_metadata *metadata);
/* Appends the resource that holds these datasets. */
void pxf_photoshop_write(const pxf_bytes *iptc, pxf_bytes *out);

/* Appends to the empty `kept` the datasets that may be kept, and to `values` their texts under the names that they have
 * in XMP. Returns a bit for each pxf_data_kind that was met. */
unsigned pxf_iptc_take(const pxf_bytes *iptc, unsigned keep, pxf_bytes *kept, pxf_texts *values);

#endif
