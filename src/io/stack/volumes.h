/* The volumes among a file's pages, and the pages that their results become. The public calls are in
 * <pixfuse/volumes.h>. */
#ifndef PXF_IO_STACK_VOLUMES_H
#define PXF_IO_STACK_VOLUMES_H

#include <pixfuse/volumes.h>

#include "io/stack/series.h"

/* The pages of one volume, or one flat page. */
typedef struct pxf_page_group {
    const pxf_grid *grid; /* that it is part of; NULL in a file without axes */
    const int64_t *pages; /* of the file */
    const int64_t *taken; /* where each is among the pages that are taken */
    int64_t depth;        /* 0 for a flat page */
    int64_t result_depth; /* the same, until a plan says otherwise */
} pxf_page_group;

static inline int64_t pxf_slice_count(int64_t depth) {
    return depth ? depth : 1;
}

static inline pxf_image pxf_slice_of(const pxf_image *volume, int64_t index) {
    pxf_image slice = *volume;
    slice.offset += index * slice.stride_batch;
    slice.shape.batch = 1;
    return slice;
}

struct pxf_volumes {
    pxf_reader *reader;
    int64_t *pages, page_count; /* that are taken */
    pxf_stack memory;
    pxf_page_group *groups; /* those of one grid follow each other; NULL where each page is one */
    int64_t count;

    /* The one that has been started. */
    pxf_page_group group;
    pxf_volume volume;
    pxf_meaning *meaning;
    pxf_axis axes[PXF_MAX_AXES];
    int64_t next_slice, next_row;
};

/* Whether any page is a slice. */
bool pxf_stack_has_slices(const pxf_stack *stack);
/* As pxf_volumes_create without a pipeline. Destroy `*volumes` even if this fails. */
pxf_status pxf_volumes_find(pxf_reader *reader, pxf_volumes **volumes, pxf_error *error);
/* Makes each page flat. */
void pxf_volumes_flatten(pxf_volumes *volumes);
/* Goes back to the top of the one that has been started. */
void pxf_volumes_rewind(pxf_volumes *volumes);

/* A page of the result. */
typedef struct pxf_result_page {
    int64_t volume, slice;
    int64_t source; /* the file's page that lies nearest, whose metadata it gets */
    int64_t number; /* for {page}: the source's, or its own place among the results where any depth has changed */
} pxf_result_page;

/* The pages that the results of all volumes make, with the input's order of axes. They are the volumes' memory. */
typedef struct pxf_results {
    pxf_result_page *pages;
    int64_t *sources; /* of each */
    int64_t count;
    int64_t *first;  /* for each volume, where its slices are in `places` */
    int64_t *places; /* in `pages` */
    bool is_resliced;
} pxf_results;

/* For volumes that have groups, once their result depths are set. */
pxf_status pxf_volumes_list_results(pxf_volumes *volumes, pxf_results *results, pxf_error *error);
/* For pxf_writing: the grids of a file of all the results, or else of `only` that one. NULL if memory ran out. */
pxf_grid *pxf_volumes_result_grids(pxf_volumes *volumes, const pxf_result_page *only);

#endif
