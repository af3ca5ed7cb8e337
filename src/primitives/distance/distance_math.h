/* The first axis of a distance transform, for C and for the kernels. It is cut into bands. For each line through a
 * band, `zeros` has a bit for each sample that is 0, and `before` and `after` say how far from the band's first sample
 * the nearest 0 outside the band lies. */
#ifndef PXF_PRIMITIVES_DISTANCE_DISTANCE_MATH_H
#define PXF_PRIMITIVES_DISTANCE_DISTANCE_MATH_H

#ifndef PXF_KERNEL
#include "primitives/point/sample_math.h"
#endif

/* A float holds a band's bits exactly, and vectors can convert where they cannot count bits. */
#define PXF_GAP_BAND 24
/* A gap of this or more means that there is no 0. */
#define PXF_NO_GAP 0x40000000
/* The same as `before` or `after`, with room to go a band either way. */
#define PXF_FAR_GAP (PXF_NO_GAP + PXF_GAP_BAND)

PXF_INLINE int pxf_highest_bit(int bits) {
    return (int)(pxf_bits((float)bits) >> 23) - 127;
}

/* `before` for the next band. */
PXF_INLINE int pxf_gap_before_next(int zeros, int before) {
    const int further = before < PXF_NO_GAP ? before + PXF_GAP_BAND : before;
    return zeros ? PXF_GAP_BAND - pxf_highest_bit(zeros) : further;
}

/* `after` for the previous band. */
PXF_INLINE int pxf_gap_after_previous(int zeros, int after) {
    const int further = after < PXF_NO_GAP ? after + PXF_GAP_BAND : after;
    return zeros ? PXF_GAP_BAND + pxf_highest_bit(zeros & -zeros) : further;
}

/* Of the band's sample number `place`. */
PXF_INLINE int pxf_gap(int zeros, int before, int after, int place) {
    const int earlier = zeros & ((2 << place) - 1), later = zeros >> place;
    const int back = earlier ? place - pxf_highest_bit(earlier) : before + place;
    const int on = later ? pxf_highest_bit(later & -later) : after - place;
    return back < on ? back : on;
}

#endif
