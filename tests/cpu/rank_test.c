/* Medians and extremes with vectors, in any layout: against the plain kernels everywhere, and against a sort of the
 * window at some places. The sizes stand on both sides of each change of method. */
#include <stdio.h>

#include "backends/cpu/kernels/samples.h"
#include "cpu/harness.h"

enum {
    SEED = 4,
    SORTED_SAMPLES = 100000 /* in a trial */
};

static char *sample_at(const pxf_image *image, int64_t y, int64_t x, int32_t channel) {
    return pxf_image_row(image, 0, y) + x * image->stride_x + channel * image->stride_channel;
}

typedef enum content {
    NOISE,
    SLOPE,
    TWO_LEVELS,
    FLAT_WITH_SPECKS,
    CONTENT_COUNT
} content;

static float value_of(rng *random, content kind, const pxf_shape *shape, int64_t y, int64_t x) {
    static const uint32_t extremes[] = {0x7F800001, 0x7FC00000, 0x7FFFFFFF, 0xFF800001,
                                        0xFFFFFFFF, 0x7F800000, 0xFF800000};
    const float top = shape->type == PXF_U8 ? 255 : 65535, middle = shape->type == PXF_F32 ? top / 2 : 0;
    if (shape->type == PXF_F32 && rng_one_in(random, (int)(shape->width * shape->height)))
        return pxf_from_bits(RNG_PICK(random, extremes));
    if (kind == SLOPE)
        return top * (float)(x + y) / (float)(shape->width + shape->height) - middle;
    if (kind == TWO_LEVELS)
        return rng_one_in(random, 2) ? 0.0f : (shape->type == PXF_F32 ? -0.0f : top);
    return kind == NOISE || rng_one_in(random, 300) ? (float)rng_unit(random) * top - middle : 100;
}

static void fill_image(rng *random, content kind, const pxf_image *image) {
    const pxf_shape *shape = &image->shape;
    for (int64_t y = 0; y < shape->height; y++)
        for (int64_t x = 0; x < shape->width; x++)
            for (int32_t c = 0; c < shape->channels; c++) {
                const float value = value_of(random, kind, shape, y, x);
                if (shape->type == PXF_F32) /* as it is, whatever NaN */
                    memcpy(sample_at(image, y, x, c), &value, sizeof value);
                else
                    pxf_put_real(shape->type, sample_at(image, y, x, c), 0, value);
            }
}

static int compare_values(const void *first, const void *second) {
    const float a = *(const float *)first, b = *(const float *)second;
    return a == b ? !signbit(a) - !signbit(b) : (a < b ? -1 : 1);
}

static float defined_value(const pxf_pass *pass, const pxf_image *input, int64_t y, int64_t x, int32_t channel) {
    static float values[PXF_MAX_WINDOW * PXF_MAX_WINDOW];
    const pxf_window *window = &pass->window;
    size_t count = 0;
    for (int down = -window->anchor_y; down <= window->anchor_y; down++) {
        const int reach = pass->kind == PXF_KIND_MEDIAN ? window->anchor_x : pass->extreme.reaches[abs(down)];
        const int64_t row = pxf_border_index(y + down, input->shape.height, window->border);
        for (int across = -reach; across <= reach; across++) {
            const int64_t column = pxf_border_index(x + across, input->shape.width, window->border);
            values[count] = row < 0 || column < 0
                                ? window->fill[channel]
                                : pxf_get_real(input->shape.type, sample_at(input, row, column, channel), 0);
            if (isnan(values[count++]))
                return pxf_canonical(NAN);
        }
    }
    qsort(values, count, sizeof *values, compare_values);
    return values[pass->kind == PXF_KIND_MEDIAN ? count / 2 : (pass->extreme.greatest ? count - 1 : 0)];
}

static void compare(rng *random, const char *text, const pxf_pass *pass, const pxf_image *input, const pxf_image *plain,
                    const pxf_image *output) {
    const pxf_shape *shape = &input->shape;
    for (int64_t y = 0; y < shape->height; y++)
        for (int64_t x = 0; x < shape->width; x++)
            for (int32_t c = 0; c < shape->channels; c++)
                if (memcmp(sample_at(plain, y, x, c), sample_at(output, y, x, c), pxf_type_size(shape->type)) != 0)
                    fail_msg("'%s' differs from the plain kernels at (%d, %d)", text, (int)x, (int)y);
    for (int done = 0; done < SORTED_SAMPLES; done += pass->window.width * pass->window.height + 100) {
        const int x = rng_between(random, 0, (int)shape->width - 1), y = rng_between(random, 0, (int)shape->height - 1);
        const int c = rng_between(random, 0, shape->channels - 1);
        if (pxf_bits(pxf_get_real(shape->type, sample_at(output, y, x, c), 0)) !=
            pxf_bits(defined_value(pass, input, y, x, c)))
            fail_msg("'%s' differs from its definition at (%d, %d)", text, x, y);
    }
}

static void try_stage(rng *random, const char *stage, const int sides[2], const pxf_shape *shape, content kind) {
    static const char *const borders[] = {"mirror", "reflect", "nearest", "wrap", "constant"};
    char text[80];
    (void)snprintf(text, sizeof text, "%s %dx%d border=%s", stage, sides[0], sides[1], RNG_PICK(random, borders));
    pxf_pipeline *pipeline = NULL;
    pxf_schedule *schedule = NULL;
    ASSERT_OK(pxf_pipeline_parse(text, &pipeline, &error));
    ASSERT_OK(pxf_schedule_create(pipeline, shape, NULL, true, &schedule, &error));
    pxf_pass *pass = &schedule->passes[0];
    assert_true(pass->kind == PXF_KIND_MEDIAN || pass->kind == PXF_KIND_EXTREME);
    /* Shapes that no stage makes. */
    if (pass->kind == PXF_KIND_EXTREME && rng_one_in(random, 2))
        for (int16_t *reach = pass->extreme.reaches; reach < pass->extreme.reaches + pass->window.anchor_y; reach++)
            reach[1] = (int16_t)(rng_one_in(random, 3) ? rng_between(random, *reach / 2, *reach) : *reach);

    fenced memory[2];
    const pxf_image input = random_layout(random, shape, true, &memory[0]), plain = gapless(shape);
    const pxf_image output = random_layout(random, shape, false, &memory[1]);
    fill_image(random, kind, &input);
    for (int vectors = 0; vectors < 2; vectors++) {
        pxf_device *device = open_cpu(vectors ? "" : "scalar", vectors ? rng_between(random, 1, 5) : 1);
        run_schedule(device, schedule, &input, vectors ? &output : &plain);
        pxf_device_close(device);
    }
    compare(random, text, pass, &input, &plain, &output);
    free(plain.data);
    fenced_destroy(&memory[0]);
    fenced_destroy(&memory[1]);
    pxf_schedule_destroy(schedule);
    pxf_pipeline_destroy(pipeline);
}

static pxf_shape random_shape(rng *random, int type, int widest, int highest, int most_channels) {
    return (pxf_shape){.width = rng_between(random, widest / 2 + 1, widest),
                       .height = rng_between(random, highest / 2 + 1, highest),
                       .batch = 1,
                       .channels = rng_between(random, 1, most_channels),
                       .type = (pxf_type)type};
}

static void medians_by_networks(void **state) {
    (void)state;
    rng random = rng_stream(SEED, 0);
    for (int window = 1; window < 16; window++)
        for (int i = 0; i < PXF_TYPE_COUNT * CONTENT_COUNT; i++) {
            const int sides[] = {window % 4 * 2 + 1, window / 4 * 2 + 1};
            const pxf_shape shape = random_shape(&random, i % PXF_TYPE_COUNT, rng_between(&random, 1, 99), 30, 3);
            try_stage(&random, "median", sides, &shape, (content)(i / PXF_TYPE_COUNT));
        }
}

static void medians_by_histograms(void **state) {
    (void)state;
    static const int windows[][2] = {{9, 9},   {11, 11}, {13, 13},   {15, 15},   {15, 17},  {17, 17},   {31, 7},
                                     {33, 7},  {1, 255}, {255, 1},   {31, 31},   {51, 51},  {127, 127}, {129, 129},
                                     {3, 511}, {511, 3}, {255, 257}, {257, 257}, {511, 511}};
    rng random = rng_stream(SEED, 1);
    for (size_t w = 0; w < sizeof windows / sizeof *windows; w++)
        for (int i = 0; i < PXF_TYPE_COUNT * CONTENT_COUNT; i++) {
            /* Some are long enough for several blocks. */
            const bool is_wide = rng_one_in(&random, 2);
            const pxf_shape shape =
                random_shape(&random, i % PXF_TYPE_COUNT, is_wide ? 700 : 40, is_wide ? 40 : 700, 2);
            try_stage(&random, "median", windows[w], &shape, (content)(i / PXF_TYPE_COUNT));
        }
}

static void extremes_under_small_squares(void **state) {
    (void)state;
    rng random = rng_stream(SEED, 3);
    for (int side = 3; side <= 7; side += 2)
        for (int i = 0; i < 4 * PXF_TYPE_COUNT * CONTENT_COUNT; i++) {
            const int widest = i % 7 ? rng_between(&random, 1, 150) : 5000;
            const pxf_shape shape = random_shape(&random, i % PXF_TYPE_COUNT, widest, 30, 3);
            try_stage(&random, i < 2 * PXF_TYPE_COUNT * CONTENT_COUNT ? "erode" : "dilate", (int[]){side, side}, &shape,
                      (content)(i / PXF_TYPE_COUNT % CONTENT_COUNT));
        }
}

static void extremes_under_any_shape(void **state) {
    (void)state;
    rng random = rng_stream(SEED, 2);
    for (int i = 0; i < 300; i++) {
        const int most = i % 8 == 1 ? 1 : (i % 5 ? 12 : PXF_MAX_WINDOW / 2);
        const int sides[] = {2 * rng_between(&random, 0, most) + 1, 2 * rng_between(&random, 1, most) + 1};
        const int widest = i % 20 == 1 ? 10000 : rng_between(&random, 1, 300);
        const pxf_shape shape = random_shape(&random, i % PXF_TYPE_COUNT, widest, widest > 300 ? 20 : 120, 3);
        try_stage(&random, rng_one_in(&random, 2) ? "erode" : "dilate", sides, &shape,
                  (content)rng_between(&random, 0, CONTENT_COUNT - 1));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(medians_by_networks), cmocka_unit_test(medians_by_histograms),
                                       cmocka_unit_test(extremes_under_small_squares),
                                       cmocka_unit_test(extremes_under_any_shape)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
