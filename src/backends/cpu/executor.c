/* Running a schedule: its passes in order, each shared out between the pool's threads. */
#include <fenv.h>
#include <stdlib.h>
#include <string.h>

#include "backends/cpu/device.h"
#include "backends/cpu/pass.h"
#include "core/clock.h"
#include "core/error.h"
#include "core/interrupt.h"
#include "core/memory.h"

enum {
    /* Keeps one thread's prefetches out of the next one's scratch memory. */
    PAGE_BYTES = 4096,
    TOUCHED_BYTES = 16 << 20
};

#define RUNNER(KIND, name) [PXF_KIND_##KIND] = &pxf_##name##_runner,
static const pxf_pass_runner *const runners[] = {PXF_PRIMITIVES(RUNNER)};

typedef struct cpu_executable {
    pxf_cpu_device *device;
    const pxf_schedule *schedule;
    int64_t thread_scratch_bytes, shared_bytes; /* the most that any sweep needs */
    int64_t touched_bytes;                      /* of the shared ones, before the first run */
    int32_t pass_count;
    pxf_cpu_pass *passes[];
} cpu_executable;

/* Memory that only grows. */
typedef struct growing_block {
    void *data;
    int64_t bytes;
} growing_block;

typedef struct cpu_state {
    const cpu_executable *executable;
    const pxf_cpu_pass *running;
    bool has_memory;              /* for that executable */
    growing_block thread_scratch; /* each thread's scratch memory */
    growing_block shared;         /* what the threads of a pass share */
    int32_t room;                 /* in the next two */
    growing_block *slots;
    pxf_image *images; /* one for each buffer */
} cpu_state;

static int64_t scratch_pitch(const pxf_cpu_pass *sweep) {
    return pxf_round_up(sweep->scratch_bytes, PAGE_BYTES);
}

static const pxf_pass_runner *runner_of(const pxf_pass *pass) {
    const pxf_pass_runner *general = runners[pass->kind], *special = general->special_case;
    return special && special->accepts(pass) ? special : general;
}

const pxf_statistics *pxf_statistics_of(const pxf_pass *pass) {
    return runners[pass->kind]->statistics;
}

const pxf_accumulation *pxf_accumulation_of(const pxf_pass *pass) {
    return runner_of(pass)->accumulation;
}

static pxf_status prepare_pass(cpu_executable *self, int32_t index, pxf_error *error) {
    const pxf_device_record *record = &self->device->base.record;
    const pxf_pass_setting setting = {&self->schedule->passes[index], self->schedule->buffers, &self->device->kernels,
                                      record->info.compute_units};
    const pxf_pass_runner *runner = runner_of(setting.pass);
    pxf_cpu_pass *pass = self->passes[index] = calloc(1, runner->size);
    if (!pass)
        return pxf_fail_memory(error, "a plan");
    pass->runner = runner;
    self->pass_count++;
    PXF_TRY(runner->prepare(pass, &setting, error));
    for (const pxf_cpu_pass *sweep = pass; sweep; sweep = sweep->next)
        self->thread_scratch_bytes =
            pxf_max(self->thread_scratch_bytes, pxf_min(sweep->task_count, setting.threads) * scratch_pitch(sweep));
    self->shared_bytes = pxf_max(self->shared_bytes, pass->shared_bytes);
    self->touched_bytes = pxf_max(self->touched_bytes, pass->has_reserve ? 0 : pass->shared_bytes);
    return PXF_OK;
}

pxf_status pxf_cpu_prepare(pxf_device *device, const pxf_schedule *schedule, void **executable, pxf_error *error) {
    cpu_executable *self = calloc(1, sizeof *self + (size_t)schedule->pass_count * sizeof(pxf_cpu_pass *));
    if (!self)
        return pxf_fail_memory(error, "a plan");
    self->device = (pxf_cpu_device *)device;
    self->schedule = schedule;
    pxf_status status = PXF_OK;
    for (int32_t i = 0; i < schedule->pass_count && status == PXF_OK; i++)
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
    for (int32_t i = 0; i < self->pass_count; i++) {
        self->passes[i]->runner->release(self->passes[i]);
        free(self->passes[i]);
    }
    free(self);
}

void pxf_cpu_describe_pass(const void *executable, int32_t pass, pxf_text *text) {
    const cpu_executable *self = executable;
    pxf_text_append(text, "%s %s", self->device->base.record.detail, self->passes[pass]->runner->method);
}

static int64_t slot_bytes(const pxf_schedule *schedule, int32_t slot) {
    int64_t bytes = 0;
    for (int32_t i = 0; i < schedule->buffer_count; i++)
        if (schedule->buffers[i].slot == slot && !schedule->buffers[i].contents)
            bytes = pxf_max(bytes, (int64_t)pxf_shape_bytes(&schedule->buffers[i].shape));
    return bytes;
}

int64_t pxf_cpu_scratch_bytes(const void *executable) {
    const cpu_executable *self = executable;
    int64_t bytes = 0;
    if (__builtin_add_overflow(self->thread_scratch_bytes, self->shared_bytes, &bytes))
        return INT64_MAX;
    for (int32_t slot = 0; slot < self->schedule->slot_count; slot++)
        if (__builtin_add_overflow(bytes, slot_bytes(self->schedule, slot), &bytes))
            return INT64_MAX;
    return bytes;
}

pxf_status pxf_cpu_create_state(pxf_device *device, void **state, pxf_error *error) {
    (void)device;
    *state = calloc(1, sizeof(cpu_state));
    return *state ? PXF_OK : pxf_fail_memory(error, "a workspace");
}

/* There are fewer slots than buffers. */
pxf_status pxf_cpu_attach(void *state, const void *executable, pxf_error *error) {
    cpu_state *self = state;
    self->executable = executable;
    self->has_memory = false;
    const int32_t count = self->executable->schedule->buffer_count;
    if (count <= self->room)
        return PXF_OK;
    if (!pxf_grow_array(&self->slots, (size_t)self->room, (size_t)count, sizeof(growing_block)) ||
        !pxf_grow_array(&self->images, (size_t)self->room, (size_t)count, sizeof(pxf_image)))
        return pxf_fail_memory(error, "a workspace");
    self->room = count;
    return PXF_OK;
}

void pxf_cpu_destroy_state(void *state) {
    cpu_state *self = state;
    for (int32_t slot = 0; slot < self->room; slot++)
        free(self->slots[slot].data);
    free(self->slots);
    free(self->images);
    free(self->shared.data);
    free(self->thread_scratch.data);
    free(self);
}

/* The first task of a Fourier transform writes all over the spectrum, and would take every page fault with no chance of
 * an interrupt. */
static void touch_shared(void *context, int64_t task, int32_t slot) {
    (void)slot;
    const cpu_state *self = context;
    for (int64_t at = 0; at < TOUCHED_BYTES && !pxf_is_interrupted(); at += PAGE_BYTES)
        ((char *)self->shared.data)[task * TOUCHED_BYTES + at] = 0;
}

static pxf_status grow(growing_block *memory, int64_t bytes, const char *purpose, pxf_error *error) {
    if (bytes <= memory->bytes)
        return PXF_OK;
    free(memory->data);
    *memory = (growing_block){0};
    PXF_TRY(pxf_alloc_pixels((size_t)bytes, purpose, &memory->data, error));
    memory->bytes = bytes;
    return PXF_OK;
}

static pxf_status allocate_scratch(cpu_state *self, pxf_error *error) {
    const cpu_executable *executable = self->executable;
    for (int32_t slot = 0; slot < executable->schedule->slot_count; slot++)
        PXF_TRY(grow(&self->slots[slot], slot_bytes(executable->schedule, slot), "an image between two passes", error));
    if (executable->shared_bytes > self->shared.bytes) {
        PXF_TRY(grow(&self->shared, executable->shared_bytes, "the tables of a whole image", error));
        pxf_pool_run(executable->device->pool, executable->touched_bytes / TOUCHED_BYTES, touch_shared, self);
        PXF_TRY(pxf_check_interrupt(error));
    }
    if (executable->thread_scratch_bytes > self->thread_scratch.bytes) {
        PXF_TRY(grow(&self->thread_scratch, executable->thread_scratch_bytes, "the rows that threads work on", error));
        /* Filter kernels compute on the slack after their rows, where stray subnormals would slow them down. */
        memset(self->thread_scratch.data, 0, (size_t)self->thread_scratch.bytes);
    }
    self->has_memory = true;
    return PXF_OK;
}

/* The thread may have been set to round another way, to flush subnormals or to trap. */
static void run_task(void *context, int64_t task, int32_t slot) {
    const cpu_state *self = context;
    if (pxf_is_interrupted())
        return;
    fenv_t theirs;
    fegetenv(&theirs);
    fesetenv(FE_DFL_ENV);
    self->running->runner->run_task(self->running, self->images, task,
                                    (char *)self->thread_scratch.data + slot * scratch_pitch(self->running),
                                    self->shared.data);
    self->executable->device->kernels.finish_streaming();
    fesetenv(&theirs);
}

pxf_status pxf_cpu_run(void *state, const pxf_image images[], void *stream, double phase_ms[PXF_PHASE_COUNT],
                       pxf_error *error) {
    (void)stream;
    cpu_state *self = state;
    const cpu_executable *executable = self->executable;
    if (!self->has_memory) {
        const double start = pxf_now_ms();
        PXF_TRY(allocate_scratch(self, error));
        phase_ms[PXF_PHASE_STARTUP] = pxf_now_ms() - start;
    }
    const double start = pxf_now_ms();
    for (int32_t i = 0; i < executable->schedule->buffer_count; i++) {
        const pxf_buffer *buffer = &executable->schedule->buffers[i];
        self->images[i] = buffer->slot < 0 ? images[i] : pxf_buffer_layout(buffer);
        if (buffer->slot >= 0)
            self->images[i].data = buffer->contents ? (void *)buffer->contents : self->slots[buffer->slot].data;
    }
    for (int32_t i = 0; i < executable->pass_count; i++)
        for (self->running = executable->passes[i]; self->running; self->running = self->running->next)
            pxf_pool_run_in_shares(executable->device->pool, self->running->task_count, run_task, self);
    phase_ms[PXF_PHASE_COMPUTE] = pxf_now_ms() - start;
    return pxf_check_interrupt(error);
}

pxf_status pxf_cpu_read_report(void *state, int32_t buffer, float *numbers, pxf_error *error) {
    (void)error;
    const pxf_image *report = &((const cpu_state *)state)->images[buffer];
    memcpy(numbers, report->data, pxf_shape_bytes(&report->shape));
    return PXF_OK;
}
