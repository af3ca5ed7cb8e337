/* The EXIF tags and IPTC datasets that are read, in whole and in damaged blocks. */
#include "io/metadata/iptc.h"
#include "support/unit.h"

/* Orientation 6, and 100 by 50 pixels a centimetre. */
static const uint8_t big_endian[] = "MM\0*\0\0\0\x08\0\x04"
                                    "\x01\x12\0\x03\0\0\0\x01\0\x06\0\0"
                                    "\x01\x28\0\x03\0\0\0\x01\0\x03\0\0"
                                    "\x01\x1A\0\x05\0\0\0\x01\0\0\0\x3E"
                                    "\x01\x1B\0\x05\0\0\0\x01\0\0\0\x46"
                                    "\0\0\0\0"
                                    "\0\0\0\xC8\0\0\0\x02\0\0\0\x32\0\0\0\x01";

/* From a copy of just that length, so that a sanitizer sees any read beyond it. */
static pxf_metadata read_block(const void *block, size_t length) {
    uint8_t *copy = allocate(length);
    memcpy(copy, block, length);
    pxf_metadata metadata = {.orientation = 1};
    pxf_exif_read(copy, length, &metadata);
    free(copy);
    pxf_metadata_free(&metadata);
    return metadata;
}

static void both_byte_orders_are_read(void **state) {
    (void)state;
    const pxf_metadata metadata = read_block(big_endian, sizeof big_endian - 1);
    assert_int_equal(metadata.orientation, 6);
    assert_true(metadata.resolution.per_inch);
    assert_float_equal(metadata.resolution.x, 254, 1e-4);
    assert_float_equal(metadata.resolution.y, 127, 1e-4);
    assert_int_equal(read_block("II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x08\0\0\0", 22).orientation, 8);
}

static void what_is_cut_off_is_passed_over(void **state) {
    (void)state;
    for (size_t length = 1; length < sizeof big_endian - 1; length++) {
        const pxf_metadata metadata = read_block(big_endian, length);
        assert_int_equal(metadata.orientation, length < 22 ? 1 : 6);
        assert_false(metadata.resolution.per_inch);
    }
}

static void no_byte_can_take_the_orientation_out_of_range(void **state) {
    (void)state;
    for (size_t at = 0; at < sizeof big_endian; at++)
        for (int value = 0; value < 256; value++) {
            uint8_t altered[sizeof big_endian];
            memcpy(altered, big_endian, sizeof altered);
            altered[at] = (uint8_t)value;
            assert_in_range(read_block(altered, sizeof altered).orientation, 1, 8);
        }
}

/* A thumbnail with a name, then IPTC with an author in Latin-1 and a city. */
static const uint8_t resources[] = "8BIM\x04\x0C\x02hi\0\0\0\0\x01x\0"
                                   "8BIM\x04\x04\0\0\0\0\0\x11"
                                   "\x1C\x02\x50\0\x03Zo\xEB\x1C\x02\x5A\0\x04Oslo";

static bool credits_the_author(size_t length) {
    uint8_t *copy = allocate(length);
    memcpy(copy, resources, length);
    pxf_metadata found = {0}, kept;
    pxf_photoshop_read(copy, length, &found);
    const pxf_changes changes = pxf_no_changes(NULL);
    pxf_metadata_derive(&found, &changes, &(pxf_shape){0}, 0, &kept);
    const char *author = pxf_texts_find(&kept.credit, "dc:creator");
    const bool credited = author && strcmp(author, "Zo\xC3\xAB") == 0;
    assert_int_equal(found.has_preview, length >= 15);
    assert_int_equal(kept.iptc.size, credited ? 8 : 0);
    pxf_metadata_free(&found);
    pxf_metadata_free(&kept);
    free(copy);
    return credited;
}

static void only_whole_resources_are_read(void **state) {
    (void)state;
    for (size_t length = 1; length < sizeof resources; length++)
        assert_int_equal(credits_the_author(length), length == sizeof resources - 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_byte_orders_are_read),
        cmocka_unit_test(what_is_cut_off_is_passed_over),
        cmocka_unit_test(no_byte_can_take_the_orientation_out_of_range),
        cmocka_unit_test(only_whole_resources_are_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
