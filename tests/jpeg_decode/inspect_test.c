/* Which files a GPU takes, and what it is told of them. */
#include "io/jpeg/inspect.h"
#include "jpeg_decode/files.h"

static const encoding plain = {.width = 40, .height = 24, .across = 2, .down = 2, .quality = 80};

static void unusual_codings_are_declined(void **state) {
    (void)state;
    for (oddity kind = ORDINARY; kind <= FINER_CHROMA; kind++) {
        encoding how = plain;
        how.oddity = kind;
        const jpeg_file file = encode(&how, &(rng){1});
        pxf_jpeg_header header;
        assert_int_equal(pxf_jpeg_inspect(file.bytes, file.size, NULL, &header), kind == ORDINARY);
        free(file.bytes);
    }
}

static void the_shape_is_upright_and_within_the_limit(void **state) {
    (void)state;
    encoding how = plain;
    how.orientation = 6;
    const jpeg_file file = encode(&how, &(rng){1});
    pxf_file_options *options;
    pxf_jpeg_header header;
    ASSERT_OK(pxf_file_options_create(&options, &error));
    ASSERT_OK(pxf_file_options_set_max_pixels(options, 960, &error));
    assert_true(pxf_jpeg_inspect(file.bytes, file.size, options, &header));
    assert_int_equal(header.orientation, 6);
    assert_int_equal(header.shape.width, 24);
    assert_int_equal(header.shape.height, 40);
    ASSERT_OK(pxf_file_options_set_max_pixels(options, 959, &error));
    assert_false(pxf_jpeg_inspect(file.bytes, file.size, options, &header));
    pxf_file_options_destroy(options);
    free(file.bytes);
}

static void a_file_too_short_for_its_header_or_its_pixels_is_declined(void **state) {
    (void)state;
    const jpeg_file file = encode(&plain, &(rng){1});
    pxf_jpeg_header header;
    assert_true(pxf_jpeg_inspect(file.bytes, file.size, NULL, &header));
    const size_t scan_start = file.size - header.coded_bytes;
    for (size_t size = 1; size < scan_start + 3; size++) {
        void *part = memcpy(allocate(size), file.bytes, size); /* so that a sanitizer sees its end */
        assert_false(pxf_jpeg_inspect(part, size, NULL, &header));
        free(part);
    }
    free(file.bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unusual_codings_are_declined),
        cmocka_unit_test(the_shape_is_upright_and_within_the_limit),
        cmocka_unit_test(a_file_too_short_for_its_header_or_its_pixels_is_declined),
    };
    return cmocka_run_group_tests_name("jpeg inspect", tests, NULL, NULL);
}
