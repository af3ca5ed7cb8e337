#include "run/files/cache_state.h"

#include <limits.h>
#include <stdlib.h>

#include "backends/gpu/disk_cache.h"
#include "core/text.h"

/* NULL if the cache is off or memory has run out. */
static char *find_note(const pxf_schedule *schedule, char folder[PATH_MAX]) {
    if (!pxf_cache_folder(folder, PATH_MAX))
        return NULL;
    const pxf_shape *input = &schedule->buffers[PXF_INPUT_BUFFER].shape;
    pxf_text key = {0};
    pxf_text_append(&key, "pixfuse %s has compiled for %d of %s, alpha %d:", pxf_version(), input->channels,
                    pxf_type_name(input->type), input->has_alpha ? input->alpha : -1);
    for (int32_t i = 0; i < schedule->pass_count; i++) {
        pxf_text_append(&key, "\n");
        pxf_pass_describe(&schedule->passes[i], &key);
    }
    if (!key.failed)
        return key.chars;
    pxf_text_free(&key);
    return NULL;
}

bool pxf_kernels_are_cached(const pxf_schedule *schedule) {
    char folder[PATH_MAX], *key = find_note(schedule, folder);
    pxf_binary note = {0};
    const bool found = key && pxf_cache_read(folder, key, &note);
    free(note.bytes);
    free(key);
    return found;
}

void pxf_note_kernels_cached(const pxf_schedule *schedule) {
    char folder[PATH_MAX], mark = 1;
    char *key = pxf_kernels_are_cached(schedule) ? NULL : find_note(schedule, folder);
    if (key)
        pxf_cache_write(folder, key, &(pxf_binary){&mark, sizeof mark}, PXF_CACHE_LIMIT_BYTES);
    free(key);
}
