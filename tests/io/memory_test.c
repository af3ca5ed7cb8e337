/* Any allocation of a reader or a writer may fail: the file is then the same, or is not written. */
#include <stdio.h>
#include <unistd.h>

#include "api/allocator.h"
#include "files.h"
#include "io/reader.h"

static pxf_status copy_file(const char *from, const char *to, const pxf_image *image, pxf_error *error) {
    pxf_file_options options = pxf_file_options_or_defaults(NULL);
    options.threads = 1;
    pxf_reader *reader;
    pxf_status status = pxf_reader_open(from, &options, &reader, error);
    if (status == PXF_OK)
        status = pxf_reader_read(reader, image, error);
    if (status == PXF_OK)
        status = pxf_file_write(to, image, reader, &options, error);
    pxf_reader_close(reader);
    return status;
}

static void save_with_metadata(const char *path, const pxf_image *image) {
    pxf_reader origin = {.source.descriptor = -1,
                         .page_count = 1,
                         .info = {.shape = image->shape, .pages = 1},
                         .found.metadata.resolution = {300, 300, true}};
    origin.info.meaning = &origin.found.meaning;
    pxf_metadata *metadata = &origin.found.metadata;
    pxf_bytes_append_zeros(&metadata->colour.icc, 16);
    pxf_bytes_append(&metadata->colour.icc, "RGB ", 4);
    pxf_bytes_append_zeros(&metadata->colour.icc, 200);
    pxf_tags_set(&metadata->tags, PXF_TAG_DESCRIPTION, PXF_TAG_TEXT, 6, "noise");
    pxf_tags_set_long(&metadata->tags, PXF_TAG_EXIF_WIDTH, 1);
    ASSERT_OK(pxf_file_write(path, image, &origin, NULL, &error));
    pxf_metadata_free(metadata);
}

static void assert_survives(const char *path, const pxf_image *image) {
    save_with_metadata(path, image);
    assert_int_equal(rename(path, "input"), 0);
    allocator_watch(NO_FAILURE);
    ASSERT_OK(copy_file("input", path, image, &error));
    const int count = allocator_stop().attempted;
    size_t size, found_size;
    uint8_t *expected = load_bytes(path, &size);
    for (int failing = 0; failing < count; failing++) {
        pxf_error error = {0};
        unlink(path);
        allocator_watch(failing);
        const pxf_status status = copy_file("input", path, image, &error);
        allocator_stop();
        if (status != PXF_OK) {
            assert_failure(status, &error, PXF_ERROR_MEMORY, "memory");
            assert_int_equal(count_files(), 1);
            continue;
        }
        uint8_t *found = load_bytes(path, &found_size);
        if (found_size != size || memcmp(found, expected, size) != 0)
            STOP("%s differs when allocation %d fails", path, failing);
        free(found);
    }
    unlink(path);
    free(expected);
}

static void each_allocation_may_fail(void **state) {
    (void)state;
    static const char *const paths[] = {"a.png", "a.jpg", "a.ppm", "a.bmp", "a.tif", "a.webp"};
    static uint8_t samples[5 * 4 * 3] = "some samples";
    const pxf_shape shape = pxf_shape_of(5, 4, 3, PXF_U8);
    const pxf_image image = pxf_image_wrap(&shape, samples);
    for (int i = 0; i < COUNT(paths); i++) {
        need_format(paths[i]);
        assert_survives(paths[i], &image);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {FILE_TEST(each_allocation_may_fail)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
