/* The resample kernels on vectors. */
#include "backends/cpu/simd/set.h"

#include "primitives/resample/cpu/vector_columns.h"
#include "primitives/resample/cpu/vector_halving.h"
#include "primitives/resample/cpu/vector_rows.h"

const pxf_resample_kernels OF_SET(resample_kernels) = {LANES, columns, rows, halve};
