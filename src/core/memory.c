#include "core/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "core/cgroup.h"
#include "core/error.h"

enum {
    CACHE_LINE = 64,
    HUGE_PAGE = 2 << 20
};

/* Where the kernel overcommits, a request that can never be met would succeed and the process be killed later. */
static bool exceeds_machine(size_t bytes) {
    struct sysinfo machine;
    return sysinfo(&machine) == 0 && bytes / machine.mem_unit > machine.totalram + machine.totalswap;
}

pxf_status pxf_alloc_pixels(size_t bytes, const char *what, void **memory, pxf_error *error) {
    const bool large = bytes >= 2 * (size_t)HUGE_PAGE;
    if ((large && exceeds_machine(bytes)) ||
        posix_memalign(memory, large ? HUGE_PAGE : CACHE_LINE, bytes ? bytes : 1)) {
        *memory = NULL;
        return pxf_fail(error, PXF_ERROR_MEMORY, "out of memory for %s (%.1f MB)", what, (double)bytes / 1e6);
    }
    /* Touching a fresh image in 4 KB pages costs more than filtering it. This is only advice, so it may fail. */
    if (large)
        madvise(*memory, bytes, MADV_HUGEPAGE);
    return PXF_OK;
}

int64_t pxf_resident_bytes(void) {
    return pxf_read_number("/proc/self", "statm", 1) * sysconf(_SC_PAGESIZE);
}

/* `name` is a file that holds a number of bytes or "max". cgroup v1 writes no limit as a number just under 2^63. */
static int64_t read_limit(const char *folder, const char *name) {
    const int64_t limit = pxf_read_number(folder, name, 0);
    return limit > 0 && limit < INT64_MAX / 2 ? limit : INT64_MAX;
}

/* Past memory.high the group is throttled. Its use counts all its processes, and cached files, which give way. */
static int64_t folder_room(const char *folder, bool unified) {
    const int64_t limit = unified ? pxf_min(read_limit(folder, "memory.max"), read_limit(folder, "memory.high"))
                                  : read_limit(folder, "memory.limit_in_bytes");
    if (limit == INT64_MAX)
        return limit;
    const int64_t used = pxf_read_number(folder, unified ? "memory.current" : "memory.usage_in_bytes", 0);
    const int64_t cached = pxf_read_field(folder, "memory.stat", unified ? "active_file" : "total_active_file", 0) +
                           pxf_read_field(folder, "memory.stat", unified ? "inactive_file" : "total_inactive_file", 0);
    return pxf_max(limit - pxf_max(used - cached, 0), 0);
}

int64_t pxf_cgroup_free_bytes(const char *root) {
    return pxf_cgroup_limit(root, "memory", folder_room);
}

int64_t pxf_available_bytes(void) {
    const int64_t all_kilobytes = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 1024;
    return pxf_min(pxf_read_field("/proc", "meminfo", "MemAvailable:", all_kilobytes) * 1024,
                   pxf_cgroup_free_bytes(""));
}

bool pxf_grow_array(void *array, size_t count, size_t new_count, size_t item_bytes) {
    char *items;
    memcpy((void *)&items, array, sizeof items);
    items = realloc(items, new_count * item_bytes);
    if (!items)
        return false;
    memset(items + count * item_bytes, 0, (new_count - count) * item_bytes);
    memcpy(array, (const void *)&items, sizeof items);
    return true;
}
