/* The histogram primitive as statistics. Its sweeps find the range, on f32, and then count. */
#ifndef PXF_PRIMITIVES_HISTOGRAM_CPU_COUNTER_H
#define PXF_PRIMITIVES_HISTOGRAM_CPU_COUNTER_H

#include "backends/cpu/statistics.h"

extern const pxf_statistics pxf_histogram_statistics;

#endif
