#include "cpu/loader.h"

#include <stdlib.h>

#include "core/error.h"
#include "core/memory.h"

pxf_status pxf_loader_init(pxf_loader *loader, const pxf_pass_setting *setting, int64_t left, int64_t right,
                           pxf_error *error) {
    const pxf_program *program = &setting->pass->load;
    const pxf_window *window = &setting->pass->window;
    *loader = (pxf_loader){.is_copy = pxf_program_is_copy(program),
                           .shape = window->shape,
                           .border = window->border,
                           .pixel_bytes = pxf_pixel_bytes(&window->shape),
                           .margins = calloc((size_t)(left + right + 1), sizeof(int32_t)),
                           .left = left,
                           .fill = window->fill};
    if (!loader->margins)
        return pxf_fail_memory(error, "a filter's border");
    for (int64_t i = 0; i < left + right; i++) {
        const int64_t x = i < left ? i - left : loader->shape.width + i - left;
        loader->margins[i] = (int32_t)pxf_border_index(x, loader->shape.width, loader->border);
    }
    return pxf_routine_compile(&loader->routine, program, &setting->buffers[program->sources[0]].shape,
                               setting->kernels, error);
}

void pxf_loader_free(pxf_loader *loader) {
    pxf_routine_free(&loader->routine);
    free(loader->margins);
}

/* The part of a piece that is inside the image. */
typedef struct interior {
    const pxf_load_site *site;
    int64_t y, first, end;
    char *pixels;
} interior;

static void fill(const pxf_loader *loader, char *pixels, int64_t count) {
    for (int32_t c = 0; c < loader->shape.channels; c++)
        pxf_put_real(loader->shape.type, pixels, c, loader->fill[c]);
    for (int64_t done = 1; done < count; done *= 2)
        memcpy(pixels + done * loader->pixel_bytes, pixels,
               (size_t)(pxf_min(done, count - done) * loader->pixel_bytes));
}

static void run_program(const pxf_loader *loader, const interior *row, int64_t x, int64_t count, char *pixels) {
    const pxf_span source = pxf_image_span(row->site->image, row->site->n, row->y, x);
    const pxf_span target = pxf_packed_span(pixels, loader->shape.channels, loader->shape.type);
    pxf_routine_run(&loader->routine, row->site->scratch, &source, &target, count);
}

/* The common sizes are spelled out, so that they become moves and not calls. */
static inline void copy_pixel(char *to, const char *from, int64_t bytes) {
    if (bytes == 1)
        *to = *from;
    else if (bytes == 2)
        memcpy(to, from, 2);
    else if (bytes == 3)
        memcpy(to, from, 3);
    else if (bytes == 4)
        memcpy(to, from, 4);
    else
        memcpy(to, from, (size_t)bytes);
}

/* Most of a margin repeats pixels of the interior. Those from elsewhere, as under `wrap`, are loaded in runs. */
static void load_margin(const pxf_loader *loader, const interior *row, const int32_t columns[], int64_t count,
                        char *pixels) {
    const int64_t bytes = loader->pixel_bytes;
    if (count > 0 && loader->border == PXF_BORDER_CONSTANT) {
        fill(loader, pixels, count);
        return;
    }
    for (int64_t i = 0, run = 0; i < count; i += run) {
        run = 1;
        if (columns[i] >= row->first && columns[i] < row->end) {
            copy_pixel(pixels + i * bytes, row->pixels + (columns[i] - row->first) * bytes, bytes);
            continue;
        }
        while (i + run < count && columns[i + run] == columns[i] + run)
            run++;
        run_program(loader, row, columns[i], run, pixels + i * bytes);
    }
}

const char *pxf_load(const pxf_loader *loader, const pxf_load_site *site, int64_t y, int64_t x, int64_t count) {
    interior row = {site, pxf_border_index(y, loader->shape.height, loader->border), pxf_max(x, 0),
                    pxf_min(x + count, loader->shape.width), NULL};
    if (row.y < 0) {
        fill(loader, site->buffer, count);
        return site->buffer;
    }
    const int64_t before = row.first - x, inside = row.end - row.first;
    const pxf_span source = pxf_image_span(site->image, site->n, row.y, row.first);
    const bool is_as_stored = loader->is_copy && pxf_span_is_packed(&source);
    if (is_as_stored && inside == count)
        return source.data;
    row.pixels = site->buffer + before * loader->pixel_bytes;
    if (is_as_stored)
        memcpy(row.pixels, source.data, (size_t)(inside * loader->pixel_bytes));
    else
        run_program(loader, &row, row.first, inside, row.pixels);
    load_margin(loader, &row, loader->margins + loader->left - before, before, site->buffer);
    load_margin(loader, &row, loader->margins + loader->left, count - before - inside,
                row.pixels + inside * loader->pixel_bytes);
    return site->buffer;
}
