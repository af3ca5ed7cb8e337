/* How a file's pages form a stack: its axes, their spacing, and the names of its channels. */
#ifndef PXF_IO_STACK_STACK_H
#define PXF_IO_STACK_STACK_H

#include <pixfuse/file.h>

#include "core/meaning.h"

typedef struct pxf_writer pxf_writer;

/* Start from {0}. It owns the strings of its axes. */
typedef struct pxf_stack {
    pxf_axis axes[PXF_MAX_AXES];
    int32_t axis_count;
} pxf_stack;

void pxf_stack_free(pxf_stack *stack);

/* After each page is opened and turned upright. Gives the reader's stack that page's Y and X, and one axis I for pages
 * that the file does not arrange. */
pxf_status pxf_stack_describe_page(pxf_reader *reader, pxf_error *error);
/* Before the encoder starts each page, and after the writer's metadata is derived. Fills the writer's stack from its
 * `given` axes, or else from its origin's, corrected for the pages that were picked and for the changes. */
pxf_status pxf_stack_derive(pxf_writer *writer, pxf_error *error);

#endif
