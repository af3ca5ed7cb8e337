#include "paths.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool is_standard_stream(const char *path) {
    return strcmp(path, "-") == 0;
}

bool is_folder(const char *path) {
    struct stat about;
    return !is_standard_stream(path) && stat(path, &about) == 0 && S_ISDIR(about.st_mode);
}

bool is_file(const char *path) {
    struct stat about;
    return !is_standard_stream(path) && stat(path, &about) == 0 && S_ISREG(about.st_mode);
}

bool is_pipe(const char *path) {
    struct stat about;
    return is_standard_stream(path) || (stat(path, &about) == 0 && !S_ISREG(about.st_mode));
}

const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *extension_dot(const char *path) {
    const char *name = base_name(path), *dot = strrchr(name, '.');
    return dot && dot != name ? dot : name + strlen(name);
}

char *join_path(const char *folder, const char *name) {
    char *path;
    return asprintf(&path, "%s%s%s", folder, *base_name(folder) ? "/" : "", name) < 0 ? NULL : path;
}

char *canonical_path(const char *path) {
    char *resolved = realpath(*path ? path : ".", NULL);
    if (resolved || errno == ENOMEM)
        return resolved;
    const char *name = base_name(path);
    if (!*path || strcmp(path, "/") == 0)
        return strdup(path);
    /* The slash goes, unless it is the root. */
    char *parent = strndup(path, (size_t)(name - path) - (name > path + 1));
    char *folder = parent ? canonical_path(parent) : NULL;
    free(parent);
    if (!folder || !*name || strcmp(name, ".") == 0)
        return folder;
    if (strcmp(name, "..") == 0) {
        const size_t kept = (size_t)(base_name(folder) - folder);
        folder[kept - (kept > 1)] = '\0';
        return folder;
    }
    resolved = join_path(folder, name);
    free(folder);
    return resolved;
}

bool make_parent_folders(char *path, int *made) {
    *made = 0;
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        const bool fresh = mkdir(path, 0777) == 0;
        const int cause = errno == EEXIST ? ENOTDIR : errno;
        const bool there = fresh || is_folder(path);
        *slash = '/';
        *made += fresh;
        errno = cause;
        if (!there)
            return false;
    }
    return true;
}

void remove_parent_folders(char *path, int count) {
    for (size_t i = strlen(path); count > 0 && i > 0; i--) {
        if (path[i] != '/')
            continue;
        path[i] = '\0';
        count -= rmdir(path) == 0;
        path[i] = '/';
    }
}
