/* Several threads on one device at once. */
#include <pthread.h>

#include "engine/compare.h"
#include "engine/content.h"
#include "engine/trial.h"
#include "support/unit.h"

enum {
    THREADS = 4,
    ROUNDS = 12
};

typedef struct job {
    pxf_device *device;
    const char *pipeline;
    const pxf_plan *shared; /* or NULL, for a plan of its own */
    pxf_image input, expected, output;
    pthread_barrier_t *start;
    pxf_error error;
    int wrong_rounds;
} job;

static void *run_job(void *context) {
    job *j = context;
    const size_t bytes = pxf_shape_bytes(&j->output.shape);
    pthread_barrier_wait(j->start);
    runner r = {NULL, NULL};
    pxf_status status = j->shared ? pxf_workspace_create(j->shared, &r.workspace, &j->error)
                                  : runner_create(j->device, j->pipeline, &j->input.shape, &r, &j->error);
    for (int round = 0; round < ROUNDS && status == PXF_OK; round++) {
        memset(j->output.data, 0, bytes);
        status = pxf_run(r.workspace, &j->input, &j->output, NULL, &j->error);
        j->wrong_rounds += memcmp(j->output.data, j->expected.data, bytes) != 0;
    }
    runner_destroy(&r);
    return NULL;
}

static void run_threads(const test_case *test, const char *const pipelines[THREADS], bool shares_plan) {
    const pxf_shape shape = shape_of_format(test->format, 600, 90, 1);
    require_samples(sample_count(&shape));
    rng random = case_random(test);
    runner shared = {NULL, NULL};
    if (shares_plan)
        ASSERT_OK(runner_create(test->only->device, test->pipeline, &shape, &shared, &error));
    pthread_barrier_t start;
    assert_int_equal(pthread_barrier_init(&start, NULL, THREADS), 0);
    job jobs[THREADS];
    for (int i = 0; i < THREADS; i++) {
        jobs[i] = (job){test->only->device, pipelines[i], shared.plan, image_create(&shape), .start = &start};
        image_fill(&jobs[i].input, CONTENT_NOISE, &random);
        jobs[i].expected = checked_result(test, pipelines[i], &jobs[i].input);
        jobs[i].output = image_create(&jobs[i].expected.shape);
    }
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, run_job, &jobs[i]), 0);
    int wrong_threads = 0;
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        if (jobs[i].error.status != PXF_OK || jobs[i].wrong_rounds) {
            print_error("thread %d: %d wrong results. %s\n", i, jobs[i].wrong_rounds, jobs[i].error.message);
            wrong_threads++;
        }
        free(jobs[i].input.data);
        free(jobs[i].expected.data);
        free(jobs[i].output.data);
    }
    pthread_barrier_destroy(&start);
    runner_destroy(&shared);
    test->only->runs += THREADS * ROUNDS;
    test->only->failures += wrong_threads;
    assert_int_equal(wrong_threads, 0);
}

/* The matrices are of one size, so the threads share a kernel and differ only in its weights. */
static void each_keeps_its_own_weights(const test_case *test) {
    const char *const pipelines[THREADS] = {
        test->pipeline,
        "correlate row=[5 2 1] column=[1 1 6] divide=64",
        "correlate row=[1 1 6] column=[4 3 1] divide=64",
        "correlate row=[2 5 1] column=[6 1 1] divide=64",
    };
    run_threads(test, pipelines, false);
}

static void each_keeps_its_own_matrix(const test_case *test) {
    const char *const pipelines[THREADS] = {
        test->pipeline,
        "correlate [5 0 1; 1 2 1; 3 1 2] divide=16",
        "correlate [0 1 6; 2 1 1; 1 3 1] divide=16",
        "correlate [2 2 0; 1 1 4; 5 0 1] divide=16",
    };
    run_threads(test, pipelines, false);
}

/* The pipeline takes more than one pass, so each thread needs scratch memory of its own. */
static void all_share_one_plan(const test_case *test) {
    run_threads(test, (const char *const[THREADS]){test->pipeline, test->pipeline, test->pipeline, test->pipeline},
                true);
}

void list_threads(void) {
    const ref_format gray8 = {REF_U8, 1, REF_NO_ALPHA};
    for (backend *on = backends; on < backends + backend_count; on++) {
        case_add((test_case){each_keeps_its_own_weights, gray8, .only = on},
                 "correlate row=[1 2 5] column=[3 4 1] divide=64");
        case_add((test_case){all_share_one_plan, gray8, .only = on}, "gaussian 1 | gaussian 0.9 | gaussian 0.8");
    }
    /* These return an 8-bit image exactly, so their bytes can be compared. */
    for (backend *on = backends; on < backends + backend_count; on++)
        case_add((test_case){all_share_one_plan, gray8, .only = on},
                 "lowpass 0.7072 shape=ideal | fft | ifft | cast u8");
    for (backend *on = backends; on < backends + backend_count; on++) {
        case_add((test_case){each_keeps_its_own_matrix, gray8, .only = on},
                 "correlate [1 2 0; 4 1 1; 0 2 5] divide=16");
        case_add((test_case){all_share_one_plan, gray8, .only = on}, "median 9 | erode 51 | box 51");
    }
}
