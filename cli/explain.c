/* pixfuse explain: how a pipeline would run, without running it. */
#include <inttypes.h>
#include <stdio.h>

#include "json.h"
#include "setup.h"

static const struct {
    const char *name;
    pxf_plan_property property;
} sides[] = {{"left", PXF_PLAN_HALO_LEFT},
             {"right", PXF_PLAN_HALO_RIGHT},
             {"top", PXF_PLAN_HALO_TOP},
             {"bottom", PXF_PLAN_HALO_BOTTOM}};

static void print_halo(const pxf_shape *input, const pxf_plan *plan) {
    bool whole = true;
    for (size_t i = 0; i < COUNT(sides); i++)
        whole &= pxf_plan_get(plan, sides[i].property) == (i < 2 ? input->width : input->height) - 1;
    fputs(whole ? "halo     the whole image" : "halo     ", stdout);
    for (size_t i = 0; !whole && i < COUNT(sides); i++)
        printf("%s%" PRId64 " %s", i ? ", " : "", pxf_plan_get(plan, sides[i].property), sides[i].name);
}

static int32_t reduction_of(const subject *given) {
    return given->meaning ? given->meaning->reduction.factor : 0;
}

static bool is_volume(const subject *given) {
    return given->meaning && given->meaning->depth;
}

static void print_text(const subject *given, const pxf_plan *plan, const pxf_runner_report *report) {
    const pxf_shape *input = &given->shape;
    const int32_t reduction = reduction_of(given);
    fputs("input    ", stdout);
    print_shape(input);
    if (reduction)
        printf(", decoded at 1/%d", reduction);
    if (is_volume(given) && pxf_volumes_count(given->volumes) > 1)
        printf(", the first of %" PRId64 " volumes", pxf_volumes_count(given->volumes));
    fputs("\noutput   ", stdout);
    print_shape(&report->output);
    printf("\npasses   %" PRId64 "\n", pxf_plan_get(plan, PXF_PLAN_PASSES));
    for (size_t i = 0; pxf_plan_describe_pass(plan, i); i++) {
        printf("  %-6zu ", i + 1);
        print_escaped(stdout, pxf_plan_describe_pass(plan, i));
        putchar('\n');
    }
    print_halo(input, plan);
    if (is_volume(given))
        printf("; %" PRId64 " slices before, %" PRId64 " after", pxf_plan_get(plan, PXF_PLAN_HALO_FRONT),
               pxf_plan_get(plan, PXF_PLAN_HALO_BACK));
    printf("\nmemory   %.2f MB input, %.2f MB output, %.2f MB scratch\n", (double)pxf_shape_bytes(input) / 1e6,
           (double)pxf_shape_bytes(&report->output) / 1e6, (double)pxf_plan_get(plan, PXF_PLAN_SCRATCH_BYTES) / 1e6);
    printf("device   %s (%s)\nwhy      %s\n", report->device->name, report->device->model, report->reason);
}

static void print_json_shape(json *out, const char *key, const pxf_shape *shape) {
    json_open(out, key, '{');
    json_shape_fields(out, shape);
    json_close(out, '}');
}

static void print_json(const subject *given, const pxf_plan *plan, const pxf_runner_report *report) {
    const pxf_shape *input = &given->shape;
    const int32_t reduction = reduction_of(given);
    json out = {0};
    json_open(&out, NULL, '{');
    print_json_shape(&out, "input", input);
    if (reduction)
        json_integer(&out, "reduction", reduction);
    if (is_volume(given) && given->volumes)
        json_integer(&out, "volumes", pxf_volumes_count(given->volumes));
    print_json_shape(&out, "output", &report->output);
    json_open(&out, "passes", '[');
    for (size_t i = 0; pxf_plan_describe_pass(plan, i); i++)
        json_string(&out, NULL, pxf_plan_describe_pass(plan, i));
    json_close(&out, ']');
    json_open(&out, "halo", '{');
    for (size_t i = 0; i < COUNT(sides); i++)
        json_integer(&out, sides[i].name, pxf_plan_get(plan, sides[i].property));
    if (is_volume(given)) {
        json_integer(&out, "front", pxf_plan_get(plan, PXF_PLAN_HALO_FRONT));
        json_integer(&out, "back", pxf_plan_get(plan, PXF_PLAN_HALO_BACK));
    }
    json_close(&out, '}');
    json_open(&out, "bytes", '{');
    json_integer(&out, "input", (int64_t)pxf_shape_bytes(input));
    json_integer(&out, "output", (int64_t)pxf_shape_bytes(&report->output));
    json_integer(&out, "scratch", pxf_plan_get(plan, PXF_PLAN_SCRATCH_BYTES));
    json_close(&out, '}');
    json_string(&out, "device", report->device->name);
    json_string(&out, "reason", report->reason);
    json_close(&out, '}');
}

static exit_status explain_for(const setup *ready, const subject *input) {
    pxf_runner *runner;
    pxf_error error;
    if (pxf_runner_create(ready->pipeline, ready->device, ready->threads, &runner, &error) != PXF_OK)
        return report_device_error(ready, &error);
    const pxf_plan *plan;
    exit_status status = EXIT_DONE;
    if (pxf_runner_plan_with(runner, &input->shape, input->meaning, &plan, &error) == PXF_OK)
        (ready->given->values[OPTION_JSON] ? print_json : print_text)(input, plan, pxf_runner_get_report(runner));
    else
        status = report_plan_error(ready, &error);
    pxf_runner_destroy(runner);
    return status;
}

exit_status explain_command(const setup *ready) {
    subject input = {0};
    exit_status status = open_subject(ready, true, &input);
    if (status == EXIT_DONE)
        status = explain_for(ready, &input);
    close_subject(&input);
    return status;
}
