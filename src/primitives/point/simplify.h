/* Rewriting a point program into a cheaper one that gives the same bits. After a failure it can only be released. */
#ifndef PXF_PRIMITIVES_POINT_SIMPLIFY_H
#define PXF_PRIMITIVES_POINT_SIMPLIFY_H

#include "primitives/point/emit.h"

/* The program that leaves samples of a type as they are. */
const pxf_point_program *pxf_copy_program(pxf_type type);

/* Drops unused instructions, tables and sources, folds what it can into tables, and sets per_sample. `channels` is how
 * many each source has. The sources that stay keep their order. */
pxf_status pxf_point_simplify(pxf_point_program *program, const int32_t channels[PXF_MAX_SOURCES], pxf_error *error);

/* If the program treats all channels alike and leaves them in place, sets per_sample and keeps only its first output.
 * Nothing that it points to changes, so it may be a shallow copy. A schedule has this only with one source. */
pxf_status pxf_point_view_by_sample(pxf_point_program *program, const int32_t channels[PXF_MAX_SOURCES],
                                    pxf_error *error);
/* Makes the program for one plane of sources with so many channels. It has no instructions unless all channels are
 * treated alike and stay in place. `program` is only read. */
pxf_status pxf_point_for_planes(const pxf_point_program *program, int32_t channels, pxf_point_program *copy,
                                pxf_error *error);

/* Replaces work that depends on one value of `index_type` by a table, where that is cheaper. Leaves dead code. */
pxf_status pxf_point_tabulate(pxf_point_program *program, pxf_type index_type, pxf_error *error);

/* For rewrites: ends the emitter's program with the old one's outputs, renamed, and puts it in the old one's place. */
pxf_status pxf_point_replace(pxf_point_program *program, pxf_emitter *emitter, const int32_t *renamed,
                             pxf_error *error);

/* What an instruction other than READ gives, from the values before it. They are u8, u16 or f32, which a float
 * holds exactly. */
float pxf_evaluate(const pxf_point_program *program, int32_t index, const float *values);

#endif
