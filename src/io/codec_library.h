/* Loading a codec's library on first use. libtiff brings a dozen others with it, and linking them would add about 4 ms
 * to every start. */
#ifndef PXF_IO_CODEC_LIBRARY_H
#define PXF_IO_CODEC_LIBRARY_H

#include "core/error.h"
#include "core/library.h"

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the name is a declarator */
#define PXF_DECLARED_POINTER(name) __typeof__(name) *name;
#define PXF_DECLARED_NAME(name) #name,

typedef struct pxf_codec_library {
    const char *soname, *format;
    const char *const *names; /* PXF_DECLARED_NAMEs */
    size_t count;
    void *table; /* the same list's PXF_DECLARED_POINTERs */
    bool loaded;
} pxf_codec_library;

/* Any thread may call this, and again after a failure. */
pxf_status pxf_codec_library_load(pxf_codec_library *library, pxf_error *error);

#endif
