#include "cpu/harness.h"

pxf_image random_layout(rng *random, const pxf_shape *shape, bool is_input, fenced *memory) {
    pxf_image image = {.shape = *shape};
    int64_t *strides[] = {&image.stride_channel, &image.stride_x, &image.stride_y, &image.stride_batch};
    const int64_t lengths[] = {shape->channels, shape->width, shape->height, shape->batch};
    static const int orders[][4] = {{0, 1, 2, 3}, {0, 1, 2, 3}, {0, 1, 2, 3}, {1, 2, 0, 3}, {1, 0, 2, 3}, {3, 2, 0, 1}};
    const int *order = RNG_PICK(random, orders);
    int64_t extent = (int64_t)pxf_type_size(shape->type);
    for (int k = 0; k < 4; k++) {
        const int axis = order[k];
        int64_t stride = extent + (rng_one_in(random, 8) ? (int64_t)pxf_type_size(shape->type) : 0);
        if (is_input && rng_one_in(random, 20))
            stride = 0;
        extent += stride * (lengths[axis] - 1);
        *strides[axis] = rng_one_in(random, 10) ? -stride : stride;
        image.offset += *strides[axis] < 0 ? stride * (lengths[axis] - 1) : 0;
    }
    *memory = fenced_create(extent, rng_one_in(random, 2));
    image.data = memory->data;
    return image;
}

pxf_image gapless(const pxf_shape *shape) {
    return pxf_image_wrap(shape, allocate(pxf_shape_bytes(shape)));
}

pxf_device *open_cpu(const char *cap, int32_t threads) {
    pxf_device *device = NULL;
    setenv("PIXFUSE_CPU", cap, 1);
    ASSERT_OK(pxf_cpu_family.open(0, threads, &device, &error));
    pxf_pool_destroy(((pxf_cpu_device *)device)->pool);
    ASSERT_OK(pxf_pool_create(threads, &((pxf_cpu_device *)device)->pool, &error));
    device->record.info.compute_units = threads;
    return device;
}

void run_schedule(pxf_device *device, const pxf_schedule *schedule, const pxf_image *input, const pxf_image *output) {
    void *executable = NULL, *state = NULL;
    ASSERT_OK(device->backend->prepare(device, schedule, &executable, &error));
    assert_in_range(device->backend->scratch_bytes(executable), 1, 64 << 20);
    ASSERT_OK(device->backend->create_state(device, &state, &error));
    ASSERT_OK(device->backend->attach(state, executable, &error));
    ASSERT_OK(device->backend->run(state, (pxf_image[]){*input, *output}, NULL, (double[PXF_PHASE_COUNT]){0}, &error));
    device->backend->destroy_state(state);
    device->backend->release(executable);
}
