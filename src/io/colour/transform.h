/* Making the transforms of colour.h. A damaged profile counts as none, as it does in viewers. */
#ifndef PXF_IO_COLOUR_TRANSFORM_H
#define PXF_IO_COLOUR_TRANSFORM_H

#include "io/colour/colour.h"

/* For pixels that start with the channels of a gray or RGB profile. The transform is NULL if that is damaged. */
pxf_status pxf_transform_tagged(const pxf_bytes *icc, const pxf_shape *shape, pxf_colour_transform **transform,
                                pxf_error *error);
/* The profile is used if the pixels are inks and it is one of CMYK. */
pxf_status pxf_transform_stored(const pxf_stored_colour *stored, const pxf_bytes *icc, pxf_colour_transform **transform,
                                pxf_error *error);

#endif
