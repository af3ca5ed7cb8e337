/* The files that each job writes, and their folders. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "run/jobs/jobs.h"

enum {
    MOST_PAGE_DIGITS = 9
};

pxf_status pxf_jobs_find_pages(const job_list *list, const char *input, int64_t *pages, int64_t **numbers,
                               int64_t *count, pxf_error *error) {
    *pages = *count = 0;
    *numbers = NULL;
    if (!is_file(input))
        return PXF_OK;
    pxf_reader *reader;
    pxf_status status = pxf_reader_open(input, list->options, &reader, NULL);
    if (status == PXF_OK) {
        *pages = pxf_reader_get_info(reader)->pages;
        status = pxf_file_options_pick_pages(list->options, *pages, numbers, count, NULL);
    }
    pxf_reader_close(reader);
    return status == PXF_ERROR_MEMORY ? pxf_jobs_fail_memory(error) : PXF_OK;
}

static pxf_status reserve_targets(job *file, size_t more, pxf_error *error) {
    job_target *grown = realloc(file->targets, (file->target_count + more + 1) * sizeof *grown);
    if (!grown)
        return pxf_jobs_fail_memory(error);
    file->targets = grown;
    return PXF_OK;
}

static pxf_status add_pages(job *file, const int64_t *numbers, int64_t count, pxf_error *error) {
    PXF_TRY(reserve_targets(file, (size_t)count, error));
    for (int64_t i = 0; i < count; i++) {
        char *path;
        PXF_TRY(pxf_file_page_path(file->info.output, numbers[i], &path, error));
        file->targets[file->target_count++] = (job_target){.path = path};
    }
    return PXF_OK;
}

/* A pipe's pages cannot be counted beforehand. Those that could land on the file `named` have their number in it. */
static pxf_status add_pages_named_in(job *file, const char *named, pxf_error *error) {
    for (; *named; named++) {
        int64_t page = 0;
        for (int i = 0; i < MOST_PAGE_DIGITS && named[i] >= '0' && named[i] <= '9'; i++) {
            page = 10 * page + (named[i] - '0');
            PXF_TRY(add_pages(file, &page, 1, error));
        }
    }
    return PXF_OK;
}

static pxf_status list_pages_of_pipe(const job_list *list, job *file, pxf_error *error) {
    PXF_TRY(add_pages(file, (const int64_t[]){0, 1}, 2, error));
    const char *first = file->targets[0].path;
    if (list->info.count > 1 || strncmp(first, file->targets[1].path, (size_t)(base_name(first) - first)) != 0)
        return pxf_jobs_refuse(
            error, "%s is a pipe, whose pages cannot be counted beforehand; split it by itself, into one folder",
            is_standard_stream(file->info.input) ? "standard input" : file->info.input);
    for (size_t i = 0; pxf_pipeline_file_at(list->pipeline, i); i++) {
        char *named = pxf_canonical_path(pxf_pipeline_file_at(list->pipeline, i));
        const pxf_status status =
            named ? add_pages_named_in(file, base_name(named), error) : pxf_jobs_fail_memory(error);
        free(named);
        PXF_TRY(status);
    }
    return PXF_OK;
}

static pxf_status list_pages(const job_list *list, job *file, pxf_error *error) {
    if (is_pipe(file->info.input))
        return list_pages_of_pipe(list, file, error);
    int64_t pages, *numbers, count;
    PXF_TRY(pxf_jobs_find_pages(list, file->info.input, &pages, &numbers, &count, error));
    const pxf_status status = add_pages(file, numbers, count, error);
    free(numbers);
    return status;
}

static pxf_status list_output(job *file, pxf_error *error) {
    PXF_TRY(reserve_targets(file, 1, error));
    file->targets[file->target_count++] = (job_target){.path = strdup(file->info.output)};
    return file->targets->path ? PXF_OK : pxf_jobs_fail_memory(error);
}

pxf_status pxf_jobs_list_targets(job_list *list, pxf_error *error) {
    for (job *file = list->jobs; file < list->jobs + list->info.count; file++)
        PXF_TRY(list->info.splits_pages ? list_pages(list, file, error) : list_output(file, error));
    return PXF_OK;
}

pxf_status pxf_jobs_make_folders(pxf_jobs *jobs, size_t index, pxf_error *error) {
    const job *file = (const job *)pxf_jobs_at(jobs, index);
    if (!file)
        return pxf_jobs_refuse(error, "pxf_jobs_make_folders: there is no job %zu", index);
    for (size_t i = 0; jobs->names_by_input && i < file->target_count; i++)
        if (!pxf_make_parent_folders(file->targets[i].path, &file->targets[i].folders_made))
            return pxf_fail(error, PXF_ERROR_FILE, "%.800s: cannot make its folder: %s", file->targets[i].path,
                            strerror(errno));
    return PXF_OK;
}

void pxf_jobs_remove_folders(pxf_jobs *jobs, size_t index) {
    const job *file = (const job *)pxf_jobs_at(jobs, index);
    for (size_t i = file ? file->target_count : 0; i-- > 0;)
        pxf_remove_parent_folders(file->targets[i].path, file->targets[i].folders_made);
}

static int compare_texts(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

/* That of the file which a link leads to, as the temporary file is made there. */
static char *folder_of(const char *path) {
    char *folder = pxf_canonical_path(path);
    if (folder)
        folder[base_name(folder) - folder] = '\0';
    return folder;
}

pxf_status pxf_jobs_remove_leftovers(const pxf_jobs *jobs, pxf_error *error) {
    const job_list *list = (const job_list *)jobs;
    if (!jobs || !jobs->count)
        return PXF_OK;
    size_t most = 1, count = 0;
    for (size_t i = 0; i < list->info.count; i++)
        most += list->jobs[i].target_count;
    char **folders = (char **)calloc(most, sizeof *folders);
    if (!folders)
        return pxf_jobs_fail_memory(error);
    for (const job *file = list->jobs; file < list->jobs + list->info.count; file++)
        for (size_t i = 0; i < file->target_count; i++)
            if (!is_standard_stream(file->info.output) && (folders[count] = folder_of(file->targets[i].path)))
                count++;
    qsort((void *)folders, count, sizeof *folders, compare_texts);
    long long removed = 0;
    for (size_t i = 0; i < count; i++) {
        if (i + 1 == count || strcmp(folders[i], folders[i + 1]) != 0)
            removed += pxf_file_remove_leftovers(folders[i]);
        free(folders[i]);
    }
    free((void *)folders);
    if (removed)
        pxf_jobs_notify(list, "removed %lld unfinished file%s that a killed run had left", removed,
                        removed == 1 ? "" : "s");
    return PXF_OK;
}
