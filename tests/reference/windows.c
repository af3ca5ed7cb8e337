/* The list of the stages that have a window. */
#include "plane.h"

static bool is_separable(const char *stage) {
    return ref_is(stage, "gaussian") || ref_is(stage, "unsharp") || ref_is(stage, "box") ||
           ((ref_is(stage, "correlate") || ref_is(stage, "convolve")) && !ref_is_matrix(stage));
}

bool ref_window_size(const char *stage, int *width, int *height) {
    if (is_separable(stage)) {
        ref_separable_size(stage, width, height);
        return true;
    }
    const int steps = ref_morphology_steps(stage);
    ref_window window = {.width = 3, .height = 3};
    if (ref_is_matrix(stage))
        window = ref_matrix_window(stage);
    else if (steps || ref_is(stage, "median") || ref_is_local_level(stage))
        window = ref_sized_window(stage);
    else if (ref_is(stage, "bilateral"))
        window.width = window.height = 2 * ref_bilateral_radius(stage) + 1;
    else if (!ref_is(stage, "sobel"))
        return false;
    *width = 1 + (window.width - 1) * (steps ? steps : 1);
    *height = 1 + (window.height - 1) * (steps ? steps : 1);
    return true;
}

int ref_window_work(const char *stage) {
    int width, height;
    if (!ref_window_size(stage, &width, &height))
        return 0;
    if (ref_is(stage, "median"))
        return 100 + 8 * (width + height);
    return ref_is_matrix(stage) || ref_is(stage, "bilateral") ? width * height : width + height - 2;
}

ref_result ref_window_stage(const char *stage, const ref_image *input) {
    if (is_separable(stage))
        return ref_separable_stage(stage, input);
    if (ref_is_matrix(stage))
        return ref_matrix_stage(stage, input);
    if (ref_is(stage, "bilateral"))
        return ref_bilateral_stage(stage, input);
    if (ref_is(stage, "sobel"))
        return ref_sobel_stage(stage, input);
    if (ref_third_number(stage) >= 0)
        return ref_volume_rank_stage(stage, input);
    if (ref_is(stage, "median"))
        return ref_median_stage(stage, input);
    if (ref_is_local_level(stage))
        ref_abort(stage, "it has an operand");
    return ref_morphology_stage(stage, input);
}
