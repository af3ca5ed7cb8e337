/* An item's place in a wave on a GPU. */
#ifndef PXF_RUN_BATCH_ENTRY_H
#define PXF_RUN_BATCH_ENTRY_H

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

typedef struct pxf_wave_entry {
    size_t item;
    pxf_admission admission; /* of an item that has not failed */
    pxf_route route;
    pxf_gpu_jpeg_file jpeg;
    void *file; /* the bytes of a JPEG that was given by its path */
    size_t file_room;
} pxf_wave_entry;

enum {
    /* The host prepares one group of entries while the GPU decodes the others, each on a stream of its own. */
    PXF_DECODING_GROUPS = 4,
    /* Decoding takes half a millisecond however few the files are. */
    PXF_LEAST_GROUP_ENTRIES = 64,
    /* A smaller JPEG is decoded whole. Finding the area that is read would hold the GPU up for longer than it saves. */
    PXF_LEAST_NARROWED_PIXELS = 1 << 20,
    /* Of all the decoders together. They take no more than a quarter of what the device has free, either. */
    PXF_DECODING_MEBIBYTES = 2048
};

/* A run of entries, whose JPEGs are decoded together. */
typedef struct pxf_wave_entry_group {
    pxf_batch *batch;
    int32_t first, count;
    int32_t jpeg_count;            /* they are listed from `first` on */
    pxf_gpu_jpeg_decoder *decoder; /* this and the next two are NULL until a JPEG needs them */
    void *stream, *decoded;
} pxf_wave_entry_group;

struct pxf_batch_waves {
    pxf_wave *wave;
    bool decodes_jpegs;
    int32_t least_group_entries;
    int64_t least_narrowed_pixels, decoding_limit;
    _Atomic int64_t decoding_bytes; /* that this wave's JPEGs have asked for */
    const pxf_image *outputs;       /* of the present run */
    bool outputs_are_reachable;     /* the device has vouched for all of them at once */
    int32_t entry_count, group_count;
    pxf_wave_entry entries[PXF_WAVE_ENTRIES];
    pxf_wave_entry_group groups[PXF_DECODING_GROUPS];
    pxf_gpu_jpeg_file jpegs[PXF_WAVE_ENTRIES];
    int32_t jpeg_entries[PXF_WAVE_ENTRIES];
};

static inline bool pxf_wave_entry_has_joined(const pxf_batch *batch, const pxf_wave_entry *entry) {
    return !batch->items[entry->item].failed && entry->admission == PXF_JOINED;
}

/* Starts on the JPEGs that are routed to it, and gives their entries their images. Later work on `stream` waits for
 * them.
 */
pxf_status pxf_group_start_decoding(pxf_wave_entry_group *group, void *stream, pxf_error *error);
/* Waits for them, and defers those that the decoder has given up on to the reader. */
pxf_status pxf_group_finish_decoding(pxf_wave_entry_group *group, pxf_error *error);
void pxf_group_release(pxf_wave_entry_group *group);

void pxf_wave_entry_choose_route(pxf_batch *batch, pxf_batch_worker *worker, int32_t entry);
/* Binds the entry's item, and adds it to the wave. Leaves a failure in the item. */
void pxf_wave_entry_join(pxf_batch *batch, pxf_batch_worker *worker, int32_t entry);

#endif
