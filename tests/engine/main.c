/* One test body for every back end. See options.c for the command line. */
#include <stdio.h>

#include "cases.h"
#include "content.h"
#include "options.h"
#include "sampling.h"
#include "support/unit.h"

static void family_is_present(void **state) {
    const family *kind = *state;
    if (!kind->is_present)
        skip_absent(kind->name, kind->absence.message);
}

static void run_case(void **state) {
    const test_case *test = *state;
    if (backend_count == 0)
        skip_absent(settings.backends, "--backend selects nothing that is here");
    volume_count = 0;
    test->run(test);
}

static void list_cases(void) {
    cases_add_group("values", list_values);
    cases_add_group("weights", list_weights);
    cases_add_group("stages", list_stages);
    cases_add_group("taps", list_taps);
    cases_add_group("matrix", list_matrix);
    cases_add_group("sums", list_sums);
    cases_add_group("median", list_median);
    cases_add_group("extreme", list_extreme);
    cases_add_group("histograms", list_histograms);
    cases_add_group("objects", list_objects);
    cases_add_group("distance", list_distance);
    cases_add_group("missing", list_missing);
    cases_add_group("loads", list_loads);
    cases_add_group("resample", list_resample);
    cases_add_group("volumes", list_volumes);
    cases_add_group("remap", list_remap);
    cases_add_group("warp", list_warp);
    cases_add_group("augmentation", list_augmentation);
    cases_add_group("sample", list_sample);
    cases_add_group("random", list_random);
    cases_add_group("operands", list_operands);
    cases_add_group("sizes", list_sizes);
    cases_add_group("huge", list_huge);
    cases_add_group("threads", list_threads);
    cases_add_group("fft", list_fft);
    cases_add_group("shifts", list_shifts);
    cases_add_group("spectrum", list_spectrum);
    cases_add_group("filters", list_filters);
    cases_add_group("local_tone", list_local_tone);
    cases_add_group("masks", list_masks);
    cases_add_group("magnitudes", list_magnitudes);
}

/* An absent back end is reported once, in the group "backends", unless it is required: that fails any run. */
static bool is_reported(const family *kind) {
    return !settings.groups || is_listed(settings.groups, "backends") ||
           (!kind->is_present && is_listed(getenv("PIXFUSE_REQUIRE"), kind->name));
}

static int run_selection(void) {
    struct CMUnitTest *tests = allocate((size_t)(family_count + case_count + 1) * sizeof *tests);
    size_t count = 0;
    for (family *kind = families; kind < families + family_count; kind++)
        if (is_reported(kind))
            tests[count++] = (struct CMUnitTest){kind->name, family_is_present, .initial_state = kind};
    for (int i = 0; i < case_count; i++)
        tests[count++] = (struct CMUnitTest){cases[i].name, run_case, .initial_state = &cases[i]};
    int failures = 0;
    if (count == 0) {
        fputs("the options select no case\n", stderr);
        failures = settings.shards == 1;
    } else if (settings.list) {
        for (size_t i = 0; i < count; i++)
            puts(tests[i].name);
    } else {
        failures = _cmocka_run_group_tests("engine", tests, count, NULL, NULL);
    }
    free(tests);
    return failures;
}

int main(int argc, char **argv) {
    if (!options_read(argc, argv))
        return 2;
    backends_open();
    list_cases();
    const int failures = run_selection();
    sampling_report();
    cases_free();
    backends_close();
    return failures != 0;
}
