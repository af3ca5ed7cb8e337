#include "core/cgroup.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"

static FILE *open_in(const char *folder, const char *name) {
    char path[PATH_MAX];
    return snprintf(path, sizeof path, "%s/%s", folder, name) < (int)sizeof path ? fopen(path, "re") : NULL;
}

int64_t pxf_read_field(const char *folder, const char *name, const char *key, int64_t otherwise) {
    FILE *file = open_in(folder, name);
    if (!file)
        return otherwise;
    const size_t length = strlen(key);
    int64_t number = otherwise;
    for (char line[128]; fgets(line, sizeof line, file);)
        if (strncmp(line, key, length) == 0 && line[length] == ' ')
            number = strtoll(line + length, NULL, 10);
    (void)fclose(file);
    return number;
}

int64_t pxf_read_number(const char *folder, const char *name, int position) {
    char line[64];
    FILE *file = open_in(folder, name);
    if (!file)
        return 0;
    int64_t number = 0;
    char *rest = fgets(line, sizeof line, file);
    for (int i = 0; rest && i <= position; i++)
        number = strtoll(rest, &rest, 10);
    (void)fclose(file);
    return number;
}

/* Walking up to the mount point also covers containers, where the group itself is mounted there. */
static int64_t group_limit(const char *root, const char *controllers, const char *group, pxf_folder_limit *limit_of) {
    char folder[PATH_MAX];
    const int length = snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s%s", root, controllers, group);
    if (length < 0 || length >= (int)sizeof folder)
        return INT64_MAX;
    char *below_mount = folder + length - strlen(group);
    int64_t limit = INT64_MAX;
    for (char *end = folder + length; end; end = strrchr(below_mount, '/')) {
        *end = '\0';
        limit = pxf_min(limit, limit_of(folder, !*controllers));
    }
    return limit;
}

static bool lists(const char *controllers, const char *name) {
    const size_t length = strlen(name);
    for (const char *at = strstr(controllers, name); at; at = strstr(at + 1, name))
        if ((at == controllers || at[-1] == ',') && (at[length] == ',' || !at[length]))
            return true;
    return false;
}

int64_t pxf_cgroup_limit(const char *root, const char *controller, pxf_folder_limit *limit_of) {
    char line[PATH_MAX];
    (void)snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
    FILE *file = fopen(line, "re");
    if (!file)
        return INT64_MAX;
    int64_t limit = INT64_MAX;
    /* Each line is "number:controllers:group", and v2's has no controllers. */
    while (fgets(line, sizeof line, file)) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":");
        const char *group = strsep(&rest, "\n");
        if (group && (!*controllers || lists(controllers, controller)))
            limit = pxf_min(limit, group_limit(root, controllers, group, limit_of));
    }
    (void)fclose(file);
    return limit;
}
