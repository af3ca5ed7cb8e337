/* XMP, as a list of properties. Their names have the standard prefixes, such as "dc:creator". */
#ifndef PXF_IO_XMP_H
#define PXF_IO_XMP_H

#include "io/metadata/texts.h"
#include "io/xml.h"

enum {
    PXF_XMP_ID_BYTES = 32
};

/* Start from {0}. */
typedef struct pxf_xmp {
    pxf_texts namespaces; /* by prefix */
    pxf_texts properties; /* each as an XML element */
    bool needs_expat;     /* some that should be here could not be read */
} pxf_xmp;

/* Which properties to take from a packet, and where they go. */
typedef struct pxf_xmp_filter {
    unsigned keep; /* as in the file options */
    bool moved;    /* places in the picture have changed */
    pxf_xmp *kept;
    pxf_texts *values; /* gets the plain texts of those: one for each item of an array */
    unsigned kinds;    /* gets a bit for each pxf_data_kind that was met */
} pxf_xmp_filter;

/* A packet that is not well-formed has no properties. */
void pxf_xmp_take(const pxf_bytes *packet, pxf_xmp_filter *filter);
/* Gives tiff:Orientation, or 0. Fails without Expat, if the packet may turn the picture. */
pxf_status pxf_xmp_find_orientation(const pxf_bytes *packet, int32_t *orientation, pxf_error *error);

/* The standard prefix of a namespace, or NULL. */
const char *pxf_xmp_standard_prefix(const char *uri);
/* Appends the name that `name` of that namespace has in `xmp`. False if there are too many namespaces. */
bool pxf_xmp_append_name(pxf_xmp *xmp, const char *uri, const char *name, pxf_text *out);
/* Adds a property unless there is one of its name, and frees `element`. */
void pxf_xmp_add_element(pxf_xmp *xmp, const char *name, pxf_text *element);
/* Makes a property of the values of each name that there is none of. */
void pxf_xmp_add_values(pxf_xmp *xmp, const pxf_texts *values);
/* Appends a packet of at most `limit` bytes to the empty `out`. The longest properties of a longer one go into the
 * empty `extension`, after the identifier that links the two, or are left out if that is NULL. */
void pxf_xmp_append_packet(const pxf_xmp *xmp, size_t limit, pxf_bytes *out, pxf_bytes *extension);
void pxf_xmp_free(pxf_xmp *xmp);

#endif
