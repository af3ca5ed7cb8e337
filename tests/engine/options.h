/* The engine test's command line. */
#ifndef TESTS_ENGINE_OPTIONS_H
#define TESTS_ENGINE_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct options {
    const char *backends, *groups, *match; /* NULL for all */
    int64_t seed, count, only_case, shard, shards, shapes, max_samples;
    int64_t one_in, slow_one_in; /* see sampling.h */
    bool full, list;
} options;

extern options settings;

/* Prints the usage and returns false if the arguments are wrong. */
bool options_read(int argc, char **argv);

#endif
