/* The key kernels on vectors. */
#include "backends/cpu/simd/set.h"

#include "backends/cpu/window/lanes_key_kernels.h"
