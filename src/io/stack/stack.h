/* How a file's pages form a stack: its axes, their spacing, and the names of its channels. */
#ifndef PXF_IO_STACK_STACK_H
#define PXF_IO_STACK_STACK_H

#include <pixfuse/file.h>

#include "core/meaning.h"
#include "io/metadata/tags.h"

typedef struct pxf_writer pxf_writer;

/* What the first page's description is. */
typedef enum pxf_stack_style {
    PXF_STACK_PLAIN,
    PXF_STACK_SHAPED, /* tifffile's JSON */
    PXF_STACK_IMAGEJ,
    PXF_STACK_OME
} pxf_stack_style;

/* Start from {0}. The structures that it points to are in series.h. */
typedef struct pxf_stack {
    pxf_stack_style style;
    struct pxf_stack_block *blocks; /* the memory of all that is below */
    bool failed;                    /* memory ran out */

    /* Of a file that is read. */
    pxf_axis axes[PXF_MAX_AXES]; /* for the present page's meaning */
    int32_t axis_count;
    struct pxf_series *series; /* none in a plain file */
    int64_t series_count;
    struct pxf_plane *planes; /* for each page; NULL where the pages are the planes of one series */
    bool series_alike;        /* all series have the same axes, so the series form one more axis */
    bool axes_were_named;     /* by the options */
    const struct pxf_imagej *imagej;
    struct pxf_xml *ome;
    bool in_dataset; /* other files have some of the planes, or the description */

    /* Of a file that is written. */
    struct pxf_grid *grid; /* the present page's; those of later pages follow it */
    const int64_t *order;  /* the caller's page for each that is written, or NULL for the same */
    pxf_bytes parts;       /* each is a pxf_part */
} pxf_stack;

void pxf_stack_free(pxf_stack *stack);

/* After each page is opened and turned upright. Gives the reader's stack the axes for that page: those of the file that
 * are longer than 1, or one axis I for pages that it does not arrange, and then Y and X. */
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
