/* The kernels of medians on vectors. */
#include "backends/cpu/simd/set.h"

#include "primitives/median/cpu/vector_buckets.h"
#include "primitives/median/cpu/vector_histograms.h"

#include "primitives/median/cpu/lanes.h"
