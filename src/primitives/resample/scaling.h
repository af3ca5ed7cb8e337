/* A change of size as a graph holds it. The planner turns it into the primitive in primitives/resample/resample.h. */
#ifndef PXF_PRIMITIVES_RESAMPLE_SCALING_H
#define PXF_PRIMITIVES_RESAMPLE_SCALING_H

#include <stdint.h>

enum {
    /* Of an axis that changes, before and after. Its weights are tabulated, at up to 64 bytes for each position. */
    PXF_MAX_SCALED_SIDE = 1 << 24
};

typedef enum pxf_scaling_filter {
    PXF_SCALING_LANCZOS,
    PXF_SCALING_CUBIC,
    PXF_SCALING_LINEAR,
    PXF_SCALING_AREA,
    PXF_SCALING_NEAREST /* lowered to a remap instead */
} pxf_scaling_filter;

/* The `from` inputs that start at `origin` become `to` positions, and the result is those from `skipped` on. */
typedef struct pxf_scaling_axis {
    int64_t origin, from, to, skipped;
    /* Unless `parts` is 0, `from` counts parts of inputs, of which each has so many, and starts `lead` parts into the
     * first. That is the full picture's extent on one that was decoded at a smaller scale. */
    int32_t parts, lead;
} pxf_scaling_axis;

static inline int64_t pxf_parts_of_input(const pxf_scaling_axis *axis) {
    return axis->parts ? axis->parts : 1;
}

typedef struct pxf_resample_spec {
    pxf_scaling_filter filter;
    pxf_scaling_axis x, y;
    double tolerance; /* as a pxf_linear_filter's */
} pxf_resample_spec;

#endif
