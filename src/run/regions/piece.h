/* A piece is a step on one region, as a schedule of its own on a device. */
#ifndef PXF_RUN_REGIONS_PIECE_H
#define PXF_RUN_REGIONS_PIECE_H

#include "backends/backend.h"
#include "run/regions/steps.h"

/* Start from {0}. It must not move while it is prepared. */
typedef struct pxf_piece {
    pxf_device *device;
    pxf_pass pass;
    pxf_buffer buffers[PXF_FIRST_OPERAND_BUFFER + 2]; /* with a side image and a report */
    pxf_schedule schedule;
    void *memory; /* that the cut pass refers to */
    void *executable, *state;
    bool is_attached; /* the state, to that executable */
} pxf_piece;

/* Reuses the prepared pass if it suits these regions too. Release the piece even if this fails. */
pxf_status pxf_piece_prepare(pxf_piece *piece, pxf_device *device, const pxf_step_list *steps, const pxf_step *step,
                             pxf_regions regions, pxf_error *error);
/* The same for some slices of a volume, and not all. */
pxf_status pxf_piece_prepare_slab(pxf_piece *piece, pxf_device *device, const pxf_step_list *steps,
                                  const pxf_step *step, pxf_regions regions, pxf_z_regions z, pxf_error *error);
/* The images are those regions, in host memory or the device's. `side` is ignored if the step has none. Done on return.
 */
pxf_status pxf_piece_run(pxf_piece *piece, const pxf_image *source, const pxf_image *side, const pxf_image *target,
                         double phase_ms[PXF_PHASE_COUNT], pxf_error *error);
void pxf_piece_release(pxf_piece *piece);

static inline int64_t pxf_piece_scratch_bytes(const pxf_piece *piece) {
    return piece->device->backend->scratch_bytes(piece->executable);
}

#endif
