/* Seeded random numbers that are the same on every machine (SplitMix64). */
#ifndef TESTS_SUPPORT_RANDOM_H
#define TESTS_SUPPORT_RANDOM_H

#include <stdbool.h>
#include <stdint.h>

typedef struct rng {
    uint64_t state;
} rng;

static inline uint64_t rng_next(rng *random) {
    uint64_t mixed = random->state += 0x9E3779B97F4A7C15U;
    mixed = (mixed ^ (mixed >> 30)) * 0xBF58476D1CE4E5B9U;
    mixed = (mixed ^ (mixed >> 27)) * 0x94D049BB133111EBU;
    return mixed ^ (mixed >> 31);
}

/* One of a seed's many unrelated sequences. */
static inline rng rng_stream(uint64_t seed, uint64_t stream) {
    rng random = {seed};
    random.state = rng_next(&random) ^ stream;
    return (rng){rng_next(&random)};
}

/* From `low` to `high`, both included. */
static inline int rng_between(rng *random, int low, int high) {
    return low + (int)(((rng_next(random) >> 32) * (uint64_t)(high - low + 1)) >> 32);
}

static inline bool rng_one_in(rng *random, int odds) {
    return rng_between(random, 1, odds) == 1;
}

/* From 0 up to 1. */
static inline double rng_unit(rng *random) {
    return (double)(rng_next(random) >> 11) * 0x1p-53;
}

#define RNG_PICK(random, array) ((array)[rng_between((random), 0, (int)(sizeof(array) / sizeof((array)[0])) - 1)])

#endif
