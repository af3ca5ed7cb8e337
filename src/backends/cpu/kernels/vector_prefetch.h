/* Spreading the prefetch of a pxf_upcoming evenly over a kernel's steps. */
#ifndef PXF_BACKENDS_CPU_KERNELS_VECTOR_PREFETCH_H
#define PXF_BACKENDS_CPU_KERNELS_VECTOR_PREFETCH_H

#include "backends/cpu/kernels/samples.h"
#include "core/memory.h"

typedef struct prefetcher {
    uintptr_t next;       /* not a pointer, since it may run past the rows */
    int64_t apart, share; /* bytes */
} prefetcher;

/* For a kernel that takes `step` of its `count` at a time. */
PXF_INLINE prefetcher start_prefetching(const pxf_upcoming *upcoming, int64_t count, int64_t step) {
    return (prefetcher){(uintptr_t)upcoming->first, upcoming->apart,
                        upcoming->bytes ? pxf_divide_up(upcoming->bytes, pxf_divide_up(count, step)) : 0};
}

PXF_INLINE void prefetch_share(prefetcher *ahead) {
    for (int64_t offset = 0; offset < ahead->share; offset += PXF_CACHE_LINE) {
        __builtin_prefetch((const void *)(ahead->next + offset), 0, 2);
        __builtin_prefetch((const void *)(ahead->next + ahead->apart + offset), 0, 2);
    }
    ahead->next += ahead->share;
}

#endif
