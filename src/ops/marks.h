/* How the images of a graph mark missing samples.
 *
 * An image comes with the marks that its meaning gives: a nodata value, or mask channels. Stages that only move samples
 * keep those, and so keep every bit. For any other it is *decoded*: it becomes f32, with NaN for missing. Lowerings
 * still see its real type in the node's shape, and read it as that. Those reads are replaced when their program ends,
 * and the shapes when the graph does. The result is *encoded* last of all. */
#ifndef PXF_OPS_MARKS_H
#define PXF_OPS_MARKS_H

#include <math.h>

#include "ops/lowering.h"

static inline bool pxf_has_marks(const pxf_lineage *lineage) {
    return lineage->changes.meaning.has_nodata || lineage->changes.meaning.mask_channels;
}

static inline bool pxf_has_missing(const pxf_lineage *lineage) {
    return lineage->missing.is_decoded || pxf_has_marks(lineage);
}

static inline int32_t pxf_emit_if_nan(pxf_emitter *code, int32_t tested, int32_t then, int32_t otherwise) {
    return pxf_emit(code, (pxf_instruction){PXF_OP_IF_NAN, PXF_F32, {tested, then, otherwise}, .number = 0});
}

static inline int32_t pxf_emit_if_equal(pxf_emitter *code, int32_t tested, float number, int32_t then,
                                        int32_t otherwise) {
    return pxf_emit(code, (pxf_instruction){PXF_OP_IF_EQUAL, PXF_F32, {tested, then, otherwise}, .number = number});
}

/* A channel of a decoded node as it is held, with its NaNs. */
static inline int32_t pxf_emit_decoded(pxf_emitter *code, int32_t node, int32_t channel) {
    return pxf_emit_read(code, node, channel, PXF_F32);
}

/* The same of a node in either form. */
int32_t pxf_emit_with_nans(pxf_lowering *stage, int32_t node, int32_t channel);
/* A u8 that is 0 where that is missing, and else 255. */
int32_t pxf_emit_valid(pxf_lowering *stage, int32_t node, int32_t channel);

/* The value of the type's sample that is nearest. */
double pxf_nearest_held(pxf_type type, double value);
/* What a valid sample that equals the nodata value becomes: its neighbour towards 0, or above 0. */
double pxf_beside_nodata(pxf_type type, double nodata);

/* These take a pixel that is just the stage's input. */
void pxf_decode_pixel(pxf_lowering *stage);
pxf_status pxf_encode_pixel(pxf_lowering *stage, pxf_error *error);
/* Gives missing samples this value, and leaves no marks. Takes either form. */
void pxf_unmask_pixel(pxf_lowering *stage, double value);

/* Adds `count` mask channels to the pixel, made from the stage's input, which has as many channels as the pixel or is
 * missing by the pixel. Missing samples become 0. */
pxf_status pxf_append_masks(pxf_lowering *stage, int32_t count, pxf_error *error);
/* Fails unless a pixel has room for so many. */
pxf_status pxf_check_mask_room(int32_t channels, int32_t masks, pxf_error *error);

/* Whether the program reads a decoded node. */
bool pxf_reads_decoded(const pxf_lowering *stage);
/* Makes the program read decoded nodes as they are held. What it computes from a missing sample is then undefined. Only
 * the pixel stays valid. */
void pxf_resolve_reads(pxf_lowering *stage);
/* The same, and then turns the pixel into f32 that is NaN wherever a sample that it was computed from is missing. If
 * there is no such sample, the pixel keeps its type. The lineage says which, and the shape is left alone. */
void pxf_trace_missing(pxf_lowering *stage);

#endif
