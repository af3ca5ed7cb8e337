/* The kernels of extremes on vectors. */
#include "backends/cpu/simd/set.h"

#include "primitives/extreme/cpu/lanes.h"
