/* From the command's operands to a list of input files. */
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "jobs.h"
#include "paths.h"

/* Takes over `input`, which is NULL if there was no memory for it. */
static exit_status add_job(job_list *list, char *input) {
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
    list->jobs[list->count++] = (job){.input = input};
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

static exit_status add_entry(job_list *list, const char *folder, const char *name) {
    char *path = join_path(folder, name);
    if (!path || is_image_file(path))
        return add_job(list, path);
    free(path);
    return EXIT_DONE;
}

static exit_status add_folder(job_list *list, const char *folder) {
    struct dirent **entries;
    const int count = scandir(folder, &entries, is_visible, alphasort);
    list->from_folder = true;
    if (count < 0) {
        complain("%s: cannot list the folder: %s", folder, strerror(errno));
        list->folder_failed = true;
        return EXIT_DONE;
    }
    const size_t before = list->count;
    exit_status status = EXIT_DONE;
    for (int i = 0; i < count; i++) {
        if (status == EXIT_DONE)
            status = add_entry(list, folder, entries[i]->d_name);
        free(entries[i]);
    }
    free((void *)entries);
    TRY(status);
    const size_t images = list->count - before, others = (size_t)count - images;
    if (!images) {
        complain("%s: the folder holds no image files", folder);
        list->folder_failed = true;
    } else if (others) {
        complain("%s: passed over %zu %s", folder, others,
                 others == 1 ? "entry that is not an image file" : "entries that are not image files");
    }
    return EXIT_DONE;
}

exit_status list_inputs(char *const *operands, int count, job_list *list) {
    for (int i = 0; i < count; i++) {
        if (!*operands[i])
            return usage_error("an input's name is empty");
        TRY(is_folder(operands[i]) ? add_folder(list, operands[i]) : add_job(list, strdup(operands[i])));
    }
    return EXIT_DONE;
}
