/* Large host images through pinned staging.
 *     gpu_staging_test DEVICE */
#include "backends/gpu/staging.h"
#include "core/image.h"
#include "support/random.h"
#include "support/unit.h"

enum {
    /* Pieces end within rows, and the lanes get unequal numbers of them. */
    WIDTH = 2003,
    HEIGHT = 1801,
    THREADS = 3
};

static const char *device_name;

static pxf_gpu *open_gpu(void) {
    pxf_device *device;
    pxf_error absence;
    if (pxf_device_open(device_name, THREADS, &device, &absence) != PXF_OK)
        skip_absent(device_name, absence.message);
    return (pxf_gpu *)device;
}

static pxf_image host_image(int64_t height, int64_t gap) {
    const pxf_shape shape = pxf_shape_of(WIDTH, height, 3, PXF_U8);
    pxf_image image = pxf_image_wrap(&shape, allocate(pxf_shape_bytes(&shape) + (size_t)(height * gap)));
    image.stride_y += gap;
    return image;
}

/* Both ways, each checked against the driver's own copy. */
static void cross(pxf_gpu *gpu, int64_t height, int64_t gap) {
    const pxf_image from = host_image(height, gap), plain = host_image(height, 0), back = host_image(height, gap);
    const size_t row_bytes = (size_t)plain.stride_y;
    rng random = {(uint64_t)(height + gap)};
    for (int64_t y = 0; y < height; y++)
        for (size_t i = 0; i < row_bytes; i++)
            pxf_image_row(&from, 0, y)[i] = (char)rng_next(&random);
    pxf_image resident;
    ASSERT_OK(pxf_image_alloc(&gpu->device, &from.shape, &resident, &error));
    ASSERT_OK(pxf_image_copy(&gpu->device, &from, &resident, &error));
    ASSERT_OK(gpu->driver->download(gpu, plain.data, resident.data, 0, pxf_shape_bytes(&plain.shape), NULL, &error));
    for (int64_t y = 0; y < height; y++)
        assert_true(memcmp(pxf_image_row(&plain, 0, y), pxf_image_row(&from, 0, y), row_bytes) == 0);
    ASSERT_OK(pxf_image_copy(&gpu->device, &resident, &back, &error));
    assert_true(memcmp(back.data, from.data, (size_t)(height * from.stride_y)) == 0);
    pxf_image_free(&gpu->device, &resident);
    free(from.data);
    free(plain.data);
    free(back.data);
}

static void nothing_is_pinned_until_that_pays(void **state) {
    (void)state;
    pxf_gpu *gpu = open_gpu();
    cross(gpu, HEIGHT, 5);
    assert_null(gpu->staging);
    gpu->unstaged_bytes = PXF_STAGING_REPAID_BYTES;
    cross(gpu, 100, 5);
    assert_null(gpu->staging);
    pxf_device_close(&gpu->device);
}

static void staged_images_arrive_whole(void **state) {
    (void)state;
    pxf_gpu *gpu = open_gpu();
    gpu->unstaged_bytes = PXF_STAGING_REPAID_BYTES;
    cross(gpu, HEIGHT, 5);
    assert_non_null(gpu->staging);
    cross(gpu, HEIGHT - 300, 1);
    cross(gpu, HEIGHT, 0);
    pxf_device_close(&gpu->device);
}

static void pinned_memory_is_not_staged(void **state) {
    (void)state;
    pxf_gpu *gpu = open_gpu();
    gpu->unstaged_bytes = PXF_STAGING_REPAID_BYTES;
    const pxf_shape shape = pxf_shape_of(WIDTH, HEIGHT, 3, PXF_U8);
    pxf_pinned pinned;
    ASSERT_OK(gpu->driver->allocate_pinned(&gpu->device, pxf_shape_bytes(&shape), &pinned, &error));
    const pxf_image image = pxf_image_wrap(&shape, pinned.data);
    assert_false(pxf_gpu_take_staging(gpu, &image));
    gpu->driver->free_pinned(&gpu->device, &pinned);
    pxf_device_close(&gpu->device);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_is_pinned_until_that_pays),
        cmocka_unit_test(staged_images_arrive_whole),
        cmocka_unit_test(pinned_memory_is_not_staged),
    };
    device_name = argc > 1 ? argv[1] : "opencl";
    return cmocka_run_group_tests_name("staging", tests, NULL, NULL);
}
