/* One file after another through a pipeline. */
#include <stdlib.h>

#include "core/clock.h"
#include "core/error.h"
#include "core/memory.h"
#include "io/reader.h"
#include "io/writer.h"
#include "run/files/changes.h"
#include "run/files/placement.h"
#include "run/plan.h"

struct pxf_runner {
    pxf_placement placement;
    int32_t threads;
    pxf_image input, output; /* kept between files, as fresh memory is slow to touch */
    double unreported_startup_ms;
    pxf_runner_report report;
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
    (*runner)->threads = threads;
    const pxf_status status = pxf_placement_open(&(*runner)->placement, pipeline, device, threads, error);
    (*runner)->unreported_startup_ms = pxf_now_ms() - start;
    if (status != PXF_OK) {
        pxf_runner_destroy(*runner);
        *runner = NULL;
    }
    return status;
}

void pxf_runner_destroy(pxf_runner *runner) {
    if (!runner)
        return;
    pxf_placement_close(&runner->placement);
    free(runner->input.data);
    free(runner->output.data);
    free(runner);
}

const pxf_runner_report *pxf_runner_get_report(const pxf_runner *runner) {
    return runner ? &runner->report : NULL;
}

/* Adds the time since `*mark` to `*total`, and moves the mark. */
static void charge(double *total, double *mark) {
    const double now = pxf_now_ms();
    *total += now - *mark;
    *mark = now;
}

static void start_report(pxf_runner *runner) {
    runner->report = (pxf_runner_report){.startup_ms = runner->unreported_startup_ms};
    runner->unreported_startup_ms = 0;
}

static void report_choice(pxf_runner *runner) {
    const pxf_site *site = runner->placement.chosen;
    runner->report.device = pxf_device_get_info(site->device);
    runner->report.reason = runner->placement.reason;
    runner->report.output = pxf_plan_output_shape(site->plan);
}

static pxf_status plan_for(pxf_runner *runner, const pxf_shape *input, pxf_error *error) {
    double mark = pxf_now_ms();
    const pxf_status status = pxf_placement_plan(&runner->placement, input, error);
    charge(&runner->report.startup_ms, &mark);
    if (status == PXF_OK)
        report_choice(runner);
    return status;
}

pxf_status pxf_runner_plan(pxf_runner *runner, const pxf_shape *input, const pxf_plan **plan, pxf_error *error) {
    if (!runner || !plan)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_runner_plan needs a runner and a place for the plan");
    *plan = NULL;
    start_report(runner);
    PXF_TRY(plan_for(runner, input, error));
    *plan = runner->placement.chosen->plan;
    return PXF_OK;
}

static pxf_status fit_image(pxf_image *image, const pxf_shape *shape, const char *what, pxf_error *error) {
    void *data = image->data;
    if (pxf_shape_bytes(&image->shape) != pxf_shape_bytes(shape)) {
        free(data);
        *image = (pxf_image){0};
        PXF_TRY(pxf_alloc_pixels(pxf_shape_bytes(shape), what, &data, error));
    }
    *image = pxf_image_wrap(shape, data);
    return PXF_OK;
}

static pxf_status fit_images(pxf_runner *runner, const pxf_shape *input, pxf_error *error) {
    PXF_TRY(fit_image(&runner->input, input, "the input image", error));
    return fit_image(&runner->output, &runner->report.output, "the output image", error);
}

static pxf_status compute(pxf_runner *runner, pxf_error *error) {
    double phase_ms[PXF_PHASE_COUNT] = {0};
    const pxf_status status = pxf_placement_run(&runner->placement, &runner->input, &runner->output, phase_ms, error);
    report_choice(runner);
    runner->report.startup_ms += phase_ms[PXF_PHASE_STARTUP];
    runner->report.upload_ms += phase_ms[PXF_PHASE_UPLOAD];
    runner->report.compute_ms += phase_ms[PXF_PHASE_COMPUTE];
    runner->report.download_ms += phase_ms[PXF_PHASE_DOWNLOAD];
    PXF_TRY(status);
    return pxf_workspace_get_values(runner->placement.chosen->workspace, &runner->report.values, error);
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

static pxf_status process_page(pxf_runner *runner, pxf_reader *reader, pxf_writer *writer, pxf_error *error) {
    pxf_runner_report *report = &runner->report;
    const pxf_shape *shape = &reader->info.shape;
    PXF_TRY(pxf_reader_blame(reader, plan_for(runner, shape, error), error));
    const pxf_plan *plan = runner->placement.chosen->plan;
    PXF_TRY(pxf_reader_blame(reader, check_pixels(plan, reader->options.max_pixels, error), error));

    /* An output that cannot be written is found out before the work, not after it. */
    double mark = pxf_now_ms();
    const pxf_changes changes = pxf_changes_of(runner->placement.pipeline, plan, reader);
    PXF_TRY(pxf_writer_start_page(writer, &report->output, &reader->found.metadata, &changes, error));
    charge(&report->encode_ms, &mark);
    PXF_TRY(pxf_reader_blame(reader, fit_images(runner, shape, error), error));
    PXF_TRY(pxf_reader_read(reader, &runner->input, error));
    charge(&report->decode_ms, &mark);
    PXF_TRY(pxf_reader_blame(reader, compute(runner, error), error));

    mark = pxf_now_ms();
    PXF_TRY(pxf_writer_write(writer, &runner->output, error));
    charge(&report->encode_ms, &mark);
    return PXF_OK;
}

typedef struct open_files {
    pxf_reader *reader;
    pxf_writer *writer;
} open_files;

static pxf_status process(pxf_runner *runner, const char *input, const char *output, const pxf_file_options *given,
                          open_files *files, pxf_error *error) {
    pxf_file_options options = pxf_file_options_or_defaults(given);
    options.threads = runner->threads;
    double mark = pxf_now_ms();
    PXF_TRY(pxf_reader_open(input, &options, &files->reader, error));
    charge(&runner->report.decode_ms, &mark);
    const int64_t pages = files->reader->info.pages;
    PXF_TRY(pxf_writer_open(output, pages, &options, &files->writer, error));
    charge(&runner->report.encode_ms, &mark);
    for (int64_t page = 0; page < pages; page++) {
        mark = pxf_now_ms();
        PXF_TRY(pxf_reader_start_page(files->reader, page, error));
        charge(&runner->report.decode_ms, &mark);
        PXF_TRY(process_page(runner, files->reader, files->writer, error));
    }
    return PXF_OK;
}

pxf_status pxf_runner_process(pxf_runner *runner, const char *input, const char *output,
                              const pxf_file_options *options, pxf_error *error) {
    if (!runner || !input || !output)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_runner_process needs a runner and two paths");
    start_report(runner);
    open_files files = {0};
    const pxf_status status = process(runner, input, output, options, &files, error);
    pxf_writer_close(files.writer);
    pxf_reader_close(files.reader);
    return status;
}
