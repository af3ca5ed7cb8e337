/* The runner's public calls, but for batches. */
#include "run/files/runner.h"

#include <stdlib.h>

#include "core/error.h"
#include "core/memory.h"
#include "core/processors.h"

enum {
    /* Codecs that are loaded later, code that has not run yet, and what the allocator keeps. */
    PROCESS_BYTES = 10 << 20,
    THREAD_BYTES = 256 << 10,
    FREE_PERCENT = 75
};

pxf_status pxf_runner_create(const pxf_pipeline *pipeline, const char *device, int32_t threads, pxf_runner **runner,
                             pxf_error *error) {
    if (!pipeline || !device || !runner)
        return pxf_fail(error, PXF_ERROR_ARGUMENT,
                        "pxf_runner_create needs a pipeline, a device's name and a place for the runner");
    const double start = pxf_now_ms();
    *runner = calloc(1, sizeof **runner);
    if (!*runner)
        return pxf_fail_memory(error, "the runner");
    pxf_worker *worker = &(*runner)->worker;
    worker->threads = (int32_t)pxf_min(threads > 0 ? threads : INT32_MAX, pxf_usable_processors());
    worker->may_read_ahead = worker->threads > 1 && (threads <= 0 || threads > worker->threads);
    const pxf_status status = pxf_device_choice_open(&worker->choice, pipeline, device, threads, error);
    worker->unreported_startup_ms = pxf_now_ms() - start;
    if (status != PXF_OK) {
        pxf_runner_destroy(*runner);
        *runner = NULL;
    }
    return status;
}

void pxf_runner_destroy(pxf_runner *runner) {
    if (runner)
        pxf_worker_close(&runner->worker);
    free(runner);
}

pxf_status pxf_runner_set_memory(pxf_runner *runner, int64_t bytes, pxf_error *error) {
    if (!runner || bytes < 0)
        return pxf_fail(error, PXF_ERROR_ARGUMENT,
                        "pxf_runner_set_memory needs a runner, and bytes that are not negative");
    runner->memory = bytes;
    runner->worker.budget = (pxf_memory_budget){0};
    return PXF_OK;
}

pxf_status pxf_runner_set_skip_existing_pages(pxf_runner *runner, bool skip, pxf_error *error) {
    if (!runner)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the runner is NULL");
    runner->worker.skips_existing_pages = skip;
    return PXF_OK;
}

/* Once, since what the worker keeps between files would count twice. */
void pxf_runner_measure_budget(pxf_runner *runner) {
    pxf_worker *worker = &runner->worker;
    if (worker->budget.bytes || worker->budget.chosen)
        return;
    pxf_worker_free_memory(worker);
    const bool on_cpu = pxf_device_get_info(worker->choice.fallback.device)->memory == PXF_MEMORY_HOST;
    const int64_t aside =
        runner->memory && on_cpu ? pxf_resident_bytes() + PROCESS_BYTES + worker->threads * (int64_t)THREAD_BYTES : 0;
    const int64_t limit = runner->memory ? runner->memory : pxf_available_bytes() / 100 * FREE_PERCENT;
    worker->budget = (pxf_memory_budget){limit - aside, aside, runner->memory > 0};
}

const pxf_runner_report *pxf_runner_get_report(const pxf_runner *runner) {
    return runner ? &runner->worker.report : NULL;
}

pxf_status pxf_runner_plan(pxf_runner *runner, const pxf_shape *input, const pxf_plan **plan, pxf_error *error) {
    return pxf_runner_plan_with(runner, input, NULL, plan, error);
}

pxf_status pxf_runner_plan_with(pxf_runner *runner, const pxf_shape *input, const pxf_meaning *meaning,
                                const pxf_plan **plan, pxf_error *error) {
    if (!runner || !plan)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_runner_plan needs a runner and a place for the plan");
    *plan = NULL;
    PXF_TRY(pxf_worker_plan(&runner->worker, input, meaning, error));
    *plan = runner->worker.choice.chosen->plan;
    return PXF_OK;
}

pxf_status pxf_runner_process(pxf_runner *runner, const char *input, const char *output,
                              const pxf_file_options *options, pxf_error *error) {
    if (!runner || !input || !output)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_runner_process needs a runner and two paths");
    pxf_runner_measure_budget(runner);
    return pxf_worker_process(&runner->worker, input, output, options, error);
}
