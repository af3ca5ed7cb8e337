/* Random matrices and window sums within the limits of their contracts, and their definitions on gapless images. */
#ifndef TESTS_CPU_LINEAR_H
#define TESTS_CPU_LINEAR_H

#include "cpu/material.h"

/* Free its weights. */
pxf_matrix random_matrix(rng *random, const pxf_shape *shape, int width, int height);
/* Even sides become the next odd ones. */
pxf_sums random_sums(rng *random, const pxf_shape *shape, int width, int height);

void define_matrix(const pxf_matrix *matrix, const void *input, void *output);
void define_sums(const pxf_sums *sums, const void *input, void *output);

#endif
