#include "run/files/estimate.h"

#include <math.h>
#include <string.h>

#include "backends/gpu/kernel_store.h"

/* The figures behind `auto` that belong to no primitive. They were measured as those of primitives/primitive.h.
 * A rate of 1e6 a millisecond is 1 G a second. */
static const double driver_ms = 330; /* to start and to end */
static const double buffer_bytes_per_ms =
    2e6; /* once for each worker: it holds whole images, and pins or touches them */
static const double transfer_bytes_per_ms = 25e6, launch_ms = 0.04;
static const double codec_bytes_per_ms = 1e6; /* while a worker decodes and encodes, others have the GPU */

static const pxf_nanoseconds byte_moved = {0.05, 4e-4};

/* JPEG, for a sample of a photograph. Only the CPU's encoder uses threads. */
static const pxf_nanoseconds sample_decoded = {1.5, 8e-3}, sample_encoded = {1, 8e-3};
static const double samples_per_file_byte = 8;
static const double codec_launches_ms = 0.06, codec_wait_ms = 0.5; /* while a worker waits, others have the GPU */
static const double decoder_compile_ms = 1500, encoder_compile_ms = 1000;
static const double longest_compile_ms = 1500; /* of one kernel, beside others */

static double buffer_bytes(const pxf_schedule *schedule, int32_t buffer) {
    return buffer == PXF_FILTER_RESULT ? 0 : (double)pxf_shape_bytes(&schedule->buffers[buffer].shape);
}

/* Reading the program's sources, and its arithmetic. */
static void add_program(pxf_nanoseconds *total, const pxf_schedule *schedule, const pxf_point_program *program,
                        int32_t result) {
    for (int32_t i = 0; i < program->source_count; i++)
        pxf_add_work(total, byte_moved, buffer_bytes(schedule, program->sources[i]));
    pxf_add_point_work(total, program, &schedule->buffers[result].shape);
}

/* The iterations of a stage share a kernel. */
static bool repeats_last(const pxf_pass *pass) {
    pxf_text texts[2] = {{0}, {0}};
    pxf_pass_describe(pass - 1, &texts[0]);
    pxf_pass_describe(pass, &texts[1]);
    const bool same = !texts[0].failed && !texts[1].failed && strcmp(texts[0].chars, texts[1].chars) == 0;
    pxf_text_free(&texts[0]);
    pxf_text_free(&texts[1]);
    return same;
}

/* Kernels that are needed together are compiled in parallel. */
static double in_parallel(double total_ms, int32_t threads) {
    return fmin(total_ms, longest_compile_ms) +
           fmax(total_ms - longest_compile_ms, 0) / fmin(threads, PXF_MOST_COMPILERS);
}

pxf_estimate pxf_estimate_schedule(const pxf_schedule *schedule, pxf_gpu_ends ends, int32_t threads, int32_t workers) {
    pxf_nanoseconds total = {0};
    double compile_ms = 0, reshape_ms = 0;
    for (const pxf_pass *pass = schedule->passes; pass < schedule->passes + schedule->pass_count; pass++) {
        const pxf_cost cost = pxf_primitive_of(pass->kind)->cost(pass);
        pxf_add_work(&total, cost.time, 1);
        add_program(&total, schedule, &pass->load, pxf_pass_source(pass));
        add_program(&total, schedule, &pass->store, pass->target);
        pxf_add_work(&total, byte_moved, buffer_bytes(schedule, pass->target));
        if (pass == schedule->passes || !repeats_last(pass))
            *(cost.compiles_each_size ? &reshape_ms : &compile_ms) += cost.compile_ms;
    }
    const double input = buffer_bytes(schedule, PXF_INPUT_BUFFER), output = buffer_bytes(schedule, PXF_OUTPUT_BUFFER);
    const double decoded = ends.decodes ? input : 0, encoded = ends.encodes ? output : 0;
    const double bytes = input + output - (decoded + encoded) * (1 - 1 / samples_per_file_byte); /* on the host */
    const int codecs = ends.decodes + ends.encodes;
    pxf_add_work(&total, (pxf_nanoseconds){sample_decoded.core * threads, sample_decoded.gpu}, decoded);
    pxf_add_work(&total, sample_encoded, encoded);
    const double gpu_ms =
        total.gpu / 1e6 + bytes / transfer_bytes_per_ms + launch_ms * schedule->pass_count + codec_launches_ms * codecs;
    return (pxf_estimate){.cpu_ms = total.core / 1e6 / threads,
                          .gpu_ms =
                              fmax(gpu_ms + codec_wait_ms * codecs, workers * gpu_ms - bytes / codec_bytes_per_ms),
                          .startup_ms = driver_ms + workers * bytes / buffer_bytes_per_ms,
                          .compile_ms = in_parallel(compile_ms + reshape_ms, threads * workers),
                          .reshape_ms = in_parallel(reshape_ms, threads * workers),
                          .decoder_ms = ends.decodes ? decoder_compile_ms : 0,
                          .encoder_ms = ends.encodes ? encoder_compile_ms : 0};
}
