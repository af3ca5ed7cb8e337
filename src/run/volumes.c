/* Whether a pipeline takes a stack as volumes, and how deep their results are. Its schedules are asked. */
#include "io/stack/volumes.h"

#include "core/error.h"
#include "plan/schedule.h"

typedef struct outlook {
    bool spans_slices;
    int64_t result_depth;
} outlook;

/* The schedule is only looked at, so it needs no copies of the pipeline's images. */
static pxf_status look_ahead(const pxf_pipeline *pipeline, const pxf_shape *input, const pxf_meaning *meaning,
                             outlook *found, pxf_error *error) {
    const pxf_request request = {pipeline, &pipeline->parameters, input, meaning, NULL};
    pxf_graph graph;
    pxf_schedule *schedule = NULL;
    pxf_status status = pxf_schedule_lower(&request, true, &graph, error);
    if (status == PXF_OK)
        status = pxf_schedule_compile(&graph, true, &schedule, error);
    *found = (outlook){.result_depth = schedule ? schedule->meaning->depth : 0};
    for (int32_t i = 0; schedule && i < schedule->pass_count; i++)
        found->spans_slices |= pxf_pass_needs(&schedule->passes[i]).spans_slices;
    pxf_schedule_destroy(schedule);
    pxf_graph_release(&graph);
    return status;
}

/* A size of three parts needs a volume even where it reaches no other slice. */
static pxf_status look_at_volume(pxf_volumes *volumes, int64_t index, const pxf_pipeline *pipeline, outlook *found,
                                 pxf_error *error) {
    pxf_reader *reader = volumes->reader;
    const pxf_volume *volume;
    PXF_TRY(pxf_volumes_start(volumes, index, &volume, error));
    PXF_TRY(pxf_reader_blame(reader, look_ahead(pipeline, &volume->shape, volume->meaning, found, error), error));
    if (found->spans_slices)
        return PXF_OK;
    outlook flat;
    const pxf_status status = look_ahead(pipeline, &reader->info.shape, reader->info.meaning, &flat, error);
    found->spans_slices = status != PXF_OK;
    return status == PXF_ERROR_PIPELINE ? PXF_OK : pxf_reader_blame(reader, status, error);
}

static pxf_status fit_to_pipeline(pxf_volumes *volumes, const pxf_pipeline *pipeline, pxf_error *error) {
    bool spans_slices = false;
    outlook found = {0};
    for (int64_t i = 0; pipeline->stage_count && i < volumes->count; i++) {
        pxf_page_group *group = &volumes->groups[i];
        if (!group->depth)
            continue;
        if (!i || group->grid != group[-1].grid || group->depth != group[-1].depth)
            PXF_TRY(look_at_volume(volumes, i, pipeline, &found, error));
        group->result_depth = found.result_depth;
        spans_slices |= found.spans_slices;
    }
    if (spans_slices)
        return pxf_reader_prepare(volumes->reader, pipeline, false, error);
    pxf_volumes_flatten(volumes);
    return PXF_OK;
}

pxf_status pxf_volumes_create(pxf_reader *reader, const pxf_pipeline *pipeline, pxf_volumes **volumes,
                              pxf_error *error) {
    if (volumes)
        *volumes = NULL;
    if (!reader || !volumes)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_volumes_create needs a reader and a place for the volumes");
    pxf_volumes *made;
    pxf_status status = pxf_volumes_find(reader, &made, error);
    if (status == PXF_OK && made->groups && pipeline)
        status = fit_to_pipeline(made, pipeline, error);
    if (status == PXF_OK)
        *volumes = made;
    else
        pxf_volumes_destroy(made);
    return status;
}
