/* A point pass: each task takes a run of pixels, numbered through the rows and then the batch. */
#include "backends/cpu/pass.h"
#include "core/error.h"
#include "core/memory.h"
#include "primitives/point/cpu/routine.h"

enum {
    /* Enough to even out the threads' speeds, and few enough that each task is one long run through memory. */
    TASKS_PER_THREAD = 16
};

typedef struct point_pass {
    pxf_cpu_pass base;
    const pxf_pass *pass;
    pxf_routine routine;
    int64_t pixels, task_pixels;
} point_pass;

static pxf_status prepare(pxf_cpu_pass *base, const pxf_pass_setting *setting, pxf_error *error) {
    point_pass *self = (point_pass *)base;
    const pxf_point_program *program = &setting->pass->store;
    pxf_shape sources[PXF_MAX_SOURCES] = {0};
    for (int32_t s = 0; s < program->source_count; s++)
        sources[s] = setting->buffers[program->sources[s]].shape;
    PXF_TRY(pxf_routine_compile(&self->routine, program, sources, setting->kernels, error));

    const pxf_shape *shape = &setting->buffers[setting->pass->target].shape;
    const int64_t pixel_work = program->instruction_count * (int64_t)self->routine.samples_per_pixel;
    self->routine.streams = pxf_shape_bytes(shape) >= PXF_LARGE_IMAGE_BYTES;
    if (self->routine.streams || pxf_shape_bytes(&sources[0]) >= PXF_LARGE_IMAGE_BYTES ||
        pxf_shape_bytes(&sources[program->source_count - 1]) >= PXF_LARGE_IMAGE_BYTES)
        pxf_routine_fetch_ahead(&self->routine);
    self->pass = setting->pass;
    self->pixels = shape->width * shape->height * shape->batch;
    const int64_t even_share =
        pxf_min(self->pixels / ((int64_t)setting->threads * TASKS_PER_THREAD), PXF_LONG_TASK_WORK / pixel_work);
    self->task_pixels =
        pxf_round_up(pxf_max(pxf_divide_up(PXF_LEAST_TASK_WORK, pixel_work), even_share), self->routine.chunk_pixels);
    base->task_count = pxf_divide_up(self->pixels, self->task_pixels);
    base->scratch_bytes = pxf_routine_scratch_bytes(&self->routine);
    return PXF_OK;
}

static void release(pxf_cpu_pass *base) {
    pxf_routine_free(&((point_pass *)base)->routine);
}

/* How many pixels of an image follow each other at one step: those of a row, of an image or of the whole batch. */
static int64_t even_run(const pxf_image *image) {
    const pxf_shape *shape = &image->shape;
    int64_t row_bytes = 0, image_bytes = 0;
    if (__builtin_mul_overflow(shape->width, image->stride_x, &row_bytes) || image->stride_y != row_bytes)
        return shape->width;
    if (__builtin_mul_overflow(shape->height, row_bytes, &image_bytes) || image->stride_batch != image_bytes)
        return shape->width * shape->height;
    return shape->width * shape->height * shape->batch;
}

static void run_task(const pxf_cpu_pass *base, const pxf_image images[], int64_t task, char *scratch, void *shared) {
    (void)shared;
    const point_pass *self = (const point_pass *)base;
    const pxf_point_program *program = &self->pass->store;
    const pxf_image *output = &images[self->pass->target];
    const int64_t width = output->shape.width, height = output->shape.height;
    int64_t run = self->pass->point.roll_x || self->pass->point.roll_y ? width : even_run(output);
    for (int32_t s = 0; s < program->source_count; s++)
        run = pxf_min(run, even_run(&images[program->sources[s]]));

    const int64_t first = task * self->task_pixels, roll_x = self->pass->point.roll_x,
                  roll_y = self->pass->point.roll_y;
    int64_t x = first % width, y = first / width % height, n = first / width / height, of_run = run - first % run;
    for (int64_t left = pxf_min(self->pixels - first, self->task_pixels); left > 0;) {
        pxf_pixel_run sources[PXF_MAX_SOURCES];
        for (int32_t s = 0; s < program->source_count; s++)
            sources[s] = pxf_image_pixel_run(&images[program->sources[s]], n, y, x);
        const int64_t target_x = roll_x ? (x + roll_x) % width : x;
        const pxf_pixel_run target = pxf_image_pixel_run(output, n, roll_y ? (y + roll_y) % height : y, target_x);
        const int64_t count = pxf_min(left, target_x > x ? width - target_x : of_run);
        pxf_routine_run(&self->routine, scratch, sources, &target, count);
        left -= count;
        of_run -= count;
        x += count;
        if (of_run > 0)
            continue;
        /* Without dividing, which would take as long as a short row. A run of the whole batch has no next. */
        of_run = run;
        x = 0;
        y = run > width || y + 1 == height ? 0 : y + 1;
        n += y == 0;
    }
}

const pxf_pass_runner pxf_point_runner = {"rows", sizeof(point_pass), prepare, release, .run_task = run_task};
