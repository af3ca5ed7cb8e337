#include "core/processors.h"

#include <sched.h>
#include <unistd.h>

#include "core/cgroup.h"
#include "core/memory.h"

static int64_t folder_quota(const char *folder, bool unified) {
    const int64_t quota = pxf_read_number(folder, unified ? "cpu.max" : "cpu.cfs_quota_us", 0);
    if (quota <= 0)
        return INT32_MAX;
    const int64_t period =
        unified ? pxf_read_number(folder, "cpu.max", 1) : pxf_read_number(folder, "cpu.cfs_period_us", 0);
    return period > 0 ? (quota - 1) / period + 1 : INT32_MAX;
}

int32_t pxf_cgroup_processors(const char *root) {
    return (int32_t)pxf_min(pxf_cgroup_limit(root, "cpu", folder_quota), INT32_MAX);
}

int32_t pxf_usable_processors(void) {
    cpu_set_t allowed[8]; /* the call fails if the kernel knows of more processors than the set holds */
    const int64_t count = sched_getaffinity(0, sizeof allowed, allowed) == 0 ? CPU_COUNT_S(sizeof allowed, allowed)
                                                                             : sysconf(_SC_NPROCESSORS_ONLN);
    return (int32_t)pxf_max(1, pxf_min(count, pxf_cgroup_processors("")));
}
