/* absent_test NAME REQUIREMENT WHY: see pixfuse_absent_test in tests/CMakeLists.txt. */
#include "support/unit.h"

static void report_absence(void **state) {
    char **arguments = *state;
    skip_absent(arguments[2], arguments[3]);
}

int main(int argc, char **argv) {
    if (argc != 4)
        return 2;
    const struct CMUnitTest tests[] = {{argv[1], report_absence, .initial_state = argv}};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
