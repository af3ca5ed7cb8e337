/* What is written is what is read, whatever the layout and however it is cut into strips. */
#include <stdio.h>
#include <unistd.h>

#include "core/image.h"
#include "core/memory.h"
#include "files.h"
#include "io/reader.h"
#include "io/writer.h"

static pxf_shape shape_with(int64_t width, int64_t height, int32_t channels, pxf_type type) {
    pxf_shape shape = pxf_shape_of(width, height, channels, type);
    shape.has_alpha = channels % 2 == 0;
    shape.alpha = channels - 1;
    return shape;
}

static void assert_file_holds(const char *path, const pxf_image *expected) {
    const pxf_image loaded = load_image(path);
    assert_true(pxf_shape_equal(&loaded.shape, &expected->shape));
    assert_memory_equal(loaded.data, expected->data, pxf_shape_bytes(&expected->shape));
    free(loaded.data);
}

static void assert_round_trip(const char *path, pxf_shape shape) {
    const pxf_image image = noise_image(shape);
    ASSERT_OK(pxf_file_write(path, &image, NULL, NULL, &error));
    assert_file_holds(path, &image);
    free(image.data);
}

static void lossless_formats_keep_every_sample(void **state) {
    (void)state;
    static const int sizes[][2] = {{1, 1}, {1, 9}, {9, 1}, {301, 157}};
    for (int i = 0; i < COUNT(sizes); i++)
        for (pxf_type type = PXF_U8; type <= PXF_U16; type++) {
            for (int channels = 1; channels <= 4; channels++)
                assert_round_trip("a.png", shape_with(sizes[i][0], sizes[i][1], channels, type));
            assert_round_trip("a.pgm", shape_with(sizes[i][0], sizes[i][1], 1, type));
            assert_round_trip("a.PPM", shape_with(sizes[i][0], sizes[i][1], 3, type));
            assert_round_trip("a.pnm", shape_with(sizes[i][0], sizes[i][1], 1 + 2 * (i % 2), type));
        }
}

static void png_sides_may_pass_a_million(void **state) {
    (void)state;
    assert_round_trip("wide.png", shape_with(1000001, 1, 1, PXF_U8));
}

static void bitmaps_keep_every_pixel_at_every_width(void **state) {
    (void)state;
    for (int width = 1; width <= 17; width++) {
        const pxf_image image = noise_image(shape_with(width, 3, 1, PXF_U8));
        uint8_t *samples = image.data;
        for (int i = 0; i < 3 * width; i++)
            samples[i] = samples[i] & 1 ? 255 : 0;
        ASSERT_OK(pxf_file_write("a.pbm", &image, NULL, NULL, &error));
        assert_file_holds("a.pbm", &image);
        free(image.data);
    }
}

static void planar_and_flipped_layouts_work_both_ways(void **state) {
    (void)state;
    uint8_t planes[] = {4, 1, 5, 2, 6, 3}, interleaved[] = {1, 2, 3, 4, 5, 6}, back[6] = {0};
    const pxf_shape shape = shape_with(2, 1, 3, PXF_U8);
    pxf_image planar = {shape, PXF_MEMORY_HOST, planes, .offset = 1, .stride_x = -1, .stride_channel = 2};
    ASSERT_OK(pxf_file_write("a.png", &planar, NULL, NULL, &error));
    const pxf_image expected = pxf_image_wrap(&shape, interleaved);
    assert_file_holds("a.png", &expected);

    pxf_reader *reader;
    planar.data = back;
    ASSERT_OK(pxf_reader_open("a.png", NULL, &reader, &error));
    ASSERT_OK(pxf_reader_read(reader, &planar, &error));
    pxf_reader_close(reader);
    assert_memory_equal(back, planes, sizeof planes);
}

static pxf_image strip_of(const pxf_image *image, int64_t first, int64_t rows) {
    pxf_image strip = *image;
    strip.offset = first * image->stride_y;
    strip.shape.height = rows;
    return strip;
}

static void write_in_strips(const char *path, const pxf_image *image, int64_t rows) {
    pxf_file_options options = pxf_file_options_or_defaults(NULL);
    options.memory = 1;
    pxf_writer *writer;
    ASSERT_OK(pxf_writer_open(&(pxf_writing){.path = path, .pages = 1}, &options, &writer, &error));
    ASSERT_OK(pxf_writer_start_page(writer, &image->shape, &(pxf_changes){0}, &error));
    for (int64_t y = 0; y < image->shape.height; y += rows) {
        const pxf_image strip = strip_of(image, y, pxf_min(rows, image->shape.height - y));
        ASSERT_OK(pxf_writer_write(writer, &strip, &error));
    }
    pxf_writer_close(writer);
}

static void assert_same_files(const char *a, const char *b) {
    size_t count_a, count_b;
    uint8_t *bytes_a = load_bytes(a, &count_a), *bytes_b = load_bytes(b, &count_b);
    assert_int_equal(count_a, count_b);
    assert_true(memcmp(bytes_a, bytes_b, count_a) == 0);
    free(bytes_a);
    free(bytes_b);
}

/* Twice, after a false start. */
static void assert_strips_read_as(const char *path, const pxf_image *whole) {
    const pxf_image pieces = noise_image(whole->shape), top = strip_of(&pieces, 0, 3);
    pxf_reader *reader;
    ASSERT_OK(pxf_reader_open(path, NULL, &reader, &error));
    ASSERT_OK(pxf_reader_read(reader, &top, &error));
    for (int rows = 5; rows < 100; rows += 72) {
        memset(pieces.data, 0, pxf_shape_bytes(&pieces.shape));
        ASSERT_OK(pxf_reader_start_page(reader, 0, &error));
        for (int64_t y = 0; y < whole->shape.height; y += rows) {
            const pxf_image strip = strip_of(&pieces, y, pxf_min(rows, whole->shape.height - y));
            ASSERT_OK(pxf_reader_read(reader, &strip, &error));
        }
        assert_true(memcmp(pieces.data, whole->data, pxf_shape_bytes(&whole->shape)) == 0);
    }
    ASSERT_FAILS(pxf_reader_read(reader, &pieces, &error), PXF_ERROR_ARGUMENT, "0 are left");
    ASSERT_FAILS(pxf_reader_start_page(reader, 1, &error), PXF_ERROR_ARGUMENT, "from 0 to 0");
    pxf_reader_close(reader);
    free(pieces.data);
}

static void strips_give_the_same_as_one_piece(void **state) {
    (void)state;
    static const char *const paths[] = {"a.png", "a.jpg", "a.ppm", "a.bmp", "a.pfm", "a.tif", "a.webp"};
    for (int i = 0; i < COUNT(paths); i++) {
        need_format(paths[i]);
        const bool floats = strstr(paths[i], "pfm"), slow = strstr(paths[i], "webp");
        const pxf_image image = noise_image(shape_with(slow ? 33 : 701, 1203, 3, floats ? PXF_F32 : PXF_U8));
        ASSERT_OK(pxf_file_write(paths[i], &image, NULL, NULL, &error));
        assert_int_equal(rename(paths[i], "whole"), 0);
        for (int rows = 7; rows < 1203; rows += 1100) {
            write_in_strips(paths[i], &image, rows);
            assert_same_files(paths[i], "whole");
        }
        const pxf_image whole = load_image(paths[i]);
        assert_true(strstr(paths[i], "jpg") || memcmp(whole.data, image.data, pxf_shape_bytes(&image.shape)) == 0);
        assert_strips_read_as(paths[i], &whole);
        free(whole.data);
        free(image.data);
    }
}

static void a_mask_is_read_only_if_that_is_asked_for(void **state) {
    (void)state;
    need_format("a.tif");
    const pxf_image image = noise_image(pxf_shape_of(600, 7, 2, PXF_U8));
    const pxf_image found = pxf_image_wrap(&image.shape, allocate(pxf_shape_bytes(&image.shape)));
    uint8_t *samples = image.data;
    for (size_t i = 1; i < pxf_shape_bytes(&image.shape); i += 2)
        samples[i] = samples[i] & 1 ? UINT8_MAX : 0;
    for (int layout = 0; layout < 4; layout++) {
        pxf_file_options options = pxf_file_options_or_defaults(NULL);
        options.cog = layout & 1;
        options.big_tiff = layout & 2;
        ASSERT_OK(pxf_file_write_with("a.tif", &image, &(pxf_meaning){.mask_channels = 1}, NULL, &options, &error));
        pxf_reader *reader;
        ASSERT_OK(pxf_reader_open("a.tif", NULL, &reader, &error));
        assert_true(reader->info.shape.channels == 1 && !reader->info.meaning->mask_channels);
        assert_true(reader->info.pages == 1 && reader->found.own_layout);
        pxf_reader_close(reader);
        ASSERT_OK(pxf_file_options_set_masks(&options, true, &error));
        ASSERT_OK(pxf_reader_open("a.tif", &options, &reader, &error));
        for (int again = 0; again < 2; again++) {
            ASSERT_OK(pxf_reader_start_page(reader, 0, &error));
            ASSERT_OK(pxf_reader_read(reader, &found, &error));
            assert_memory_equal(found.data, image.data, pxf_shape_bytes(&image.shape));
        }
        pxf_reader_close(reader);
    }
    free(found.data);
    free(image.data);
}

static void a_big_tiff_has_every_page(void **state) {
    (void)state;
    need_format("a.tif");
    pxf_file_options options = pxf_file_options_or_defaults(NULL);
    options.big_tiff = true;
    const pxf_image pages[] = {noise_image(shape_with(301, 500, 2, PXF_U16)),
                               noise_image(shape_with(3, 1, 5, PXF_F32))};
    pxf_writer *writer;
    ASSERT_OK(pxf_writer_open(&(pxf_writing){.path = "a.tif", .pages = COUNT(pages)}, &options, &writer, &error));
    for (int i = 0; i < COUNT(pages); i++) {
        ASSERT_OK(pxf_writer_start_page(writer, &pages[i].shape, &(pxf_changes){0}, &error));
        ASSERT_OK(pxf_writer_write(writer, &pages[i], &error));
    }
    pxf_writer_close(writer);
    pxf_reader *reader;
    ASSERT_OK(pxf_reader_open("a.tif", NULL, &reader, &error));
    assert_non_null(memchr(reader->source.buffer, '+', 4));
    for (int i = COUNT(pages); i--;) {
        ASSERT_OK(pxf_reader_start_page(reader, i, &error));
        const size_t bytes = pxf_shape_bytes(&pages[i].shape);
        const pxf_image found = pxf_image_wrap(&pages[i].shape, allocate(bytes));
        ASSERT_OK(pxf_reader_read(reader, &found, &error));
        assert_true(memcmp(found.data, pages[i].data, bytes) == 0);
        free(found.data);
        free(pages[i].data);
    }
    pxf_reader_close(reader);
}

static void a_pipe_is_read_again_only_if_that_was_asked_for(void **state) {
    (void)state;
    for (int asked = 0; asked < 2; asked++) {
        int ends[2];
        char path[32];
        assert_int_equal(pipe(ends), 0);
        assert_int_equal(write(ends[1], "P2 1 1 255 77 ", 14), 14);
        close(ends[1]);
        snprintf(path, sizeof path, "/dev/fd/%d", ends[0]);
        pxf_reader *reader;
        ASSERT_OK(pxf_reader_open(path, NULL, &reader, &error));
        if (asked)
            ASSERT_OK(pxf_source_make_seekable(&reader->source, &error));
        uint8_t sample = 0;
        const pxf_image image = pxf_image_wrap(&pxf_reader_get_info(reader)->shape, &sample);
        ASSERT_OK(pxf_reader_read(reader, &image, &error));
        sample = 0;
        assert_int_equal(pxf_reader_start_page(reader, 0, NULL), asked ? PXF_OK : PXF_ERROR_FILE);
        assert_int_equal(pxf_reader_read(reader, &image, NULL), asked ? PXF_OK : PXF_ERROR_FILE);
        assert_int_equal(sample, asked ? 77 : 0);
        pxf_reader_close(reader);
        close(ends[0]);
    }
}

static void an_interlaced_png_may_be_read_row_by_row(void **state) {
    (void)state;
    /* 2x2 gray, 1 2 / 3 4, in one stored block: Adam7's passes 1, 6 and 7. */
    save_bytes("a.png",
               BYTES("\x89PNG\r\n\x1A\n"
                     "\x00\x00\x00\x0D"
                     "IHDR\x00\x00\x00\x02\x00\x00\x00\x02\x08\x00\x00\x00\x01\x20\xDA\x62\x6E"
                     "\x00\x00\x00\x12"
                     "IDAT\x78\x01\x01\x07\x00\xF8\xFF\x00\x01\x00\x02\x00\x03\x04\x00\x1F\x00\x0B\x89\x80\xC9\xC2"
                     "\x00\x00\x00\x00"
                     "IEND\xAE\x42\x60\x82"));
    pxf_reader *reader;
    ASSERT_OK(pxf_reader_open("a.png", NULL, &reader, &error));
    const char *why;
    assert_true(pxf_reader_memory(reader, true, &why) > pxf_reader_memory(reader, false, NULL));
    assert_string_equal(why, "it is interlaced");
    uint8_t samples[4] = {0};
    const pxf_image image = pxf_image_wrap(&pxf_reader_get_info(reader)->shape, samples);
    for (int y = 0; y < 2; y++) {
        const pxf_image row = strip_of(&image, y, 1);
        ASSERT_OK(pxf_reader_read(reader, &row, &error));
    }
    pxf_reader_close(reader);
    assert_memory_equal(samples, "\1\2\3\4", 4);
}

static void wrong_calls_are_refused(void **state) {
    (void)state;
    pxf_image image = noise_image(shape_with(4, 4, 1, PXF_U8));
    pxf_reader *reader;
    ASSERT_OK(pxf_file_write("a.png", &image, NULL, NULL, &error));
    ASSERT_FAILS(pxf_reader_open(NULL, NULL, &reader, &error), PXF_ERROR_ARGUMENT, "path");
    ASSERT_FAILS(pxf_reader_read(NULL, &image, &error), PXF_ERROR_ARGUMENT, "NULL");
    ASSERT_FAILS(pxf_file_write("b.png", NULL, NULL, NULL, &error), PXF_ERROR_ARGUMENT, "NULL");
    ASSERT_FAILS(pxf_file_options_set_quality(NULL, 50, &error), PXF_ERROR_ARGUMENT, "NULL");
    ASSERT_OK(pxf_reader_open("a.png", NULL, &reader, &error));
    ASSERT_FAILS(pxf_reader_read(reader, NULL, &error), PXF_ERROR_ARGUMENT, "NULL");
    image.shape.width = 3;
    ASSERT_FAILS(pxf_reader_read(reader, &image, &error), PXF_ERROR_ARGUMENT, "a.png: the file is 4x4");
    image.memory = PXF_MEMORY_CUDA;
    ASSERT_FAILS(pxf_reader_read(reader, &image, &error), PXF_ERROR_ARGUMENT, "host memory");
    ASSERT_FAILS(pxf_file_write("b.png", &image, NULL, NULL, &error), PXF_ERROR_ARGUMENT, "host memory");
    image.memory = PXF_MEMORY_HOST;
    image.shape.batch = 2;
    ASSERT_FAILS(pxf_file_write("b.png", &image, NULL, NULL, &error), PXF_ERROR_ARGUMENT, "one image");
    pxf_reader_close(reader);
    assert_int_equal(count_files(), 1);
    free(image.data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FILE_TEST(lossless_formats_keep_every_sample),       FILE_TEST(png_sides_may_pass_a_million),
        FILE_TEST(bitmaps_keep_every_pixel_at_every_width),  FILE_TEST(planar_and_flipped_layouts_work_both_ways),
        FILE_TEST(strips_give_the_same_as_one_piece),        FILE_TEST(a_big_tiff_has_every_page),
        FILE_TEST(a_mask_is_read_only_if_that_is_asked_for), FILE_TEST(a_pipe_is_read_again_only_if_that_was_asked_for),
        FILE_TEST(an_interlaced_png_may_be_read_row_by_row), FILE_TEST(wrong_calls_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
