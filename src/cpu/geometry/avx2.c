/* The geometry kernels, compiled for AVX2 and FMA. */
#include "cpu/simd/avx2.h"

#include "cpu/geometry/vector_columns.h"
#include "cpu/geometry/vector_moves.h"
#include "cpu/geometry/vector_rows.h"

const pxf_geometry_kernels pxf_avx2_geometry_kernels = {columns, rows, reverse, transpose_pixels};
