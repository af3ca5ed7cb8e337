#include "run/files/estimate.h"

#include <math.h>

#include "plan/fourier_tables.h"

/* Every figure behind `auto` is here. A rate of 1e6 a millisecond is 1 G a second. */
static const double gpu_driver_ms = 300;
static const double gpu_compile_ms_per_pass = 500;
static const double transfer_bytes_per_ms = 10e6; /* pageable memory, each way */
static const double gpu_speed_in_cores = 200;
static const double core_bytes_per_ms = 10e6;
static const double core_taps_per_ms[] = {
    [PXF_ARITHMETIC_FIXED] = 25e6, [PXF_ARITHMETIC_FLOAT] = 12e6, [PXF_ARITHMETIC_DOUBLE] = 5e6};
/* A running sum counts as so many float taps, and Sauvola's has this many more. */
static const double taps_per_running_sum = 4, taps_per_spread = 12;
/* A step of min or max counts for each byte of a sample. A median above 7 goes through histograms, and on u16 and f32
 * through a sort whose cost grows with the window's side. */
static const double core_compared_bytes_per_ms = 100e6;
static const double core_ms_per_histogram_median = 10e-6, core_ms_per_ranked_median = 25e-6;
static const double core_ms_per_ranked_side = 0.4e-6;
/* A point program's instruction counts as one float tap, and a power as so many. */
static const double taps_per_power = 40;
/* A frequency filter transforms each padded sample there and back; the other frequency stages go one way. */
static const double core_ms_per_transformed_sample = 3e-6;
static const double cost_of_rough_sizes = 4; /* with a prime factor above 5 */
/* Counting and mapping, and on f32 finding the range and the bins. */
static const double core_ms_per_counted_sample[] = {[PXF_U8] = 0.5e-6, [PXF_U16] = 1.5e-6, [PXF_F32] = 3e-6};

static double pixels_of(const pxf_shape *shape) {
    return (double)shape->width * (double)shape->height * (double)shape->batch;
}

static double buffer_bytes(const pxf_schedule *schedule, int32_t buffer) {
    return buffer == PXF_FILTER_RESULT ? 0 : (double)pxf_shape_bytes(&schedule->buffers[buffer].shape);
}

/* Reading the program's sources, and its arithmetic. */
static double program_core_ms(const pxf_schedule *schedule, const pxf_program *program, const pxf_shape *result) {
    double bytes = 0, taps = 0;
    for (int32_t i = 0; i < program->source_count; i++)
        bytes += buffer_bytes(schedule, program->sources[i]);
    for (int32_t i = 0; i < program->instruction_count; i++) {
        const pxf_opcode opcode = program->instructions[i].opcode;
        if (opcode != PXF_OP_READ && opcode != PXF_OP_CONSTANT)
            taps += opcode == PXF_OP_POWER ? taps_per_power : 1;
    }
    const double repeats = pixels_of(result) * (program->per_sample ? result->channels : 1);
    return bytes / core_bytes_per_ms + repeats * taps / core_taps_per_ms[PXF_ARITHMETIC_FLOAT];
}

static double fourier_core_ms(const pxf_fourier *fourier) {
    const double samples =
        (double)fourier->width * fourier->height * (double)fourier->input.batch * pxf_fourier_planes(fourier);
    const bool smooth =
        pxf_smooth_length(fourier->width) == fourier->width && pxf_smooth_length(fourier->height) == fourier->height;
    return samples * core_ms_per_transformed_sample * (fourier->mode == PXF_FOURIER_FILTER ? 2 : 1) *
           (smooth ? 1 : cost_of_rough_sizes);
}

/* The filter of a MATRIX or SUMS pass, for one sample. */
static double linear_core_ms(const pxf_pass *pass) {
    const pxf_window *window = &pass->window;
    if (pass->kind == PXF_PASS_MATRIX)
        return (double)window->width * window->height * (pass->matrix.second ? 2 : 1) /
               core_taps_per_ms[pass->matrix.arithmetic];
    if (window->shape.type == PXF_F32)
        return (window->width + window->height) / core_taps_per_ms[PXF_ARITHMETIC_DOUBLE];
    return (taps_per_running_sum + (pass->sums.statistic == PXF_ABOVE_SPREAD ? taps_per_spread : 0)) /
           core_taps_per_ms[PXF_ARITHMETIC_FLOAT];
}

static double resample_core_ms(const pxf_schedule *schedule, const pxf_pass *pass) {
    const pxf_resample *resample = &pass->resample;
    pxf_shape middles = pass->filtered;
    middles.width = pxf_resample_reach(&resample->row, 0, resample->row.positions).count;
    const double columns = pixels_of(&middles) * resample->column.pitch / core_taps_per_ms[resample->column.arithmetic];
    const double rows = pixels_of(&pass->filtered) * resample->row.pitch / core_taps_per_ms[resample->row.arithmetic];
    return program_core_ms(schedule, &pass->load, &resample->window.shape) + (columns + rows) * middles.channels;
}

/* The filter of a MEDIAN or EXTREME pass, for one sample. */
static double rank_core_ms(const pxf_pass *pass) {
    const pxf_window *window = &pass->window;
    const double side = fmax(window->width, window->height);
    const double step_ms = (double)pxf_type_size(window->shape.type) / core_compared_bytes_per_ms;
    if (pass->kind == PXF_PASS_EXTREME)
        return step_ms * (pxf_extreme_is_rectangle(&pass->extreme) ? 3 * log2(side) : 3 * window->height);
    if (side <= 7)
        return step_ms * 2 * side * side;
    return window->shape.type == PXF_U8 ? core_ms_per_histogram_median
                                        : core_ms_per_ranked_median + side * core_ms_per_ranked_side;
}

static double pass_core_ms(const pxf_schedule *schedule, const pxf_pass *pass) {
    double ms = program_core_ms(schedule, &pass->store, &schedule->buffers[pass->target].shape) +
                buffer_bytes(schedule, pass->target) / core_bytes_per_ms;
    if (pass->kind == PXF_PASS_SEPARABLE) {
        const pxf_separable *filter = &pass->separable;
        const double samples = pixels_of(&filter->window.shape) * filter->window.shape.channels;
        ms += program_core_ms(schedule, &pass->load, &filter->window.shape) +
              samples * (filter->row.count + filter->column.count) / core_taps_per_ms[filter->arithmetic];
    }
    if (pass->kind == PXF_PASS_MATRIX || pass->kind == PXF_PASS_SUMS)
        ms += program_core_ms(schedule, &pass->load, &pass->window.shape) +
              pixels_of(&pass->filtered) * pass->filtered.channels * linear_core_ms(pass);
    if (pass->kind == PXF_PASS_MEDIAN || pass->kind == PXF_PASS_EXTREME)
        ms += program_core_ms(schedule, &pass->load, &pass->window.shape) +
              pixels_of(&pass->filtered) * pass->filtered.channels * rank_core_ms(pass);
    if (pass->kind == PXF_PASS_HISTOGRAM) {
        const pxf_shape *counted = &pass->histogram.shape;
        ms += (counted->type == PXF_F32 ? 3 : 2) * program_core_ms(schedule, &pass->load, counted) +
              pixels_of(counted) * counted->channels * core_ms_per_counted_sample[counted->type];
    }
    if (pass->kind == PXF_PASS_RESAMPLE)
        ms += resample_core_ms(schedule, pass);
    if (pass->kind == PXF_PASS_REMAP)
        ms += program_core_ms(schedule, &pass->load, &pass->filtered);
    if (pass->kind == PXF_PASS_FOURIER)
        ms += program_core_ms(schedule, &pass->load, &pass->fourier.input) + fourier_core_ms(&pass->fourier);
    return ms;
}

pxf_estimate pxf_estimate_schedule(const pxf_schedule *schedule, int32_t cpu_threads) {
    double core_ms = 0;
    for (int32_t i = 0; i < schedule->pass_count; i++)
        core_ms += pass_core_ms(schedule, &schedule->passes[i]);
    const double transferred = buffer_bytes(schedule, PXF_INPUT_BUFFER) + buffer_bytes(schedule, PXF_OUTPUT_BUFFER);
    return (pxf_estimate){.cpu_ms = core_ms / cpu_threads,
                          .gpu_ms = transferred / transfer_bytes_per_ms + core_ms / gpu_speed_in_cores,
                          .gpu_startup_ms = gpu_driver_ms + gpu_compile_ms_per_pass * schedule->pass_count};
}
