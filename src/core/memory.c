#include "core/memory.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>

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
