/* The rule behind "auto", against a pretended GPU that does no work and fails on demand. */
#include <ftw.h>
#include <stdio.h>

#include "core/error.h"
#include "run/files/device_choice.h"
#include "support/unit.h"

static struct {
    pxf_status opening, planning, running; /* what each step returns */
    bool absent;
    int opened, runs;
} gpu;

static pxf_status outcome(pxf_status status, pxf_error *error) {
    return status == PXF_OK ? PXF_OK : pxf_fail(error, status, "a pretended fault");
}

static void close_gpu(pxf_device *device) {
    free(device);
}

static pxf_status prepare(pxf_device *device, const pxf_schedule *schedule, void **executable, pxf_error *error) {
    (void)device, (void)schedule;
    *executable = NULL;
    return outcome(gpu.planning, error);
}

static void describe_pass(const void *executable, int32_t pass, pxf_text *text) {
    (void)executable, (void)pass;
    pxf_text_append(text, "pretended");
}

static pxf_status create_state(pxf_device *device, void **state, pxf_error *error) {
    (void)device, (void)error;
    *state = NULL;
    return PXF_OK;
}

static pxf_status attach(void *state, const void *executable, pxf_error *error) {
    (void)state, (void)executable, (void)error;
    return PXF_OK;
}

static pxf_status run(void *state, const pxf_image images[], void *stream, double phase_ms[PXF_PHASE_COUNT],
                      pxf_error *error) {
    (void)state, (void)images, (void)stream;
    phase_ms[PXF_PHASE_UPLOAD] = 5;
    gpu.runs++;
    return outcome(gpu.running, error);
}

static pxf_status open_gpu(const char *name, int32_t threads, pxf_device **device, pxf_error *error) {
    static const pxf_backend backend = {.close = close_gpu,
                                        .prepare = prepare,
                                        .describe_pass = describe_pass,
                                        .create_state = create_state,
                                        .attach = attach,
                                        .destroy_state = free,
                                        .run = run};
    assert_string_equal(name, "auto");
    gpu.opened++;
    PXF_TRY(outcome(gpu.opening, error));
    if (gpu.absent)
        return pxf_device_open("cpu", threads, device, error);
    *device = allocate(sizeof **device);
    **device = (pxf_device){&backend, {.info = {.is_gpu = true, .memory = PXF_MEMORY_CUDA}, .name = "cuda:0"}};
    pxf_device_record_link(&(*device)->record);
    return PXF_OK;
}

static pxf_pipeline *pipeline;
static pxf_device_choice choice;

static void start(const char *text, const char *device) {
    memset(&gpu, 0, sizeof gpu);
    ASSERT_OK(pxf_pipeline_parse(text, &pipeline, &error));
    ASSERT_OK(pxf_device_choice_open(&choice, pipeline, device, 1, &error));
    choice.open_fastest = open_gpu;
}

static int finish(void **state) {
    (void)state;
    pxf_device_choice_close(&choice);
    pxf_pipeline_destroy(pipeline);
    return 0;
}

static const char *device_for(int64_t side) {
    const pxf_shape shape = pxf_shape_of(side, side, 1, PXF_U8);
    ASSERT_OK(pxf_device_choice_plan(&choice, &shape, NULL, &error));
    return pxf_device_get_info(choice.chosen->device)->name;
}

enum {
    SMALL = 512,
    HUGE_SIDE = 40000
};

/* Blurs a constant image, and returns a pixel of the result: 0 if the pretended GPU was left to do it. */
static int run_small(double phase_ms[PXF_PHASE_COUNT]) {
    static uint8_t from[SMALL * SMALL], to[SMALL * SMALL];
    memset(from, 200, sizeof from);
    memset(to, 0, sizeof to);
    device_for(SMALL);
    const pxf_image input = pxf_image_wrap(&choice.shape, from), output = pxf_image_wrap(&choice.shape, to);
    ASSERT_OK(pxf_device_choice_run(&choice, &input, &output, phase_ms, &error));
    pxf_device_choice_note_done(&choice);
    return to[SMALL];
}

static void only_heavy_work_starts_a_gpu(void **state) {
    (void)state;
    start("gaussian 8", "auto");
    assert_string_equal(device_for(256), "cpu");
    assert_string_equal(device_for(4000), "cpu");
    assert_int_equal(gpu.opened, 0);
    assert_string_equal(device_for(HUGE_SIDE), "cuda:0");
    /* Now that it has started, lighter work gains too. */
    assert_string_equal(device_for(4000), "cuda:0");
    assert_int_equal(gpu.opened, 1);
}

static void a_copy_never_repays_its_transfers(void **state) {
    (void)state;
    start("", "auto");
    assert_string_equal(device_for(1000000), "cpu");
    assert_int_equal(gpu.opened, 0);
}

static void codecs_repay_a_gpu_on_many_large_photos_only(void **state) {
    (void)state;
    start("", "auto");
    choice.workers = 16;
    choice.images_ahead = 100;
    assert_string_equal(device_for(6000), "cpu");
    choice.ends = (pxf_gpu_ends){true, true};
    choice.images_ahead = 100000;
    assert_string_equal(device_for(500), "cpu");
    choice.images_ahead = 1;
    assert_string_equal(device_for(6000), "cpu");
    choice.images_ahead = 65;
    assert_string_equal(device_for(6000), "cuda:0");
}

static void a_named_device_is_kept(void **state) {
    (void)state;
    start("gaussian 8", "cpu");
    assert_string_equal(device_for(HUGE_SIDE), "cpu");
    assert_int_equal(gpu.opened, 0);
}

static void savings_add_up_over_a_batch(void **state) {
    (void)state;
    start("gaussian 8", "auto");
    assert_int_equal(run_small((double[PXF_PHASE_COUNT]){0}), 200);
    assert_true(choice.savings_forgone_ms > 0);
    choice.savings_forgone_ms = 2000;
    double phase_ms[PXF_PHASE_COUNT] = {0};
    assert_int_equal(run_small(phase_ms), 0);
    assert_float_equal(phase_ms[PXF_PHASE_UPLOAD], 5, 0);
}

static void each_new_size_of_a_transform_must_repay_its_kernels(void **state) {
    (void)state;
    start("lowpass 0.05 border=wrap", "auto");
    choice.images_ahead = 1000;
    assert_string_equal(device_for(4096), "cuda:0");
    assert_string_equal(device_for(4096), "cuda:0");
    assert_string_equal(device_for(4000), "cpu");
    choice.savings_forgone_ms = 1500;
    assert_string_equal(device_for(3840), "cuda:0");
    assert_string_equal(device_for(3600), "cpu");
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place) {
    (void)about, (void)kind, (void)place;
    return remove(path);
}

static void kernels_in_the_cache_need_less_work_to_repay_a_gpu(void **state) {
    char folder[] = "kernels-XXXXXX";
    assert_non_null(mkdtemp(folder));
    setenv("PIXFUSE_CACHE", folder, 1);
    start("median 15", "auto");
    assert_string_equal(device_for(7000), "cpu");
    assert_string_equal(device_for(HUGE_SIDE), "cuda:0");
    pxf_device_choice_note_done(&choice);
    finish(state);
    start("median 17", "auto");
    assert_string_equal(device_for(7000), "cpu");
    finish(state);
    start("median 15", "auto");
    assert_string_equal(device_for(7000), "cuda:0");
    setenv("PIXFUSE_CACHE", "", 1);
    assert_int_equal(nftw(folder, remove_entry, 1, FTW_DEPTH), 0);
}

static void each_workers_buffers_count_against_a_gpu(void **state) {
    (void)state;
    start("gaussian 20", "auto");
    choice.images_ahead = 30;
    choice.workers = 64;
    assert_string_equal(device_for(4000), "cpu");
    choice.workers = 2;
    assert_string_equal(device_for(4000), "cuda:0");
}

static void a_missing_gpu_is_looked_for_once(void **state) {
    (void)state;
    start("gaussian 8", "auto");
    gpu.absent = true;
    assert_string_equal(device_for(HUGE_SIDE), "cpu");
    assert_string_equal(device_for(HUGE_SIDE + 1), "cpu");
    assert_string_equal(choice.reason, "there is no usable GPU");
    assert_int_equal(gpu.opened, 1);
}

static void a_gpu_that_lacks_memory_is_tried_again_for_another_shape(void **state) {
    (void)state;
    start("gaussian 8", "auto");
    gpu.planning = PXF_ERROR_MEMORY;
    assert_string_equal(device_for(HUGE_SIDE), "cpu");
    assert_string_equal(choice.reason, "the GPU failed: a pretended fault");
    gpu.planning = PXF_OK;
    assert_string_equal(device_for(HUGE_SIDE), "cpu");
    assert_string_equal(device_for(HUGE_SIDE / 2), "cuda:0");
}

static void a_gpu_that_fails_in_a_run_hands_it_to_the_cpu(void **state) {
    (void)state;
    start("gaussian 8", "auto");
    assert_string_equal(device_for(HUGE_SIDE), "cuda:0");
    gpu.running = PXF_ERROR_DEVICE;
    double phase_ms[PXF_PHASE_COUNT] = {0};
    assert_int_equal(run_small(phase_ms), 200);
    assert_int_equal(gpu.runs, 1);
    assert_ptr_equal(choice.chosen, &choice.fallback);
    assert_float_equal(phase_ms[PXF_PHASE_UPLOAD], 0, 0);
    assert_string_equal(device_for(HUGE_SIDE), "cpu");
}

static void a_transform_costs_more_at_a_rough_size(void **state) {
    (void)state;
    start("lowpass 0.05 border=wrap", "auto");
    assert_string_equal(device_for(20000), "cpu");
    assert_string_equal(device_for(19997), "cuda:0");
}

static void a_transform_that_the_gpu_cannot_take_goes_to_the_cpu(void **state) {
    static const pxf_status faults[] = {PXF_ERROR_MEMORY, PXF_ERROR_DEVICE};
    for (int i = 0; i < 4; i++) {
        if (i > 0)
            finish(state);
        start("lowpass 0.05", "auto");
        assert_string_equal(device_for(HUGE_SIDE), "cuda:0");
        choice.savings_forgone_ms = 2000;
        *(i < 2 ? &gpu.planning : &gpu.running) = faults[i % 2];
        assert_int_equal(run_small((double[PXF_PHASE_COUNT]){0}), 200);
        assert_int_equal(gpu.runs, i >= 2);
        assert_string_equal(choice.reason, "the GPU failed: a pretended fault");
    }
}

static void a_gpu_that_cannot_be_opened_leaves_the_cpu(void **state) {
    (void)state;
    start("gaussian 8", "auto");
    gpu.opening = PXF_ERROR_DEVICE;
    assert_string_equal(device_for(HUGE_SIDE), "cpu");
    assert_int_equal(gpu.opened, 1);
}

int main(void) {
    setenv("PIXFUSE_CACHE", "", 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(only_heavy_work_starts_a_gpu, finish),
        cmocka_unit_test_teardown(a_copy_never_repays_its_transfers, finish),
        cmocka_unit_test_teardown(codecs_repay_a_gpu_on_many_large_photos_only, finish),
        cmocka_unit_test_teardown(a_named_device_is_kept, finish),
        cmocka_unit_test_teardown(savings_add_up_over_a_batch, finish),
        cmocka_unit_test_teardown(each_new_size_of_a_transform_must_repay_its_kernels, finish),
        cmocka_unit_test_teardown(kernels_in_the_cache_need_less_work_to_repay_a_gpu, finish),
        cmocka_unit_test_teardown(each_workers_buffers_count_against_a_gpu, finish),
        cmocka_unit_test_teardown(a_missing_gpu_is_looked_for_once, finish),
        cmocka_unit_test_teardown(a_gpu_that_lacks_memory_is_tried_again_for_another_shape, finish),
        cmocka_unit_test_teardown(a_gpu_that_fails_in_a_run_hands_it_to_the_cpu, finish),
        cmocka_unit_test_teardown(a_transform_costs_more_at_a_rough_size, finish),
        cmocka_unit_test_teardown(a_transform_that_the_gpu_cannot_take_goes_to_the_cpu, finish),
        cmocka_unit_test_teardown(a_gpu_that_cannot_be_opened_leaves_the_cpu, finish),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
