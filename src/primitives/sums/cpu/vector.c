/* The kernels of window sums on vectors. */
#include "backends/cpu/simd/set.h"

#include "primitives/sums/cpu/vector_float_spread.h"
#include "primitives/sums/cpu/vector_small_box.h"
#include "primitives/sums/cpu/vector_statistics.h"
#include "primitives/sums/cpu/vector_totals.h"

const pxf_sums_kernels OF_SET(sums_kernels) = {settle, slide, evaluate, small_box, sum_floats, compare_floats};
