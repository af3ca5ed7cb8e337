/* The kernel cache, by itself and under a real OpenCL device. */
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "backends/gpu/disk_cache.h"
#include "gpu/invert.h"

static char folder[64];

static glob_t list_files(void) {
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s/*", folder);
    glob_t files = {0};
    glob(pattern, 0, NULL, &files);
    return files;
}

static int make_folder(void **state) {
    (void)state;
    snprintf(folder, sizeof folder, "/tmp/pixfuse-cache-XXXXXX");
    return mkdtemp(folder) ? 0 : -1;
}

static int remove_folder(void **state) {
    (void)state;
    glob_t files = list_files();
    for (size_t i = 0; i < files.gl_pathc; i++)
        unlink(files.gl_pathv[i]);
    globfree(&files);
    return rmdir(folder);
}

static void store(const char *key, const char *contents, int64_t limit) {
    pxf_cache_write(folder, key, &(pxf_binary){(void *)contents, strlen(contents)}, limit);
}

static bool holds(const char *key, const char *contents) {
    pxf_binary binary;
    if (!pxf_cache_read(folder, key, &binary))
        return false;
    assert_int_equal(binary.size, strlen(contents));
    assert_memory_equal(binary.bytes, contents, binary.size);
    free(binary.bytes);
    return true;
}

/* Opens the one file in the folder. */
static int open_entry(struct stat *status) {
    glob_t files = list_files();
    assert_int_equal(files.gl_pathc, 1);
    const int file = open(files.gl_pathv[0], O_RDWR);
    globfree(&files);
    assert_int_equal(fstat(file, status), 0);
    return file;
}

static void flip_byte(int file, off_t at) {
    uint8_t byte = 0;
    assert_int_equal(pread(file, &byte, 1, at), 1);
    byte ^= 0x40;
    assert_int_equal(pwrite(file, &byte, 1, at), 1);
}

static void an_entry_is_found_under_its_key_only(void **state) {
    (void)state;
    store("first", "one", 1000);
    store("second", "two", 1000);
    assert_true(holds("first", "one"));
    assert_true(holds("second", "two"));
    assert_false(holds("third", ""));
}

static void any_damage_is_a_miss(void **state) {
    (void)state;
    store("key", "some code", 1000);
    struct stat status;
    const int file = open_entry(&status);
    for (off_t at = 0; at < status.st_size; at++) {
        flip_byte(file, at);
        assert_false(holds("key", ""));
        flip_byte(file, at);
        assert_true(holds("key", "some code"));
    }
    for (off_t size = status.st_size - 1; size >= 0; size--) {
        assert_int_equal(ftruncate(file, size), 0);
        assert_false(holds("key", ""));
    }
    close(file);
}

static void the_limit_removes_the_least_used_and_no_foreign_file(void **state) {
    (void)state;
    store("old", "12345", 1000);
    struct stat status;
    const int file = open_entry(&status);
    assert_int_equal(futimens(file, (struct timespec[]){{1000, 0}, {1000, 0}}), 0);
    close(file);
    char foreign[PATH_MAX];
    snprintf(foreign, sizeof foreign, "%s/notes.txt", folder);
    assert_int_equal(symlink("nothing", foreign), 0);
    store("mid", "12345", 2 * status.st_size);
    store("new", "12345", 2 * status.st_size);
    assert_false(holds("old", ""));
    assert_true(holds("mid", "12345"));
    assert_true(holds("new", "12345"));
    store("end", "12345", 0);
    assert_false(holds("end", ""));
    assert_int_equal(lstat(foreign, &status), 0);
}

static void invert_on_opencl(void) {
    pxf_device *device = open_opencl_or_skip();
    ASSERT_OK(invert_three_samples(device, &error));
    pxf_device_close(device);
}

static void a_device_reuses_its_entry_and_rebuilds_a_damaged_one(void **state) {
    (void)state;
    struct stat first, later;
    setenv("PIXFUSE_CACHE", folder, 1);
    invert_on_opencl();
    /* Kept open, so that a new file cannot get its inode. */
    const int file = open_entry(&first);
    invert_on_opencl();
    close(open_entry(&later));
    assert_int_equal(later.st_ino, first.st_ino);
    flip_byte(file, first.st_size - 9);
    invert_on_opencl();
    close(open_entry(&later));
    assert_int_not_equal(later.st_ino, first.st_ino);
    close(file);
}

static void a_device_works_where_the_cache_cannot_be(void **state) {
    (void)state;
    setenv("PIXFUSE_CACHE", "/dev/null/cache", 1);
    invert_on_opencl();
}

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, make_folder, remove_folder)

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_FOLDER(an_entry_is_found_under_its_key_only),
        IN_FOLDER(any_damage_is_a_miss),
        IN_FOLDER(the_limit_removes_the_least_used_and_no_foreign_file),
        IN_FOLDER(a_device_reuses_its_entry_and_rebuilds_a_damaged_one),
        cmocka_unit_test(a_device_works_where_the_cache_cannot_be),
    };
    return cmocka_run_group_tests_name("cache", tests, NULL, NULL);
}
