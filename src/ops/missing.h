/* Lowering a stage whose input has missing samples, by the rule in its row. */
#ifndef PXF_OPS_MISSING_H
#define PXF_OPS_MISSING_H

#include "ops/marks.h"

pxf_status pxf_lower_by_rule(pxf_lowering *stage, const pxf_value *args, pxf_error *error);
pxf_status pxf_refuse_missing(pxf_error *error);

/* The rest is for rows with PXF_MISSING_BY_LOWERING, which start with pxf_lower_decode. */

/* Whether the stage's input is decoded, and so has missing samples. */
static inline bool pxf_is_masked(const pxf_lowering *stage) {
    return stage->graph->nodes[stage->input].lineage.missing.is_decoded;
}

/* Turns the pixel into f32, with NaN where it comes from a missing sample. Returns the type that it had. A pixel that
 * comes from no decoded node is left alone. */
pxf_type pxf_expose_missing(pxf_lowering *stage);

/* These two go by the missing samples of a decoded node of the pixel's size: colour by colour, or if the two differ in
 * their number, by all the node's colours together. */

/* Gives the colours this value there. */
pxf_status pxf_fill_missing(pxf_lowering *stage, int32_t node, double value, pxf_error *error);
/* Makes the pixel missing there, and wherever it is NaN. */
pxf_status pxf_keep_missing(pxf_lowering *stage, int32_t node, pxf_error *error);

/* Puts the pixel through a row of PXF_MISSING_RESAMPLED. */
pxf_status pxf_resample_valid(pxf_lowering *stage, const pxf_op *op, const pxf_value *args, pxf_error *error);

#endif
