/* Matrices and window sums where the kernels change to wider arithmetic. Random samples seldom come so close. */
#include "backends/cpu/kernels/samples.h"
#include "cpu/harness.h"
#include "cpu/programs.h"

enum {
    LEVELS = 4
};

/* With the border `wrap`, and no point stages. Free the result's data. */
static pxf_image run_filter(const char *cap, pxf_pass pass, const pxf_image *input) {
    rng random = rng_stream(0, 0);
    pass.window.shape = input->shape;
    pass.window.border = PXF_BORDER_WRAP;
    pass.target = PXF_OUTPUT_BUFFER;
    pass.load = random_program(&random, &input->shape, 1, 0, &pass.filtered);
    pass.store = random_program(&random, &input->shape, 1, 0, &pass.filtered);
    pass.store.sources[0] = PXF_FILTER_RESULT;
    pxf_buffer buffers[] = {{.shape = input->shape, .slot = -1}, {.shape = input->shape, .slot = -1}};
    const pxf_image output = gapless(&input->shape);
    pxf_device *device = open_cpu(cap, 1);
    run_schedule(device, &(pxf_schedule){.buffers = buffers, .buffer_count = 2, .passes = &pass, .pass_count = 1},
                 input, &output);
    device->backend->close(device);
    program_free(&pass.load);
    program_free(&pass.store);
    return output;
}

/* Each image of the batch is one window, whose mean is as near as can be below or above a half. */
static void check_means(const char *cap, pxf_type type, int side) {
    const int area = side * side, max = (int)pxf_integer_max(type);
    const pxf_image input =
        gapless(&(pxf_shape){.width = side, .height = side, .batch = 2 * LEVELS, .channels = 1, .type = type});
    for (int i = 0; i < 2 * LEVELS * area; i++)
        pxf_put_integer(type, input.data, i, max - i / area / 2 - (i % area < area / 2 + i / area % 2));
    const pxf_sums sums = {.window = {.width = side, .height = side, .anchor_x = side / 2, .anchor_y = side / 2},
                           .statistic = PXF_ROUNDED_MEAN,
                           .inverse = (float)(1.0 / area)};
    const pxf_image output = run_filter(cap, (pxf_pass){.kind = PXF_KIND_SUMS, .sums = sums}, &input);
    for (int i = 0; i < 2 * LEVELS * area; i++)
        if (pxf_get_integer(type, output.data, i) != max - i / area / 2 - i / area % 2)
            STOP("a box of %d is wrong on %s", side, pxf_shape_describe(&input.shape).chars);
    free(input.data);
    free(output.data);
}

static void means_beside_halves_round_the_right_way(void **state) {
    static const int sides[] = {3,   5,   7,   9,   11,  13,  15,  17,  127,
                                129, 181, 183, 255, 257, 301, 361, 363, PXF_MAX_WINDOW};
    for (size_t k = 0; k < sizeof sides / sizeof *sides; k++) {
        check_means(*state, PXF_U8, sides[k]);
        check_means(*state, PXF_U16, sides[k]);
    }
}

/* Two weights, one above the other, on white. The bias brings the exact sum to 100. */
static void pairs_of_weights_do_not_saturate(void **state) {
    static const int16_t pairs[][2] = {{63, 65},   {64, 65},   {127, 1},  {127, 2},   {128, -1},
                                       {-63, -65}, {-64, -65}, {-128, 1}, {-128, -1}, {-129, 1}};
    const pxf_image input = gapless(&(pxf_shape){.width = 70, .height = 2, .batch = 1, .channels = 1, .type = PXF_U8});
    memset(input.data, UINT8_MAX, pxf_shape_bytes(&input.shape));
    for (size_t k = 0; k < sizeof pairs / sizeof *pairs; k++) {
        int16_t weights[] = {pairs[k][0], pairs[k][1]};
        const pxf_matrix matrix = {.window = {.width = 1, .height = 2},
                                   .arithmetic = PXF_ARITHMETIC_FIXED,
                                   .weights = weights,
                                   .shift = 1,
                                   .bias = 200 - UINT8_MAX * (weights[0] + weights[1])};
        const pxf_image output = run_filter(*state, (pxf_pass){.kind = PXF_KIND_MATRIX, .matrix = matrix}, &input);
        for (size_t i = 0; i < pxf_shape_bytes(&input.shape); i++)
            assert_int_equal(((const uint8_t *)output.data)[i], 100);
        free(output.data);
    }
    free(input.data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        {"means beside halves, plain", means_beside_halves_round_the_right_way, NULL, NULL, "scalar"},
        {"means beside halves, on vectors", means_beside_halves_round_the_right_way, NULL, NULL, ""},
        {"pairs of weights, plain", pairs_of_weights_do_not_saturate, NULL, NULL, "scalar"},
        {"pairs of weights, on vectors", pairs_of_weights_do_not_saturate, NULL, NULL, ""},
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
