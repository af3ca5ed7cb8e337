/* A runner for windows that fit in registers. A primitive offers it as its special case, with a kernel of its own. */
#ifndef PXF_BACKENDS_CPU_WINDOW_SMALL_WINDOW_PASS_H
#define PXF_BACKENDS_CPU_WINDOW_SMALL_WINDOW_PASS_H

#include "backends/cpu/window/keys.h"
#include "backends/cpu/window/window_pass.h"

typedef struct pxf_small_method {
    pxf_group_kernel kernel;
    bool takes_keys; /* of floats, and gives them too */
    bool is_cross;
    uint32_t missing_key;
} pxf_small_method;

typedef struct pxf_small_window_pass {
    pxf_window_pass window;
    pxf_small_method method;
    /* Offsets are into a thread's scratch memory. Rows of results wait there for the store program. */
    int64_t lines_offset, lines_pitch, results_offset, results_pitch;
} pxf_small_window_pass;

static inline bool pxf_is_small_square(const pxf_window *window, int32_t largest) {
    return window->width == window->height && window->width > 1 && window->width <= largest && window->width % 2;
}

pxf_status pxf_prepare_small_window(pxf_cpu_pass *base, const pxf_pass_setting *setting, pxf_small_method method,
                                    pxf_error *error);
void pxf_run_small_window_tile(const pxf_tile *tile);

/* `prepare` calls pxf_prepare_small_window. */
#define PXF_SMALL_WINDOW_RUNNER(accepts_, prepare)                                                         \
    {                                                                                                      \
        PXF_WINDOW_RUNNER("windows in registers", pxf_small_window_pass, prepare, pxf_window_pass_release, \
                          pxf_run_small_window_tile),                                                      \
            .accepts = (accepts_)                                                                          \
    }

#endif
