/* The pages of one input that have gone to files of their own. */
#ifndef PXF_RUN_FILES_SPLIT_H
#define PXF_RUN_FILES_SPLIT_H

#include <pixfuse/file.h>

/* Start from {0}. */
typedef struct pxf_split {
    struct pxf_split_entry *first, *last;
    pxf_runner_report so_far; /* whose times those pages account for */
} pxf_split;

/* `total` is the input's report up to and with this page, or NULL if the page was skipped. */
pxf_status pxf_split_add(pxf_split *split, int64_t page, const char *path, const pxf_runner_report *total,
                         pxf_error *error);
/* NULL if there is none. */
const pxf_split_page *pxf_split_first(const pxf_split *split);
void pxf_split_free(pxf_split *split);

#endif
