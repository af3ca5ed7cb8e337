#include "run/regions/piece.h"

#include <stdlib.h>

#include "core/clock.h"
#include "core/error.h"

enum {
    SIDE_BUFFER = PXF_FIRST_OPERAND_BUFFER
};

/* Keeps the state, with its memory. */
static void forget_pass(pxf_piece *piece) {
    if (piece->executable)
        piece->device->backend->release(piece->executable);
    free(piece->memory);
    *piece = (pxf_piece){.device = piece->device, .state = piece->state};
}

void pxf_piece_release(pxf_piece *piece) {
    forget_pass(piece);
    if (piece->state)
        piece->device->backend->destroy_state(piece->state);
    *piece = (pxf_piece){0};
}

static pxf_buffer buffer_of(const pxf_step_list *steps, int32_t buffer, pxf_area area, pxf_extent slices) {
    return (pxf_buffer){.shape = pxf_shape_of_part(steps->buffers[buffer].shape, area, slices), .slot = -1};
}

pxf_status pxf_piece_prepare(pxf_piece *piece, pxf_device *device, const pxf_step_list *steps, const pxf_step *step,
                             pxf_regions regions, pxf_error *error) {
    const pxf_z_regions all = {{0, step->pass.depth}, {0, step->pass.source_depth}};
    return pxf_piece_prepare_slab(piece, device, steps, step, regions, all, error);
}

pxf_status pxf_piece_prepare_slab(pxf_piece *piece, pxf_device *device, const pxf_step_list *steps,
                                  const pxf_step *step, pxf_regions regions, pxf_z_regions z, pxf_error *error) {
    const pxf_buffer source = buffer_of(steps, step->source, regions.read, z.read);
    if (piece->executable && pxf_pass_needs(&step->pass).dependence == PXF_ON_WINDOW &&
        pxf_shape_equal(&piece->buffers[PXF_INPUT_BUFFER].shape, &source.shape) &&
        piece->pass.depth == pxf_extent_length(z.written) &&
        piece->pass.first_written - piece->pass.first_read == z.written.first - z.read.first)
        return PXF_OK;
    forget_pass(piece);
    const bool has_side = step->side != PXF_NO_BUFFER;
    piece->device = device;
    piece->buffers[PXF_INPUT_BUFFER] = source;
    piece->buffers[PXF_OUTPUT_BUFFER] = buffer_of(steps, step->target, regions.written, z.written);
    piece->buffers[SIDE_BUFFER] = buffer_of(steps, has_side ? step->side : step->target, regions.written, z.written);
    piece->schedule = (pxf_schedule){.buffers = piece->buffers,
                                     .buffer_count = SIDE_BUFFER + has_side,
                                     .operand_count = has_side,
                                     .passes = &piece->pass,
                                     .pass_count = 1};
    pxf_pass *pass = &piece->pass;
    *pass = step->pass;
    pass->target = PXF_OUTPUT_BUFFER;
    pass->store.sources[1] = SIDE_BUFFER;
    (pass->kind == PXF_KIND_POINT ? &pass->store : &pass->load)->sources[0] = PXF_INPUT_BUFFER;
    pass->filtered = pxf_shape_of_area(pass->filtered, regions.written);
    pxf_pass_cut_z(pass, z);
    if (pass->report) {
        pxf_buffer report = {.shape = steps->buffers[pass->report].shape, .slot = piece->schedule.slot_count++};
        report.shape.batch = pxf_pass_needs(pass).spans_slices ? 1 : pass->depth;
        pass->report = piece->schedule.buffer_count++;
        piece->buffers[pass->report] = report;
    }
    PXF_TRY(pxf_primitive_of(pass->kind)->cut(pass, regions, &piece->memory, error));
    return device->backend->prepare(device, &piece->schedule, &piece->executable, error);
}

pxf_status pxf_piece_run(pxf_piece *piece, const pxf_image *source, const pxf_image *side, const pxf_image *target,
                         double phase_ms[PXF_PHASE_COUNT], pxf_error *error) {
    const pxf_backend *backend = piece->device->backend;
    if (!piece->state)
        PXF_TRY(backend->create_state(piece->device, &piece->state, error));
    if (!piece->is_attached)
        PXF_TRY(backend->attach(piece->state, piece->executable, error));
    piece->is_attached = true;
    const pxf_image images[] = {*source, *target, piece->schedule.operand_count ? *side : *source};
    const double start = pxf_now_ms();
    double own_ms[PXF_PHASE_COUNT] = {0};
    PXF_TRY(backend->run(piece->state, images, NULL, own_ms, error));
    PXF_TRY(backend->synchronize(piece->device, NULL, error));
    phase_ms[PXF_PHASE_STARTUP] += own_ms[PXF_PHASE_STARTUP];
    phase_ms[PXF_PHASE_COMPUTE] += pxf_now_ms() - start - own_ms[PXF_PHASE_STARTUP];
    return PXF_OK;
}
