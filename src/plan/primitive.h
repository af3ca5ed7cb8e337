/* How the planner turns a graph's filtering node into a pass. There is one of these for each kind of such node. */
#ifndef PXF_PLAN_PRIMITIVE_H
#define PXF_PLAN_PRIMITIVE_H

#include "core/text.h"
#include "ops/graph.h"
#include "plan/schedule.h"

/* How far around a pixel of a result an image is read. */
typedef struct pxf_halo {
    int64_t left, right, top, bottom;
} pxf_halo;

/* What a primitive says of itself. It arrives cleared. */
typedef struct pxf_primitive_notes {
    pxf_text description; /* its size and arithmetic, for people */
    pxf_halo halo;
    bool whole_image;         /* can affect each pixel of its result */
    int32_t reported_numbers; /* for each image */
} pxf_primitive_notes;

typedef struct pxf_primitive {
    pxf_pass_kind kind;
    /* Fills the pass's own part from the node alone, so that fusion cannot change it. */
    pxf_status (*create)(const pxf_graph *graph, const pxf_node *node, pxf_pass *pass, pxf_primitive_notes *notes,
                         pxf_error *error);
    /* Follows `create` whether or not that succeeds. NULL if there is nothing to release. */
    void (*release)(pxf_pass *pass);
} pxf_primitive;

extern const pxf_primitive pxf_separable_primitive;
extern const pxf_primitive pxf_matrix_primitive, pxf_sums_primitive, pxf_median_primitive, pxf_extreme_primitive;
extern const pxf_primitive pxf_resample_primitive, pxf_remap_primitive;
extern const pxf_primitive pxf_fourier_primitive;
extern const pxf_primitive pxf_histogram_primitive;

static inline pxf_halo pxf_window_halo(const pxf_window *window) {
    return (pxf_halo){window->anchor_x, window->width - 1 - window->anchor_x, window->anchor_y,
                      window->height - 1 - window->anchor_y};
}

#endif
