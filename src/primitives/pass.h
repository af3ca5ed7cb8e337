/* A pass is one sweep over memory: a primitive, with a point program on its way in and one on its way out. */
#ifndef PXF_PRIMITIVES_PASS_H
#define PXF_PRIMITIVES_PASS_H

#include "primitives/list.h"
#include "primitives/objects.h"

#define PXF_KIND_OF(KIND, name) PXF_KIND_##KIND,
#define PXF_SPEC_OF(KIND, name) pxf_##name##_spec name;
#define PXF_FILTER_OF(KIND, name) pxf_##name name;

/* PXF_KIND_POINT, which is 0, PXF_KIND_MEDIAN and so on. */
typedef enum pxf_kind {
    PXF_PRIMITIVES(PXF_KIND_OF) PXF_KIND_IMAGE /* no primitive, but an image that a graph starts from */
} pxf_kind;

/* What a stage asks of a primitive, in exact numbers: a member for each, under its name. */
typedef union pxf_spec {
    pxf_window window;        /* the start of those that have one */
    pxf_linear_filter linear; /* a separable filter's or a matrix's */
    PXF_PRIMITIVES(PXF_SPEC_OF)
} pxf_spec;

enum {
    PXF_FILTER_RESULT = -1 /* always sources[0] of a filtering pass's store program */
};

/* A point pass is target = store(its sources). Any other is target = store(filter(load(one source)), perhaps another).
 * Every NaN that it writes to its target is 0x7FC00000, even in a copy. */
typedef struct pxf_pass {
    pxf_kind kind;
    pxf_point_program load; /* the border applies to its result, not to its source */
    /* The filter, with all its arithmetic decided: a member for each primitive, under its name. */
    union {
        pxf_window window;       /* the start of those that have one */
        pxf_object_rule objects; /* and of those that depend on objects */
        PXF_PRIMITIVES(PXF_FILTER_OF)
    };
    pxf_shape filtered; /* the shape of the filter's result */
    /* The slices in each volume of that result, and of the filter's input; 1 for flat images. Both have as many
     * volumes, so where these differ, their batches do. */
    int64_t depth, source_depth;
    int64_t first_written, first_read; /* where those slices start in the whole volume, if the pass has been cut */
    double error_bound;                /* of weighted sums before the last rounding, in the units of their tolerance */
    pxf_point_program store;
    int32_t target; /* a buffer; never one of the pass's sources, nor in the same slot as one */
    int32_t report; /* the buffer of a pxf_report that the filter fills, or 0 */
    int32_t node;   /* of the graph: the filter's, or 0 */
    char *stages;   /* those that it runs, as text */
} pxf_pass;

/* The buffer that the filter reads, or a point pass's first. */
static inline int32_t pxf_pass_source(const pxf_pass *pass) {
    return (pass->kind == PXF_KIND_POINT ? &pass->store : &pass->load)->sources[0];
}

#endif
