/* Taking integer RGB to sRGB by a profile's curves and matrix, several times as fast as Little CMS and to a level the
 * same. */
#ifndef PXF_IO_COLOUR_TABLES_H
#define PXF_IO_COLOUR_TABLES_H

#include <pixfuse/image.h>

#include "io/colour/icc.h"

typedef struct pxf_colour_tables pxf_colour_tables;

/* Whether tables can stand for the profile. If so this fills `shaper`. */
bool pxf_colour_tables_suit(const pxf_bytes *icc, pxf_type type, pxf_shaper *shaper);
/* Released by free(). NULL if memory ran out. */
pxf_colour_tables *pxf_colour_tables_create(const pxf_shaper *shaper, pxf_type type);
/* `from` may be `to`. */
void pxf_colour_tables_apply(const pxf_colour_tables *tables, const void *from, void *to, int32_t count);

#endif
