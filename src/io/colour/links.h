/* A link converts colours from one profile to sRGB. The last few links are kept, since a batch's files mostly share a
 * profile. */
#ifndef PXF_IO_COLOUR_LINKS_H
#define PXF_IO_COLOUR_LINKS_H

#include <pixfuse/image.h>

#include "io/stream/bytes.h"

typedef struct pxf_link pxf_link;

/* Any thread may call these. The link is NULL if the profile is damaged. */
pxf_status pxf_link_acquire(const pxf_bytes *icc, pxf_type type, pxf_link **link, pxf_error *error);
/* The pixels have no other samples than colours. Gray stays gray. `from` may be `to`. */
void pxf_link_apply(const pxf_link *link, const void *from, void *to, int32_t count);
/* Accepts NULL. */
void pxf_link_release(pxf_link *link);

#endif
