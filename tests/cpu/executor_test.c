/* Random passes, in random layouts, against their definition. They are built by hand, so they also reach what the
 * contract allows and no pipeline gives: any anchor, second sources, dead values. */
#include <fenv.h>
#if defined(__SSE__)
#include <xmmintrin.h>
#endif

#include "cpu/definition.h"
#include "cpu/harness.h"
#include "cpu/linear.h"
#include "cpu/programs.h"

typedef struct limits {
    pxf_kind kind;
    int trials;
    int width, height, channels, window_width, window_height; /* the most of each */
    bool upsets_floats;
} limits;

static int up_to(rng *random, int most) {
    return rng_between(random, 1, rng_one_in(random, 4) && most > 4 ? 4 : most);
}

static void add_filter(rng *random, const limits *most, pxf_pass *pass) {
    const pxf_shape shape = pass->filtered;
    const int width = up_to(random, most->window_width), height = up_to(random, most->window_height);
    if (pass->kind == PXF_KIND_SEPARABLE) {
        pass->separable = random_separable(random, &shape, width, height);
    } else if (pass->kind == PXF_KIND_MATRIX) {
        pass->matrix = random_matrix(random, &shape, width, height);
    } else {
        pass->sums = random_sums(random, &shape, width, height);
        pass->filtered.type = pxf_sums_type(&pass->sums);
    }
}

static void define_filter(const pxf_pass *pass, const void *input, void *output) {
    if (pass->kind == PXF_KIND_SEPARABLE)
        define_separable(&pass->separable, input, output);
    else if (pass->kind == PXF_KIND_MATRIX)
        define_matrix(&pass->matrix, input, output);
    else
        define_sums(&pass->sums, input, output);
}

static void pass_free(pxf_pass *pass) {
    program_free(&pass->load);
    program_free(&pass->store);
    if (pass->kind == PXF_KIND_SEPARABLE)
        separable_free(&pass->separable);
    if (pass->kind == PXF_KIND_MATRIX) {
        free(pass->matrix.weights);
        free(pass->matrix.second);
    }
}

static pxf_pass random_pass(rng *random, const limits *most, const pxf_shape *input, pxf_shape *output) {
    pxf_pass pass = {.kind = most->kind, .filtered = *input, .target = PXF_OUTPUT_BUFFER};
    const bool filters = pass.kind != PXF_KIND_POINT;
    if (filters) {
        pass.load = random_program(random, input, 1, rng_one_in(random, 2) ? 0 : up_to(random, 3), &pass.filtered);
        add_filter(random, most, &pass);
    }
    const pxf_shape sources[2] = {pass.filtered, *input};
    const int length = filters ? rng_one_in(random, 2) * up_to(random, 3) : rng_between(random, 0, 24);
    pass.store = random_program(random, sources, rng_one_in(random, 5) ? 2 : 1, length, output);
    pass.store.sources[0] = filters ? PXF_FILTER_RESULT : PXF_INPUT_BUFFER;
    if (pass.kind == PXF_KIND_POINT && rng_one_in(random, 3)) {
        pass.point.roll_x = rng_between(random, 0, (int)input->width - 1);
        pass.point.roll_y = rng_between(random, 0, (int)input->height - 1);
    }
    return pass;
}

static void define_roll(pxf_point roll, const pxf_image *from, const pxf_image *to) {
    const pxf_shape *shape = &from->shape;
    for (int64_t n = 0; n < shape->batch; n++)
        for (int64_t y = 0; y < shape->height; y++)
            for (int64_t x = 0; x < shape->width; x++)
                memcpy(pxf_image_row(to, n, (y + roll.roll_y) % shape->height) +
                           (x + roll.roll_x) % shape->width * to->stride_x,
                       pxf_image_row(from, n, y) + x * from->stride_x, (size_t)pxf_pixel_bytes(shape));
}

static void define_pass(const pxf_pass *pass, const pxf_image *input, const pxf_image *output) {
    const bool filters = pass->kind != PXF_KIND_POINT;
    const pxf_shape *middle = filters ? &pass->window.shape : &input->shape;
    const pxf_image source = gapless(&input->shape), loaded = gapless(middle), filtered = gapless(&pass->filtered);
    const pxf_image stored = gapless(&output->shape), rolled = gapless(&output->shape);
    pxf_image_copy_host(input, &source);
    if (filters) {
        define_program(&pass->load, &source, &loaded);
        define_filter(pass, loaded.data, filtered.data);
    }
    define_program(&pass->store, (pxf_image[]){filters ? filtered : source, source}, &stored);
    define_roll(filters ? (pxf_point){0} : pass->point, &stored, &rolled);
    pxf_image_copy_host(&rolled, output);
    free(source.data);
    free(loaded.data);
    free(filtered.data);
    free(stored.data);
    free(rolled.data);
}

static void upset_floats(void) {
    fesetround(FE_UPWARD);
#if defined(__SSE__)
    _mm_setcsr(_mm_getcsr() | 0x8040); /* flush subnormal results and operands to zero */
#endif
}

static void execute(pxf_device *device, pxf_pass *pass, const pxf_image *input, const pxf_image *output, bool upset) {
    pxf_buffer buffers[] = {{.shape = input->shape, .slot = -1}, {.shape = output->shape, .slot = -1}};
    const pxf_schedule schedule = {.buffers = buffers, .buffer_count = 2, .passes = pass, .pass_count = 1};
    if (upset)
        upset_floats();
    run_schedule(device, &schedule, input, output);
    assert_int_equal(fegetround(), upset ? FE_UPWARD : FE_TONEAREST);
    fesetenv(FE_DFL_ENV);
}

static void run_trial(const limits *most, pxf_device *const devices[2], int trial) {
    rng random = rng_stream((uint64_t)most->trials, (uint64_t)trial);
    pxf_shape shape = {.width = up_to(&random, most->width), .has_alpha = false}, result;
    shape.height = up_to(&random, most->height);
    shape.batch = rng_one_in(&random, 5) ? 3 : 1;
    shape.channels = rng_one_in(&random, 3) ? 1 : up_to(&random, rng_one_in(&random, 6) ? most->channels : 4);
    shape.type = rng_one_in(&random, 2) ? PXF_U8 : rng_between(&random, PXF_U16, PXF_F32);
    pxf_pass pass = random_pass(&random, most, &shape, &result);

    fenced source, expected, actual;
    const pxf_image input = random_layout(&random, &shape, true, &source);
    const bool awkward = most->kind == PXF_KIND_POINT || rng_one_in(&random, 4);
    const int64_t samples = (int64_t)(source.bytes / pxf_type_size(shape.type));
    if (most->kind == PXF_KIND_SUMS && rng_one_in(&random, 2))
        fill_level(&random, shape.type, source.data, samples);
    else
        fill_samples(&random, shape.type, awkward, source.data, samples);
    rng again = random;
    const pxf_image definition = random_layout(&again, &result, false, &expected);
    define_pass(&pass, &input, &definition);
    for (int d = 0; d < 2; d++) {
        again = random;
        const pxf_image output = random_layout(&again, &result, false, &actual);
        execute(devices[d], &pass, &input, &output, most->upsets_floats);
        if (!fenced_equal(&expected, &actual))
            STOP("trial %d differs on %s: %s", trial, devices[d]->record.detail, pxf_shape_describe(&shape).chars);
        fenced_destroy(&actual);
    }
    fenced_destroy(&source);
    fenced_destroy(&expected);
    pass_free(&pass);
}

static void passes_match_their_definition(void **state) {
    const limits *most = *state;
    pxf_device *const devices[2] = {open_cpu("scalar", 1), open_cpu("", 5)};
    for (int trial = 0; trial < most->trials; trial++)
        run_trial(most, devices, trial);
    for (int d = 0; d < 2; d++)
        devices[d]->backend->close(devices[d]);
}

#define TRIALS(label, ...)                                            \
    {                                                                 \
        label, passes_match_their_definition, NULL, NULL, &(limits) { \
            __VA_ARGS__                                               \
        }                                                             \
    }

int main(void) {
    const struct CMUnitTest tests[] = {
        TRIALS("small point passes", PXF_KIND_POINT, 800, 100, 6, PXF_MAX_CHANNELS, 0, 0, false),
        TRIALS("point passes of many chunks and tasks", PXF_KIND_POINT, 30, 3000, 60, 4, 0, 0, false),
        TRIALS("small filters", PXF_KIND_SEPARABLE, 1500, 80, 24, PXF_MAX_CHANNELS, 20, 20, false),
        TRIALS("filters of many strips", PXF_KIND_SEPARABLE, 40, 9000, 12, 4, 16, 30, false),
        TRIALS("filters of many bands", PXF_KIND_SEPARABLE, 41, 200, 900, 4, 9, 7, false),
        TRIALS("windows larger than the image", PXF_KIND_SEPARABLE, 300, 9, 9, 5, 90, 90, false),
        TRIALS("the largest windows", PXF_KIND_SEPARABLE, 12, 3, 3, 3, PXF_MAX_TAPS, PXF_MAX_TAPS, false),
        TRIALS("point passes under another rounding mode", PXF_KIND_POINT, 100, 600, 60, 4, 0, 0, true),
        TRIALS("filters under another rounding mode", PXF_KIND_SEPARABLE, 101, 200, 60, 4, 9, 9, true),
        TRIALS("small matrices", PXF_KIND_MATRIX, 2000, 150, 10, PXF_MAX_CHANNELS, 7, 7, false),
        TRIALS("matrices of many strips", PXF_KIND_MATRIX, 30, 20000, 6, 4, 5, 12, false),
        TRIALS("matrices of many bands", PXF_KIND_MATRIX, 31, 200, 900, 4, 4, 5, false),
        TRIALS("matrices larger than the image", PXF_KIND_MATRIX, 200, 9, 9, 5, 50, 50, false),
        TRIALS("small sums", PXF_KIND_SUMS, 2001, 100, 12, 20, 20, 20, false),
        TRIALS("sums of many strips", PXF_KIND_SUMS, 32, 30000, 6, 4, 30, 12, false),
        TRIALS("sums of many bands", PXF_KIND_SUMS, 33, 200, 900, 4, 30, 30, false),
        TRIALS("the largest sums", PXF_KIND_SUMS, 300, 40, 30, 5, PXF_MAX_WINDOW, PXF_MAX_WINDOW, false),
        TRIALS("sums of many channels", PXF_KIND_SUMS, 60, 9, 9, PXF_MAX_CHANNELS, 300, 300, false),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
