/* The files that each job writes, and their folders. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "jobs.h"
#include "paths.h"

enum {
    MOST_PAGE_DIGITS = 9
};

exit_status find_pages(const setup *ready, const char *input, int64_t *pages, int64_t **numbers, int64_t *count) {
    *pages = *count = 0;
    *numbers = NULL;
    if (!is_file(input))
        return EXIT_DONE;
    pxf_reader *reader;
    pxf_error error;
    pxf_status status = pxf_reader_open(input, ready->file_options, &reader, &error);
    if (status == PXF_OK) {
        *pages = pxf_reader_get_info(reader)->pages;
        status = pxf_file_options_pick_pages(ready->file_options, *pages, numbers, count, &error);
    }
    pxf_reader_close(reader);
    return status == PXF_ERROR_MEMORY ? report_error(&error, NULL) : EXIT_DONE;
}

static exit_status reserve_targets(job *file, size_t more) {
    job_target *grown = realloc(file->targets, (file->target_count + more + 1) * sizeof *grown);
    if (!grown)
        return out_of_memory();
    file->targets = grown;
    return EXIT_DONE;
}

static exit_status add_pages(job *file, const int64_t *numbers, int64_t count) {
    TRY(reserve_targets(file, (size_t)count));
    for (int64_t i = 0; i < count; i++) {
        char *path;
        pxf_error error;
        if (pxf_file_page_path(file->output, numbers[i], &path, &error) != PXF_OK)
            return report_error(&error, NULL);
        file->targets[file->target_count++] = (job_target){.path = path};
    }
    return EXIT_DONE;
}

/* A pipe's pages cannot be counted beforehand. Those that could land on the file `named` have their number in it. */
static exit_status add_pages_named_in(job *file, const char *named) {
    for (; *named; named++) {
        int64_t page = 0;
        for (int i = 0; i < MOST_PAGE_DIGITS && named[i] >= '0' && named[i] <= '9'; i++) {
            page = 10 * page + (named[i] - '0');
            TRY(add_pages(file, &page, 1));
        }
    }
    return EXIT_DONE;
}

static exit_status list_pages_of_pipe(const setup *ready, const job_list *list, job *file) {
    TRY(add_pages(file, (const int64_t[]){0, 1}, 2));
    const char *first = file->targets[0].path;
    if (list->count > 1 || strncmp(first, file->targets[1].path, (size_t)(base_name(first) - first)) != 0)
        return usage_error(
            "%s is a pipe, whose pages cannot be counted beforehand; split it by itself, into one folder",
            is_standard_stream(file->input) ? "standard input" : file->input);
    for (size_t i = 0; pxf_pipeline_file_at(ready->pipeline, i); i++) {
        char *named = canonical_path(pxf_pipeline_file_at(ready->pipeline, i));
        const exit_status status = named ? add_pages_named_in(file, base_name(named)) : out_of_memory();
        free(named);
        TRY(status);
    }
    return EXIT_DONE;
}

static exit_status list_pages(const setup *ready, const job_list *list, job *file) {
    if (is_pipe(file->input))
        return list_pages_of_pipe(ready, list, file);
    int64_t pages, *numbers, count;
    TRY(find_pages(ready, file->input, &pages, &numbers, &count));
    const exit_status status = add_pages(file, numbers, count);
    free(numbers);
    return status;
}

static exit_status list_output(job *file) {
    TRY(reserve_targets(file, 1));
    file->targets[file->target_count++] = (job_target){.path = strdup(file->output)};
    return file->targets->path ? EXIT_DONE : out_of_memory();
}

exit_status list_targets(const setup *ready, job_list *list) {
    for (job *file = list->jobs; file < list->jobs + list->count; file++)
        TRY(list->splits ? list_pages(ready, list, file) : list_output(file));
    return EXIT_DONE;
}

void make_folders(job *file) {
    for (size_t i = 0; i < file->target_count && !file->without_folder; i++)
        if (!make_parent_folders(file->targets[i].path, &file->targets[i].folders_made)) {
            file->without_folder = &file->targets[i];
            file->folder_failure = errno;
        }
}

void remove_folders(const job *file) {
    for (size_t i = file->target_count; i-- > 0;)
        remove_parent_folders(file->targets[i].path, file->targets[i].folders_made);
}

static int compare_texts(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

/* That of the file which a link leads to, as the temporary file is made there. */
static char *folder_of(const char *path) {
    char *folder = canonical_path(path);
    if (folder)
        folder[base_name(folder) - folder] = '\0';
    return folder;
}

exit_status remove_leftovers(const job_list *list) {
    size_t most = 1, count = 0;
    for (size_t i = 0; i < list->count; i++)
        most += list->jobs[i].target_count;
    char **folders = (char **)calloc(most, sizeof *folders);
    if (!folders)
        return out_of_memory();
    for (const job *file = list->jobs; file < list->jobs + list->count; file++)
        for (size_t i = 0; i < file->target_count; i++)
            if (!is_standard_stream(file->output) && (folders[count] = folder_of(file->targets[i].path)))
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
        complain("removed %lld unfinished file%s that a killed run had left", removed, removed == 1 ? "" : "s");
    return EXIT_DONE;
}
