#ifndef PXF_CORE_CLOCK_H
#define PXF_CORE_CLOCK_H

#include <time.h>

/* Milliseconds on a clock that never steps. */
static inline double pxf_now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec * 1e-6;
}

#endif
