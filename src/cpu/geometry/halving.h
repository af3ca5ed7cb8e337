/* The resample whose every result is the mean of 2x2 samples. On integers it is exact in any arithmetic. */
#ifndef PXF_CPU_GEOMETRY_HALVING_H
#define PXF_CPU_GEOMETRY_HALVING_H

#include "cpu/window_pass.h"

bool pxf_resample_halves(const pxf_resample *resample);

extern const pxf_pass_runner pxf_halving_runner;

#endif
