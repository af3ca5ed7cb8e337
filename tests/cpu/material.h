/* Random inputs for the CPU back end's tests, in memory that faults when it is overrun. */
#ifndef TESTS_CPU_MATERIAL_H
#define TESTS_CPU_MATERIAL_H

#include "plan/schedule.h"
#include "support/random.h"
#include "support/unit.h"

/* Entries of a list of tests: one for each instruction set of this architecture, whose name is the test's state. */
#define ON_SET(test, set) \
    { #test ", " set, test, NULL, NULL, set }
#ifdef __x86_64__
#define ON_EACH_SET(test) ON_SET(test, "avx2"), ON_SET(test, "avx512")
#else
#define ON_EACH_SET(test) ON_SET(test, "neon")
#endif

/* Filled with one pattern, between two pages that cannot be touched. It lies against one of them. */
typedef struct fenced {
    char *data;
    size_t bytes;
    char *mapping;
    size_t mapped_bytes;
} fenced;

fenced fenced_create(int64_t bytes, bool against_end);
void fenced_destroy(fenced *memory);
/* Compares two of one size, and what lies between them and their fences. */
bool fenced_equal(const fenced *a, const fenced *b);

/* Among ordinary numbers: both zeros, subnormals, infinities, NaNs of any bits, and halves with their neighbours. */
float awkward_float(rng *random);
/* `awkward` is whether f32 samples come from awkward_float. */
void fill_samples(rng *random, pxf_type type, bool awkward, void *samples, int64_t count);

/* Integers within 1 of a level that is often the type's max. Their means are close to halves and to the samples. */
void fill_level(rng *random, pxf_type type, void *samples, int64_t count);

/* Centred, with any border. */
pxf_window random_window(rng *random, const pxf_shape *shape, int width, int height);
/* A filter within the limits of schedule.h, with any border. */
pxf_separable random_separable(rng *random, const pxf_shape *shape, int row_taps, int column_taps);
void separable_free(pxf_separable *separable);

#endif
