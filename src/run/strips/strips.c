/* Turns a schedule into a list of jobs, which run in order. The last one writes the result. */
#include "run/strips/strips.h"

#include <stdlib.h>
#include <string.h>

#include "core/clock.h"
#include "core/error.h"
#include "core/interrupt.h"
#include "run/strips/strip_objects.h"
#include "run/values.h"

enum {
    /* The samples of a part that is labelled by itself. */
    MOST_PART_SAMPLES = 1 << 28
};

typedef enum job_kind {
    KEEP_ALL, /* computes a whole buffer and keeps it */
    KEEP_TOP, /* the same for the rows that border=wrap needs at the other edge */
    KEEP_BOTTOM,
    GATHER,     /* statistics */
    JOIN,       /* the seams between the parts of a step's source */
    ACCUMULATE, /* adds up the slices of a step's source, and keeps its target */
    WRITE,
    RUN_WHOLE /* a step, between buffers that are kept. The only job that is no sweep */
} job_kind;

typedef struct job {
    job_kind kind;
    int32_t step;
    pxf_sweep sweep;      /* for RUN_WHOLE, all of the target */
    int32_t gather_sweep; /* which of the statistics' sweeps it is */
} job;

struct pxf_strips {
    const pxf_schedule *schedule;
    pxf_sweeper sweeper;
    pxf_strips_needs needs;
    job *jobs;
    int32_t job_count;
    const job *running;
    void *totals; /* while that accumulates */
};

static bool keeps_buffer(const job *task) {
    return task->kind == KEEP_ALL || task->kind == RUN_WHOLE;
}

/* The buffer that is all there once the job is done, or PXF_NO_BUFFER. */
static int32_t kept_buffer(const pxf_sweeper *sweeper, const job *task) {
    if (task->kind == ACCUMULATE)
        return sweeper->plan.steps[task->step].target;
    return keeps_buffer(task) ? task->sweep.buffer : PXF_NO_BUFFER;
}

static void note_kept(pxf_sweeper *sweeper, const job *task) {
    if (kept_buffer(sweeper, task) != PXF_NO_BUFFER)
        sweeper->buffers[kept_buffer(sweeper, task)].is_kept = true;
}

static bool stays_on_device(const job *task) {
    return keeps_buffer(task) || task->kind == KEEP_TOP || task->kind == KEEP_BOTTOM;
}

static void forget_kept(pxf_sweeper *sweeper) {
    for (int32_t i = 0; i < sweeper->plan.buffer_count; i++)
        sweeper->buffers[i].is_kept = false;
}

static job *add_job(pxf_strips *strips, job_kind kind, int32_t step, int32_t buffer, pxf_extent rows) {
    job *task = &strips->jobs[strips->job_count++];
    *task = (job){kind, step, {buffer, rows, 0}, 0};
    note_kept(&strips->sweeper, task);
    return task;
}

static int32_t statistics_sweeps(const pxf_pass *pass) {
    return pxf_statistics_of(pass) && !pxf_tallies_slices(pass) ? pxf_statistics_of(pass)->sweeps(pass) : 0;
}

/* Whether the step can run only on whole images. A file would have to be read again for every strip of one that takes
 * its rows in any order. */
static bool runs_whole(const pxf_sweeper *sweeper, const pxf_step *step) {
    const pxf_needs needs = pxf_pass_needs(&step->pass);
    if (sweeper->by_slices)
        return needs.dependence == PXF_ON_WHOLE_IMAGE && needs.spans_slices;
    return needs.dependence == PXF_ON_WHOLE_IMAGE || needs.row_order == PXF_ROWS_IN_ANY_ORDER;
}

/* How many rows from each end of its source a step needs at the other end. */
static int64_t wrapped_rows(const pxf_sweeper *sweeper, const pxf_step *step) {
    const pxf_needs needs = pxf_pass_needs(&step->pass);
    const pxf_halo *halo = &needs.halo;
    const int64_t reach = sweeper->by_slices ? pxf_max(halo->front, halo->back) : pxf_max(halo->top, halo->bottom);
    return needs.wraps ? pxf_min(reach, pxf_row_count(sweeper, &step->pass.filtered)) : 0;
}

static void add_jobs_before(pxf_strips *strips, int32_t index) {
    const pxf_sweeper *sweeper = &strips->sweeper;
    const pxf_step *step = &sweeper->plan.steps[index];
    const pxf_extent all = pxf_all_rows(sweeper, step->source);
    const int64_t wrapped = wrapped_rows(sweeper, step);
    if (sweeper->by_slices && pxf_accumulation_of(&step->pass)) {
        add_job(strips, ACCUMULATE, index, step->source, all);
    } else if (runs_whole(sweeper, step)) {
        const int32_t sources[] = {step->source, step->side};
        for (size_t k = 0; k < PXF_COUNT(sources); k++)
            if (sources[k] != PXF_NO_BUFFER && !sweeper->buffers[sources[k]].is_kept)
                add_job(strips, KEEP_ALL, index, sources[k], pxf_all_rows(sweeper, sources[k]));
        add_job(strips, RUN_WHOLE, index, step->target, pxf_all_rows(sweeper, step->target));
    } else if (pxf_joins_seams(sweeper, &step->pass)) {
        add_job(strips, JOIN, index, step->source, all);
    } else if (statistics_sweeps(&step->pass)) {
        for (int32_t i = 0; i < statistics_sweeps(&step->pass); i++)
            add_job(strips, GATHER, index, step->source, all)->gather_sweep = i;
    } else if (wrapped) {
        add_job(strips, KEEP_TOP, index, step->source, (pxf_extent){0, wrapped});
        add_job(strips, KEEP_BOTTOM, index, step->source, (pxf_extent){all.end - wrapped, all.end});
    }
}

/* The memory that the job keeps until the run ends. */
static int64_t retained_bytes(const pxf_sweeper *sweeper, const job *task) {
    const pxf_pass *pass = &sweeper->plan.steps[task->step].pass;
    if (task->kind == ACCUMULATE)
        return (int64_t)pxf_shape_bytes(&pass->filtered);
    if (task->kind == JOIN)
        return pxf_seam_bytes(sweeper, &sweeper->plan.steps[task->step]);
    if (task->kind == GATHER)
        return task->gather_sweep ? 0 : pxf_statistics_of(pass)->bytes(pass);
    return stays_on_device(task)
               ? pxf_extent_length(task->sweep.rows) * pxf_buffer_row_bytes(sweeper, task->sweep.buffer)
               : 0;
}

static pxf_status prepare_whole(pxf_sweeper *sweeper, const job *task, pxf_piece *piece, pxf_error *error) {
    const pxf_step *step = &sweeper->plan.steps[task->step];
    const pxf_regions all = {pxf_whole_area(&step->pass.filtered),
                             pxf_whole_area(&sweeper->plan.buffers[step->source].shape)};
    return pxf_piece_prepare(piece, sweeper->device, &sweeper->plan, step, all, error);
}

static size_t totals_bytes(const pxf_pass *pass) {
    return (size_t)pxf_sample_count(&pass->filtered) * pxf_accumulation_of(pass)->bytes(pass);
}

/* The bytes that the job takes while it runs. */
static pxf_status fit_job(pxf_sweeper *sweeper, job *task, int64_t limit_bytes, int64_t *bytes, pxf_error *error) {
    if (task->kind == JOIN) {
        task->sweep.strip_rows = sweeper->part_rows;
        PXF_TRY(pxf_sweep_measure(sweeper, &task->sweep, bytes, error));
        return pxf_add_part_bytes(sweeper, &sweeper->plan.steps[task->step], bytes, error);
    }
    if (task->kind != RUN_WHOLE) {
        const int64_t totals =
            task->kind == ACCUMULATE ? (int64_t)totals_bytes(&sweeper->plan.steps[task->step].pass) : 0;
        PXF_TRY(pxf_sweep_fit(sweeper, &task->sweep, limit_bytes - totals, bytes, error));
        *bytes += totals;
        return PXF_OK;
    }
    pxf_piece piece = {0};
    const pxf_status status = prepare_whole(sweeper, task, &piece, error);
    *bytes = status == PXF_OK ? pxf_piece_scratch_bytes(&piece) : 0;
    pxf_piece_release(&piece);
    return status;
}

static pxf_status find_needs(pxf_strips *strips, int64_t limit_bytes, pxf_error *error) {
    pxf_sweeper *sweeper = &strips->sweeper;
    int64_t retained = pxf_buffer_row_bytes(sweeper, PXF_INPUT_BUFFER), largest_kept = 0, readings = 0;
    strips->needs.bytes = 0;
    for (const job *task = strips->jobs; task < strips->jobs + strips->job_count; task++) {
        const int64_t bytes = retained_bytes(sweeper, task);
        retained += bytes;
        if (keeps_buffer(task) && bytes > largest_kept) {
            largest_kept = bytes;
            strips->needs.whole = sweeper->plan.steps[task->step].pass.stages;
        }
    }
    forget_kept(sweeper);
    for (job *task = strips->jobs; task < strips->jobs + strips->job_count; task++) {
        int64_t bytes;
        PXF_TRY(fit_job(sweeper, task, limit_bytes - retained, &bytes, error));
        strips->needs.bytes = pxf_max(strips->needs.bytes, retained + bytes);
        readings += task->kind != RUN_WHOLE && sweeper->buffers[PXF_INPUT_BUFFER].capacity;
        note_kept(sweeper, task);
    }
    if (sweeper->by_slices)
        strips->needs.reads_again = readings > 1;
    forget_kept(sweeper);
    return PXF_OK;
}

/* Taller parts have fewer seams. They get half of the limit, so that strips can be as tall as they are, and not label
 * each of them many times. Where none is so small, those that need the least are taken. */
static pxf_status choose_parts(pxf_strips *strips, int64_t limit_bytes, pxf_error *error) {
    pxf_sweeper *sweeper = &strips->sweeper;
    int64_t rows = 0, row_bytes = 1;
    for (const job *task = strips->jobs; task < strips->jobs + strips->job_count; task++) {
        rows = pxf_max(rows, task->kind == JOIN ? task->sweep.rows.end : 0);
        row_bytes = pxf_max(row_bytes, task->kind == JOIN ? pxf_buffer_row_bytes(sweeper, task->sweep.buffer) : 0);
    }
    int64_t best = 1, least_bytes = INT64_MAX;
    while (2 * best < rows && 2 * best * row_bytes <= MOST_PART_SAMPLES)
        best *= 2;
    for (sweeper->part_rows = rows ? best : 0; sweeper->part_rows && least_bytes > limit_bytes / 2;
         sweeper->part_rows /= 2) {
        PXF_TRY(find_needs(strips, 0, error));
        best = strips->needs.bytes < least_bytes ? sweeper->part_rows : best;
        least_bytes = pxf_min(least_bytes, strips->needs.bytes);
    }
    sweeper->part_rows = best;
    return PXF_OK;
}

static pxf_status plan_jobs(pxf_strips *strips, int64_t limit_bytes, pxf_error *error) {
    pxf_sweeper *sweeper = &strips->sweeper;
    PXF_TRY(pxf_step_list_create(strips->schedule, &sweeper->plan, error));
    for (int32_t i = 0; i < sweeper->plan.buffer_count; i++)
        sweeper->by_slices |= sweeper->plan.buffers[i].shape.batch > 1;
    sweeper->buffers = calloc((size_t)sweeper->plan.buffer_count, sizeof *sweeper->buffers);
    sweeper->steps = calloc((size_t)sweeper->plan.step_count, sizeof *sweeper->steps);
    size_t most_jobs = 1;
    for (int32_t i = 0; i < sweeper->plan.step_count; i++)
        most_jobs += (size_t)pxf_max(PXF_MAX_SOURCES + 1, statistics_sweeps(&sweeper->plan.steps[i].pass));
    strips->jobs = calloc(most_jobs, sizeof *strips->jobs);
    if (!sweeper->buffers || !sweeper->steps || !strips->jobs)
        return pxf_fail_memory(error, "a plan");
    for (int32_t i = 0; i < sweeper->plan.step_count; i++) {
        add_jobs_before(strips, i);
        strips->needs.reads_again |= pxf_pass_needs(&sweeper->plan.steps[i].pass).row_order != PXF_ROWS_FORWARD;
    }
    strips->needs.reads_again |= strips->job_count > 0;
    add_job(strips, WRITE, 0, PXF_OUTPUT_BUFFER, pxf_all_rows(sweeper, PXF_OUTPUT_BUFFER));
    PXF_TRY(choose_parts(strips, limit_bytes, error));
    return find_needs(strips, limit_bytes, error);
}

pxf_status pxf_strips_create(pxf_device *device, const pxf_schedule *schedule, int64_t limit_bytes, pxf_strips **strips,
                             pxf_error *error) {
    *strips = calloc(1, sizeof **strips);
    if (!*strips)
        return pxf_fail_memory(error, "a plan");
    (*strips)->schedule = schedule;
    (*strips)->sweeper.device = device;
    const pxf_status status = plan_jobs(*strips, limit_bytes, error);
    if (status != PXF_OK) {
        pxf_strips_destroy(*strips);
        *strips = NULL;
    }
    return status;
}

void pxf_strips_destroy(pxf_strips *strips) {
    if (!strips)
        return;
    pxf_sweeper *sweeper = &strips->sweeper;
    for (int32_t i = 0; sweeper->buffers && i < sweeper->plan.buffer_count; i++)
        pxf_sweeper_free(sweeper, &sweeper->buffers[i].kept);
    for (int32_t i = 0; sweeper->steps && i < sweeper->plan.step_count; i++) {
        pxf_sweeper_free(sweeper, &sweeper->steps[i].top);
        pxf_sweeper_free(sweeper, &sweeper->steps[i].bottom);
        free(sweeper->steps[i].statistics);
        free(sweeper->steps[i].slice_reports);
        pxf_strip_objects_free(&sweeper->steps[i].objects);
    }
    free(sweeper->buffers);
    free(sweeper->steps);
    pxf_step_list_release(&sweeper->plan);
    free(strips->jobs);
    free(strips->totals);
    free(strips);
}

const pxf_strips_needs *pxf_strips_get_needs(const pxf_strips *strips) {
    return &strips->needs;
}

/* Where the rows of a job that stays on the device go. */
static pxf_image *destination(pxf_sweeper *sweeper, const job *task) {
    if (keeps_buffer(task))
        return &sweeper->buffers[task->sweep.buffer].kept;
    return task->kind == KEEP_TOP ? &sweeper->steps[task->step].top : &sweeper->steps[task->step].bottom;
}

static pxf_status consume_strip(void *context, pxf_extent rows, const pxf_image *strip, pxf_error *error) {
    pxf_sweeper *sweeper = &((pxf_strips *)context)->sweeper;
    const job *task = ((pxf_strips *)context)->running;
    if (task->kind == WRITE)
        return sweeper->ends->write(sweeper->ends->context, strip, error);
    const double start = pxf_now_ms();
    const pxf_pass *pass = &sweeper->plan.steps[task->step].pass;
    if (task->kind == GATHER) {
        pxf_statistics_of(pass)->gather(sweeper->steps[task->step].statistics, task->gather_sweep, strip);
    } else if (task->kind == JOIN) {
        PXF_TRY(pxf_join_part(sweeper, &sweeper->plan.steps[task->step], &sweeper->steps[task->step].objects, rows,
                              strip, error));
    } else if (task->kind == ACCUMULATE) {
        pxf_accumulation_of(pass)->add(pass, strip, rows.first, ((pxf_strips *)context)->totals);
    } else {
        const pxf_image to = pxf_image_rows(sweeper, *destination(sweeper, task), task->sweep.rows.first, rows);
        PXF_TRY(sweeper->device->backend->copy(sweeper->device, strip, &to, error));
    }
    sweeper->phase_ms[PXF_PHASE_COMPUTE] += pxf_now_ms() - start;
    return pxf_check_interrupt(error);
}

static pxf_status run_whole(pxf_sweeper *sweeper, const job *task, pxf_error *error) {
    const pxf_step *step = &sweeper->plan.steps[task->step];
    const pxf_image *side = step->side == PXF_NO_BUFFER ? NULL : &sweeper->buffers[step->side].kept;
    pxf_piece piece = {0};
    pxf_status status = prepare_whole(sweeper, task, &piece, error);
    if (status == PXF_OK)
        status = pxf_piece_run(&piece, &sweeper->buffers[step->source].kept, side, &sweeper->buffers[step->target].kept,
                               sweeper->phase_ms, error);
    if (status == PXF_OK)
        status = pxf_keep_report(&step->pass, &sweeper->steps[task->step], &piece, error);
    pxf_piece_release(&piece);
    return status;
}

static pxf_status finish_totals(pxf_strips *strips, const pxf_step *step, pxf_error *error) {
    pxf_sweeper *sweeper = &strips->sweeper;
    pxf_image *kept = &sweeper->buffers[step->target].kept;
    PXF_TRY(pxf_sweeper_allocate(sweeper, step->target, 1, kept, error));
    void *memory = NULL;
    if (kept->memory != PXF_MEMORY_HOST)
        PXF_TRY(pxf_alloc_pixels(pxf_shape_bytes(&kept->shape), "a slice", &memory, error));
    const pxf_image result = memory ? pxf_image_wrap(&kept->shape, memory) : *kept;
    pxf_accumulation_of(&step->pass)->finish(&step->pass, strips->totals, &result);
    const pxf_status status = memory ? sweeper->device->backend->copy(sweeper->device, &result, kept, error) : PXF_OK;
    free(memory);
    free(strips->totals);
    strips->totals = NULL;
    return status;
}

static pxf_status run_job(pxf_strips *strips, const job *task, pxf_error *error) {
    pxf_sweeper *sweeper = &strips->sweeper;
    const pxf_pass *pass = &sweeper->plan.steps[task->step].pass;
    void **statistics = &sweeper->steps[task->step].statistics;
    if (stays_on_device(task))
        PXF_TRY(pxf_sweeper_allocate(sweeper, task->sweep.buffer, pxf_extent_length(task->sweep.rows),
                                     destination(sweeper, task), error));
    else if (task->kind == GATHER && !task->gather_sweep)
        PXF_TRY(pxf_statistics_of(pass)->create(pass, statistics, error));
    else if (task->kind == ACCUMULATE)
        PXF_TRY(pxf_alloc_pixels(totals_bytes(pass), "a projection", &strips->totals, error));
    strips->running = task;
    if (task->kind == RUN_WHOLE)
        PXF_TRY(run_whole(sweeper, task, error));
    else
        PXF_TRY(pxf_sweep_run(sweeper, &task->sweep, &(pxf_strip_sink){consume_strip, strips, !stays_on_device(task)},
                              error));
    if (task->kind == GATHER && task->gather_sweep == statistics_sweeps(pass) - 1)
        pxf_statistics_of(pass)->decide(*statistics);
    if (task->kind == ACCUMULATE)
        PXF_TRY(finish_totals(strips, &sweeper->plan.steps[task->step], error));
    note_kept(sweeper, task);
    return PXF_OK;
}

pxf_status pxf_strips_run(pxf_strips *strips, const pxf_strips_ends *ends, double phase_ms[PXF_PHASE_COUNT],
                          pxf_error *error) {
    strips->sweeper.ends = ends;
    strips->sweeper.phase_ms = phase_ms;
    for (int32_t i = 0; i < strips->job_count; i++)
        PXF_TRY(run_job(strips, &strips->jobs[i], error));
    return PXF_OK;
}

static pxf_status read_report(void *context, int32_t buffer, float *numbers, pxf_error *error) {
    (void)error;
    const pxf_sweeper *sweeper = context;
    for (int32_t i = 0; i < sweeper->plan.step_count; i++) {
        const pxf_pass *pass = &sweeper->plan.steps[i].pass;
        if (pass->report == buffer && sweeper->steps[i].slice_reports)
            memcpy(numbers, sweeper->steps[i].slice_reports, pxf_shape_bytes(&sweeper->plan.buffers[buffer].shape));
        else if (pass->report == buffer && pxf_joins_seams(sweeper, pass))
            memcpy(numbers, sweeper->steps[i].objects.counts, (size_t)pass->filtered.channels * sizeof(uint32_t));
        else if (pass->report == buffer)
            pxf_statistics_of(pass)->report(sweeper->steps[i].statistics, numbers);
    }
    return PXF_OK;
}

pxf_status pxf_strips_values(pxf_strips *strips, pxf_reported_value **values, pxf_error *error) {
    *values = NULL;
    return pxf_values_fetch(strips->schedule, read_report, &strips->sweeper, values, error);
}
