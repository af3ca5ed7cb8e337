/* On CUDA a plan of several launches runs as a graph, which must follow the caller's images and the caller's capture.
 */
#include <dlfcn.h>

#include "backends/gpu/cuda/api.h"
#include "support/unit.h"

enum {
    SIDE = 48,
    IMAGES = 8
};

/* Image i holds sample_of(i, ...), and the pipeline inverts it by way of its spectrum. */
typedef struct fixture {
    pxf_device *device;
    pxf_plan *plan;
    pxf_workspace *workspace;
    pxf_image inputs[IMAGES], outputs[IMAGES];
} fixture;

static uint8_t sample_of(int image, int place) {
    return (uint8_t)(place * (2 * image + 1) + image);
}

static fixture open_fixture(void) {
    fixture f = {0};
    pxf_error absence;
    if (pxf_device_open("cuda", 0, &f.device, &absence) != PXF_OK)
        skip_absent("cuda", absence.message);
    const pxf_shape shape = pxf_shape_of(SIDE, SIDE, 1, PXF_U8);
    pxf_pipeline *pipeline;
    ASSERT_OK(pxf_pipeline_parse("fft | ifft | cast u8 | invert", &pipeline, &error));
    ASSERT_OK(pxf_plan_create(f.device, pipeline, &shape, &f.plan, &error));
    pxf_pipeline_destroy(pipeline);
    ASSERT_OK(pxf_workspace_create(f.plan, &f.workspace, &error));
    for (int i = 0; i < IMAGES; i++) {
        uint8_t samples[SIDE * SIDE];
        for (int place = 0; place < SIDE * SIDE; place++)
            samples[place] = sample_of(i, place);
        const pxf_image host = pxf_image_wrap(&shape, samples);
        ASSERT_OK(pxf_image_alloc(f.device, &shape, &f.inputs[i], &error));
        ASSERT_OK(pxf_image_alloc(f.device, &shape, &f.outputs[i], &error));
        ASSERT_OK(pxf_image_copy(f.device, &host, &f.inputs[i], &error));
        ASSERT_OK(pxf_image_copy(f.device, &host, &f.outputs[i], &error));
    }
    return f;
}

static void close_fixture(fixture *f) {
    pxf_workspace_destroy(f->workspace);
    pxf_plan_destroy(f->plan);
    for (int i = 0; i < IMAGES; i++) {
        pxf_image_free(f->device, &f->inputs[i]);
        pxf_image_free(f->device, &f->outputs[i]);
    }
    pxf_device_close(f->device);
}

static void run(const fixture *f, int image, void *stream) {
    ASSERT_OK(pxf_run(f->workspace, &f->inputs[image], &f->outputs[image], stream, &error));
}

static void expect_output(const fixture *f, int image, bool is_inverted) {
    uint8_t samples[SIDE * SIDE];
    const pxf_image host = pxf_image_wrap(&f->outputs[image].shape, samples);
    ASSERT_OK(pxf_image_copy(f->device, &f->outputs[image], &host, &error));
    for (int place = 0; place < SIDE * SIDE; place++)
        assert_int_equal(samples[place], is_inverted ? 255 - sample_of(image, place) : sample_of(image, place));
}

static void runs_in_flight_keep_their_own_images(void **state) {
    (void)state;
    fixture f = open_fixture();
    /* The GPU falls behind, so that the graph is changed while earlier runs of it wait. */
    for (int i = 0; i < 200 + IMAGES; i++)
        run(&f, i < 200 ? 0 : i - 200, NULL);
    ASSERT_OK(pxf_device_synchronize(f.device, NULL, &error));
    for (int i = 0; i < IMAGES; i++)
        expect_output(&f, i, true);
    close_fixture(&f);
}

static void a_run_can_be_captured(void **state) {
    (void)state;
    fixture f = open_fixture();
    struct {
        int (*begin)(void *stream, int mode);
        int (*end)(void *stream, void **graph);
    } capture;
    void *driver = dlopen("libcuda.so.1", RTLD_NOW), *context, *stream, *graph, *runnable;
    assert_non_null(driver);
    assert_null(
        pxf_library_bind(driver, (const char *[]){"cuStreamBeginCapture_v2", "cuStreamEndCapture"}, 2, &capture));
    assert_int_equal(pxf_cuda.cuDevicePrimaryCtxRetain(&context, 0), 0);
    assert_int_equal(pxf_cuda.cuCtxPushCurrent_v2(context), 0);
    assert_int_equal(pxf_cuda.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING), 0);

    run(&f, 0, stream);
    assert_int_equal(capture.begin(stream, 0), 0);
    run(&f, 1, stream);
    assert_int_equal(capture.end(stream, &graph), 0);
    run(&f, 2, stream);
    ASSERT_OK(pxf_device_synchronize(f.device, stream, &error));
    for (int i = 0; i < 3; i++)
        expect_output(&f, i, i != 1);
    assert_int_equal(pxf_cuda.cuGraphInstantiateWithFlags(&runnable, graph, 0), 0);
    assert_int_equal(pxf_cuda.cuGraphLaunch(runnable, stream), 0);
    ASSERT_OK(pxf_device_synchronize(f.device, stream, &error));
    expect_output(&f, 1, true);

    pxf_cuda.cuGraphExecDestroy(runnable);
    pxf_cuda.cuGraphDestroy(graph);
    pxf_cuda.cuStreamDestroy_v2(stream);
    pxf_cuda.cuCtxPopCurrent_v2(&context);
    pxf_cuda.cuDevicePrimaryCtxRelease_v2(0);
    dlclose(driver);
    close_fixture(&f);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(runs_in_flight_keep_their_own_images),
                                       cmocka_unit_test(a_run_can_be_captured)};
    return cmocka_run_group_tests_name("chain", tests, NULL, NULL);
}
