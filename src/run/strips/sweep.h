/* A sweep makes some rows of one buffer, a strip at a time, from the input and from what earlier sweeps have left.
 * In a volume the "rows" are whole slices, and a strip is a slab. */
#ifndef PXF_RUN_STRIPS_SWEEP_H
#define PXF_RUN_STRIPS_SWEEP_H

#include "backends/cpu/statistics.h"
#include "run/objects/seams.h"
#include "run/regions/piece.h"
#include "run/strips/strips.h"

/* The rows of a buffer that the present strip involves. */
typedef struct pxf_strip_rows {
    pxf_extent needed; /* those whose values must be right, all inside the image */
    pxf_extent extent; /* those that need memory, with the margins that windows write or wrap */
} pxf_strip_rows;

typedef struct pxf_strip_buffer {
    pxf_strip_rows rows;
    /* Slabs are thin beside their margins, so what one has computed is kept for the next: the slices that earlier ones
     * have left right, with the extent that they lie in, and those of them that this one takes over. */
    pxf_strip_rows left;
    pxf_extent reused;
    int64_t capacity;             /* in rows, during a sweep */
    pxf_image on_device, on_host; /* memory for those rows; on the CPU both are the same */
    bool is_kept;
    pxf_image kept; /* all of it, on the device */
} pxf_strip_buffer;

/* Of a step that joins seams. Start from {0}. */
typedef struct pxf_strip_objects {
    pxf_labeller labeller;
    pxf_seams seams;
    int64_t *first_groups; /* of each part, and the end of the last one's */
    uint32_t counts[PXF_MAX_CHANNELS];
} pxf_strip_objects;

typedef struct pxf_strip_step {
    pxf_extent written, read; /* its rows in the present strip; empty if it does not run */
    pxf_regions regions;      /* and the parts that those are, with all columns */
    pxf_z_regions z;
    pxf_piece piece;
    void *statistics;     /* the state of its pxf_statistics, if it has any */
    float *slice_reports; /* what its pieces, or its statistics of each slice, have reported */
    pxf_strip_objects objects;
    pxf_image top, bottom; /* the first and last rows of a source that wraps, on the device */
} pxf_strip_step;

/* What all sweeps share. */
typedef struct pxf_sweeper {
    pxf_device *device;
    pxf_step_list plan;
    bool by_slices;
    int64_t part_rows; /* that a step which joins seams labels at a time */
    pxf_strip_buffer *buffers;
    pxf_strip_step *steps;
    const pxf_strips_ends *ends;
    double *phase_ms;
    int64_t next_row;              /* of the input */
    pxf_strip_rows previous_input; /* the rows that the last strip left in the input's host memory */
    bool has_read_all;
} pxf_sweeper;

typedef struct pxf_sweep {
    int32_t buffer;
    pxf_extent rows;
    int64_t strip_rows;
} pxf_sweep;

/* Sets the rows of every buffer and step for one strip. */
void pxf_sweep_trace(pxf_sweeper *sweeper, int32_t buffer, pxf_extent strip);
/* After a strip: notes what it leaves for the next one's tracing. */
void pxf_sweep_advance(pxf_sweeper *sweeper);
/* Sets every buffer's capacity, and finds the bytes of that memory and of the steps' scratch memory. */
pxf_status pxf_sweep_measure(pxf_sweeper *sweeper, const pxf_sweep *sweep, int64_t *bytes, pxf_error *error);
/* Sets `strip_rows`: enough for speed, within `limit_bytes` if that can be done. */
pxf_status pxf_sweep_fit(pxf_sweeper *sweeper, pxf_sweep *sweep, int64_t limit_bytes, int64_t *bytes, pxf_error *error);

/* Receives each strip, in host memory if `wants_host` and else in the device's. */
typedef struct pxf_strip_sink {
    pxf_status (*consume)(void *context, pxf_extent rows, const pxf_image *strip, pxf_error *error);
    void *context;
    bool wants_host;
} pxf_strip_sink;

pxf_status pxf_sweep_run(pxf_sweeper *sweeper, const pxf_sweep *sweep, const pxf_strip_sink *sink, pxf_error *error);

/* Notes what a piece of the step, which has just run, has reported. */
pxf_status pxf_keep_report(const pxf_pass *pass, pxf_strip_step *state, const pxf_piece *piece, pxf_error *error);

/* Gapless, in the device's memory. Freeing accepts an image without memory. */
pxf_status pxf_sweeper_allocate(const pxf_sweeper *sweeper, int32_t buffer, int64_t rows, pxf_image *image,
                                pxf_error *error);
void pxf_sweeper_free(const pxf_sweeper *sweeper, pxf_image *image);

static inline int64_t pxf_row_count(const pxf_sweeper *sweeper, const pxf_shape *shape) {
    return sweeper->by_slices ? shape->batch : shape->height;
}

static inline pxf_shape pxf_shape_of_rows(const pxf_sweeper *sweeper, pxf_shape shape, int64_t count) {
    *(sweeper->by_slices ? &shape.batch : &shape.height) = count;
    return shape;
}

/* Some rows of an image whose own first row is number `top`. They are gapless if it is. */
static inline pxf_image pxf_image_rows(const pxf_sweeper *sweeper, pxf_image image, int64_t top, pxf_extent rows) {
    image.offset += (rows.first - top) * (sweeper->by_slices ? image.stride_batch : image.stride_y);
    image.shape = pxf_shape_of_rows(sweeper, image.shape, pxf_extent_length(rows));
    image.stride_batch = image.shape.height * image.stride_y;
    return image;
}

static inline int64_t pxf_buffer_row_bytes(const pxf_sweeper *sweeper, int32_t buffer) {
    const pxf_shape row = pxf_shape_of_rows(sweeper, sweeper->plan.buffers[buffer].shape, 1);
    return (int64_t)pxf_shape_bytes(&row);
}

static inline pxf_extent pxf_all_rows(const pxf_sweeper *sweeper, int32_t buffer) {
    return (pxf_extent){0, pxf_row_count(sweeper, &sweeper->plan.buffers[buffer].shape)};
}

/* Whether the step has statistics of each slice, which a slab has all it needs for. */
static inline bool pxf_tallies_slices(const pxf_pass *pass) {
    return pxf_statistics_of(pass) && pass->depth > 1 && !pxf_pass_needs(pass).spans_slices;
}

#endif
