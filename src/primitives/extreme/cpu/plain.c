/* The kernels of extremes in plain C. */
#include "primitives/extreme/cpu/lanes.h"
