/* A stack that goes as volumes. One is made at a time, but a file may want their slices in turns, as ImageJ's channels
 * are. So the results of all but the last of those are held, and written between its slices. */
#include <stdlib.h>

#include "core/error.h"
#include "io/stack/volumes.h"
#include "run/files/errand.h"
#include "run/files/held_result.h"
#include "run/plan.h"
#include "run/values.h"

typedef struct stack_run {
    pxf_worker *worker;
    pxf_errand *task;
    pxf_results results;
    pxf_slab_sink sink;
    pxf_reported_value *values; /* of the volumes so far */

    int64_t volume, slice; /* that the sink is given next */
    int64_t rows;          /* of that slice, so far */
    bool is_started;       /* the writer's page */
    pxf_held_result *held; /* for each volume, where they go to one file */
    pxf_result_spool spool;
    bool *skips; /* for each result, where they go to files of their own */
} stack_run;

static const pxf_result_page *present_page(const stack_run *run) {
    return &run->results.pages[run->results.places[run->results.first[run->volume] + run->slice]];
}

static int64_t present_depth(const stack_run *run) {
    return pxf_slice_count(run->task->volumes->groups[run->volume].result_depth);
}

/* NULL once the file is complete. */
static const pxf_result_page *page_due(const stack_run *run) {
    const pxf_writer *writer = run->task->writer;
    return writer->page < writer->pages ? &run->results.pages[pxf_stack_next_page(writer)] : NULL;
}

static const pxf_changes *present_changes(const stack_run *run) {
    return &run->worker->choice.chosen->plan->schedule->changes;
}

/* A writer takes a page's metadata from where the reader is. */
static pxf_status start_page(stack_run *run, const pxf_result_page *page, pxf_shape shape, const pxf_changes *changes,
                             pxf_error *error) {
    shape.batch = 1;
    PXF_TRY(pxf_reader_start_page(run->task->reader, page->source, error));
    return pxf_writer_start_page(run->task->writer, &shape, changes, error);
}

/* Of `only` that page, or of all. */
static pxf_status open_writer(stack_run *run, const char *path, const pxf_result_page *only, pxf_error *error) {
    pxf_errand *task = run->task;
    pxf_writing writing = {.path = path,
                           .pages = only ? 1 : run->results.count,
                           .origin = task->reader,
                           .picked = only ? &only->source : run->results.sources};
    if (run->results.is_resliced && !(writing.grids = pxf_volumes_result_grids(task->volumes, only)))
        return pxf_reader_blame(task->reader, pxf_fail_memory(error, "the stack's description"), error);
    pxf_writer_close(task->writer);
    return pxf_writer_open(&writing, &task->options, &task->writer, error);
}

static pxf_status write_held_pages(stack_run *run, pxf_error *error) {
    const pxf_result_page *page;
    while ((page = page_due(run)) && run->held[page->volume].meaning) {
        pxf_held_result *held = &run->held[page->volume];
        PXF_TRY(start_page(run, page, held->slice, &held->changes, error));
        PXF_TRY(pxf_held_result_write(held, &run->spool, page->slice, run->task->writer, error));
        if (page->slice + 1 == pxf_slice_count(run->task->volumes->groups[page->volume].result_depth)) {
            run->sink.bytes -= held->bytes;
            pxf_held_result_release(held, &run->spool);
        }
    }
    return PXF_OK;
}

static pxf_status hold_slice(stack_run *run, const pxf_image *slice, pxf_error *error) {
    pxf_held_result *held = &run->held[run->volume];
    if (!held->meaning) {
        PXF_TRY(pxf_held_result_create(held, &run->spool, &run->worker->report.output, present_changes(run),
                                       run->sink.spare_bytes, error));
        run->sink.bytes += held->bytes;
    }
    return pxf_held_result_put(held, &run->spool, run->slice, slice, error);
}

static pxf_status write_rows(stack_run *run, const pxf_image *rows, pxf_error *error) {
    if (!run->is_started)
        PXF_TRY(start_page(run, present_page(run), run->worker->report.output, present_changes(run), error));
    run->is_started = run->rows + rows->shape.height < run->worker->report.output.height;
    return pxf_writer_write(run->task->writer, rows, error);
}

static pxf_status write_in_turn(stack_run *run, const pxf_image *rows, pxf_error *error) {
    if (page_due(run) != present_page(run))
        return pxf_reader_blame(run->task->reader, hold_slice(run, rows, error), error);
    PXF_TRY(write_rows(run, rows, error));
    return write_held_pages(run, error);
}

static pxf_status open_own_file(stack_run *run, pxf_error *error) {
    bool skips;
    PXF_TRY(pxf_errand_name_page(run->worker, run->task, present_page(run)->number, &skips, error));
    return open_writer(run, run->task->page_path, present_page(run), error);
}

static pxf_status write_own_file(stack_run *run, const pxf_image *rows, pxf_error *error) {
    if (run->skips[present_page(run) - run->results.pages])
        return PXF_OK;
    if (!run->is_started)
        PXF_TRY(open_own_file(run, error));
    return write_rows(run, rows, error);
}

static pxf_status take_slab(void *context, const pxf_image *slab, pxf_error *error) {
    stack_run *run = context;
    for (int64_t i = 0; i < slab->shape.batch; i++) {
        const pxf_image rows = pxf_slice_of(slab, i);
        PXF_TRY((run->skips ? write_own_file : write_in_turn)(run, &rows, error));
        run->rows = (run->rows + rows.shape.height) % run->worker->report.output.height;
        run->slice += !run->rows;
    }
    return PXF_OK;
}

/* Its first page that is written is the present one. It is started before the work, to find out if it can be. */
static pxf_status run_volume(stack_run *run, pxf_error *error) {
    pxf_worker *worker = run->worker;
    pxf_errand *task = run->task;
    const bool needs_opaque = !pxf_holds_alpha(task->writer, &task->reader->info);
    PXF_TRY(pxf_worker_plan_volume(worker, task->volumes, run->volume, needs_opaque, error));
    double mark = pxf_now_ms();
    PXF_TRY(start_page(run, present_page(run), worker->report.output, present_changes(run), error));
    pxf_add_elapsed(&worker->report.encode_ms, &mark);
    run->is_started = true;
    run->slice = 0;
    PXF_TRY(pxf_worker_run_volume(worker, task->volumes, task->writer, &run->sink, error));
    return pxf_reader_blame(task->reader, pxf_values_append(&run->values, worker->report.values, error), error);
}

static pxf_status write_one_file(stack_run *run, pxf_error *error) {
    PXF_TRY(open_writer(run, run->task->output, NULL, error));
    for (const pxf_result_page *page; (page = page_due(run)); run->worker->pages_done++) {
        run->volume = page->volume;
        run->slice = 0;
        PXF_TRY(run_volume(run, error));
    }
    return PXF_OK;
}

/* A volume all of whose files exist is not made. Its pages are told of at its end, when its values are known. */
static pxf_status split_volume(stack_run *run, pxf_error *error) {
    int64_t first_written = -1;
    for (run->slice = present_depth(run); run->slice-- > 0;) {
        bool *skips = &run->skips[present_page(run) - run->results.pages];
        PXF_TRY(pxf_errand_name_page(run->worker, run->task, present_page(run)->number, skips, error));
        first_written = *skips ? first_written : run->slice;
    }
    if (first_written >= 0) {
        run->slice = first_written;
        PXF_TRY(open_own_file(run, error));
        PXF_TRY(run_volume(run, error));
    }
    for (run->slice = 0; run->slice < present_depth(run); run->slice++) {
        const pxf_result_page *page = present_page(run);
        PXF_TRY(
            pxf_errand_note_page(run->worker, run->task, page->number, run->skips[page - run->results.pages], error));
    }
    return PXF_OK;
}

static pxf_status write_pages_apart(stack_run *run, pxf_error *error) {
    for (; run->volume < run->task->volumes->count; run->volume++, run->worker->pages_done++)
        PXF_TRY(split_volume(run, error));
    return PXF_OK;
}

static pxf_status prepare(stack_run *run, pxf_error *error) {
    pxf_volumes *volumes = run->task->volumes;
    PXF_TRY(pxf_volumes_list_results(volumes, &run->results, error));
    if (run->task->options.split_pages)
        run->skips = pxf_stack_allocate(&volumes->memory, run->results.count, sizeof *run->skips);
    else
        run->held = pxf_stack_allocate(&volumes->memory, volumes->count, sizeof *run->held);
    return pxf_stack_check(&volumes->memory, error);
}

pxf_status pxf_errand_run_volumes(pxf_worker *worker, pxf_errand *task, pxf_error *error) {
    stack_run run = {worker, task, .sink = {.context = &run, .write = take_slab}};
    PXF_TRY(pxf_reader_blame(task->reader, prepare(&run, error), error));
    const pxf_status status = run.skips ? write_pages_apart(&run, error) : write_one_file(&run, error);
    for (int64_t i = 0; run.held && i < task->volumes->count; i++)
        pxf_held_result_release(&run.held[i], &run.spool);
    pxf_result_spool_close(&run.spool);
    free(worker->own_values);
    worker->report.values = worker->own_values = run.values;
    return status;
}
