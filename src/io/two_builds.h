/* Loops in plain C that are compiled a second time for AVX2 and BMI2, which x86-64 cannot be assumed to have. */
#ifndef PXF_IO_TWO_BUILDS_H
#define PXF_IO_TWO_BUILDS_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* PXF_BUILD_TWICE(name, (parameters), (arguments)) follows a static void function, and PXF_BEST_BUILD(name) is then
 * whichever build suits the processor and PIXFUSE_CPU. */
#ifdef __x86_64__
static inline bool pxf_may_use_avx2(void) {
    const char *cap = getenv("PIXFUSE_CPU");
    return (!cap || !*cap || strncmp(cap, "avx", 3) == 0) && __builtin_cpu_supports("avx2") &&
           __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
}

#define PXF_BUILD_TWICE(name, parameters, arguments)                                       \
    __attribute__((flatten, target("avx2,bmi,bmi2"))) static void name##_avx2 parameters { \
        name arguments;                                                                    \
    }
#define PXF_BEST_BUILD(name) (pxf_may_use_avx2() ? name##_avx2 : (name))
#else
#define PXF_BUILD_TWICE(name, parameters, arguments)
#define PXF_BEST_BUILD(name) name
#endif

#endif
