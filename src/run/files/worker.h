/* A worker takes one file at a time through the pipeline, within its threads and memory. */
#ifndef PXF_RUN_FILES_WORKER_H
#define PXF_RUN_FILES_WORKER_H

#include <pixfuse/volumes.h>

#include "core/clock.h"
#include "io/reader.h"
#include "io/writer.h"
#include "run/files/device_choice.h"
#include "run/files/gpu_codecs.h"
#include "run/files/host_buffer.h"
#include "run/files/split.h"

/* In bytes. */
typedef struct pxf_memory_budget {
    int64_t bytes; /* that a worker may allocate */
    int64_t aside; /* of the whole limit, for the rest of the process */
    bool chosen;   /* the limit was set, and is not what happens to be free */
} pxf_memory_budget;

typedef struct pxf_worker {
    pxf_device_choice choice;
    int32_t threads;
    bool may_read_ahead; /* on one thread more */
    bool skips_existing_pages;
    const struct pxf_measure_pipelines *measuring; /* if set, files are measured and not written */
    pxf_memory_budget budget;
    /* Is told what share of the file is done, while that goes through in strips. May be NULL. */
    void (*on_progress)(void *context, const struct pxf_worker *worker, double share);
    void *context;

    pxf_host_buffer input, output;
    pxf_gpu_codecs codecs;
    pxf_reported_value *own_values; /* the report's, unless those are a workspace's */
    double unreported_startup_ms;
    int64_t pages_done, pages_taken; /* of the present file; a volume counts as one */
    pxf_split split;
    pxf_error warning; /* holds the report's */
    pxf_runner_report report;
} pxf_worker;

/* These two start a new report. `output` is NULL for a worker that measures. */
pxf_status pxf_worker_process(pxf_worker *worker, const char *input, const char *output,
                              const pxf_file_options *options, pxf_error *error);
pxf_status pxf_worker_plan(pxf_worker *worker, const pxf_shape *input, const pxf_meaning *meaning, pxf_error *error);
/* Frees its images and scratch memory. */
void pxf_worker_free_memory(pxf_worker *worker);
void pxf_worker_close(pxf_worker *worker);

/* Puts the chosen device, and its plan's result, in the report. */
void pxf_worker_report_choice(pxf_worker *worker);
/* For worker.c. Takes the reader's page to the writer's, by the chosen plan: in one piece if that fits, else in strips.
 */
pxf_status pxf_worker_run_page(pxf_worker *worker, pxf_reader *reader, pxf_writer *writer, pxf_error *error);

/* Where the result of a volume goes. */
typedef struct pxf_slab_sink {
    void *context;
    /* Is given the slices in order, as gapless host images. A result of one slice may come in strips of rows. Its
     * messages name their file. */
    pxf_status (*write)(void *context, const pxf_image *slab, pxf_error *error);
    int64_t bytes;       /* of the budget that it holds */
    int64_t spare_bytes; /* that it may take besides; set before it is first called for a volume */
    bool wants_input;    /* so a volume goes in one piece whenever that fits */
    pxf_image input;     /* set to all of it, on the host, before the sink is given the result in one piece */
} pxf_slab_sink;

/* Starts a volume or a flat page, and plans for it. The report then has its result's shape. */
pxf_status pxf_worker_plan_volume(pxf_worker *worker, pxf_volumes *volumes, int64_t index, bool needs_opaque,
                                  pxf_error *error);
/* Takes that one to the sink, in one piece if that fits and else in slabs, and reports its values. `writer` is one that
 * the sink writes to, with a page started, whose memory counts; or NULL. */
pxf_status pxf_worker_run_volume(pxf_worker *worker, pxf_volumes *volumes, pxf_writer *writer, pxf_slab_sink *sink,
                                 pxf_error *error);

/* For when `share` of the present page is done. */
static inline void pxf_worker_tell_progress(const pxf_worker *worker, double share) {
    if (worker->on_progress)
        worker->on_progress(worker->context, worker,
                            ((double)worker->pages_done + share) / (double)worker->pages_taken);
}

/* Adds the time since `*mark` to `*total`, and moves the mark. */
static inline void pxf_add_elapsed(double *total, double *mark) {
    const double now = pxf_now_ms();
    *total += now - *mark;
    *mark = now;
}

#endif
