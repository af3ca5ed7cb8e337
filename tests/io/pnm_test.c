/* PBM, PGM and PPM files that are spelt out byte by byte. */
#include "files.h"

static void assert_reads(const char *bytes, size_t count, pxf_shape shape, const int *expected) {
    save_bytes("a.pnm", bytes, count);
    const pxf_image image = load_image("a.pnm");
    assert_int_equal(image.shape.width, shape.width);
    assert_int_equal(image.shape.height, shape.height);
    assert_int_equal(image.shape.channels, shape.channels);
    assert_int_equal(image.shape.type, shape.type);
    for (int64_t i = 0; i < shape.width * shape.height * shape.channels; i++)
        assert_int_equal(shape.type == PXF_U8 ? ((uint8_t *)image.data)[i] : ((uint16_t *)image.data)[i], expected[i]);
    free(image.data);
}

static void any_maxval_is_scaled_to_the_type(void **state) {
    (void)state;
    const int eleven[] = {0, 70, 162, 255}, ten_bits[] = {0, 32800, 65535};
    assert_reads(BYTES("P2 4 1 11 0 3 7 11"), pxf_shape_of(4, 1, 1, PXF_U8), eleven);
    assert_reads(BYTES("P5 4 1 11\n\0\3\7\13"), pxf_shape_of(4, 1, 1, PXF_U8), eleven);
    assert_reads(BYTES("P2 3 1 1023 0 512 1023\n"), pxf_shape_of(3, 1, 1, PXF_U16), ten_bits);
    assert_reads(BYTES("P6 1 1 1023\n\0\0\2\0\3\377"), pxf_shape_of(1, 1, 3, PXF_U16), ten_bits);
    assert_reads(BYTES("P2 3 1 2 0 1 2"), pxf_shape_of(3, 1, 1, PXF_U8), (const int[]){0, 128, 255});
    assert_reads(BYTES("P5 2 1 256\n\0\1\1\0"), pxf_shape_of(2, 1, 1, PXF_U16), (const int[]){256, 65535});
    assert_reads(BYTES("P5 2 1 65535\n\1\2\377\376"), pxf_shape_of(2, 1, 1, PXF_U16), (const int[]){258, 65534});
}

static void comments_and_white_space_go_anywhere_in_a_header(void **state) {
    (void)state;
    const pxf_shape shape = pxf_shape_of(2, 1, 1, PXF_U8);
    assert_reads(BYTES("P5#a\n2#b 7\r\t1\n\n# c\n255#d\n\1\2"), shape, (const int[]){1, 2});
    assert_reads(BYTES("P2\r\n002 1\r\n255\r\n1 # one\r\n2\r\n"), shape, (const int[]){1, 2});
    assert_reads(BYTES("P3 1 1 255 1\n2\t3"), pxf_shape_of(1, 1, 3, PXF_U8), (const int[]){1, 2, 3});
}

static void raw_samples_may_look_like_white_space_or_a_comment(void **state) {
    (void)state;
    assert_reads(BYTES("P5 3 1 255\n\n #"), pxf_shape_of(3, 1, 1, PXF_U8), (const int[]){'\n', ' ', '#'});
}

static void a_set_bit_is_black(void **state) {
    (void)state;
    const int expected[] = {0, 255, 0, 255, 255, 0};
    assert_reads(BYTES("P1 3 2 101\n0 0 1"), pxf_shape_of(3, 2, 1, PXF_U8), expected);
    assert_reads(BYTES("P4 3 2\n\xBF\x20"), pxf_shape_of(3, 2, 1, PXF_U8), expected);
}

static void mistakes_are_named(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"P5 0 1 255\nx", "the width"},
        {"P5 -1 1 255\nx", "the width"},
        {"P5 1 18446744073709551617 255\nx", "the height"},
        {"P5 1x1 255\nx", "the width"},
        {"P5 1 1 0\nx", "the maxval"},
        {"P5 1 1 65536\nxx", "the maxval"},
        {"P5 1 1 100\nx", "the sample 120 is above the maxval 100"},
        {"P2 2 1 9 1 10", "a sample is not a whole number from 0 to 9"},
        {"P2 2 1 9 1 0.5", "a sample"},
        {"P2 3 1 255 100 200", "truncated"},
        {"P1 2 1 0 2", "neither 0 nor 1"},
        {"P5 1 1 # no end", "truncated"},
        {"P6 1000000000 1 255\n", "width times the channels"},
        {"P5 90000 90000 255\nx", "too short for the 90000x90000 pixels"},
        {"P4 100000 100000\nx", "more than the limit of 8589934592"},
    };
    for (int i = 0; i < COUNT(cases); i++) {
        save_bytes("a.pnm", cases[i][0], strlen(cases[i][0]));
        ASSERT_FAILS(try_loading("a.pnm", &error), PXF_ERROR_FILE, cases[i][1]);
    }
}

static void assert_writes(const char *path, pxf_shape shape, void *samples, const char *expected, size_t count) {
    const pxf_image image = pxf_image_wrap(&shape, samples);
    ASSERT_OK(pxf_file_write(path, &image, NULL, NULL, &error));
    size_t written;
    uint8_t *bytes = load_bytes(path, &written);
    assert_int_equal(written, count);
    assert_memory_equal(bytes, expected, count);
    free(bytes);
}

static void files_are_written_raw_and_big_endian(void **state) {
    (void)state;
    assert_writes("a.pgm", pxf_shape_of(2, 1, 1, PXF_U16), (uint16_t[]){258, 3}, BYTES("P5\n2 1\n65535\n\1\2\0\3"));
    assert_writes("a.pnm", pxf_shape_of(1, 1, 3, PXF_U8), (uint8_t[]){1, 2, 3}, BYTES("P6\n1 1\n255\n\1\2\3"));
    assert_writes("a.pbm", pxf_shape_of(3, 1, 1, PXF_U8), (uint8_t[]){0, 255, 0}, BYTES("P4\n3 1\n\xA0"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FILE_TEST(any_maxval_is_scaled_to_the_type),
        FILE_TEST(comments_and_white_space_go_anywhere_in_a_header),
        FILE_TEST(raw_samples_may_look_like_white_space_or_a_comment),
        FILE_TEST(a_set_bit_is_black),
        FILE_TEST(mistakes_are_named),
        FILE_TEST(files_are_written_raw_and_big_endian),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
