/* Host code for kernels/walk.h and kernels/runs.h. */
#include "backends/gpu/window/strip.h"

enum {
    /* Of a row of the source, for each thread in a step: enough loads in flight to cover the memory's latency. */
    STEP_BYTES = 64,
    /* What a thread keeps of earlier rows, if it can choose, and at most. */
    FEW_REGISTERS = 64,
    MAX_REGISTERS = 128
};

bool pxf_size_walk(pxf_strip *strip, int attempt, int32_t most_words, int32_t kept, int32_t working) {
    int32_t words = most_words;
    while (words > 1 && words * kept > FEW_REGISTERS)
        words /= 2;
    strip->step_rows = STEP_BYTES / 4 / words >> attempt;
    strip->own_samples = 4 * words / pxf_strip_sample_size(strip);
    strip->columns = strip->most_staged = strip->threads * strip->own_samples;
    /* Taps are gathered in fours, and words read in vectors. */
    strip->read = strip->window_start + strip->columns + pxf_strip_span(strip) +
                  3 * strip->pass->window.shape.channels + strip->own_samples;
    strip->filter_bytes = 16;
    strip->filter_registers = words * kept + working;
    return strip->step_rows > 0 && words * kept <= MAX_REGISTERS;
}

void pxf_add_walk(pxf_kernel_builder *builder, const pxf_strip *strip, int32_t rows_at_once) {
    pxf_kernel_define(builder, "WIDTH", strip->pass->window.width);
    pxf_kernel_define(builder, "HEIGHT", strip->pass->window.height);
    pxf_kernel_define(builder, "OWN_SAMPLES", strip->own_samples);
    pxf_kernel_define(builder, "ROWS_AT_ONCE", pxf_min(rows_at_once, strip->step_rows));
}

/* The choices of kernels/runs.h, best first. */
bool pxf_size_runs(pxf_strip *strip, int attempt, int32_t longest_run, int32_t most_rows, int32_t least_rows) {
    const int32_t channels = strip->pass->window.shape.channels;
    /* Where margins take much of a block, a larger one is tried first. Only NVIDIA's devices are known to allow it. */
    if (strip->traits->ptx && 4 * pxf_strip_span(strip) > strip->threads * longest_run && attempt-- == 0)
        strip->threads *= 2;
    strip->own_samples = longest_run;
    strip->step_rows = most_rows;
    for (int i = 0; i < attempt; i++) {
        strip->own_samples /= strip->step_rows > least_rows ? 1 : 2;
        strip->step_rows = strip->step_rows > least_rows ? strip->step_rows / 2 : most_rows;
    }
    if (strip->own_samples < 8)
        return false;
    const int32_t runs = strip->threads / channels, run_samples = strip->own_samples * channels;
    strip->columns = (runs - strip->pass->window.width / strip->own_samples - 1) * run_samples;
    strip->most_staged = strip->threads * strip->own_samples;
    strip->read = strip->window_start + (runs + 1) * run_samples + 16;
    return true;
}

void pxf_add_runs(pxf_kernel_builder *builder, const pxf_strip *strip) {
    pxf_kernel_define(builder, "WIDTH", strip->pass->window.width);
    pxf_kernel_define(builder, "HEIGHT", strip->pass->window.height);
    pxf_kernel_define(builder, "RUN", strip->own_samples);
}
