#include "checks.h"
#include "support/unit.h"

static const char *answer_in_c(probe *probes, int count) {
    for (probe *p = probes; p < probes + count; p++)
        *p = probe_answer(*p);
    return NULL;
}

static void from_c(void **state) {
    (void)state;
    check_answers(answer_in_c);
}

static void from_cpp(void **state) {
    (void)state;
    check_answers(answer_in_cpp);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(from_c), cmocka_unit_test(from_cpp)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
