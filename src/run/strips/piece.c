#include "run/strips/piece.h"

#include <stdlib.h>

#include "core/clock.h"
#include "core/error.h"

enum {
    SIDE_BUFFER = PXF_FIRST_SCRATCH_BUFFER
};

void pxf_piece_release(pxf_piece *piece) {
    if (piece->state)
        piece->device->backend->destroy_state(piece->state);
    if (piece->executable)
        piece->device->backend->release(piece->executable);
    free(piece->reaches);
    *piece = (pxf_piece){0};
}

static pxf_buffer buffer_of(const pxf_steps *steps, int32_t buffer, pxf_rows rows) {
    pxf_buffer cut = {.shape = steps->buffers[buffer].shape, .slot = -1};
    cut.shape.height = pxf_row_count(rows);
    return cut;
}

static pxf_status cut_resample(pxf_piece *piece, pxf_step_rows rows, pxf_error *error) {
    pxf_resample_axis *column = &piece->pass.resample.column;
    column->positions = (int32_t)pxf_row_count(rows.written);
    piece->reaches = calloc((size_t)column->positions, sizeof *piece->reaches);
    if (!piece->reaches)
        return pxf_fail_memory(error, "a plan");
    for (int32_t i = 0; i < column->positions; i++) {
        piece->reaches[i] = column->reaches[rows.written.first + i];
        piece->reaches[i].first -= (int32_t)rows.read.first;
    }
    column->reaches = piece->reaches;
    column->weights = (void *)pxf_resample_weights(column, rows.written.first);
    return PXF_OK;
}

static pxf_status cut_pass(pxf_piece *piece, pxf_step_rows rows, pxf_error *error) {
    pxf_pass *pass = &piece->pass;
    pass->target = PXF_OUTPUT_BUFFER;
    pass->store.sources[1] = SIDE_BUFFER;
    (pass->kind == PXF_PASS_POINT ? &pass->store : &pass->load)->sources[0] = PXF_INPUT_BUFFER;
    if (pass->kind == PXF_PASS_POINT || pass->kind == PXF_PASS_FOURIER)
        return PXF_OK;
    pass->window.shape.height = pxf_row_count(rows.read);
    pass->filtered.height = pxf_row_count(rows.written);
    if (pass->kind == PXF_PASS_REMAP) {
        pass->remap.y.origin -= rows.read.first;
        pass->remap.y.start += pass->remap.y.step * rows.written.first;
    }
    return pass->kind == PXF_PASS_RESAMPLE ? cut_resample(piece, rows, error) : PXF_OK;
}

pxf_status pxf_piece_prepare(pxf_piece *piece, pxf_device *device, const pxf_steps *steps, const pxf_step *step,
                             pxf_step_rows rows, pxf_error *error) {
    const bool moves = step->pass.kind == PXF_PASS_RESAMPLE || step->pass.kind == PXF_PASS_REMAP;
    if (piece->executable && !moves && piece->buffers[PXF_INPUT_BUFFER].shape.height == pxf_row_count(rows.read))
        return PXF_OK;
    pxf_piece_release(piece);
    *piece = (pxf_piece){
        .device = device,
        .pass = step->pass,
        .buffers = {buffer_of(steps, step->source, rows.read), buffer_of(steps, step->target, rows.written)},
        .schedule = {.buffers = piece->buffers, .buffer_count = SIDE_BUFFER, .passes = &piece->pass, .pass_count = 1}};
    if (step->side != PXF_NO_BUFFER)
        piece->buffers[piece->schedule.buffer_count++] = buffer_of(steps, step->side, rows.written);
    PXF_TRY(cut_pass(piece, rows, error));
    return device->backend->prepare(device, &piece->schedule, &piece->executable, error);
}

pxf_status pxf_piece_run(pxf_piece *piece, const pxf_image *source, const pxf_image *side, const pxf_image *target,
                         double phase_ms[PXF_PHASE_COUNT], pxf_error *error) {
    const pxf_backend *backend = piece->device->backend;
    if (!piece->state)
        PXF_TRY(backend->create_state(piece->executable, &piece->state, error));
    if (piece->schedule.buffer_count > SIDE_BUFFER)
        backend->lend(piece->state, SIDE_BUFFER, side);
    const double start = pxf_now_ms();
    double own_ms[PXF_PHASE_COUNT] = {0};
    PXF_TRY(backend->run(piece->state, source, target, NULL, own_ms, error));
    PXF_TRY(backend->synchronize(piece->device, NULL, error));
    phase_ms[PXF_PHASE_STARTUP] += own_ms[PXF_PHASE_STARTUP];
    phase_ms[PXF_PHASE_COMPUTE] += pxf_now_ms() - start - own_ms[PXF_PHASE_STARTUP];
    return PXF_OK;
}
