/* The launches of a distance pass: host code for kernels/distance_*. */
#include "backends/gpu/window/large_launch.h"
#include "core/memory.h"
#include "primitives/distance/distance_math.h"

enum {
    THREADS = PXF_MIN_THREADS,
    GROUP = 4,    /* squares, as in the kernels */
    SEGMENT = 32, /* likewise */
    /* With this many lines, a warp for each fills a GPU. */
    MANY_LINES = 4096
};

typedef enum distance_step {
    MARK,
    CARRY,
    SQUARE,
    SPREAD_DOWN,
    SPREAD_ACROSS
} distance_step;

/* What a pass's launches have in common. */
typedef struct distance_pass {
    pxf_recipe *recipe;
    const pxf_pass *pass;
    pxf_distance_plan plan;
    int32_t source, records;
} distance_pass;

static int64_t anchors_in(int64_t length) {
    return pxf_divide_up(length, SEGMENT) + 1;
}

static pxf_distance_plan lay_out(const pxf_pass *pass) {
    const int64_t depth = pass->depth, height = pass->filtered.height,
                  pitch = pxf_round_up(pass->filtered.width, GROUP);
    const int64_t layers = depth > 1 ? depth : height, size = pass->distance.is_wide ? 8 : 4;
    pxf_distance_plan plan = {.infinity = (int64_t)pass->distance.infinity,
                              .columns = depth > 1 ? pitch * pxf_round_up(height, GROUP) : pitch,
                              .pitch = (int)pitch,
                              .depth = (int)depth,
                              .bands = (int)pxf_divide_up(layers, PXF_GAP_BAND)};
    int64_t bytes = 0;
    pxf_append_part(&bytes, 3 * plan.columns * plan.bands, sizeof(int32_t));
    plan.gaps_at = pxf_append_part(&bytes, layers * plan.columns, size);
    plan.rows_at = depth > 1 ? pxf_append_part(&bytes, depth * height * pitch, size) : plan.gaps_at;
    const int64_t anchors =
        pxf_max(height * anchors_in(pass->filtered.width), depth > 1 ? pitch * anchors_in(height) : 0);
    plan.anchors_at = pxf_append_part(&bytes, depth * anchors, sizeof(int32_t));
    plan.record_bytes = bytes;
    return plan;
}

/* The grid has a row for each channel of each volume. */
static void count_volumes(const pxf_launch *launch, const pxf_launch_images *images, pxf_kernel_arguments *a) {
    (void)launch;
    (void)images;
    a->batch /= a->own.distance.depth;
}

/* Of the threads that share a line. Going down, the threads of a warp are on different lines. */
static int lane_shift_of(const distance_pass *self, distance_step step) {
    const pxf_shape *shape = &self->pass->filtered;
    const int64_t lanes = shape->height * shape->batch * shape->channels < MANY_LINES ? THREADS : SEGMENT;
    const int64_t wanted =
        step == SPREAD_DOWN ? THREADS / pxf_min(self->plan.pitch, SEGMENT) : pxf_min(shape->width, lanes);
    return 63 - __builtin_clzll((uint64_t)wanted);
}

static int64_t blocks_of(const distance_pass *self, distance_step step) {
    const pxf_distance_plan *plan = &self->plan;
    if (step < SPREAD_DOWN)
        return pxf_divide_up(plan->columns * (step == CARRY ? 1 : plan->bands), THREADS);
    const int64_t lines = step == SPREAD_DOWN ? plan->pitch : self->pass->filtered.height;
    return plan->depth * pxf_divide_up(lines, THREADS >> lane_shift_of(self, step));
}

static pxf_status add_step(const distance_pass *self, distance_step step, int32_t target, pxf_error *error) {
    const pxf_shape *shape = &self->pass->filtered;
    pxf_launch *launch = pxf_recipe_add_launch(self->recipe, self->source, self->source, target);
    launch->work = self->records;
    launch->adjust = count_volumes;
    launch->arguments = (pxf_kernel_arguments){.width = shape->width,
                                               .height = (int)shape->height,
                                               .channels = shape->channels,
                                               .blocks_across = (unsigned)pxf_min(blocks_of(self, step), UINT32_MAX),
                                               .blocks_down = (unsigned)shape->channels,
                                               .lane_shift = lane_shift_of(self, step),
                                               .own.distance = self->plan};
    pxf_kernel_builder builder = {.outlines = self->recipe->traits.outlines};
    pxf_kernel_define(&builder, "WIDE", self->pass->distance.is_wide && step > CARRY);
    pxf_kernel_define(&builder, "MARKS", step == MARK);
    pxf_kernel_define(&builder, "CARRIES", step == CARRY);
    pxf_kernel_define(&builder, "DOWN", step == SPREAD_DOWN);
    const char *const files[] = {pxf_text_of_distance_math_h, pxf_text_of_distance_plane_h,
                                 step < SPREAD_DOWN ? pxf_text_of_distance_gaps_cl : pxf_text_of_distance_lines_cl,
                                 NULL};
    const int32_t resident_blocks = step == CARRY ? 4 : (step < SPREAD_DOWN ? 12 : 8);
    return pxf_kernel_finish(&builder, &self->recipe->traits, THREADS, resident_blocks, files, launch, error);
}

static pxf_status add_steps(pxf_recipe *recipe, const pxf_pass *pass, int32_t from, int32_t to, pxf_error *error) {
    distance_pass self = {recipe, pass, lay_out(pass), .source = from};
    const int64_t planes = pass->filtered.batch / pass->depth * pass->filtered.channels;
    int64_t bytes = 0;
    pxf_append_part(&bytes, planes, self.plan.record_bytes);
    self.records = pxf_recipe_add_memory(recipe, &pass->filtered, bytes, PXF_WORK_SLOT);
    for (distance_step step = MARK; step <= (pass->depth > 1 ? SPREAD_DOWN : SQUARE); step++)
        PXF_TRY(add_step(&self, step, self.records, error));
    return add_step(&self, SPREAD_ACROSS, to, error);
}

/* The point programs have launches of their own, so all pipelines share the same few kernels. */
pxf_status pxf_add_distance_pass(pxf_recipe *recipe, const pxf_pass *pass, const char **method, pxf_error *error) {
    *method = "kernels for the gaps along one axis, and one for each further axis";
    return pxf_add_between_programs(recipe, pass, add_steps, error);
}
