/* Each item of a batch gets the result or the error that it would get alone. */
#include <stdio.h>
#include <unistd.h>

#include "batch/trial.h"

enum {
    LEAST_GROUP = 5
};

static void try_setting(pxf_device *device, const trial_setting *setting) {
    trial *t = trial_create(device, setting);
    pxf_batch *batch = trial_batch(t, LEAST_GROUP);
    trial_run(t, batch, false);
    trial_run(t, batch, true);
    pxf_batch_destroy(batch);
    trial_destroy(t);
}

static void mixed_items_become_a_tensor(void **state) {
    pxf_device *device = open_or_skip(*state);
    try_setting(device, &(trial_setting){TRAINING_PIPELINE, 48, ALL_KINDS, 0, 150, 1});
    try_setting(device, &(trial_setting){TRAINING_PIPELINE, 1, JPEG_BYTES, 3, 150, 2});
    try_setting(device, &(trial_setting){"saturation $n", 6, IMAGES, 3, 60, 3});
    pxf_device_close(device);
}

static void every_primitive_takes_ragged_items(void **state) {
    static const char *const pipelines[] = {
        "crop $x $y 16 16 | gamma $n | absdiff (load mask)",
        "crop $x $y $w $h | rotate 90 | pad $n 2 3 40 border=wrap",
        "rotate $n size=same | perspective [1 0 $x; 0 1 $y; 0.001 0 1] | deskew",
        "gaussian 1 | absdiff (load $other)",
        "correlate [1 $n 3; 0 1 2; 2 0 1] divide=16",
        "box 41 | median 3 when=$on",
        "dilate 3 | otsu",
        "threshold 150 | label",
        "convert f32 | resize 32x32 | fftshift",
        "crop $x $y 16 16 | lowpass 0.2",
    };
    pxf_device *device = open_or_skip(*state);
    for (int i = 0; i < COUNT(pipelines); i++)
        try_setting(device, &(trial_setting){pipelines[i], 6, IMAGES | JPEG_BYTES, 1, 200, (uint64_t)i});
    pxf_device_close(device);
}

/* More than a GPU takes at once. Each is a stack of two, and read from right to left. */
static void many_items_of_any_layout(void **state) {
    enum {
        ITEMS = 2100,
        WIDEST = 5
    };
    static uint8_t samples[ITEMS][2][WIDEST], results[ITEMS][2][WIDEST];
    static pxf_image outputs[ITEMS];
    pxf_device *device = open_or_skip(*state);
    pxf_pipeline *pipeline;
    pxf_batch *batch;
    rng random = {6};
    memset(results, 0, sizeof results);
    ASSERT_OK(pxf_pipeline_parse("invert", &pipeline, &error));
    ASSERT_OK(pxf_batch_create(device, pipeline, 0, &batch, &error));
    ASSERT_OK(pxf_batch_start(batch, ITEMS, NULL, &error));
    for (int i = 0; i < ITEMS; i++) {
        for (int k = 0; k < 2 * WIDEST; k++)
            samples[i][k / WIDEST][k % WIDEST] = (uint8_t)rng_next(&random);
        const pxf_shape shape = {1 + i % WIDEST, 1, 2, 1, .type = PXF_U8};
        const pxf_image input = {shape, PXF_MEMORY_HOST, samples[i], shape.width - 1, -1, WIDEST, 1, WIDEST};
        outputs[i] = (pxf_image){shape, PXF_MEMORY_HOST, results[i], 0, 1, WIDEST, 1, WIDEST};
        ASSERT_OK(pxf_batch_set_image(batch, (size_t)i, &input, NULL, &error));
    }
    ASSERT_OK(pxf_batch_run(batch, outputs, NULL, &error));
    assert_int_equal(pxf_batch_failures(batch), 0);
    for (int i = 0; i < ITEMS; i++)
        for (int n = 0; n < 2; n++)
            for (int x = 0, last = i % WIDEST; x < WIDEST; x++)
                assert_int_equal(results[i][n][x], x <= last ? 255 - samples[i][n][last - x] : 0);
    pxf_batch_destroy(batch);
    pxf_pipeline_destroy(pipeline);
    pxf_device_close(device);
}

static void assert_item_error(const pxf_batch *batch, size_t item, pxf_status status, const char *words) {
    const pxf_error *error = pxf_batch_item_error(batch, item);
    if (!error)
        STOP("item %zu has not failed", item);
    check_failure("an item", error->status, error, status, words);
}

static void failing_items_harm_no_other(void **state) {
    pxf_device *device = open_or_skip(*state);
    trial *t = trial_create(device, &(trial_setting){TRAINING_PIPELINE, 12, JPEG_BYTES, 3, 150, 3});
    pxf_batch *batch = trial_batch(t, LEAST_GROUP);
    t->numbers[0][1] = 1000;
    t->items[3].size = t->items[3].size * 3 / 4;
    for (int binds = 0; binds < 2; binds++) {
        ASSERT_OK(trial_fill(t, batch, false, &error));
        ASSERT_OK(pxf_batch_set_bytes(batch, 5, "a shopping list", 15, &error));
        ASSERT_OK(pxf_batch_set_path(batch, 7, "no/such.jpg", &error));
        t->outputs[9].shape.height--;
        if (binds) {
            ASSERT_OK(pxf_batch_bind(batch, &error));
            assert_int_equal(pxf_batch_failures(batch), 3);
            assert_int_equal(pxf_batch_output_shape(batch, 9).height, 20);
            t->outputs[7] = (pxf_image){0};
        }
        ASSERT_OK(pxf_batch_run(batch, t->outputs, NULL, &error));
        assert_int_equal(trial_check(t, batch), 5);
        assert_item_error(batch, 1, PXF_ERROR_PIPELINE, "crop");
        assert_item_error(batch, 3, PXF_ERROR_FILE, "");
        assert_item_error(batch, 5, PXF_ERROR_FILE, "");
        assert_item_error(batch, 7, PXF_ERROR_FILE, "no/such.jpg");
        assert_item_error(batch, 9, PXF_ERROR_ARGUMENT, "the shape of the output");
    }
    pxf_batch_destroy(batch);
    trial_destroy(t);
    pxf_device_close(device);
}

static void a_file_of_several_pages_is_refused(void **state) {
    static const char two_pages[] = "P5 1 1 255 aP5 1 1 255 b";
    pxf_device *device = open_or_skip(*state);
    trial *t = trial_create(device, &(trial_setting){"invert", 1, IMAGES, 1, 40, 4});
    pxf_batch *batch = trial_batch(t, LEAST_GROUP);
    ASSERT_OK(trial_fill(t, batch, false, &error));
    ASSERT_OK(pxf_batch_set_bytes(batch, 0, two_pages, sizeof two_pages - 1, &error));
    ASSERT_OK(pxf_batch_run(batch, t->outputs, NULL, &error));
    assert_item_error(batch, 0, PXF_ERROR_FILE, "2 pages");
    pxf_batch_destroy(batch);
    trial_destroy(t);
    pxf_device_close(device);
}

static void a_pipe_is_read_once(void **state) {
    pxf_device *device = open_or_skip(*state);
    trial *t = trial_create(device, &(trial_setting){TRAINING_PIPELINE, 2, JPEG_BYTES, 3, 40, 4});
    pxf_batch *batch = trial_batch(t, LEAST_GROUP);
    int ends[2];
    char path[32];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], t->items[1].bytes, t->items[1].size), t->items[1].size);
    close(ends[1]);
    (void)snprintf(path, sizeof path, "/dev/fd/%d", ends[0]);
    ASSERT_OK(trial_fill(t, batch, false, &error));
    ASSERT_OK(pxf_batch_set_path(batch, 1, path, &error));
    ASSERT_OK(pxf_batch_run(batch, t->outputs, NULL, &error));
    assert_int_equal(trial_check(t, batch), 0);
    close(ends[0]);
    pxf_batch_destroy(batch);
    trial_destroy(t);
    pxf_device_close(device);
}

static bool always(void *context) {
    (void)context;
    return true;
}

static void wrong_calls_and_interrupts_leave_the_batch_usable(void **state) {
    pxf_device *device = open_or_skip(*state);
    trial *t = trial_create(device, &(trial_setting){TRAINING_PIPELINE, 4, IMAGES, 3, 60, 5});
    pxf_batch *batch = trial_batch(t, LEAST_GROUP);
    trial_run(t, batch, false);
    ASSERT_FAILS(pxf_batch_set_numbers(batch, "x", t->numbers[0], 3, &error), PXF_ERROR_ARGUMENT, "3 values for 4");
    ASSERT_FAILS(pxf_batch_set_path(batch, 4, "a.png", &error), PXF_ERROR_ARGUMENT, "no item 4");
    ASSERT_FAILS(pxf_batch_run(batch, NULL, NULL, &error), PXF_ERROR_ARGUMENT, "NULL");

    /* The last batch's values do not carry over. */
    ASSERT_OK(pxf_batch_start(batch, 2, NULL, &error));
    ASSERT_OK(pxf_batch_set_image(batch, 0, &t->items[0].samples, NULL, &error));
    ASSERT_OK(pxf_batch_run(batch, t->outputs, NULL, &error));
    assert_item_error(batch, 0, PXF_ERROR_PIPELINE, "$x has no value");
    assert_item_error(batch, 1, PXF_ERROR_ARGUMENT, "not been set");
    ASSERT_OK(pxf_batch_start(batch, 0, NULL, &error));
    ASSERT_OK(pxf_batch_run(batch, NULL, NULL, &error));

    ASSERT_OK(trial_fill(t, batch, false, &error));
    pxf_set_interrupt_check(always, NULL);
    pxf_status status = PXF_OK;
    /* The check is not run at once. */
    while (status == PXF_OK)
        status = pxf_batch_run(batch, t->outputs, NULL, NULL);
    pxf_set_interrupt_check(NULL, NULL);
    assert_int_equal(status, PXF_ERROR_INTERRUPTED);
    trial_run(t, batch, false);
    pxf_batch_destroy(batch);
    trial_destroy(t);
    pxf_device_close(device);
}

#define ON_EACH(test) ON(test, "cpu"), ON(test, "cuda"), ON(test, "opencl")

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_EACH(mixed_items_become_a_tensor),
        ON_EACH(every_primitive_takes_ragged_items),
        ON_EACH(many_items_of_any_layout),
        ON_EACH(failing_items_harm_no_other),
        ON_EACH(a_file_of_several_pages_is_refused),
        ON_EACH(a_pipe_is_read_once),
        ON_EACH(wrong_calls_and_interrupts_leave_the_batch_usable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
