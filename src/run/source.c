#include "run/source.h"

#include <stdlib.h>

#include "core/error.h"
#include "core/memory.h"

static bool wants_srgb(const pxf_pipeline *pipeline) {
    for (const pxf_stage *stage = pipeline->stages; stage < pipeline->stages + pipeline->stage_count; stage++) {
        if (stage->op->asks.srgb)
            return true;
        for (const pxf_value *arg = stage->args; arg < stage->args + PXF_MAX_ARGS; arg++)
            for (int32_t k = 0; k < arg->operand_count; k++)
                if (arg->operands[k].pipeline && wants_srgb(arg->operands[k].pipeline))
                    return true;
    }
    return false;
}

/* Only the first stage reads the input, unless it may be skipped. */
static bool asks_reduction(const pxf_pipeline *pipeline) {
    return pipeline->stage_count && pipeline->stages->op->asks.reduction && !pipeline->stages->args[PXF_WHEN].given;
}

bool pxf_prepares_source(const pxf_pipeline *pipeline) {
    return asks_reduction(pipeline) || wants_srgb(pipeline);
}

/* A parameter that is missing or wrong is left for planning to report. */
static pxf_status reduce(pxf_reader *reader, const pxf_stage *stage, const pxf_parameters *parameters) {
    pxf_stage resolved = *stage;
    pxf_status status = PXF_OK;
    for (size_t i = 0; i < PXF_MAX_ARGS && status == PXF_OK; i++)
        if (resolved.args[i].has_parameters)
            status = pxf_value_resolve(pxf_op_arg(stage->op, i), parameters, &resolved.args[i], NULL);
    if (status == PXF_OK)
        pxf_reader_reduce(reader, stage->op->asks.reduction(resolved.args, &reader->info.shape));
    for (size_t i = 0; i < PXF_MAX_ARGS; i++)
        pxf_value_release_resolved(&stage->args[i], &resolved.args[i]);
    return status;
}

static pxf_status prepare_colours(pxf_reader *reader, const pxf_pipeline *pipeline, pxf_error *error) {
    return wants_srgb(pipeline) ? pxf_reader_blame(reader, pxf_reader_show_as_srgb(reader, error), error) : PXF_OK;
}

pxf_status pxf_prepare_source(pxf_reader *reader, const pxf_pipeline *pipeline, const pxf_parameters *parameters,
                              pxf_error *error) {
    if (asks_reduction(pipeline) && reduce(reader, pipeline->stages, parameters) == PXF_ERROR_MEMORY)
        return pxf_fail_memory(error, "a plan");
    return prepare_colours(reader, pipeline, error);
}

pxf_status pxf_reader_prepare(pxf_reader *reader, const pxf_pipeline *pipeline, bool may_reduce, pxf_error *error) {
    if (!reader || !pipeline)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_reader_prepare needs a reader and a pipeline");
    if (reader->next_row || reader->picture || reader->failed)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_reader_prepare must come before the page is read");
    return may_reduce ? pxf_prepare_source(reader, pipeline, &pipeline->parameters, error)
                      : prepare_colours(reader, pipeline, error);
}

/* An extent that passes an edge goes on at the opposite one. */
static void include_extent(pxf_extent *known, pxf_extent more, int64_t length) {
    if (more.first < 0 || more.end > length)
        more = (pxf_extent){0, length};
    if (pxf_extent_length(*known) <= 0)
        *known = more;
    else if (pxf_extent_length(more) > 0)
        *known = (pxf_extent){pxf_min(known->first, more.first), pxf_max(known->end, more.end)};
}

static void include_area(const pxf_schedule *schedule, pxf_area *needed, int32_t buffer, pxf_area more) {
    include_extent(&needed[buffer].x, more.x, schedule->buffers[buffer].shape.width);
    include_extent(&needed[buffer].y, more.y, schedule->buffers[buffer].shape.height);
}

static bool is_empty(pxf_area area) {
    return pxf_extent_length(area.x) <= 0 || pxf_extent_length(area.y) <= 0;
}

/* Finds what is needed of each buffer, from the result backwards. */
static void trace(const pxf_schedule *schedule, pxf_area *needed) {
    needed[PXF_OUTPUT_BUFFER] = pxf_whole_area(&schedule->buffers[PXF_OUTPUT_BUFFER].shape);
    for (int32_t i = schedule->pass_count - 1; i >= 0; i--) {
        const pxf_pass *pass = &schedule->passes[i];
        const pxf_dependence dependence = pxf_pass_needs(pass).dependence;
        const int32_t source = pxf_pass_source(pass);
        const pxf_area all = pxf_whole_area(&schedule->buffers[pass->target].shape);
        const pxf_area wanted = is_empty(needed[pass->target]) ? all : needed[pass->target];
        const bool is_local = dependence == PXF_ON_WINDOW || dependence == PXF_ON_OTHER_PLACES;
        include_area(schedule, needed, source,
                     is_local ? pxf_primitive_of(pass->kind)->regions(pass, wanted).read
                              : pxf_whole_area(&schedule->buffers[source].shape));
        if (pass->store.source_count > 1)
            include_area(schedule, needed, pass->store.sources[1], is_local ? wanted : all);
    }
}

pxf_status pxf_narrow_source(pxf_reader *reader, const pxf_schedule *schedule, pxf_error *error) {
    if (!pxf_reader_can_narrow(reader))
        return PXF_OK;
    pxf_area *needed = calloc((size_t)schedule->buffer_count, sizeof *needed);
    if (!needed)
        return pxf_reader_blame(reader, pxf_fail_memory(error, "a plan"), error);
    trace(schedule, needed);
    const pxf_area area = needed[PXF_INPUT_BUFFER];
    free(needed);
    if (!is_empty(area))
        pxf_reader_narrow(
            reader, &(pxf_region){area.x.first, area.y.first, pxf_extent_length(area.x), pxf_extent_length(area.y)});
    return PXF_OK;
}
