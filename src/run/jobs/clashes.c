/* Outputs that would be written over each other, over inputs, or over the files that the pipeline names. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "io/options.h"
#include "run/jobs/jobs.h"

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

static pxf_status refuse_sharing(const char *a, const char *b, const char *output, pxf_error *error) {
    const char *way_out = strcmp(base_name(a), base_name(b)) ? "; '{name}.{ext}' in -o keeps them apart"
                          : strcmp(a, b)                     ? "; '{dir}/{name}' in -o keeps them apart"
                                                             : "";
    return pxf_jobs_refuse(error, "%s and %s would both be written to %s%s", a, b, output, way_out);
}

/* Looks at a claim, and the first one on the same file. */
typedef pxf_status claim_examiner(const claim *first, const claim *next, pxf_error *error);

static pxf_status find_clash(const claim *first, const claim *next, pxf_error *error) {
    if (next->writes)
        return refuse_sharing(first->by->info.input, next->by->info.input, next->writes, error);
    if (first->writes && first->by != next->by)
        return pxf_jobs_refuse(error, "the result of %s would overwrite the input %s", first->by->info.input,
                               next->by->info.input);
    return PXF_OK;
}

static pxf_status mark_earlier_results(const claim *first, const claim *next, pxf_error *error) {
    (void)error;
    if (!next->writes && first->writes && (first->by != next->by || first[1].writes))
        next->by->is_earlier_result = is_file(next->by->info.input);
    return PXF_OK;
}

static pxf_status examine_in_order(claim *claims, size_t count, claim_examiner *examine, pxf_error *error) {
    for (size_t i = 0; i < count; i++)
        if (!claims[i].file)
            return pxf_jobs_fail_memory(error);
    qsort(claims, count, sizeof *claims, compare_claims);
    for (const claim *first = claims, *next = claims + 1; next < claims + count; next++) {
        if (strcmp(first->file, next->file) != 0)
            first = next;
        else
            PXF_TRY(examine(first, next, error));
    }
    return PXF_OK;
}

static pxf_status with_claims(const job_list *list, claim_examiner *examine, pxf_error *error) {
    if (list->info.count < 2)
        return PXF_OK;
    size_t count = list->info.count;
    for (size_t i = 0; i < list->info.count; i++)
        count += list->jobs[i].target_count;
    claim *claims = calloc(count, sizeof *claims), *next = claims;
    if (!claims)
        return pxf_jobs_fail_memory(error);
    for (job *by = list->jobs; by < list->jobs + list->info.count; by++) {
        *next++ = (claim){pxf_canonical_path(by->info.input), by, NULL};
        for (size_t i = 0; i < by->target_count; i++)
            *next++ = (claim){pxf_canonical_path(by->targets[i].path), by, by->targets[i].path};
    }
    const pxf_status status = examine_in_order(claims, count, examine, error);
    for (size_t i = 0; i < count; i++)
        free(claims[i].file);
    free(claims);
    return status;
}

/* Results that were written beside their inputs are among the inputs when the batch is resumed. */
pxf_status pxf_jobs_drop_earlier_results(job_list *list, pxf_error *error) {
    PXF_TRY(with_claims(list, mark_earlier_results, error));
    size_t kept = 0;
    for (size_t i = 0; i < list->info.count; i++) {
        if (list->jobs[i].is_earlier_result)
            pxf_job_release(&list->jobs[i]);
        else
            list->jobs[kept++] = list->jobs[i];
    }
    if (kept < list->info.count)
        pxf_jobs_notify(list, "passed over %zu %s", list->info.count - kept,
                        list->info.count - kept == 1 ? "file that is another's output"
                                                     : "files that are others' outputs");
    list->info.count = kept;
    return PXF_OK;
}

pxf_status pxf_jobs_refuse_clashes(const job_list *list, pxf_error *error) {
    return with_claims(list, find_clash, error);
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

static pxf_status refuse_replacing(const job_list *list, const char *output, const original *read, pxf_error *error) {
    const char *way_out = list->flags & PXF_JOBS_NEVER_IN_PLACE  ? ""
                          : list->flags & PXF_JOBS_SKIP_EXISTING ? ", or give --in-place instead of --skip-existing"
                                                                 : ", or give --in-place";
    if (read->is_input)
        return pxf_jobs_refuse(error, "the output %s would overwrite the input %s; write elsewhere%s", output,
                               read->path, way_out);
    return pxf_jobs_refuse(error, "the output %s would overwrite %s, which the pipeline reads; write elsewhere%s",
                           output, read->path, way_out);
}

static pxf_status find_overwrite(const job_list *list, const job *file, const original *originals, size_t count,
                                 pxf_error *error) {
    for (size_t i = 0; i < file->target_count; i++) {
        original old;
        bool exists = identify(file->targets[i].path, false, &old);
        /* In new/../a.png the folder is yet to be made. */
        if (!exists && strstr(file->targets[i].path, "/../")) {
            char *path = pxf_canonical_path(file->targets[i].path);
            if (!path)
                return pxf_jobs_fail_memory(error);
            exists = identify(path, false, &old);
            free(path);
        }
        const original *read = exists ? bsearch(&old, originals, count, sizeof old, compare_originals) : NULL;
        if (read)
            return refuse_replacing(list, file->targets[i].path, read, error);
    }
    return PXF_OK;
}

/* --pages could be taken to leave the other pages as they are. */
static pxf_status protect_other_pages(const job_list *list, const job *file, pxf_error *error) {
    original input, output;
    if (!identify(file->info.input, true, &input) || !identify(file->info.output, false, &output) ||
        compare_originals(&input, &output) != 0)
        return PXF_OK;
    int64_t pages, *numbers, count;
    PXF_TRY(pxf_jobs_find_pages(list, file->info.input, &pages, &numbers, &count, error));
    free(numbers);
    if (count && count < pages)
        return pxf_jobs_refuse(error,
                               "--pages would leave only %" PRId64 " of the %" PRId64
                               " pages in %s; write elsewhere, or give --in-place",
                               count, pages, file->info.input);
    return PXF_OK;
}

pxf_status pxf_jobs_protect_originals(const job_list *list, pxf_error *error) {
    const bool spares_inputs = list->info.names_by_input || list->flags & PXF_JOBS_NEVER_IN_PLACE;
    if (!spares_inputs && list->options && list->options->page_range_count)
        PXF_TRY(protect_other_pages(list, list->jobs, error));
    size_t named = 0, count = 0;
    while (pxf_pipeline_file_at(list->pipeline, named))
        named++;
    original *originals = calloc(named + list->info.count + 1, sizeof *originals);
    if (!originals)
        return pxf_jobs_fail_memory(error);
    for (size_t i = 0; i < named; i++)
        count += identify(pxf_pipeline_file_at(list->pipeline, i), false, &originals[count]);
    for (size_t i = 0; spares_inputs && i < list->info.count; i++)
        count += identify(list->jobs[i].info.input, true, &originals[count]);
    qsort(originals, count, sizeof *originals, compare_originals);
    pxf_status status = PXF_OK;
    for (size_t i = 0; count && status == PXF_OK && i < list->info.count; i++)
        status = find_overwrite(list, &list->jobs[i], originals, count, error);
    free(originals);
    return status;
}
