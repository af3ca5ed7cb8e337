/* A read-only walk of a parsed pipeline, for editors and bindings that need to know what its text says and where. */
#ifndef PIXFUSE_TREE_H
#define PIXFUSE_TREE_H

#include <pixfuse/pipeline.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Bytes of pxf_pipeline_text. Its length is 0 for what was added by a call or read from another file. */
typedef struct pxf_text_span {
    int32_t offset, length;
} pxf_text_span;

typedef enum pxf_tree_kind {
    /* Its children are the arguments that were given, in the order of the text. An argument that repeats, as in
     * "channel 2 1 0", comes once for each value. */
    PXF_TREE_STAGE = 0,
    /* An argument that is a number, a pair or a matrix. Its children are the numbers: one for a pair that is written as
     * one, three for one with a Z, and a matrix's row by row. */
    PXF_TREE_NUMBERS = 1,
    PXF_TREE_CHOICE = 2,   /* an argument; see `choice` */
    PXF_TREE_IMAGE = 3,    /* an argument: a file (`path`), a parameter, or else an image that the caller gave */
    PXF_TREE_PIPELINE = 4, /* an argument in parentheses, whose children are its stages */
    PXF_TREE_NUMBER = 5
} pxf_tree_kind;

/* Made by the library, which may add fields at the end: use it through the pointer only. It lasts until its visitor
 * returns, and what it points to lasts until the pipeline is changed. Fields that do not apply are 0 or NULL. */
typedef struct pxf_tree_node {
    pxf_tree_kind kind;
    pxf_text_span span;  /* all of it. That of a number has its sign or $, but no % */
    pxf_text_span name;  /* a stage's name, or an argument's key without the =; empty if it was given by position */
    pxf_text_span value; /* an argument without its key, but with any brackets, quotes or @ */

    const pxf_op_info *op;   /* of the stage that it is, or that it belongs to */
    const pxf_arg_info *arg; /* likewise. when=, which every stage takes, has one too */

    const pxf_parameter_info *parameter; /* that stands for a number or an image */
    double number;                       /* for a parameter its present value, or NaN if it has none */
    bool is_percent;                     /* the number is a share of white, or of the image's size */
    int32_t rows, columns;               /* of a matrix */
    const char *choice;                  /* as arg->choices spells it */
    const char *path;                    /* the file that an image or a matrix was read from, as it was opened */
} pxf_tree_node;

/* Returns false to stop. It must not change the pipeline. */
typedef bool (*pxf_tree_visitor)(void *context, const pxf_tree_node *node);

/* These call `visit` for each of a pipeline's own stages, and for each child of a node. A visitor goes deeper by
 * calling the second. They allocate nothing, and return false only if `visit` did. */
PXF_API bool pxf_tree_visit_stages(const pxf_pipeline *pipeline, pxf_tree_visitor visit, void *context);
PXF_API bool pxf_tree_visit_children(const pxf_tree_node *node, pxf_tree_visitor visit, void *context);

#ifdef __cplusplus
}
#endif

#endif
