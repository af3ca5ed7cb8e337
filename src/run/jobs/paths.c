#include "run/jobs/paths.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

char *pxf_join_path(const char *folder, const char *name) {
    char *path;
    return asprintf(&path, "%s%s%s", folder, *base_name(folder) ? "/" : "", name) < 0 ? NULL : path;
}

char *pxf_canonical_path(const char *path) {
    char *resolved = realpath(*path ? path : ".", NULL);
    if (resolved || errno == ENOMEM)
        return resolved;
    const char *name = base_name(path);
    if (!*path || strcmp(path, "/") == 0)
        return strdup(path);
    /* The slash goes, unless it is the root. */
    char *parent = strndup(path, (size_t)(name - path) - (name > path + 1));
    char *folder = parent ? pxf_canonical_path(parent) : NULL;
    free(parent);
    if (!folder || !*name || strcmp(name, ".") == 0)
        return folder;
    if (strcmp(name, "..") == 0) {
        const size_t kept = (size_t)(base_name(folder) - folder);
        folder[kept - (kept > 1)] = '\0';
        return folder;
    }
    resolved = pxf_join_path(folder, name);
    free(folder);
    return resolved;
}

bool pxf_make_parent_folders(char *path, int *made) {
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

void pxf_remove_parent_folders(char *path, int count) {
    for (size_t i = strlen(path); count > 0 && i > 0; i--) {
        if (path[i] != '/')
            continue;
        path[i] = '\0';
        count -= rmdir(path) == 0;
        path[i] = '/';
    }
}
