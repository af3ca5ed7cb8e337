#include "backends/gpu/kernel_store.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "backends/gpu/disk_cache.h"
#include "core/memory.h"
#include "core/pool.h"

enum {
    COMPILER_BYTES = 256 << 20
};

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

static stored_kernel *find(stored_kernel *list, const char *source) {
    while (list && strcmp(list->source, source) != 0)
        list = list->next;
    return list;
}

/* Kernels that are built together, each by one task. */
typedef struct batch {
    pxf_gpu *gpu;
    stored_kernel *list; /* a `kernel` is NULL until it is built */
    int32_t count;
    atomic_bool has_failed;
    pxf_error failure; /* the first */
} batch;

static pxf_status list_missing(batch *b, const pxf_launch *launches, int32_t count, pxf_error *error) {
    for (int32_t i = 0; i < count; i++) {
        const char *source = launches[i].text.chars;
        if (find(b->gpu->kernels, source) || find(b->list, source))
            continue;
        const size_t size = strlen(source) + 1;
        stored_kernel *added = malloc(sizeof *added + size);
        if (!added)
            return pxf_fail_memory(error, "a kernel");
        *added = (stored_kernel){.next = b->list};
        memcpy(added->source, source, size);
        b->list = added;
        b->count++;
    }
    return PXF_OK;
}

static void build_task(void *context, int64_t task, int32_t slot) {
    (void)slot;
    batch *b = context;
    stored_kernel *own = b->list;
    while (task-- > 0)
        own = own->next;
    pxf_error failure;
    if (!b->has_failed && build(b->gpu, own->source, &own->kernel, &failure) != PXF_OK &&
        !atomic_exchange(&b->has_failed, true))
        b->failure = failure;
}

bool pxf_has_room_to_compile(int32_t compilers) {
    const size_t bytes = (size_t)compilers * COMPILER_BYTES;
    void *room = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return room != MAP_FAILED && munmap(room, bytes) == 0;
}

/* OpenCL's drivers for the CPU compile one kernel at a time. A new thread reserves a stack and a heap of its own, so
 * each counts as two compilers. */
static int32_t compilers_for(const batch *b) {
    if (b->count < 2 || !b->gpu->device.record.info.is_gpu)
        return 1;
    int64_t threads = pxf_min(b->count, pxf_min(pxf_gpu_host_threads(b->gpu), PXF_MOST_COMPILERS));
    threads = pxf_min(threads, pxf_available_bytes() / 2 / COMPILER_BYTES);
    while (threads > 1 && !pxf_has_room_to_compile(2 * (int32_t)threads))
        threads--;
    return (int32_t)pxf_max(threads, 1);
}

static pxf_status build_all(batch *b, pxf_error *error) {
    pxf_pool *pool;
    PXF_TRY(pxf_pool_create(compilers_for(b), &pool, error));
    pxf_pool_run(pool, b->count, build_task, b);
    pxf_pool_destroy(pool);
    return b->has_failed ? pxf_error_copy(error, &b->failure) : PXF_OK;
}

/* Those that were built are kept even if another fails. */
static pxf_status add_missing(pxf_gpu *gpu, const pxf_launch *launches, int32_t count, pxf_error *error) {
    batch b = {.gpu = gpu};
    pxf_status status = list_missing(&b, launches, count, error);
    if (status == PXF_OK)
        status = build_all(&b, error);
    while (b.list) {
        stored_kernel *added = b.list;
        b.list = added->next;
        added->next = gpu->kernels;
        if (added->kernel)
            gpu->kernels = added;
        else
            free(added);
    }
    return status;
}

pxf_status pxf_gpu_get_first_kernel(pxf_gpu *gpu, const pxf_launch *launches, int32_t count, void **kernel,
                                    pxf_error *error) {
    /* Held while compiling, so that threads which start together compile a kernel once. */
    pthread_mutex_lock(&gpu->kernels_lock);
    const stored_kernel *stored = find(gpu->kernels, launches->text.chars);
    const pxf_status status = stored ? PXF_OK : add_missing(gpu, launches, count, error);
    if (!stored && status == PXF_OK)
        stored = find(gpu->kernels, launches->text.chars);
    if (stored)
        *kernel = stored->kernel;
    pthread_mutex_unlock(&gpu->kernels_lock);
    return status;
}

pxf_status pxf_gpu_get_kernel(pxf_gpu *gpu, const char *source, void **kernel, pxf_error *error) {
    return pxf_gpu_get_first_kernel(gpu, &(pxf_launch){.text.chars = (char *)source}, 1, kernel, error);
}

void pxf_gpu_unload_kernels(pxf_gpu *gpu) {
    while (gpu->kernels) {
        stored_kernel *stored = gpu->kernels;
        gpu->kernels = stored->next;
        gpu->driver->unload(gpu, stored->kernel);
        free(stored);
    }
}
