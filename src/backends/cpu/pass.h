/* A pass of a schedule, cut into tasks that threads can run in any order. There is one table for each kind of pass. */
#ifndef PXF_BACKENDS_CPU_PASS_H
#define PXF_BACKENDS_CPU_PASS_H

#include "backends/cpu/kernels/kernels.h"
#include "backends/cpu/statistics.h"

enum {
    /* Passing a task to another thread pays from about this many samples through one simple kernel. */
    PXF_LEAST_TASK_WORK = 1 << 18,
    /* An interrupt is noticed between tasks, so one of more than this is cut further, or looks for it on the way. */
    PXF_LONG_TASK_WORK = 1 << 27
};

typedef struct pxf_cpu_pass pxf_cpu_pass;
typedef struct pxf_tile pxf_tile;

/* What a pass is prepared from. The first three outlive it. */
typedef struct pxf_pass_setting {
    const pxf_pass *pass;
    const pxf_buffer *buffers;
    const pxf_kernels *kernels;
    int32_t threads;
} pxf_pass_setting;

typedef struct pxf_pass_runner pxf_pass_runner;

struct pxf_pass_runner {
    const char *method; /* for people */
    size_t size;        /* of its own struct, which starts with a pxf_cpu_pass */
    /* `pass` arrives cleared, and is released even if this fails. */
    pxf_status (*prepare)(pxf_cpu_pass *pass, const pxf_pass_setting *setting, pxf_error *error);
    void (*release)(pxf_cpu_pass *pass);
    /* `images` has one for each of the schedule's buffers. The memory is aligned to the widest vector. */
    void (*run_task)(const pxf_cpu_pass *pass, const pxf_image images[], int64_t task, char *scratch, void *shared);
    void (*run_tile)(const pxf_tile *tile); /* of a PXF_WINDOW_RUNNER */
    const pxf_statistics *statistics;       /* of a primitive that depends on them */
    const pxf_accumulation *accumulation;   /* of one that makes a slice from a whole volume */
    /* Optional: another runner, which takes over the passes that its own `accepts` is true of. */
    const pxf_pass_runner *special_case;
    bool (*accepts)(const pxf_pass *pass);
};

struct pxf_cpu_pass {
    const pxf_pass_runner *runner;
    int64_t task_count;
    int64_t scratch_bytes; /* for each thread */
    int64_t shared_bytes;  /* for all threads, and kept from one sweep to the next */
    bool has_reserve;      /* most of those are for the worst case, and are better left untouched */
    /* A further sweep of the same pass, which starts once every task of this one is done. */
    const pxf_cpu_pass *next;
};

#define PXF_DECLARE_RUNNER(KIND, name) extern const pxf_pass_runner pxf_##name##_runner;
PXF_PRIMITIVES(PXF_DECLARE_RUNNER)

#endif
