/* Every way that this machine has of running a plan. */
#ifndef TESTS_ENGINE_BACKENDS_H
#define TESTS_ENGINE_BACKENDS_H

#include <pixfuse/pixfuse.h>

typedef struct backend {
    char name[32]; /* "cpu/avx2/2" (threads last), "cuda:0/tensor", "cuda:0/plain", "opencl:1" */
    pxf_device *device;
    bool is_cpu;
    bool is_slow;  /* OpenCL on a CPU, where each new kernel takes seconds to compile */
    bool is_plain; /* plain C, which is slow to run */
    int64_t runs, failures;
} backend;

/* A kind of back end, as PIXFUSE_REQUIRE names it. */
typedef struct family {
    const char *name;
    bool is_present;
    pxf_error absence;
} family;

extern backend backends[];
extern family families[];
extern int backend_count, family_count;
/* Plain C on one thread: held to the reference, and then the standard for all the others. */
extern pxf_device *plain_cpu;

/* Opens those that the options select. */
void backends_open(void);
/* Says what ran on each, and closes them. */
void backends_close(void);

#endif
