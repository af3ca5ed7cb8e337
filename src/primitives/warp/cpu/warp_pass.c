/* A warp pass. A task goes through its part of the result cell by cell, and stores whole rows of cells. */
#include "primitives/warp/cpu/warp_pass.h"

#include "core/error.h"
#include "primitives/remap/cpu/kernels.h"

enum {
    STRIP_BYTES = 4096,
    /* A patch holds the box of a cell that is halved and turned by any angle, unless its pixels are large. */
    PATCH_PIXELS = 186 * 186,
    PATCH_BYTES = 256 << 10,
    PLANE_FLOATS = PXF_WARP_CELL + PXF_WARP_LANES
};

static bool takes_bytes(const pxf_pass *pass) {
    return pass->warp.filter == PXF_WARP_LINEAR && pass->filtered.type == PXF_U8;
}

static void reserve_scratch(pxf_warp_pass *self, int64_t source_bytes) {
    pxf_window_pass *tiles = &self->tiles;
    const pxf_pass *pass = tiles->pass;
    const int64_t pixel = tiles->loader.pixel_bytes, float_pixel = pass->filtered.channels * (int64_t)sizeof(float);
    const int64_t arranged = pass->warp.filter == PXF_WARP_NEAREST ? pixel
                             : takes_bytes(pass)                   ? 2 * pixel
                                                                   : float_pixel;
    const int64_t rows = pxf_min(PXF_WARP_CELL, pass->filtered.height);
    self->patch_pixels =
        pxf_max(pxf_min(PATCH_PIXELS, PATCH_BYTES / pxf_max(arranged, 1)), (int64_t)PXF_PATCH_WIDTH * PXF_WARP_CUBIC);
    self->results_pitch = pxf_spread_pitch(tiles->result_bytes + PXF_WARP_LANES * pixel + PXF_WIDEST_VECTOR);
    self->offsets.setting = pxf_reserve_scratch(tiles, sizeof(pxf_warp_setting));
    self->offsets.fill = pxf_reserve_scratch(tiles, PXF_PATCH_WIDTH * pixel);
    self->offsets.picked = pxf_reserve_scratch(tiles, PXF_PATCH_WIDTH * source_bytes);
    self->offsets.loaded = pxf_reserve_scratch(tiles, self->patch_pixels * pixel);
    self->offsets.arranged = pxf_reserve_scratch(tiles, self->patch_pixels * arranged + PXF_WIDEST_VECTOR);
    self->offsets.floats = pxf_reserve_scratch(tiles, PXF_PATCH_WIDTH * float_pixel);
    self->offsets.planes = pxf_reserve_scratch(tiles, PLANE_FLOATS * float_pixel);
    self->offsets.results = pxf_reserve_scratch(tiles, rows * self->results_pitch);
}

static pxf_status prepare(pxf_cpu_pass *base, const pxf_pass_setting *setting, pxf_error *error) {
    pxf_warp_pass *self = (pxf_warp_pass *)base;
    const pxf_pass *pass = setting->pass;
    const pxf_tiling tiling = {.widest = pxf_max(STRIP_BYTES / pxf_pixel_bytes(&pass->filtered), PXF_WARP_CELL),
                               .lowest = PXF_WARP_CELL,
                               .work_of_pixel = 4.0 * pass->warp.filter * pass->filtered.channels};
    PXF_TRY(pxf_window_pass_init(&self->tiles, setting, &tiling, error));
    self->tiles.store.streams = pxf_shape_bytes(&pass->filtered) >= PXF_LARGE_IMAGE_BYTES;
    self->kernels = pxf_warp_kernels_of(setting->kernels);
    self->setting.map = pxf_warp_map_of(&pass->warp);
    for (int32_t c = 0; c < pass->filtered.channels; c++)
        pxf_sample_put(pass->filtered.type, self->setting.fill + c * pxf_sample_bytes(pass->filtered.type),
                       pass->warp.fill[c]);
    reserve_scratch(self, pxf_pixel_bytes(&setting->buffers[pass->load.sources[0]].shape));
    return PXF_OK;
}

/* A row of packed pixels becomes one of floats in each of the planes, which are `plane_step` floats apart. */
static void split_floats(const pxf_warp_task *at, const char *pixels, int64_t count, float *planes,
                         int64_t plane_step) {
    const pxf_kernels *kernels = at->self->tiles.kernels;
    const pxf_shape *shape = &at->self->tiles.pass->filtered;
    if (shape->type != PXF_F32) {
        char *widened = shape->channels == 1 ? (char *)planes : at->tile->scratch + at->self->offsets.floats;
        kernels->widen[shape->type](widened, &(pxf_operands){.values = {pixels}, .masks = {-1}},
                                    count * shape->channels);
        if (shape->channels == 1)
            return;
        pixels = widened;
    }
    void *to[PXF_MAX_CHANNELS];
    for (int32_t c = 0; c < shape->channels; c++)
        to[c] = planes + c * plane_step;
    kernels->split[PXF_F32](to, pixels, shape->channels, count);
}

/* Gives the row the patch in the form that its kernel reads. Returns the bytes from one plane of it to the next. */
static int64_t arrange(const pxf_warp_task *at, const pxf_patch *patch, pxf_warp_row *row) {
    const pxf_pass *pass = at->self->tiles.pass;
    const int64_t bytes = patch->width * at->self->tiles.loader.pixel_bytes;
    char *to = at->tile->scratch + at->self->offsets.arranged;
    row->patch = to;
    if (pass->warp.filter == PXF_WARP_NEAREST) {
        row->pitch = bytes;
        pxf_copy_spaced(to, bytes, patch->pixels, patch->pitch, bytes, patch->height);
    } else if (takes_bytes(pass)) {
        row->pitch = 2 * bytes;
        for (int64_t j = 0; j + 1 < patch->height; j++)
            at->self->kernels->pair_rows(to + j * row->pitch, patch->pixels + j * patch->pitch,
                                         patch->pixels + (j + 1) * patch->pitch, bytes);
    } else {
        row->pitch = patch->width * (int64_t)sizeof(float);
        for (int64_t j = 0; j < patch->height; j++)
            split_floats(at, patch->pixels + j * patch->pitch, patch->width, (float *)(void *)(to + j * row->pitch),
                         patch->width * patch->height);
    }
    return row->pitch * patch->height;
}

static void interpolate_floats(const pxf_warp_task *at, pxf_warp_row *row, int64_t plane_bytes, char *to) {
    const pxf_kernels *kernels = at->self->tiles.kernels;
    const pxf_pass *pass = at->self->tiles.pass;
    const int32_t channels = pass->filtered.channels;
    const char *patch = row->patch;
    char *floats = pass->filtered.type == PXF_F32 ? to : at->tile->scratch + at->self->offsets.floats;
    float *first_plane = (float *)(void *)(channels == 1 ? floats : at->tile->scratch + at->self->offsets.planes);
    const void *planes[PXF_MAX_CHANNELS];
    for (int64_t c = 0; c < channels; c++) {
        row->patch = patch + c * plane_bytes;
        planes[c] = first_plane + c * PLANE_FLOATS;
        at->self->kernels->floats(row, (int32_t)pass->warp.filter, first_plane + c * PLANE_FLOATS);
    }
    row->patch = patch;
    if (channels > 1)
        kernels->merge[PXF_F32](floats, planes, channels, row->count);
    if (floats != to)
        kernels->round[pass->filtered.type](to, &(pxf_operands){.values = {floats}, .masks = {-1}},
                                            (int64_t)row->count * channels);
}

static void interpolate(const pxf_warp_task *at, pxf_warp_row *row, int64_t plane_bytes, char *to) {
    const pxf_pass *pass = at->self->tiles.pass;
    if (pass->warp.filter == PXF_WARP_NEAREST)
        at->self->kernels->nearest(row, at->self->tiles.loader.pixel_bytes, to);
    else if (takes_bytes(pass))
        at->self->kernels->bytes(row, pass->filtered.channels, (uint8_t *)to);
    else
        interpolate_floats(at, row, plane_bytes, to);
}

/* The part of a cell that a task makes. */
typedef struct cell_job {
    pxf_warp_box tile; /* in the whole result */
    pxf_warp_cell cell;
    pxf_warp_box box;
    bool is_fill, has_patch;
} cell_job;

/* From pixel (x, y) of the pass's part of the result. */
static cell_job plan_cell(const pxf_warp_task *at, int64_t x, int64_t y) {
    const pxf_warp *warp = &at->self->tiles.pass->warp;
    const int64_t starts[] = {x, y}, ends[] = {at->tile->x + at->tile->width, at->tile->bottom};
    cell_job job = {0};
    for (int axis = 0; axis < 2; axis++) {
        job.tile.first[axis] = (int)starts[axis] + at->map->result_first[axis];
        job.tile.length[axis] =
            (int)pxf_min(PXF_WARP_CELL - job.tile.first[axis] % PXF_WARP_CELL, ends[axis] - starts[axis]);
    }
    if (warp->is_projective)
        job.cell = pxf_warp_cell_at(at->map, job.tile.first[0], job.tile.first[1]);
    if (warp->is_projective && !job.cell.is_mild)
        return job;
    pxf_warp_find_box(at->map, &job.cell, warp->is_projective, (int)warp->filter, &job.tile, &job.box);
    job.is_fill = warp->window.border == PXF_BORDER_CONSTANT && pxf_warp_misses(at->map, &job.box);
    job.has_patch = !job.is_fill && job.box.length[0] <= PXF_PATCH_WIDTH &&
                    (int64_t)job.box.length[0] * job.box.length[1] <= at->self->patch_pixels;
    return job;
}

/* A box's rows are too short for the processor to see them coming. It is inlined because GCC drops calls of a function
 * that only prefetches. */
PXF_INLINE void prefetch_share(const pxf_warp_task *at, const pxf_warp_box *box, int64_t share) {
    const int64_t x = (int64_t)box->first[0] - at->map->held_first[0];
    const int64_t top = (int64_t)box->first[1] - at->map->held_first[1],
                  rows = pxf_divide_up(box->length[1], PXF_WARP_CELL);
    const int64_t end = pxf_min(top + pxf_min((share + 1) * rows, box->length[1]), at->map->held_length[1]);
    if (x < 0 || x + box->length[0] > at->map->held_length[0])
        return;
    for (int64_t y = pxf_max(top + share * rows, 0); y < end; y++)
        pxf_prefetch_bytes(at->source.data + y * at->source_pitch + x * at->source.pixel_step,
                           box->length[0] * at->source.pixel_step);
}

static void run_from_patch(const pxf_warp_task *at, const cell_job *job, const cell_job *next, char *to) {
    const pxf_warp_pass *self = at->self;
    const bool is_projective = self->tiles.pass->warp.is_projective;
    const bool prefetches = self->tiles.prefetches && next->has_patch && pxf_pixel_run_is_packed(&at->source);
    const int32_t x = job->tile.first[0], y = job->tile.first[1];
    const pxf_patch patch = pxf_load_box(at, &job->box);
    pxf_warp_row row = {.count = job->tile.length[0]};
    const int64_t plane_bytes = arrange(at, &patch, &row);
    int64_t starts[2];
    for (int axis = 0; axis < 2; axis++) {
        const int64_t first = pxf_warp_column_part(at->map, axis, x);
        starts[axis] =
            (is_projective ? job->cell.centre_position[axis] : first) - (int64_t)job->box.first[axis] * PXF_WARP_ONE;
        for (int32_t i = 0; !is_projective && i < row.count; i++)
            row.positions[axis][i] = (int32_t)(pxf_warp_column_part(at->map, axis, x + i) - first);
    }
    for (int32_t j = 0; j < job->tile.length[1]; j++, to += self->results_pitch) {
        if (prefetches)
            prefetch_share(at, &next->box, j);
        if (is_projective)
            self->kernels->project(&row, &job->cell, x - job->cell.centre[0], y + j - job->cell.centre[1]);
        for (int axis = 0; axis < 2; axis++)
            row.shifts[axis] = (int32_t)(starts[axis] + pxf_warp_row_part(at->map, axis, y + j));
        interpolate(at, &row, plane_bytes, to);
    }
}

/* Where the box is too large, or there is none, each row has a patch of just its pixels' taps. */
static void run_from_taps(const pxf_warp_task *at, const cell_job *job, char *to) {
    const pxf_warp *warp = &at->self->tiles.pass->warp;
    pxf_warp_row row = {.count = job->tile.length[0]};
    for (int32_t j = 0; j < job->tile.length[1]; j++, to += at->self->results_pitch) {
        int32_t firsts[2][PXF_WARP_CELL];
        for (int32_t i = 0; i < row.count; i++) {
            for (int axis = 0; axis < 2; axis++) {
                const int64_t position = pxf_warp_position(at->map, &job->cell, warp->is_projective, axis,
                                                           job->tile.first[0] + i, job->tile.first[1] + j);
                firsts[axis][i] = (int32_t)(position >> PXF_WARP_BITS);
                row.positions[axis][i] = (int32_t)(position & (PXF_WARP_ONE - 1));
            }
            row.positions[0][i] += i * (int32_t)warp->filter * PXF_WARP_ONE;
        }
        const pxf_patch patch = pxf_load_taps(at, firsts[0], firsts[1], row.count);
        interpolate(at, &row, arrange(at, &patch, &row), to);
    }
}

static void run_cell(const pxf_warp_task *at, const cell_job *job, const cell_job *next, char *to) {
    if (job->has_patch)
        run_from_patch(at, job, next, to);
    else if (!job->is_fill)
        run_from_taps(at, job, to);
    for (int32_t j = 0; job->is_fill && j < job->tile.length[1]; j++)
        memcpy(to + j * at->self->results_pitch, at->fill,
               (size_t)(job->tile.length[0] * at->self->tiles.loader.pixel_bytes));
}

static void run_tile(const pxf_tile *tile) {
    const pxf_warp_pass *self = (const pxf_warp_pass *)tile->owner;
    const pxf_warp_setting *setting = (const pxf_warp_setting *)(void *)(tile->scratch + self->offsets.setting);
    const int64_t pixel = self->tiles.loader.pixel_bytes, end = tile->x + tile->width;
    char *fill = tile->scratch + self->offsets.fill, *results = tile->scratch + self->offsets.results;
    PXF_WITH_PIXEL_SIZE(size, pixel, pxf_copy_spaced(fill, size, setting->fill, 0, size, PXF_PATCH_WIDTH))
    pxf_warp_task at = {self,
                        tile,
                        &setting->map,
                        pxf_image_pixel_run(tile->site.image, tile->site.n, 0, 0),
                        tile->site.image->stride_y,
                        .fill = fill};
    at.is_in_place = self->tiles.loader.is_copy && pxf_pixel_run_is_packed(&at.source);
    cell_job next = plan_cell(&at, tile->x, tile->top);
    for (int64_t y = tile->top, rows = 0; y < tile->bottom; y += rows) {
        rows = next.tile.length[1];
        for (int64_t x = tile->x; x < end;) {
            const cell_job job = next;
            char *to = results + (x - tile->x) * pixel;
            x += job.tile.length[0];
            if (x < end || y + rows < tile->bottom)
                next = x < end ? plan_cell(&at, x, y) : plan_cell(&at, tile->x, y + rows);
            run_cell(&at, &job, &next, to);
        }
        for (int64_t j = 0; j < rows; j++)
            pxf_tile_store(tile, y + j, results + j * self->results_pitch);
    }
}

void pxf_run_warp_task(const pxf_warp_pass *self, const pxf_warp_setting *setting, const pxf_image images[],
                       int64_t task, char *scratch) {
    memcpy(scratch + self->offsets.setting, setting, sizeof *setting);
    pxf_run_window_task(&self->tiles.base, images, task, scratch, NULL);
}

static void run_task(const pxf_cpu_pass *base, const pxf_image images[], int64_t task, char *scratch, void *shared) {
    (void)shared;
    const pxf_warp_pass *self = (const pxf_warp_pass *)base;
    pxf_run_warp_task(self, &self->setting, images, task, scratch);
}

const pxf_pass_runner pxf_warp_runner = {"cells, each from a patch of the input",
                                         sizeof(pxf_warp_pass),
                                         prepare,
                                         pxf_window_pass_release,
                                         run_task,
                                         .run_tile = run_tile,
                                         .special_case = &pxf_skew_runner};
