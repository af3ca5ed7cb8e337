/* Stacks as volumes: reading them, and a runner whose every allocation may fail. */
#include <pixfuse/volumes.h>
#include <unistd.h>

#include "api/allocator.h"
#include "files.h"
#include "run/files/runner.h"

enum {
    SIDE = 64,
    DEPTH = 12,
    CHANNELS = 2,
    BUDGET_STEP = 16 << 10
};

/* ImageJ's, with the channels in turns. */
static pxf_image save_stack(void) {
    static const pxf_axis axes[] = {{'Z', DEPTH, 1.5, "µm", NULL},
                                    {'C', CHANNELS, 0, NULL, NULL},
                                    {'Y', SIDE, 0.2, "µm", NULL},
                                    {'X', SIDE, 0.2, "µm", NULL}};
    need_format("a.tif");
    pxf_shape shape = pxf_shape_of(SIDE, SIDE, 1, PXF_U8);
    shape.batch = (int64_t)DEPTH * CHANNELS;
    const pxf_image stack = noise_image(shape);
    const pxf_meaning meaning = {.axes = axes, .axis_count = COUNT(axes)};
    pxf_file_options options = pxf_file_options_or_defaults(NULL);
    options.compression = PXF_COMPRESSION_NONE;
    ASSERT_OK(pxf_file_write_with("in.tif", &stack, &meaning, NULL, &options, &error));
    return stack;
}

static void a_volume_is_read_in_slabs(void **state) {
    (void)state;
    const pxf_image stack = save_stack();
    pxf_file_options options = pxf_file_options_or_defaults(NULL);
    ASSERT_OK(pxf_file_options_set_pages(&options, "0,1,4,5,8,9", &error));
    pxf_reader *reader;
    pxf_volumes *volumes;
    const pxf_volume *volume;
    ASSERT_OK(pxf_reader_open("in.tif", &options, &reader, &error));
    ASSERT_OK(pxf_volumes_create(reader, NULL, &volumes, &error));
    assert_int_equal(pxf_volumes_count(volumes), CHANNELS);

    static uint8_t samples[2][SIDE][SIDE];
    pxf_image slab = stack;
    slab.data = samples;
    slab.shape.batch = 2;
    ASSERT_FAILS(pxf_volumes_read(volumes, &slab, &error), PXF_ERROR_ARGUMENT, "no volume has been started");
    ASSERT_FAILS(pxf_volumes_start(volumes, CHANNELS, &volume, &error), PXF_ERROR_ARGUMENT, "no volume 2");
    ASSERT_OK(pxf_volumes_start(volumes, 1, &volume, &error));
    assert_int_equal(volume->shape.batch, 3);
    assert_int_equal(volume->meaning->depth, 3);
    assert_int_equal(volume->meaning->slice_pages[2], 9);
    assert_true(volume->meaning->axes[0].spacing == 3);
    ASSERT_OK(pxf_volumes_read(volumes, &slab, &error));
    assert_memory_equal(samples[0], pxf_image_row(&stack, 1, 0), sizeof samples[0]);
    assert_memory_equal(samples[1], pxf_image_row(&stack, 5, 0), sizeof samples[1]);
    ASSERT_FAILS(pxf_volumes_read(volumes, &slab, &error), PXF_ERROR_ARGUMENT, "at most the 1 that are left");
    pxf_volumes_destroy(volumes);
    pxf_reader_close(reader);
    free(stack.data);
}

static pxf_status process(const pxf_pipeline *pipeline, int64_t budget, pxf_error *error) {
    pxf_file_options options = pxf_file_options_or_defaults(NULL);
    options.compression = PXF_COMPRESSION_NONE;
    pxf_runner *runner;
    pxf_status status = pxf_runner_create(pipeline, "cpu", 1, &runner, error);
    if (status == PXF_OK) {
        runner->worker.budget = (pxf_memory_budget){.bytes = budget, .chosen = true};
        status = pxf_runner_process(runner, "in.tif", "out.tif", &options, error);
    }
    pxf_runner_destroy(runner);
    return status;
}

static void assert_output_is(const uint8_t *expected, size_t size) {
    size_t found_size;
    uint8_t *found = load_bytes("out.tif", &found_size);
    assert_int_equal(found_size, size);
    assert_memory_equal(found, expected, size);
    free(found);
    unlink("out.tif");
}

/* With the least budget that does, it goes in slabs, and a channel that has to wait is in a file. */
static void assert_survives(const char *text) {
    pxf_pipeline *pipeline;
    ASSERT_OK(pxf_pipeline_parse(text, &pipeline, &error));
    ASSERT_OK(process(pipeline, 1 << 28, &error));
    size_t size;
    uint8_t *whole = load_bytes("out.tif", &size);
    int64_t budget = BUDGET_STEP;
    while (process(pipeline, budget, NULL) == PXF_ERROR_MEMORY)
        budget += BUDGET_STEP;
    assert_output_is(whole, size);
    allocator_watch(NO_FAILURE);
    ASSERT_OK(process(pipeline, budget, &error));
    const int count = allocator_stop().attempted;
    assert_output_is(whole, size);
    /* Most of them repeat, for each slice. */
    for (int failing = 0; failing < count; failing += 1 + count / 400) {
        pxf_error error = {0};
        allocator_watch(failing);
        const pxf_status status = process(pipeline, budget, &error);
        assert_int_equal(allocator_stop().unreleased, 0);
        if (status == PXF_OK)
            assert_output_is(whole, size);
        else
            assert_failure(status, &error, PXF_ERROR_MEMORY, "memory");
        assert_int_equal(count_files(), 1);
    }
    free(whole);
    pxf_pipeline_destroy(pipeline);
}

static void allocations_may_fail(void **state) {
    (void)state;
    free(save_stack().data);
    assert_survives("cast f32 | box 3x3x3 | resize 64x64x5");
    assert_survives("sub (load in.tif | flip x) | cast f32 | box 1x1x3 | project max | cast u8 | otsu");
}

int main(void) {
    const struct CMUnitTest tests[] = {FILE_TEST(a_volume_is_read_in_slabs), FILE_TEST(allocations_may_fail)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
