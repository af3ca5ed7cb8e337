/* A distance pass on the CPU. A layer is what lies at one place of the first axis: a row of a flat image, or a slice of
 * a volume. Two sweeps leave a few bits for each sample, from which the third makes each layer by itself. */
#include "backends/cpu/pass.h"
#include "core/error.h"
#include "core/interrupt.h"
#include "primitives/distance/cpu/kernels.h"
#include "primitives/point/cpu/routine.h"

enum {
    TASKS_PER_THREAD = 8,
    CARRIED_COLUMNS = 1024,
    /* The columns of a slice that are made into lines together: a cache line of each row, or two. */
    GATHERED_COLUMNS = 16
};

typedef struct distance_pass distance_pass;

typedef struct site {
    const distance_pass *pass;
    const pxf_image *images;
    char *scratch;
    int32_t *bands;
} site;

typedef struct sweep {
    pxf_cpu_pass base;
    const distance_pass *pass;
    void (*run_item)(const site *at, int64_t item);
    int64_t items, task_items;
} sweep;

struct distance_pass {
    sweep sweeps[3];
    const pxf_pass *pass;
    const pxf_distance_kernels *kernels;
    pxf_routine load, store;
    int64_t layers, layer_rows, bands; /* of an image or volume */
    int64_t pitch, columns;            /* in numbers: of one channel of a row, with its slack, and of all in a layer */
    int64_t square_bytes, line_bytes;
    /* A task's scratch memory starts with a layer of squares. */
    int64_t lines_at, spread_at, places_at, roots_at, pixels_at, routine_at;
};

/* Bands are numbered through the whole batch. */
static pxf_gap_band band_at(const site *at, int64_t band, int64_t column) {
    int32_t *zeros = at->bands + 3 * band * at->pass->columns + column;
    return (pxf_gap_band){zeros, zeros + at->pass->columns, zeros + 2 * at->pass->columns};
}

/* Rows are numbered through the whole batch too. */
static pxf_pixel_run row_of(const site *at, int32_t buffer, int64_t row) {
    const int64_t height = at->pass->pass->filtered.height;
    return pxf_image_pixel_run(&at->images[buffer], row / height, row % height, 0);
}

/* An item is one row of each layer of a band. */
static void mark_zeros(const site *at, int64_t item) {
    const distance_pass *self = at->pass;
    const pxf_shape *shape = &self->pass->filtered;
    const int64_t band = item / self->layer_rows, y = item % self->layer_rows,
                  first = band % self->bands * PXF_GAP_BAND;
    int32_t *zeros = band_at(at, band, y * shape->channels * self->pitch).zeros;
    memset(zeros, 0, (size_t)(shape->channels * self->pitch) * sizeof *zeros);
    for (int place = 0; place < pxf_min(PXF_GAP_BAND, self->layers - first); place++) {
        const int64_t layer = band / self->bands * self->layers + first + place;
        pxf_pixel_run row = row_of(at, self->pass->load.sources[0], layer * self->layer_rows + y);
        if (!pxf_point_is_copy(&self->pass->load)) {
            const pxf_pixel_run loaded = pxf_packed_span(at->scratch + self->pixels_at, shape->channels, PXF_U8);
            pxf_routine_run(&self->load, at->scratch + self->routine_at, &row, &loaded, shape->width);
            row = loaded;
        }
        for (int32_t c = 0; c < shape->channels; c++)
            self->kernels->mark(zeros + c * self->pitch, (const uint8_t *)row.data + c * row.channel_step,
                                row.pixel_step, place, shape->width);
    }
}

/* An item is some columns of an image or volume, through all its bands. */
static void carry_gaps(const site *at, int64_t item) {
    const distance_pass *self = at->pass;
    const int64_t pieces = pxf_divide_up(self->columns, CARRIED_COLUMNS), column = item % pieces * CARRIED_COLUMNS;
    const int64_t count = pxf_min(CARRIED_COLUMNS, self->columns - column);
    const int64_t first = item / pieces * self->bands, last = first + self->bands - 1;
    for (int64_t i = 0; i < count; i++)
        band_at(at, first, column).before[i] = band_at(at, last, column).after[i] = PXF_FAR_GAP;
    for (int64_t k = 0; k < self->bands - 1; k++) {
        const pxf_gap_band upper = band_at(at, first + k, column), lower = band_at(at, last - k, column);
        int32_t *before = band_at(at, first + k + 1, column).before, *after = band_at(at, last - k - 1, column).after;
        for (int64_t i = 0; i < count; i++)
            before[i] = pxf_gap_before_next(upper.zeros[i], upper.before[i]);
        for (int64_t i = 0; i < count; i++)
            after[i] = pxf_gap_after_previous(lower.zeros[i], lower.after[i]);
    }
}

/* Between `count` columns of a layer, from `columns`, and as many lines. */
PXF_INLINE void turn(const distance_pass *self, int64_t size, bool to_lines, char *columns, char *lines,
                     int64_t count) {
    const int64_t row_bytes = self->pass->filtered.channels * self->pitch * size, step = self->line_bytes;
    for (int64_t y = 0; y < self->layer_rows; y++, columns += row_bytes, lines += size) {
        if (to_lines)
            pxf_copy_spaced(lines, step, columns, size, size, count);
        else
            pxf_copy_spaced(columns, size, lines, step, size, count);
    }
}

/* Along Y, for one channel of a slice. */
PXF_INLINE void spread_down(const site *at, int64_t size, char *squares) {
    const distance_pass *self = at->pass;
    char *lines = at->scratch + self->lines_at, *spread = at->scratch + self->spread_at;
    for (int64_t x = 0; x < self->pass->filtered.width && !pxf_is_interrupted(); x += GATHERED_COLUMNS) {
        const int64_t count = pxf_min(GATHERED_COLUMNS, self->pass->filtered.width - x);
        turn(self, size, true, squares + x * size, lines, count);
        for (int64_t i = 0; i < count; i++)
            self->kernels->spread(spread + i * self->line_bytes, lines + i * self->line_bytes,
                                  self->pass->distance.infinity, self->layer_rows,
                                  (int32_t *)(at->scratch + self->places_at));
        turn(self, size, false, squares + x * size, spread, count);
    }
}

/* Along X, and on to the target. */
static void finish_row(const site *at, char *squares, int64_t row) {
    const distance_pass *self = at->pass;
    const pxf_pass *pass = self->pass;
    const int32_t channels = pass->filtered.channels;
    float *roots = (float *)(at->scratch + self->roots_at);
    for (int32_t c = 0; c < channels; c++) {
        self->kernels->spread(at->scratch + self->spread_at, squares + c * self->pitch * self->square_bytes,
                              pass->distance.infinity, pass->filtered.width,
                              (int32_t *)(at->scratch + self->places_at));
        self->kernels->take_roots(roots + c * self->pitch, at->scratch + self->spread_at, pass->distance.infinity,
                                  pass->filtered.width);
    }
    pxf_pixel_run sources[PXF_MAX_SOURCES] = {
        {(char *)roots, sizeof *roots, self->pitch * (int64_t)sizeof *roots, channels, PXF_F32}};
    for (int32_t s = 1; s < pass->store.source_count; s++)
        sources[s] = row_of(at, pass->store.sources[s], row);
    const pxf_pixel_run target = row_of(at, pass->target, row);
    pxf_routine_run(&self->store, at->scratch + self->routine_at, sources, &target, pass->filtered.width);
}

/* An item is a layer. */
static void make_layer(const site *at, int64_t layer) {
    const distance_pass *self = at->pass;
    const int64_t place = layer % self->layers, channel_bytes = self->pitch * self->square_bytes;
    const int32_t channels = self->pass->filtered.channels;
    self->kernels->square_gaps(at->scratch, band_at(at, layer / self->layers * self->bands + place / PXF_GAP_BAND, 0),
                               (int)(place % PXF_GAP_BAND), self->pass->distance.infinity, self->columns);
    for (int32_t c = 0; self->layer_rows > 1 && c < channels; c++) {
        if (self->pass->distance.is_wide)
            spread_down(at, sizeof(uint64_t), at->scratch + c * channel_bytes);
        else
            spread_down(at, sizeof(uint32_t), at->scratch + c * channel_bytes);
    }
    for (int64_t y = 0; y < self->layer_rows && !pxf_is_interrupted(); y++)
        finish_row(at, at->scratch + y * channels * channel_bytes, layer * self->layer_rows + y);
}

/* Returns its bytes. */
static int64_t lay_out_scratch(distance_pass *self) {
    const int64_t longest = pxf_max(self->pitch, self->layer_rows + PXF_DISTANCE_SLACK);
    const int64_t row = self->pitch * self->pass->filtered.channels;
    const int64_t lines = self->layer_rows > 1 ? GATHERED_COLUMNS : 0;
    int64_t bytes = 0;
    self->line_bytes = pxf_spread_pitch((self->layer_rows + PXF_DISTANCE_SLACK) * self->square_bytes);
    pxf_append_part(&bytes, self->columns, self->square_bytes);
    self->lines_at = pxf_append_part(&bytes, lines, self->line_bytes);
    self->spread_at = pxf_append_part(&bytes, pxf_max(lines * self->line_bytes, self->pitch * self->square_bytes), 1);
    self->places_at = pxf_append_part(&bytes, 2 * longest, sizeof(int32_t));
    self->roots_at = pxf_append_part(&bytes, row, sizeof(float));
    self->pixels_at = pxf_append_part(&bytes, row, 1);
    self->routine_at = bytes;
    return bytes + pxf_max(pxf_routine_scratch_bytes(&self->load), pxf_routine_scratch_bytes(&self->store));
}

static void plan_sweeps(distance_pass *self, int64_t threads) {
    const int64_t units = self->pass->filtered.batch / self->pass->depth, scratch_bytes = lay_out_scratch(self);
    const sweep steps[] = {{.run_item = mark_zeros, .items = units * self->bands * self->layer_rows},
                           {.run_item = carry_gaps, .items = units * pxf_divide_up(self->columns, CARRIED_COLUMNS)},
                           {.run_item = make_layer, .items = units * self->layers}};
    /* For each sample, in passes through a simple kernel. */
    const double works[] = {1, 0.25, 16};
    for (size_t i = 0; i < PXF_COUNT(steps); i++) {
        sweep *own = &self->sweeps[i];
        const double work = works[i] * pxf_sample_count(&self->pass->filtered) / (double)steps[i].items;
        const int64_t share =
            pxf_min(steps[i].items / (threads * TASKS_PER_THREAD), (int64_t)(PXF_LONG_TASK_WORK / work));
        *own = steps[i];
        own->pass = self;
        own->task_items = pxf_max(share, (int64_t)(PXF_LEAST_TASK_WORK / work) + 1);
        own->base = (pxf_cpu_pass){&pxf_distance_runner, pxf_divide_up(own->items, own->task_items), scratch_bytes,
                                   .next = i + 1 < PXF_COUNT(steps) ? &own[1].base : NULL};
    }
    pxf_append_part(&self->sweeps[0].base.shared_bytes, 3 * units * self->bands,
                    self->columns * (int64_t)sizeof(int32_t));
}

static pxf_status prepare(pxf_cpu_pass *base, const pxf_pass_setting *setting, pxf_error *error) {
    distance_pass *self = (distance_pass *)base;
    const pxf_pass *pass = self->pass = setting->pass;
    const pxf_shape sources[PXF_MAX_SOURCES] = {
        pass->filtered, setting->buffers[pass->store.source_count > 1 ? pass->store.sources[1] : 0].shape};
    PXF_TRY(pxf_routine_compile(&self->store, &pass->store, sources, setting->kernels, error));
    PXF_TRY(pxf_routine_compile(&self->load, &pass->load, &setting->buffers[pass->load.sources[0]].shape,
                                setting->kernels, error));
    self->store.streams = pxf_shape_bytes(&setting->buffers[pass->target].shape) >= PXF_LARGE_IMAGE_BYTES;
    self->kernels = pass->distance.is_wide ? &pxf_wide_distance_kernels : pxf_distance_kernels_of(setting->kernels);
    self->square_bytes = pass->distance.is_wide ? sizeof(uint64_t) : sizeof(uint32_t);
    self->layers = pass->depth > 1 ? pass->depth : pass->filtered.height;
    self->layer_rows = pass->depth > 1 ? pass->filtered.height : 1;
    self->bands = pxf_divide_up(self->layers, PXF_GAP_BAND);
    self->pitch = pxf_round_up(pass->filtered.width + PXF_DISTANCE_SLACK, PXF_WIDEST_VECTOR / sizeof(int32_t));
    self->columns = self->layer_rows * pass->filtered.channels * self->pitch;
    plan_sweeps(self, setting->threads);
    return PXF_OK;
}

static void release(pxf_cpu_pass *base) {
    pxf_routine_free(&((distance_pass *)base)->load);
    pxf_routine_free(&((distance_pass *)base)->store);
}

static void run_task(const pxf_cpu_pass *base, const pxf_image images[], int64_t task, char *scratch, void *shared) {
    const sweep *own = (const sweep *)base;
    site at = {own->pass, images, .bands = shared};
    at.scratch = scratch;
    for (int64_t item = task * own->task_items; item < pxf_min((task + 1) * own->task_items, own->items); item++)
        own->run_item(&at, item);
}

const pxf_pass_runner pxf_distance_runner = {"gaps along one axis, then lines", sizeof(distance_pass), prepare, release,
                                             .run_task = run_task};
