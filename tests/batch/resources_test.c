/* What a batch asks of a GPU's driver and of the allocator. */
#include "api/allocator.h"
#include "backends/gpu/ragged/wave_parts.h"
#include "batch/trial.h"
#include "run/batch/entry.h"

typedef struct driver_calls {
    int launches, uploads, allocations, waits;
} driver_calls;

static driver_calls calls;
static pxf_gpu_driver real, counting;

static pxf_status count_launch(pxf_gpu *gpu, pxf_ready_launch *ready, void *stream, pxf_error *error) {
    calls.launches++;
    return real.launch(gpu, ready, stream, error);
}

static pxf_status count_upload(pxf_gpu *gpu, const void *host, void *memory, int64_t offset, size_t bytes, void *stream,
                               pxf_error *error) {
    calls.uploads++;
    return real.start_upload(gpu, host, memory, offset, bytes, stream, error);
}

static pxf_status count_allocation(pxf_gpu *gpu, size_t bytes, const void *contents, void **memory, pxf_error *error) {
    calls.allocations++;
    return real.allocate(gpu, bytes, contents, memory, error);
}

static pxf_status count_pinning(pxf_device *device, size_t bytes, pxf_pinned *pinned, pxf_error *error) {
    calls.allocations++;
    return real.allocate_pinned(device, bytes, pinned, error);
}

static pxf_status count_wait(pxf_gpu *gpu, void *stream, pxf_error *error) {
    calls.waits++;
    return real.synchronize(gpu, stream, error);
}

static pxf_device *open_counting(const char *name) {
    pxf_gpu *gpu = (pxf_gpu *)open_or_skip(name);
    counting = real = *gpu->driver;
    counting.launch = count_launch;
    counting.start_upload = count_upload;
    counting.allocate = count_allocation;
    counting.allocate_pinned = count_pinning;
    counting.synchronize = count_wait;
    gpu->driver = &counting;
    return &gpu->device;
}

static driver_calls counted_run(trial *t, pxf_batch *batch) {
    ASSERT_OK(trial_fill(t, batch, false, &error));
    calls = (driver_calls){0};
    ASSERT_OK(pxf_batch_run(batch, t->outputs, NULL, &error));
    const driver_calls made = calls;
    assert_int_equal(trial_check(t, batch), 0);
    return made;
}

static driver_calls warm_calls(pxf_device *device, const char *pipeline, int count, int kinds) {
    trial *t = trial_create(device, &(trial_setting){pipeline, count, kinds, 3, 100, 1});
    pxf_batch *batch = trial_batch(t, PXF_LEAST_GROUP_ENTRIES);
    counted_run(t, batch);
    const driver_calls made = counted_run(t, batch);
    pxf_batch_destroy(batch);
    trial_destroy(t);
    return made;
}

static void a_warm_batch_of_any_length_has_the_same_launches(void **state) {
    static const int kinds[] = {DEVICE_IMAGES, HOST_IMAGES, JPEG_BYTES | JPEG_PATHS};
    pxf_device *device = open_counting(*state);
    for (int i = 0; i < COUNT(kinds); i++) {
        const driver_calls few = warm_calls(device, TRAINING_PIPELINE, 2, kinds[i]),
                           many = warm_calls(device, TRAINING_PIPELINE, MOST_ITEMS, kinds[i]);
        assert_int_equal(many.launches, few.launches);
        assert_int_equal(many.uploads, few.uploads);
        assert_int_equal(many.allocations, 0);
        assert_int_equal(many.waits, 0);
    }
    assert_int_equal(warm_calls(device, "rotate $n size=32", MOST_ITEMS, DEVICE_IMAGES).launches, 1);
    pxf_device_close(device);
}

static void a_batch_beyond_the_limits_goes_in_waves(void **state) {
    enum {
        LIMIT = 40000 /* more than some items take, and less than others do */
    };
    pxf_device *device = open_counting(*state);
    trial *t = trial_create(device, &(trial_setting){TRAINING_PIPELINE, 24, ALL_KINDS, 3, 220, 2});
    pxf_batch *batch = trial_batch(t, PXF_LEAST_GROUP_ENTRIES);
    batch->waves->wave->pinned_limit = LIMIT;
    batch->waves->decoding_limit = 5 * (int64_t)LIMIT;
    assert_true(counted_run(t, batch).uploads > 3);
    trial_run(t, batch, true);
    assert_in_range(batch->waves->wave->table_bytes, 1, LIMIT);
    pxf_batch_destroy(batch);
    trial_destroy(t);
    pxf_device_close(device);
}

/* Whatever fails says that memory ran out, and the batch then works. */
static void live(trial *t, int failing, allocations *made) {
    pxf_batch *batch = NULL;
    pxf_error failure = {0};
    allocator_watch(failing);
    pxf_status status = pxf_batch_create(t->device, t->pipeline, 1, &batch, &failure);
    if (status == PXF_OK)
        status = trial_fill(t, batch, true, &failure);
    if (status == PXF_OK)
        status = pxf_batch_run(batch, t->outputs, NULL, &failure);
    for (int i = 0; status == PXF_OK && i < t->setting.count; i++)
        if (pxf_batch_item_error(batch, (size_t)i))
            failure = *pxf_batch_item_error(batch, (size_t)i);
    if (status == PXF_OK)
        trial_check(t, batch);
    if (failure.status != PXF_OK)
        check_failure("a batch", failure.status, &failure, PXF_ERROR_MEMORY, "memory");
    if (batch && failure.status != PXF_OK)
        trial_run(t, batch, true);
    pxf_batch_destroy(batch);
    *made = allocator_stop();
}

static void each_allocation_may_fail(void **state) {
    pxf_device *device;
    pxf_device_close(open_or_skip(*state));
    ASSERT_OK(pxf_device_open(*state, 1, &device, &error));
    trial *t = trial_create(device, &(trial_setting){"crop $x $y $w $h | resize 8x8", 2, HOST_IMAGES, 1, 40, 3});
    allocations all, made;
    /* The device keeps the kernels of the first. */
    live(t, NO_FAILURE, &all);
    live(t, NO_FAILURE, &all);
    for (int failing = 0; failing < all.attempted; failing++) {
        live(t, failing, &made);
        if (made.unreleased)
            STOP("%d blocks leak when allocation %d fails", made.unreleased, failing);
    }
    trial_destroy(t);
    pxf_device_close(device);
}

#define ON_GPUS(test) ON(test, "cuda"), ON(test, "opencl")

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_GPUS(a_warm_batch_of_any_length_has_the_same_launches),
        ON_GPUS(a_batch_beyond_the_limits_goes_in_waves),
        ON(each_allocation_may_fail, "cpu"),
        ON_GPUS(each_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
