/* The result of a volume, whose slices wait for their turn among those of other channels: in memory if there is room,
 * and else in a temporary file. */
#ifndef PXF_RUN_FILES_HELD_RESULT_H
#define PXF_RUN_FILES_HELD_RESULT_H

#include "io/writer.h"

/* Start from {0}. */
typedef struct pxf_held_result {
    pxf_shape slice;
    pxf_changes changes;
    pxf_meaning *meaning; /* the memory of the changes' palette; NULL unless the result is held */
    char *memory;         /* or NULL */
    int64_t bytes;        /* of that */
    int64_t offset;       /* in the spool, otherwise */
} pxf_held_result;

/* One file for all results, which is made when it is first needed. Start from {0}. */
typedef struct pxf_result_spool {
    bool is_open;
    int descriptor;
    int64_t size; /* 0 once no result is in it */
    int64_t results;
} pxf_result_spool;

/* `shape` is the whole result's. Release it even if this fails. */
pxf_status pxf_held_result_create(pxf_held_result *held, pxf_result_spool *spool, const pxf_shape *shape,
                                  const pxf_changes *changes, int64_t spare_bytes, pxf_error *error);
/* From a gapless host image. */
pxf_status pxf_held_result_put(const pxf_held_result *held, const pxf_result_spool *spool, int64_t index,
                               const pxf_image *slice, pxf_error *error);
/* As the writer's page, which has been started. */
pxf_status pxf_held_result_write(const pxf_held_result *held, const pxf_result_spool *spool, int64_t index,
                                 pxf_writer *writer, pxf_error *error);
void pxf_held_result_release(pxf_held_result *held, pxf_result_spool *spool);
void pxf_result_spool_close(pxf_result_spool *spool);

#endif
