/* Loading a driver's or codec's entry points at run time, so that pixfuse builds and starts without any of them.
 *
 * Each lists its functions once, as a macro that applies X(return type, name, parameters) to each. */
#ifndef PXF_CORE_LIBRARY_H
#define PXF_CORE_LIBRARY_H

#include <stddef.h>

/* NOLINTNEXTLINE(bugprone-macro-parentheses): these are a declarator's parts */
#define PXF_FUNCTION_POINTER(type, name, parameters) type(*name) parameters;
#define PXF_FUNCTION_NAME(type, name, parameters) #name,

/* Fills `table`, a struct of PXF_FUNCTION_POINTERs, from the same list's PXF_FUNCTION_NAMEs. Returns NULL, or the first
 * name that `library` lacks. */
const char *pxf_library_bind(void *library, const char *const *names, size_t count, void *table);

#endif
