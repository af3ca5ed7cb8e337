#include "core/processors.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/memory.h"

/* The number at `position`, from 0, on a file's first line. 0 if the file is missing or says "max". */
static int64_t read_number(const char *folder, const char *name, int position) {
    char path[PATH_MAX], line[64];
    if (snprintf(path, sizeof path, "%s/%s", folder, name) >= (int)sizeof path)
        return 0;
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    int64_t number = 0;
    char *rest = fgets(line, sizeof line, file);
    for (int i = 0; rest && i <= position; i++)
        number = strtoll(rest, &rest, 10);
    (void)fclose(file);
    return number;
}

static int64_t folder_quota(const char *folder, bool unified) {
    const int64_t quota = read_number(folder, unified ? "cpu.max" : "cpu.cfs_quota_us", 0);
    if (quota <= 0)
        return INT32_MAX;
    const int64_t period = unified ? read_number(folder, "cpu.max", 1) : read_number(folder, "cpu.cfs_period_us", 0);
    return period > 0 ? (quota - 1) / period + 1 : INT32_MAX;
}

/* Walking up to the mount point also covers containers, where the group itself is mounted there. */
static int64_t group_quota(const char *root, const char *controllers, const char *group) {
    char folder[PATH_MAX];
    const int length = snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s%s", root, controllers, group);
    if (length < 0 || length >= (int)sizeof folder)
        return INT32_MAX;
    char *below_mount = folder + length - strlen(group);
    int64_t quota = INT32_MAX;
    for (char *end = folder + length; end; end = strrchr(below_mount, '/')) {
        *end = '\0';
        quota = pxf_min(quota, folder_quota(folder, !*controllers));
    }
    return quota;
}

static bool lists_cpu(const char *controllers) {
    for (const char *at = strstr(controllers, "cpu"); at; at = strstr(at + 1, "cpu"))
        if ((at == controllers || at[-1] == ',') && (at[3] == ',' || !at[3]))
            return true;
    return false;
}

int32_t pxf_cgroup_processors(const char *root) {
    char line[PATH_MAX];
    (void)snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
    FILE *file = fopen(line, "re");
    if (!file)
        return INT32_MAX;
    int64_t quota = INT32_MAX;
    /* Each line is "number:controllers:group", and v2's has no controllers. */
    while (fgets(line, sizeof line, file)) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":");
        const char *group = strsep(&rest, "\n");
        if (group && (!*controllers || lists_cpu(controllers)))
            quota = pxf_min(quota, group_quota(root, controllers, group));
    }
    (void)fclose(file);
    return (int32_t)quota;
}

int32_t pxf_usable_processors(void) {
    cpu_set_t allowed[8]; /* the call fails if the kernel knows of more processors than the set holds */
    const int64_t count = sched_getaffinity(0, sizeof allowed, allowed) == 0 ? CPU_COUNT_S(sizeof allowed, allowed)
                                                                             : sysconf(_SC_NPROCESSORS_ONLN);
    return (int32_t)pxf_max(1, pxf_min(count, pxf_cgroup_processors("")));
}
