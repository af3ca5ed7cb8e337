/* The key kernels in plain C. */
#include "backends/cpu/window/lanes_key_kernels.h"
