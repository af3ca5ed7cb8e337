/* Which rows a sweep's strips involve, and how tall they can be. */
#include "core/error.h"
#include "run/strips/strip_objects.h"

enum {
    /* Taller strips are no faster once they take this much memory, and this many times that of a one-row strip. */
    ENOUGH_BYTES = 8 << 20,
    ENOUGH_MULTIPLE = 8,
    ENOUGH_MULTIPLE_OF_SLAB = 2 /* less, as slabs compute nothing twice */
};

static void include(pxf_extent *rows, pxf_extent more) {
    *rows =
        pxf_extent_length(*rows) ? (pxf_extent){pxf_min(rows->first, more.first), pxf_max(rows->end, more.end)} : more;
}

static void require_rows(pxf_sweeper *sweeper, int32_t buffer, pxf_extent needed, pxf_extent extent) {
    const int64_t height = pxf_all_rows(sweeper, buffer).end;
    include(&sweeper->buffers[buffer].rows.needed, (pxf_extent){pxf_max(needed.first, 0), pxf_min(needed.end, height)});
    include(&sweeper->buffers[buffer].rows.extent, extent);
}

/* Strips hold whole rows, and slabs whole slices, even where a crop reads less. */
static void find_parts(const pxf_sweeper *sweeper, const pxf_step *step, pxf_extent wanted, pxf_strip_step *state) {
    const pxf_pass *pass = &step->pass;
    const pxf_area target = pxf_whole_area(&pass->filtered);
    const pxf_area source = pxf_whole_area(&sweeper->plan.buffers[step->source].shape);
    if (pxf_joins_seams(sweeper, pass)) {
        state->written = state->read = pxf_whole_parts(sweeper, step, wanted);
        return;
    }
    if (sweeper->by_slices) {
        state->regions = (pxf_regions){target, source};
        state->z = pxf_pass_z_regions(pass, wanted);
    } else {
        state->regions = pxf_primitive_of(pass->kind)->regions(pass, (pxf_area){target.x, wanted});
        state->regions.read.x = source.x;
        state->z = (pxf_z_regions){{0, 1}, {0, 1}};
    }
    state->written = sweeper->by_slices ? state->z.written : state->regions.written.y;
    state->read = sweeper->by_slices ? state->z.read : state->regions.read.y;
}

/* Returns the rows that must still be computed. */
static pxf_extent reuse_rows(pxf_strip_buffer *buffer) {
    const pxf_extent needed = buffer->rows.needed, left = buffer->left.needed;
    if (needed.first < left.first || needed.first >= left.end)
        return needed;
    buffer->reused = (pxf_extent){needed.first, left.end};
    include(&buffer->rows.extent, buffer->reused);
    return (pxf_extent){left.end, pxf_max(left.end, needed.end)};
}

void pxf_sweep_advance(pxf_sweeper *sweeper) {
    for (int32_t i = 0; sweeper->by_slices && i < sweeper->plan.step_count; i++) {
        pxf_strip_buffer *target = &sweeper->buffers[sweeper->plan.steps[i].target];
        const pxf_extent right = {target->rows.needed.first,
                                  pxf_max(target->reused.end, sweeper->steps[i].written.end)};
        if (pxf_extent_length(target->rows.needed) && !target->is_kept)
            target->left = (pxf_strip_rows){right, target->rows.extent};
    }
}

static void forget_left(pxf_sweeper *sweeper) {
    for (int32_t i = 0; i < sweeper->plan.buffer_count; i++)
        sweeper->buffers[i].left = (pxf_strip_rows){0};
}

void pxf_sweep_trace(pxf_sweeper *sweeper, int32_t buffer, pxf_extent strip) {
    for (int32_t i = 0; i < sweeper->plan.buffer_count; i++)
        sweeper->buffers[i].rows = (pxf_strip_rows){0};
    require_rows(sweeper, buffer, strip, strip);
    for (int32_t i = sweeper->plan.step_count - 1; i >= 0; i--) {
        const pxf_step *step = &sweeper->plan.steps[i];
        pxf_strip_buffer *target = &sweeper->buffers[step->target];
        pxf_strip_step *state = &sweeper->steps[i];
        state->written = state->read = (pxf_extent){0};
        target->reused = (pxf_extent){0};
        if (!pxf_extent_length(target->rows.needed) || target->is_kept)
            continue;
        const pxf_extent missing = reuse_rows(target);
        if (!pxf_extent_length(missing))
            continue;
        find_parts(sweeper, step, missing, state);
        include(&target->rows.extent, state->written);
        require_rows(sweeper, step->source, state->read, state->read);
        if (step->side != PXF_NO_BUFFER)
            require_rows(sweeper, step->side, missing, state->written);
    }
}

static pxf_status add_scratch(pxf_sweeper *sweeper, int64_t *bytes, pxf_error *error) {
    for (int32_t i = 0; i < sweeper->plan.step_count; i++) {
        const pxf_step *step = &sweeper->plan.steps[i];
        const pxf_strip_step *state = &sweeper->steps[i];
        if (pxf_tallies_slices(&step->pass))
            *bytes += pxf_statistics_of(&step->pass)->bytes(&step->pass);
        if (!pxf_extent_length(state->written) || pxf_statistics_of(&step->pass))
            continue;
        if (pxf_joins_seams(sweeper, &step->pass)) {
            PXF_TRY(pxf_add_part_bytes(sweeper, step, bytes, error));
            continue;
        }
        pxf_piece piece = {0};
        const pxf_status status =
            pxf_piece_prepare_slab(&piece, sweeper->device, &sweeper->plan, step, state->regions, state->z, error);
        *bytes += status == PXF_OK ? pxf_piece_scratch_bytes(&piece) : 0;
        pxf_piece_release(&piece);
        PXF_TRY(status);
    }
    return PXF_OK;
}

pxf_status pxf_sweep_measure(pxf_sweeper *sweeper, const pxf_sweep *sweep, int64_t *bytes, pxf_error *error) {
    for (int32_t i = 0; i < sweeper->plan.buffer_count; i++)
        sweeper->buffers[i].capacity = 0;
    forget_left(sweeper);
    *bytes = 0;
    pxf_extent fullest = {0};
    int64_t most_rows = 0;
    for (pxf_extent strip = {.end = sweep->rows.first}; strip.end < sweep->rows.end;) {
        strip = (pxf_extent){strip.end, pxf_min(strip.end + sweep->strip_rows, sweep->rows.end)};
        pxf_sweep_trace(sweeper, sweep->buffer, strip);
        int64_t all_rows = 0;
        for (int32_t i = 0; i < sweeper->plan.buffer_count; i++) {
            pxf_strip_buffer *buffer = &sweeper->buffers[i];
            const int64_t rows = pxf_extent_length(buffer->rows.extent), more = pxf_max(rows - buffer->capacity, 0);
            buffer->capacity += more;
            *bytes += more * pxf_buffer_row_bytes(sweeper, i);
            all_rows += rows;
        }
        if (all_rows > most_rows) {
            most_rows = all_rows;
            fullest = strip;
        }
        pxf_sweep_advance(sweeper);
    }
    forget_left(sweeper);
    pxf_sweep_trace(sweeper, sweep->buffer, fullest);
    return add_scratch(sweeper, bytes, error);
}

pxf_status pxf_sweep_fit(pxf_sweeper *sweeper, pxf_sweep *sweep, int64_t limit_bytes, int64_t *bytes,
                         pxf_error *error) {
    sweep->strip_rows = 1;
    PXF_TRY(pxf_sweep_measure(sweeper, sweep, bytes, error));
    const int64_t multiple = sweeper->by_slices ? ENOUGH_MULTIPLE_OF_SLAB : ENOUGH_MULTIPLE;
    const int64_t wanted = pxf_min(limit_bytes, pxf_max(ENOUGH_BYTES, multiple * *bytes));
    for (pxf_sweep taller = *sweep; taller.strip_rows < pxf_extent_length(sweep->rows); *sweep = taller) {
        int64_t taller_bytes;
        taller.strip_rows *= 2;
        PXF_TRY(pxf_sweep_measure(sweeper, &taller, &taller_bytes, error));
        if (taller_bytes > wanted)
            break;
        *bytes = taller_bytes;
    }
    return PXF_OK;
}
