/* Random point programs, including those that no pipeline lowers to. */
#ifndef TESTS_CPU_PROGRAMS_H
#define TESTS_CPU_PROGRAMS_H

#include "cpu/material.h"

/* With a `length` of 0 and one source, the program that copies. Its `sources` are left to the caller. */
pxf_point_program random_program(rng *random, const pxf_shape sources[], int source_count, int length,
                                 pxf_shape *result);
void program_free(pxf_point_program *program);

#endif
