/* One page from its reader to its writer, or one volume to its sink, in one piece or in strips. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/memory.h"
#include "io/stack/volumes.h"
#include "lang/pipeline.h"
#include "run/device.h"
#include "run/files/read_ahead.h"
#include "run/files/tables.h"
#include "run/files/worker.h"
#include "run/plan.h"
#include "run/strips/strips.h"

enum {
    MEBIBYTE = 1 << 20,
    /* What a process holds differs a little from run to run, and a figure that we name must be enough. */
    SPARE_MEBIBYTES = 2,
    SMALL_MEBIBYTES = 24,
    LEAST_STRIPS = 3,
    LEAST_SLABS = 2
};

typedef struct page {
    pxf_worker *worker;
    pxf_reader *reader;
    pxf_writer *writer; /* which a sink need not have */
    const pxf_shape *input;
    pxf_volumes *volumes; /* these two stand between, for a volume; otherwise NULL */
    pxf_slab_sink *sink;
    pxf_read_ahead *ahead; /* or NULL */
    int64_t rows_written;
    bool refused;
    bool file_failed; /* so the message has a file's name already */
} page;

static pxf_status read_rows(void *context, const pxf_image *rows, pxf_error *error) {
    page *p = context;
    double mark = pxf_now_ms();
    const pxf_status status = p->volumes ? pxf_volumes_read(p->volumes, rows, error)
                              : p->ahead ? pxf_read_ahead_take(p->ahead, rows, error)
                                         : pxf_reader_read(p->reader, rows, error);
    pxf_add_elapsed(&p->worker->report.decode_ms, &mark);
    p->file_failed = status != PXF_OK;
    return status;
}

static pxf_status restart(void *context, pxf_error *error) {
    page *p = context;
    if (p->volumes) {
        pxf_volumes_rewind(p->volumes);
        return PXF_OK;
    }
    const bool was_ahead = p->ahead != NULL;
    pxf_read_ahead_stop(p->ahead);
    const pxf_status status = pxf_reader_start_page(p->reader, p->reader->page, error);
    p->file_failed = status != PXF_OK;
    p->ahead = was_ahead && !p->file_failed ? pxf_read_ahead_start(p->reader) : NULL;
    return status;
}

static pxf_status write_rows(void *context, const pxf_image *rows, pxf_error *error) {
    page *p = context;
    pxf_worker *worker = p->worker;
    double mark = pxf_now_ms();
    const pxf_status status =
        p->sink ? p->sink->write(p->sink->context, rows, error) : pxf_writer_write(p->writer, rows, error);
    pxf_add_elapsed(&worker->report.encode_ms, &mark);
    p->file_failed = status != PXF_OK;
    p->rows_written += rows->shape.height * rows->shape.batch;
    const pxf_shape *whole = &worker->report.output;
    pxf_worker_tell_progress(worker, (double)p->rows_written / (double)(whole->height * whole->batch));
    return status;
}

static void report_phases(pxf_runner_report *report, const double phase_ms[PXF_PHASE_COUNT]) {
    report->startup_ms += phase_ms[PXF_PHASE_STARTUP];
    report->upload_ms += phase_ms[PXF_PHASE_UPLOAD];
    report->compute_ms += phase_ms[PXF_PHASE_COMPUTE];
    report->download_ms += phase_ms[PXF_PHASE_DOWNLOAD];
}

/* Pinning is slow, and pays in a batch. */
static pxf_status fit_on_host(pxf_worker *worker, pxf_host_buffer *buffer, const pxf_shape *shape, const char *what,
                              pxf_image *image, pxf_error *error) {
    pxf_device *pins = worker->choice.images_ahead > 0 ? worker->choice.chosen->device : NULL;
    double mark = pxf_now_ms();
    const pxf_status status = pxf_host_buffer_fit(buffer, shape, pins, what, image, error);
    pxf_add_elapsed(&worker->report.startup_ms, &mark);
    return status;
}

static pxf_status encode_on_gpu(page *p, const pxf_image *image, pxf_error *error) {
    pxf_worker *worker = p->worker;
    pxf_bytes scan;
    double mark = pxf_now_ms();
    PXF_TRY(pxf_gpu_codecs_encode(&worker->codecs, worker->choice.chosen, p->writer, image, &scan, error));
    const pxf_status status = pxf_writer_write_coded(p->writer, &worker->codecs.header, &scan, error);
    pxf_add_elapsed(&worker->report.encode_ms, &mark);
    p->file_failed = status != PXF_OK;
    pxf_worker_tell_progress(worker, 1);
    return status;
}

/* Each of the two images is on the host, unless the GPU takes that end. A second try finds the input in its buffer. */
static pxf_status run_ends(page *p, pxf_gpu_ends ends, int64_t spare_bytes, pxf_error *error) {
    pxf_worker *worker = p->worker;
    pxf_device_choice *choice = &worker->choice;
    const pxf_shape *from = p->input, *to = &worker->report.output;
    pxf_image input = {0}, output = {0};
    double mark = pxf_now_ms(), phase_ms[PXF_PHASE_COUNT] = {0};
    if (ends.decodes)
        PXF_TRY(pxf_gpu_codecs_decode(&worker->codecs, choice->chosen, p->reader, &spare_bytes, &input, error));
    pxf_add_elapsed(&worker->report.decode_ms, &mark);
    if (ends.encodes)
        PXF_TRY(pxf_gpu_codecs_make_room(&worker->codecs, choice->chosen, to, &spare_bytes, &output, error));
    pxf_add_elapsed(&worker->report.startup_ms, &mark);
    if (!output.data)
        PXF_TRY(fit_on_host(worker, &worker->output, to, "the output image", &output, error));
    if (!input.data) {
        PXF_TRY(fit_on_host(worker, &worker->input, from, "the input image", &input, error));
        if (p->volumes || !p->reader->next_row)
            PXF_TRY(read_rows(p, &input, error));
    }
    const pxf_status status = pxf_device_choice_run(choice, &input, &output, phase_ms, error);
    report_phases(&worker->report, phase_ms);
    PXF_TRY(status);
    PXF_TRY(pxf_workspace_get_values(choice->chosen->workspace, &worker->report.values, error));
    if (output.memory != PXF_MEMORY_HOST)
        return encode_on_gpu(p, &output, error);
    if (p->sink)
        p->sink->input = input;
    return write_rows(p, &output, error);
}

/* Buffers that are larger than this page needs are kept only within `spare_bytes`, and so are a GPU's codecs. */
static pxf_status run_whole(page *p, int64_t spare_bytes, pxf_error *error) {
    pxf_worker *worker = p->worker;
    const int64_t excess =
        pxf_max((int64_t)worker->input.capacity - (int64_t)pxf_shape_bytes(p->input), 0) +
        pxf_max((int64_t)worker->output.capacity - (int64_t)pxf_shape_bytes(&worker->report.output), 0);
    if (excess + worker->codecs.decoder_bytes + worker->codecs.encoder_bytes > spare_bytes)
        pxf_worker_free_memory(worker);
    else
        spare_bytes -= excess;
    if (p->sink)
        p->sink->spare_bytes = spare_bytes;
    const pxf_gpu_ends ends = worker->choice.ends;
    if ((ends.decodes || ends.encodes) && pxf_gpu_codecs_suit(worker->choice.chosen->device)) {
        const pxf_status status = run_ends(p, ends, spare_bytes, error);
        if (status != PXF_ERROR_MEMORY || p->file_failed)
            return status;
        /* The device may still have room for the images alone. */
        pxf_device_choice_free_scratch(&worker->choice);
        pxf_gpu_codecs_free(&worker->codecs);
    }
    return run_ends(p, (pxf_gpu_ends){0}, 0, error);
}

/* The empty pipeline on the CPU would only copy. On f32 it also makes all NaNs alike. */
static bool only_converts(const pxf_device_choice *choice) {
    return !choice->pipeline->stage_count && !choice->meaning->mask_channels && choice->shape.type != PXF_F32 &&
           pxf_device_get_info(choice->chosen->device)->memory == PXF_MEMORY_HOST;
}

static pxf_status convert(page *p, pxf_error *error) {
    while (p->rows_written < p->worker->report.output.height) {
        pxf_image rows;
        PXF_TRY(pxf_bands_room(p->writer, &rows, error));
        PXF_TRY(read_rows(p, &rows, error));
        PXF_TRY(write_rows(p, &rows, error));
    }
    return PXF_OK;
}

static pxf_status run_strips(page *p, pxf_strips *strips, int64_t spare_bytes, pxf_error *error) {
    pxf_worker *worker = p->worker;
    pxf_worker_free_memory(worker);
    if (pxf_strips_get_needs(strips)->reads_again)
        PXF_TRY(pxf_source_make_seekable(&p->reader->source, error));
    if (p->sink)
        p->sink->spare_bytes = spare_bytes;
    /* A thread that waits for a pipe could not be stopped. */
    if (!p->volumes && worker->may_read_ahead && p->reader->source.unread >= 0 &&
        pxf_read_ahead_bytes(p->input) <= spare_bytes)
        p->ahead = pxf_read_ahead_start(p->reader);
    double phase_ms[PXF_PHASE_COUNT] = {0};
    const pxf_status status =
        !p->sink && only_converts(&worker->choice)
            ? convert(p, error)
            : pxf_strips_run(strips, &(pxf_strips_ends){p, read_rows, restart, write_rows}, phase_ms, error);
    pxf_read_ahead_stop(p->ahead);
    p->ahead = NULL;
    report_phases(&worker->report, phase_ms);
    PXF_TRY(status);
    free(worker->own_values);
    PXF_TRY(pxf_strips_values(strips, &worker->own_values, error));
    worker->report.values = worker->own_values;
    return PXF_OK;
}

/* Names whichever of the decoder, the encoder and the pipeline takes the most. */
static pxf_status refuse(page *p, int64_t bytes, const pxf_strips_needs *needs, pxf_error *error) {
    p->refused = true;
    const pxf_memory_budget *budget = &p->worker->budget;
    const char *why, *joint = "";
    const int64_t decoder = (int64_t)pxf_reader_memory(p->reader, true, &why),
                  encoder = p->writer ? (int64_t)p->writer->encoder_bytes : 0;
    if (p->writer && encoder > pxf_max(decoder, needs->bytes) &&
        encoder > (int64_t)pxf_shape_bytes(&p->worker->report.output)) {
        why = p->writer->format->title;
        joint = p->writer->format->holds & PXF_HOLDS_PAGES ? " keeps the tags of all pages to the end"
                                                           : " is encoded whole";
    } else if (needs->bytes > decoder || !why) {
        const bool is_volume = p->input->batch > 1;
        why = needs->whole ? needs->whole : is_volume ? "so many slices" : "so many rows";
        joint = !needs->whole ? " must be at hand at once"
                : is_volume   ? " needs the whole volume"
                              : " needs the whole image";
    }
    return pxf_fail(error, PXF_ERROR_MEMORY, "it needs %" PRId64 "M of memory, but %s %" PRId64 "M: %.*s%s",
                    pxf_divide_up(bytes + budget->aside, MEBIBYTE) + SPARE_MEBIBYTES,
                    budget->chosen ? "the limit is" : "the machine can spare only",
                    (budget->bytes + budget->aside) / MEBIBYTE, (int)pxf_min((int64_t)strcspn(why, ":"), 200), why,
                    joint);
}

/* On the CPU, strips stay in the cache and touch no fresh memory. */
static bool strips_are_quicker(const page *p, const pxf_strips_needs *needs, int64_t image_bytes) {
    const char *whole;
    pxf_reader_memory(p->reader, true, &whole);
    return !whole && !(p->sink && p->sink->wants_input) && !needs->reads_again &&
           needs->bytes < image_bytes / (p->input->batch > 1 ? LEAST_SLABS : LEAST_STRIPS);
}

static pxf_status run_page(page *p, pxf_error *error) {
    pxf_worker *worker = p->worker;
    const pxf_candidate *candidate = worker->choice.chosen;
    const pxf_device_info *device = pxf_device_get_info(candidate->device);
    const int64_t allowed = worker->budget.bytes;
    const int64_t lasting = (p->writer ? (int64_t)pxf_writer_memory(p->writer) : 0) + (p->sink ? p->sink->bytes : 0) +
                            pxf_held_bytes(candidate->plan->schedule);
    const int64_t images = (int64_t)(pxf_shape_bytes(p->input) + pxf_shape_bytes(&worker->report.output)) +
                           pxf_plan_get(candidate->plan, PXF_PLAN_SCRATCH_BYTES);
    const int64_t whole = images + lasting + (int64_t)pxf_reader_memory(p->reader, false, NULL);
    /* A workspace that is left from the last image has its memory already. */
    const bool fits = whole <= allowed && (candidate->workspace || images <= pxf_device_room(candidate->device));
    if (fits && (device->memory != PXF_MEMORY_HOST || images < SMALL_MEBIBYTES * (int64_t)MEBIBYTE))
        return run_whole(p, allowed - whole, error);

    const int64_t besides = lasting + (int64_t)pxf_reader_memory(p->reader, true, NULL);
    const int64_t room = pxf_min(allowed - besides, pxf_device_room(candidate->device));
    pxf_strips *strips;
    PXF_TRY(pxf_strips_create(candidate->device, candidate->plan->schedule, room, &strips, error));
    const pxf_strips_needs *needs = pxf_strips_get_needs(strips);
    const bool strips_fit = needs->bytes + besides <= allowed;
    pxf_status status;
    if (strips_fit && (!fits || strips_are_quicker(p, needs, images)))
        status = run_strips(p, strips, allowed - besides - needs->bytes, error);
    else if (fits)
        status = run_whole(p, allowed - whole, error);
    else
        status = refuse(p, pxf_min(whole, needs->bytes + besides), needs, error);
    pxf_strips_destroy(strips);
    return status;
}

static pxf_status run_with_fallbacks(page *p, pxf_error *error) {
    pxf_worker *worker = p->worker;
    pxf_error failure;
    pxf_status status = run_page(p, &failure);
    /* The codecs' threads took a share of the limit, which the image may need. */
    if (p->refused) {
        if (p->writer)
            p->writer->options.memory = 1;
        status = pxf_reader_economise(p->reader, &failure);
        if (status == PXF_OK)
            status = run_page(p, &failure);
    }
    if (status != PXF_OK && !p->file_failed && !p->rows_written &&
        pxf_device_choice_give_up_gpu(&worker->choice, &failure)) {
        status = restart(p, &failure);
        if (status == PXF_OK)
            status = run_page(p, &failure);
    }
    pxf_worker_report_choice(worker);
    if (status == PXF_OK)
        pxf_device_choice_note_done(&worker->choice);
    else if (error)
        *error = failure;
    return p->file_failed ? status : pxf_reader_blame(p->reader, status, error);
}

pxf_status pxf_worker_run_page(pxf_worker *worker, pxf_reader *reader, pxf_writer *writer, pxf_error *error) {
    return run_with_fallbacks(&(page){worker, reader, writer, .input = &reader->info.shape}, error);
}

pxf_status pxf_worker_run_volume(pxf_worker *worker, pxf_volumes *volumes, pxf_writer *writer, pxf_slab_sink *sink,
                                 pxf_error *error) {
    return run_with_fallbacks(
        &(page){worker, volumes->reader, writer, .input = &volumes->volume.shape, .volumes = volumes, .sink = sink},
        error);
}
