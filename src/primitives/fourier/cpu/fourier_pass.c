/* Cutting a Fourier pass into tasks and laying out its memory. */
#include "primitives/fourier/cpu/fourier_pass.h"

#include <stdlib.h>

#include "core/error.h"

enum {
    CHUNK_SAMPLES = 2048,
    /* What a sweep costs for each sample, in simple kernels. */
    SAMPLE_WORK = 8
};

/* Lanes that a thin image left empty would cost several times its own memory. */
static const pxf_fourier_kernels *choose_kernels(const pxf_fourier *fourier, const pxf_fourier_kernels *widest) {
    return pxf_min(fourier->input.width, fourier->height) >= widest->lanes ? widest : &pxf_plain_fourier_kernels;
}

/* An odd number of items or cache lines spreads long arrays over the cache's sets. */
static int64_t spread(int64_t count) {
    return count < PXF_WIDEST_VECTOR ? count : count | 1;
}

static pxf_status cut_chunks(pxf_fourier_pass *self, pxf_error *error) {
    const pxf_fourier *fourier = self->fourier;
    const int64_t width = fourier->input.width, channels = pxf_max(fourier->input.channels, fourier->result.channels);
    self->chunk_pixels = pxf_divide_up(width, pxf_divide_up(width, CHUNK_SAMPLES / channels));
    const int64_t row_bytes = self->chunk_pixels * channels * (int64_t)sizeof(float);
    self->staged_row_bytes = (pxf_divide_up(row_bytes, PXF_WIDEST_VECTOR) | 1) * PXF_WIDEST_VECTOR;
    self->sample_offsets = calloc((size_t)(self->chunk_pixels * self->planes), sizeof *self->sample_offsets);
    if (!self->sample_offsets)
        return pxf_fail_memory(error, "a plan");
    for (int64_t i = 0; i < self->chunk_pixels * self->planes; i++)
        self->sample_offsets[i] = i % self->planes * self->line_floats + i / self->planes * self->band_rows;
    return PXF_OK;
}

static pxf_status compile_programs(pxf_fourier_pass *self, const pxf_pass_setting *setting, pxf_error *error) {
    const pxf_point_program *load = &self->pass->load, *store = &self->pass->store;
    pxf_shape sources[PXF_MAX_SOURCES] = {self->fourier->result};
    for (int32_t s = 1; s < store->source_count; s++)
        sources[s] = setting->buffers[store->sources[s]].shape;
    PXF_TRY(pxf_routine_compile(&self->load, load, &setting->buffers[load->sources[0]].shape, setting->kernels, error));
    PXF_TRY(pxf_routine_compile(&self->store, store, sources, setting->kernels, error));
    pxf_routine_shorten(&self->load, self->chunk_pixels);
    pxf_routine_shorten(&self->store, self->chunk_pixels);
    return PXF_OK;
}

static void share_out(pxf_fourier_sweep *sweep, int64_t owners, int64_t steps_per_owner, int64_t step_samples) {
    sweep->owners = owners;
    sweep->steps_per_owner = steps_per_owner;
    sweep->steps_per_task = pxf_divide_up(PXF_LEAST_TASK_WORK / SAMPLE_WORK, step_samples);
    sweep->base.task_count = pxf_divide_up(owners * steps_per_owner, sweep->steps_per_task);
}

static void plan_bands(const pxf_fourier_pass *self, pxf_fourier_sweep *sweep, int64_t rows, bool transforms,
                       const pxf_routine *routine) {
    const pxf_fourier *fourier = self->fourier;
    share_out(sweep, fourier->input.batch, pxf_divide_up(rows, self->band_rows),
              self->band_rows * fourier->width * self->planes);
    const int64_t line_bytes = transforms ? self->planes * self->line_floats * (int64_t)sizeof(float) : 0;
    sweep->offsets.lines = transforms ? pxf_axis_spare_bytes(&self->across) : 0;
    sweep->offsets.staging = pxf_round_up(sweep->offsets.lines + line_bytes, PXF_WIDEST_VECTOR);
    sweep->offsets.routine = sweep->offsets.staging + self->band_rows * self->staged_row_bytes;
    sweep->base.scratch_bytes = sweep->offsets.routine + pxf_routine_scratch_bytes(routine);
}

static void plan_sweeps(pxf_fourier_pass *self) {
    const pxf_fourier *fourier = self->fourier;
    pxf_fourier_sweep *sweeps = self->sweeps;
    const bool takes_pixels = fourier->mode != PXF_FOURIER_INVERSE;
    const bool gives_pixels = fourier->mode == PXF_FOURIER_INVERSE || fourier->mode == PXF_FOURIER_FILTER;
    sweeps[0].step = takes_pixels ? pxf_rows_forward : pxf_fold_spectrum;
    plan_bands(self, &sweeps[0], fourier->height, takes_pixels, &self->load);
    sweeps[1].step = pxf_transform_strip;
    share_out(&sweeps[1], fourier->input.batch * self->planes, self->strip_count, self->strip_floats);
    sweeps[1].base.scratch_bytes = pxf_axis_spare_bytes(&self->down);
    sweeps[2].step = gives_pixels ? pxf_rows_backward : pxf_unfold_spectrum;
    plan_bands(self, &sweeps[2], fourier->result.height, gives_pixels, &self->store);
    for (size_t s = 0; s < PXF_COUNT(self->sweeps); s++) {
        sweeps[s].pass = self;
        sweeps[s].base.runner = &pxf_fourier_runner;
        sweeps[s].base.next = s + 1 < PXF_COUNT(self->sweeps) ? &sweeps[s + 1].base : NULL;
    }
}

/* More than can be counted is more than can be allocated, which the first run reports. */
static int64_t plan_shared_memory(pxf_fourier_pass *self) {
    const int64_t planes = self->fourier->input.batch * self->planes;
    int64_t bytes = 0;
    if (__builtin_mul_overflow(planes, self->strip_count * self->strip_floats * (int64_t)sizeof(float), &bytes) ||
        bytes > INT64_MAX / 2)
        return INT64_MAX;
    if (self->fourier->mode == PXF_FOURIER_SPECTRUM)
        self->peak_bytes = pxf_round_up(planes * (int64_t)sizeof(atomic_uint), PXF_WIDEST_VECTOR);
    return self->peak_bytes + bytes;
}

static pxf_status prepare(pxf_cpu_pass *base, const pxf_pass_setting *setting, pxf_error *error) {
    pxf_fourier_pass *self = (pxf_fourier_pass *)base;
    const pxf_fourier *fourier = &setting->pass->fourier;
    self->pass = setting->pass;
    self->fourier = fourier;
    self->kernels = choose_kernels(fourier, pxf_fourier_kernels_of(setting->kernels));
    PXF_TRY(pxf_axis_init(&self->across, fourier->width, self->kernels, error));
    PXF_TRY(pxf_axis_init(&self->down, fourier->height, self->kernels, error));

    self->planes = pxf_fourier_planes(fourier);
    self->band_rows = pxf_item_floats(&self->across);
    self->strip_count = pxf_divide_up(fourier->width / 2 + 1, self->kernels->lanes);
    self->line_floats = spread(fourier->width) * self->band_rows;
    self->strip_floats = spread(fourier->height) * self->band_rows;
    PXF_TRY(cut_chunks(self, error));
    PXF_TRY(compile_programs(self, setting, error));
    plan_sweeps(self);
    base->shared_bytes = plan_shared_memory(self);
    return PXF_OK;
}

static void release(pxf_cpu_pass *base) {
    pxf_fourier_pass *self = (pxf_fourier_pass *)base;
    pxf_axis_free(&self->across);
    pxf_axis_free(&self->down);
    pxf_routine_free(&self->load);
    pxf_routine_free(&self->store);
    free(self->sample_offsets);
}

static void run_task(const pxf_cpu_pass *base, const pxf_image images[], int64_t task, char *scratch, void *shared) {
    const pxf_fourier_sweep *sweep = (const pxf_fourier_sweep *)base;
    pxf_fourier_site site = {.pass = sweep->pass,
                             .images = images,
                             .strips = (float *)((char *)shared + sweep->pass->peak_bytes),
                             .peaks = shared,
                             .lines = (float *)(scratch + sweep->offsets.lines),
                             .staging = scratch + sweep->offsets.staging,
                             .routine_scratch = scratch + sweep->offsets.routine};
    site.spare = (float *)scratch;
    const int64_t end = pxf_min(sweep->owners * sweep->steps_per_owner, (task + 1) * sweep->steps_per_task);
    for (int64_t step = task * sweep->steps_per_task; step < end; step++)
        sweep->step(&site, step / sweep->steps_per_owner, step % sweep->steps_per_owner);
}

const pxf_pass_runner pxf_fourier_runner = {"rows, columns and rows", sizeof(pxf_fourier_pass), prepare, release,
                                            .run_task = run_task};
