/* The primitive of connected components: it finds the objects of each channel, and numbers them or keeps the heavy
 * ones, as primitives/objects.h defines. A pass that numbers them reports how many there are.
 *
 * Nothing is rounded and the order of labels is fixed, so the order of joining cannot change the bytes. */
#ifndef PXF_PRIMITIVES_COMPONENTS_COMPONENTS_H
#define PXF_PRIMITIVES_COMPONENTS_COMPONENTS_H

#include "primitives/objects.h"

/* All sizes are those of the pass. */
typedef struct pxf_components {
    pxf_object_rule rule; /* first, as the pass's `objects` */
    bool spans_slices;    /* if not, each slice of a volume is an image by itself */
} pxf_components, pxf_components_spec;

/* The slices that one object can lie in, where volumes have `depth`. */
static inline int64_t pxf_components_depth(const pxf_components *components, int64_t depth) {
    return components->spans_slices ? depth : 1;
}

#endif
