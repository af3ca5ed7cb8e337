/* The histogram primitive on the host, for an image that comes in parts. Every part goes through one call before any
 * goes through the next: range (on f32), count and, after the decision, map. Parts are gapless host images. */
#ifndef PXF_RUN_STRIPS_COUNTER_H
#define PXF_RUN_STRIPS_COUNTER_H

#include "ops/histogram.h"
#include "ops/histogram_math.h"

typedef struct pxf_counter pxf_counter;

int64_t pxf_counter_bytes(const pxf_histogram *histogram);
/* Released with free(), even if this fails. */
pxf_status pxf_counter_create(const pxf_histogram *histogram, pxf_counter **counter, pxf_error *error);

void pxf_counter_range(pxf_counter *counter, const pxf_image *part);
void pxf_counter_count(pxf_counter *counter, const pxf_image *part);
void pxf_counter_decide(pxf_counter *counter);
void pxf_counter_map(pxf_counter *counter, const pxf_image *part, const pxf_image *result);
/* Each plane's range and then the counts of all planes' bins, for parts that different counters see. */
pxf_range *pxf_counter_range_of(pxf_counter *counter, int32_t plane);
pxf_index *pxf_counter_totals(pxf_counter *counter);
/* Otsu's, for each channel. */
void pxf_counter_levels(const pxf_counter *counter, float *levels);

#endif
