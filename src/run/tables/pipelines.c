/* The pipeline that makes the labels, and the one that brings the input onto them. */
#include <stdlib.h>
#include <string.h>

#include "run/tables/tables.h"

/* A copy without stages of its own, which has room for all of the pipeline's and one more. */
static pxf_status borrow(const pxf_pipeline *pipeline, pxf_pipeline *copy, pxf_error *error) {
    *copy = *pipeline;
    copy->stage_count = 0;
    copy->stages = malloc(((size_t)pipeline->stage_count + 1) * sizeof *copy->stages);
    return copy->stages ? PXF_OK : pxf_fail_memory(error, "a pipeline");
}

/* Values that are marked as missing are the input's only until a stage has changed them. Likewise a stage that reports
 * what it found could find something else without the stages before it. */
static pxf_status pick_geometry(const pxf_pipeline *given, pxf_pipeline *geometry, pxf_error *error) {
    for (int32_t i = 0; i < given->stage_count; i++) {
        const pxf_stage *stage = &given->stages[i];
        const bool sees_input = geometry->stage_count == i;
        if (strcmp(stage->op->info.family, "geometry") != 0 && !(stage->op->marks_missing && sees_input))
            continue;
        if (stage->op->reports && !sees_input)
            return pxf_pipeline_blame(
                given, stage,
                pxf_fail(error, PXF_ERROR_PIPELINE,
                         "it could move the input otherwise than the labels; put it first, or give "
                         "--intensity the pipeline up to here"),
                error);
        geometry->stages[geometry->stage_count++] = *stage;
    }
    return PXF_OK;
}

pxf_status pxf_measure_pipelines_create(const pxf_pipeline *given, bool gives_labels, const pxf_pipeline *intensity,
                                        pxf_measure_pipelines *pipelines, pxf_error *error) {
    *pipelines =
        (pxf_measure_pipelines){given, gives_labels, .intensity = intensity ? intensity : &pipelines->geometry};
    pxf_pipeline *labelled = &pipelines->labelled;
    PXF_TRY(borrow(given, labelled, error));
    for (; labelled->stage_count < given->stage_count; labelled->stage_count++)
        labelled->stages[labelled->stage_count] = given->stages[labelled->stage_count];
    PXF_TRY(pxf_pipeline_append(labelled, pxf_word_of("label"), error));
    PXF_TRY(borrow(given, &pipelines->geometry, error));
    return intensity ? PXF_OK : pick_geometry(given, &pipelines->geometry, error);
}

void pxf_measure_pipelines_release(pxf_measure_pipelines *pipelines) {
    free(pipelines->labelled.stages);
    free(pipelines->geometry.stages);
}

/* Labels that a stage has made are not labelled again, which could join them. */
pxf_status pxf_pipeline_of_labels(const pxf_measure_pipelines *pipelines, const pxf_shape *input,
                                  const pxf_meaning *meaning, const pxf_pipeline **pipeline, pxf_error *error) {
    const pxf_pipeline *given = *pipeline = pipelines->given;
    if (pipelines->gives_labels)
        return PXF_OK;
    pxf_graph graph;
    const pxf_status status =
        pxf_schedule_lower(&(pxf_request){given, &given->parameters, input, meaning, NULL}, true, &graph, error);
    const pxf_node *result = status == PXF_OK ? &graph.nodes[graph.node_count - 1] : NULL;
    if (result && !(result->shape.type == PXF_U32 && result->lineage.changes.meaning.classes))
        *pipeline = &pipelines->labelled;
    pxf_graph_release(&graph);
    return status;
}
