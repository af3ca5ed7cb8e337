/* pixfuse measure: a table with a row for each object in some files. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "json.h"
#include "progress.h"
#include "setup.h"

typedef struct tally {
    const setup *ready;
    const pxf_jobs *list;
    pxf_csv *csv; /* or NULL */
    pxf_error csv_failure;
    size_t failed, unfit;
    progress shown;
} tally;

static void print_json_rows(const char *input, const pxf_measured_page *measured) {
    const pxf_measurements *table = measured->table;
    for (int64_t row = 0; row < table->rows; row++) {
        json out = {.defers_flush = row + 1 < table->rows};
        json_open(&out, NULL, '{');
        json_string(&out, "input", input);
        json_integer(&out, "page", measured->page);
        const pxf_column *column;
        for (size_t i = 0; (column = pxf_measurements_column_at(table, i)); i++) {
            if (column->integers)
                json_integer(&out, column->name, column->integers[row]);
            else
                json_sample(&out, column->name, column->numbers[row]);
        }
        if (table->unit)
            json_string(&out, "unit", table->unit);
        json_close(&out, '}');
    }
}

static void tell_file(void *context, size_t file, const pxf_runner_report *report, const pxf_error *failure) {
    tally *t = context;
    const char *input = pxf_jobs_at(t->list, file)->input;
    const bool prints_json = t->ready->given->values[OPTION_JSON];
    if (failure || report->warning || prints_json)
        hide_progress(&t->shown);
    t->failed += failure != NULL;
    t->unfit += failure && failure->status == PXF_ERROR_PIPELINE;
    if (failure)
        print_error(failure, pxf_pipeline_text(t->ready->pipeline));
    else if (report->warning)
        complain("warning: %s", report->warning);
    for (const pxf_measured_page *page = failure ? NULL : report->measured_pages; page; page = page->next) {
        if (prints_json)
            print_json_rows(input, page);
        if (t->csv && t->csv_failure.status == PXF_OK)
            (void)pxf_csv_add(t->csv, input, page->page, page->table, &t->csv_failure);
    }
}

static void tell_progress(void *context, double files_done) {
    show_progress(&((tally *)context)->shown, files_done);
}

/* A table of no file at all does not replace an earlier one. */
static exit_status measure_all(tally *t, pxf_runner *runner, const char **inputs) {
    const setup *ready = t->ready;
    const size_t count = t->list->count;
    for (size_t i = 0; i < count; i++)
        inputs[i] = pxf_jobs_at(t->list, i)->input;
    pxf_error error;
    t->shown = start_progress(count);
    const pxf_status status =
        pxf_runner_measure_all(runner, count, inputs, ready->file_options, ready->given->values[OPTION_LABELS],
                               ready->intensity, tell_file, tell_progress, t, &error);
    hide_progress(&t->shown);
    if (status != PXF_OK)
        return report_plan_error(ready, &error);
    if (t->csv && t->failed < count && (t->csv_failure.status != PXF_OK || pxf_csv_commit(t->csv, &t->csv_failure)))
        return report_error(&t->csv_failure, NULL);
    return conclude_batch(t->list, t->failed, t->unfit);
}

static bool is_same_file(const struct stat *output, const char *path) {
    struct stat about;
    return (is_standard_stream(path) ? fstat(STDIN_FILENO, &about) : stat(path, &about)) == 0 &&
           about.st_dev == output->st_dev && about.st_ino == output->st_ino;
}

/* A table never replaces an image, or anything else that the command reads. */
static exit_status check_output(const setup *ready, const pxf_jobs *list, const char *out) {
    struct stat about;
    if (is_standard_stream(out) || strcmp(out, "/dev/stdout") == 0)
        return ready->given->values[OPTION_JSON]
                   ? usage_error("-o %s and --json would both write to standard output", out)
                   : EXIT_DONE;
    const bool exists = stat(out, &about) == 0;
    if (exists && !S_ISREG(about.st_mode) && !S_ISDIR(about.st_mode))
        return EXIT_DONE;
    if (!*out || out[strlen(out) - 1] == '/' || (exists && S_ISDIR(about.st_mode)))
        return usage_error("-o '%s' names no file; measure writes one table, such as table.csv", out);
    if (pxf_file_is_image(out))
        return usage_error("-o %s names an image; measure writes a table, such as table.csv", out);
    bool is_read = false;
    const char *path;
    for (size_t i = 0; exists && i < list->count; i++)
        is_read |= is_same_file(&about, pxf_jobs_at(list, i)->input);
    for (size_t i = 0; exists && (path = pxf_pipeline_file_at(ready->pipeline, i)); i++)
        is_read |= is_same_file(&about, path);
    for (size_t i = 0; exists && (path = pxf_pipeline_file_at(ready->intensity, i)); i++)
        is_read |= is_same_file(&about, path);
    return is_read ? usage_error("-o %s would replace a file that the command reads", out) : EXIT_DONE;
}

static exit_status measure_jobs(tally *t) {
    const char *const *values = t->ready->given->values;
    const char *out = values[OPTION_OUTPUT] ? values[OPTION_OUTPUT] : (values[OPTION_JSON] ? NULL : "-");
    pxf_error error;
    if (out)
        TRY(check_output(t->ready, t->list, out));
    if (out && pxf_csv_open(out, &t->csv, &error) != PXF_OK)
        return report_error(&error, NULL);
    pxf_runner *runner;
    if (create_runner(t->ready, &runner, &error) != PXF_OK)
        return report_device_error(t->ready, &error);
    const char **inputs = (const char **)calloc(t->list->count + 1, sizeof *inputs);
    const exit_status status = inputs ? measure_all(t, runner, inputs) : out_of_memory();
    free((void *)inputs);
    pxf_runner_destroy(runner);
    return status;
}

exit_status measure_command(const setup *ready) {
    pxf_jobs *list;
    exit_status status = list_inputs(ready, &list);
    tally t = {.ready = ready, .list = list};
    if (status == EXIT_DONE)
        status = measure_jobs(&t);
    pxf_csv_close(t.csv);
    pxf_jobs_destroy(list);
    return status;
}
