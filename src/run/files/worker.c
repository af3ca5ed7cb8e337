#include "run/files/worker.h"

#include <stdlib.h>

#include "core/error.h"
#include "core/memory.h"
#include "run/plan.h"

enum {
    /* A decoder and an encoder each use no more threads than fit in this part of the allowance. */
    CODEC_SHARE = 5
};

void pxf_worker_rest(pxf_worker *worker) {
    pxf_host_buffer_free(&worker->input);
    pxf_host_buffer_free(&worker->output);
    pxf_placement_rest(&worker->placement);
}

void pxf_worker_close(pxf_worker *worker) {
    pxf_worker_rest(worker);
    pxf_placement_close(&worker->placement);
    free(worker->strip_values);
}

static void start_report(pxf_worker *worker) {
    worker->report = (pxf_runner_report){.startup_ms = worker->unreported_startup_ms};
    worker->unreported_startup_ms = 0;
}

static void report_choice(pxf_worker *worker) {
    const pxf_site *site = worker->placement.chosen;
    worker->report.device = pxf_device_get_info(site->device);
    worker->report.reason = worker->placement.reason;
    worker->report.output = pxf_plan_output_shape(site->plan);
}

static pxf_status plan_for(pxf_worker *worker, const pxf_shape *input, const pxf_meaning *meaning, pxf_error *error) {
    double mark = pxf_now_ms();
    worker->report.values = NULL;
    const pxf_status status = pxf_placement_plan(&worker->placement, input, meaning, error);
    pxf_charge(&worker->report.startup_ms, &mark);
    if (status == PXF_OK)
        report_choice(worker);
    return status;
}

pxf_status pxf_worker_plan(pxf_worker *worker, const pxf_shape *input, const pxf_meaning *meaning, pxf_error *error) {
    start_report(worker);
    return plan_for(worker, input, meaning, error);
}

/* A stage can make an image far larger than the file's, on the way as well as at the end. */
static pxf_status check_pixels(const pxf_plan *plan, int64_t most, pxf_error *error) {
    for (int32_t i = 0; i < plan->schedule->pass_count; i++) {
        const pxf_shape *made = &plan->schedule->buffers[plan->schedule->passes[i].target].shape;
        if (made->width * made->height > most)
            return pxf_fail(error, PXF_ERROR_FILE,
                            "the pipeline makes it %dx%d pixels, more than the limit of %lld (--max-pixels)",
                            (int)made->width, (int)made->height, (long long)most);
    }
    return PXF_OK;
}

static pxf_status process_page(pxf_worker *worker, pxf_reader *reader, pxf_writer *writer, pxf_error *error) {
    PXF_TRY(pxf_reader_blame(reader, plan_for(worker, &reader->info.shape, reader->info.meaning, error), error));
    const pxf_plan *plan = worker->placement.chosen->plan;
    PXF_TRY(pxf_reader_blame(reader, check_pixels(plan, reader->options.max_pixels, error), error));

    /* An output that cannot be written is found out before the work, not after it. */
    double mark = pxf_now_ms();
    PXF_TRY(pxf_writer_start_page(writer, &worker->report.output, &plan->schedule->changes, error));
    pxf_charge(&worker->report.encode_ms, &mark);
    const pxf_status status = pxf_worker_run_page(worker, reader, writer, error);
    report_choice(worker);
    if (status == PXF_OK)
        pxf_placement_note_done(&worker->placement);
    return status;
}

typedef struct open_files {
    pxf_reader *reader;
    pxf_writer *writer;
    int64_t *pages; /* that are taken */
} open_files;

static pxf_status process(pxf_worker *worker, const char *input, const char *output, const pxf_file_options *given,
                          open_files *files, pxf_error *error) {
    pxf_file_options options = pxf_file_options_or_defaults(given);
    options.threads = worker->threads;
    options.memory = (size_t)pxf_max(worker->allowance.bytes / CODEC_SHARE, 1);
    pxf_options_prepare_for(output, &options);
    double mark = pxf_now_ms();
    PXF_TRY(pxf_reader_open(input, &options, &files->reader, error));
    pxf_charge(&worker->report.decode_ms, &mark);
    int64_t pages;
    const pxf_status picked =
        pxf_file_options_pick_pages(&options, files->reader->info.pages, &files->pages, &pages, error);
    if (picked != PXF_OK) {
        pxf_error_prefix(error, "%s: ", files->reader->name);
        return picked;
    }
    const pxf_writing writing = {.path = output, .pages = pages, .origin = files->reader, .picked = files->pages};
    PXF_TRY(pxf_writer_open(&writing, &options, &files->writer, error));
    pxf_charge(&worker->report.encode_ms, &mark);
    for (int64_t page = 0; page < pages; page++) {
        mark = pxf_now_ms();
        PXF_TRY(pxf_reader_start_page(files->reader, files->pages[page], error));
        pxf_charge(&worker->report.decode_ms, &mark);
        PXF_TRY(process_page(worker, files->reader, files->writer, error));
    }
    return PXF_OK;
}

pxf_status pxf_worker_process(pxf_worker *worker, const char *input, const char *output,
                              const pxf_file_options *options, pxf_error *error) {
    start_report(worker);
    open_files files = {0};
    const pxf_status status = process(worker, input, output, options, &files, error);
    pxf_writer_close(files.writer);
    pxf_reader_close(files.reader);
    free(files.pages);
    return status;
}
