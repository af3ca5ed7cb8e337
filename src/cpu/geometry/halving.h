/* The resample whose every result is the mean of 2x2 integers. It is exact, so it needs no floats. */
#ifndef PXF_CPU_GEOMETRY_HALVING_H
#define PXF_CPU_GEOMETRY_HALVING_H

#include "cpu/window_pass.h"

bool pxf_resample_halves(const pxf_resample *resample);

extern const pxf_pass_runner pxf_halving_runner;

#endif
