/* The files that each job writes, and their folders. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/memory.h"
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

/* Takes over `path`, which is NULL if there was no memory for it. */
static pxf_status add_target(job *file, char *path, pxf_error *error) {
    if (!path ||
        !pxf_grow_array((void *)&file->targets, file->target_count, file->target_count + 1, sizeof(job_target))) {
        free(path);
        return pxf_jobs_fail_memory(error);
    }
    file->targets[file->target_count++].path = path;
    return PXF_OK;
}

static pxf_status add_page(job *file, int64_t page, pxf_error *error) {
    char *path;
    PXF_TRY(pxf_file_page_path(file->info.output, page, &path, error));
    return add_target(file, path, error);
}

/* A pipe's pages cannot be counted beforehand. Those that could land on the file `named` have their number in it. */
static pxf_status add_pages_named_in(job *file, const char *named, pxf_error *error) {
    for (; *named; named++) {
        int64_t page = 0;
        for (int i = 0; i < MOST_PAGE_DIGITS && named[i] >= '0' && named[i] <= '9'; i++) {
            page = 10 * page + (named[i] - '0');
            PXF_TRY(add_page(file, page, error));
        }
    }
    return PXF_OK;
}

static pxf_status list_pages_of_pipe(const job_list *list, job *file, pxf_error *error) {
    PXF_TRY(add_page(file, 0, error));
    PXF_TRY(add_page(file, 1, error));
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
    pxf_status status = pxf_jobs_find_pages(list, file->info.input, &pages, &numbers, &count, error);
    for (int64_t i = 0; status == PXF_OK && i < count; i++)
        status = add_page(file, numbers[i], error);
    free(numbers);
    return status;
}

pxf_status pxf_jobs_list_targets(job_list *list, pxf_error *error) {
    for (job *file = list->jobs; file < list->jobs + list->info.count; file++)
        PXF_TRY(list->info.splits_pages ? list_pages(list, file, error)
                                        : add_target(file, strdup(file->info.output), error));
    return PXF_OK;
}

static pxf_status make_parent_folders(job_target *target, pxf_error *error) {
    char *path = target->path;
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        const bool fresh = mkdir(path, 0777) == 0;
        const int cause = errno == EEXIST ? ENOTDIR : errno;
        const bool there = fresh || is_folder(path);
        *slash = '/';
        target->folders_made += fresh;
        if (!there)
            return pxf_fail(error, PXF_ERROR_FILE, "%.800s: cannot make its folder: %s", path, strerror(cause));
    }
    return PXF_OK;
}

pxf_status pxf_jobs_make_folders(pxf_jobs *jobs, size_t index, pxf_error *error) {
    const job *file = (const job *)pxf_jobs_at(jobs, index);
    if (!file)
        return pxf_jobs_refuse(error, "pxf_jobs_make_folders: there is no job %zu", index);
    for (size_t i = 0; jobs->names_by_input && i < file->target_count; i++)
        PXF_TRY(make_parent_folders(&file->targets[i], error));
    return PXF_OK;
}

/* Removes the innermost `count` folders that lead to `path`, if they are empty. */
static void remove_parent_folders(char *path, int count) {
    for (size_t i = strlen(path); count > 0 && i > 0; i--) {
        if (path[i] != '/')
            continue;
        path[i] = '\0';
        count -= rmdir(path) == 0;
        path[i] = '/';
    }
}

void pxf_jobs_remove_folders(pxf_jobs *jobs, size_t index) {
    const job *file = (const job *)pxf_jobs_at(jobs, index);
    for (size_t i = file ? file->target_count : 0; i-- > 0;)
        remove_parent_folders(file->targets[i].path, file->targets[i].folders_made);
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
