/* Outputs that would be written over each other, over inputs, or over the files that the pipeline names. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "jobs.h"
#include "paths.h"

/* A job's reading or writing of a file. */
typedef struct claim {
    char *file; /* canonical */
    job *by;
    const char *writes; /* the output as it was named, or NULL for a reading */
} claim;

/* Within a file, the writers come first. */
static int compare_claims(const void *left, const void *right) {
    const claim *a = left, *b = right;
    const int order = strcmp(a->file, b->file);
    if (order || !a->writes != !b->writes)
        return order ? order : a->writes ? -1 : 1;
    return (a->by > b->by) - (a->by < b->by);
}

static exit_status find_clash(const claim *claims, size_t count) {
    const claim *first = claims;
    for (const claim *next = claims + 1; next < claims + count; next++) {
        if (strcmp(first->file, next->file) != 0)
            first = next;
        else if (next->writes)
            return usage_error("%s and %s would both be written to %s", first->by->input, next->by->input,
                               next->writes);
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
    size_t count = list->count;
    for (size_t i = 0; i < list->count; i++)
        count += list->jobs[i].target_count;
    claim *claims = calloc(count, sizeof *claims), *next = claims;
    if (!claims)
        return out_of_memory();
    for (job *by = list->jobs; by < list->jobs + list->count; by++) {
        *next++ = (claim){canonical_path(by->input), by, NULL};
        for (size_t i = 0; i < by->target_count; i++)
            *next++ = (claim){canonical_path(by->targets[i].path), by, by->targets[i].path};
    }
    bool complete = true;
    for (size_t i = 0; i < count; i++)
        complete = complete && claims[i].file;
    if (complete)
        qsort(claims, count, sizeof *claims, compare_claims);
    const exit_status status = complete ? examine(claims, count) : out_of_memory();
    for (size_t i = 0; i < count; i++)
        free(claims[i].file);
    free(claims);
    return status;
}

/* Results that were written beside their inputs are among the inputs when the batch is resumed. */
exit_status drop_earlier_results(job_list *list) {
    TRY(with_claims(list, mark_earlier_results));
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        if (list->jobs[i].is_earlier_result)
            free_job(&list->jobs[i]);
        else
            list->jobs[kept++] = list->jobs[i];
    }
    if (kept < list->count)
        complain("passed over %zu %s", list->count - kept,
                 list->count - kept == 1 ? "file that is another's output" : "files that are others' outputs");
    list->count = kept;
    return EXIT_DONE;
}

exit_status refuse_clashes(const job_list *list) {
    return with_claims(list, find_clash);
}

/* A file that is read, by what is the same under all its names. */
typedef struct original {
    dev_t device;
    ino_t inode;
    const char *path;
    bool is_input; /* or else the pipeline names it */
} original;

static int compare_originals(const void *left, const void *right) {
    const original *a = left, *b = right;
    if (a->device != b->device)
        return a->device > b->device ? 1 : -1;
    return (a->inode > b->inode) - (a->inode < b->inode);
}

/* False unless it is a regular file. */
static bool identify(const char *path, bool is_input, original *file) {
    struct stat about;
    if (is_standard_stream(path) || stat(path, &about) != 0 || !S_ISREG(about.st_mode))
        return false;
    *file = (original){about.st_dev, about.st_ino, path, is_input};
    return true;
}

static exit_status refuse_replacing(const arguments *given, const char *output, const original *read) {
    const char *way_out = !command_takes(given->which, OPTION_IN_PLACE) ? ""
                          : given->values[OPTION_SKIP_EXISTING] ? ", or give --in-place instead of --skip-existing"
                                                                : ", or give --in-place";
    if (read->is_input)
        return usage_error("the output %s would overwrite the input %s; write elsewhere%s", output, read->path,
                           way_out);
    return usage_error("the output %s would overwrite %s, which the pipeline reads; write elsewhere%s", output,
                       read->path, way_out);
}

static exit_status find_landing(const setup *ready, const job *file, const original *originals, size_t count) {
    for (const job_target *next = file->targets; next < file->targets + file->target_count; next++) {
        original old;
        bool exists = identify(next->path, false, &old);
        /* In new/../a.png the folder is yet to be made. */
        if (!exists && strstr(next->path, "/../")) {
            char *path = canonical_path(next->path);
            if (!path)
                return out_of_memory();
            exists = identify(path, false, &old);
            free(path);
        }
        const original *read = exists ? bsearch(&old, originals, count, sizeof old, compare_originals) : NULL;
        if (read)
            return refuse_replacing(ready->given, next->path, read);
    }
    return EXIT_DONE;
}

/* --pages could be taken to leave the other pages as they are. */
static exit_status protect_other_pages(const setup *ready, const job *file) {
    original input, output;
    if (!identify(file->input, true, &input) || !identify(file->output, false, &output) ||
        compare_originals(&input, &output) != 0)
        return EXIT_DONE;
    int64_t pages, *numbers, count;
    TRY(find_pages(ready, file->input, &pages, &numbers, &count));
    free(numbers);
    if (count && count < pages)
        return usage_error("--pages would leave only %" PRId64 " of the %" PRId64
                           " pages in %s; write elsewhere, or give --in-place",
                           count, pages, file->input);
    return EXIT_DONE;
}

exit_status protect_originals(const setup *ready, const job_list *list) {
    const bool spares_inputs = list->names_by_input || !command_takes(ready->given->which, OPTION_IN_PLACE);
    if (!spares_inputs && list->count && ready->given->values[OPTION_PAGES])
        TRY(protect_other_pages(ready, list->jobs));
    size_t named = 0, count = 0;
    while (pxf_pipeline_file_at(ready->pipeline, named))
        named++;
    original *originals = calloc(named + list->count + 1, sizeof *originals);
    if (!originals)
        return out_of_memory();
    for (size_t i = 0; i < named; i++)
        count += identify(pxf_pipeline_file_at(ready->pipeline, i), false, &originals[count]);
    for (size_t i = 0; spares_inputs && i < list->count; i++)
        count += identify(list->jobs[i].input, true, &originals[count]);
    qsort(originals, count, sizeof *originals, compare_originals);
    exit_status status = EXIT_DONE;
    for (size_t i = 0; count && status == EXIT_DONE && i < list->count; i++)
        status = find_landing(ready, &list->jobs[i], originals, count);
    free(originals);
    return status;
}
