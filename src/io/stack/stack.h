/* How a file's pages form a stack: its axes, their spacing, and the names of its channels. */
#ifndef PXF_IO_STACK_STACK_H
#define PXF_IO_STACK_STACK_H

#include <pixfuse/file.h>

#include "core/meaning.h"
#include "io/metadata/tags.h"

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
/* Which of the caller's pages, from 0, the writer must be given next. ImageJ knows only one order of axes. */
int64_t pxf_stack_next_page(const pxf_writer *writer);
/* After the last page of a TIFF: adds what describes the whole file to the tags of its first page. */
pxf_status pxf_stack_tag_file(pxf_writer *writer, pxf_tags *tags, pxf_error *error);

/* For `info`. The names of the channels of the reader's page's stack, also of a single one; or NULL. */
const char *const *pxf_stack_channel_names(const pxf_reader *reader, int64_t *count);
/* Whether the description has names of people or serial numbers, which are written only with PXF_PRIVATE_DEVICE. */
bool pxf_stack_is_private(const pxf_stack *stack);

#endif
