#include "backends/gpu/ragged/kernels.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "backends/gpu/kernel_store.h"
#include "kernel_texts.h"

typedef struct pxf_outlined_kernel {
    struct pxf_outlined_kernel *next;
    void *kernel; /* the device's own */
    size_t length;
    char outline[];
} outlined_kernel;

pxf_status pxf_ragged_source(const char *source, pxf_text *ragged, pxf_error *error) {
    static const char head[] = "KERNEL void pxf_kernel(KERNEL_PARAMETERS) {";
    const char *found = strstr(source, head);
    if (!found)
        return pxf_fail(error, PXF_ERROR_DEVICE, "a kernel has no ragged build, since it does not start with %s", head);
    pxf_text_append(ragged, "%.*s%sKERNEL void pxf_kernel(RAGGED_PARAMETERS) {\n    RAGGED_PROLOGUE;%s",
                    (int)(found - source), source, pxf_text_of_ragged_h, found + strlen(head));
    return ragged->failed ? pxf_fail_memory(error, "a kernel's source") : PXF_OK;
}

static pxf_status build(pxf_gpu *gpu, const pxf_recipe *outlined, int32_t launch, void **kernel, pxf_error *error) {
    pxf_gpu_traits traits = outlined->traits;
    traits.outlines = false;
    pxf_recipe written;
    pxf_status status = pxf_recipe_make(&written, &traits, outlined->schedule, error);
    for (int32_t i = launch; status == PXF_OK && i < written.launch_count; i++) {
        pxf_text source = {0};
        status = pxf_ragged_source(written.launches[i].text.chars, &source, error);
        pxf_text_free(&written.launches[i].text);
        written.launches[i].text = source;
    }
    if (status == PXF_OK)
        status = pxf_gpu_get_first_kernel(gpu, &written.launches[launch], written.launch_count - launch, kernel, error);
    pxf_recipe_free(&written);
    return status;
}

/* Threads that meet a new outline together each list it, with the same kernel. */
pxf_status pxf_ragged_kernel(pxf_ragged_kernels *kernels, pxf_gpu *gpu, const pxf_recipe *recipe, int32_t launch,
                             void **kernel, pxf_error *error) {
    const pxf_text *outline = &recipe->launches[launch].text;
    for (const outlined_kernel *known = kernels->newest; known; known = known->next) {
        if (known->length == outline->length && memcmp(known->outline, outline->chars, outline->length) == 0) {
            *kernel = known->kernel;
            return PXF_OK;
        }
    }
    PXF_TRY(build(gpu, recipe, launch, kernel, error));
    outlined_kernel *added = malloc(sizeof *added + outline->length);
    if (!added)
        return pxf_fail_memory(error, "a kernel");
    *added = (outlined_kernel){kernels->newest, *kernel, outline->length};
    memcpy(added->outline, outline->chars, outline->length);
    while (!atomic_compare_exchange_weak(&kernels->newest, &added->next, added))
        continue;
    return PXF_OK;
}

void pxf_ragged_kernels_free(pxf_ragged_kernels *kernels) {
    for (outlined_kernel *known = kernels->newest, *next = NULL; known; known = next) {
        next = known->next;
        free(known);
    }
    kernels->newest = NULL;
}
