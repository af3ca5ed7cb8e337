/* Many files at once. Each thread is a worker with an equal share of the memory, and takes the next file when it is
 * free, so decoding, transfers, kernels and encoding overlap. A file that its share cannot hold, even in strips, waits
 * until the others have stopped, and goes to the runner's own worker, which has everything. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "core/error.h"
#include "core/memory.h"
#include "run/files/errand.h"
#include "run/files/runner.h"
#include "run/files/tables.h"
#include "run/tables/tables.h"
#include "run/values.h"

enum {
    /* With less, a worker would spend its time on very short strips. */
    LEAST_SHARE_BYTES = 24 << 20
};

/* What became of a file, until those before it have been told of. */
typedef struct outcome {
    bool is_known, failed;
    pxf_runner_report report;
    char *reason, *warning;
    pxf_split split;
    pxf_reported_value *values;
    pxf_error *failure; /* NULL also if there was no memory for it */
} outcome;

typedef struct worker_slot {
    pxf_worker worker;
    double share_done; /* of its file */
} worker_slot;

typedef struct batch {
    pxf_runner *runner;
    size_t count;
    const char *const *inputs, *const *outputs; /* the second is NULL where files are measured */
    const pxf_file_options *options;
    pxf_file_listener on_file;
    pxf_progress_listener on_progress;
    void *context;
    worker_slot *slots;
    int32_t slot_count;

    pthread_mutex_t lock; /* for the rest, and the listeners */
    pthread_cond_t changed;
    int32_t working, waiting_to_be_alone;
    bool alone;
    outcome *outcomes;
    size_t done, told;
    double own_share_done;
} batch;

static void tell_progress(const batch *b) {
    double files = (double)b->done + b->own_share_done;
    for (int32_t i = 0; i < b->slot_count; i++)
        files += b->slots[i].share_done;
    if (b->on_progress)
        b->on_progress(b->context, files);
}

static double *share_done_of(batch *b, const pxf_worker *worker) {
    return worker == &b->runner->worker ? &b->own_share_done
                                        : &b->slots[(const worker_slot *)worker - b->slots].share_done;
}

static void note_progress(void *context, const pxf_worker *worker, double share) {
    batch *b = context;
    pthread_mutex_lock(&b->lock);
    *share_done_of(b, worker) = share;
    tell_progress(b);
    pthread_mutex_unlock(&b->lock);
}

/* Takes over the worker's split and measured pages. */
static outcome keep_outcome(pxf_worker *worker, const pxf_error *failure) {
    const pxf_runner_report *report = &worker->report;
    outcome kept = {true, failure != NULL, *report, strdup(report->reason ? report->reason : ""),
                    .split = worker->split};
    worker->split = (pxf_split){0};
    worker->report.split_pages = NULL;
    worker->report.measured_pages = NULL;
    kept.report.warning = kept.warning = report->warning ? strdup(report->warning) : NULL;
    kept.failed |= report->warning && !kept.warning;
    kept.failed |= pxf_values_copy(failure ? NULL : report->values, &kept.values, NULL) != PXF_OK;
    kept.report.reason = kept.reason ? kept.reason : "";
    kept.report.values = kept.values;
    if (failure && (kept.failure = malloc(sizeof *failure)))
        *kept.failure = *failure;
    return kept;
}

static void tell_outcome(const batch *b, size_t file, outcome *known) {
    pxf_error forgotten;
    if (known->failed && !known->failure) {
        (void)pxf_fail_memory(&forgotten, "its report");
        pxf_error_prefix(&forgotten, "%s: ", b->inputs[file]);
    }
    if (b->on_file)
        b->on_file(b->context, file, &known->report,
                   !known->failed ? NULL : (known->failure ? known->failure : &forgotten));
    free(known->reason);
    free(known->warning);
    pxf_split_free(&known->split);
    pxf_measured_pages_free(known->report.measured_pages);
    free(known->values);
    free(known->failure);
}

static void finish_file(batch *b, size_t file, pxf_worker *worker, const pxf_error *failure) {
    const outcome kept = keep_outcome(worker, failure);
    pthread_mutex_lock(&b->lock);
    b->outcomes[file] = kept;
    b->done++;
    *share_done_of(b, worker) = 0;
    for (; b->told < b->count && b->outcomes[b->told].is_known; b->told++)
        tell_outcome(b, b->told, &b->outcomes[b->told]);
    tell_progress(b);
    pthread_mutex_unlock(&b->lock);
}

static void start_work(batch *b, bool alone) {
    pthread_mutex_lock(&b->lock);
    b->waiting_to_be_alone += alone;
    while (b->alone || (alone ? b->working > 0 : b->waiting_to_be_alone > 0))
        pthread_cond_wait(&b->changed, &b->lock);
    b->waiting_to_be_alone -= alone;
    b->alone = alone;
    b->working++;
    pthread_mutex_unlock(&b->lock);
}

static void stop_work(batch *b) {
    pthread_mutex_lock(&b->lock);
    b->alone = false;
    b->working--;
    pthread_cond_broadcast(&b->changed);
    pthread_mutex_unlock(&b->lock);
}

/* Its plans go too, as they hold copies of the pipeline's pictures. */
static void release_memory(pxf_worker *worker) {
    pxf_worker_free_memory(worker);
    pxf_device_choice_drop_plans(&worker->choice);
}

static const char *output_of(const batch *b, size_t file) {
    return b->outputs ? b->outputs[file] : NULL;
}

static void process_alone(batch *b, size_t file) {
    pxf_worker *worker = &b->runner->worker;
    start_work(b, true);
    for (int32_t i = 0; i < b->slot_count; i++)
        release_memory(&b->slots[i].worker);
    pxf_error failure;
    worker->choice.images_ahead = b->slot_count ? 0 : (int64_t)(b->count - 1 - file);
    const pxf_status status = pxf_worker_process(worker, b->inputs[file], output_of(b, file), b->options, &failure);
    finish_file(b, file, worker, status == PXF_OK ? NULL : &failure);
    if (b->slot_count)
        release_memory(worker);
    stop_work(b);
}

/* A pipe has only one try. What does not exist is as good as a file. */
static bool is_pipe(const char *path) {
    struct stat about;
    return strcmp(path, "-") == 0 || (stat(path, &about) == 0 && !S_ISREG(about.st_mode));
}

/* Returns false if the file needs more than the worker's share. */
static bool process_beside_others(batch *b, size_t file, pxf_worker *worker) {
    start_work(b, false);
    pxf_error failure;
    worker->choice.images_ahead = (int64_t)(b->count - 1 - file) / b->slot_count;
    const pxf_status status = pxf_worker_process(worker, b->inputs[file], output_of(b, file), b->options, &failure);
    if (status != PXF_ERROR_MEMORY)
        finish_file(b, file, worker, status == PXF_OK ? NULL : &failure);
    else
        note_progress(b, worker, 0);
    stop_work(b);
    return status != PXF_ERROR_MEMORY;
}

static void process_file(void *context, int64_t task, int32_t number) {
    batch *b = context;
    const size_t file = (size_t)task;
    if (!b->slot_count || is_pipe(b->inputs[file]) || (b->outputs && is_pipe(b->outputs[file])) ||
        !process_beside_others(b, file, &b->slots[number].worker))
        process_alone(b, file);
}

/* None if there would be only one. */
static pxf_status open_workers(batch *b, pxf_error *error) {
    pxf_worker *own = &b->runner->worker;
    const int64_t least_share = LEAST_SHARE_BYTES + pxf_picture_bytes(own->choice.pipeline);
    const int32_t count = (int32_t)pxf_min(pxf_min(own->threads, (int64_t)b->count), own->budget.bytes / least_share);
    if (count < 2)
        return PXF_OK;
    b->slots = calloc((size_t)count, sizeof *b->slots);
    if (!b->slots)
        return pxf_fail_memory(error, "a batch");
    release_memory(own);
    while (b->slot_count < count) {
        pxf_worker *worker = &b->slots[b->slot_count].worker;
        *worker = (pxf_worker){.threads = (own->threads + b->slot_count++) / count,
                               .skips_existing_pages = own->skips_existing_pages,
                               .measuring = own->measuring,
                               .budget = own->budget,
                               .on_progress = note_progress,
                               .context = b,
                               .unreported_startup_ms = own->unreported_startup_ms};
        worker->budget.bytes /= count;
        own->unreported_startup_ms = 0;
        PXF_TRY(pxf_device_choice_open_for_worker(&worker->choice, &own->choice, worker->threads, count, error));
    }
    return PXF_OK;
}

static pxf_status run_batch(batch *b, pxf_error *error) {
    pxf_pool *pool;
    pxf_runner_measure_budget(b->runner);
    PXF_TRY(open_workers(b, error));
    PXF_TRY(pxf_pool_create((int32_t)pxf_max(b->slot_count, 1), &pool, error));
    b->runner->worker.on_progress = note_progress;
    b->runner->worker.context = b;
    pxf_pool_run(pool, (int64_t)b->count, process_file, b);
    b->runner->worker.on_progress = NULL;
    pxf_pool_destroy(pool);
    return PXF_OK;
}

static pxf_status take_files(batch b, pxf_error *error) {
    b.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    b.changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    b.outcomes = calloc(b.count + 1, sizeof(outcome));
    const pxf_status status = b.outcomes ? run_batch(&b, error) : pxf_fail_memory(error, "a batch");
    for (int32_t i = 0; i < b.slot_count; i++)
        pxf_worker_close(&b.slots[i].worker);
    free(b.slots);
    free(b.outcomes);
    return status;
}

static bool are_paths(const char *const *paths, size_t count) {
    bool are = !count || paths;
    for (size_t i = 0; are && i < count; i++)
        are = paths[i] != NULL;
    return are;
}

pxf_status pxf_runner_process_all(pxf_runner *runner, size_t count, const char *const *inputs,
                                  const char *const *outputs, const pxf_file_options *options,
                                  pxf_file_listener on_file, pxf_progress_listener on_progress, void *context,
                                  pxf_error *error) {
    if (!runner || !are_paths(inputs, count) || !are_paths(outputs, count))
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_runner_process_all needs a runner and two paths for each file");
    return take_files((batch){runner, count, inputs, outputs, options, on_file, on_progress, .context = context},
                      error);
}

pxf_status pxf_runner_measure_all(pxf_runner *runner, size_t count, const char *const *inputs,
                                  const pxf_file_options *options, bool gives_labels, const pxf_pipeline *intensity,
                                  pxf_file_listener on_file, pxf_progress_listener on_progress, void *context,
                                  pxf_error *error) {
    if (!runner || !are_paths(inputs, count))
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_runner_measure_all needs a runner and a path for each file");
    pxf_worker *own = &runner->worker;
    pxf_measure_pipelines pipelines;
    pxf_status status = pxf_measure_pipelines_create(own->choice.pipeline, gives_labels, intensity, &pipelines, error);
    own->measuring = &pipelines;
    if (status == PXF_OK)
        status =
            take_files((batch){runner, count, inputs, NULL, options, on_file, on_progress, .context = context}, error);
    release_memory(own);
    own->measuring = NULL;
    own->choice.pipeline = pipelines.given;
    pxf_measure_pipelines_release(&pipelines);
    return status;
}
