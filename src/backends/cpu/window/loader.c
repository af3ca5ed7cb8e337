#include "backends/cpu/window/loader.h"

#include <stdlib.h>

#include "core/error.h"
#include "core/memory.h"

static void list_margins(pxf_loader *loader, int64_t count) {
    for (int64_t i = count - 1; i >= 0; i--) {
        const int64_t x = i - loader->left + (i < loader->left ? 0 : loader->shape.width);
        pxf_margin *margin = &loader->margins[i];
        *margin = (pxf_margin){(int32_t)pxf_border_index(x, loader->shape.width, loader->border), -1, 1};
        if (i + 1 < count && abs(margin[1].column - margin->column) <= 1) {
            margin->step = margin[1].column - margin->column;
            margin->length += margin[1].step == margin->step ? margin[1].length : 1;
        }
    }
}

pxf_status pxf_loader_init(pxf_loader *loader, const pxf_pass_setting *setting, int64_t left, int64_t right,
                           pxf_error *error) {
    const pxf_point_program *program = &setting->pass->load;
    const pxf_window *window = &setting->pass->window;
    *loader = (pxf_loader){.is_copy = pxf_point_is_copy(program),
                           .shape = window->shape,
                           .border = window->border,
                           .pixel_bytes = pxf_pixel_bytes(&window->shape),
                           .margins = calloc((size_t)(left + right + 1), sizeof(pxf_margin)),
                           .left = left,
                           .fill = window->fill};
    if (!loader->margins)
        return pxf_fail_memory(error, "a filter's border");
    list_margins(loader, left + right);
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

static void repeat_first(const pxf_loader *loader, char *pixels, int64_t count) {
    for (int64_t done = 1; done < count; done *= 2)
        memcpy(pixels + done * loader->pixel_bytes, pixels,
               (size_t)(pxf_min(done, count - done) * loader->pixel_bytes));
}

static void fill(const pxf_loader *loader, char *pixels, int64_t count) {
    for (int32_t c = 0; c < loader->shape.channels; c++)
        pxf_put_real(loader->shape.type, pixels, c, loader->fill[c]);
    repeat_first(loader, pixels, count);
}

static void run_program(const pxf_loader *loader, const interior *row, int64_t x, int64_t count, char *pixels) {
    const pxf_pixel_run source = pxf_image_pixel_run(row->site->image, row->site->n, row->y, x);
    const pxf_pixel_run target = pxf_packed_span(pixels, loader->shape.channels, loader->shape.type);
    pxf_routine_run(&loader->routine, row->site->scratch, &source, &target, count);
}

/* `from` is the first pixel to be copied, and so the last in memory. */
static void reverse_bytes(char *to, const char *from, int64_t count) {
    int64_t done = 0;
    for (uint64_t word; done + 8 <= count; done += 8) {
        memcpy(&word, from - done - 7, sizeof word);
        word = __builtin_bswap64(word);
        memcpy(to + done, &word, sizeof word);
    }
    for (; done < count; done++)
        to[done] = from[-done];
}

/* The common sizes are spelled out, so that they become moves and not calls. */
static void reverse_pixels(char *restrict to, const char *restrict from, int64_t bytes, int64_t count) {
    if (bytes == 1)
        reverse_bytes(to, from, count);
    else if (bytes == 2)
        pxf_copy_spaced(to, 2, from, -2, 2, count);
    else if (bytes == 3)
        pxf_copy_spaced(to, 3, from, -3, 3, count);
    else if (bytes == 4)
        pxf_copy_spaced(to, 4, from, -4, 4, count);
    else if (bytes == 6)
        pxf_copy_spaced(to, 6, from, -6, 6, count);
    else
        pxf_copy_spaced(to, bytes, from, -bytes, bytes, count);
}

/* Loads the start of a run, up to `most` pixels, and says how many. Most of a margin mirrors pixels of the interior.
 * Those from elsewhere, as under `wrap`, go through the program. */
static int64_t load_run(const pxf_loader *loader, const interior *row, pxf_margin run, int64_t most, char *pixels) {
    const int64_t bytes = loader->pixel_bytes;
    int64_t count = pxf_min(run.length, most);
    if (run.column < row->first || run.column >= row->end) {
        count = run.step > 0 ? count : 1;
        run_program(loader, row, run.column, count, pixels);
        return count;
    }
    const char *from = row->pixels + (run.column - row->first) * bytes;
    if (run.step < 0) {
        count = pxf_min(count, run.column - row->first + 1);
        reverse_pixels(pixels, from, bytes, count);
    } else if (run.step > 0) {
        count = pxf_min(count, row->end - run.column);
        memcpy(pixels, from, (size_t)(count * bytes));
    } else {
        memcpy(pixels, from, (size_t)bytes);
        repeat_first(loader, pixels, count);
    }
    return count;
}

static void load_margin(const pxf_loader *loader, const interior *row, const pxf_margin margins[], int64_t count,
                        char *pixels) {
    if (count > 0 && loader->border == PXF_BORDER_CONSTANT)
        fill(loader, pixels, count);
    else
        for (int64_t i = 0; i < count;)
            i += load_run(loader, row, margins[i], count - i, pixels + i * loader->pixel_bytes);
}

const char *pxf_load(const pxf_loader *loader, const pxf_load_site *site, int64_t y, int64_t x, int64_t count) {
    interior row = {site, pxf_border_index(y, loader->shape.height, loader->border), pxf_max(x, 0),
                    pxf_min(x + count, loader->shape.width), NULL};
    if (row.y < 0) {
        fill(loader, site->buffer, count);
        return site->buffer;
    }
    const int64_t before = row.first - x, inside = row.end - row.first;
    const pxf_pixel_run source = pxf_image_pixel_run(site->image, site->n, row.y, row.first);
    const bool is_as_stored = loader->is_copy && pxf_pixel_run_is_packed(&source);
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
