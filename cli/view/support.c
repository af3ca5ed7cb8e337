#include "support.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

pxf_status copy_meaning(owned_meaning *owned, const pxf_meaning *meaning, const pxf_meaning *input, pxf_error *error) {
    owned_meaning fresh = {.of_samples = *meaning};
    if (meaning->palette) {
        const size_t bytes = (size_t)meaning->palette_size * 4 * sizeof *fresh.palette;
        fresh.palette = malloc(bytes);
        if (!fresh.palette)
            return fail_for_memory(error);
        fresh.of_samples.palette = memcpy(fresh.palette, meaning->palette, bytes);
    }
    if (input) {
        fresh.of_samples.axes = input->axes;
        fresh.of_samples.axis_count = input->axis_count;
        fresh.of_samples.page = input->page;
        fresh.of_samples.slice_pages = meaning->depth == input->depth ? input->slice_pages : NULL;
    }
    free(owned->palette);
    *owned = fresh;
    return PXF_OK;
}

void append_text(char *text, size_t size, const char *format, ...) {
    const size_t length = strlen(text);
    va_list values;
    va_start(values, format);
    vsnprintf(text + length, size - length, format, values);
    va_end(values);
}
