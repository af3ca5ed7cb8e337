/* A schedule is a pipeline fused for one input shape: passes over buffers, with all arithmetic decided. It is the
 * whole of what a back end is told, and it is the same for every back end. That is why their bytes agree. */
#ifndef PXF_PLAN_SCHEDULE_H
#define PXF_PLAN_SCHEDULE_H

#include <pixfuse/index.h>
#include <pixfuse/pipeline.h>

#include "core/meaning.h"
#include "ops/histogram.h"
#include "ops/program.h"
#include "ops/remap.h"
#include "ops/window_filters.h"
#include "plan/fourier.h"
#include "plan/resample.h"
#include "plan/weights.h"

enum {
    PXF_MAX_MIDDLE = 16383,
    /* With no greater shift, four times a middle can be had as two whole bytes of its sum. */
    PXF_BLUR_ROW_SHIFT = 10,
    PXF_MAX_TAPS = 65535
};

typedef struct pxf_taps {
    int32_t count;  /* from 1 to PXF_MAX_TAPS */
    int32_t anchor; /* the tap that lies on the output pixel, from 0 to count - 1 */
    bool symmetric; /* the count is odd, the anchor central, and the weights read the same both ways */
    void *weights;  /* int16_t, float or double */
} pxf_taps;

/* Filters every channel alike. Its result has its input's shape and type. */
typedef struct pxf_separable {
    pxf_window window; /* the taps' counts and anchors again */
    pxf_arithmetic arithmetic;
    pxf_taps row, column;
    int32_t row_shift, column_shift, bias; /* FIXED: shifts are from 0 to 30, and the bias includes the rounding */
    double offset;                         /* FLOAT and DOUBLE */
} pxf_separable;

static inline void pxf_separable_set_window(pxf_separable *separable) {
    separable->window.width = separable->row.count;
    separable->window.height = separable->column.count;
    separable->window.anchor_x = separable->row.anchor;
    separable->window.anchor_y = separable->column.anchor;
}

/* A weighted sum over a whole window, with its input's shape and type. Weights and samples are taken row by row:
 *     FIXED           (sum of weight * v + bias) >> shift, saturated. u8 only; no sum leaves 32 bits in any order
 *     FLOAT, DOUBLE   sum = fma(weight, v, sum) from `offset`, in that order and with zero weights; then as above
 * With `second` there are two such sums and the result is their length, pxf_round of it as an integer. The arithmetic
 * is then not DOUBLE, and `shift`, `bias` and `offset` are 0. On integers the length is pxf_plain_length of the sums
 * as floats, and on f32 it is pxf_length. */
typedef struct pxf_matrix_filter {
    pxf_window window; /* sides up to PXF_MAX_TAPS */
    pxf_arithmetic arithmetic;
    void *weights, *second; /* int16_t, float or double; `second` is NULL but for a 3x3 window */
    int32_t shift, bias;    /* the shift is from 0 to 30, and the bias includes the rounding */
    double offset;
} pxf_matrix_filter;

/* Of a FIXED one: whether all fit int8_t. */
bool pxf_matrix_has_byte_weights(const pxf_matrix_filter *matrix);

/* Every kind but POINT is target = store(filter(load(its one source)), perhaps a buffer). */
typedef enum pxf_pass_kind {
    PXF_PASS_POINT, /* target = store(its sources) */
    PXF_PASS_SEPARABLE,
    PXF_PASS_MATRIX,
    PXF_PASS_SUMS,
    PXF_PASS_MEDIAN,
    PXF_PASS_EXTREME,
    PXF_PASS_HISTOGRAM,
    PXF_PASS_RESAMPLE,
    PXF_PASS_REMAP,
    PXF_PASS_FOURIER
} pxf_pass_kind;

enum {
    PXF_INPUT_BUFFER = 0,  /* the caller's */
    PXF_OUTPUT_BUFFER = 1, /* the caller's; the last pass writes it and no pass reads it */
    PXF_FIRST_SCRATCH_BUFFER = 2,
    PXF_FILTER_RESULT = -1 /* always sources[0] of a filtering pass's store program */
};

/* One sweep over memory. Every NaN that it writes to its target is 0x7FC00000, even in a copy. */
typedef struct pxf_pass {
    pxf_pass_kind kind;
    pxf_program load; /* the border applies to its result, not to its source */
    union {
        pxf_window window; /* all that a median has, and the start of the next six */
        pxf_separable separable;
        pxf_matrix_filter matrix;
        pxf_sums sums;
        pxf_extreme extreme;
        pxf_resample resample;
        pxf_remap remap;
        pxf_histogram histogram;
        pxf_fourier fourier;
    };
    pxf_shape filtered; /* the shape of the filter's result */
    pxf_program store;
    /* POINT: pixel (x, y) goes to (x + roll_x, y + roll_y), around the edges. From 0 to the side - 1. */
    int32_t roll_x, roll_y;
    int32_t target;    /* a buffer; never one of the pass's sources, nor in the same slot as one */
    int32_t report;    /* the buffer of a pxf_report that the filter fills, or 0 */
    char *description; /* its stages and arithmetic, for people */
} pxf_pass;

typedef struct pxf_buffer {
    pxf_shape shape;
    /* Scratch buffers that are never alive together share a slot, and a back end gives each slot memory enough for
     * the largest of them. -1 for the caller's two, and for one that the caller lends. */
    int32_t slot;
    /* Of a constant, which no pass writes: one gapless image that stands for each of the batch. Else NULL. */
    void *contents;
} pxf_buffer;

/* Interleaved and gapless, without memory. */
static inline pxf_image pxf_buffer_layout(const pxf_buffer *buffer) {
    pxf_image layout = pxf_image_wrap(&buffer->shape, NULL);
    if (buffer->contents)
        layout.stride_batch = 0;
    return layout;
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
    pxf_pass *passes; /* at least one */
    int32_t pass_count;
    pxf_report *reports; /* in the order of their stages */
    int32_t report_count;
    int64_t halo_left, halo_right, halo_top, halo_bottom;
    pxf_changes changes;  /* from the input to the result */
    pxf_meaning *meaning; /* of the result, and the memory of the changes' palette */
    bool depends_on_page; /* it holds for one page of a stack only */
} pxf_schedule;

/* `input` and its meaning, which may be NULL, have been checked. Without `fuse`, no two stages share a pass, with the
 * same bytes as a result. */
pxf_status pxf_schedule_create(const pxf_pipeline *pipeline, const pxf_shape *input, const pxf_meaning *meaning,
                               bool fuse, pxf_schedule **schedule, pxf_error *error);
void pxf_schedule_destroy(pxf_schedule *schedule);

#endif
