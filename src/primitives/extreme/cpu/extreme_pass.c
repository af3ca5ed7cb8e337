/* The least or greatest sample under a shape.
 *
 * A row of results grows from the shape's widest rows. Their extreme down the columns is widened along the row by as
 * much as they reach beyond the next rows, those are joined to it, and so on. Widening by n takes log n sweeps. A tall
 * rectangle's columns come from van Herk's method, whose cost does not depend on the height. */
#include "backends/cpu/window/small_window_pass.h"
#include "core/error.h"
#include "core/memory.h"
#include "primitives/extreme/cpu/kernels.h"

enum {
    /* Each sweep along a row widens it by about this factor. */
    TAPS = 4,
    /* Up to this height, it costs less to join a rectangle's rows anew for each result. */
    MOST_JOINED_ROWS = 5,
    /* Above this height, a shape's ring has the extreme of each line and its two neighbours. Where three rows of the
     * shape are alike one such line stands for them, and elsewhere the rows nearer the centre that it adds do no harm.
     */
    MOST_THIN_ROWS = 15,
    THICKNESS = 3,
    /* A ring is swept in order, so even the third-level cache serves it better than short rows would. */
    LONGEST_ROW_BYTES = 8192,
    USUAL_RING_BYTES = 2 << 20,
    MOST_RING_BYTES = 8 << 20
};

typedef struct extreme_pass {
    pxf_window_pass window;
    const pxf_extreme_row_kernels *kernels;
    bool by_blocks; /* van Herk's method */
    bool is_thick;
    int64_t pitch; /* of all rows in scratch memory */
    int64_t ring_offset, rows_offset;
} extreme_pass;

/* The rows at rows_offset. */
enum {
    RUNNING,
    COLUMNS,
    WIDENED,
    RESULTS,
    ROW_COUNT
};

static const pxf_extreme_row_kernels *kernels_for(const pxf_pass_setting *setting) {
    const pxf_extreme *extreme = &setting->pass->extreme;
    return &pxf_extreme_kernels_of(setting->kernels)->of[extreme->window.shape.type][extreme->greatest];
}

static pxf_status prepare(pxf_cpu_pass *base, const pxf_pass_setting *setting, pxf_error *error) {
    extreme_pass *self = (extreme_pass *)base;
    const pxf_extreme *extreme = &setting->pass->extreme;
    const pxf_window *window = &extreme->window;
    self->kernels = kernels_for(setting);
    const int64_t height = window->height, pixel_bytes = pxf_pixel_bytes(&window->shape);
    self->by_blocks = height > MOST_JOINED_ROWS && pxf_extreme_is_rectangle(extreme);
    self->is_thick = height > MOST_THIN_ROWS && !self->by_blocks;

    const int64_t cached = pxf_min(LONGEST_ROW_BYTES, USUAL_RING_BYTES / height) / pixel_bytes;
    const int64_t worth_the_halo = pxf_min(4 * window->width, MOST_RING_BYTES / height / pixel_bytes);
    const pxf_tiling tiling = {.widest = pxf_max(cached, worth_the_halo),
                               .narrowest = 8 * window->width,
                               .lowest = 3 * height,
                               .work_of_pixel = (double)(pixel_bytes * (self->by_blocks ? 4 : height))};
    PXF_TRY(pxf_window_pass_init(&self->window, setting, &tiling, error));
    /* With room to align a line's first pixel inside the image, and for sweeps to end on a whole vector. */
    self->pitch = pxf_spread_pitch(self->window.line_bytes + 2 * PXF_WIDEST_VECTOR);
    self->ring_offset = pxf_reserve_scratch(&self->window, (height + THICKNESS + 1) * self->pitch);
    self->rows_offset = pxf_reserve_scratch(&self->window, ROW_COUNT * self->pitch);
    return PXF_OK;
}

/* A tile's lines are a margin, what is loaded, and another margin. */
typedef struct extreme_sweep {
    const extreme_pass *owner;
    const pxf_tile *tile;
    const pxf_extreme *extreme;
    int64_t first, pixels; /* what is loaded */
    int64_t pixel_bytes, margin_bytes, loaded_bytes, line_bytes;
    int64_t height;
    char *ring, *rows[ROW_COUNT];
} extreme_sweep;

static const char *load_keys(const extreme_sweep *self, int64_t y, char *buffer) {
    const pxf_window_pass *window = &self->owner->window;
    pxf_load_site site = self->tile->site;
    site.buffer = buffer;
    const char *line = pxf_load(&window->loader, &site, y, self->first, self->pixels);
    if (window->loader.shape.type != PXF_F32)
        return line;
    pxf_key_kernels_of(window->kernels)
        ->to_keys(buffer, line, self->loaded_bytes / 4, self->extreme->greatest ? PXF_HIGHEST_KEY : 0);
    return buffer;
}

static char *ring_line(const extreme_sweep *self, int64_t slot) {
    return self->ring + slot * self->owner->pitch;
}

/* Where the loaded part of a line is in a row of scratch memory, which is aligned there. */
static char *ring_row(const extreme_sweep *self, int64_t slot) {
    return ring_line(self, slot) + self->margin_bytes;
}

static void fill_margins(const extreme_sweep *self, char *line) {
    const int neutral = self->extreme->greatest ? 0 : 0xFF;
    const int64_t end = self->margin_bytes + self->loaded_bytes;
    memset(line, neutral, (size_t)self->margin_bytes);
    memset(line + end, neutral, (size_t)(self->line_bytes - end));
}

/* The sources of the next sweep along the row. */
typedef struct growth {
    const char *sources[PXF_MAX_WINDOW + TAPS + 1];
    int32_t count;
    int64_t pixels;
    uintptr_t ahead;
} growth;

static void flush(const extreme_sweep *self, growth *row) {
    if (row->count == 1)
        return;
    char *widened = self->rows[WIDENED];
    self->owner->kernels->join(widened, row->sources, row->count,
                               pxf_round_up(row->pixels * self->pixel_bytes, PXF_WIDEST_VECTOR), row->ahead);
    row->sources[0] = widened;
    row->count = 1;
    row->ahead = (uintptr_t)widened;
}

/* The last sweep is left pending, so that further rows can go into it. */
static void widen(const extreme_sweep *self, growth *row, int64_t by) {
    for (int64_t covered = 1; covered <= by;) {
        flush(self, row);
        const int64_t left = by + 1 - covered, gain = left <= TAPS * covered ? left : (TAPS - 1) * covered;
        for (int64_t offset = covered; offset < gain + covered; offset += covered)
            row->sources[row->count++] = row->sources[0] + pxf_min(offset, gain) * self->pixel_bytes;
        covered += gain;
        row->pixels -= gain;
    }
}

static void start_growth(const extreme_sweep *self, growth *row, const char *line, uintptr_t ahead) {
    row->sources[0] = line;
    row->count = 1;
    row->pixels = self->line_bytes / self->pixel_bytes;
    row->ahead = ahead;
}

static void finish_row(const extreme_sweep *self, const growth *row, int64_t y) {
    const pxf_tile *tile = self->tile;
    char *results = pxf_tile_results(tile, y, self->rows[RESULTS]);
    const int64_t bytes = tile->width * self->pixel_bytes;
    self->owner->kernels->join(results, row->sources, row->count, bytes,
                               pxf_address_or(pxf_upcoming_results(tile, y + 1), results));
    if (self->extreme->window.shape.type == PXF_F32)
        pxf_key_kernels_of(self->owner->window.kernels)->from_keys(results, bytes / 4);
    pxf_tile_store(tile, y, results);
}

static void close_block(const extreme_sweep *self) {
    const int64_t bytes = pxf_round_up(self->loaded_bytes, PXF_WIDEST_VECTOR);
    for (int64_t slot = self->height - 2; slot > 0; slot--) {
        const char *pair[] = {ring_row(self, slot), ring_row(self, slot + 1)};
        self->owner->kernels->join(ring_row(self, slot), pair, 2, bytes, (uintptr_t)ring_row(self, slot - 1));
    }
}

/* Blocks are `height` lines. The ring has the current block's lines so far, and after them, for each later line of the
 * block before, the extreme from there to that block's end. */
static void run_by_blocks(const extreme_sweep *self) {
    const pxf_tile *tile = self->tile;
    const int64_t reach = self->extreme->window.anchor_y, last = self->height - 1;
    char *running = self->rows[RUNNING] + self->margin_bytes;
    fill_margins(self, self->rows[COLUMNS]);
    growth row;
    for (int64_t y = tile->top - last, slot = 0; y < tile->bottom; y++, slot = slot == last ? 0 : slot + 1) {
        const char *line = load_keys(self, y + reach, tile->site.buffer);
        const pxf_extreme_step step = {.line = line,
                                       .so_far = slot == 0 ? line : running,
                                       .rest = slot == last || y < tile->top ? line : ring_row(self, slot + 1),
                                       .kept = ring_row(self, slot),
                                       .running = running,
                                       .whole = self->rows[COLUMNS] + self->margin_bytes};
        self->owner->kernels->step(&step, self->loaded_bytes,
                                   pxf_address_or(pxf_upcoming_lines(tile, y + reach + 2), line));
        if (slot == last && y + 1 < tile->bottom)
            close_block(self);
        if (y < tile->top)
            continue;
        start_growth(self, &row, self->rows[COLUMNS],
                     (uintptr_t)ring_row(self, slot == last ? 1 : pxf_min(slot + 2, last)));
        widen(self, &row, 2 * self->extreme->window.anchor_x);
        finish_row(self, &row, y);
    }
}

static void keep_line(const extreme_sweep *self, int64_t y, int64_t slot) {
    char *kept = ring_row(self, slot);
    const char *line = load_keys(self, y, kept);
    if (line != kept)
        memcpy(kept, line, (size_t)self->loaded_bytes);
}

/* Two taps do, however far apart, if the widenings still to come add up to enough to close the gap between them. */
static void widen_before(const extreme_sweep *self, growth *row, int64_t by, int64_t to_come) {
    if (by == 0 || by > to_come + 1) {
        widen(self, row, by);
        return;
    }
    flush(self, row);
    row->sources[row->count++] = row->sources[0] + by * self->pixel_bytes;
    row->pixels -= by;
}

/* The ring has the window's lines, that of row y in slot `centre`. `line` is that row alone. */
static void grow_row(const extreme_sweep *self, int64_t y, int64_t centre, const char *line) {
    const int32_t reach_x = self->extreme->window.anchor_x, reach_y = self->extreme->window.anchor_y;
    const int16_t *reaches = self->extreme->reaches;
    const int32_t spread = self->owner->is_thick ? THICKNESS / 2 : 0;
    growth row;
    start_growth(self, &row, line, pxf_address_or(pxf_upcoming_lines(self->tile, y + reach_y + 1), line));
    int64_t reach = reach_x;
    for (int32_t d = 1; d <= reach_y; d++) {
        for (int32_t alike = 0; alike < 2 * spread && d < reach_y && reaches[d + 1] == reaches[d]; alike++)
            d++;
        widen_before(self, &row, 2 * (reach - reaches[d]), 2 * (int64_t)reaches[d]);
        reach = reaches[d];
        const int64_t shift = (reach_x - reach) * self->pixel_bytes, above = centre - d + spread,
                      below = centre + d - spread;
        row.sources[row.count++] = ring_line(self, above + (above < 0 ? self->height : 0)) + shift;
        row.sources[row.count++] = ring_line(self, below - (below < self->height ? 0 : self->height)) + shift;
    }
    widen(self, &row, 2 * reach);
    finish_row(self, &row, y);
}

/* The last lines themselves are in the slots after the ring, and then the centre's. */
static void keep_thick_line(const extreme_sweep *self, int64_t y, int64_t number) {
    keep_line(self, y, self->height + number % THICKNESS);
    if (number < THICKNESS - 1)
        return;
    const char *lines[THICKNESS];
    for (int64_t k = 0; k < THICKNESS; k++)
        lines[k] = ring_line(self, self->height + k);
    char *thick = ring_line(self, (number - THICKNESS / 2) % self->height);
    self->owner->kernels->join(thick, lines, THICKNESS, self->line_bytes, (uintptr_t)thick);
}

static void run_by_rows(const extreme_sweep *self) {
    const int64_t reach = self->extreme->window.anchor_y, top = self->tile->top, own_slot = self->height + THICKNESS;
    for (int64_t slot = 0; slot <= own_slot; slot++)
        fill_margins(self, ring_line(self, slot));
    for (int64_t i = 0; i < self->tile->bottom - top + 2 * reach && !pxf_tile_is_interrupted(self->tile); i++) {
        const int64_t y = top + i - 2 * reach;
        if (self->owner->is_thick)
            keep_thick_line(self, y + reach, i);
        else
            keep_line(self, y + reach, i % self->height);
        if (y < top)
            continue;
        const int64_t centre = (i - reach) % self->height;
        if (self->owner->is_thick)
            keep_line(self, y, own_slot);
        grow_row(self, y, centre, ring_line(self, self->owner->is_thick ? own_slot : centre));
    }
}

static void run_tile(const pxf_tile *tile) {
    const extreme_pass *self = (const extreme_pass *)tile->owner;
    const pxf_window *window = &self->window.pass->window;
    /* Under a border that folds the image over, a window's samples beyond an edge repeat others that it has. Then the
     * margins are filled once, with keys that change nothing. */
    const bool is_folded = window->border != PXF_BORDER_WRAP && window->border != PXF_BORDER_CONSTANT;
    const int64_t left = tile->x - window->anchor_x, right = tile->x + tile->width + window->anchor_x;
    const int64_t first = is_folded ? pxf_max(left, 0) : left,
                  end = is_folded ? pxf_min(right, window->shape.width) : right;
    const int64_t pixel_bytes = self->window.loader.pixel_bytes;
    extreme_sweep lines = {.owner = self,
                           .tile = tile,
                           .extreme = &self->window.pass->extreme,
                           .first = first,
                           .pixels = end - first,
                           .pixel_bytes = pixel_bytes,
                           .margin_bytes = (first - left) * pixel_bytes,
                           .loaded_bytes = (end - first) * pixel_bytes,
                           .line_bytes = (right - left) * pixel_bytes,
                           .height = window->height};
    const int64_t skew = pxf_round_up(lines.margin_bytes, PXF_WIDEST_VECTOR) - lines.margin_bytes;
    lines.ring = tile->scratch + self->ring_offset + skew;
    for (int i = 0; i < ROW_COUNT; i++)
        lines.rows[i] = tile->scratch + self->rows_offset + i * self->pitch + (i < WIDENED ? skew : 0);
    if (self->by_blocks)
        run_by_blocks(&lines);
    else
        run_by_rows(&lines);
}

/* At 7, making the keys of floats afresh for each column of the window costs more than it saves. */
static bool is_small(const pxf_pass *pass) {
    return pxf_is_small_square(&pass->window, pass->window.shape.type == PXF_F32 ? 5 : PXF_LARGEST_SMALL_SIDE) &&
           (pass->window.width == 3 || pxf_extreme_is_rectangle(&pass->extreme));
}

static pxf_status prepare_small(pxf_cpu_pass *base, const pxf_pass_setting *setting, pxf_error *error) {
    const pxf_small_method method = {kernels_for(setting)->small,
                                     .is_cross = !pxf_extreme_is_rectangle(&setting->pass->extreme)};
    return pxf_prepare_small_window(base, setting, method, error);
}

static const pxf_pass_runner small_runner = PXF_SMALL_WINDOW_RUNNER(is_small, prepare_small);
const pxf_pass_runner pxf_extreme_runner = {
    PXF_WINDOW_RUNNER("extreme", extreme_pass, prepare, pxf_window_pass_release, run_tile),
    .special_case = &small_runner};
