/* Files and images for the tests of reading and writing. */
#ifndef TESTS_IO_FILES_H
#define TESTS_IO_FILES_H

#include "support/unit.h"

/* A test that runs in an empty working folder of its own. */
#define FILE_TEST(test) cmocka_unit_test_setup_teardown(test, enter_scratch_folder, leave_scratch_folder)
int enter_scratch_folder(void **state);
int leave_scratch_folder(void **state);
/* How many files the working folder has, hidden ones included. */
int count_files(void);

/* Skips the rest of the test unless the format of the path's extension can be used. */
void need_format(const char *path);

/* A string literal and its length, zero bytes included. */
#define BYTES(literal) (literal), sizeof(literal) - 1

void save_bytes(const char *path, const void *bytes, size_t count);
uint8_t *load_bytes(const char *path, size_t *count);

/* Release the data of these two with free(). */
pxf_image noise_image(pxf_shape shape);
pxf_image load_image(const char *path);
/* Reads the whole file and keeps nothing. */
pxf_status try_loading(const char *path, pxf_error *error);

void assert_failure(pxf_status status, const pxf_error *error, pxf_status expected, const char *words);

/* `call` fills a pxf_error named `error`, whose message is to contain `words`. */
#define ASSERT_FAILS(call, expected, words)                  \
    do {                                                     \
        pxf_error error = {0};                               \
        assert_failure((call), &error, (expected), (words)); \
    } while (0)

#endif
