/* Running out of host memory at any point is an error that leaks nothing, and a warm run needs none. */
#include "allocator.h"
#include "job.h"

enum {
    WIDTH = 320,
    HEIGHT = 240,
    MAX_PIXEL_BYTES = 4 * sizeof(float)
};

typedef struct scenario {
    const char *pipeline;
    pxf_shape shape;
    bool is_flipped; /* left to right, which is not the tuned layout */
} scenario;

static pxf_status add_stage_by_calls(pxf_pipeline *pipeline, pxf_error *error) {
    pxf_status status = pxf_pipeline_add(pipeline, "convolve", error);
    if (status == PXF_OK)
        status = pxf_pipeline_set_matrix(pipeline, "row", (double[]){1, -2, 3}, 1, 3, error);
    if (status == PXF_OK)
        status = pxf_pipeline_set_text(pipeline, "column", "[1 1]", error);
    return status == PXF_OK ? pxf_pipeline_set_number(pipeline, "divide", 4, error) : status;
}

static pxf_status run_once(const scenario *s, const pxf_plan *plan, pxf_workspace *workspace, void *result,
                           pxf_error *error) {
    pxf_image input = {0};
    const pxf_status status = pxf_image_alloc(NULL, &s->shape, &input, error);
    if (status != PXF_OK)
        return status;
    for (size_t i = 0, bytes = pxf_shape_bytes(&s->shape); i < bytes; i++)
        ((uint8_t *)input.data)[i] = (uint8_t)(i % 61);
    pxf_image view = input;
    if (s->is_flipped) {
        view.offset += view.stride_y - view.stride_x;
        view.stride_x = -view.stride_x;
    }
    const pxf_shape shape = pxf_plan_output_shape(plan);
    const pxf_image output = pxf_image_wrap(&shape, result);
    const pxf_status ran = pxf_run(workspace, &view, &output, NULL, error);
    pxf_image_free(NULL, &input);
    return ran;
}

/* Two variants, and the first again at another size. Planar images take a schedule of their own. */
static pxf_status bind_and_run(pxf_program *program, void *result, pxf_error *error) {
    static uint8_t samples[3 * WIDTH * HEIGHT];
    pxf_status status = PXF_OK;
    for (int64_t round = 0; status == PXF_OK && round < 3; round++) {
        const int64_t side = 20 + round;
        const pxf_image input = {.data = samples,
                                 .shape = pxf_shape_of(side, side, 3, PXF_U8),
                                 .stride_x = 1,
                                 .stride_y = side,
                                 .stride_channel = side * side};
        pxf_image output = input;
        output.data = result;
        for (size_t i = 0; i < pxf_shape_bytes(&input.shape); i++)
            samples[i] = (uint8_t)(i % 61);
        status = pxf_program_set_number(program, "n", (double)(round != 1), error);
        if (status == PXF_OK)
            status = pxf_program_set_image(program, "other", &input, error);
        if (status == PXF_OK)
            status = pxf_program_bind(program, &input.shape, NULL, NULL, error);
        if (status == PXF_OK)
            status = pxf_program_run(program, &input, &output, NULL, error);
    }
    return status;
}

static pxf_status life_of_a_program(const pxf_pipeline *pipeline, pxf_device *device, void *result, pxf_error *error) {
    pxf_program *program;
    pxf_status status = pxf_program_create(device, pipeline, &program, error);
    if (status == PXF_OK && (status = bind_and_run(program, result, error)) != PXF_OK)
        assert_int_equal(bind_and_run(program, result, NULL), PXF_OK);
    pxf_program_destroy(program);
    return status;
}

static pxf_status whole_life(const scenario *s, void *result, pxf_error *error) {
    pxf_device *device = NULL;
    pxf_pipeline *pipeline = NULL;
    pxf_plan *plan = NULL;
    pxf_workspace *workspace = NULL;
    pxf_status status = pxf_device_open("cpu", 2, &device, error);
    if (status == PXF_OK)
        status = pxf_pipeline_parse(s->pipeline, &pipeline, error);
    if (status == PXF_OK)
        status = add_stage_by_calls(pipeline, error);
    if (status == PXF_OK)
        status = pxf_pipeline_parameter_at(pipeline, 0) ? life_of_a_program(pipeline, device, result, error)
                                                        : pxf_plan_create(device, pipeline, &s->shape, &plan, error);
    pxf_steps *steps = NULL;
    if (status == PXF_OK && plan && s->shape.batch == 1)
        status = pxf_steps_create(plan, &steps, error);
    pxf_steps_destroy(steps);
    if (status == PXF_OK && plan)
        status = pxf_workspace_create(plan, &workspace, error);
    if (status == PXF_OK && plan) {
        status = run_once(s, plan, workspace, result, error);
        /* Only one allocation fails, so a workspace that is still sound works the second time. */
        if (status != PXF_OK)
            assert_int_equal(run_once(s, plan, workspace, result, NULL), PXF_OK);
    }
    pxf_workspace_destroy(workspace);
    pxf_plan_destroy(plan);
    pxf_pipeline_destroy(pipeline);
    pxf_device_close(device);
    return status;
}

static void each_allocation_may_fail(void **state) {
    const size_t bytes = (size_t)WIDTH * HEIGHT * MAX_PIXEL_BYTES;
    void *undisturbed = allocate(bytes), *result = allocate(bytes);
    allocator_watch(NO_FAILURE);
    ASSERT_OK(whole_life(*state, undisturbed, &error));
    const allocations all = allocator_stop();
    assert_int_equal(all.unreleased, 0);
    int refusals = 0;
    for (int failing = 0; failing < all.attempted; failing++) {
        pxf_error error = {0};
        allocator_watch(failing);
        const pxf_status status = whole_life(*state, memset(result, 0, bytes), &error);
        const int unreleased = allocator_stop().unreleased;
        if (unreleased)
            STOP("%d blocks leak when allocation %d fails: %s", unreleased, failing, error.message);
        if (status == PXF_OK)
            assert_true(memcmp(result, undisturbed, bytes) == 0);
        else
            check_failure("a call", status, &error, PXF_ERROR_MEMORY, "memory");
        refusals += status != PXF_OK;
    }
    print_message("%d allocations, of which %d are needed\n", all.attempted, refusals);
    assert_true(refusals > 0);
    free(undisturbed);
    free(result);
}

static void only_the_first_run_allocates(void **state) {
    job *j = job_create_on(*state);
    pxf_image input, output;
    ASSERT_OK(pxf_image_alloc(j->device, &j->shape, &input, &error));
    ASSERT_OK(pxf_image_alloc(j->device, &j->shape, &output, &error));
    ASSERT_OK(pxf_image_copy(j->device, &j->input, &input, &error));
    for (int round = 0; round < 3; round++) {
        allocator_watch(NO_FAILURE);
        job_run(j);
        ASSERT_OK(pxf_run(j->workspace, &input, &output, NULL, &error));
        ASSERT_OK(pxf_device_synchronize(j->device, NULL, &error));
        const int attempted = allocator_stop().attempted;
        if (round > 0)
            assert_int_equal(attempted, 0);
    }
    pxf_image_free(j->device, &input);
    pxf_image_free(j->device, &output);
    job_destroy(j);
}

int main(void) {
    static scenario chain = {
        "gray | gamma 0.4 | gaussian 2 | threshold 190", {WIDTH, HEIGHT, 1, 3, .type = PXF_U8}, false};
    static scenario alpha = {"gaussian 1 | flatten 9 | channel 2 0", {WIDTH, HEIGHT, 1, 4, PXF_U16, true, 3}, true};
    static scenario floats = {"levels 0 2 | gaussian 3x1 border=constant fill=1 | correlate row=[1 2] | rgb",
                              {WIDTH, HEIGHT, 1, 1, .type = PXF_F32},
                              false};
    static scenario filter = {"gamma 2 | bandpass 0.1 0.2 | gray", {64, 48, 1, 4, PXF_U8, true, 3}, true};
    static scenario primes = {"notch 0.1 0.2 0.05 border=wrap | fftshift", {67, 41, 1, 1, .type = PXF_U16}, false};
    static scenario transforms = {"fft | ifft | spectrum", {40, 23, 2, 1, .type = PXF_U8}, false};
    static scenario program = {.pipeline =
                                   "gamma 2 | correlate [1 $n] when=$n | add $n (load $other) | sub (load $other)"};
    const struct CMUnitTest tests[] = {
        {"each_allocation_may_fail_in_a_program", each_allocation_may_fail, .initial_state = &program},
        {"each_allocation_may_fail_in_the_chain", each_allocation_may_fail, .initial_state = &chain},
        {"each_allocation_may_fail_with_alpha", each_allocation_may_fail, .initial_state = &alpha},
        {"each_allocation_may_fail_on_floats", each_allocation_may_fail, .initial_state = &floats},
        {"each_allocation_may_fail_in_a_filter", each_allocation_may_fail, .initial_state = &filter},
        {"each_allocation_may_fail_at_prime_sizes", each_allocation_may_fail, .initial_state = &primes},
        {"each_allocation_may_fail_in_transforms", each_allocation_may_fail, .initial_state = &transforms},
        {"only_the_first_run_allocates_on_cpu", only_the_first_run_allocates, .initial_state = "cpu"},
        {"only_the_first_run_allocates_on_cuda", only_the_first_run_allocates, .initial_state = "cuda"},
        {"only_the_first_run_allocates_on_opencl", only_the_first_run_allocates, .initial_state = "opencl"},
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
