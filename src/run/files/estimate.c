#include "run/files/estimate.h"

#include <math.h>
#include <string.h>

#include "plan/fourier_tables.h"

/* Every figure behind `auto` is here. They were measured on an H100 and the 16 Xeon cores beside it, and bench/auto.py
 * checks what comes of them. A rate of 1e6 a millisecond is 1 G a second. */
static const double driver_ms = 330; /* to start and to end */
static const double buffer_bytes_per_ms =
    2e6; /* once for each worker: it holds whole images, and pins or touches them */
static const double transfer_bytes_per_ms = 25e6, launch_ms = 0.04;
static const double codec_bytes_per_ms = 1e6; /* while a worker decodes and encodes, others have the GPU */

typedef enum work_kind {
    BYTE_MOVED,
    INSTRUCTION,
    POWER,
    FIXED_TAP,
    FLOAT_TAP,
    DOUBLE_TAP,
    RUNNING_SUM,
    NETWORK_STEP, /* these three are for each byte of a sample */
    RECTANGLE_STEP,
    SHAPE_ROW,
    BYTE_MEDIAN,
    WIDE_MEDIAN,
    COUNTED_SAMPLE,
    PICKED_SAMPLE,
    TRANSFORMED_SAMPLE
} work_kind;

typedef struct nanoseconds {
    double core, gpu;
} nanoseconds;

static const nanoseconds cost_of[] = {
    [BYTE_MOVED] = {0.05, 4e-4},  [INSTRUCTION] = {0.06, 3e-5},   [POWER] = {1.3, 3e-4},
    [FIXED_TAP] = {0.018, 6e-5},  [FLOAT_TAP] = {0.04, 1.2e-4},   [DOUBLE_TAP] = {0.08, 1.5e-4},
    [RUNNING_SUM] = {0.45, 2e-3}, [NETWORK_STEP] = {0.007, 3e-5}, [RECTANGLE_STEP] = {0.06, 3e-4},
    [SHAPE_ROW] = {0.026, 5e-5},  [BYTE_MEDIAN] = {13, 0.04},     [WIDE_MEDIAN] = {38, 0.14},
    [COUNTED_SAMPLE] = {1, 3e-3}, [PICKED_SAMPLE] = {0.45, 3e-4}, [TRANSFORMED_SAMPLE] = {2, 9e-3}};

static const work_kind tap_of[] = {
    [PXF_ARITHMETIC_FIXED] = FIXED_TAP, [PXF_ARITHMETIC_FLOAT] = FLOAT_TAP, [PXF_ARITHMETIC_DOUBLE] = DOUBLE_TAP};

static const double compile_ms_of[] = {
    [PXF_PASS_POINT] = 300,  [PXF_PASS_SEPARABLE] = 750, [PXF_PASS_MATRIX] = 600,     [PXF_PASS_SUMS] = 750,
    [PXF_PASS_MEDIAN] = 750, [PXF_PASS_EXTREME] = 850,   [PXF_PASS_HISTOGRAM] = 1500, [PXF_PASS_RESAMPLE] = 500,
    [PXF_PASS_REMAP] = 300,  [PXF_PASS_FOURIER] = 1100};

static void add(nanoseconds *total, work_kind kind, double count) {
    total->core += count * cost_of[kind].core;
    total->gpu += count * cost_of[kind].gpu;
}

static double pixels_of(const pxf_shape *shape) {
    return (double)shape->width * (double)shape->height * (double)shape->batch;
}

static double samples_of(const pxf_shape *shape) {
    return pixels_of(shape) * shape->channels;
}

static double buffer_bytes(const pxf_schedule *schedule, int32_t buffer) {
    return buffer == PXF_FILTER_RESULT ? 0 : (double)pxf_shape_bytes(&schedule->buffers[buffer].shape);
}

/* Reading the program's sources, and its arithmetic. */
static void add_program(nanoseconds *total, const pxf_schedule *schedule, const pxf_program *program,
                        const pxf_shape *result) {
    for (int32_t i = 0; i < program->source_count; i++)
        add(total, BYTE_MOVED, buffer_bytes(schedule, program->sources[i]));
    const double repeats = program->per_sample ? samples_of(result) : pixels_of(result);
    for (int32_t i = 0; i < program->instruction_count; i++) {
        const pxf_opcode opcode = program->instructions[i].opcode;
        if (opcode != PXF_OP_READ && opcode != PXF_OP_CONSTANT)
            add(total, opcode == PXF_OP_POWER ? POWER : INSTRUCTION, repeats);
    }
}

/* A filter goes there and back, and a size with a prime factor above 5 takes three times as long. */
static void add_fourier(nanoseconds *total, const pxf_fourier *fourier) {
    const double samples =
        (double)fourier->width * fourier->height * (double)fourier->input.batch * pxf_fourier_planes(fourier);
    const bool smooth =
        pxf_smooth_length(fourier->width) == fourier->width && pxf_smooth_length(fourier->height) == fourier->height;
    add(total, TRANSFORMED_SAMPLE, samples * (fourier->mode == PXF_FOURIER_FILTER ? 2 : 1) * (smooth ? 1 : 3));
}

static void add_resample(nanoseconds *total, const pxf_pass *pass) {
    const pxf_resample *resample = &pass->resample;
    pxf_shape middles = pass->filtered;
    middles.width = pxf_resample_reach(&resample->row, 0, resample->row.positions).count;
    add(total, tap_of[resample->column.arithmetic], samples_of(&middles) * resample->column.pitch);
    add(total, tap_of[resample->row.arithmetic], samples_of(&pass->filtered) * resample->row.pitch);
}

static void add_sums(nanoseconds *total, const pxf_pass *pass, double samples) {
    const pxf_window *window = &pass->window;
    if (window->shape.type == PXF_F32)
        add(total, DOUBLE_TAP, samples * 2 * (window->width + window->height));
    else
        add(total, RUNNING_SUM, samples * (pass->sums.statistic == PXF_ABOVE_SPREAD ? 4 : 1));
}

static void add_rank(nanoseconds *total, const pxf_pass *pass, double samples) {
    const pxf_window *window = &pass->window;
    const double side = fmax(window->width, window->height);
    const double bytes = samples * (double)pxf_type_size(window->shape.type);
    if (pass->kind == PXF_PASS_EXTREME && pxf_extreme_is_rectangle(&pass->extreme))
        add(total, RECTANGLE_STEP, bytes * log2(side));
    else if (pass->kind == PXF_PASS_EXTREME)
        add(total, SHAPE_ROW, bytes * window->height);
    else if (side <= 7)
        add(total, NETWORK_STEP, bytes * side * window->width * window->height);
    else if (window->shape.type == PXF_U8)
        add(total, BYTE_MEDIAN, samples * (1 + side / 250));
    else
        add(total, WIDE_MEDIAN, samples * (1 + side / 90));
}

static void add_filter(nanoseconds *total, const pxf_pass *pass) {
    const double samples = samples_of(&pass->filtered);
    const pxf_window *window = &pass->window;
    switch (pass->kind) {
    case PXF_PASS_POINT:
        break;
    case PXF_PASS_SEPARABLE:
        add(total, tap_of[pass->separable.arithmetic], samples * (window->width + window->height));
        break;
    case PXF_PASS_MATRIX:
        add(total, tap_of[pass->matrix.arithmetic],
            samples * window->width * window->height * (pass->matrix.second ? 2 : 1));
        break;
    case PXF_PASS_SUMS:
        add_sums(total, pass, samples);
        break;
    case PXF_PASS_MEDIAN:
    case PXF_PASS_EXTREME:
        add_rank(total, pass, samples);
        break;
    case PXF_PASS_HISTOGRAM:
        add(total, COUNTED_SAMPLE,
            samples_of(&pass->histogram.shape) * (pass->histogram.shape.type == PXF_U8 ? 1 : 2.7));
        break;
    case PXF_PASS_RESAMPLE:
        add_resample(total, pass);
        break;
    case PXF_PASS_REMAP:
        add(total, PICKED_SAMPLE, samples);
        break;
    case PXF_PASS_FOURIER:
        add_fourier(total, &pass->fourier);
        break;
    }
}

static void add_pass(nanoseconds *total, const pxf_schedule *schedule, const pxf_pass *pass) {
    if (pass->kind != PXF_PASS_POINT)
        add_program(total, schedule, &pass->load, &schedule->buffers[pass->load.sources[0]].shape);
    add_filter(total, pass);
    add_program(total, schedule, &pass->store, &schedule->buffers[pass->target].shape);
    add(total, BYTE_MOVED, buffer_bytes(schedule, pass->target));
}

pxf_estimate pxf_estimate_schedule(const pxf_schedule *schedule, int32_t threads, int32_t workers) {
    nanoseconds total = {0};
    double compile_ms = 0, reshape_ms = 0;
    for (const pxf_pass *pass = schedule->passes; pass < schedule->passes + schedule->pass_count; pass++) {
        add_pass(&total, schedule, pass);
        /* Iterations share a kernel. */
        if (pass == schedule->passes || strcmp(pass->description, pass[-1].description) != 0)
            *(pass->kind == PXF_PASS_FOURIER ? &reshape_ms : &compile_ms) += compile_ms_of[pass->kind];
    }
    const double bytes = buffer_bytes(schedule, PXF_INPUT_BUFFER) + buffer_bytes(schedule, PXF_OUTPUT_BUFFER);
    const double gpu_ms = total.gpu / 1e6 + bytes / transfer_bytes_per_ms + launch_ms * schedule->pass_count;
    return (pxf_estimate){.cpu_ms = total.core / 1e6 / threads,
                          .gpu_ms = fmax(gpu_ms, workers * gpu_ms - bytes / codec_bytes_per_ms),
                          .startup_ms = driver_ms + workers * bytes / buffer_bytes_per_ms,
                          .compile_ms = compile_ms + reshape_ms,
                          .reshape_ms = reshape_ms};
}
