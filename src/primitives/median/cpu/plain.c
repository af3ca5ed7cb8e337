/* The kernels of medians in plain C. */
#include "primitives/median/cpu/plain_histograms.h"

#include "primitives/median/cpu/lanes.h"
