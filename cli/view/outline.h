/* A pipeline's text on one line, and where its stages and numbers are. */
#ifndef PIXFUSE_CLI_VIEW_OUTLINE_H
#define PIXFUSE_CLI_VIEW_OUTLINE_H

#include "support.h"

/* Some bytes of the outline's text. */
typedef struct outline_span {
    size_t offset, length;
    const pxf_op_info *op;
    const pxf_arg_info *arg; /* that a number belongs to; NULL for a stage */
    size_t parameter;        /* counted from 1, if the number is a parameter's value; else 0 */
} outline_span;

/* Start from {0}. A call replaces its `result`, or leaves it as it was if it fails. */
typedef struct outline {
    char *text;
    outline_span *stages;  /* without those inside operands */
    outline_span *numbers; /* all, be they in pairs, matrices or operands */
    size_t stage_count, number_count;
} outline;

/* The line needs nothing else to run: it has no comments, parameters are replaced by their values, and files have the
 * paths that they were opened by. */
pxf_status outline_read(const pxf_pipeline *pipeline, outline *result, pxf_error *error);
pxf_status outline_copy(const outline *from, outline *result, pxf_error *error);
void outline_free(outline *which);

typedef enum step_size {
    STEP_FINE,
    STEP_NORMAL,
    STEP_COARSE
} step_size;

/* Moves a number a step up (1) or down (-1), and with it the other uses of its parameter. */
pxf_status outline_step(outline *line, size_t number, int direction, step_size size, pxf_error *error);

#endif
