#include "backends/gpu/kernel_store.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "backends/gpu/disk_cache.h"

typedef struct pxf_stored_kernel {
    struct pxf_stored_kernel *next;
    void *kernel;
    char source[];
} stored_kernel;

static pxf_status load_or_compile(pxf_gpu *gpu, const char *folder, const char *key, const char *source, void **kernel,
                                  pxf_error *error) {
    pxf_binary binary;
    if (pxf_cache_read(folder, key, &binary)) {
        const pxf_status status = gpu->driver->load(gpu, &binary, kernel, NULL);
        free(binary.bytes);
        if (status == PXF_OK)
            return PXF_OK;
    }
    PXF_TRY(gpu->driver->compile(gpu, source, kernel, error));
    if (gpu->driver->save(*kernel, &binary)) {
        pxf_cache_write(folder, key, &binary, PXF_CACHE_LIMIT_BYTES);
        free(binary.bytes);
    }
    return PXF_OK;
}

static pxf_status build(pxf_gpu *gpu, const char *source, void **kernel, pxf_error *error) {
    char folder[PATH_MAX];
    if (!pxf_cache_folder(folder, sizeof folder))
        return gpu->driver->compile(gpu, source, kernel, error);
    pxf_text key = {0};
    pxf_text_append(&key, "%s\n%s", gpu->compiler, source);
    const pxf_status status = key.failed ? pxf_fail_memory(error, "a kernel's source")
                                         : load_or_compile(gpu, folder, key.chars, source, kernel, error);
    pxf_text_free(&key);
    return status;
}

static pxf_status find_or_add(pxf_gpu *gpu, const char *source, void **kernel, pxf_error *error) {
    for (const stored_kernel *stored = gpu->kernels; stored; stored = stored->next) {
        if (strcmp(stored->source, source) == 0) {
            *kernel = stored->kernel;
            return PXF_OK;
        }
    }
    const size_t size = strlen(source) + 1;
    stored_kernel *added = malloc(sizeof *added + size);
    if (!added)
        return pxf_fail_memory(error, "a kernel");
    const pxf_status status = build(gpu, source, &added->kernel, error);
    if (status != PXF_OK) {
        free(added);
        return status;
    }
    memcpy(added->source, source, size);
    added->next = gpu->kernels;
    gpu->kernels = added;
    *kernel = added->kernel;
    return PXF_OK;
}

pxf_status pxf_gpu_get_kernel(pxf_gpu *gpu, const char *source, void **kernel, pxf_error *error) {
    /* Held while compiling, so that threads which start together compile a kernel once. */
    pthread_mutex_lock(&gpu->kernels_lock);
    const pxf_status status = find_or_add(gpu, source, kernel, error);
    pthread_mutex_unlock(&gpu->kernels_lock);
    return status;
}

void pxf_gpu_unload_kernels(pxf_gpu *gpu) {
    while (gpu->kernels) {
        stored_kernel *stored = gpu->kernels;
        gpu->kernels = stored->next;
        gpu->driver->unload(gpu, stored->kernel);
        free(stored);
    }
}
