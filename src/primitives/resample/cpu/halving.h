/* The resample whose every result is the mean of 2x2 samples. On integers it is exact in any arithmetic. */
#ifndef PXF_PRIMITIVES_RESAMPLE_CPU_HALVING_H
#define PXF_PRIMITIVES_RESAMPLE_CPU_HALVING_H

#include "backends/cpu/window/window_pass.h"

bool pxf_resample_halves(const pxf_resample *resample);

extern const pxf_pass_runner pxf_halving_runner;

#endif
