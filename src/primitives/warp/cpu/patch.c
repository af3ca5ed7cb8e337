/* Loading the pixels that a tile of a warp takes, through the border rule and the load program. */
#include "primitives/remap/cpu/kernels.h"
#include "primitives/warp/cpu/warp_pass.h"

static char *address_of(const pxf_warp_task *at, int64_t x, int64_t y) {
    return at->source.data + y * at->source_pitch + x * at->source.pixel_step;
}

static void run_program(const pxf_warp_task *at, const pxf_pixel_run *from, char *to, int64_t count) {
    const pxf_loader *loader = &at->self->tiles.loader;
    const pxf_pixel_run loaded = pxf_packed_span(to, loader->shape.channels, loader->shape.type);
    pxf_routine_run(&loader->routine, at->tile->site.scratch, from, &loaded, count);
}

PXF_INLINE void pick_sized(char *to, int64_t to_step, const char *const from[], int64_t offset, int64_t count,
                           int64_t size) {
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * to_step, from[i] + offset, (size_t)size);
}

/* Pixel i comes from from[i], which is the task's fill for one beyond a constant border. */
static void load_scattered(const pxf_warp_task *at, const char *from[], int64_t count, char *to) {
    const int64_t pixel = at->self->tiles.loader.pixel_bytes;
    if (at->is_in_place) {
        PXF_WITH_PIXEL_SIZE(size, pixel, pick_sized(to, size, from, 0, count, size))
        return;
    }
    bool fills[PXF_PATCH_WIDTH];
    for (int64_t i = 0; i < count; i++) {
        fills[i] = from[i] == at->fill;
        from[i] = fills[i] ? at->source.data : from[i];
    }
    const pxf_pixel_run picked =
        pxf_packed_span(at->tile->scratch + at->self->offsets.picked, at->source.channels, at->source.type);
    const bool whole = at->source.channel_step == picked.channel_step;
    for (int32_t c = 0; c < (whole ? 1 : picked.channels); c++)
        PXF_WITH_PIXEL_SIZE(size, whole ? picked.pixel_step : picked.channel_step,
                            pick_sized(picked.data + c * picked.channel_step, picked.pixel_step, from,
                                       c * at->source.channel_step, count, size))
    run_program(at, &picked, to, count);
    for (int64_t i = 0; i < count; i++)
        if (fills[i])
            memcpy(to + i * pixel, at->fill, (size_t)pixel);
}

/* `count` pixels of a held row, from the held `columns`, which are all beyond the image's edge. */
static void load_margin(const pxf_warp_task *at, const int32_t *columns, int64_t count, int32_t y, char *to) {
    if (count == 0)
        return;
    if (at->self->tiles.loader.border == PXF_BORDER_CONSTANT) {
        memcpy(to, at->fill, (size_t)(count * at->self->tiles.loader.pixel_bytes));
        return;
    }
    const char *from[PXF_PATCH_WIDTH];
    for (int64_t i = 0; i < count; i++)
        from[i] = address_of(at, columns[i], y);
    load_scattered(at, from, count, to);
}

pxf_patch pxf_load_box(const pxf_warp_task *at, const pxf_warp_box *box) {
    const pxf_loader *loader = &at->self->tiles.loader;
    const int64_t width = box->length[0], height = box->length[1], pixel = loader->pixel_bytes;
    const int64_t x = (int64_t)box->first[0] - at->map->held_first[0];
    const int64_t y = (int64_t)box->first[1] - at->map->held_first[1];
    /* The box's columns that are held. */
    const int64_t first = pxf_min(pxf_max(-x, 0), width);
    const int64_t end = pxf_max(pxf_min(at->map->held_length[0] - x, width), first);
    if (at->is_in_place && end - first == width && y >= 0 && y + height <= at->map->held_length[1])
        return (pxf_patch){address_of(at, x, y), at->source_pitch, width, height};

    int32_t columns[PXF_PATCH_WIDTH];
    for (int32_t i = 0; i < width; i++)
        columns[i] = pxf_warp_held(at->map, 0, box->first[0] + i, loader->border);
    char *pixels = at->tile->scratch + at->self->offsets.loaded;
    for (int32_t j = 0; j < height; j++) {
        char *to = pixels + j * width * pixel;
        const int32_t row = pxf_warp_held(at->map, 1, box->first[1] + j, loader->border);
        if (row < 0) {
            load_margin(at, columns, width, 0, to);
            continue;
        }
        load_margin(at, columns, first, row, to);
        load_margin(at, columns + end, width - end, row, to + end * pixel);
        if (end == first)
            continue;
        pxf_pixel_run run = at->source;
        run.data = address_of(at, x + first, row);
        if (at->is_in_place)
            memcpy(to + first * pixel, run.data, (size_t)((end - first) * pixel));
        else
            run_program(at, &run, to + first * pixel, end - first);
    }
    return (pxf_patch){pixels, width * pixel, width, height};
}

pxf_patch pxf_load_taps(const pxf_warp_task *at, const int32_t *columns, const int32_t *rows, int32_t count) {
    const pxf_loader *loader = &at->self->tiles.loader;
    const int32_t taps = (int32_t)at->self->tiles.pass->warp.filter;
    const int64_t width = (int64_t)count * taps, pitch = width * loader->pixel_bytes;
    char *pixels = at->tile->scratch + at->self->offsets.loaded;
    for (int32_t j = 0; j < taps; j++) {
        const char *from[PXF_PATCH_WIDTH], **next = from;
        for (int32_t i = 0; i < count; i++) {
            const int32_t y = pxf_warp_held(at->map, 1, rows[i] + j, loader->border);
            for (int32_t k = 0; k < taps; k++) {
                const int32_t x = pxf_warp_held(at->map, 0, columns[i] + k, loader->border);
                *next++ = x < 0 || y < 0 ? at->fill : address_of(at, x, y);
            }
        }
        load_scattered(at, from, next - from, pixels + j * pitch);
    }
    return (pxf_patch){pixels, pitch, width, taps};
}
