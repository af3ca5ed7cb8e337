#include "run/files/worker.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/error.h"
#include "core/memory.h"
#include "io/stack/volumes.h"
#include "run/files/errand.h"
#include "run/plan.h"
#include "run/source.h"

enum {
    /* A decoder and an encoder each use no more threads than fit in this part of the budget. */
    CODEC_SHARE = 5
};

void pxf_worker_free_memory(pxf_worker *worker) {
    pxf_host_buffer_free(&worker->input);
    pxf_host_buffer_free(&worker->output);
    pxf_device_choice_free_scratch(&worker->choice);
    pxf_gpu_codecs_free(&worker->codecs);
}

void pxf_worker_close(pxf_worker *worker) {
    pxf_worker_free_memory(worker);
    pxf_device_choice_close(&worker->choice);
    pxf_split_free(&worker->split);
    free(worker->own_values);
}

static void start_report(pxf_worker *worker) {
    pxf_split_free(&worker->split);
    worker->report = (pxf_runner_report){.startup_ms = worker->unreported_startup_ms};
    worker->unreported_startup_ms = 0;
}

void pxf_worker_report_choice(pxf_worker *worker) {
    const pxf_candidate *candidate = worker->choice.chosen;
    worker->report.device = pxf_device_get_info(candidate->device);
    worker->report.reason = worker->choice.reason;
    worker->report.output = pxf_plan_output_shape(candidate->plan);
}

static pxf_status plan_for(pxf_worker *worker, const pxf_shape *input, const pxf_meaning *meaning, pxf_error *error) {
    double mark = pxf_now_ms();
    worker->report.values = NULL;
    const pxf_status status = pxf_device_choice_plan(&worker->choice, input, meaning, error);
    pxf_add_elapsed(&worker->report.startup_ms, &mark);
    if (status == PXF_OK)
        pxf_worker_report_choice(worker);
    return status;
}

pxf_status pxf_worker_plan(pxf_worker *worker, const pxf_shape *input, const pxf_meaning *meaning, pxf_error *error) {
    start_report(worker);
    worker->choice.ends = (pxf_gpu_ends){0};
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

pxf_status pxf_worker_plan_volume(pxf_worker *worker, pxf_volumes *volumes, int64_t index, bool needs_opaque,
                                  pxf_error *error) {
    pxf_reader *reader = volumes->reader;
    const pxf_volume *volume;
    PXF_TRY(pxf_volumes_start(volumes, index, &volume, error));
    pxf_meaning meaning = *volume->meaning;
    meaning.needs_opaque = needs_opaque;
    worker->choice.ends = (pxf_gpu_ends){0};
    /* The file's other volumes help to repay a GPU too. */
    const int64_t files_ahead = worker->choice.images_ahead;
    worker->choice.images_ahead = (files_ahead + 1) * volumes->count - pxf_min(worker->pages_done + 1, volumes->count);
    pxf_status status = plan_for(worker, &volume->shape, &meaning, error);
    worker->choice.images_ahead = files_ahead;
    if (status == PXF_OK)
        status = check_pixels(worker->choice.chosen->plan, reader->options.max_pixels, error);
    return pxf_reader_blame(reader, status, error);
}

bool pxf_holds_alpha(const pxf_writer *writer, const pxf_file_info *input) {
    const int32_t colours = input->shape.channels - input->meaning->mask_channels - input->shape.has_alpha;
    const bool gray = colours == 1 && !input->meaning->palette;
    return writer->options.compression != PXF_COMPRESSION_JPEG &&
           writer->format->holds & (PXF_HOLDS_BANDS | (gray ? PXF_HOLDS_GRAY_ALPHA : PXF_HOLDS_RGB_ALPHA));
}

static pxf_status process_page(pxf_worker *worker, pxf_reader *reader, pxf_writer *writer, pxf_error *error) {
    const pxf_pipeline *pipeline = worker->choice.pipeline;
    PXF_TRY(pxf_prepare_source(reader, pipeline, &pipeline->parameters, error));
    pxf_meaning meaning = *reader->info.meaning;
    meaning.needs_opaque = !pxf_holds_alpha(writer, &reader->info);
    worker->choice.ends = pxf_gpu_ends_of(reader, writer, pipeline, worker->budget.bytes);
    PXF_TRY(pxf_reader_blame(reader, plan_for(worker, &reader->info.shape, &meaning, error), error));
    const pxf_plan *plan = worker->choice.chosen->plan;
    const pxf_meaning *result = pxf_plan_output_meaning(plan);
    worker->choice.ends.encodes &= !result->has_nodata && !result->mask_channels;
    PXF_TRY(pxf_reader_blame(reader, check_pixels(plan, reader->options.max_pixels, error), error));
    PXF_TRY(pxf_narrow_source(reader, plan->schedule, error));

    /* An output that cannot be written is found out before the work, not after it. */
    double mark = pxf_now_ms();
    PXF_TRY(pxf_writer_start_page(writer, &worker->report.output, &plan->schedule->changes, error));
    pxf_add_elapsed(&worker->report.encode_ms, &mark);
    return pxf_worker_run_page(worker, reader, writer, error);
}

static bool lands_on(const char *output, const char *input) {
    struct stat from, to;
    return stat(output, &to) == 0 && S_ISREG(to.st_mode) &&
           (strcmp(input, "-") == 0 ? fstat(STDIN_FILENO, &from) : stat(input, &from)) == 0 &&
           from.st_dev == to.st_dev && from.st_ino == to.st_ino;
}

static pxf_status name_page(pxf_errand *task, int64_t page, pxf_error *error) {
    free(task->page_path);
    task->page_path = NULL;
    return pxf_file_page_path(task->output, page, &task->page_path, error);
}

static pxf_status open_input(pxf_worker *worker, pxf_errand *task, pxf_error *error) {
    pxf_file_options *options = &task->options;
    options->threads = worker->threads;
    options->masks = true;
    options->memory = (size_t)pxf_max(worker->budget.bytes / CODEC_SHARE, 1);
    options->split_pages &= !worker->measuring;
    if (options->split_pages)
        PXF_TRY(name_page(task, 0, error));
    const char *first_output = options->split_pages ? task->page_path : task->output;
    if (first_output)
        pxf_options_prepare_for(first_output, options);
    /* A better program may yet get more out of a damaged file. */
    task->spares_input = options->tolerant && first_output && lands_on(first_output, task->input);
    options->tolerant &= !task->spares_input;
    double mark = pxf_now_ms();
    PXF_TRY(pxf_reader_open(task->input, options, &task->reader, error));
    pxf_add_elapsed(&worker->report.decode_ms, &mark);
    PXF_TRY(
        pxf_volumes_create(task->reader, worker->measuring ? NULL : worker->choice.pipeline, &task->volumes, error));
    pxf_add_elapsed(&worker->report.startup_ms, &mark);
    worker->pages_taken = task->volumes->count;
    return PXF_OK;
}

/* Takes the next `count` pages to one file. */
static pxf_status write_pages(pxf_worker *worker, pxf_errand *task, const char *path, int64_t count, pxf_error *error) {
    const int64_t *pages = task->volumes->pages + worker->pages_done;
    const pxf_writing writing = {.path = path, .pages = count, .origin = task->reader, .picked = pages};
    double mark = pxf_now_ms();
    PXF_TRY(pxf_writer_open(&writing, &task->options, &task->writer, error));
    pxf_add_elapsed(&worker->report.encode_ms, &mark);
    for (int64_t i = 0; i < count; i++, worker->pages_done++) {
        mark = pxf_now_ms();
        PXF_TRY(pxf_reader_start_page(task->reader, pages[pxf_stack_next_page(task->writer)], error));
        pxf_add_elapsed(&worker->report.decode_ms, &mark);
        PXF_TRY(process_page(worker, task->reader, task->writer, error));
    }
    pxf_writer_close(task->writer);
    task->writer = NULL;
    return PXF_OK;
}

/* A reader keeps only its first warning. It is taken away, so that a later page's is heard too. */
static const char *take_warning(pxf_worker *worker, pxf_reader *reader) {
    if (!reader || !reader->info.warning)
        return NULL;
    if (worker->warning.status == PXF_OK)
        worker->warning = reader->warning;
    reader->warning.status = PXF_OK;
    reader->info.warning = NULL;
    return reader->warning.message;
}

pxf_status pxf_errand_name_page(const pxf_worker *worker, pxf_errand *task, int64_t page, bool *skips,
                                pxf_error *error) {
    PXF_TRY(name_page(task, page, error));
    struct stat about;
    *skips = worker->skips_existing_pages && stat(task->page_path, &about) == 0 && S_ISREG(about.st_mode);
    if (!*skips && task->reader->info.pages > 1 && lands_on(task->page_path, task->input))
        return pxf_fail(error, PXF_ERROR_FILE, "%s: page %" PRId64 " would replace the file that holds all its pages",
                        task->reader->name, page);
    return PXF_OK;
}

pxf_status pxf_errand_note_page(pxf_worker *worker, pxf_errand *task, int64_t page, bool skipped, pxf_error *error) {
    PXF_TRY(name_page(task, page, error));
    if (!skipped)
        worker->report.warning = take_warning(worker, task->reader);
    return pxf_split_add(&worker->split, page, task->page_path, skipped ? NULL : &worker->report, error);
}

static pxf_status split_off_page(pxf_worker *worker, pxf_errand *task, pxf_error *error) {
    const int64_t page = task->volumes->pages[worker->pages_done];
    bool skips;
    PXF_TRY(pxf_errand_name_page(worker, task, page, &skips, error));
    if (skips) {
        pxf_worker_tell_progress(worker, 1);
        worker->pages_done++;
    } else {
        PXF_TRY(write_pages(worker, task, task->page_path, 1, error));
    }
    return pxf_errand_note_page(worker, task, page, skips, error);
}

static pxf_status process(pxf_worker *worker, pxf_errand *task, pxf_error *error) {
    PXF_TRY(open_input(worker, task, error));
    worker->pages_done = 0;
    if (worker->measuring)
        return pxf_errand_measure(worker, task, error);
    if (task->volumes->groups)
        return pxf_errand_run_volumes(worker, task, error);
    if (!task->options.split_pages)
        return write_pages(worker, task, task->output, worker->pages_taken, error);
    while (worker->pages_done < worker->pages_taken)
        PXF_TRY(split_off_page(worker, task, error));
    return PXF_OK;
}

pxf_status pxf_worker_process(pxf_worker *worker, const char *input, const char *output,
                              const pxf_file_options *options, pxf_error *error) {
    start_report(worker);
    worker->warning.status = PXF_OK;
    pxf_errand task = {input, output, .options = pxf_file_options_or_defaults(options)};
    const pxf_status status = process(worker, &task, error);
    if (status == PXF_ERROR_FILE && error && task.spares_input && (!task.reader || task.reader->failed)) {
        const pxf_error cause = *error;
        pxf_error_set(error, status, "%.900s; --tolerant never replaces a damaged file, so name another output",
                      cause.message);
    }
    take_warning(worker, task.reader);
    worker->report.warning = worker->warning.status == PXF_OK ? NULL : worker->warning.message;
    worker->report.split_pages = pxf_split_first(&worker->split);
    pxf_writer_close(task.writer);
    pxf_volumes_destroy(task.volumes);
    pxf_reader_close(task.reader);
    free(task.page_path);
    return status;
}
