/* Running a schedule: its passes in order, each shared out between the pool's threads. */
#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/clock.h"
#include "core/error.h"
#include "core/interrupt.h"
#include "core/memory.h"
#include "cpu/device.h"
#include "cpu/geometry/halving.h"
#include "cpu/pass.h"
#include "cpu/planes.h"
#include "cpu/small_window_pass.h"

enum {
    /* Keeps one thread's prefetches out of the next one's scratch memory. */
    PAGE_BYTES = 4096,
    TOUCHED_BYTES = 16 << 20
};

static const pxf_pass_runner *const runners[] = {
    [PXF_PASS_POINT] = &pxf_point_runner,       [PXF_PASS_SEPARABLE] = &pxf_separable_runner,
    [PXF_PASS_MATRIX] = &pxf_matrix_runner,     [PXF_PASS_SUMS] = &pxf_sums_runner,
    [PXF_PASS_MEDIAN] = &pxf_median_runner,     [PXF_PASS_EXTREME] = &pxf_extreme_runner,
    [PXF_PASS_FOURIER] = &pxf_fourier_runner,   [PXF_PASS_HISTOGRAM] = &pxf_histogram_runner,
    [PXF_PASS_RESAMPLE] = &pxf_resample_runner, [PXF_PASS_REMAP] = &pxf_remap_runner,
};

typedef struct cpu_executable {
    pxf_cpu_device *device;
    const pxf_schedule *schedule;
    pxf_schedule plane;                /* for one channel of planar images */
    int64_t seats_bytes, shared_bytes; /* the most that any sweep needs */
    pxf_cpu_pass *passes[];            /* the schedule's, then the plane's */
} cpu_executable;

typedef struct cpu_state {
    const cpu_executable *executable;
    const pxf_cpu_pass *running;
    void *seats;        /* each thread's scratch memory; NULL until a run has allocated everything */
    void *shared;       /* what the threads of a pass share */
    void **slots;       /* the scratch buffers' memory */
    pxf_image images[]; /* one for each buffer */
} cpu_state;

static int64_t seat_bytes(const pxf_cpu_pass *sweep) {
    return pxf_round_up(sweep->scratch_bytes, PAGE_BYTES);
}

static const pxf_pass_runner *runner_of(const pxf_pass *pass) {
    if (pxf_has_small_window(pass))
        return &pxf_small_window_runner;
    const bool halves = pass->kind == PXF_PASS_RESAMPLE && pxf_resample_halves(&pass->resample);
    return halves ? &pxf_halving_runner : runners[pass->kind];
}

static pxf_status prepare_pass(cpu_executable *self, int32_t index, pxf_error *error) {
    const pxf_device_record *record = &self->device->base.record;
    const pxf_schedule *schedule = index < self->schedule->pass_count ? self->schedule : &self->plane;
    const pxf_pass_setting setting = {&schedule->passes[index % schedule->pass_count], schedule->buffers,
                                      &self->device->kernels, record->info.compute_units};
    const pxf_pass_runner *runner = runner_of(setting.pass);
    pxf_cpu_pass *pass = self->passes[index] = calloc(1, runner->size);
    if (!pass)
        return pxf_fail_memory(error, "a plan");
    pass->runner = runner;
    (void)snprintf(pass->description, sizeof pass->description, "%.16s %s", record->detail, runner->method);
    PXF_TRY(runner->prepare(pass, &setting, error));
    for (const pxf_cpu_pass *sweep = pass; sweep; sweep = sweep->next)
        self->seats_bytes = pxf_max(self->seats_bytes, pxf_min(sweep->task_count, setting.threads) * seat_bytes(sweep));
    self->shared_bytes = pxf_max(self->shared_bytes, pass->shared_bytes);
    return PXF_OK;
}

pxf_status pxf_cpu_prepare(pxf_device *device, const pxf_schedule *schedule, void **executable, pxf_error *error) {
    cpu_executable *self = calloc(1, sizeof *self + 2 * (size_t)schedule->pass_count * sizeof(pxf_cpu_pass *));
    if (!self)
        return pxf_fail_memory(error, "a plan");
    self->device = (pxf_cpu_device *)device;
    self->schedule = schedule;
    pxf_status status = pxf_plane_schedule_init(&self->plane, schedule, error);
    for (int32_t i = 0; i < schedule->pass_count + self->plane.pass_count && status == PXF_OK; i++)
        status = prepare_pass(self, i, error);
    if (status == PXF_OK)
        *executable = self;
    else
        pxf_cpu_release(self);
    return status;
}

void pxf_cpu_release(void *executable) {
    cpu_executable *self = executable;
    if (!self)
        return;
    for (int32_t i = 0; i < 2 * self->schedule->pass_count && self->passes[i]; i++) {
        self->passes[i]->runner->release(self->passes[i]);
        free(self->passes[i]);
    }
    pxf_schedule_of_planes_free(&self->plane);
    free(self);
}

const char *pxf_cpu_describe_pass(const void *executable, int32_t pass) {
    return ((const cpu_executable *)executable)->passes[pass]->description;
}

static int64_t slot_bytes(const pxf_schedule *schedule, int32_t slot) {
    int64_t bytes = 0;
    for (int32_t i = PXF_FIRST_SCRATCH_BUFFER; i < schedule->buffer_count; i++)
        if (schedule->buffers[i].slot == slot && !schedule->buffers[i].contents)
            bytes = pxf_max(bytes, (int64_t)pxf_shape_bytes(&schedule->buffers[i].shape));
    return bytes;
}

int64_t pxf_cpu_scratch_bytes(const void *executable) {
    const cpu_executable *self = executable;
    int64_t bytes = 0;
    if (__builtin_add_overflow(self->seats_bytes, self->shared_bytes, &bytes))
        return INT64_MAX;
    for (int32_t slot = 0; slot < self->schedule->slot_count; slot++)
        if (__builtin_add_overflow(bytes, slot_bytes(self->schedule, slot), &bytes))
            return INT64_MAX;
    return bytes;
}

pxf_status pxf_cpu_create_state(const void *executable, void **state, pxf_error *error) {
    const pxf_schedule *schedule = ((const cpu_executable *)executable)->schedule;
    cpu_state *self = calloc(1, sizeof *self + (size_t)schedule->buffer_count * sizeof(pxf_image));
    void **slots = calloc((size_t)schedule->slot_count + 1, sizeof *slots);
    if (!self || !slots) {
        free(self);
        free(slots);
        return pxf_fail_memory(error, "a workspace");
    }
    self->executable = executable;
    self->slots = slots;
    *state = self;
    return PXF_OK;
}

void pxf_cpu_destroy_state(void *state) {
    cpu_state *self = state;
    if (!self)
        return;
    for (int32_t slot = 0; slot < self->executable->schedule->slot_count; slot++)
        free(self->slots[slot]);
    free(self->slots);
    free(self->shared);
    free(self->seats);
    free(self);
}

/* The first task of a Fourier transform writes all over the spectrum, and would take every page fault with no chance of
 * an interrupt. */
static void touch_shared(void *context, int64_t task, int32_t seat) {
    (void)seat;
    const cpu_state *self = context;
    for (int64_t at = 0; at < TOUCHED_BYTES && !pxf_is_interrupted(); at += PAGE_BYTES)
        ((char *)self->shared)[task * TOUCHED_BYTES + at] = 0;
}

static pxf_status allocate_scratch(cpu_state *self, pxf_error *error) {
    const pxf_schedule *schedule = self->executable->schedule;
    for (int32_t slot = 0; slot < schedule->slot_count; slot++)
        if (!self->slots[slot] && slot_bytes(schedule, slot) > 0)
            PXF_TRY(pxf_alloc_pixels((size_t)slot_bytes(schedule, slot), "an image between two passes",
                                     &self->slots[slot], error));
    if (!self->shared && self->executable->shared_bytes > 0)
        PXF_TRY(pxf_alloc_pixels((size_t)self->executable->shared_bytes, "a spectrum or a histogram", &self->shared,
                                 error));
    pxf_pool_run(self->executable->device->pool, self->executable->shared_bytes / TOUCHED_BYTES, touch_shared, self);
    PXF_TRY(pxf_check_interrupt(error));
    const size_t bytes = (size_t)self->executable->seats_bytes;
    PXF_TRY(pxf_alloc_pixels(bytes, "the rows that threads work on", &self->seats, error));
    /* Filter kernels compute on the slack after their rows, where stray subnormals would slow them down. */
    memset(self->seats, 0, bytes);
    return PXF_OK;
}

/* The thread may have been set to round another way, to flush subnormals or to trap. */
static void run_task(void *context, int64_t task, int32_t seat) {
    const cpu_state *self = context;
    if (pxf_is_interrupted())
        return;
    fenv_t theirs;
    fegetenv(&theirs);
    fesetenv(FE_DFL_ENV);
    self->running->runner->run_task(self->running, self->images, task,
                                    (char *)self->seats + seat * seat_bytes(self->running), self->shared);
    self->executable->device->kernels.finish_streaming();
    fesetenv(&theirs);
}

static void run_passes(cpu_state *self, const pxf_schedule *schedule, pxf_cpu_pass *const passes[], pxf_image input,
                       pxf_image output) {
    self->images[PXF_INPUT_BUFFER] = input;
    self->images[PXF_OUTPUT_BUFFER] = output;
    for (int32_t i = PXF_FIRST_SCRATCH_BUFFER; i < schedule->buffer_count; i++) {
        const pxf_buffer *buffer = &schedule->buffers[i];
        if (buffer->slot < 0)
            continue;
        self->images[i] = pxf_buffer_layout(buffer);
        self->images[i].data = buffer->contents ? buffer->contents : self->slots[buffer->slot];
    }
    for (int32_t i = 0; i < schedule->pass_count; i++)
        for (self->running = passes[i]; self->running; self->running = self->running->next)
            pxf_pool_run_in_shares(self->executable->device->pool, self->running->task_count, run_task, self);
}

pxf_status pxf_cpu_run(void *state, const pxf_image *input, const pxf_image *output, void *stream,
                       double phase_ms[PXF_PHASE_COUNT], pxf_error *error) {
    (void)stream;
    cpu_state *self = state;
    const cpu_executable *executable = self->executable;
    if (!self->seats) {
        const double start = pxf_now_ms();
        PXF_TRY(allocate_scratch(self, error));
        phase_ms[PXF_PHASE_STARTUP] = pxf_now_ms() - start;
    }
    const double start = pxf_now_ms();
    const pxf_schedule *plane = &executable->plane;
    if (plane->pass_count && pxf_has_planes(input) && pxf_has_planes(output))
        for (int32_t c = 0; c < input->shape.channels; c++)
            run_passes(self, plane, executable->passes + plane->pass_count, pxf_plane_of(input, c),
                       pxf_plane_of(output, c));
    else
        run_passes(self, executable->schedule, executable->passes, *input, *output);
    phase_ms[PXF_PHASE_COMPUTE] = pxf_now_ms() - start;
    return pxf_check_interrupt(error);
}

void pxf_cpu_lend(void *state, int32_t buffer, const pxf_image *image) {
    ((cpu_state *)state)->images[buffer] = *image;
}

pxf_status pxf_cpu_read_report(void *state, int32_t buffer, float *numbers, pxf_error *error) {
    (void)error;
    const pxf_image *report = &((const cpu_state *)state)->images[buffer];
    memcpy(numbers, report->data, pxf_shape_bytes(&report->shape));
    return PXF_OK;
}
