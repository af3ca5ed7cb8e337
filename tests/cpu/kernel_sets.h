/* What the tests of the row kernels share. */
#ifndef TESTS_CPU_KERNEL_SETS_H
#define TESTS_CPU_KERNEL_SETS_H

#include "backends/cpu/instruction_set.h"
#include "cpu/material.h"

enum {
    LONGEST = 140
};

/* The plain kernels, then those under test. */
static pxf_kernels sets[2];

static inline void choose_sets(void **state) {
    const char *name = NULL;
    ASSERT_OK(pxf_choose_kernels("scalar", &sets[0], &name, &error));
    ASSERT_OK(pxf_choose_kernels(*state, &sets[1], &name, &error));
    if (strcmp(name, *state) != 0)
        skip_absent(*state, "this processor or build lacks it");
}

static inline void expect_equal(fenced results[2], const char *kernel, int64_t count) {
    if (!fenced_equal(&results[0], &results[1]))
        STOP("%s differs from the plain kernel at a length of %lld", kernel, (long long)count);
    fenced_destroy(&results[0]);
    fenced_destroy(&results[1]);
}

#endif
