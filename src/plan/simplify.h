/* Rewriting a point program into a cheaper one that gives the same bits. After a failure it can only be released. */
#ifndef PXF_PLAN_SIMPLIFY_H
#define PXF_PLAN_SIMPLIFY_H

#include "ops/emit.h"

/* Drops unused instructions, tables and sources, folds what it can into tables, and sets per_sample. `channels` is how
 * many each source has. The sources that stay keep their order. */
pxf_status pxf_program_simplify(pxf_program *program, const int32_t channels[PXF_MAX_SOURCES], pxf_error *error);

/* If the program treats all channels alike and leaves them in place, sets per_sample and keeps only its first output.
 * Nothing that it points to changes, so it may be a shallow copy. A schedule has this only with one source. */
pxf_status pxf_program_view_by_sample(pxf_program *program, const int32_t channels[PXF_MAX_SOURCES], pxf_error *error);

/* Replaces work that depends on one value of `index_type` by a table, where that is cheaper. Leaves dead code. */
pxf_status pxf_program_tabulate(pxf_program *program, pxf_type index_type, pxf_error *error);

/* For rewrites: ends the emitter's program with the old one's outputs, renamed, and puts it in the old one's place. */
pxf_status pxf_program_replace(pxf_program *program, pxf_emitter *emitter, const int32_t *renamed, pxf_error *error);

/* What an instruction other than READ gives, from the values before it. A float holds any u8 or u16 exactly. */
float pxf_evaluate(const pxf_program *program, int32_t index, const float *values);

#endif
