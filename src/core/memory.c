#include "core/memory.h"

#include <stdio.h>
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

static int64_t folder_memory(const char *folder, bool unified) {
    const int64_t limit = pxf_read_number(folder, unified ? "memory.max" : "memory.limit_in_bytes", 0);
    return limit > 0 ? limit : INT64_MAX;
}

int64_t pxf_available_bytes(void) {
    static const char key[] = "MemAvailable:";
    int64_t available = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    FILE *file = fopen("/proc/meminfo", "re");
    for (char line[128]; file && fgets(line, sizeof line, file);)
        if (strncmp(line, key, strlen(key)) == 0)
            available = strtoll(line + strlen(key), NULL, 10) * 1024;
    if (file)
        (void)fclose(file);
    return pxf_min(available, pxf_cgroup_limit("", "memory", folder_memory) - pxf_resident_bytes());
}
