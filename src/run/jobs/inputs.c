/* From the files and folders that were named to a list of input files. */
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "run/jobs/jobs.h"

/* Takes over `input`, which is NULL if there was no memory for it. */
static pxf_status add_job(job_list *list, char *input, size_t inner_at, pxf_error *error) {
    if (list->info.count == list->capacity &&
        pxf_grow_array((void *)&list->jobs, list->capacity, 2 * list->capacity + 16, sizeof(job)))
        list->capacity = 2 * list->capacity + 16;
    if (!input || list->info.count == list->capacity) {
        free(input);
        return pxf_jobs_fail_memory(error);
    }
    list->jobs[list->info.count++] = (job){.info.input = input, .inner_at = inner_at};
    return PXF_OK;
}

static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.';
}

/* Opening a FIFO would wait for ever. A broken link with an image's name counts, so that it is reported. */
static bool is_image_file(const char *path) {
    struct stat about;
    return (stat(path, &about) != 0 || S_ISREG(about.st_mode)) && pxf_file_is_image(path);
}

/* Through a folder that was given, and with --recursive those within it. */
typedef struct walk {
    job_list *list;
    bool recursive;
    struct stat results; /* the folder that outputs go to, or cleared */
    size_t inner_at, others;
} walk;

/* A link could lead in a circle, and an earlier run's results are no inputs. */
static bool is_to_enter(const walk *w, const char *path) {
    struct stat about;
    return w->recursive && lstat(path, &about) == 0 && S_ISDIR(about.st_mode) &&
           (about.st_dev != w->results.st_dev || about.st_ino != w->results.st_ino);
}

static pxf_status add_entries(walk *w, const char *folder, pxf_error *error) {
    struct dirent **entries;
    const int count = scandir(folder, &entries, is_visible, alphasort);
    if (count < 0) {
        pxf_jobs_notify(w->list, "%s: cannot list the folder: %s", folder, strerror(errno));
        w->list->info.folder_failed = true;
        return PXF_OK;
    }
    pxf_status status = PXF_OK;
    for (int i = 0; i < count; i++) {
        char *path = status == PXF_OK ? pxf_join_path(folder, entries[i]->d_name) : NULL;
        if (status == PXF_OK && (!path || is_image_file(path))) {
            status = add_job(w->list, path, w->inner_at, error);
            path = NULL;
        } else if (path && is_to_enter(w, path)) {
            status = add_entries(w, path, error);
        } else {
            w->others++;
        }
        free(path);
        free(entries[i]);
    }
    free((void *)entries);
    return status;
}

static pxf_status add_folder(walk w, const char *folder, pxf_error *error) {
    job_list *list = w.list;
    const size_t before = list->info.count;
    const bool failed_before = list->info.folder_failed;
    list->from_folder = true;
    w.inner_at = strlen(folder) + (*base_name(folder) != '\0');
    PXF_TRY(add_entries(&w, folder, error));
    if (list->info.count == before && list->info.folder_failed == failed_before) {
        pxf_jobs_notify(list, "%s: the folder holds no image files%s", folder,
                        w.recursive ? "" : "; --recursive looks in its folders too");
        list->info.folder_failed = true;
    } else if (w.others) {
        pxf_jobs_notify(list, "%s: passed over %zu %s", folder, w.others,
                        w.others == 1 ? "entry that is not an image file" : "entries that are not image files");
    }
    return PXF_OK;
}

pxf_status pxf_jobs_list_inputs(job_list *list, const char *const *inputs, size_t count, pxf_error *error) {
    walk w = {list, list->flags & PXF_JOBS_RECURSIVE, .inner_at = 0};
    const bool avoids_results = w.recursive && list->output;
    char *results = pxf_jobs_output_folder(avoids_results ? list->output : "");
    if (!results)
        return pxf_jobs_fail_memory(error);
    /* A pattern without folders writes to the working one, unless {dir} leads elsewhere. */
    const bool here = avoids_results && !*results && !strstr(list->output, "{dir}");
    if (stat(here ? "." : results, &w.results) != 0)
        w.results = (struct stat){0};
    free(results);
    for (size_t i = 0; i < count; i++) {
        const char *path = inputs[i];
        if (!path || !*path)
            return pxf_jobs_refuse(error, "an input's name is empty");
        PXF_TRY(is_folder(path) ? add_folder(w, path, error)
                                : add_job(list, strdup(path), (size_t)(base_name(path) - path), error));
    }
    return PXF_OK;
}
