/* The geometry kernels on vectors. */
#include "backends/cpu/simd/set.h"

#include "primitives/remap/cpu/vector_moves.h"
#include "primitives/resample/cpu/vector_columns.h"
#include "primitives/resample/cpu/vector_halving.h"
#include "primitives/resample/cpu/vector_rows.h"

const pxf_geometry_kernels OF_SET(geometry_kernels) = {LANES, columns, rows, halve, reverse, transpose_pixels};
