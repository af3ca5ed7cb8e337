/* The runner of small medians, and of extremes and means under small squares. */
#ifndef PXF_BACKENDS_CPU_WINDOW_SMALL_WINDOW_PASS_H
#define PXF_BACKENDS_CPU_WINDOW_SMALL_WINDOW_PASS_H

#include "backends/cpu/pass.h"

bool pxf_has_small_window(const pxf_pass *pass);

extern const pxf_pass_runner pxf_small_window_runner;

#endif
