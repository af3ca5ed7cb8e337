/* A warp pass that first finds each image's skew: a sweep for each step of skew_math.h, and then the warp's own. */
#include <stdlib.h>

#include "core/error.h"
#include "primitives/warp/cpu/warp_pass.h"
#include "primitives/warp/skew_math.h"

enum {
    /* In a task: rows of levels, columns of edges, or angles. */
    TASK_ITEMS = 32,
    /* So many samples of each row are reduced at a time, or those of one level if that has more. */
    CHUNK_SAMPLES = 4096
};

typedef struct skew_pass skew_pass;

typedef struct skew_sweep {
    pxf_cpu_pass base;
    const skew_pass *pass;
    pxf_skew_step step;   /* PXF_SKEW_STEPS for the warp */
    int64_t items, tasks; /* for each image */
} skew_sweep;

struct skew_pass {
    skew_sweep sweeps[PXF_SKEW_STEPS + 1];
    pxf_warp_pass warp;
    pxf_skew_plan plan;
    int64_t chunk_levels, chunk_bytes; /* the latter as floats */
};

typedef struct skew_task {
    const skew_pass *self;
    const pxf_shape *shape;
    char *record;
    pxf_load_site site;
    float *sums[3];
    int32_t *line_sums;
} skew_task;

static pxf_skew_findings *findings_of(const skew_task *at) {
    return (pxf_skew_findings *)(void *)at->record;
}

static void *part_of(const skew_task *at, pxf_index offset) {
    return at->record + offset;
}

static void take_samples(const skew_task *at) {
    const pxf_skew_plan *plan = &at->self->plan;
    const pxf_type type = at->shape->type;
    unsigned *keys = part_of(at, plan->samples_at);
    for (int i = 0; i < PXF_SKEW_SAMPLES; i++) {
        const char *pixel = pxf_load(&at->self->warp.tiles.loader, &at->site, pxf_skew_sample_place(plan, 1, i),
                                     pxf_skew_sample_place(plan, 0, i), 1);
        for (int32_t c = 0; c < at->shape->channels; c++)
            keys[c * PXF_SKEW_SAMPLES + i] = pxf_skew_key(type == PXF_F32 ? pxf_bits(pxf_get_real(type, pixel, c))
                                                                          : (unsigned)pxf_get_integer(type, pixel, c),
                                                          type == PXF_F32);
    }
}

static int compare_keys(const void *left, const void *right) {
    const unsigned a = *(const unsigned *)left, b = *(const unsigned *)right;
    return (a > b) - (a < b);
}

static void survey(const skew_task *at) {
    const bool is_float = at->shape->type == PXF_F32;
    unsigned *keys = part_of(at, at->self->plan.samples_at);
    findings_of(at)->gain = pxf_skew_gain(&at->self->plan, keys, at->shape->channels, is_float);
    for (int32_t c = 0; c < at->shape->channels; c++, keys += PXF_SKEW_SAMPLES) {
        qsort(keys, PXF_SKEW_SAMPLES, sizeof *keys, compare_keys);
        findings_of(at)->paper[c] = pxf_skew_sample_of(keys[(PXF_SKEW_SAMPLES - 1) / 2], is_float);
    }
}

/* Of the samples in `factor` rows from y on, and `pixels` columns from x on. */
static const float *sum_columns(const skew_task *at, int64_t y, int64_t x, int64_t pixels) {
    const pxf_window_pass *tiles = &at->self->warp.tiles;
    const pxf_type type = at->shape->type;
    const pxf_point_kernel to_floats = type == PXF_F32 ? tiles->kernels->copy[type] : tiles->kernels->widen[type];
    const int64_t samples = pixels * at->shape->channels;
    const int factor = at->self->plan.factor;
    for (int j = 0; j < factor; j++) {
        const char *row = pxf_load(&tiles->loader, &at->site, y + j, x, pixels);
        to_floats(at->sums[j ? 2 : 0], &(pxf_operands){.values = {row}, .masks = {-1}}, samples);
        if (j > 0)
            tiles->kernels->real[PXF_OP_ADD](
                at->sums[j % 2], &(pxf_operands){.values = {at->sums[1 - j % 2], at->sums[2]}, .masks = {-1, -1}},
                samples);
    }
    return at->sums[(factor - 1) % 2];
}

static void reduce_row(const skew_task *at, int64_t row) {
    const pxf_skew_plan *plan = &at->self->plan;
    const int64_t width = pxf_skew_width(plan);
    unsigned short *levels = part_of(at, plan->levels_at);
    for (int64_t first = 0; first < width; first += at->self->chunk_levels) {
        const int64_t count = pxf_min(at->self->chunk_levels, width - first);
        at->self->warp.kernels->levels(levels + row * width + first,
                                       sum_columns(at, row * plan->factor, first * plan->factor, count * plan->factor),
                                       plan->factor * at->shape->channels, findings_of(at)->gain, count);
    }
}

static void find_edges(const skew_task *at, int column) {
    const pxf_skew_plan *plan = &at->self->plan;
    int *edges = (int *)part_of(at, plan->edges_at) + (int64_t)column * plan->rows, textures[PXF_SKEW_SPAN] = {0};
    for (int row = 1 - PXF_SKEW_SPAN; row < plan->rows; row++) {
        for (int k = 0; k < PXF_SKEW_SPAN - 1; k++)
            textures[k] = textures[k + 1];
        textures[PXF_SKEW_SPAN - 1] =
            pxf_skew_texture(plan, part_of(at, plan->levels_at), column, row + PXF_SKEW_SPAN - 2);
        if (row >= 0)
            edges[row] = pxf_skew_edge(textures, column);
    }
}

static void score(const skew_task *at, int angle) {
    const pxf_skew_plan *plan = &at->self->plan;
    const pxf_warp_kernels *kernels = at->self->warp.kernels;
    const int slope = pxf_skew_slope(angle), *edges = part_of(at, plan->edges_at);
    const int64_t rows = plan->rows, overhang = pxf_skew_overhang(plan, slope), lines = rows + 2 * overhang;
    int32_t *whole = at->line_sums, *own = whole + pxf_round_up(lines, PXF_WARP_LANES);
    pxf_index *scores = (pxf_index *)part_of(at, plan->scores_at) + angle;
    memset(whole, 0, (size_t)lines * sizeof *whole);
    for (int band = 0, column = 0; band < plan->bands; band++) {
        memset(own, 0, (size_t)lines * sizeof *own);
        for (const int end = pxf_skew_band_start(plan, band + 1); column < end; column++, edges += rows) {
            const int64_t top = overhang - pxf_skew_drop(plan, slope, column); /* the line through the first row */
            const int64_t first = pxf_max(top, 0), count = pxf_min(top + rows, lines) - first;
            if (count > 0)
                kernels->accumulate(own + first, edges + first - top, count);
        }
        scores[(int64_t)(band + 1) * PXF_SKEW_ANGLES] = kernels->squares(own, lines);
        kernels->accumulate(whole, own, lines);
    }
    scores[0] = kernels->squares(whole, lines);
}

static void decide(const skew_task *at, const pxf_image images[]) {
    const int angle = pxf_skew_decide(&at->self->plan, part_of(at, at->self->plan.scores_at));
    const int32_t report = at->self->warp.tiles.pass->report;
    findings_of(at)->map = pxf_skew_map(&at->self->plan, angle);
    if (report)
        pxf_put_real(PXF_F32, pxf_image_row(&images[report], at->site.n, 0), 0, pxf_skew_degrees(angle));
}

static void turn(const skew_task *at, const pxf_image images[], int64_t task, char *scratch) {
    const pxf_skew_findings *found = findings_of(at);
    const pxf_type type = at->shape->type;
    pxf_warp_setting setting = {.map = found->map};
    for (int32_t c = 0; c < at->shape->channels; c++)
        pxf_put_real(type, setting.fill, c, type == PXF_F32 ? pxf_from_bits(found->paper[c]) : (float)found->paper[c]);
    pxf_run_warp_task(&at->self->warp, &setting, images, task, scratch);
}

static void run_task(const pxf_cpu_pass *base, const pxf_image images[], int64_t task, char *scratch, void *shared) {
    const skew_sweep *sweep = (const skew_sweep *)base;
    const skew_pass *self = sweep->pass;
    const pxf_pass *pass = self->warp.tiles.pass;
    const int64_t n = task / sweep->tasks, first = task % sweep->tasks * TASK_ITEMS;
    skew_task at = {self,
                    &pass->filtered,
                    (char *)shared + n * self->plan.bytes,
                    {&images[pass->load.sources[0]], n, scratch, scratch + 4 * self->chunk_bytes},
                    .line_sums = (int32_t *)(void *)scratch};
    for (int k = 0; k < 3; k++)
        at.sums[k] = (float *)(void *)(scratch + (k + 1) * self->chunk_bytes);
    if (sweep->step == PXF_SKEW_STEPS)
        turn(&at, images, task, scratch);
    for (int64_t item = first; item < pxf_min(first + TASK_ITEMS, sweep->items); item++) {
        if (sweep->step == PXF_SKEW_SAMPLE)
            take_samples(&at);
        else if (sweep->step == PXF_SKEW_SURVEY)
            survey(&at);
        else if (sweep->step == PXF_SKEW_REDUCE)
            reduce_row(&at, item);
        else if (sweep->step == PXF_SKEW_EDGES)
            find_edges(&at, (int)item);
        else if (sweep->step == PXF_SKEW_SCORE)
            score(&at, (int)item);
        else
            decide(&at, images);
    }
}

static pxf_status prepare(pxf_cpu_pass *base, const pxf_pass_setting *setting, pxf_error *error) {
    skew_pass *self = (skew_pass *)base;
    const pxf_shape *shape = &setting->pass->filtered;
    pxf_cpu_pass *warp = &self->warp.tiles.base;
    warp->runner = &pxf_warp_runner;
    PXF_TRY(pxf_warp_runner.prepare(warp, setting, error));
    const pxf_skew_plan *plan = &self->plan;
    self->plan = pxf_skew_plan_of(&setting->pass->warp);
    const int64_t level_samples = (int64_t)plan->factor * shape->channels;
    self->chunk_levels = pxf_max(CHUNK_SAMPLES / level_samples, 1);
    self->chunk_bytes = pxf_round_up(self->chunk_levels * level_samples * (int64_t)sizeof(float), PXF_WIDEST_VECTOR);
    const int64_t scratch = pxf_max(4 * self->chunk_bytes + pxf_routine_scratch_bytes(&self->warp.tiles.loader.routine),
                                    6 * pxf_round_up(plan->rows, PXF_WARP_LANES) * (int64_t)sizeof(int32_t));
    const int64_t items[PXF_SKEW_STEPS + 1] = {1, 1, plan->rows, plan->columns, plan->bands ? PXF_SKEW_ANGLES : 0,
                                               1, 0};
    for (pxf_skew_step step = PXF_SKEW_SAMPLE; step <= PXF_SKEW_STEPS; step++) {
        const bool warps = step == PXF_SKEW_STEPS;
        const int64_t tasks = warps ? warp->task_count / shape->batch : pxf_divide_up(items[step], TASK_ITEMS);
        self->sweeps[step] = (skew_sweep){{.runner = &pxf_skew_runner,
                                           .task_count = tasks * shape->batch,
                                           .scratch_bytes = warps ? warp->scratch_bytes : scratch,
                                           .shared_bytes = shape->batch * plan->bytes,
                                           .next = warps ? NULL : &self->sweeps[step + 1].base},
                                          self,
                                          step,
                                          items[step],
                                          tasks};
    }
    return PXF_OK;
}

static void release(pxf_cpu_pass *base) {
    pxf_warp_runner.release(&((skew_pass *)base)->warp.tiles.base);
}

const pxf_pass_runner pxf_skew_runner = {"angles scored on a reduced page, then cells",
                                         sizeof(skew_pass),
                                         prepare,
                                         release,
                                         run_task,
                                         .accepts = pxf_finds_skew};
