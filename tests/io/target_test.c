/* What writing does to the path that it is given. */
#include <sys/stat.h>
#include <unistd.h>

#include "core/clock.h"
#include "files.h"
#include "io/writer.h"

static uint8_t gray[] = {0, 255, 7};

static pxf_image small_image(void) {
    const pxf_shape shape = pxf_shape_of(1, 3, 1, PXF_U8);
    return pxf_image_wrap(&shape, gray);
}

static void assert_untouched(const char *path) {
    size_t count;
    uint8_t *bytes = load_bytes(path, &count);
    assert_string_equal((char *)bytes, "old");
    assert_int_equal(count_files(), 1);
    free(bytes);
}

static mode_t mode_of(const char *path) {
    struct stat about = {0};
    assert_int_equal(lstat(path, &about), 0);
    return about.st_mode;
}

static void a_failure_in_the_last_row_leaves_the_old_file(void **state) {
    (void)state;
    const pxf_image image = small_image();
    save_bytes("a.pbm", BYTES("old"));
    ASSERT_FAILS(pxf_file_write("a.pbm", &image, NULL, NULL, &error), PXF_ERROR_FILE, "the pixel (0, 2) is 7");
    assert_untouched("a.pbm");
}

static void an_abandoned_write_fails_and_leaves_the_old_file(void **state) {
    (void)state;
    const pxf_image image = small_image();
    save_bytes("a.png", BYTES("old"));
    pxf_writer *writer;
    ASSERT_OK(pxf_writer_open(&(pxf_writing){.path = "a.png", .pages = 1}, NULL, &writer, &error));
    ASSERT_OK(pxf_writer_start_page(writer, &image.shape, &(pxf_changes){0}, &error));
    assert_int_equal(count_files(), 2);
    pxf_file_abandon_writes();
    assert_int_equal(count_files(), 1);
    ASSERT_FAILS(pxf_writer_write(writer, &image, &error), PXF_ERROR_FILE, "a.png: ");
    pxf_writer_close(writer);
    assert_untouched("a.png");
}

/* Or another thread of a batch could leave a file between a handler's clearing up and the end of the process. */
static void a_write_after_abandoning_waits_and_then_works(void **state) {
    (void)state;
    const pxf_image image = small_image();
    const double start = pxf_now_ms();
    pxf_file_abandon_writes();
    pxf_writer *writer;
    ASSERT_OK(pxf_writer_open(&(pxf_writing){.path = "a.png", .pages = 1}, NULL, &writer, &error));
    ASSERT_OK(pxf_writer_start_page(writer, &image.shape, &(pxf_changes){0}, &error));
    assert_true(pxf_now_ms() - start > 100);
    ASSERT_OK(pxf_writer_write(writer, &image, &error));
    pxf_writer_close(writer);
    assert_int_equal(count_files(), 1);
}

static void a_new_file_follows_the_umask_and_a_replaced_one_keeps_its_mode(void **state) {
    (void)state;
    const pxf_image image = small_image();
    umask(027);
    ASSERT_OK(pxf_file_write("a.png", &image, NULL, NULL, &error));
    assert_int_equal(mode_of("a.png") & 0777, 0640);
    assert_int_equal(chmod("a.png", 0664), 0);
    ASSERT_OK(pxf_file_write("a.png", &image, NULL, NULL, &error));
    assert_int_equal(mode_of("a.png") & 0777, 0664);
}

static void a_link_is_written_through(void **state) {
    (void)state;
    const pxf_image image = small_image();
    assert_int_equal(symlink("real.png", "link.png") || symlink("loop.png", "loop.png"), 0);
    for (int exists = 0; exists < 2; exists++) {
        ASSERT_OK(pxf_file_write("link.png", &image, NULL, NULL, &error));
        assert_true(S_ISLNK(mode_of("link.png")));
        ASSERT_OK(try_loading("real.png", &error));
    }
    ASSERT_FAILS(pxf_file_write("loop.png", &image, NULL, NULL, &error), PXF_ERROR_FILE, "loop.png: cannot write");
}

static void the_longest_name_can_be_written(void **state) {
    (void)state;
    const pxf_image image = small_image();
    char name[256];
    memset(name, 'n', sizeof name);
    memcpy(name + sizeof name - sizeof ".png", ".png", sizeof ".png");
    ASSERT_OK(pxf_file_write(name, &image, NULL, NULL, &error));
    ASSERT_OK(try_loading(name, &error));
}

static void only_an_unlocked_temporary_file_is_a_leftover(void **state) {
    (void)state;
    const pxf_image image = small_image();
    save_bytes(".pixfuse-1-1.tmp", BYTES("old"));
    pxf_writer *writer;
    ASSERT_OK(pxf_writer_open(&(pxf_writing){.path = "a.png", .pages = 1}, NULL, &writer, &error));
    ASSERT_OK(pxf_writer_start_page(writer, &image.shape, &(pxf_changes){0}, &error));
    assert_int_equal(pxf_file_remove_leftovers("."), 1);
    ASSERT_OK(pxf_writer_write(writer, &image, &error));
    pxf_writer_close(writer);
    assert_int_equal(count_files(), 1);
    assert_int_equal(pxf_file_remove_leftovers("absent") + pxf_file_remove_leftovers(NULL), 0);
}

static void a_pattern_names_a_page(void **state) {
    (void)state;
    char *path;
    ASSERT_OK(pxf_file_page_path("{{page}}{x}{{{page}}}-{page:04}-{page:01}.png", 12, &path, &error));
    assert_string_equal(path, "{page}{x}{12}-0012-12.png");
    free(path);
    static const char *const wrong[] = {"", "a.png", "{{page}}", "{page:", "{page:0", "{page:3}", "{page}{page:03"};
    for (size_t i = 0; i < PXF_COUNT(wrong); i++)
        ASSERT_FAILS(pxf_file_page_path(wrong[i], 0, &path, &error), PXF_ERROR_ARGUMENT, "is written {page}");
    ASSERT_FAILS(pxf_file_page_path("{page}", -1, &path, &error), PXF_ERROR_ARGUMENT, "needs a pattern, a page");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FILE_TEST(a_failure_in_the_last_row_leaves_the_old_file),
        FILE_TEST(an_abandoned_write_fails_and_leaves_the_old_file),
        FILE_TEST(a_write_after_abandoning_waits_and_then_works),
        FILE_TEST(a_new_file_follows_the_umask_and_a_replaced_one_keeps_its_mode),
        FILE_TEST(a_link_is_written_through),
        FILE_TEST(the_longest_name_can_be_written),
        FILE_TEST(only_an_unlocked_temporary_file_is_a_leftover),
        FILE_TEST(a_pattern_names_a_page),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
