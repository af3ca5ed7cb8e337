/* Cutting a pass of connected components into tasks and laying out its memory. */
#include "primitives/components/cpu/components_pass.h"

#include "core/error.h"

enum {
    /* The seam of a flat band is one row, so there can be more of those than threads. */
    FLAT_BANDS_PER_THREAD = 3,
    PAINTS_PER_THREAD = 8,
    MOST_BAND_RUNS = 1 << 30
};

static pxf_status compile_programs(pxf_components_pass *self, const pxf_pass_setting *setting, pxf_error *error) {
    const pxf_point_program *load = &self->pass->load, *store = &self->pass->store;
    const pxf_shape sources[PXF_MAX_SOURCES] = {
        self->pass->filtered, setting->buffers[store->source_count > 1 ? store->sources[1] : 0].shape};
    PXF_TRY(pxf_routine_compile(&self->store, store, sources, setting->kernels, error));
    self->store.streams = pxf_shape_bytes(&setting->buffers[self->pass->target].shape) >= PXF_LARGE_IMAGE_BYTES;
    return pxf_routine_compile(&self->load, load, &setting->buffers[load->sources[0]].shape, setting->kernels, error);
}

/* The rows in each of about so many pieces of the whole batch. */
static int64_t share_rows(const pxf_components_pass *self, int64_t pieces) {
    const pxf_shape *shape = &self->pass->filtered;
    const int64_t least = pxf_divide_up(PXF_LEAST_TASK_WORK, shape->width * shape->channels);
    return pxf_max(pxf_divide_up(self->rows, pxf_divide_up(pieces, shape->batch / self->depth)), least);
}

static void cut_bands(pxf_components_pass *self, int64_t threads) {
    const pxf_shape *shape = &self->pass->filtered;
    const int64_t row_runs = pxf_divide_up(shape->width, 2);
    int64_t rows = self->depth > 1 ? pxf_round_up(share_rows(self, threads), shape->height)
                                   : share_rows(self, threads > 1 ? threads * FLAT_BANDS_PER_THREAD : 1);
    rows = pxf_min(pxf_min(rows, self->rows), MOST_BAND_RUNS / row_runs);
    self->band_rows = rows;
    self->bands = pxf_divide_up(self->rows, rows);
    self->band_runs = rows * row_runs;
    /* With diagonals, a square of four pixels has at most one object. A band cuts at most two slices. */
    const int64_t slices = self->depth > 1 ? rows / shape->height + 2 : 1;
    self->band_objects = row_runs * (self->pass->components.rule.diagonal ? pxf_min(rows, rows / 2 + slices) : rows);
    self->painted_rows = share_rows(self, threads * PAINTS_PER_THREAD);
}

static void lay_out_record(pxf_components_pass *self) {
    const bool has_seeds = self->pass->components.rule.weight == PXF_WEIGH_SEEDS;
    int64_t *bytes = &self->record_bytes;
    pxf_append_part(bytes, self->rows * self->words, sizeof(uint64_t));
    self->seeds_at = pxf_append_part(bytes, has_seeds ? self->rows * self->words : 0, sizeof(uint64_t));
    self->first_runs_at = pxf_append_part(bytes, self->rows, sizeof(uint32_t));
    self->counts_at = pxf_append_part(bytes, self->bands, sizeof(uint32_t));
    self->parents_at = pxf_append_part(bytes, self->bands * self->band_runs, sizeof(uint32_t));
    self->objects_at = pxf_append_part(bytes, self->bands * self->band_objects, sizeof(int64_t));
}

/* Returns its bytes. */
static int64_t lay_out_scratch(pxf_components_pass *self) {
    const pxf_shape *shape = &self->pass->filtered;
    int64_t bytes = 0;
    pxf_append_part(&self->channel_bytes, self->words * PXF_WORD_BITS, (int64_t)pxf_type_size(shape->type));
    pxf_append_part(&bytes, shape->channels, self->channel_bytes);
    self->pixels_at = pxf_append_part(&bytes, shape->channels > 1 ? shape->channels : 0, self->channel_bytes);
    self->values_at = pxf_append_part(&bytes, self->words * PXF_WORD_BITS / 2 + 4, sizeof(uint32_t));
    self->routine_at = bytes;
    return bytes + pxf_max(pxf_routine_scratch_bytes(&self->load), pxf_routine_scratch_bytes(&self->store));
}

static void plan_sweeps(pxf_components_pass *self, int64_t scratch_bytes) {
    const int64_t channels = self->pass->filtered.channels, volumes = self->pass->filtered.batch / self->depth;
    const int64_t pieces[] = {[PXF_FIND_IN_BANDS] = self->bands,
                              [PXF_JOIN_BANDS] = channels,
                              [PXF_PAINT_OBJECTS] = pxf_divide_up(self->rows, self->painted_rows)};
    for (pxf_components_step step = 0; step < PXF_COMPONENTS_STEPS; step++)
        self->sweeps[step] =
            (pxf_components_sweep){{&pxf_components_runner, volumes * pieces[step], scratch_bytes,
                                    .next = step == PXF_PAINT_OBJECTS ? NULL : &self->sweeps[step + 1].base},
                                   self,
                                   step,
                                   pieces[step]};
    self->sweeps[0].base.has_reserve = true;
    pxf_append_part(&self->sweeps[0].base.shared_bytes, volumes * channels, self->record_bytes);
}

static pxf_status prepare(pxf_cpu_pass *base, const pxf_pass_setting *setting, pxf_error *error) {
    pxf_components_pass *self = (pxf_components_pass *)base;
    const pxf_pass *pass = self->pass = setting->pass;
    self->kernels = setting->kernels;
    self->depth = pxf_components_depth(&pass->components, pass->depth);
    self->rows = self->depth * pass->filtered.height;
    self->words = pxf_divide_up(pass->filtered.width, PXF_WORD_BITS);
    PXF_TRY(compile_programs(self, setting, error));
    cut_bands(self, setting->threads);
    lay_out_record(self);
    plan_sweeps(self, lay_out_scratch(self));
    return PXF_OK;
}

static void release(pxf_cpu_pass *base) {
    pxf_routine_free(&((pxf_components_pass *)base)->store);
    pxf_routine_free(&((pxf_components_pass *)base)->load);
}

static void run_task(const pxf_cpu_pass *base, const pxf_image images[], int64_t task, char *scratch, void *shared) {
    static void (*const steps[])(const pxf_components_site *, int64_t) = {[PXF_FIND_IN_BANDS] = pxf_find_in_band,
                                                                          [PXF_JOIN_BANDS] = pxf_join_bands,
                                                                          [PXF_PAINT_OBJECTS] = pxf_paint_objects};
    const pxf_components_sweep *sweep = (const pxf_components_sweep *)base;
    const pxf_components_pass *self = sweep->pass;
    pxf_components_site site = {self, images, .volume = task / sweep->pieces};
    site.scratch = scratch;
    site.records = (char *)shared + site.volume * self->pass->filtered.channels * self->record_bytes;
    steps[sweep->step](&site, task % sweep->pieces);
}

const pxf_pass_runner pxf_components_runner = {"runs of bits, joined in bands", sizeof(pxf_components_pass), prepare,
                                               release, .run_task = run_task};
