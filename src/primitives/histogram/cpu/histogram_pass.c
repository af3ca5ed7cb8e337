/* Cutting a histogram pass into tasks and laying out its memory. */
#include "primitives/histogram/cpu/histogram_pass.h"

#include "core/error.h"
#include "core/interrupt.h"
#include "core/memory.h"

enum {
    CHUNK_SAMPLES = 4096,
    /* Each piece has counts of its own to clear and to add up, so there are few, and each counts more than this many
     * samples for each bin. */
    COUNTS_PER_THREAD = 2,
    SAMPLES_PER_BIN = 4,
    MAPS_PER_THREAD = 16,
    /* From here on whole images share out evenly enough. */
    IMAGES_PER_THREAD = 4
};

static pxf_status compile_programs(pxf_histogram_pass *self, const pxf_pass_setting *setting, pxf_error *error) {
    const pxf_point_program *load = &self->pass->load, *store = &self->pass->store;
    const pxf_shape sources[PXF_MAX_SOURCES] = {
        self->pass->filtered, setting->buffers[store->source_count > 1 ? store->sources[1] : 0].shape};
    PXF_TRY(pxf_routine_compile(&self->store, store, sources, setting->kernels, error));
    return pxf_routine_compile(&self->load, load, &setting->buffers[load->sources[0]].shape, setting->kernels, error);
}

static int64_t image_count(const pxf_pass *pass) {
    return pass->filtered.batch / pxf_pooled_slices(&pass->histogram, pass->depth);
}

static void cut_pieces(pxf_histogram_pass *self, int64_t threads) {
    const pxf_shape *shape = &self->pass->histogram.shape;
    const int64_t samples = shape->width * shape->height *
                            pxf_pooled_slices(&self->pass->histogram, self->pass->depth) * shape->channels,
                  batch = image_count(self->pass), all_bins = (int64_t)self->planes * self->bins;
    const int64_t most_counts = pxf_max(samples / pxf_max(PXF_LEAST_TASK_WORK, SAMPLES_PER_BIN * all_bins), 1);
    const int64_t most_maps = pxf_max(samples / PXF_LEAST_TASK_WORK, 1);
    if (threads == 1 || most_maps == 1 || batch >= IMAGES_PER_THREAD * threads)
        self->images_per_task = pxf_divide_up(PXF_LEAST_TASK_WORK, samples + all_bins);
    const int64_t share = self->images_per_task ? 0 : threads;
    /* Pieces that are not long also keep their counters within 32 bits. */
    const int64_t fewest = pxf_divide_up(samples, PXF_LONG_TASK_WORK);
    self->pieces[PXF_STEP_COUNT] =
        pxf_max(pxf_min(pxf_divide_up(share * COUNTS_PER_THREAD, batch), most_counts), fewest);
    self->pieces[PXF_STEP_RANGE] = pxf_histogram_has_range(&self->pass->histogram) ? self->pieces[PXF_STEP_COUNT] : 0;
    self->pieces[PXF_STEP_DECIDE] = self->planes;
    self->pieces[PXF_STEP_MAP] = pxf_max(pxf_min(pxf_divide_up(share * MAPS_PER_THREAD, batch), most_maps), fewest);
}

/* Returns where the part starts. */
static int64_t append(int64_t *bytes, int64_t more) {
    const int64_t start = *bytes;
    *bytes += pxf_round_up(more, PXF_WIDEST_VECTOR);
    return start;
}

/* Returns the bytes of a task's scratch memory. */
static int64_t lay_out(pxf_histogram_pass *self) {
    const int64_t channels = self->pass->filtered.channels, pieces = self->pieces[PXF_STEP_COUNT] * self->planes;
    append(&self->record_bytes, self->planes * (int64_t)sizeof(pxf_curve));
    self->ranges_at = append(&self->record_bytes, pieces * (int64_t)sizeof(pxf_range));
    self->counts_at = append(&self->record_bytes, pieces * pxf_piece_counters(self) * (int64_t)sizeof(uint32_t));
    self->tables_at = append(&self->record_bytes, self->bins * (int64_t)sizeof(float) + PXF_WIDEST_VECTOR);

    self->chunk_pixels = pxf_round_up(CHUNK_SAMPLES / channels, PXF_WIDEST_VECTOR);
    self->buffer_bytes = self->chunk_pixels * channels * (int64_t)sizeof(float);
    int64_t bytes = PXF_CHUNK_BUFFERS * self->buffer_bytes;
    self->totals_at = append(&bytes, self->bins * (int64_t)sizeof(pxf_index));
    self->routine_at =
        append(&bytes, pxf_max(pxf_routine_scratch_bytes(&self->load), pxf_routine_scratch_bytes(&self->store)));
    self->own_record_at = append(&bytes, self->images_per_task ? self->record_bytes : 0);
    return bytes;
}

static void plan_sweeps(pxf_histogram_pass *self, int64_t scratch_bytes) {
    const int64_t batch = image_count(self->pass);
    pxf_histogram_sweep *sweep = self->sweeps;
    if (self->images_per_task) {
        sweep->pass = self;
        sweep->base.task_count = pxf_divide_up(batch, self->images_per_task);
        sweep->base.scratch_bytes = scratch_bytes;
        return;
    }
    sweep->base.shared_bytes = batch * self->record_bytes;
    for (pxf_histogram_step step = self->pieces[PXF_STEP_RANGE] ? PXF_STEP_RANGE : PXF_STEP_COUNT;
         step < PXF_HISTOGRAM_STEPS; step++, sweep++) {
        sweep->pass = self;
        sweep->step = step;
        sweep->base.runner = &pxf_histogram_runner;
        sweep->base.task_count = batch * self->pieces[step];
        sweep->base.scratch_bytes = scratch_bytes;
        sweep->base.next = step == PXF_STEP_MAP ? NULL : &sweep[1].base;
    }
}

static pxf_status prepare(pxf_cpu_pass *base, const pxf_pass_setting *setting, pxf_error *error) {
    pxf_histogram_pass *self = (pxf_histogram_pass *)base;
    self->pass = setting->pass;
    self->kernels = setting->kernels;
    self->bins = pxf_histogram_bins(&self->pass->histogram);
    self->planes = pxf_histogram_planes(&self->pass->histogram);
    PXF_TRY(compile_programs(self, setting, error));
    cut_pieces(self, setting->threads);
    plan_sweeps(self, lay_out(self));
    return PXF_OK;
}

static void release(pxf_cpu_pass *base) {
    pxf_routine_free(&((pxf_histogram_pass *)base)->store);
    pxf_routine_free(&((pxf_histogram_pass *)base)->load);
}

static void run_task(const pxf_cpu_pass *base, const pxf_image images[], int64_t task, char *scratch, void *shared) {
    const pxf_histogram_sweep *sweep = (const pxf_histogram_sweep *)base;
    const pxf_histogram_pass *self = sweep->pass;
    pxf_histogram_site site = {self, images, .record = scratch + self->own_record_at};
    site.scratch = scratch;
    if (!self->images_per_task) {
        site.image = task / self->pieces[sweep->step];
        site.record = (char *)shared + site.image * self->record_bytes;
        pxf_histogram_run_piece(&site, sweep->step, task % self->pieces[sweep->step]);
        return;
    }
    const int64_t end = pxf_min(image_count(self->pass), (task + 1) * self->images_per_task);
    for (site.image = task * self->images_per_task; site.image < end; site.image++)
        for (pxf_histogram_step step = 0; step < PXF_HISTOGRAM_STEPS; step++)
            for (int64_t piece = 0; piece < self->pieces[step] && !pxf_is_interrupted(); piece++)
                pxf_histogram_run_piece(&site, step, piece);
}

const pxf_pass_runner pxf_histogram_runner = {
    "rows, counted and then mapped",        sizeof(pxf_histogram_pass), prepare, release, .run_task = run_task,
    .statistics = &pxf_histogram_statistics};
