/* The least work that makes a device build a kernel. */
#ifndef TESTS_GPU_INVERT_H
#define TESTS_GPU_INVERT_H

#include "support/unit.h"

pxf_device *open_opencl_or_skip(void);

/* Returns what the run does, and checks the result if there is one. */
pxf_status invert_three_samples(pxf_device *device, pxf_error *failure);

#endif
