/* Any allocation of a reader or a writer may fail: the file is then the same, or is not written. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "api/allocator.h"
#include "files.h"
#include "io/reader.h"

static pxf_status copy_file(const char *from, const char *to, const pxf_image *image, bool raw, pxf_error *error) {
    pxf_file_options options = pxf_file_options_or_defaults(NULL);
    options.threads = 1;
    options.raw = raw;
    options.masks = true;
    options.cog = strstr(to, "cog");
    pxf_reader *reader;
    pxf_status status = pxf_reader_open(from, &options, &reader, error);
    if (status == PXF_OK)
        status = pxf_reader_start_page(reader, reader->info.pages - 1, error);
    if (status == PXF_OK)
        status = pxf_reader_read(reader, image, error);
    if (status == PXF_OK)
        status = pxf_file_write(to, image, reader, &options, error);
    pxf_reader_close(reader);
    return status;
}

static void save_with_metadata(const char *path, const pxf_image *image) {
    pxf_reader origin = {.source.descriptor = -1,
                         .format = pxf_format_of_extension("png"),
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

/* Copies the last page of the file "input". */
static void assert_survives(const char *path, const pxf_image *image, bool raw) {
    allocator_watch(NO_FAILURE);
    ASSERT_OK(copy_file("input", path, image, raw, &error));
    const int count = allocator_stop().attempted;
    size_t size, found_size;
    uint8_t *expected = load_bytes(path, &size);
    const int others = count_files() - 1;
    for (int failing = 0; failing < count; failing++) {
        pxf_error error = {0};
        unlink(path);
        allocator_watch(failing);
        const pxf_status status = copy_file("input", path, image, raw, &error);
        allocator_stop();
        if (status != PXF_OK) {
            assert_failure(status, &error, PXF_ERROR_MEMORY, "memory");
            assert_int_equal(count_files(), others);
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
        save_with_metadata(paths[i], &image);
        assert_int_equal(rename(paths[i], "input"), 0);
        assert_survives(paths[i], &image, false);
    }
}

static void also_among_pages_and_palettes(void **state) {
    (void)state;
    uint8_t sample;
    const pxf_shape shape = pxf_shape_of(1, 1, 1, PXF_U8);
    const pxf_image image = pxf_image_wrap(&shape, &sample);
    save_bytes("input", BYTES("P2 1 1 9 1 P2 1 1 9 2"));
    assert_survives("a.png", &image, false);
    need_format("a.gif");
    /* Two frames of one pixel, with a comment and a control block that restores the first. */
    save_bytes("input", BYTES("GIF89a\1\0\1\0\x80\0\0abcdef!\xFE\2hi\0!\xF9\4\x0C\0\0\0\0"
                              ",\0\0\0\0\1\0\1\0\0\2\2\x44\1\0,\0\0\0\0\1\0\1\0\0\2\2\x4C\1\0;"));
    assert_survives("a.png", &image, true);
    assert_int_equal(sample, 1);
}

static void also_in_stacks(void **state) {
    (void)state;
    static const char *const paths[] = {"a.tif", "a.ome.tif"}, *const names[] = {"DAPI", "GFP"};
    static const pxf_axis axes[] = {
        {'C', 2, 0, NULL, names}, {'Z', 3, 1.5, "Å", NULL}, {'Y', 1, 0.2, "Å", NULL}, {'X', 1, 0.2, "Å", NULL}};
    static uint8_t samples[6];
    need_format("a.tif");
    need_format("a.xml");
    pxf_shape shape = pxf_shape_of(1, 1, 1, PXF_U8);
    const pxf_image page = pxf_image_wrap(&shape, samples);
    shape.batch = 6;
    const pxf_image stack = pxf_image_wrap(&shape, samples);
    for (int from = 0; from < COUNT(paths); from++) {
        const pxf_meaning meaning = {.axes = axes, .axis_count = COUNT(axes)};
        ASSERT_OK(pxf_file_write_with(paths[from], &stack, &meaning, NULL, NULL, &error));
        assert_int_equal(rename(paths[from], "input"), 0);
        for (int to = 0; to < COUNT(paths); to++)
            assert_survives(paths[to], &page, false);
    }
}

static void also_with_masks_and_sidecars(void **state) {
    (void)state;
    static const char *const paths[] = {"a.tif", "cog.tif", "a.png"};
    static uint8_t samples[520 * 2 * 2] = "some samples";
    need_format("a.tif");
    need_format("a.xml");
    const pxf_shape shape = pxf_shape_of(520, 2, 2, PXF_U8);
    const pxf_image image = pxf_image_wrap(&shape, samples);
    const pxf_meaning meaning = {.mask_channels = 1, .ground = {{30, 0, 500000, 0, -30, 4100000}, 32633}};
    ASSERT_OK(pxf_file_write_with("a.tif", &image, &meaning, NULL, NULL, &error));
    assert_int_equal(rename("a.tif", "input"), 0);
    save_bytes("input.aux.xml", BYTES("<PAMDataset><SRS>LOCAL_CS[\"mine\"]</SRS>"
                                      "<PAMRasterBand band=\"1\"><Scale>2</Scale></PAMRasterBand></PAMDataset>"));
    for (int i = 0; i < COUNT(paths); i++)
        assert_survives(paths[i], &image, false);
}

int main(void) {
    const struct CMUnitTest tests[] = {FILE_TEST(also_in_stacks), FILE_TEST(also_with_masks_and_sidecars),
                                       FILE_TEST(each_allocation_may_fail), FILE_TEST(also_among_pages_and_palettes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
