#include "cases.h"

#include <stdio.h>

#include "content.h"
#include "options.h"
#include "sampling.h"
#include "support/unit.h"
#include "trial.h"

enum {
    PLAIN_PERIOD = 7 /* a prime, to fall on every type and format */
};

test_case *cases;
int case_count;

static const char *current_group;
static int next_number;
static int64_t candidates; /* the cases that passed every option but --shard */

void cases_add_group(const char *group, void (*list)(void)) {
    current_group = group;
    next_number = 0;
    sampling_start_group();
    if (!settings.groups || is_listed(settings.groups, group))
        list();
}

static char *name_case(const test_case *test) {
    enum {
        SHOWN = 90
    };
    char alpha[24] = "";
    if (test->format.alpha != REF_NO_ALPHA)
        snprintf(alpha, sizeof alpha, " alpha %d", test->format.alpha);
    char *name;
    if (asprintf(&name, "%s %d: %s x%d%s '%.*s%s'%s%s", test->group, test->number,
                 pxf_type_name(library_type(test->format.type)), test->format.channels, alpha, SHOWN, test->pipeline,
                 strlen(test->pipeline) > SHOWN ? "..." : "", test->only ? " on " : "",
                 test->only ? test->only->name : "") < 0)
        STOP("no memory to name case %d", test->number);
    return name;
}

static bool is_selected(const test_case *test) {
    /* A case that no selected back end takes is left out. With no back end at all it is a skip. */
    bool runs = backend_count == 0;
    for (int b = 0; b < backend_count; b++)
        runs |= case_runs_on(test, &backends[b]);
    return runs && (settings.only_case < 0 || settings.only_case == test->number) &&
           (!settings.match || strstr(test->name, settings.match)) && candidates++ % settings.shards == settings.shard;
}

void case_add(test_case model, const char *format, ...) {
    va_list values;
    va_start(values, format);
    const int length = vasprintf(&model.pipeline, format, values);
    va_end(values);
    test_case *grown = realloc(cases, (size_t)(case_count + 1) * sizeof *cases);
    if (length < 0 || !grown)
        STOP("no memory for case %d", next_number);
    cases = grown;
    model.group = current_group;
    model.number = next_number++;
    model.name = name_case(&model);
    if (is_selected(&model) && sampling_takes(&model)) {
        cases[case_count++] = model;
    } else {
        free(model.pipeline);
        free(model.name);
    }
}

void case_add_row(const case_row *row, bool any_layout, int shapes) {
    case_add((test_case){run_trials, row->format, row->width, row->height, row->batch, .any_layout = any_layout,
                         .on_slow = row->on_slow, .shapes = shapes},
             "%s", row->pipeline);
}

void cases_free(void) {
    for (int i = 0; i < case_count; i++) {
        free(cases[i].pipeline);
        free(cases[i].name);
    }
    free(cases);
}

static rng stream_of(const char *group, int number) {
    uint64_t stream = 0;
    while (*group)
        stream = stream * 31 + (uint64_t)*group++;
    return rng_stream((uint64_t)settings.seed, stream << 32 | (uint32_t)number);
}

rng case_next_random(void) {
    return stream_of(current_group, ~next_number);
}

rng case_random(const test_case *test) {
    return stream_of(test->group, test->number);
}

bool case_next_is_every(int period) {
    return next_number % period == 0;
}

bool case_runs_on(const test_case *test, const backend *on) {
    if (test->only)
        return test->only == on;
    if (settings.full || settings.only_case >= 0)
        return true;
    /* Plain C has run a lone stage already, for the reference. Running it again adds only the threads and layouts. */
    if (on->is_plain && backend_count > 1 && test->run == run_trials && !strpbrk(test->pipeline, "|("))
        return test->number % PLAIN_PERIOD == 0;
    return !on->is_slow || test->on_slow;
}
