/* The expected values, and the ways in which each language is asked for its own. */
#ifndef TESTS_INDEX_CHECKS_H
#define TESTS_INDEX_CHECKS_H

#include "probe.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    ZOOM_WIDTH = 4,
    ZOOM_HEIGHT = 3,
    ZOOM_PIXELS = ZOOM_WIDTH * ZOOM_HEIGHT
};

/* Both return NULL, or what went wrong. */
typedef const char *answer_function(probe *probes, int count);
typedef const char *zoom_function(const unsigned char *input, unsigned char *output, float step, int border);

void check_answers(answer_function *answer);
/* Checks examples/zoom.cl. */
void check_zoom(zoom_function *zoom);

answer_function answer_in_cpp, answer_on_cuda_host, answer_on_cuda_device;
zoom_function zoom_on_cuda_device;
/* NULL if there is a CUDA device. */
const char *cuda_absence(void);

#ifdef __cplusplus
}
#endif

#endif
