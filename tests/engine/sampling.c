#include "sampling.h"

#include <stdio.h>

#include "options.h"
#include "support/unit.h"

typedef struct kind {
    void (*run)(const test_case *test);
    char name[32];
} kind;

typedef struct sampler {
    kind met[256];
    int kinds, cases;
} sampler;

static sampler of_all, of_slow;
static int left_out, left_out_on_slow;

/* Takes one of each `period` cases, a place later each time: the groups cycle through types and formats, and a fixed
 * stride could fall on one of them only. */
static bool takes(sampler *s, const kind *next, int64_t period) {
    const int place = s->cases++;
    for (const kind *met = s->met; met < s->met + s->kinds; met++)
        if (met->run == next->run && strcmp(met->name, next->name) == 0)
            return place % period == place / period % period;
    if (s->kinds < COUNT(s->met))
        s->met[s->kinds++] = *next;
    return true;
}

static bool has_slow_backend(void) {
    for (const backend *on = backends; on < backends + backend_count; on++)
        if (on->is_slow)
            return true;
    return false;
}

void sampling_start_group(void) {
    of_all = of_slow = (sampler){0};
}

bool sampling_takes(test_case *test) {
    kind next = {test->run, ""};
    if (test->on_slow && has_slow_backend()) {
        if (takes(&of_slow, &next, settings.slow_one_in))
            return true;
        test->on_slow = false;
        left_out_on_slow++;
    }
    const char *name = strchr(test->pipeline, '|') ? "chain" : test->pipeline;
    /* Where each back end has cases of its own, each must get one. */
    if (test->only)
        name = test->only->name;
    snprintf(next.name, sizeof next.name, "%.*s", (int)strcspn(name, " "), name);
    const bool is_taken = takes(&of_all, &next, settings.one_in);
    left_out += !is_taken;
    return is_taken;
}

void sampling_report(void) {
    if (left_out || left_out_on_slow)
        printf("this sample leaves out %d cases, and %d on OpenCL on a CPU\n", left_out, left_out_on_slow);
}
