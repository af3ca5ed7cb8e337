/* The GPU's JPEG encoder against libjpeg-turbo, as the writer uses it.
 *     gpu_jpeg_encode_test DEVICE [tiny] */
#include "backends/gpu/jpeg_encode/encoder.h"
#include "core/image.h"
#include "support/random.h"
#include "support/unit.h"

typedef enum content {
    NOISE,
    BLANK,
    EXTREMES, /* only 0 and 255, which gives the longest codes */
    SMOOTH,
    SPECKS, /* faint and fine, which gives long runs of zeros */
    CONTENTS
} content;

typedef enum layout {
    GAPLESS,
    PADDED,
    PLANAR,
    REVERSED,
    LAYOUTS
} layout;

typedef struct picture {
    int width, height, channels, quality;
    content content;
    layout layout;
} picture;

static const char *device_name;
static pxf_device *device;
static pxf_gpu_jpeg_encoder *encoder;
static pxf_error absence;
static rng random_numbers = {1};

static int draw(int count) {
    return rng_between(&random_numbers, 0, count - 1);
}

static uint8_t sample_of(content kind, int x, int y, int c) {
    switch (kind) {
    case NOISE:
        return (uint8_t)draw(256);
    case BLANK:
        return 255;
    case EXTREMES:
        return (y / 8 % 2 ? draw(2) : (x / 8 + c) % 2) ? 255 : 0;
    case SMOOTH:
        return (uint8_t)(x * (c + 1) + 2 * y + draw(4));
    default:
        return (uint8_t)(100 + (x + y) % 2 * (x / 8 % 5) * 9 + 20 * c);
    }
}

/* A view of memory that has room for 3 more bytes in each row. */
static pxf_image view_of(const picture *p, void *memory) {
    const pxf_shape shape = pxf_shape_of(p->width, p->height, p->channels, PXF_U8);
    pxf_image image = pxf_image_wrap(&shape, memory);
    if (p->layout == PADDED) {
        image.offset = 1;
        image.stride_y += 3;
    } else if (p->layout == PLANAR) {
        image.stride_x = 1;
        image.stride_y = p->width;
        image.stride_channel = (int64_t)p->width * p->height;
    } else if (p->layout == REVERSED) {
        image.offset = (int64_t)pxf_shape_bytes(&shape) - 1;
        image.stride_x *= -1;
        image.stride_y *= -1;
        image.stride_channel *= -1;
    }
    return image;
}

static void encode_on_device(const pxf_image *image, const pxf_file_options *options, pxf_bytes *file) {
    pxf_writer *writer;
    pxf_bytes header = {0}, scan;
    pxf_jpeg_coding coding;
    const pxf_changes changes = pxf_no_changes(NULL);
    ASSERT_OK(pxf_writer_open(&(pxf_writing){.memory = file, .pages = 1}, options, &writer, &error));
    ASSERT_OK(pxf_writer_start_page(writer, &image->shape, &changes, &error));
    ASSERT_OK(pxf_jpeg_make_header(writer, &header, &coding, &error));
    ASSERT_OK(pxf_gpu_jpeg_encode(encoder, image, &coding, NULL, &scan, &error));
    ASSERT_OK(pxf_writer_write_coded(writer, &header, &scan, &error));
    pxf_writer_close(writer);
    pxf_bytes_free(&header);
}

static void check(picture p) {
    if (!device)
        skip_absent(device_name, absence.message);
    const pxf_shape flat = pxf_shape_of(p.width * p.channels + (p.layout == PADDED ? 3 : 0), p.height, 1, PXF_U8);
    const pxf_image memory = pxf_image_wrap(&flat, allocate(pxf_shape_bytes(&flat))), host = view_of(&p, memory.data);
    for (int y = 0; y < p.height; y++)
        for (int x = 0; x < p.width; x++)
            for (int c = 0; c < p.channels; c++)
                ((uint8_t *)pxf_image_row(&host, 0, y))[x * host.stride_x + c * host.stride_channel] =
                    sample_of(p.content, x, y, c);
    pxf_image resident;
    ASSERT_OK(pxf_image_alloc(device, &flat, &resident, &error));
    ASSERT_OK(pxf_image_copy(device, &memory, &resident, &error));
    pxf_image image = view_of(&p, resident.data);
    image.memory = resident.memory;

    pxf_file_options options = pxf_file_options_or_defaults(NULL);
    ASSERT_OK(pxf_file_options_set_format(&options, "jpeg", &error));
    options.quality = p.quality;
    void *expected;
    size_t size;
    pxf_bytes file = {0};
    ASSERT_OK(pxf_file_encode(&host, NULL, NULL, &options, &expected, &size, &error));
    encode_on_device(&image, &options, &file);
    if (file.size != size || memcmp(file.data, expected, size) != 0)
        STOP("%dx%dx%d, quality %d, content %d, layout %d: %zu bytes differ from the writer's %zu", p.width, p.height,
             p.channels, p.quality, p.content, p.layout, file.size, size);
    pxf_bytes_free(&file);
    free(expected);
    pxf_image_free(device, &resident);
    free(memory.data);
}

static void tiny_pictures(void **state) {
    (void)state;
    check((picture){37, 19, 3, 90, NOISE, GAPLESS});
    check((picture){1, 1, 1, 50, BLANK, GAPLESS});
    check((picture){33, 25, 3, 100, NOISE, PADDED});
}

static void every_place_of_the_edges_in_an_mcu(void **state) {
    (void)state;
    for (int width = 1; width <= 17; width++)
        for (int height = 1; height <= 17; height++)
            check((picture){width, height, 3, 95, NOISE, GAPLESS});
}

static void every_quality_on_random_pictures(void **state) {
    (void)state;
    for (int i = 0; i < 300; i++) {
        picture p = {.channels = i % 3 ? 3 : 1, .quality = i < 200 ? 1 + i / 2 : 93 + i % 8};
        p.width = 1 + draw(150);
        p.height = 1 + draw(100);
        p.content = (content)draw(CONTENTS);
        p.layout = (layout)draw(LAYOUTS);
        check(p);
    }
}

static void pictures_of_several_bands(void **state) {
    (void)state;
    for (int kind = 0; kind < CONTENTS; kind++) {
        check((picture){701, 523, 3, 90, (content)kind, GAPLESS});
        check((picture){640, 600, 3, 100, (content)kind, GAPLESS});
    }
    check((picture){1203, 1001, 1, 100, EXTREMES, GAPLESS});
    check((picture){12001, 150, 3, 75, SMOOTH, GAPLESS}); /* the restart markers' numbers wrap */
    check((picture){65500, 17, 1, 90, SMOOTH, GAPLESS});
    check((picture){3, 65500, 3, 90, SMOOTH, GAPLESS});
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tiny_pictures),
        cmocka_unit_test(every_place_of_the_edges_in_an_mcu),
        cmocka_unit_test(every_quality_on_random_pictures),
        cmocka_unit_test(pictures_of_several_bands),
    };
    device_name = argc > 1 ? argv[1] : "opencl";
    if (argc > 2)
        cmocka_set_test_filter("tiny_*");
    if (pxf_device_open(device_name, 0, &device, &absence) == PXF_OK &&
        pxf_gpu_jpeg_encoder_create(device, &encoder, NULL) != PXF_OK)
        return 1;
    const int failures = cmocka_run_group_tests_name("jpeg_encode", tests, NULL, NULL);
    pxf_gpu_jpeg_encoder_destroy(encoder);
    pxf_device_close(device);
    return failures;
}
