/* Host code for kernels/strip.cl, and of the filters that run in it. */
#ifndef PXF_BACKENDS_GPU_WINDOW_STRIP_H
#define PXF_BACKENDS_GPU_WINDOW_STRIP_H

#include "core/memory.h"
#include "primitives/point/gpu/program_source.h"

/* The sizes of a block's work. Widths are in samples, pitches in bytes. */
typedef struct pxf_strip {
    const pxf_gpu_traits *traits;
    const pxf_pass *pass;
    int32_t window_start; /* in a staged row; a filter may move it back */

    /* The filter's choices. */
    int32_t threads, step_rows, streams, lag_rows;
    int32_t columns;     /* that a block computes */
    int32_t most_staged; /* of a row, or 0 for as many as those columns need */
    int32_t read;        /* how far along a staged row it reads */
    int32_t pitch_unit;  /* the pitch is an odd multiple of this, so that rows start in different banks */
    int32_t filter_bytes, filter_registers;
    bool is_split;         /* runs in kernels/strip_split.cl, with as many threads again */
    bool can_catch_up;     /* on the steps before its first results, from another launch */
    bool is_light;         /* a row takes so little work that catching up over many bands shows */
    bool is_heavy;         /* a row takes so much that even strips of floats should repeat few */
    bool is_box, compares; /* on tensor cores: the weights are all 1; a result compares its sum with the centre */
    int32_t own_samples;   /* of a row, for each thread */
    int32_t first_tap, row_steps, window_steps, tiles_per_warp,
        at_once; /* on tensor cores: the last counts tiles or rows */

    /* What follows from them. */
    pxf_item_program programs[2]; /* load, store */
    int32_t strip_samples;        /* that a block keeps: whole groups of both programs */
    int32_t staged_left, staged_samples, staged_pitch, result_pitch;
    int32_t max_rows, rows, first_step, fetched_words, local_bytes;
} pxf_strip;

typedef struct pxf_strip_filter {
    const char *method; /* for people */
    /* Makes the filter's choices, more modest ones for each attempt from 0. False if it has none left for this pass. */
    bool (*size)(pxf_strip *strip, int attempt);
    /* Its macros, constants and arguments. */
    void (*add)(pxf_kernel_builder *builder, const pxf_strip *strip, pxf_kernel_arguments *arguments);
    const char *files[6];
    const char *kernel; /* in place of strip.cl, or NULL */
    /* If it can catch up: adds the launch that it does so from, and sets `*work` to the buffer which that writes. */
    pxf_status (*add_catch_up)(pxf_recipe *recipe, const pxf_strip *strip, int32_t *work, pxf_error *error);
} pxf_strip_filter;

/* Whether the pass can run as one kernel with this filter, and that kernel. `source` is the load program's. */
bool pxf_strip_fits(const pxf_strip_filter *filter, const pxf_gpu_traits *traits, const pxf_pass *pass,
                    const pxf_shape *source, pxf_strip *strip);
pxf_status pxf_strip_launch(pxf_launch *launch, const pxf_strip_filter *filter, const pxf_strip *strip,
                            pxf_error *error);

/* `filters` are in order of preference, and end with NULL. Returns the first that fits, or NULL. */
const pxf_strip_filter *pxf_find_filter(const pxf_recipe *recipe, const pxf_strip_filter *const *filters,
                                        const pxf_pass *pass, const pxf_shape *source, pxf_strip *strip);
bool pxf_can_fuse(const pxf_recipe *recipe, const pxf_strip_filter *const *filters, const pxf_pass *pass);
pxf_status pxf_add_fused(pxf_recipe *recipe, const pxf_strip_filter *const *filters, const pxf_pass *pass,
                         const char **method, pxf_error *error);
/* Runs `add` on a plane for each channel: for a pass with too many channels, or programs too wide, for a block to hold
 * its rows. */
pxf_status pxf_add_by_planes(pxf_recipe *recipe, const pxf_pass *pass, pxf_pass_adder *add, pxf_error *error);
/* The program that reads a buffer as it is. */
pxf_point_program pxf_copy_of(const pxf_shape *shape, int32_t buffer);

/* For a filter in kernels/walk.h. A thread takes as many words of a row, up to `most_words`, as leave it few registers.
 * It keeps `kept` registers for each word, and works in `working` more. */
bool pxf_size_walk(pxf_strip *strip, int attempt, int32_t most_words, int32_t kept, int32_t working);
void pxf_add_walk(pxf_kernel_builder *builder, const pxf_strip *strip, int32_t rows_at_once);
/* For a filter in kernels/runs.h. */
bool pxf_size_runs(pxf_strip *strip, int attempt, int32_t longest_run, int32_t most_rows, int32_t least_rows);
void pxf_add_runs(pxf_kernel_builder *builder, const pxf_strip *strip);

static inline int64_t pxf_strips_across(const pxf_strip *strip) {
    return pxf_divide_up(strip->pass->window.shape.width * strip->pass->window.shape.channels, strip->strip_samples);
}

static inline int32_t pxf_strip_sample_size(const pxf_strip *strip) {
    return (int32_t)pxf_type_size(strip->pass->window.shape.type);
}

/* From a window's first sample in a row to its last. */
static inline int32_t pxf_strip_span(const pxf_strip *strip) {
    return (strip->pass->window.width - 1) * strip->pass->window.shape.channels;
}

static inline int32_t pxf_usual_walk_words(const pxf_strip *strip) {
    return pxf_strip_sample_size(strip) == 1 ? 2 : 4;
}

/* How many values of kernels/lanes.h a word of samples gives. */
static inline int32_t pxf_lane_values(const pxf_strip *strip) {
    return pxf_strip_sample_size(strip) == 1 ? 2 : 1;
}

static inline int32_t pxf_round_up_32(int32_t value, int32_t multiple) {
    return (value + multiple - 1) / multiple * multiple;
}

static inline void pxf_strip_take_whole_steps(pxf_strip *strip) {
    strip->step_rows = PXF_STEP;
    strip->lag_rows = pxf_round_up_32(strip->lag_rows, PXF_STEP);
}

#endif
