#include "compare.h"

#include <inttypes.h>

#include "content.h"
#include "options.h"
#include "strips.h"
#include "support/unit.h"

/* Which of a run's two images are in the device's memory. */
enum {
    INPUT_ON_DEVICE = 1,
    OUTPUT_ON_DEVICE = 2,
    BOTH_ON_DEVICE = 3
};

enum {
    MAX_STRIPPED_BYTES = 4 << 20
};

typedef struct comparison {
    const test_case *test;
    const char *pipeline;
    const buffer *input, *expected;
    backend *on;
    bool fused;
    runner runner;
    const allowance *allowed; /* or NULL */
} comparison;

/* A block of bytes on the host, and perhaps its copy on a device. */
typedef struct block {
    pxf_image host, resident;
} block;

pxf_status runner_create(pxf_device *device, const char *pipeline, const pxf_shape *shape, runner *r,
                         pxf_error *error) {
    *r = (runner){NULL, NULL};
    pxf_pipeline *parsed = NULL;
    pxf_status status = pxf_pipeline_parse(pipeline, &parsed, error);
    if (status == PXF_OK)
        status = pxf_plan_create_with(device, parsed, shape, &(pxf_meaning){.depth = depth_of(shape)}, &r->plan, error);
    if (status == PXF_OK)
        status = pxf_workspace_create(r->plan, &r->workspace, error);
    pxf_pipeline_destroy(parsed);
    return status;
}

void runner_destroy(runner *r) {
    pxf_workspace_destroy(r->workspace);
    pxf_plan_destroy(r->plan);
}

pxf_image run_plain(const char *pipeline, const pxf_image *input) {
    runner r;
    pxf_error refusal;
    if (runner_create(plain_cpu, pipeline, &input->shape, &r, &refusal) != PXF_OK)
        STOP("'%.300s' is refused: %s", pipeline, refusal.message);
    const pxf_shape shape = pxf_plan_output_shape(r.plan);
    const pxf_image output = image_create(&shape);
    ASSERT_OK(pxf_run(r.workspace, input, &output, NULL, &error));
    runner_destroy(&r);
    return output;
}

void print_case(const test_case *test, const char *pipeline) {
    print_error("  again: engine_test --seed %" PRId64 " --group %s --case %d\n  pipeline: %.900s\n", settings.seed,
                test->group, test->number, pipeline);
}

/* `bytes` becomes the block's own. */
static block block_of(void *bytes, size_t size) {
    const pxf_shape row = pxf_shape_of((int64_t)size, 1, 1, PXF_U8);
    return (block){.host = pxf_image_wrap(&row, bytes)};
}

/* Moves the block to the device if asked, and points `view` at wherever it then is. */
static pxf_status block_place(block *b, pxf_device *device, bool on_device, pxf_image *view, pxf_error *error) {
    view->data = b->host.data;
    if (!on_device)
        return PXF_OK;
    const pxf_status status = pxf_image_alloc(device, &b->host.shape, &b->resident, error);
    view->memory = b->resident.memory;
    view->data = b->resident.data;
    view->offset += b->resident.offset;
    return status == PXF_OK ? pxf_image_copy(device, &b->host, &b->resident, error) : status;
}

static pxf_status block_fetch(const block *b, pxf_device *device, pxf_error *error) {
    return b->resident.data ? pxf_image_copy(device, &b->resident, &b->host, error) : PXF_OK;
}

static pxf_status run_blocks(const comparison *c, int residence, block *input, block *output, pxf_error *error) {
    pxf_device *device = c->on->device;
    pxf_image from = c->input->view, to = c->expected->view;
    pxf_status status = block_place(input, device, residence & INPUT_ON_DEVICE, &from, error);
    if (status == PXF_OK)
        status = block_place(output, device, residence & OUTPUT_ON_DEVICE, &to, error);
    if (status == PXF_OK)
        status = pxf_run(c->runner.workspace, &from, &to, NULL, error);
    /* A run with a host image is done on return, and waiting here would hide it if it were not. */
    if (status == PXF_OK && residence == BOTH_ON_DEVICE)
        status = pxf_device_synchronize(device, NULL, error);
    if (status == PXF_OK)
        status = block_fetch(output, device, error);
    if (status == PXF_OK)
        status = block_fetch(input, device, error);
    pxf_image_free(device, &input->resident);
    pxf_image_free(device, &output->resident);
    return status;
}

static void report(const comparison *c, int residence, const char *problem) {
    c->on->failures++;
    print_error("WRONG on %s, %s, %s to %s memory: %s\n", c->on->name, c->fused ? "fused" : "unfused",
                residence & INPUT_ON_DEVICE ? "device" : "host", residence & OUTPUT_ON_DEVICE ? "device" : "host",
                problem);
    print_case(c->test, c->pipeline);
    for (size_t pass = 0; c->runner.plan && pxf_plan_describe_pass(c->runner.plan, pass); pass++)
        print_error("  pass %zu: %.300s\n", pass, pxf_plan_describe_pass(c->runner.plan, pass));
    buffer_print("input", c->input);
    buffer_print("output", c->expected);
}

static bool run_is_right(const comparison *c, int residence) {
    const size_t input_size = c->input->size, output_size = c->expected->size;
    block input = block_of(memcpy(allocate(input_size), c->input->view.data, input_size), input_size);
    block output = block_of(memset(allocate(output_size), GUARD_BYTE, output_size), output_size);
    pxf_error error;
    bool is_right = false;
    c->on->runs++;
    if (run_blocks(c, residence, &input, &output, &error) != PXF_OK) {
        report(c, residence, error.message);
    } else if (c->allowed && !allowance_settle(c->allowed, c->expected, output.host.data)) {
        report(c, residence, "samples are out of bounds");
        buffer_print_difference(c->expected, output.host.data);
    } else if (memcmp(output.host.data, c->expected->view.data, output_size) != 0) {
        report(c, residence, "the bytes differ");
        buffer_print_difference(c->expected, output.host.data);
    } else if (memcmp(input.host.data, c->input->view.data, input_size) != 0) {
        report(c, residence, "the input was changed");
    } else {
        is_right = true;
    }
    free(input.host.data);
    free(output.host.data);
    return is_right;
}

/* Strips need kernels of their own, which a slow back end compiles only for the samples. */
static bool suits_strips(const comparison *c) {
    const pxf_shape *shape = &c->input->view.shape;
    const bool is_quick = !c->on->is_plain && (!c->on->is_slow || strcmp(c->test->group, "sample") == 0);
    return is_quick && c->fused && !c->allowed && (shape->batch == 1 || volume_count == 1) &&
           pxf_shape_bytes(shape) <= MAX_STRIPPED_BYTES;
}

static bool strips_are_right(const comparison *c) {
    pxf_error error;
    c->on->runs++;
    const bool is_right = check_strips(&c->runner, &c->input->view, &c->expected->view, &error) == PXF_OK;
    if (!is_right)
        report(c, 0, error.message);
    return is_right;
}

static bool plan_is_right(comparison *c, int host_residence) {
    pxf_error error;
    setenv("PIXFUSE_FUSE", c->fused ? "1" : "0", 1);
    bool is_right = runner_create(c->on->device, c->pipeline, &c->input->view.shape, &c->runner, &error) == PXF_OK;
    unsetenv("PIXFUSE_FUSE");
    if (!is_right)
        report(c, 0, error.message);
    else if (c->on->is_cpu)
        is_right = run_is_right(c, 0);
    else
        is_right = run_is_right(c, BOTH_ON_DEVICE) && run_is_right(c, host_residence);
    if (is_right && suits_strips(c))
        is_right = strips_are_right(c);
    runner_destroy(&c->runner);
    return is_right;
}

void compare_backends(const test_case *test, const char *pipeline, const buffer *input, const buffer *expected,
                      rng *random) {
    compare_within(test, pipeline, input, expected, NULL, random);
}

void compare_within(const test_case *test, const char *pipeline, const buffer *input, const buffer *expected,
                    const allowance *allowed, rng *random) {
    static const int host_residences[] = {0, 0, INPUT_ON_DEVICE, OUTPUT_ON_DEVICE};
    const int host_residence = RNG_PICK(random, host_residences);
    int wrong = 0;
    for (backend *on = backends; on < backends + backend_count; on++) {
        if (!case_runs_on(test, on))
            continue;
        comparison c = {test, pipeline, input, expected, on, .fused = true, .allowed = allowed};
        wrong += !plan_is_right(&c, host_residence);
        c.fused = false;
        if (strpbrk(pipeline, "|("))
            wrong += !plan_is_right(&c, host_residence);
    }
    if (wrong)
        STOP("%d plans gave a wrong result", wrong);
}

void compare_images(const test_case *test, const char *pipeline, const pxf_image *input, const pxf_image *expected) {
    rng random = case_random(test);
    compare_backends(test, pipeline, &(buffer){*input, pxf_shape_bytes(&input->shape)},
                     &(buffer){*expected, pxf_shape_bytes(&expected->shape)}, &random);
}
