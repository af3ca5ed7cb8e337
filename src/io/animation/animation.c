#include "io/animation/animation.h"

#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/image.h"
#include "core/interrupt.h"
#include "core/memory.h"
#include "io/reader.h"
#include "io/samples.h"

enum {
    MAX_FRAMES = 1 << 17
};

static bool is_empty(pxf_frame_area area) {
    return area.width <= 0 || area.height <= 0;
}

static bool contains(pxf_frame_area outer, pxf_frame_area inner) {
    return is_empty(inner) || (outer.left <= inner.left && outer.top <= inner.top &&
                               outer.left + outer.width >= inner.left + inner.width &&
                               outer.top + outer.height >= inner.top + inner.height);
}

static pxf_frame_area around(pxf_frame_area a, pxf_frame_area b) {
    if (is_empty(a) || is_empty(b))
        return is_empty(a) ? b : a;
    const int64_t left = pxf_min(a.left, b.left), top = pxf_min(a.top, b.top);
    return (pxf_frame_area){left, top, pxf_max(a.left + a.width, b.left + b.width) - left,
                            pxf_max(a.top + a.height, b.top + b.height) - top};
}

static pxf_frame_area shown_area(const pxf_animation *animation, const pxf_frame *frame) {
    pxf_frame_area area = frame->area;
    area.width = pxf_min(area.width, animation->width - area.left);
    area.height = pxf_min(area.height, animation->height - area.top);
    return is_empty(area) ? (pxf_frame_area){0} : area;
}

/* Works out what the frame's page depends on, and what the frame leaves for the next. */
static void follow(pxf_animation *animation, pxf_frame *frame) {
    const pxf_frame_area all = {0, 0, animation->width, animation->height}, area = shown_area(animation, frame);
    const int64_t number = animation->count;
    pxf_backdrop page = animation->backdrop;
    if (page.start == number) {
        page = animation->backdrop = (pxf_backdrop){number, all, frame->palette};
        frame->blends = false;
    }
    frame->blends &= frame->has_alpha;
    if (!frame->blends && contains(area, all))
        page = (pxf_backdrop){number, all, frame->palette};
    if (!frame->has_alpha && contains(area, page.holes))
        page.holes = (pxf_frame_area){0};
    else if (frame->has_alpha && !frame->blends)
        page.holes = around(page.holes, area);
    if (page.palette != frame->palette)
        page.palette = -1;
    frame->opaque = is_empty(page.holes);
    frame->mixes_palettes = page.palette < 0;

    if (frame->disposal == PXF_DISPOSE_RESTORE) {
        frame->start = animation->backdrop.start;
        animation->backdrop.start += frame->start == number;
        return;
    }
    frame->start = page.start;
    if (frame->disposal == PXF_DISPOSE_CLEAR) {
        page.holes = around(page.holes, area);
        page.start = contains(area, all) ? number + 1 : page.start;
    }
    animation->backdrop = page;
}

pxf_status pxf_animation_add(pxf_animation *animation, const pxf_frame *frame, pxf_error *error) {
    if (animation->count == MAX_FRAMES)
        return pxf_fail(error, PXF_ERROR_FILE, "it has more than %d frames", MAX_FRAMES);
    pxf_frame added = *frame;
    follow(animation, &added);
    pxf_bytes_append(&animation->frames, &added, sizeof added);
    PXF_TRY(pxf_bytes_check(&animation->frames, "the list of frames", error));
    animation->count++;
    animation->has_holes |= !added.opaque;
    animation->restores |= added.disposal == PXF_DISPOSE_RESTORE;
    return PXF_OK;
}

static pxf_status fail_indices(const char *cause, pxf_error *error) {
    return pxf_fail(error, PXF_ERROR_FILE, "this frame has no indices, because %s; leave out --raw for its colours",
                    cause);
}

pxf_status pxf_animation_open_page(pxf_animation *animation, pxf_reader *reader, pxf_shape shape,
                                   const pxf_palette *palette, double least_bytes, pxf_error *error) {
    reader->page_count = animation->count;
    animation->indexed = palette;
    animation->canvas_shape = pxf_with_alpha(shape, true);
    PXF_TRY(pxf_reader_admit(reader, animation->has_holes && !palette ? &animation->canvas_shape : &shape, least_bytes,
                             error));
    reader->found.whole = "its frames are drawn on a canvas";
    reader->found.decoder_bytes =
        pxf_shape_bytes(&animation->canvas_shape) * (animation->restores ? 2 : 1) + animation->frames.capacity;
    if (palette && pxf_animation_frame(animation, reader->page)->mixes_palettes)
        return fail_indices("it is drawn over frames with another palette", error);
    return palette ? pxf_palette_give(palette, reader, error) : PXF_OK;
}

static uint8_t *place_in(const pxf_animation *animation, void *picture, int64_t x, int64_t y) {
    return (uint8_t *)picture + (y * animation->width + x) * pxf_pixel_bytes(&animation->canvas_shape);
}

/* Clears the area of `to` if `from` is NULL. */
static void copy_area(const pxf_animation *animation, pxf_frame_area area, void *from, void *to) {
    const size_t bytes = (size_t)(area.width * pxf_pixel_bytes(&animation->canvas_shape));
    for (int64_t y = area.top; y < area.top + area.height; y++)
        if (from)
            memcpy(place_in(animation, to, area.left, y), place_in(animation, from, area.left, y), bytes);
        else
            memset(place_in(animation, to, area.left, y), 0, bytes);
}

/* Porter and Duff's "over", for straight alpha. */
static void blend(const void *over, void *under, int32_t alpha, pxf_type type) {
    const uint64_t max = type == PXF_U8 ? UINT8_MAX : UINT16_MAX, cover = pxf_get_sample(type, over, alpha);
    const uint64_t above = cover * max, below = (max - cover) * pxf_get_sample(type, under, alpha), sum = above + below;
    for (int32_t c = 0; c <= alpha; c++) {
        const uint64_t value =
            c == alpha
                ? (sum + max / 2) / max
                : (pxf_get_sample(type, over, c) * above + pxf_get_sample(type, under, c) * below + sum / 2) / sum;
        pxf_set_sample(type, under, c, (uint32_t)value);
    }
}

pxf_status pxf_animation_paint(const pxf_animation *animation, const pxf_frame *frame, int64_t y, const void *row,
                               pxf_error *error) {
    const pxf_frame_area area = shown_area(animation, frame);
    if (y >= area.height)
        return pxf_check_interrupt(error);
    const pxf_shape *shape = &animation->canvas_shape;
    const size_t size = (size_t)pxf_pixel_bytes(shape);
    const pxf_type type = shape->type;
    const uint8_t *over = row;
    uint8_t *under = place_in(animation, animation->canvas, area.left, area.top + y);
    if (!frame->blends)
        memcpy(under, over, (size_t)area.width * size);
    for (int64_t x = 0; frame->blends && x < area.width; x++, over += size, under += size) {
        const uint64_t cover = pxf_get_sample(type, over, shape->alpha);
        if (!cover)
            continue;
        if (cover == (type == PXF_U8 ? UINT8_MAX : UINT16_MAX) || !pxf_get_sample(type, under, shape->alpha))
            memcpy(under, over, size);
        else if (animation->indexed)
            return fail_indices("its colours are blended with an earlier frame's", error);
        else
            blend(over, under, shape->alpha, type);
    }
    return pxf_check_interrupt(error);
}

static pxf_status draw_page(pxf_animation *animation, pxf_reader *reader, pxf_frame_decoder decode, pxf_error *error) {
    const size_t bytes = pxf_shape_bytes(&animation->canvas_shape);
    if (!animation->canvas)
        PXF_TRY(pxf_alloc_pixels(bytes, "the canvas", &animation->canvas, error));
    if (!animation->saved && animation->restores)
        PXF_TRY(pxf_alloc_pixels(bytes, "the canvas", &animation->saved, error));
    const int64_t start = pxf_animation_frame(animation, reader->page)->start;
    const bool goes_on = animation->drawn > start && animation->drawn <= reader->page + 1;
    const int64_t first = goes_on ? animation->drawn : start;
    animation->drawn = 0;
    if (!goes_on)
        memset(animation->canvas, 0, bytes);
    for (int64_t number = first; number <= reader->page; number++) {
        const pxf_frame *frame = pxf_animation_frame(animation, number);
        if (number > start && frame[-1].disposal != PXF_DISPOSE_KEEP)
            copy_area(animation, shown_area(animation, frame - 1),
                      frame[-1].disposal == PXF_DISPOSE_RESTORE ? animation->saved : NULL, animation->canvas);
        if (frame->disposal == PXF_DISPOSE_RESTORE)
            copy_area(animation, shown_area(animation, frame), animation->canvas, animation->saved);
        pxf_error damage;
        if (decode(reader, frame, &damage) != PXF_OK)
            PXF_TRY(pxf_reader_tolerate(reader, &damage, error));
        PXF_TRY(pxf_check_interrupt(error));
    }
    animation->drawn = reader->page + 1;
    return PXF_OK;
}

/* The empty canvas takes the palette's first transparent index. */
static pxf_status take_indices(const pxf_meaning *meaning, const uint8_t *pixels, int64_t width, uint8_t *row,
                               pxf_error *error) {
    uint8_t alphas[PXF_PALETTE_COLOURS];
    memset(alphas, UINT8_MAX, sizeof alphas);
    for (int32_t i = 0; i < meaning->palette_size; i++)
        alphas[i] = (uint8_t)meaning->palette[(i + 1) * PXF_PALETTE_ENTRY - 1];
    const uint8_t *clear = memchr(alphas, 0, sizeof alphas);
    for (int64_t x = 0; x < width; x++, pixels += 2)
        if (alphas[pixels[0]] == pixels[1])
            row[x] = pixels[0];
        else if (!pixels[1] && clear)
            row[x] = (uint8_t)(clear - alphas);
        else
            return fail_indices("no index stands for its transparent pixels alone", error);
    return PXF_OK;
}

pxf_status pxf_animation_read_row(pxf_animation *animation, pxf_reader *reader, pxf_frame_decoder decode, int64_t y,
                                  void *row, pxf_error *error) {
    if (!y)
        PXF_TRY(draw_page(animation, reader, decode, error));
    const uint8_t *pixels = place_in(animation, animation->canvas, 0, y);
    if (animation->indexed)
        return take_indices(&reader->found.meaning, pixels, animation->width, row, error);
    const int64_t size = pxf_pixel_bytes(&reader->found.stored), step = pxf_pixel_bytes(&animation->canvas_shape);
    uint8_t *to = row;
    if (size == step)
        memcpy(to, pixels, (size_t)(animation->width * size));
    else if (size == 3) /* the usual size, which compilers copy without a call */
        for (int64_t x = 0; x < animation->width; x++)
            memcpy(to + 3 * x, pixels + 4 * x, 3);
    else
        for (int64_t x = 0; x < animation->width; x++)
            memcpy(to + size * x, pixels + step * x, (size_t)size);
    return PXF_OK;
}

void pxf_animation_free(pxf_animation *animation) {
    pxf_bytes_free(&animation->frames);
    free(animation->canvas);
    free(animation->saved);
}
