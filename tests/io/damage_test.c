/* Files that are cut short, altered, or in another format. */
#include "core/image.h"
#include "files.h"

static uint8_t *bytes_of_noise(const char *path, size_t *count) {
    const pxf_image image = noise_image(pxf_shape_of(13, 11, 3, PXF_U8));
    ASSERT_OK(pxf_file_write(path, &image, NULL, NULL, &error));
    free(image.data);
    return load_bytes(path, count);
}

static void assert_same_picture(const char *path, const char *clean) {
    const pxf_image found = load_image(path), expected = load_image(clean);
    assert_true(pxf_shape_equal(&found.shape, &expected.shape));
    assert_memory_equal(found.data, expected.data, pxf_shape_bytes(&found.shape));
    free(found.data);
    free(expected.data);
}

static void a_file_cut_at_any_byte_fails_by_name(void **state) {
    (void)state;
    static const char *const paths[] = {"a.png", "a.jpg", "a.ppm", "a.bmp", "a.webp", "a.tif"};
    /* What follows the pixels: a CRC and IEND in the PNG, EOI in the JPEG, and padding in the BMP. */
    static const size_t spare_bytes[COUNT(paths)] = {16, 2, 0, 1};
    for (int i = 0; i < COUNT(paths); i++) {
        need_format(paths[i]);
        size_t count;
        uint8_t *bytes = bytes_of_noise(paths[i], &count);
        for (size_t kept = 0; kept < count; kept++) {
            save_bytes("cut", bytes, kept);
            if (kept + spare_bytes[i] >= count)
                assert_same_picture("cut", paths[i]);
            else
                ASSERT_FAILS(try_loading("cut", &error), PXF_ERROR_FILE,
                             kept < 16 || i >= 4 ? "cut: " : "cut: the file is truncated");
        }
        free(bytes);
    }
}

static void a_png_with_any_byte_altered_fails_or_is_the_same(void **state) {
    (void)state;
    size_t count;
    uint8_t *bytes = bytes_of_noise("a.png", &count);
    for (size_t at = 0; at < count; at++) {
        bytes[at] ^= 0x10;
        save_bytes("altered", bytes, count);
        /* IEND says nothing about the pixels, and an IDAT that claims too many bytes still has them all. */
        const bool in_length = at >= 33 && at < 37;
        if (at + 12 >= count || (in_length && try_loading("altered", NULL) == PXF_OK))
            assert_same_picture("altered", "a.png");
        else
            ASSERT_FAILS(try_loading("altered", &error), PXF_ERROR_FILE, "altered: ");
        bytes[at] ^= 0x10;
    }
    free(bytes);
}

/* libjpeg itself only warns of these, and fills in gray. */
static void a_jpeg_that_ends_early_but_tidily_fails(void **state) {
    (void)state;
    size_t count;
    uint8_t *bytes = bytes_of_noise("a.jpg", &count);
    bytes[count - 40] = 0xFF;
    bytes[count - 39] = 0xD9;
    save_bytes("a.jpg", bytes, count);
    ASSERT_FAILS(try_loading("a.jpg", &error), PXF_ERROR_FILE, "premature end");
    free(bytes);
}

static void a_jpeg_header_that_claims_too_much_is_refused_on_opening(void **state) {
    (void)state;
    size_t count;
    uint8_t *bytes = bytes_of_noise("a.jpg", &count), *frame = memmem(bytes, count, "\xFF\xC0", 2);
    if (!frame)
        STOP("the JPEG has no baseline frame");
    memset(frame + 5, 0xEE, 4);
    save_bytes("a.jpg", bytes, count);
    pxf_reader *reader;
    ASSERT_FAILS(pxf_reader_open("a.jpg", NULL, &reader, &error), PXF_ERROR_FILE, "too short for the 61166x61166");
    assert_null(reader);
    free(bytes);
}

static void a_reader_that_has_failed_stays_failed(void **state) {
    (void)state;
    save_bytes("a.pgm", BYTES("P2 1 2 9 x 1"));
    const pxf_image row = noise_image(pxf_shape_of(1, 1, 1, PXF_U8));
    pxf_reader *reader;
    ASSERT_OK(pxf_reader_open("a.pgm", NULL, &reader, &error));
    assert_int_equal(pxf_reader_read(reader, &row, NULL), PXF_ERROR_FILE);
    ASSERT_FAILS(pxf_reader_read(reader, &row, &error), PXF_ERROR_FILE, "an earlier read has failed");
    pxf_reader_close(reader);
    free(row.data);
}

static void the_pixel_limit_is_exact(void **state) {
    (void)state;
    size_t count;
    free(bytes_of_noise("a.png", &count));
    pxf_file_options *options;
    pxf_reader *reader;
    ASSERT_OK(pxf_file_options_create(&options, &error));
    ASSERT_OK(pxf_file_options_set_max_pixels(options, 142, &error));
    ASSERT_FAILS(pxf_reader_open("a.png", options, &reader, &error), PXF_ERROR_FILE, "13x11 pixels, more than");
    pxf_pipeline *pipeline;
    ASSERT_OK(pxf_pipeline_parse_with("add 1", options, NULL, NULL, 0, &pipeline, &error));
    ASSERT_FAILS(pxf_pipeline_set_text(pipeline, "b", "(load a.png)", &error), PXF_ERROR_FILE,
                 "13x11 pixels, more than");
    pxf_pipeline_destroy(pipeline);
    ASSERT_OK(pxf_file_options_set_max_pixels(options, 143, &error));
    ASSERT_OK(pxf_reader_open("a.png", options, &reader, &error));
    ASSERT_FAILS(pxf_file_options_set_max_pixels(options, 0, &error), PXF_ERROR_ARGUMENT, "at least 1");
    ASSERT_FAILS(pxf_file_options_set_memory(options, -1, &error), PXF_ERROR_ARGUMENT, "negative");
    pxf_reader_close(reader);
    pxf_file_options_destroy(options);
}

static void other_formats_are_named(void **state) {
    (void)state;
    static const struct {
        const char *bytes;
        size_t count;
        const char *words;
        bool is_image;
    } cases[] = {
        {BYTES("\xFF\x0A"), "JPEG XL files", true},
        {BYTES("BM\x3A\0\0\0\0\0\0\0\x36\0\0\0\x28\0\0\0"), "truncated", true},
        {BYTES("P7\nWIDTH 1"), "PAM files", true},
        {BYTES("BMW parts, listed by number"), "not an image in a known format", false},
        {BYTES("P5"), "not an image in a known format", false},
        {BYTES(""), "empty", false},
    };
    for (int i = 0; i < COUNT(cases); i++) {
        save_bytes("file", cases[i].bytes, cases[i].count);
        ASSERT_FAILS(try_loading("file", &error), PXF_ERROR_FILE, cases[i].words);
        assert_int_equal(pxf_file_is_image("file"), cases[i].is_image);
    }
    ASSERT_FAILS(try_loading("absent.png", &error), PXF_ERROR_FILE, "absent.png: cannot open it");
    ASSERT_FAILS(try_loading(".", &error), PXF_ERROR_FILE, "folder");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FILE_TEST(a_file_cut_at_any_byte_fails_by_name),
        FILE_TEST(a_png_with_any_byte_altered_fails_or_is_the_same),
        FILE_TEST(a_jpeg_that_ends_early_but_tidily_fails),
        FILE_TEST(a_jpeg_header_that_claims_too_much_is_refused_on_opening),
        FILE_TEST(a_reader_that_has_failed_stays_failed),
        FILE_TEST(the_pixel_limit_is_exact),
        FILE_TEST(other_formats_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
