/* What each piece of metadata gives away. Only what is known to be harmless counts as public. */
#ifndef PXF_IO_PRIVACY_H
#define PXF_IO_PRIVACY_H

#include "io/metadata/tags.h"

typedef enum pxf_data_kind {
    PXF_DATA_POSITION,
    PXF_DATA_SERIAL,
    PXF_DATA_OWNER,
    PXF_DATA_MAKER_NOTE,
    PXF_DATA_PREVIEW,
    PXF_DATA_PUBLIC,
    PXF_DATA_UNKNOWN, /* it may be any of those, and is kept with all private data */
    PXF_DATA_STORAGE  /* it tells how the old file was stored, and is never kept */
} pxf_data_kind;

/* `keep` is that of the file options. */
bool pxf_may_keep(pxf_data_kind kind, unsigned keep);

/* Opaque values are in the given byte order. Running out of memory sets `*failed`. */
pxf_data_kind pxf_kind_of_tag(const pxf_tag *tag, bool big_endian, bool *failed);
/* Of a PNG text or a comment. */
pxf_data_kind pxf_kind_of_text(const char *keyword, const char *text);
/* By the standard prefix of its namespace, or NULL, and its local name. `moved` says that places in the picture have
 * changed. */
pxf_data_kind pxf_kind_of_property(const char *prefix, const char *name, bool moved);

/* Whether a text has a JPEG or a PNG in Base64. */
bool pxf_text_holds_picture(const char *text);
/* The first JPEG among a tag's bytes from `start` on: returns its size, or 0, and moves `start` to it. */
size_t pxf_tag_find_picture(const pxf_tag *tag, size_t *start);

#endif
