/* Compiled kernels on disk. The cache is optional and disposable: whatever goes wrong with it is a miss. */
#ifndef PXF_BACKENDS_GPU_DISK_CACHE_H
#define PXF_BACKENDS_GPU_DISK_CACHE_H

#include "backends/gpu/gpu.h"

enum {
    PXF_CACHE_LIMIT_BYTES = 256 << 20
};

/* The folder that the environment asks for, or false if the cache is off. */
bool pxf_cache_folder(char *folder, size_t size);

/* An entry is found only under the very key that it was stored with. */
bool pxf_cache_read(const char *folder, const char *key, pxf_binary *binary);
/* Afterwards removes the entries that were used longest ago, down to `limit` bytes. */
void pxf_cache_write(const char *folder, const char *key, const pxf_binary *binary, int64_t limit);

#endif
