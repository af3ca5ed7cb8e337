/* A pipeline's text on one line, and where its stages and numbers are. */
#ifndef PIXFUSE_CLI_VIEW_OUTLINE_H
#define PIXFUSE_CLI_VIEW_OUTLINE_H

#include <pixfuse/pixfuse.h>

/* Some bytes of the outline's text. */
typedef struct excerpt {
    size_t offset, length;
    const pxf_op_info *op;
    const pxf_arg_info *arg; /* that a number belongs to; NULL for a stage */
} excerpt;

typedef struct outline {
    char *text;
    excerpt *stages;  /* without those inside operands */
    excerpt *numbers; /* all, be they in pairs, matrices or operands */
    size_t stage_count, number_count;
} outline;

/* `text` is one that the library has parsed, or such a text with other numbers. Comments and line breaks go. If it
 * came from the file `path` (else NULL), the files that it names get that folder in front. False without memory. */
bool outline_read(const char *text, const char *path, outline *result);
void outline_free(outline *which);

typedef enum step_size {
    STEP_FINE,
    STEP_NORMAL,
    STEP_COARSE
} step_size;

/* The outline with one number a step up (1) or down (-1). False without memory. */
bool outline_step(const outline *from, size_t number, int direction, step_size size, outline *result);

#endif
