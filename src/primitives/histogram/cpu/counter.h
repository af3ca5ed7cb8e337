/* The histogram primitive as statistics. Its sweeps find the range, on f32, and then count. */
#ifndef PXF_PRIMITIVES_HISTOGRAM_CPU_COUNTER_H
#define PXF_PRIMITIVES_HISTOGRAM_CPU_COUNTER_H

#include "backends/cpu/statistics.h"
#include "primitives/histogram/histogram_math.h"

/* Its state. */
typedef struct pxf_counter pxf_counter;

extern const pxf_statistics pxf_histogram_statistics;

/* Each plane's range and then the counts of all planes' bins, for parts that different counters see. */
pxf_range *pxf_counter_range_of(pxf_counter *counter, int32_t plane);
pxf_index *pxf_counter_totals(pxf_counter *counter);

#endif
