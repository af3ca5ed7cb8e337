/* An item's place in a wave on a GPU. */
#ifndef PXF_RUN_BATCH_SEAT_H
#define PXF_RUN_BATCH_SEAT_H

#include "backends/gpu/jpeg_decode/decoder.h"
#include "backends/gpu/ragged/wave.h"
#include "run/batch/batch.h"

typedef struct pxf_seat {
    size_t item;
    pxf_admission admission; /* of an item that has not failed */
    bool is_jpeg;            /* that the GPU decodes */
    pxf_gpu_jpeg_file jpeg;
    void *file; /* the bytes of such a one that was given by its path */
    size_t file_room;
} pxf_seat;

struct pxf_batch_waves {
    pxf_wave *wave;
    pxf_gpu_jpeg_decoder *decoder; /* NULL until a JPEG needs it */
    const pxf_image *outputs;      /* of the present run */
    bool outputs_are_reachable;    /* the device has vouched for all of them at once */
    int32_t seat_count, jpeg_count;
    pxf_seat seats[PXF_WAVE_SEATS];
    pxf_gpu_jpeg_file jpegs[PXF_WAVE_SEATS]; /* of the seats that have joined with one */
    int32_t jpeg_seats[PXF_WAVE_SEATS];
};

/* Binds the seat's item, and adds it to the wave. Leaves a failure in the item. */
void pxf_seat_join(pxf_batch *batch, pxf_batch_worker *worker, int32_t seat);

#endif
