/* A remap pass. It moves the source's own pixels first, and then runs both programs on those that the result has. */
#include "backends/cpu/window/window_pass.h"
#include "core/error.h"
#include "core/memory.h"
#include "primitives/remap/cpu/kernels.h"

enum {
    STRIP_BYTES = 32 << 10,
    /* A transposition goes in blocks that take this many bytes of each source row, and give this many to each row. */
    BLOCK_SOURCE_BYTES = 256,
    BLOCK_ROW_BYTES = 1024,
    /* How many rows ahead it prefetches the target. */
    TARGET_LEAD = 3,
    SHORT_ROW_BYTES = 4096
};

typedef struct remap_pass {
    pxf_window_pass tiles;
    int64_t source_bytes; /* of a pixel */
    int64_t block_rows, moved_pitch;
    struct {
        int64_t places, moved, fill;
    } offsets;
} remap_pass;

static pxf_status prepare(pxf_cpu_pass *base, const pxf_pass_setting *setting, pxf_error *error) {
    remap_pass *self = (remap_pass *)base;
    pxf_window_pass *tiles = &self->tiles;
    const pxf_pass *pass = setting->pass;
    const bool transposes = pass->remap.transposes;
    self->source_bytes = pxf_pixel_bytes(&setting->buffers[pass->load.sources[0]].shape);
    self->block_rows = transposes ? pxf_round_up(pxf_divide_up(BLOCK_SOURCE_BYTES, self->source_bytes), 16) : 1;
    const pxf_tiling tiling = {.widest = (transposes ? BLOCK_ROW_BYTES : STRIP_BYTES) / self->source_bytes,
                               .lowest = pxf_max(4 * self->block_rows, 32),
                               .work_of_pixel = (double)self->source_bytes * (transposes ? 2 : 1)};
    PXF_TRY(pxf_window_pass_init(tiles, setting, &tiling, error));
    self->moved_pitch = pxf_spread_pitch(tiles->strip_width * self->source_bytes);
    self->offsets.places = pxf_reserve_scratch(tiles, tiles->strip_width * (int64_t)sizeof(int64_t));
    self->offsets.moved = pxf_reserve_scratch(tiles, self->block_rows * self->moved_pitch);
    self->offsets.fill = pxf_reserve_scratch(tiles, tiles->result_bytes);
    return PXF_OK;
}

typedef struct remap_task {
    const remap_pass *self;
    const pxf_remap *remap;
    pxf_tile tile;
    pxf_pixel_run source;   /* from its first pixel */
    int64_t step_x, step_y; /* the source's bytes for a step along each axis of the remap */
    int64_t *places;        /* for each column of the tile, its bytes from the start of a source line */
    /* The columns that take neighbouring pixels. Under a constant border, the rest are the fill. */
    int64_t run_start, run_end;
    bool fills, is_direct, streams;
    const char *fill; /* a row of it */
} remap_task;

static void place_columns(remap_task *at) {
    const pxf_remap_axis *axis = &at->remap->x;
    at->run_start = at->run_end = 0;
    for (int64_t i = 0; i < at->tile.width; i++) {
        const int64_t x = at->tile.x + i, position = axis->start + axis->step * x;
        at->places[i] = pxf_max(pxf_remap_source(axis, x, at->remap->window.border), 0) * at->step_x;
        if (axis->divisor != 1 || position < 0 || position >= axis->length)
            continue;
        if (at->run_end == 0)
            at->run_start = i;
        at->run_end = i + 1;
    }
}

PXF_INLINE void pick_sized(char *to, int64_t to_step, const char *from, const int64_t *places, int64_t count,
                           int64_t size) {
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * to_step, from + places[i], (size_t)size);
}

/* Columns `first` to `end`, in any layout. */
static void pick(const remap_task *at, const char *line, int64_t first, int64_t end, char *row) {
    const int64_t pixel = at->self->source_bytes, sample = pxf_sample_bytes(at->source.type);
    const bool whole = at->source.channels == 1 || at->source.channel_step == sample;
    for (int32_t c = 0; c < (whole ? 1 : at->source.channels); c++) {
        const char *from = line + c * at->source.channel_step;
        PXF_WITH_PIXEL_SIZE(
            size, whole ? pixel : sample,
            pick_sized(row + first * pixel + c * sample, pixel, from, at->places + first, end - first, size))
    }
}

/* Of packed pixels. Floats get canonical NaNs. */
static void copy_pixels(const remap_task *at, char *to, const char *from, int64_t count) {
    const pxf_operands operands = {.values = {from}, .masks = {-1}, .streams = at->streams};
    at->self->tiles.kernels->copy[at->source.type](to, &operands, count * at->source.channels);
}

/* The same for a row that may be the target's. */
static void pick_finally(const remap_task *at, const char *line, int64_t first, int64_t end, char *row) {
    if (first == end)
        return;
    const bool has_nans = at->is_direct && at->source.type == PXF_F32;
    char *picked = has_nans ? at->tile.scratch + at->self->offsets.moved : row;
    pick(at, line, first, end, picked);
    if (has_nans)
        copy_pixels(at, row + first * at->self->source_bytes, picked + first * at->self->source_bytes, end - first);
}

/* Gives the row's source pixels, in `row` or where they lie. */
static pxf_pixel_run move_row(const remap_task *at, int64_t source_line, char *row) {
    const char *line = at->source.data + source_line * at->step_y;
    const int64_t pixel = at->self->source_bytes, count = at->run_end - at->run_start, width = at->tile.width;
    const bool forwards = at->remap->x.step > 0, along_rows = !at->remap->transposes;
    pxf_pixel_run moved = at->source;
    moved.data = (char *)line + at->places[0];
    if (along_rows && forwards && count == width && !at->is_direct)
        return moved;
    if (along_rows && count > 0 && pxf_pixel_run_is_packed(&at->source)) {
        pick_finally(at, line, 0, at->run_start, row);
        if (forwards)
            copy_pixels(at, row + at->run_start * pixel, line + at->places[at->run_start], count);
        else
            pxf_remap_kernels_of(at->self->tiles.kernels)
                ->reverse(row + at->run_start * pixel, line + at->places[at->run_end - 1], pixel,
                          at->source.type == PXF_F32, count);
        pick_finally(at, line, at->run_end, width, row);
    } else {
        pick_finally(at, line, 0, width, row);
    }
    return pxf_packed_span(row, at->source.channels, at->source.type);
}

/* From the source's pixels to the target. */
static void finish_row(const remap_task *at, int64_t y, pxf_pixel_run moved) {
    const pxf_tile *tile = &at->tile;
    const pxf_loader *loader = &at->self->tiles.loader;
    const bool has_fill = at->fills && at->run_end - at->run_start < tile->width;
    if (!loader->is_copy || !pxf_pixel_run_is_packed(&moved)) {
        const pxf_pixel_run loaded =
            pxf_packed_span(pxf_tile_results(tile, y, tile->site.buffer), loader->shape.channels, loader->shape.type);
        pxf_routine_run(&loader->routine, tile->site.scratch, &moved, &loaded, tile->width);
        moved = loaded;
    }
    if (has_fill) {
        memcpy(moved.data, at->fill, (size_t)(at->run_start * loader->pixel_bytes));
        memcpy(moved.data + at->run_end * loader->pixel_bytes, at->fill,
               (size_t)((tile->width - at->run_end) * loader->pixel_bytes));
    }
    pxf_tile_store(tile, y, moved.data);
}

/* A short row is over before the processor has noticed that it is read backwards. */
PXF_INLINE void prefetch_reversed(const remap_task *at, int64_t y) {
    const int64_t bytes = (at->run_end - at->run_start) * at->self->source_bytes;
    if (at->remap->x.step > 0 || at->remap->transposes || bytes == 0 || bytes > SHORT_ROW_BYTES ||
        y >= at->tile.bottom || !at->self->tiles.prefetches)
        return;
    const int64_t line = pxf_max(pxf_remap_source(&at->remap->y, y, at->remap->window.border), 0);
    pxf_prefetch_bytes(at->source.data + line * at->step_y + at->places[at->run_end - 1], bytes);
}

static void move_rows(const remap_task *at) {
    char *spare = at->tile.scratch + at->self->offsets.moved;
    for (int64_t y = at->tile.top; y < at->tile.bottom; y++) {
        const int64_t line = pxf_remap_source(&at->remap->y, y, at->remap->window.border);
        prefetch_reversed(at, y + TARGET_LEAD);
        if (line < 0)
            pxf_tile_store(&at->tile, y, (void *)at->fill);
        else
            finish_row(at, y, move_row(at, line, at->is_direct ? pxf_tile_results(&at->tile, y, spare) : spare));
    }
}

/* A block's pieces are too short for the processor to see them coming. Before `row` of the block at `top` is stored,
 * this asks for a row of the target further down, and for a share of the next block's source. It is inlined
 * because GCC drops calls of a function that only prefetches. */
PXF_INLINE void prefetch_ahead(const remap_task *at, int64_t top, int64_t row) {
    const pxf_tile *tile = &at->tile;
    const int64_t block = at->self->block_rows, next = top + block, rows = pxf_min(block, tile->bottom - next);
    if (top + row + TARGET_LEAD < tile->bottom) {
        const pxf_pixel_run target = pxf_image_pixel_run(&tile->images[at->self->tiles.pass->target], tile->site.n,
                                                         top + row + TARGET_LEAD, tile->x);
        if (pxf_pixel_run_is_packed(&target))
            pxf_prefetch_bytes(target.data, tile->width * target.pixel_step);
    }
    if (rows <= 0)
        return;
    const pxf_remap_axis *axis = &at->remap->y;
    const int64_t column = pxf_remap_source(axis, axis->step > 0 ? next : next + rows - 1, PXF_BORDER_NEAREST);
    const int64_t share = pxf_divide_up(tile->width, block);
    for (int64_t i = row * share; i < pxf_min((row + 1) * share, tile->width); i++)
        pxf_prefetch_bytes(at->source.data + column * at->step_y + at->places[i], rows * at->self->source_bytes);
}

/* For a packed source and no border. Whole rows of a block go to the target, which suits memory better than the few
 * bytes at a time that a transposition gives. A target that stays in cache takes them as they come. */
static void transpose_blocks(const remap_task *at) {
    const remap_pass *self = at->self;
    const pxf_remap_axis *axis = &at->remap->y;
    const pxf_image *target = &at->tile.images[self->tiles.pass->target];
    /* Floats go through the store program even if it copies, for their NaNs. */
    const bool is_direct = at->is_direct && at->source.type != PXF_F32 &&
                           pxf_shape_bytes(&target->shape) < PXF_LARGE_IMAGE_BYTES && !pxf_rows_collide(target);
    const int64_t pitch = is_direct ? target->stride_y : self->moved_pitch;
    for (int64_t top = at->tile.top; top < at->tile.bottom; top += self->block_rows) {
        char *block = is_direct ? pxf_tile_results(&at->tile, top, NULL) : at->tile.scratch + self->offsets.moved;
        const int64_t rows = pxf_min(self->block_rows, at->tile.bottom - top), first = axis->step > 0 ? 0 : rows - 1;
        const int64_t column = pxf_remap_source(axis, top + first, PXF_BORDER_NEAREST);
        pxf_remap_kernels_of(self->tiles.kernels)
            ->transpose(&(pxf_transposition){.to = block + first * pitch,
                                             .from = at->source.data + column * at->step_y + at->places[0],
                                             .to_step = axis->step * pitch,
                                             .from_step = at->remap->x.step * at->step_x,
                                             .pixel_bytes = self->source_bytes,
                                             .lines = at->tile.width,
                                             .length = rows});
        for (int64_t row = 0; !is_direct && row < rows; row++) {
            if (self->tiles.prefetches)
                prefetch_ahead(at, top, row);
            finish_row(at, top + row,
                       pxf_packed_span(block + row * self->moved_pitch, at->source.channels, at->source.type));
        }
    }
}

static const char *make_fill(const pxf_remap *remap, char *row, int64_t width) {
    const pxf_shape *shape = &remap->window.shape;
    const int64_t pixel = pxf_pixel_bytes(shape);
    for (int32_t c = 0; c < shape->channels; c++)
        pxf_sample_put(shape->type, row + c * pxf_sample_bytes(shape->type), pxf_remap_fill(remap, c));
    for (int64_t done = 1; done < width; done *= 2)
        memcpy(row + done * pixel, row, (size_t)(pxf_min(done, width - done) * pixel));
    return row;
}

static void run_tile(const pxf_tile *tile) {
    const remap_pass *self = (const remap_pass *)tile->owner;
    const pxf_pass *pass = self->tiles.pass;
    remap_task at = {self, &pass->remap, .tile = *tile};
    const pxf_image *source = at.tile.site.image;
    at.source = pxf_image_pixel_run(source, at.tile.site.n, 0, 0);
    at.step_x = pass->remap.transposes ? source->stride_y : source->stride_x;
    at.step_y = pass->remap.transposes ? source->stride_x : source->stride_y;
    at.places = (int64_t *)(tile->scratch + self->offsets.places);
    at.fills = pass->remap.window.border == PXF_BORDER_CONSTANT;
    at.is_direct = at.tile.is_direct && self->tiles.loader.is_copy;
    at.streams = at.is_direct && pxf_shape_bytes(&pass->filtered) >= PXF_LARGE_IMAGE_BYTES;
    if (at.fills)
        at.fill = make_fill(&pass->remap, tile->scratch + self->offsets.fill, at.tile.width);
    place_columns(&at);
    if (pass->remap.transposes && pxf_remap_is_rigid(&pass->remap, &pass->filtered) &&
        pxf_pixel_run_is_packed(&at.source))
        transpose_blocks(&at);
    else
        move_rows(&at);
}

const pxf_pass_runner pxf_remap_runner = {
    PXF_WINDOW_RUNNER("moves", remap_pass, prepare, pxf_window_pass_release, run_tile)};
