#include "run/files/cache_state.h"

#include <limits.h>
#include <stdlib.h>

#include "backends/gpu/disk_cache.h"
#include "core/text.h"

static pxf_text key_of_schedule(const pxf_schedule *schedule) {
    const pxf_shape *input = &schedule->buffers[PXF_INPUT_BUFFER].shape;
    pxf_text key = {0};
    pxf_text_append(&key, "pixfuse %s has compiled for %d of %s, alpha %d:", pxf_version(), input->channels,
                    pxf_type_name(input->type), input->has_alpha ? input->alpha : -1);
    for (int32_t i = 0; i < schedule->pass_count; i++) {
        pxf_text_append(&key, "\n");
        pxf_pass_describe(&schedule->passes[i], &key);
    }
    return key;
}

static pxf_text key_of_codec(const char *name) {
    pxf_text key = {0};
    pxf_text_append(&key, "pixfuse %s has compiled %s", pxf_version(), name);
    return key;
}

/* Whether the note was there. If it was not, it is written where `adds`. Frees the key. */
static bool look_up(pxf_text key, bool adds) {
    char folder[PATH_MAX], mark = 1;
    pxf_binary note = {0};
    const bool usable = !key.failed && pxf_cache_folder(folder, PATH_MAX);
    const bool found = usable && pxf_cache_read(folder, key.chars, &note);
    if (usable && !found && adds)
        pxf_cache_write(folder, key.chars, &(pxf_binary){&mark, sizeof mark}, PXF_CACHE_LIMIT_BYTES);
    free(note.bytes);
    pxf_text_free(&key);
    return found;
}

bool pxf_kernels_are_cached(const pxf_schedule *schedule) {
    return look_up(key_of_schedule(schedule), false);
}

void pxf_note_kernels_cached(const pxf_schedule *schedule) {
    look_up(key_of_schedule(schedule), true);
}

bool pxf_codec_is_cached(const char *name) {
    return look_up(key_of_codec(name), false);
}

void pxf_note_codec_cached(const char *name) {
    look_up(key_of_codec(name), true);
}
