/* A case is one pipeline and format, which costs a GPU a compilation, run on many shapes, which cost nothing. */
#ifndef TESTS_ENGINE_CASES_H
#define TESTS_ENGINE_CASES_H

#include "backends.h"
#include "reference/reference.h"
#include "support/random.h"

typedef struct test_case test_case;

struct test_case {
    void (*run)(const test_case *test);
    ref_format format;
    int64_t width, height, batch; /* 0 for a spread of sizes */
    bool any_layout;              /* also planar, with gaps between pixels and so on, which are kernels of their own */
    bool on_slow;                 /* among the few that OpenCL on a CPU takes */
    backend *only;                /* NULL for all */
    const void *data;
    bool structured; /* also takes the contents that have a structure */
    int shapes;      /* fewer than the options say, or 0 */

    /* Set by case_add. */
    const char *group;
    int number;
    char *pipeline, *name;
};

/* A case as a line of a table. */
typedef struct case_row {
    const char *pipeline;
    ref_format format;
    int64_t width, height, batch;
    bool on_slow;
} case_row;

extern test_case *cases;
extern int case_count;

/* Lists the group's cases that the options select. */
void cases_add_group(const char *group, void (*list)(void));
/* Copies `model`, with the formatted text as its pipeline. */
void case_add(test_case model, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Adds the row as a case of run_trials. The last two are as in test_case. */
void case_add_row(const case_row *row, bool any_layout, int shapes);
void cases_free(void);

/* The random numbers of the group's next case, or of a listed one. They do not depend on which cases are selected. */
rng case_next_random(void);
rng case_random(const test_case *test);
/* Whether the group's next case is one of every `period`. */
bool case_next_is_every(int period);

bool case_runs_on(const test_case *test, const backend *on);

void list_values(void);
void list_weights(void);
void list_stages(void);
void list_taps(void);
void list_matrix(void);
void list_sums(void);
void list_median(void);
void list_extreme(void);
void list_histograms(void);
void list_objects(void);
void list_distance(void);
void list_local_tone(void);
void list_missing(void);
void list_loads(void);
void list_resample(void);
void list_volumes(void);
void list_remap(void);
void list_warp(void);
void list_augmentation(void);
void list_sample(void);
void list_random(void);
void list_operands(void);
void list_sizes(void);
void list_huge(void);
void list_threads(void);
void list_fft(void);
void list_shifts(void);
void list_spectrum(void);
void list_filters(void);
void list_masks(void);
void list_magnitudes(void);

#endif
