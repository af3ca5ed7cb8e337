/* An item's place in a wave on a GPU. */
#ifndef PXF_RUN_BATCH_SEAT_H
#define PXF_RUN_BATCH_SEAT_H

#include <stdatomic.h>

#include "backends/gpu/jpeg_decode/decoder.h"
#include "backends/gpu/ragged/wave.h"
#include "run/batch/batch.h"

typedef enum pxf_route {
    PXF_ROUTE_HOST,    /* an image, or a file for the reader */
    PXF_ROUTE_DECODER, /* a JPEG for the GPU's */
    PXF_ROUTE_LATER,   /* the decoders have no more room in this wave */
    PXF_ROUTE_ALONE    /* in no wave */
} pxf_route;

typedef struct pxf_seat {
    size_t item;
    pxf_admission admission; /* of an item that has not failed */
    pxf_route route;
    pxf_gpu_jpeg_file jpeg;
    void *file; /* the bytes of a JPEG that was given by its path */
    size_t file_room;
} pxf_seat;

enum {
    /* The host prepares one group of seats while the GPU decodes the others, each on a stream of its own. */
    PXF_DECODING_GROUPS = 4,
    /* Decoding takes half a millisecond however few the files are. */
    PXF_LEAST_GROUP_SEATS = 64,
    /* A smaller JPEG is decoded whole. Finding the area that is read would hold the GPU up for longer than it saves. */
    PXF_LEAST_NARROWED_PIXELS = 1 << 20,
    /* Of all the decoders together. They take no more than a quarter of what the device has free, either. */
    PXF_DECODING_MEBIBYTES = 2048
};

/* A run of seats, whose JPEGs are decoded together. */
typedef struct pxf_seat_group {
    pxf_batch *batch;
    int32_t first, count;
    int32_t jpeg_count;            /* they are listed from `first` on */
    pxf_gpu_jpeg_decoder *decoder; /* this and the next two are NULL until a JPEG needs them */
    void *stream, *decoded;
} pxf_seat_group;

struct pxf_batch_waves {
    pxf_wave *wave;
    bool decodes_jpegs;
    int32_t least_group_seats;
    int64_t least_narrowed_pixels, decoding_limit;
    _Atomic int64_t decoding_bytes; /* that this wave's JPEGs have asked for */
    const pxf_image *outputs;       /* of the present run */
    bool outputs_are_reachable;     /* the device has vouched for all of them at once */
    int32_t seat_count, group_count;
    pxf_seat seats[PXF_WAVE_SEATS];
    pxf_seat_group groups[PXF_DECODING_GROUPS];
    pxf_gpu_jpeg_file jpegs[PXF_WAVE_SEATS];
    int32_t jpeg_seats[PXF_WAVE_SEATS];
};

static inline bool pxf_seat_has_joined(const pxf_batch *batch, const pxf_seat *seat) {
    return !batch->items[seat->item].failed && seat->admission == PXF_JOINED;
}

/* Starts on the JPEGs that are routed to it, and gives their seats their images. Later work on `stream` waits for them.
 */
pxf_status pxf_group_start_decoding(pxf_seat_group *group, void *stream, pxf_error *error);
/* Waits for them, and defers those that the decoder has given up on to the reader. */
pxf_status pxf_group_finish_decoding(pxf_seat_group *group, pxf_error *error);
void pxf_group_release(pxf_seat_group *group);

void pxf_seat_choose_route(pxf_batch *batch, pxf_batch_worker *worker, int32_t seat);
/* Binds the seat's item, and adds it to the wave. Leaves a failure in the item. */
void pxf_seat_join(pxf_batch *batch, pxf_batch_worker *worker, int32_t seat);

#endif
