#include "run/jobs/paths.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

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
