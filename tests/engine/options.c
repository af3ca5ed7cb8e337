#include "options.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

options settings = {.seed = 1,
                    .count = 120,
                    .only_case = -1,
                    .shards = 1,
                    .shapes = 9,
                    .max_samples = INT64_MAX,
                    .one_in = 1,
                    .slow_one_in = 1};

static const char usage[] =
    "usage: engine_test [OPTION]...\n"
    "  --backend A,B      those whose names start so: cpu, cpu/avx2, cuda, cuda:0/plain, opencl:1\n"
    "  --group A,B        the cases of those groups; each name that --list prints starts with its group\n"
    "  --match TEXT       the cases with TEXT in their names\n"
    "  --case N           case N of each group\n"
    "  --shard I/N        every Nth case, starting from the Ith (0 is the first)\n"
    "  --one-in N         a sample: the first case of each kind in each group, and one in N of the others\n"
    "  --slow-one-in N    the same for the cases that OpenCL on a CPU takes\n"
    "  --seed N           other pipelines, shapes, layouts and samples (1)\n"
    "  --count N          how many random pipelines (120)\n"
    "  --shapes N         how many shapes for each pipeline; the first two are the large ones (9)\n"
    "  --max-samples N    shrinks larger images, and skips cases that need them\n"
    "  --full             gives OpenCL on a CPU every case, not a spread of them\n"
    "  --list             names the cases and runs none\n"
    "PIXFUSE_REQUIRE=avx2,avx512,neon,cuda,opencl,opencl-gpu makes the absence of those back ends a failure.\n";

/* Reads a number that `terminator` follows. */
static const char *read_number(const char *text, char terminator, int64_t least, int64_t *value) {
    char *end;
    *value = strtoll(text, &end, 10);
    return end != text && *end == terminator && *value >= least ? end : NULL;
}

static bool read_option(int letter, const char *value) {
    const char *slash;
    switch (letter) {
    case 'b':
        settings.backends = value;
        return true;
    case 'g':
        settings.groups = value;
        return true;
    case 'm':
        settings.match = value;
        return true;
    case 'c':
        return read_number(value, '\0', 0, &settings.only_case);
    case 'i':
        slash = read_number(value, '/', 0, &settings.shard);
        return slash && read_number(slash + 1, '\0', settings.shard + 1, &settings.shards);
    case 'o':
        return read_number(value, '\0', 1, &settings.one_in);
    case 'w':
        return read_number(value, '\0', 1, &settings.slow_one_in);
    case 's':
        return read_number(value, '\0', 0, &settings.seed);
    case 'n':
        return read_number(value, '\0', 0, &settings.count);
    case 'p':
        return read_number(value, '\0', 1, &settings.shapes);
    case 'x':
        return read_number(value, '\0', 64, &settings.max_samples);
    case 'f':
        return settings.full = true;
    case 'l':
        return settings.list = true;
    default:
        return false;
    }
}

bool options_read(int argc, char **argv) {
    static const struct option known[] = {
        {"backend", required_argument, NULL, 'b'},
        {"group", required_argument, NULL, 'g'},
        {"match", required_argument, NULL, 'm'},
        {"case", required_argument, NULL, 'c'},
        {"shard", required_argument, NULL, 'i'},
        {"one-in", required_argument, NULL, 'o'},
        {"slow-one-in", required_argument, NULL, 'w'},
        {"seed", required_argument, NULL, 's'},
        {"count", required_argument, NULL, 'n'},
        {"shapes", required_argument, NULL, 'p'},
        {"max-samples", required_argument, NULL, 'x'},
        {"full", no_argument, NULL, 'f'},
        {"list", no_argument, NULL, 'l'},
        {NULL, 0, NULL, 0},
    };
    bool valid = true;
    for (int letter; valid && (letter = getopt_long(argc, argv, "", known, NULL)) != -1;)
        valid = read_option(letter, optarg);
    if (valid && optind == argc)
        return true;
    fputs(usage, stderr);
    return false;
}
