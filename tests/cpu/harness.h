/* Running a schedule on the CPU back end directly, on images in any layout. */
#ifndef TESTS_CPU_HARNESS_H
#define TESTS_CPU_HARNESS_H

#include "backends/cpu/device.h"
#include "cpu/material.h"

/* Any order of the axes, with gaps and reversals. In an input, an axis may repeat one sample. */
pxf_image random_layout(rng *random, const pxf_shape *shape, bool is_input, fenced *memory);
/* Free its data. */
pxf_image gapless(const pxf_shape *shape);

/* With as many threads as asked for, whatever the machine has. */
pxf_device *open_cpu(const char *cap, int32_t threads);
void run_schedule(pxf_device *device, const pxf_schedule *schedule, const pxf_image *input, const pxf_image *output);

#endif
