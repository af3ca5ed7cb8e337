/* The distance primitive: the Euclidean distance from each sample to the nearest 0 in its channel of a u8 image or
 * volume. The square of that is a whole number, which is found exactly. The result is the f32 root of the f32 nearest
 * to it, or infinity where there is no 0.
 *
 * The first axis, Y in a flat image and Z in a volume, gives each sample its gap: how far the nearest 0 is along that
 * axis. Along each further axis, a line of squares f becomes the least of f[j] + (x - j)^2 at each x. */
#ifndef PXF_PRIMITIVES_DISTANCE_DISTANCE_H
#define PXF_PRIMITIVES_DISTANCE_DISTANCE_H

#include <stdbool.h>
#include <stdint.h>

enum {
    /* Kernels may compute on this many places after a line. */
    PXF_DISTANCE_SLACK = 32
};

/* A spec leaves both 0. */
typedef struct pxf_distance {
    uint64_t infinity; /* stands for the square where there is no 0, and is greater than any other */
    bool is_wide;      /* that plus the square of a line's length needs 64 bits, and not 32 */
} pxf_distance, pxf_distance_spec;

#endif
