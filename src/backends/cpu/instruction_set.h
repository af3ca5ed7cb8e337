/* Choosing the kernels for this processor. */
#ifndef PXF_BACKENDS_CPU_INSTRUCTION_SET_H
#define PXF_BACKENDS_CPU_INSTRUCTION_SET_H

#include "backends/cpu/kernels/kernels.h"

/* Fills `kernels` from the best instruction set that the processor has and `cap` allows, and gives its name. `cap` is
 * the value of PIXFUSE_CPU: NULL or empty for no cap. */
pxf_status pxf_choose_kernels(const char *cap, pxf_kernels *kernels, const char **name, pxf_error *error);

#endif
