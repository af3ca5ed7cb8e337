/* Author, copyright, caption and title, which EXIF, XMP, IPTC and PNG each have a place for. */
#ifndef PXF_IO_CREDIT_H
#define PXF_IO_CREDIT_H

#include "io/metadata/metadata.h"

/* Fills the metadata's `credit` from the first that has each part: the values of XMP, those of IPTC, its own texts or
 * its own tags. Then puts into the tags what they lack. */
void pxf_credit_gather(const pxf_texts *xmp_values, const pxf_texts *iptc_values, pxf_metadata *metadata);

#endif
