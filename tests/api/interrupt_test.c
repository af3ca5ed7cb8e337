/* Interrupting calls through a thread's check. */
#include <pthread.h>

#include "job.h"

typedef struct answer {
    bool stops;
    int asked;
    job *nested; /* that the check runs, or NULL */
} answer;

static bool give_answer(void *context) {
    answer *given = context;
    given->asked++;
    if (given->nested) {
        pxf_set_interrupt_check(give_answer, &(answer){0});
        job_run(given->nested);
        pxf_set_interrupt_check(NULL, NULL);
    }
    return given->stops;
}

/* A check is run only now and then. */
static pxf_status run_until_asked(job *j, const answer *given) {
    pxf_status status = PXF_OK;
    for (const int before = given->asked; status == PXF_OK && given->asked == before;)
        status = pxf_run(j->workspace, &j->input, &j->output, NULL, NULL);
    return status;
}

static void *run_job(void *context) {
    job *j = context;
    return pxf_run(j->workspace, &j->input, &j->output, NULL, NULL) == PXF_OK ? j : NULL;
}

static void stops_this_thread_until_it_is_set_again(void **state) {
    (void)state;
    job *j = job_create_on("cpu");
    answer given = {.stops = true};
    pxf_set_interrupt_check(give_answer, &given);
    assert_int_equal(run_until_asked(j, &given), PXF_ERROR_INTERRUPTED);
    given.stops = false;
    ASSERT_FAILS(pxf_run(j->workspace, &j->input, &j->output, NULL, &error), PXF_ERROR_INTERRUPTED, "interrupted");
    assert_int_equal(given.asked, 1);

    pthread_t other;
    void *succeeded = NULL;
    assert_int_equal(pthread_create(&other, NULL, run_job, j), 0);
    pthread_join(other, &succeeded);
    assert_non_null(succeeded);
    job_check(j);

    pxf_set_interrupt_check(NULL, NULL);
    job_run(j);
    job_destroy(j);
}

static void outlasts_the_calls_that_it_makes(void **state) {
    (void)state;
    job *j = job_create_on("cpu");
    answer given = {.nested = job_create_on("cpu")};
    pxf_set_interrupt_check(give_answer, &given);
    assert_int_equal(run_until_asked(j, &given), PXF_OK);
    job_check(j);
    given.stops = true;
    assert_int_equal(run_until_asked(j, &given), PXF_ERROR_INTERRUPTED);
    pxf_set_interrupt_check(NULL, NULL);
    job_destroy(given.nested);
    job_destroy(j);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(stops_this_thread_until_it_is_set_again),
                                       cmocka_unit_test(outlasts_the_calls_that_it_makes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
