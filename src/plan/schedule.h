/* A schedule is a pipeline fused for one input shape: passes over buffers, with all arithmetic decided. It is the
 * whole of what a back end is told, and it is the same for every back end. That is why their bytes agree. */
#ifndef PXF_PLAN_SCHEDULE_H
#define PXF_PLAN_SCHEDULE_H

#include "ops/graph.h"

typedef struct pxf_buffer {
    pxf_shape shape;
    /* Scratch buffers that are never alive together share a slot, and a back end gives each slot memory enough for
     * the largest of them. -1 for the images that a run is given, which are the first buffers. */
    int32_t slot;
    /* Of a constant, which no pass writes: one gapless image that stands for each of the batch. Else NULL. */
    const void *contents;
    bool has_slices; /* the constant is instead all of the batch, gapless */
    void *copy;      /* those contents, where the schedule has its own */
    int32_t node;    /* of the graph; 0 for a report's */
} pxf_buffer;

/* Interleaved and gapless, without memory. */
static inline pxf_image pxf_buffer_layout(const pxf_buffer *buffer) {
    pxf_image layout = pxf_image_wrap(&buffer->shape, NULL);
    if (buffer->contents && !buffer->has_slices)
        layout.stride_batch = 0;
    return layout;
}

static inline size_t pxf_constant_bytes(const pxf_buffer *buffer) {
    return pxf_shape_bytes(&buffer->shape) / (size_t)(buffer->has_slices ? 1 : buffer->shape.batch);
}

/* A value for the caller. Its buffer is f32, with a row of numbers for each image. Like a constant's, it has a slot to
 * itself. */
typedef struct pxf_report {
    char name[32];
    int32_t buffer;
} pxf_report;

typedef struct pxf_schedule {
    pxf_buffer *buffers;
    int32_t buffer_count, slot_count;
    int32_t operand_count; /* of the images that a run is given besides its input and output */
    pxf_pass *passes;      /* at least one */
    int32_t pass_count;
    pxf_report *reports; /* in the order of their stages */
    int32_t report_count;
    pxf_halo
        halo; /* how far around a pixel of the result the input is read: all of it, unless every pass has a window */
    pxf_changes changes;    /* from the input to the result */
    pxf_meaning *meaning;   /* of the result, and the memory of the changes' palette */
    bool depends_on_ground; /* it holds for inputs in one place only */
    bool depends_on_page;   /* it holds for one page of a stack only */
} pxf_schedule;

static inline int32_t pxf_given_images(const pxf_schedule *schedule) {
    return PXF_FIRST_OPERAND_BUFFER + schedule->operand_count;
}

/* Those of the constant that has the slot, or NULL. */
static inline const void *pxf_slot_contents(const pxf_schedule *schedule, int32_t slot) {
    for (int32_t i = 0; i < schedule->buffer_count; i++)
        if (schedule->buffers[i].slot == slot)
            return schedule->buffers[i].contents;
    return NULL;
}

/* The three steps below in one, for a schedule that does not refer to the pipeline. `input` and its meaning, which may
 * be NULL, have been checked. Without `fuse`, no two stages share a pass, with the same bytes as a result. */
pxf_status pxf_schedule_create(const pxf_pipeline *pipeline, const pxf_shape *input, const pxf_meaning *meaning,
                               bool fuse, pxf_schedule **schedule, pxf_error *error);
void pxf_schedule_destroy(pxf_schedule *schedule);

/* Lowers the pipeline. Release the graph whether or not this succeeds. */
pxf_status pxf_schedule_lower(const pxf_request *request, bool fuse, pxf_graph *graph, pxf_error *error);
/* Cuts the graph into passes over buffers, and binds those to it. The schedule refers to the pipeline's images. */
pxf_status pxf_schedule_compile(const pxf_graph *graph, bool fuse, pxf_schedule **schedule, pxf_error *error);
/* Before it runs: gives it copies of the constants that have slices, or of `all`. */
pxf_status pxf_schedule_copy_constants(pxf_schedule *schedule, const pxf_graph *graph, bool all, pxf_error *error);
/* Gives the schedule the sizes and the filters of another graph of the same structure. After a failure it can only be
 * bound again or destroyed. */
pxf_status pxf_schedule_bind(pxf_schedule *schedule, const pxf_graph *graph, pxf_error *error);

#endif
