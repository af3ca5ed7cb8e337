/* Taking paths apart. Results that are `char *` are the caller's to free, and NULL without memory. */
#ifndef PXF_RUN_JOBS_PATHS_H
#define PXF_RUN_JOBS_PATHS_H

#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>

static inline bool is_standard_stream(const char *path) {
    return strcmp(path, "-") == 0;
}

static inline bool is_folder(const char *path) {
    struct stat about;
    return !is_standard_stream(path) && stat(path, &about) == 0 && S_ISDIR(about.st_mode);
}

static inline bool is_file(const char *path) {
    struct stat about;
    return !is_standard_stream(path) && stat(path, &about) == 0 && S_ISREG(about.st_mode);
}

/* Standard input, or anything else that exists and may not bear reading twice. */
static inline bool is_pipe(const char *path) {
    struct stat about;
    return is_standard_stream(path) || (stat(path, &about) == 0 && !S_ISREG(about.st_mode));
}

/* What follows the last slash. */
static inline const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* The dot before the extension, or the end of the path if there is none. */
static inline const char *extension_dot(const char *path) {
    const char *name = base_name(path), *dot = strrchr(name, '.');
    return dot && dot != name ? dot : name + strlen(name);
}

char *pxf_join_path(const char *folder, const char *name);

/* One spelling for all paths to a file, which need not exist yet. */
char *pxf_canonical_path(const char *path);

#endif
