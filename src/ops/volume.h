/* What the stages that look along Z share. */
#ifndef PXF_OPS_VOLUME_H
#define PXF_OPS_VOLUME_H

#include "ops/lowering.h"

enum {
    /* Of a volume that a stage looks along. Tables have an entry for each slice. */
    PXF_MAX_DEPTH = PXF_MAX_SCALED_SIDE
};

/* The slices of each volume, or 0 for flat images. */
static inline int64_t pxf_stage_depth(const pxf_lowering *stage) {
    return stage->lineage.changes.meaning.depth;
}

/* `subject` starts the message for a flat image: "the size has a Z". */
pxf_status pxf_require_volume(const pxf_lowering *stage, const char *subject, pxf_error *error);
/* The same for a size or a sigma, if it has a Z. */
pxf_status pxf_check_z(const pxf_lowering *stage, const pxf_value *size, pxf_error *error);

/* The slices of a window of that size. */
static inline int32_t pxf_window_depth(const pxf_value *size) {
    return size->has_z ? (int32_t)size->third : 1;
}

/* As pxf_lower_node, for a result with `depth` slices, or flat if that is 0. A sum leaves f32. */
pxf_status pxf_lower_axial(pxf_lowering *stage, const pxf_axial_spec *spec, int64_t depth, pxf_error *error);
/* As pxf_lower_filter, for a filter that may have taps along Z. */
pxf_status pxf_lower_volume_filter(pxf_lowering *stage, pxf_linear_filter *filter, pxf_error *error);
/* Gives a filter zeros for so many slices, or nothing for one. On failure the filter holds nothing. */
pxf_status pxf_filter_allocate_slices(pxf_linear_filter *filter, int32_t depth, pxf_error *error);

/* Every channel, alpha too, between an integer type and f32, keeping its value. */
void pxf_widen_pixel(pxf_lowering *stage);
void pxf_narrow_pixel(pxf_lowering *stage, pxf_type type);

#endif
