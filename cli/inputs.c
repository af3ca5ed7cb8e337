/* From the command's operands to a list of input files. */
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "jobs.h"
#include "paths.h"

/* Takes over `input`, which is NULL if there was no memory for it. */
static exit_status add_job(job_list *list, char *input, size_t inner_at) {
    if (input && list->count == list->capacity) {
        const size_t capacity = 2 * list->capacity + 16;
        job *grown = realloc(list->jobs, capacity * sizeof *grown);
        if (grown) {
            list->jobs = grown;
            list->capacity = capacity;
        }
    }
    if (!input || list->count == list->capacity) {
        free(input);
        return out_of_memory();
    }
    list->jobs[list->count++] = (job){.input = input, .inner_at = inner_at};
    return EXIT_DONE;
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

static exit_status add_entries(walk *w, const char *folder) {
    struct dirent **entries;
    const int count = scandir(folder, &entries, is_visible, alphasort);
    if (count < 0) {
        complain("%s: cannot list the folder: %s", folder, strerror(errno));
        w->list->folder_failed = true;
        return EXIT_DONE;
    }
    exit_status status = EXIT_DONE;
    for (int i = 0; i < count; i++) {
        char *path = status == EXIT_DONE ? join_path(folder, entries[i]->d_name) : NULL;
        if (status == EXIT_DONE && (!path || is_image_file(path))) {
            status = add_job(w->list, path, w->inner_at);
            path = NULL;
        } else if (path && is_to_enter(w, path)) {
            status = add_entries(w, path);
        } else {
            w->others++;
        }
        free(path);
        free(entries[i]);
    }
    free((void *)entries);
    return status;
}

static exit_status add_folder(walk w, const char *folder) {
    job_list *list = w.list;
    const size_t before = list->count;
    const bool failed_before = list->folder_failed;
    list->from_folder = true;
    w.inner_at = strlen(folder) + (*base_name(folder) != '\0');
    TRY(add_entries(&w, folder));
    if (list->count == before && list->folder_failed == failed_before) {
        complain("%s: the folder holds no image files%s", folder,
                 w.recursive ? "" : "; --recursive looks in its folders too");
        list->folder_failed = true;
    } else if (w.others) {
        complain("%s: passed over %zu %s", folder, w.others,
                 w.others == 1 ? "entry that is not an image file" : "entries that are not image files");
    }
    return EXIT_DONE;
}

exit_status list_inputs(const arguments *given, job_list *list) {
    walk w = {list, given->values[OPTION_RECURSIVE] != NULL, .inner_at = 0};
    char *results = output_folder(w.recursive ? given->values[OPTION_OUTPUT] : "");
    if (!results)
        return out_of_memory();
    /* A pattern without folders writes to the working one, unless {dir} leads elsewhere. */
    const bool here = w.recursive && !*results && !strstr(given->values[OPTION_OUTPUT], "{dir}");
    if (stat(here ? "." : results, &w.results) != 0)
        w.results = (struct stat){0};
    free(results);
    for (int i = 1; i < given->operand_count; i++) {
        const char *path = given->operands[i];
        if (!*path)
            return usage_error("an input's name is empty");
        TRY(is_folder(path) ? add_folder(w, path) : add_job(list, strdup(path), (size_t)(base_name(path) - path)));
    }
    return EXIT_DONE;
}
