/* A pipeline lowered for one input shape: a graph of images, each made from earlier ones by one primitive. Nothing is
 * fused yet, and weights are still exact. */
#ifndef PXF_OPS_GRAPH_H
#define PXF_OPS_GRAPH_H

#include "lang/pipeline.h"
#include "primitives/primitive.h"

typedef struct pxf_node {
    pxf_kind kind;
    pxf_shape shape;
    const pxf_stage *stage; /* that made it, or NULL */
    int32_t stage_input;    /* the node that the stage starts from */
    int32_t stage_start;    /* the first node that the stage made, its operands' nodes included */
    bool ends_stage;     /* it is its stage's result, and a point node. Other nodes are read only within their stage */
    pxf_lineage lineage; /* of the input, and of a node that ends a stage */
    int32_t inputs[PXF_MAX_SOURCES], input_count; /* earlier nodes */
    pxf_spec spec;
    bool is_working_copy; /* its stage undoes whatever it moves, so that does not count for the result's place */

    /* A point node's. Its sources are the inputs, and it is never per_sample. */
    pxf_point_program program;
    bool borrows_program; /* from the request's earlier graph */
    bool rolls;           /* its result is moved as its spec says, be that by 0 */

    /* An image node is one that a run is given, by its number, or else the pipeline's own gapless `contents`, which
     * stand for each image of the batch. */
    int32_t given_image;
    const void *contents;
    const void **slices; /* where those differ from image to image, the contents of each; owned. Otherwise NULL */
} pxf_node;

/* The images that a run is given. Those of parameters follow. */
enum {
    PXF_INPUT_BUFFER = 0,
    PXF_OUTPUT_BUFFER = 1,
    PXF_FIRST_OPERAND_BUFFER = 2
};

/* Such a node reads one other. */
static inline bool pxf_node_filters(const pxf_node *node) {
    return node->kind != PXF_KIND_POINT && node->kind != PXF_KIND_IMAGE;
}

/* What a graph is made from. The pipeline, the palette and the earlier graph outlive it. */
typedef struct pxf_request {
    const pxf_pipeline *pipeline;
    const pxf_parameters *parameters; /* with their values */
    const pxf_shape *input;
    const pxf_meaning *meaning; /* or NULL */
    /* NULL, or a graph of the same pipeline and meaning. Point programs that would come out the same are borrowed. */
    const struct pxf_graph *earlier;
} pxf_request;

/* The first node is the input, and the last is the result and a point node. */
typedef struct pxf_graph {
    pxf_node *nodes;
    int32_t node_count, capacity, filter_count;
    int32_t datum_count;        /* constants of point programs that are data */
    const pxf_request *request; /* valid while it is planned */
    bool depends_on_page;       /* another page of the same stack would give another graph */
    const pxf_stage *failed;    /* the innermost stage that could not be lowered */
} pxf_graph;

/* Release the graph whether or not this succeeds. */
pxf_status pxf_graph_create(const pxf_request *request, pxf_graph *graph, pxf_error *error);
void pxf_graph_release(pxf_graph *graph);
/* Whether the two differ only in their sizes, their batch, their data and their filters' specs, and so fuse alike. */
bool pxf_graph_same_structure(const pxf_graph *a, const pxf_graph *b);

#endif
