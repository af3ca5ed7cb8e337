/* The geometry kernels on vectors. */
#include "cpu/simd/set.h"

#include "cpu/geometry/vector_columns.h"
#include "cpu/geometry/vector_halving.h"
#include "cpu/geometry/vector_moves.h"
#include "cpu/geometry/vector_rows.h"

const pxf_geometry_kernels OF_SET(geometry_kernels) = {LANES, columns, rows, halve, reverse, transpose_pixels};
