/* An object is a connected set of samples that are not 0, in one channel of a u8 image or volume. */
#ifndef PXF_PRIMITIVES_OBJECTS_H
#define PXF_PRIMITIVES_OBJECTS_H

#include <stdbool.h>
#include <stdint.h>

/* Which of an object's pixels count towards its weight. */
typedef enum pxf_object_weight {
    PXF_WEIGH_NOTHING,
    PXF_WEIGH_PIXELS,
    PXF_WEIGH_EDGE, /* those in the first or last row or column, or slice if there are several */
    PXF_WEIGH_SEEDS /* those of PXF_LEAST_SEED or more */
} pxf_object_weight;

enum {
    PXF_LEAST_SEED = 128,
    PXF_MAX_LEAST_WEIGHT = 1000000000
};

/* What becomes of each object. Without a weight it gets a u32 label, from 1 in the order of first pixels, and the rest
 * is 0. With one the result is u8: 255 in objects that weigh `least` or more, and 0 elsewhere. */
typedef struct pxf_object_rule {
    bool diagonal; /* pixels that share only a corner are connected too */
    bool inverted; /* objects consist of zeros instead, and in a u8 result 0 and 255 change places */
    pxf_object_weight weight;
    int64_t least; /* from 1, and just 1 for the edge and for seeds */
} pxf_object_rule;

#endif
