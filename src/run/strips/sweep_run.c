/* Making a sweep's strips. */
#include <stdlib.h>
#include <string.h>

#include "core/clock.h"
#include "core/error.h"
#include "core/interrupt.h"
#include "run/strips/strip_objects.h"

static bool is_cpu(const pxf_sweeper *sweeper) {
    return sweeper->device->record.info.memory == PXF_MEMORY_HOST;
}

pxf_status pxf_sweeper_allocate(const pxf_sweeper *sweeper, int32_t buffer, int64_t rows, pxf_image *image,
                                pxf_error *error) {
    const pxf_shape shape = pxf_shape_of_rows(sweeper, sweeper->plan.buffers[buffer].shape, rows);
    *image = pxf_image_wrap(&shape, NULL);
    image->memory = sweeper->device->record.info.memory;
    return sweeper->device->backend->allocate(sweeper->device, pxf_shape_bytes(&shape), &image->data, error);
}

void pxf_sweeper_free(const pxf_sweeper *sweeper, pxf_image *image) {
    if (image->data)
        sweeper->device->backend->deallocate(sweeper->device, image->data);
    *image = (pxf_image){0};
}

static pxf_status copy(const pxf_sweeper *sweeper, pxf_image from, pxf_image to, pxf_error *error) {
    if (from.data == to.data)
        return PXF_OK;
    const double start = pxf_now_ms();
    PXF_TRY(sweeper->device->backend->copy(sweeper->device, &from, &to, error));
    const pxf_phase across = from.memory == PXF_MEMORY_HOST ? PXF_PHASE_UPLOAD : PXF_PHASE_DOWNLOAD;
    sweeper->phase_ms[from.memory == to.memory ? PXF_PHASE_COMPUTE : across] += pxf_now_ms() - start;
    return PXF_OK;
}

static pxf_image device_rows(const pxf_sweeper *sweeper, const pxf_strip_buffer *buffer, pxf_extent rows) {
    return pxf_image_rows(sweeper, buffer->on_device, buffer->rows.extent.first, rows);
}

static pxf_status host_rows(const pxf_sweeper *sweeper, pxf_strip_buffer *buffer, pxf_extent rows, pxf_image *image,
                            pxf_error *error) {
    if (!buffer->on_host.data) {
        void *memory = buffer->on_device.data;
        if (!is_cpu(sweeper))
            PXF_TRY(pxf_alloc_pixels(pxf_shape_bytes(&buffer->on_device.shape), "a strip", &memory, error));
        buffer->on_host = pxf_image_wrap(&buffer->on_device.shape, memory);
    }
    *image = pxf_image_rows(sweeper, buffer->on_host, buffer->rows.extent.first, rows);
    return PXF_OK;
}

static pxf_status download(const pxf_sweeper *sweeper, pxf_strip_buffer *buffer, pxf_extent rows, pxf_image *image,
                           pxf_error *error) {
    PXF_TRY(host_rows(sweeper, buffer, rows, image, error));
    return copy(sweeper, device_rows(sweeper, buffer, rows), *image, error);
}

/* Reads the input's rows up to `end` and drops them. `scratch` is overwritten. */
static pxf_status skip_rows(pxf_sweeper *sweeper, int64_t end, const pxf_image *scratch, pxf_error *error) {
    while (sweeper->next_row < end) {
        const int64_t count = pxf_min(end - sweeper->next_row, pxf_row_count(sweeper, &scratch->shape));
        const pxf_image rows = pxf_image_rows(sweeper, *scratch, 0, (pxf_extent){0, count});
        PXF_TRY(sweeper->ends->read(sweeper->ends->context, &rows, error));
        sweeper->next_row += count;
    }
    sweeper->has_read_all |= sweeper->next_row == pxf_all_rows(sweeper, PXF_INPUT_BUFFER).end;
    return PXF_OK;
}

/* The rows that the last strip had too are moved, not read again. */
static pxf_status read_input(pxf_sweeper *sweeper, pxf_error *error) {
    pxf_strip_buffer *input = &sweeper->buffers[PXF_INPUT_BUFFER];
    const pxf_strip_rows previous = sweeper->previous_input;
    const pxf_extent needed = input->rows.needed;
    pxf_image wanted;
    PXF_TRY(host_rows(sweeper, input, needed, &wanted, error));
    pxf_extent reused = {needed.first, needed.first};
    if (needed.first >= previous.needed.first && needed.first < previous.needed.end) {
        reused.end = pxf_min(needed.end, previous.needed.end);
        const pxf_image old = pxf_image_rows(sweeper, input->on_host, previous.extent.first, reused);
        memmove(pxf_image_row(&wanted, 0, 0), pxf_image_row(&old, 0, 0), pxf_shape_bytes(&old.shape));
    }
    if (reused.end < needed.end) {
        if (reused.end < sweeper->next_row) {
            PXF_TRY(sweeper->ends->restart(sweeper->ends->context, error));
            sweeper->next_row = 0;
        }
        const pxf_image missing = pxf_image_rows(sweeper, wanted, needed.first, (pxf_extent){reused.end, needed.end});
        PXF_TRY(skip_rows(sweeper, reused.end, &missing, error));
        PXF_TRY(skip_rows(sweeper, needed.end, &missing, error));
    }
    sweeper->previous_input = input->rows;
    return copy(sweeper, wanted, device_rows(sweeper, input, needed), error);
}

/* Fills the rows of a buffer that no step computes in this sweep: the input, a constant, or one that is kept. */
static pxf_status fill_rows(pxf_sweeper *sweeper, int32_t index, pxf_error *error) {
    pxf_strip_buffer *buffer = &sweeper->buffers[index];
    const pxf_buffer *planned = &sweeper->plan.buffers[index];
    if (!pxf_extent_length(buffer->rows.needed))
        return PXF_OK;
    if (!buffer->is_kept && !planned->contents)
        return index == PXF_INPUT_BUFFER ? read_input(sweeper, error) : PXF_OK;
    pxf_image whole = buffer->is_kept ? buffer->kept : pxf_buffer_layout(planned);
    if (!buffer->is_kept)
        whole.data = (void *)planned->contents;
    const pxf_extent needed = buffer->rows.needed;
    if (!sweeper->by_slices || whole.stride_batch)
        return copy(sweeper, pxf_image_rows(sweeper, whole, 0, needed), device_rows(sweeper, buffer, needed), error);
    /* One constant image stands for every slice, so its memory is filled once for the whole sweep. */
    for (pxf_extent *filled = &buffer->left.needed; filled->end < buffer->capacity; filled->end++) {
        const pxf_extent slice = {filled->end, filled->end + 1};
        PXF_TRY(copy(sweeper, pxf_image_rows(sweeper, whole, 0, slice),
                     pxf_image_rows(sweeper, buffer->on_device, 0, slice), error));
    }
    return PXF_OK;
}

/* Fills `rows`, which lie beyond one end of the image, from the saved rows of its other end, which start at `top`. */
static pxf_status wrap_rows(const pxf_sweeper *sweeper, int32_t source, pxf_extent rows, const pxf_image *other_end,
                            int64_t top, pxf_error *error) {
    const int64_t height = pxf_all_rows(sweeper, source).end;
    for (int64_t y = rows.first, count = 0; y < rows.end; y += count) {
        const int64_t from = pxf_index_wrap(y, height);
        count = pxf_min(rows.end - y, height - from);
        PXF_TRY(copy(sweeper, pxf_image_rows(sweeper, *other_end, top, (pxf_extent){from, from + count}),
                     device_rows(sweeper, &sweeper->buffers[source], (pxf_extent){y, y + count}), error));
    }
    return PXF_OK;
}

/* Gives the place of what a step reports of this slice, or of the whole if it spans slices. */
static pxf_status find_report(const pxf_pass *pass, pxf_strip_step *state, int64_t slice, float **report,
                              pxf_error *error) {
    const pxf_needs needs = pxf_pass_needs(pass);
    if (!state->slice_reports)
        state->slice_reports = calloc((size_t)(pass->depth * needs.reported_numbers) + 1, sizeof(float));
    if (!state->slice_reports)
        return pxf_fail_memory(error, "the reported values");
    *report = state->slice_reports + (needs.spans_slices ? 0 : slice) * needs.reported_numbers;
    return PXF_OK;
}

pxf_status pxf_keep_report(const pxf_pass *pass, pxf_strip_step *state, const pxf_piece *piece, pxf_error *error) {
    float *report;
    if (!pass->report)
        return PXF_OK;
    PXF_TRY(find_report(pass, state, piece->pass.first_written, &report, error));
    return piece->device->backend->read_report(piece->state, piece->pass.report, report, error);
}

static pxf_status map_slices(const pxf_sweeper *sweeper, const pxf_pass *pass, pxf_strip_step *state, pxf_image from,
                             pxf_image to, pxf_error *error) {
    const pxf_statistics *statistics = pxf_statistics_of(pass);
    const int64_t first = state->written.first;
    for (pxf_extent slice = {first, first + 1}; slice.first < state->written.end; slice.first = slice.end++) {
        const pxf_image part = pxf_image_rows(sweeper, from, first, slice);
        const pxf_image result = pxf_image_rows(sweeper, to, first, slice);
        free(state->statistics);
        state->statistics = NULL;
        PXF_TRY(statistics->create(pass, &state->statistics, error));
        for (int32_t sweep = 0; sweep < statistics->sweeps(pass); sweep++)
            statistics->gather(state->statistics, sweep, &part);
        statistics->decide(state->statistics);
        statistics->map(state->statistics, &part, &result);
        float *report;
        PXF_TRY(find_report(pass, state, slice.first, &report, error));
        if (pass->report)
            statistics->report(state->statistics, report);
    }
    return PXF_OK;
}

static pxf_status map_on_host(pxf_sweeper *sweeper, const pxf_step *step, pxf_strip_step *state, pxf_error *error) {
    pxf_strip_buffer *target = &sweeper->buffers[step->target];
    pxf_image from, to;
    PXF_TRY(download(sweeper, &sweeper->buffers[step->source], state->read, &from, error));
    PXF_TRY(host_rows(sweeper, target, state->written, &to, error));
    const double start = pxf_now_ms();
    if (pxf_joins_seams(sweeper, &step->pass))
        PXF_TRY(pxf_map_parts(sweeper, step, &state->objects, state->written, from, to, error));
    else if (pxf_tallies_slices(&step->pass))
        PXF_TRY(map_slices(sweeper, &step->pass, state, from, to, error));
    else
        pxf_statistics_of(&step->pass)->map(state->statistics, &from, &to);
    sweeper->phase_ms[PXF_PHASE_COMPUTE] += pxf_now_ms() - start;
    return copy(sweeper, to, device_rows(sweeper, target, state->written), error);
}

/* Moves the slices that are taken over to their new places, one by one, since the two runs may overlap. */
static pxf_status move_reused(const pxf_sweeper *sweeper, const pxf_strip_buffer *buffer, pxf_error *error) {
    const int64_t shift = buffer->rows.extent.first - buffer->left.extent.first;
    const double start = pxf_now_ms();
    for (int64_t i = 0; shift && i < pxf_extent_length(buffer->reused); i++) {
        const int64_t z = shift > 0 ? buffer->reused.first + i : buffer->reused.end - 1 - i;
        const pxf_extent slice = {z, z + 1};
        const pxf_image from = pxf_image_rows(sweeper, buffer->on_device, buffer->left.extent.first, slice);
        const pxf_image to = device_rows(sweeper, buffer, slice);
        PXF_TRY(sweeper->device->backend->copy(sweeper->device, &from, &to, error));
    }
    sweeper->phase_ms[PXF_PHASE_COMPUTE] += pxf_now_ms() - start;
    return PXF_OK;
}

static pxf_status run_step(pxf_sweeper *sweeper, const pxf_step *step, pxf_strip_step *state, pxf_error *error) {
    if (!pxf_extent_length(state->written))
        return PXF_OK;
    if (pxf_statistics_of(&step->pass) || pxf_joins_seams(sweeper, &step->pass))
        return map_on_host(sweeper, step, state, error);
    const int64_t height = pxf_all_rows(sweeper, step->source).end;
    PXF_TRY(wrap_rows(sweeper, step->source, (pxf_extent){state->read.first, 0}, &state->bottom,
                      height - pxf_row_count(sweeper, &state->bottom.shape), error));
    PXF_TRY(wrap_rows(sweeper, step->source, (pxf_extent){height, state->read.end}, &state->top, 0, error));
    const pxf_image source = device_rows(sweeper, &sweeper->buffers[step->source], state->read);
    const pxf_image target = device_rows(sweeper, &sweeper->buffers[step->target], state->written);
    const pxf_image side =
        step->side == PXF_NO_BUFFER ? source : device_rows(sweeper, &sweeper->buffers[step->side], state->written);
    PXF_TRY(
        pxf_piece_prepare_slab(&state->piece, sweeper->device, &sweeper->plan, step, state->regions, state->z, error));
    PXF_TRY(pxf_piece_run(&state->piece, &source, &side, &target, sweeper->phase_ms, error));
    return pxf_keep_report(&step->pass, state, &state->piece, error);
}

/* With the last strip of the result the file is complete, so the rest of the input is read before that. */
static pxf_status read_to_end(pxf_sweeper *sweeper, pxf_error *error) {
    if (sweeper->has_read_all)
        return PXF_OK;
    const pxf_shape row = pxf_shape_of_rows(sweeper, sweeper->plan.buffers[PXF_INPUT_BUFFER].shape, 1);
    void *memory;
    PXF_TRY(pxf_alloc_pixels(pxf_shape_bytes(&row), "a row", &memory, error));
    const pxf_image scratch = pxf_image_wrap(&row, memory);
    const pxf_status status = skip_rows(sweeper, pxf_all_rows(sweeper, PXF_INPUT_BUFFER).end, &scratch, error);
    free(memory);
    return status;
}

static pxf_status make_strip(pxf_sweeper *sweeper, int32_t buffer, pxf_extent strip, const pxf_strip_sink *sink,
                             pxf_error *error) {
    pxf_sweep_trace(sweeper, buffer, strip);
    for (int32_t i = 0; i < sweeper->plan.buffer_count; i++) {
        if (pxf_extent_length(sweeper->buffers[i].reused))
            PXF_TRY(move_reused(sweeper, &sweeper->buffers[i], error));
        PXF_TRY(fill_rows(sweeper, i, error));
    }
    for (int32_t i = 0; i < sweeper->plan.step_count; i++)
        PXF_TRY(run_step(sweeper, &sweeper->plan.steps[i], &sweeper->steps[i], error));
    pxf_sweep_advance(sweeper);
    pxf_image made = device_rows(sweeper, &sweeper->buffers[buffer], strip);
    if (sink->wants_host)
        PXF_TRY(download(sweeper, &sweeper->buffers[buffer], strip, &made, error));
    if (buffer == PXF_OUTPUT_BUFFER && strip.end == pxf_all_rows(sweeper, buffer).end)
        PXF_TRY(read_to_end(sweeper, error));
    PXF_TRY(pxf_check_interrupt(error));
    return sink->consume(sink->context, strip, &made, error);
}

static pxf_status make_strips(pxf_sweeper *sweeper, const pxf_sweep *sweep, const pxf_strip_sink *sink,
                              pxf_error *error) {
    int64_t bytes;
    PXF_TRY(pxf_sweep_measure(sweeper, sweep, &bytes, error));
    for (int32_t i = 0; i < sweeper->plan.buffer_count; i++)
        if (sweeper->buffers[i].capacity)
            PXF_TRY(
                pxf_sweeper_allocate(sweeper, i, sweeper->buffers[i].capacity, &sweeper->buffers[i].on_device, error));
    for (int64_t y = sweep->rows.first; y < sweep->rows.end; y += sweep->strip_rows)
        PXF_TRY(make_strip(sweeper, sweep->buffer, (pxf_extent){y, pxf_min(y + sweep->strip_rows, sweep->rows.end)},
                           sink, error));
    return sweeper->device->backend->synchronize(sweeper->device, NULL, error);
}

pxf_status pxf_sweep_run(pxf_sweeper *sweeper, const pxf_sweep *sweep, const pxf_strip_sink *sink, pxf_error *error) {
    const pxf_status status = make_strips(sweeper, sweep, sink, error);
    for (int32_t i = 0; i < sweeper->plan.step_count; i++) {
        pxf_piece_release(&sweeper->steps[i].piece);
        pxf_labeller_release(&sweeper->steps[i].objects.labeller);
    }
    for (int32_t i = 0; i < sweeper->plan.buffer_count; i++) {
        pxf_strip_buffer *buffer = &sweeper->buffers[i];
        if (!is_cpu(sweeper))
            free(buffer->on_host.data);
        buffer->on_host = (pxf_image){0};
        pxf_sweeper_free(sweeper, &buffer->on_device);
    }
    sweeper->previous_input = (pxf_strip_rows){0};
    return status;
}
