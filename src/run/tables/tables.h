/* From a file to a table of objects for each of its pages or volumes. */
#ifndef PXF_RUN_TABLES_TABLES_H
#define PXF_RUN_TABLES_TABLES_H

#include <pixfuse/measure.h>
#include <stdio.h>

#include "io/reader.h"
#include "lang/pipeline.h"
#include "plan/schedule.h"

/* The pipelines that a runner measures with. They borrow their stages, and must not move. */
typedef struct pxf_measure_pipelines {
    const pxf_pipeline *given;
    bool gives_labels;             /* whatever its result is */
    pxf_pipeline labelled;         /* the given one, and then `label` */
    pxf_pipeline geometry;         /* its stages that move pixels or slices */
    const pxf_pipeline *intensity; /* the caller's, or else that one */
} pxf_measure_pipelines;

/* `intensity` may be NULL. Release them even if this fails. */
pxf_status pxf_measure_pipelines_create(const pxf_pipeline *given, bool gives_labels, const pxf_pipeline *intensity,
                                        pxf_measure_pipelines *pipelines, pxf_error *error);
void pxf_measure_pipelines_release(pxf_measure_pipelines *pipelines);
/* The one that makes labels of such an input. */
pxf_status pxf_pipeline_of_labels(const pxf_measure_pipelines *pipelines, const pxf_shape *input,
                                  const pxf_meaning *meaning, const pxf_pipeline **pipeline, pxf_error *error);

/* What a pixel measures after these changes to the reader's page, or to a volume of that meaning. The unit is NULL if
 * that is not known, and otherwise lasts as long as the page. */
pxf_pixel_size pxf_pixel_size_after(const pxf_reader *reader, const pxf_meaning *meaning, const pxf_changes *changes);

/* Labels that wait, as runs in a temporary file, for the image under them. Start from {0}. Messages give the cause
 * only. */
typedef struct pxf_held_labels {
    FILE *file;
    bool is_read;
    uint32_t left;  /* of the run that is being read */
    char pixel[16]; /* its label, and any mask */
} pxf_held_labels;

/* Both take gapless host images. All are put before any is taken. */
pxf_status pxf_held_labels_put(pxf_held_labels *held, const pxf_image *labels, pxf_error *error);
pxf_status pxf_held_labels_take(pxf_held_labels *held, const pxf_image *labels, pxf_error *error);
void pxf_held_labels_free(pxf_held_labels *held);

#endif
