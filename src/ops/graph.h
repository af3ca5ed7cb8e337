/* A pipeline lowered for one input shape: a graph of images, each made from earlier ones by one primitive. Nothing is
 * fused yet, and weights are still exact. */
#ifndef PXF_OPS_GRAPH_H
#define PXF_OPS_GRAPH_H

#include <pixfuse/index.h>
#include <pixfuse/pipeline.h>

#include "ops/histogram.h"
#include "ops/pipeline.h"
#include "ops/program.h"
#include "ops/remap.h"
#include "ops/scaling.h"
#include "ops/transform.h"
#include "ops/window_filters.h"

typedef struct pxf_kernel {
    double *weights;
    int32_t count, anchor;
} pxf_kernel;

/* sum of column[j] * row[i] * v / divide + offset */
typedef struct pxf_filter {
    pxf_kernel row, column;
    /* Or all the weights, row by row. The two kernels then give only the window's sides and anchor. */
    double *matrix;
    bool with_transpose; /* the result is the length of this sum and its transpose's. For 3x3 small whole weights */
    double divide, offset;
    double residual; /* the summed magnitudes of what column times row misses of the matrix that was asked for */
    /* The error allowed before the result is rounded to its type, as a share of an integer type's max or of the
     * largest f32 magnitude. */
    double tolerance;
    pxf_border border;
    float fill[PXF_MAX_CHANNELS];
} pxf_filter;

typedef enum pxf_node_kind {
    PXF_NODE_INPUT,
    PXF_NODE_CONSTANT, /* one image, the same for all of the batch */
    PXF_NODE_POINT,
    PXF_NODE_ROLL, /* a point node whose result is moved, around the edges */
    /* The rest are filters. Each reads one node, and has a row in plan/schedule.c. */
    PXF_NODE_SEPARABLE,
    PXF_NODE_HISTOGRAM,
    PXF_NODE_MATRIX,
    PXF_NODE_SUMS,
    PXF_NODE_MEDIAN,
    PXF_NODE_EXTREME,
    PXF_NODE_RESAMPLE,
    PXF_NODE_REMAP,
    PXF_NODE_FOURIER
} pxf_node_kind;

typedef struct pxf_node {
    pxf_node_kind kind;
    pxf_shape shape;
    const pxf_stage *stage; /* that made it, or NULL */
    int32_t stage_input;    /* the node that the stage starts from */
    int32_t stage_start;    /* the first node that the stage made, its operands' nodes included */
    bool ends_stage;     /* it is its stage's result, and a point node. Other nodes are read only within their stage */
    pxf_lineage lineage; /* of the input, and of a node that ends a stage */
    int32_t inputs[PXF_MAX_SOURCES], input_count; /* earlier nodes */
    pxf_program program; /* POINT, ROLL: its sources are the inputs, and it is never per_sample */
    pxf_filter filter;   /* SEPARABLE, MATRIX */
    union {
        pxf_window window; /* MEDIAN, and the start of the next two */
        pxf_sums sums;
        pxf_extreme extreme;
        pxf_remap remap;     /* but for its window's shape and size */
        pxf_scaling scaling; /* RESAMPLE */
    };
    pxf_histogram histogram; /* HISTOGRAM */
    const void *contents;    /* CONSTANT: the pipeline's own, gapless */
    pxf_transform transform; /* FOURIER */
    int32_t roll_x, roll_y;  /* ROLL: to the right and down, and not negative */
} pxf_node;

static inline bool pxf_node_filters(const pxf_node *node) {
    return node->kind > PXF_NODE_ROLL;
}

/* The first node is the input, and the last is the result and a point node. */
typedef struct pxf_graph {
    pxf_node *nodes;
    int32_t node_count, capacity, filter_count;
    const pxf_meaning *input_meaning; /* or NULL */
    bool depends_on_page;             /* another page of the same stack would give another graph */
    const pxf_stage *failed;          /* the innermost stage that could not be lowered */
} pxf_graph;

/* Release the graph whether or not this succeeds. */
pxf_status pxf_graph_create(const pxf_pipeline *pipeline, const pxf_shape *input, const pxf_meaning *meaning,
                            pxf_graph *graph, pxf_error *error);
void pxf_graph_release(pxf_graph *graph);
void pxf_filter_release(pxf_filter *filter);

#endif
