/* What program.h and schedule.h say, one sample at a time, on gapless interleaved images. Instructions are
 * evaluated by the planner's own interpreter, which shares nothing with the CPU back end but sample_math.h. */
#ifndef TESTS_CPU_DEFINITION_H
#define TESTS_CPU_DEFINITION_H

#include "plan/schedule.h"

void define_program(const pxf_point_program *program, const pxf_image sources[], const pxf_image *target);
/* Goes on from `sum`. A double holds the sums of every arithmetic exactly. */
double weighted_sum(pxf_arithmetic arithmetic, const void *weights, int count, const double values[], double sum);
void define_separable(const pxf_separable *separable, const void *input, void *output);

#endif
