/* Host code for kernels/extend_rows.cl and kernels/large_extreme.cl. */
#include "primitives/extreme/gpu/large_extreme.h"

#include "core/memory.h"

enum {
    THREADS = PXF_MIN_THREADS,
    /* A thread's patch. The kernel passes the ends of its rows as one vector of four. */
    RUN = 8,
    ROWS = 4,
    ROW_PARTS = 32, /* an extended row has a multiple of so many samples */
    /* A step's bits. */
    WIDENS = 2,
    BY_TWO = 4,
    ONLY_WIDENS = 8,
    TAKES_IN = 16,
    /* The kernel goes on to a multiple of ROWS, and reads ahead. */
    SPARE_STEPS = ROWS + 1,
    MOST_STEPS = PXF_MAX_WINDOW + SPARE_STEPS
};

/* A block works along a row, and the rows are extended in memory, so a narrow image is best taken sideways. */
static bool goes_sideways(const pxf_window *window) {
    return window->shape.width < THREADS && window->shape.height > window->shape.width;
}

static pxf_extreme transposed(const pxf_extreme *extreme) {
    const pxf_window *window = &extreme->window;
    pxf_extreme result = {.window = *window, .greatest = extreme->greatest};
    result.window.shape.width = window->shape.height, result.window.shape.height = window->shape.width;
    result.window.width = window->height, result.window.height = window->width;
    result.window.anchor_x = window->anchor_y, result.window.anchor_y = window->anchor_x;
    for (int32_t y = 0; y <= window->anchor_y; y++)
        for (int32_t x = 0; x <= extreme->reaches[y]; x++)
            result.reaches[x] = (int16_t)y;
    return result;
}

/* Into cleared steps. A step widens, if at all, before it takes in. The last widening of all is by one. Gives
 * their number. */
static int list_steps(const pxf_extreme *extreme, uint8_t *list) {
    uint8_t *steps = list;
    for (int32_t d = 0; d <= extreme->window.anchor_y; d++, steps++) {
        const bool is_last = d == extreme->window.anchor_y;
        const int32_t next_reach = is_last ? 0 : extreme->reaches[d + 1];
        for (int32_t reach = extreme->reaches[d]; reach > next_reach;) {
            const bool by_two = reach - 2 >= pxf_max(next_reach, 1);
            *steps = by_two ? WIDENS | BY_TWO : WIDENS;
            reach -= by_two ? 2 : 1;
            if (is_last || reach > next_reach)
                *steps++ |= ONLY_WIDENS;
        }
        *steps |= is_last ? 0 : TAKES_IN;
    }
    return (int)(steps - list);
}

static pxf_launch *start_launch(pxf_recipe *recipe, pxf_kernel_builder *builder, const pxf_extreme *extreme,
                                bool sideways, int32_t from, int32_t to) {
    pxf_launch *launch = pxf_recipe_add_launch(recipe, from, from, to);
    pxf_large_describe(launch, builder, &extreme->window);
    launch->arguments.own.large.of.extreme.flip = extreme->greatest ? 0 : UINT32_MAX;
    launch->adjust = sideways ? pxf_adjust_transposed : NULL;
    return launch;
}

static int32_t tile_width_of(const pxf_window *window, int32_t threads) {
    return (threads * RUN - window->width + 1) / RUN * RUN;
}

/* A longer block loses less of its length to the window, but waits longer at its barriers. */
static int32_t choose_threads(const pxf_gpu_traits *traits, const pxf_window *window) {
    const int64_t short_blocks = pxf_divide_up(window->shape.width, tile_width_of(window, THREADS));
    const int64_t long_blocks = pxf_divide_up(window->shape.width, tile_width_of(window, 2 * THREADS));
    return traits->ptx && window->shape.type != PXF_F32 && 2 * long_blocks * 10 < short_blocks * 9 ? 2 * THREADS
                                                                                                   : THREADS;
}

static pxf_status add_steps(pxf_recipe *recipe, const pxf_extreme *extreme, bool sideways, int32_t from, int32_t to,
                            pxf_error *error) {
    const pxf_window *window = &extreme->window;
    const int32_t threads = choose_threads(&recipe->traits, window);
    pxf_kernel_builder builder = {0};
    pxf_launch *launch = start_launch(recipe, &builder, extreme, sideways, from, to);
    pxf_large_cut(launch, window->shape.width, window->shape.height, tile_width_of(window, threads),
                  window->shape.type == PXF_F32 ? ROWS : 2 * ROWS);
    uint8_t *steps = pxf_kernel_constants(&builder, "STEPS_AT", MOST_STEPS);
    if (steps)
        launch->arguments.own.large.of.extreme.steps = list_steps(extreme, steps) + SPARE_STEPS;
    pxf_kernel_define(&builder, "RUN", RUN);
    pxf_kernel_define(&builder, "ROWS", ROWS);
    pxf_kernel_define(&builder, "ROW_PARTS", ROW_PARTS);
    pxf_kernel_define(&builder, "WIDENS", WIDENS);
    pxf_kernel_define(&builder, "BY_TWO", BY_TWO);
    pxf_kernel_define(&builder, "ONLY_WIDENS", ONLY_WIDENS);
    /* PoCL takes minutes to compile a loop with so many barriers. */
    pxf_kernel_define(&builder, "PAIRS_AT_ONCE", recipe->traits.ptx ? ROWS : 1);
    pxf_kernel_define(&builder, "TAKES_IN", TAKES_IN);
    pxf_kernel_define(&builder, "MOST_STEPS", MOST_STEPS);
    const char *const files[] = {pxf_text_of_window_math_h, pxf_text_of_large_window_h, pxf_text_of_extreme_patch_h,
                                 pxf_text_of_large_extreme_cl, NULL};
    /* A row of f32 in flight takes more registers. */
    const int32_t resident_threads = (window->shape.type == PXF_F32 ? 3 : 4) * THREADS;
    return pxf_kernel_finish(&builder, &recipe->traits, threads, resident_threads / threads, files, launch, error);
}

static pxf_status add_extreme(pxf_recipe *recipe, const pxf_pass *pass, int32_t from, int32_t to, pxf_error *error) {
    const bool sideways = goes_sideways(&pass->window);
    const pxf_extreme extreme = sideways ? transposed(&pass->extreme) : pass->extreme;
    const pxf_shape *shape = &extreme.window.shape;
    const int32_t size = (int32_t)pxf_type_size(shape->type);
    const int64_t columns = pxf_round_up(shape->width + extreme.window.width - 1, ROW_PARTS);
    pxf_image layout = pxf_large_planes(shape, size, columns * size);
    if (sideways) {
        /* pxf_adjust_transposed swaps them back. */
        layout.stride_x = layout.stride_y;
        layout.stride_y = size;
    }
    const int32_t planes = pxf_recipe_add_buffer(recipe, layout, PXF_WORK_SLOT);

    pxf_kernel_builder builder = {0};
    pxf_launch *launch = start_launch(recipe, &builder, &extreme, sideways, from, planes);
    pxf_large_cut(launch, columns, shape->height + 1, THREADS * (int32_t)sizeof(uint32_t) / size, PXF_BAND);
    const char *const files[] = {pxf_text_of_window_math_h, pxf_text_of_large_window_h, pxf_text_of_extend_rows_cl,
                                 NULL};
    PXF_TRY(pxf_kernel_finish(&builder, &recipe->traits, THREADS, 8, files, launch, error));
    return add_steps(recipe, &extreme, sideways, planes, to, error);
}

pxf_status pxf_add_large_extreme(pxf_recipe *recipe, const pxf_pass *pass, const char **method, pxf_error *error) {
    *method = "extended rows, then a step for each row and column of the shape";
    return pxf_add_between_programs(recipe, pass, add_extreme, error);
}
