/* One input on its way to its output, or to those of its pages. */
#ifndef PXF_RUN_FILES_ERRAND_H
#define PXF_RUN_FILES_ERRAND_H

#include "run/files/worker.h"

typedef struct pxf_errand {
    const char *input, *output;
    pxf_file_options options;
    bool spares_input; /* tolerance was asked for, and is withheld */
    pxf_reader *reader;
    pxf_volumes *volumes;
    pxf_writer *writer;
    char *page_path; /* where pages are split, that of the present one */
} pxf_errand;

/* Sets `page_path`, and says whether that file exists and is to be left as it is. Fails if it is the input's. */
pxf_status pxf_errand_name_page(const pxf_worker *worker, pxf_errand *task, int64_t page, bool *skips,
                                pxf_error *error);
/* Adds the page at `page_path` to the worker's split pages, with the report so far. */
pxf_status pxf_errand_note_page(pxf_worker *worker, pxf_errand *task, int64_t page, bool skipped, pxf_error *error);
/* Whether the writer's format has a place for the alpha of such an input. */
bool pxf_holds_alpha(const pxf_writer *writer, const pxf_file_info *input);

/* For an input whose pages are grouped into volumes. */
pxf_status pxf_errand_run_volumes(pxf_worker *worker, pxf_errand *task, pxf_error *error);

/* For a worker that measures. If this succeeds the report has measured pages, which the caller releases. */
pxf_status pxf_errand_measure(pxf_worker *worker, pxf_errand *task, pxf_error *error);
void pxf_measured_pages_free(const pxf_measured_page *first);

#endif
