/* Larger medians, by sliding histograms of 256 levels. The levels of u8 are its values. Those of u16 and f32 are equal
 * buckets of a block's sorted samples, so that no data makes one of them long, and the median is then picked from its
 * bucket.
 */
#include "backends/cpu/window/small_window_pass.h"
#include "core/error.h"
#include "core/memory.h"
#include "primitives/median/cpu/kernels.h"
#include "primitives/median/cpu/ranks.h"

enum {
    /* For the results that wait for a block's last channel. */
    MOST_RESULT_BYTES = 8 << 20,
    LARGEST_RANKED_SIDE = 1024,
    WORK_OF_LEVELS = 40,
    WORK_OF_RANKS = 120
};

typedef struct median_pass {
    pxf_window_pass window;
    /* Offsets are into a thread's scratch memory. Rows of results wait there for the store program. */
    int64_t results_offset, results_pitch;
    /* A tile is done block by block and channel by channel. */
    int64_t block_width, block_height;
    int64_t levels_pitch;
    int64_t levels_offset, histograms_offset, found_offset, before_offset;
    int64_t keys_offset, order_offsets[2], tallies_offset, nans_offset;
} median_pass;

/* The side of a block of u16 or f32 with its halo. A larger one has less halo to sort, and longer buckets to scan. */
static int64_t ranked_side(int64_t window_side) {
    const int64_t wanted = pxf_min(pxf_max(64, window_side * 3 / 2) + window_side - 1, LARGEST_RANKED_SIDE);
    const int64_t filled = (int64_t)sqrt((double)pxf_bucket_size((int32_t)(wanted * wanted)) * PXF_LEVELS);
    return 2 * window_side < PXF_NARROW_SIDE ? pxf_min(filled, PXF_NARROW_SIDE) : filled;
}

static void reserve_ranks(median_pass *self, int64_t width, int64_t height) {
    const int32_t samples = (int32_t)(width * height);
    const int64_t key_bytes = sizeof(uint32_t);
    self->levels_pitch = (int64_t)1 << pxf_bits_in((uint32_t)width - 1);
    self->keys_offset = pxf_reserve_scratch(&self->window, self->levels_pitch * height * key_bytes);
    for (int i = 0; i < 2; i++)
        self->order_offsets[i] = pxf_reserve_scratch(&self->window, pxf_bucket_size(samples) * key_bytes * PXF_LEVELS);
    self->tallies_offset = pxf_reserve_scratch(&self->window, pxf_tally_count(samples) * key_bytes);
    self->nans_offset = pxf_reserve_scratch(&self->window, width * (int64_t)sizeof(int32_t));
}

static bool has_ranks(const pxf_median *median) {
    return median->window.shape.type != PXF_U8 || median->skips_missing;
}

static pxf_status prepare(pxf_cpu_pass *pass, const pxf_pass_setting *setting, pxf_error *error) {
    median_pass *self = (median_pass *)pass;
    const pxf_window *window = &setting->pass->window;
    pxf_window_pass *base = &self->window;
    const bool is_ranked = has_ranks(&setting->pass->median);
    const int64_t side = ranked_side(pxf_max(window->width, window->height));
    /* Counts that fit bytes leave room in the cache for twice as many columns. */
    const int64_t level_width = window->width * window->height <= UINT8_MAX ? 512 : 256;
    const int64_t widest = is_ranked ? side - window->width + 1 : pxf_max(level_width, 2 * window->width);
    const int64_t highest = is_ranked ? side - window->height + 1 : pxf_max(512, 4 * window->height);
    const pxf_tiling tiling = {.widest = 8 * widest,
                               .narrowest = 2 * widest,
                               .lowest = is_ranked ? 2 * highest : 8 * window->height,
                               .work_of_pixel = window->shape.channels * (is_ranked ? WORK_OF_RANKS : WORK_OF_LEVELS)};
    PXF_TRY(pxf_window_pass_init(base, setting, &tiling, error));

    self->block_width = pxf_min(widest, base->strip_width);
    self->results_pitch = pxf_spread_pitch(self->block_width * base->loader.pixel_bytes);
    self->block_height = pxf_min(pxf_min(highest, base->band_height), MOST_RESULT_BYTES / self->results_pitch);
    const int64_t width = self->block_width + window->width - 1, height = self->block_height + window->height - 1;
    self->levels_pitch = width;
    if (is_ranked)
        reserve_ranks(self, width, height);
    self->results_offset = pxf_reserve_scratch(base, self->results_pitch * self->block_height);
    self->levels_offset = pxf_reserve_scratch(base, self->levels_pitch * height);
    self->histograms_offset =
        pxf_reserve_scratch(base, pxf_histogram_pitch(window->width, (int32_t)self->block_width) * PXF_HISTOGRAM_BYTES);
    self->found_offset = pxf_reserve_scratch(base, self->block_width);
    self->before_offset = pxf_reserve_scratch(base, self->block_width * (int64_t)sizeof(uint32_t));
    return PXF_OK;
}

/* One channel of a block. */
typedef struct plane {
    const median_pass *owner;
    const pxf_tile *block;
    const pxf_median_kernels *kernels;
    pxf_type type;
    int32_t channel, channels;
    pxf_key_block samples; /* u8 has only the sides and the levels */
    pxf_histograms histograms;
    pxf_buckets buckets;
    const pxf_median *median;
    uint32_t nan_key; /* above all others; also that of a missing integer */
    bool has_nans;
} plane;

/* The steps are in samples. */
PXF_INLINE void copy_samples(void *to, int64_t to_step, const void *from, int64_t from_step, int64_t size,
                             int64_t count) {
    if (to_step == 1 && from_step == 1)
        memcpy(to, from, (size_t)(size * count));
    else
        pxf_copy_spaced(to, to_step * size, from, from_step * size, size, count);
}

/* A block's rows are too short for the processor to see them coming. */
static void fetch_soon(const char *row, int64_t bytes) {
    for (int64_t offset = 0; offset < bytes; offset += PXF_CACHE_LINE)
        __builtin_prefetch((const void *)((uintptr_t)row + (uintptr_t)offset));
}

static void load_row(const plane *self, int32_t row) {
    const pxf_tile *block = self->block;
    const int64_t y = block->top - block->owner->pass->window.anchor_y + row;
    const int64_t width = self->samples.width, step = self->channels, start = row * self->owner->levels_pitch;
    const pxf_upcoming next = pxf_upcoming_lines(block, y + 4);
    fetch_soon(next.first, next.bytes);
    const char *line = pxf_tile_line(block, y, block->site.buffer) + self->channel * pxf_sample_bytes(self->type);
    if (!has_ranks(self->median)) {
        copy_samples(self->samples.levels + start, 1, line, step, 1, width);
        return;
    }
    uint32_t *keys = self->samples.keys + start;
    if (self->type != PXF_F32) {
        for (int64_t x = 0; x < width; x++)
            keys[x] = (uint32_t)pxf_get_integer(self->type, line, x * step);
        for (int64_t x = 0; self->median->skips_missing && x < width; x++)
            keys[x] = keys[x] == self->median->nodata ? self->nan_key : keys[x];
        return;
    }
    copy_samples(keys, 1, line, step, 4, width);
    pxf_key_kernels_of(self->owner->window.kernels)->to_keys(keys, keys, width, PXF_HIGHEST_KEY);
}

/* Notes for each column the last row with a NaN, up to the bottom of the windows of `row`. Windows with one get it. */
static void spread_nans(const plane *self, int32_t row, uint32_t medians[]) {
    int32_t *last_rows = (int32_t *)(self->block->scratch + self->owner->nans_offset);
    const int32_t width = self->histograms.width, bottom = row + self->histograms.height - 1;
    if (row == 0)
        memset(last_rows, -1, (size_t)self->samples.width * sizeof *last_rows);
    for (int32_t y = row == 0 ? 0 : bottom; y <= bottom; y++)
        for (int32_t x = 0; x < self->samples.width; x++)
            last_rows[x] = self->samples.keys[(y << self->samples.shift) + x] == PXF_HIGHEST_KEY ? y : last_rows[x];
    for (int32_t x = 0, last_column = -1; x < self->samples.width; x++) {
        last_column = last_rows[x] >= row ? x : last_column;
        if (x >= width - 1 && last_column > x - width)
            medians[x - width + 1] = PXF_HIGHEST_KEY;
    }
}

static void count_missing(const plane *self, int32_t y, int32_t change, int32_t *counts) {
    const uint32_t *keys = self->samples.keys + (y << self->samples.shift);
    for (int32_t x = 0; x < self->samples.width; x++)
        counts[x] += keys[x] == self->nan_key ? change : 0;
}

/* Missing samples come last in the order. The rank of a window with a missing centre is its very last. */
static void find_ranks(const plane *self, int32_t row, uint32_t ranks[]) {
    const int32_t width = self->histograms.width, height = self->histograms.height, area = width * height;
    if (!self->has_nans || !self->median->skips_missing) {
        for (int32_t x = 0; x < self->histograms.count; x++)
            ranks[x] = (uint32_t)area / 2;
        return;
    }
    int32_t *in_columns = (int32_t *)(self->block->scratch + self->owner->nans_offset), missing = 0;
    if (row == 0)
        memset(in_columns, 0, (size_t)self->samples.width * sizeof *in_columns);
    else
        count_missing(self, row - 1, -1, in_columns);
    for (int32_t y = row == 0 ? 0 : row + height - 1; y < row + height; y++)
        count_missing(self, y, 1, in_columns);
    const uint32_t *centres = self->samples.keys + ((row + height / 2) << self->samples.shift) + width / 2;
    for (int32_t x = 1 - width; x < self->histograms.count; x++) {
        missing += in_columns[x + width - 1] - (x > 0 ? in_columns[x - 1] : 0);
        if (x >= 0)
            ranks[x] = (uint32_t)(centres[x] == self->nan_key ? area - 1 : (area - missing - 1) / 2);
    }
}

static char *results_of(const median_pass *self, const pxf_tile *block, int64_t row) {
    return pxf_tile_results(block, block->top + row, block->scratch + self->results_offset + row * self->results_pitch);
}

/* `medians` arrive as ranks within the levels that were found. */
static void put_ranked(const plane *self, int32_t row, const uint8_t found[], uint32_t medians[], char *results) {
    const int64_t count = self->block->width, step = self->channels;
    const uint32_t *keys = self->samples.keys, *order = self->buckets.order;
    self->kernels->pick(&self->buckets, &self->histograms, row, found, medians);
    if (self->type != PXF_F32) {
        const uint32_t nan_key = self->nan_key, nodata = self->median->nodata;
        for (int64_t x = 0; x < count; x++) {
            const uint32_t key = keys[order[medians[x]]];
            pxf_put_integer(self->type, results, x * step, (int32_t)(key == nan_key ? nodata : key));
        }
        return;
    }
    for (int64_t x = 0; x < count; x++)
        medians[x] = keys[order[medians[x]]];
    if (self->has_nans && !self->median->skips_missing)
        spread_nans(self, row, medians);
    pxf_key_kernels_of(self->owner->window.kernels)->from_keys(medians, count);
    copy_samples(results, step, medians, 1, 4, count);
}

static void run_plane(plane *self) {
    const pxf_histograms *histograms = &self->histograms;
    const bool is_ranked = has_ranks(self->median);
    for (int32_t row = 0; row < self->samples.height; row++)
        load_row(self, row);
    self->has_nans = is_ranked && pxf_rank_block(self->kernels, &self->samples, &self->buckets) == self->nan_key;

    uint8_t *found = (uint8_t *)self->block->scratch + self->owner->found_offset;
    uint32_t *before = (uint32_t *)(self->block->scratch + self->owner->before_offset);
    const int64_t pitch = self->owner->levels_pitch;
    self->kernels->start(histograms, self->samples.levels, pitch);
    for (int32_t row = 0; row < self->block->bottom - self->block->top; row++) {
        char *results = results_of(self->owner, self->block, row) + self->channel * pxf_sample_bytes(self->type);
        fetch_soon(results, self->block->width * self->owner->window.loader.pixel_bytes);
        if (row > 0) {
            const uint8_t *leaving = self->samples.levels + (row - 1) * pitch;
            self->kernels->slide(histograms, leaving + histograms->height * pitch, leaving);
        }
        if (is_ranked)
            find_ranks(self, row, before);
        self->kernels->find(histograms, found, before, is_ranked);
        if (is_ranked)
            put_ranked(self, row, found, before, results);
        else
            copy_samples(results, self->channels, found, 1, 1, histograms->count);
    }
}

static void run_block(const median_pass *self, const pxf_tile *block) {
    const pxf_window *window = &self->window.pass->window;
    char *scratch = block->scratch;
    const int64_t rows = block->bottom - block->top;
    plane part = {
        .owner = self,
        .block = block,
        .kernels = pxf_median_kernels_of(self->window.kernels),
        .type = window->shape.type,
        .channels = window->shape.channels,
        .median = &self->window.pass->median,
        .nan_key = window->shape.type == PXF_F32 ? PXF_HIGHEST_KEY : (uint32_t)pxf_type_max(window->shape.type) + 1,
        .samples = {.width = (int32_t)block->width + window->width - 1,
                    .height = (int32_t)rows + window->height - 1,
                    .shift = pxf_bits_in((uint32_t)self->levels_pitch - 1),
                    .keys = (uint32_t *)(scratch + self->keys_offset),
                    .levels = (uint8_t *)scratch + self->levels_offset,
                    .orders = {(uint32_t *)(scratch + self->order_offsets[0]),
                               (uint32_t *)(scratch + self->order_offsets[1])},
                    .tallies = (uint32_t *)(scratch + self->tallies_offset)},
        .histograms = {scratch + self->histograms_offset, window->width, window->height, (int32_t)block->width}};
    for (; part.channel < part.channels; part.channel++) {
        if (pxf_tile_is_interrupted(block))
            return;
        run_plane(&part);
    }
    for (int64_t row = 0; row < rows; row++)
        pxf_tile_store(block, block->top + row, results_of(self, block, row));
}

/* The size of equal parts that are at most `most`. */
static int64_t even_share(int64_t whole, int64_t most) {
    return pxf_divide_up(whole, pxf_divide_up(whole, most));
}

static void run_tile(const pxf_tile *tile) {
    const median_pass *self = (const median_pass *)tile->owner;
    const int64_t width = even_share(tile->width, self->block_width);
    const int64_t height = even_share(tile->bottom - tile->top, self->block_height);
    pxf_tile block = *tile;
    for (block.top = tile->top; block.top < tile->bottom; block.top += height)
        for (block.x = tile->x; block.x < tile->x + tile->width; block.x += width) {
            block.width = pxf_min(width, tile->x + tile->width - block.x);
            block.bottom = pxf_min(block.top + height, tile->bottom);
            run_block(self, &block);
        }
}

static bool is_small(const pxf_pass *pass) {
    return pxf_max(pass->window.width, pass->window.height) <= PXF_LARGEST_SMALL_SIDE;
}

static pxf_status prepare_small(pxf_cpu_pass *base, const pxf_pass_setting *setting, pxf_error *error) {
    const pxf_type type = setting->pass->window.shape.type;
    const pxf_median *median = &setting->pass->median;
    const pxf_median_kernels *kernels = pxf_median_kernels_of(setting->kernels);
    const pxf_small_method method = {(median->skips_missing ? kernels->valid_networks : kernels->networks)[type],
                                     .takes_keys = type == PXF_F32,
                                     .missing_key = type == PXF_F32 ? PXF_HIGHEST_KEY : median->nodata};
    return pxf_prepare_small_window(base, setting, method, error);
}

static const pxf_pass_runner small_runner = PXF_SMALL_WINDOW_RUNNER(is_small, prepare_small);
const pxf_pass_runner pxf_median_runner = {
    PXF_WINDOW_RUNNER("histograms", median_pass, prepare, pxf_window_pass_release, run_tile),
    .special_case = &small_runner};
