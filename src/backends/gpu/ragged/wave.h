/* A wave is the part of a ragged batch that is on a GPU at one time. Its members each have a schedule of their own, and
 * those whose launches have the same kernel share one launch of its ragged build (kernels/ragged.h).
 *
 * A wave takes three steps: begin, add each member, enqueue. All that the host sends goes in one upload, the table:
 * arguments, constants, descriptors and the samples of host images. */
#ifndef PXF_BACKENDS_GPU_RAGGED_WAVE_H
#define PXF_BACKENDS_GPU_RAGGED_WAVE_H

#include "backends/backend.h"

enum {
    PXF_WAVE_ENTRIES = 1024
};

typedef struct pxf_wave pxf_wave;

/* `device` is a CUDA or OpenCL one. */
pxf_status pxf_wave_create(pxf_device *device, pxf_wave **wave, pxf_error *error);
/* Waits for its work. Takes NULL. */
void pxf_wave_destroy(pxf_wave *wave);

/* Empties the entries. This waits only for the wave before the last, unless that last one found the table too small. */
pxf_status pxf_wave_begin(pxf_wave *wave, pxf_error *error);

typedef enum pxf_admission {
    PXF_JOINED,
    PXF_DEFERRED, /* a later wave will have room */
    PXF_REFUSED   /* no wave has: it must run alone */
} pxf_admission;

/* `images` are the schedule's given ones, and have been checked. On joining, an input or operand in host memory is
 * replaced by room in the table, for the caller to fill. The schedule is not needed afterwards. Threads may fill
 * different entries at once. */
pxf_status pxf_wave_add(pxf_wave *wave, int32_t entry, const pxf_schedule *schedule, pxf_image *images,
                        pxf_admission *admission, pxf_error *error);
/* Whether a member has been deferred for want of memory, so that others need not try. */
bool pxf_wave_is_full(const pxf_wave *wave);
void pxf_wave_remove(pxf_wave *wave, int32_t entry);

/* All waves go to one stream, unless that has been synchronised. This waits only if some output is in host memory. */
pxf_status pxf_wave_enqueue(pxf_wave *wave, void *stream, pxf_error *error);
/* Makes the later work of another stream wait for the last wave that was enqueued. */
pxf_status pxf_wave_precede(pxf_wave *wave, void *stream, pxf_error *error);
/* After pxf_wave_enqueue: copies the result of a member to its output in host memory. Threads may do so at once. */
void pxf_wave_deliver(const pxf_wave *wave, int32_t entry, const pxf_image *output);

#endif
