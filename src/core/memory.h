/* Host memory for pixels. */
#ifndef PXF_CORE_MEMORY_H
#define PXF_CORE_MEMORY_H

#include <pixfuse/base.h>

/* Aligned to a cache line, not cleared, released with free(). `what` completes "out of memory for ...". */
pxf_status pxf_alloc_pixels(size_t bytes, const char *what, void **memory, pxf_error *error);

/* What the process holds now. */
int64_t pxf_resident_bytes(void);
/* The least that any of the process's cgroups (v1 or v2) and their ancestors has left, or INT64_MAX if none has a
 * limit. /proc and /sys are looked for under `root`, which is "" outside tests. */
int64_t pxf_cgroup_free_bytes(const char *root);

/* For values that are not negative. */
static inline int64_t pxf_divide_up(int64_t value, int64_t divisor) {
    return (value + divisor - 1) / divisor;
}

static inline int64_t pxf_round_up(int64_t value, int64_t multiple) {
    return pxf_divide_up(value, multiple) * multiple;
}

static inline int64_t pxf_min(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t pxf_max(int64_t a, int64_t b) {
    return a > b ? a : b;
}

/* More than any machine has, and little enough to add up. */
#define PXF_TOO_MANY_BYTES (INT64_C(1) << 58)

/* Lengthens a block of `*bytes` by `count` items, in whole cache lines, and returns where they start. A block that is
 * too large does not overflow, but fails to be allocated. */
static inline int64_t pxf_append_part(int64_t *bytes, int64_t count, int64_t item_bytes) {
    const int64_t start = *bytes;
    *bytes += pxf_round_up(pxf_min(count, PXF_TOO_MANY_BYTES / item_bytes) * item_bytes, 64);
    return start;
}

/* Makes `*array`, of `count` items, longer, and clears the new ones. False, with the array as it was, if memory ran
 * out. */
bool pxf_grow_array(void *array, size_t count, size_t new_count, size_t item_bytes);

#endif
