/* A cuboid pass on the CPU. A task goes down a tile of one slice, with the keys of its window's lines in a ring. */
#include "backends/cpu/window/volume.h"
#include "core/error.h"
#include "primitives/cuboid/cpu/kernels.h"
#include "primitives/extreme/cpu/kernels.h"

enum {
    FEWEST_STRIP_SAMPLES = 256,
    /* The nine lines of the network are read three times each, so they should stay in the first-level cache. */
    CUBE_CACHE_BYTES = 24 << 10,
    /* In the units of PXF_LEAST_TASK_WORK. */
    CUBE_WORK = 40,
    WORK_PER_COUNTED_SAMPLE = 4
};

typedef struct cuboid_pass {
    pxf_window_pass window;
    pxf_type keys;       /* by their size. Those of a median also hold a count of the window's samples */
    int64_t pixel_bytes; /* of keys */
    int64_t slice_slots, line_pitch;
    int64_t ring_at, lines_at, sources_at, spare_at;
} cuboid_pass;

static pxf_type key_type(const pxf_cuboid *cuboid) {
    pxf_type keys = cuboid->window.shape.type;
    while (!cuboid->rows && keys != PXF_F32 && pxf_cuboid_samples(cuboid) > pxf_type_max(keys))
        keys++;
    return keys;
}

static pxf_tiling choose_tiling(const cuboid_pass *self, const pxf_cuboid *cuboid, int64_t slots) {
    const pxf_window *window = &cuboid->window;
    const bool is_cube = pxf_cuboid_is_cube(cuboid);
    const int64_t cached = (is_cube ? CUBE_CACHE_BYTES : PXF_TILE_CACHE_BYTES) / (slots * self->pixel_bytes);
    const double work = is_cube        ? CUBE_WORK
                        : cuboid->rows ? cuboid->row_count + window->width
                                       : (double)WORK_PER_COUNTED_SAMPLE * pxf_cuboid_samples(cuboid);
    return (pxf_tiling){.widest =
                            pxf_max(cached, pxf_max(FEWEST_STRIP_SAMPLES / window->shape.channels, window->width)),
                        .narrowest = window->width,
                        .lowest = cuboid->rows || is_cube ? 4 * window->height : 1,
                        .work_of_pixel = work * window->shape.channels};
}

static pxf_status prepare(pxf_cpu_pass *base, const pxf_pass_setting *setting, pxf_error *error) {
    cuboid_pass *self = (cuboid_pass *)base;
    const pxf_cuboid *cuboid = &setting->pass->cuboid;
    const pxf_window *window = &cuboid->window;
    self->keys = key_type(cuboid);
    self->pixel_bytes = window->shape.channels * pxf_sample_bytes(self->keys);
    self->slice_slots = pxf_cuboid_is_cube(cuboid) ? 3 : pxf_axis_slots(cuboid->depth, setting->pass->source_depth);
    const int64_t slots = self->slice_slots * pxf_axis_slots(window->height, window->shape.height);
    const pxf_tiling tiling = choose_tiling(self, cuboid, slots);
    PXF_TRY(pxf_window_pass_init(&self->window, setting, &tiling, error));
    self->line_pitch =
        pxf_spread_pitch((self->window.strip_width + window->width - 1) * self->pixel_bytes + PXF_FILTER_SLACK);
    const int64_t list_bytes = ((int64_t)window->height * cuboid->depth + 3) * (int64_t)sizeof(char *);
    self->ring_at = pxf_reserve_scratch(&self->window, slots * self->line_pitch);
    self->lines_at = pxf_reserve_scratch(&self->window, list_bytes);
    self->sources_at = pxf_reserve_scratch(&self->window, list_bytes);
    self->spare_at = pxf_reserve_scratch(&self->window, 2 * self->line_pitch);
    return PXF_OK;
}

static uint32_t nan_key(const pxf_cuboid *cuboid) {
    return cuboid->operation == PXF_CUBOID_GREATEST ? PXF_HIGHEST_KEY : 0;
}

/* Between integers of two sizes, where PXF_F32 stands for 32 bits. */
static void change_size(pxf_type to_type, char *to, pxf_type from_type, const char *from, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        int32_t value;
        if (from_type == PXF_F32)
            memcpy(&value, from + 4 * i, sizeof value);
        else
            value = pxf_get_integer(from_type, from, i);
        if (to_type == PXF_F32)
            memcpy(to + 4 * i, &value, sizeof value);
        else
            pxf_put_integer(to_type, to, i, value);
    }
}

/* Where the window's slice k lies among the source's. */
static int64_t position_of(const pxf_tile *tile, int32_t k) {
    const pxf_pass *pass = tile->owner->pass;
    return pass->first_written - pass->first_read + tile->site.n % pass->depth + k - pass->cuboid.depth / 2;
}

/* Lists the ring's lines of row y, one for each of the window's slices. */
static void list_row(const pxf_tile *tile, int64_t y, char *lines[]) {
    const cuboid_pass *self = (const cuboid_pass *)tile->owner;
    const pxf_pass *pass = tile->owner->pass;
    const pxf_window *window = &pass->window;
    const int64_t row = pxf_axis_slot(y, window->height, window->shape.height, window->border) * self->slice_slots;
    const int32_t depth = pass->cuboid.depth;
    for (int32_t k = 0; k < depth; k++) {
        const int64_t slot = self->slice_slots == depth
                                 ? k
                                 : pxf_axis_slot(position_of(tile, k), depth, pass->source_depth, window->border);
        lines[k] = tile->scratch + self->ring_at + (row + slot) * self->line_pitch;
    }
}

static void enter_row(const pxf_tile *tile, int64_t y, char *lines[]) {
    const cuboid_pass *self = (const cuboid_pass *)tile->owner;
    const pxf_pass *pass = tile->owner->pass;
    const pxf_type type = pass->window.shape.type;
    const int64_t count = (tile->width + pass->window.width - 1) * pass->window.shape.channels;
    list_row(tile, y, lines);
    for (int32_t k = 0; k < pass->cuboid.depth; k++) {
        const char *line = pxf_volume_line(tile, tile->site.n / pass->depth, position_of(tile, k), y,
                                           self->keys == type ? lines[k] : tile->site.buffer);
        if (type == PXF_F32)
            pxf_key_kernels_of(tile->owner->kernels)->to_keys(lines[k], line, count, nan_key(&pass->cuboid));
        else if (self->keys != type)
            change_size(self->keys, lines[k], type, line, count);
        else if (line != lines[k])
            memcpy(lines[k], line, (size_t)(count * pxf_sample_bytes(type)));
    }
    if (pxf_cuboid_is_cube(&pass->cuboid))
        pxf_cuboid_kernels_of(tile->owner->kernels)->of[type].sort(lines, count * pxf_sample_bytes(type));
}

/* The rows that reach furthest are joined first. Each further step widens what has been found by a pixel to each side,
 * and takes in the rows that reach one less. */
static char *find_extremes(const pxf_tile *tile, char *const lines[], int64_t y) {
    const cuboid_pass *self = (const cuboid_pass *)tile->owner;
    const pxf_cuboid *cuboid = &tile->owner->pass->cuboid;
    const pxf_extreme_row_kernels *kernels =
        &pxf_extreme_kernels_of(tile->owner->kernels)->of[self->keys][cuboid->operation == PXF_CUBOID_GREATEST];
    const char **sources = (const char **)(tile->scratch + self->sources_at);
    const pxf_shape_row *row = cuboid->rows, *end = row + cuboid->row_count;
    char *found = NULL;
    for (int64_t reach = cuboid->window.anchor_x; reach >= 0; reach--) {
        int32_t count = 0;
        for (; found && count < 3; count++)
            sources[count] = found + count * self->pixel_bytes;
        for (; row < end && row->reach == reach; row++)
            sources[count++] =
                lines[row->y * cuboid->depth + row->z] + (cuboid->window.anchor_x - reach) * self->pixel_bytes;
        char *spare = tile->scratch + self->spare_at + reach % 2 * self->line_pitch;
        found = reach ? spare : pxf_tile_results(tile, y, spare);
        kernels->join(found, sources, count, (tile->width + 2 * reach) * self->pixel_bytes, (uintptr_t)spare);
    }
    return found;
}

static char *find_medians(const pxf_tile *tile, char *const lines[], int64_t y) {
    const cuboid_pass *self = (const cuboid_pass *)tile->owner;
    const pxf_cuboid *cuboid = &tile->owner->pass->cuboid;
    const pxf_shape *shape = &cuboid->window.shape;
    const pxf_cuboid_key_kernels *kernels = &pxf_cuboid_kernels_of(tile->owner->kernels)->of[self->keys];
    const pxf_cuboid_lines window = {lines,
                                     cuboid->window.height * cuboid->depth,
                                     cuboid->window.width,
                                     self->pixel_bytes,
                                     shape->type == PXF_F32,
                                     cuboid->skips_nan};
    const int64_t bytes = tile->width * self->pixel_bytes;
    char *spare = tile->scratch + self->spare_at;
    if (pxf_cuboid_is_cube(cuboid)) {
        char *results = pxf_tile_results(tile, y, spare);
        kernels->cube(results, &window, bytes);
        return results;
    }
    for (int64_t offset = 0; offset < bytes && !pxf_tile_is_interrupted(tile); offset += PXF_FILTER_SLACK)
        kernels->bisect(spare, &window, offset);
    if (self->keys == shape->type)
        return spare;
    change_size(shape->type, spare + self->line_pitch, self->keys, spare, tile->width * shape->channels);
    return spare + self->line_pitch;
}

static void run_tile(const pxf_tile *tile) {
    const cuboid_pass *self = (const cuboid_pass *)tile->owner;
    const pxf_cuboid *cuboid = &tile->owner->pass->cuboid;
    const pxf_window *window = &cuboid->window;
    char **lines = (char **)(tile->scratch + self->lines_at);
    const size_t kept = (size_t)(window->height - 1) * (size_t)cuboid->depth;
    for (int64_t y = tile->top - (window->height - 1); y < tile->bottom && !pxf_tile_is_interrupted(tile); y++) {
        memmove((void *)lines, (const void *)(lines + cuboid->depth), kept * sizeof *lines);
        enter_row(tile, y + window->anchor_y, lines + kept);
        if (y < tile->top)
            continue;
        char *results = cuboid->rows ? find_extremes(tile, lines, y) : find_medians(tile, lines, y);
        if (window->shape.type == PXF_F32)
            pxf_key_kernels_of(tile->owner->kernels)->from_keys(results, tile->width * window->shape.channels);
        pxf_tile_store(tile, y, results);
    }
}

const pxf_pass_runner pxf_cuboid_runner = {PXF_WINDOW_RUNNER("rows, from a ring of lines in each slice", cuboid_pass,
                                                             prepare, pxf_window_pass_release, run_tile)};
