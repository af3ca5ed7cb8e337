/* The checks on a run's files that come before any work. */
#include "jobs.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "paths.h"

/* A job's reading or writing of a file. */
typedef struct claim {
    char *file; /* canonical */
    job *by;
    bool writes;
} claim;

/* Within a file, the writers come first. */
static int compare_claims(const void *left, const void *right) {
    const claim *a = left, *b = right;
    const int order = strcmp(a->file, b->file);
    if (order || a->writes != b->writes)
        return order ? order : b->writes - a->writes;
    return (a->by > b->by) - (a->by < b->by);
}

static exit_status find_clash(const claim *claims, size_t count) {
    const claim *first = claims;
    for (const claim *next = claims + 1; next < claims + count; next++) {
        if (strcmp(first->file, next->file) != 0)
            first = next;
        else if (next->writes)
            return usage_error("%s and %s would both be written to %s", first->by->input, next->by->input,
                               next->by->output);
        else if (first->writes && first->by != next->by)
            return usage_error("the result of %s would overwrite the input %s", first->by->input, next->by->input);
    }
    return EXIT_DONE;
}

static exit_status mark_earlier_results(const claim *claims, size_t count) {
    const claim *first = claims;
    for (const claim *next = claims + 1; next < claims + count; next++) {
        if (strcmp(first->file, next->file) != 0)
            first = next;
        else if (!next->writes && first->writes && (first->by != next->by || first[1].writes))
            next->by->is_earlier_result = is_file(next->by->input);
    }
    return EXIT_DONE;
}

/* `examine` is given them in order. */
static exit_status with_claims(const job_list *list, exit_status (*examine)(const claim *claims, size_t count)) {
    if (list->count < 2)
        return EXIT_DONE;
    claim *claims = calloc(2 * list->count, sizeof *claims);
    if (!claims)
        return out_of_memory();
    bool complete = true;
    for (size_t i = 0; i < list->count; i++) {
        job *by = &list->jobs[i];
        claims[2 * i] = (claim){canonical_path(by->input), by, false};
        claims[2 * i + 1] = (claim){canonical_path(by->output), by, true};
        complete = complete && claims[2 * i].file && claims[2 * i + 1].file;
    }
    if (complete)
        qsort(claims, 2 * list->count, sizeof *claims, compare_claims);
    const exit_status status = complete ? examine(claims, 2 * list->count) : out_of_memory();
    for (size_t i = 0; i < 2 * list->count; i++)
        free(claims[i].file);
    free(claims);
    return status;
}

/* Results that were written beside their inputs are among the inputs when the batch is resumed. */
static exit_status drop_earlier_results(job_list *list) {
    TRY(with_claims(list, mark_earlier_results));
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        const job next = list->jobs[i];
        if (next.is_earlier_result) {
            free(next.input);
            free(next.output);
        } else {
            list->jobs[kept++] = next;
        }
    }
    if (kept < list->count)
        complain("passed over %zu %s", list->count - kept,
                 list->count - kept == 1 ? "file that is another's output" : "files that are others' outputs");
    list->count = kept;
    return EXIT_DONE;
}

static bool takes_quality(const char *format, const char *compression) {
    if (strcmp(format, "webp") == 0)
        return !compression || strcasecmp(compression, "lossy") == 0;
    return strcmp(format, "jpeg") == 0 ||
           (strcmp(format, "tiff") == 0 && compression && !strcasecmp(compression, "jpeg"));
}

static bool takes_compression(const char *format) {
    return strcmp(format, "png") == 0 || strcmp(format, "tiff") == 0 || strcmp(format, "webp") == 0;
}

static exit_status check_formats(const setup *ready, const job_list *list) {
    const char *out = ready->given->values[OPTION_OUTPUT], *compression = ready->given->values[OPTION_COMPRESSION];
    bool any_lossy = false, any_compressed = false;
    for (const job *next = list->jobs; next < list->jobs + list->count; next++) {
        const char *format, *dot = extension_dot(next->output);
        pxf_error error;
        if (pxf_file_output_format(next->output, ready->file_options, &format, &error) == PXF_OK) {
            any_lossy = any_lossy || takes_quality(format, compression);
            any_compressed = any_compressed || takes_compression(format);
        } else if (!list->names_by_input || (*dot && strcmp(dot, extension_dot(out)) == 0)) {
            /* An extension that was typed is the command's mistake. One that an input brought fails that file alone. */
            return report_error(&error, NULL);
        }
    }
    if (ready->given->values[OPTION_QUALITY] && list->count && !any_lossy)
        return usage_error("--quality is for JPEG, lossy WebP and TIFF with --compression jpeg, and no output is one");
    if (compression && list->count && !any_compressed)
        return usage_error("--compression %s suits none of the outputs; see 'pixfuse run --help'", compression);
    return EXIT_DONE;
}

static exit_status check_standard_output(const arguments *given) {
    const char *out = given->values[OPTION_OUTPUT];
    if (!is_standard_stream(out) && strcmp(out, "/dev/stdout") != 0)
        return EXIT_DONE;
    if (!given->values[OPTION_FORMAT])
        return usage_error("-o %s needs --format, as there is no extension to go by", out);
    if (given->values[OPTION_JSON])
        return usage_error("-o %s and --json would both write to standard output", out);
    if (isatty(STDOUT_FILENO))
        return usage_error("-o %s would write an image to the terminal; redirect it or name a file", out);
    return EXIT_DONE;
}

exit_status plan_jobs(const setup *ready, job_list *list) {
    const arguments *given = ready->given;
    if (!given->values[OPTION_OUTPUT])
        return usage_error("run needs -o to say where the result goes");
    TRY(check_standard_output(given));
    TRY(list_inputs(given, list));
    TRY(name_outputs(ready, list));
    TRY(check_formats(ready, list));
    if (given->values[OPTION_SKIP_EXISTING])
        TRY(drop_earlier_results(list));
    TRY(with_claims(list, find_clash));
    for (job *next = list->jobs; given->values[OPTION_SKIP_EXISTING] && next < list->jobs + list->count; next++)
        next->is_skipped = is_file(next->output);
    return EXIT_DONE;
}

void free_jobs(job_list *list) {
    for (size_t i = 0; i < list->count; i++) {
        free(list->jobs[i].input);
        free(list->jobs[i].output);
    }
    free(list->jobs);
}
