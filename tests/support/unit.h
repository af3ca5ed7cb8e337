/* cmocka with the headers that it needs, and what every test of the public API says. */
#ifndef TESTS_SUPPORT_UNIT_H
#define TESTS_SUPPORT_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include <pixfuse/pixfuse.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* cmocka leaves by longjmp but does not declare so; the abort() tells compilers and analysers. */
#define STOP(...)              \
    do {                       \
        fail_msg(__VA_ARGS__); \
        abort();               \
    } while (0)

/* `call` fills a pxf_error named `error`. */
#define ASSERT_OK(call)                           \
    do {                                          \
        pxf_error error = {0};                    \
        if ((call) != PXF_OK)                     \
            STOP("%s: %s", #call, error.message); \
    } while (0)

/* Cleared memory, or the end of the test. */
static inline void *allocate(size_t bytes) {
    void *memory = calloc(1, bytes);
    if (!memory)
        STOP("the test itself is out of memory for %zu bytes", bytes);
    return memory;
}

/* Whether `word` is in a list that is separated by commas. */
static inline bool is_listed(const char *list, const char *word) {
    while (list && *list) {
        const size_t length = strcspn(list, ",");
        if (length == strlen(word) && strncmp(list, word, length) == 0)
            return true;
        list += length + (list[length] == ',');
    }
    return false;
}

/* Ends a test whose back end is missing: skipped, or failed if PIXFUSE_REQUIRE lists the back end. */
static inline _Noreturn void skip_absent(const char *name, const char *why) {
    if (is_listed(getenv("PIXFUSE_REQUIRE"), name))
        STOP("PIXFUSE_REQUIRE lists %s, which is absent: %s", name, why);
    print_message("%s is absent: %s\n", name, why);
    skip();
    abort();
}

#endif
