/* What routines do only for large images, tried on short runs against the program's definition: working out straight
 * tables, and streaming planes and merged pixels. */
#include "cpu/definition.h"
#include "cpu/harness.h"
#include "cpu/kernel_sets.h"
#include "cpu/programs.h"
#include "primitives/point/cpu/routine.h"
#include "primitives/point/emit.h"

enum {
    ENTRIES = 256,
    LARGE_HEIGHT = 1 << 20
};

static void fill_normalizing(float entries[ENTRIES], double mean, double deviation) {
    for (int v = 0; v < ENTRIES; v++)
        entries[v] = (float)((v / 255.0 - mean) / deviation);
}

static bool is_straight(float entries[ENTRIES]) {
    pxf_lines lines;
    return pxf_fit_line(&(pxf_table){PXF_U8, PXF_F32, entries}, &sets[1], &lines) != NULL;
}

static void lines_are_found_for_nearly_every_normalization(void **state) {
    choose_sets(state);
    static const double usual[][2] = {{0, 1}, {0.5, 0.5}, {0.485, 0.229}, {0.456, 0.224}, {0.406, 0.225}, {0.9, -1}};
    float entries[ENTRIES];
    for (size_t i = 0; i < PXF_COUNT(usual); i++) {
        fill_normalizing(entries, usual[i][0], usual[i][1]);
        assert_true(is_straight(entries));
    }
    rng random = rng_stream(1, 0);
    int found = 0;
    for (int trial = 0; trial < 1000; trial++) {
        fill_normalizing(entries, rng_unit(&random), 0.05 + rng_unit(&random));
        found += is_straight(entries);
    }
    assert_in_range(found, 950, 1000);
}

static void one_wrong_entry_leaves_no_line(void **state) {
    choose_sets(state);
    float entries[ENTRIES];
    for (int v = 0; v < ENTRIES; v++) {
        const float others[] = {NAN, INFINITY, -0.0f, (float)(v / 255.0) + 1e-6f};
        for (size_t i = 0; i < PXF_COUNT(others); i++) {
            fill_normalizing(entries, 0, 1);
            entries[v] = others[i];
            assert_false(is_straight(entries));
        }
    }
}

/* Mostly each channel through a straight table of its own, but sometimes another channel, or a table with a bend. */
static pxf_point_program normalizing_program(rng *random, const pxf_shape *source, pxf_shape *result) {
    pxf_emitter code = {0};
    for (int32_t c = 0; c < source->channels; c++) {
        float entries[ENTRIES];
        fill_normalizing(entries, rng_unit(random), 0.05 + rng_unit(random));
        entries[200] += rng_one_in(random, 12) ? 1.0f : 0.0f;
        const int32_t index = pxf_emit_read(&code, 0, rng_one_in(random, 12) ? 0 : c, PXF_U8);
        code.program.outputs[c] = pxf_emit_lookup(&code, index, &(pxf_table){PXF_U8, PXF_F32, entries});
    }
    code.program.output_count = source->channels;
    pxf_point_program program;
    ASSERT_OK(pxf_emit_finish(&code, &program, &error));
    *result = *source;
    result->type = PXF_F32;
    return program;
}

/* A row of packed pixels or of planes, at any place in a cache line. Planes are mostly whole lines apart. */
static pxf_image row_in(rng random, const pxf_shape *shape, fenced *memory) {
    const int64_t size = pxf_sample_bytes(shape->type), skipped = size * rng_between(&random, 0, 20);
    const int64_t plane = pxf_round_up(shape->width * size, rng_one_in(&random, 4) ? size : PXF_CACHE_LINE);
    const bool is_planar = rng_one_in(&random, 2);
    const int64_t bytes = (is_planar ? plane : shape->width * size) * (shape->channels - 1) + shape->width * size;
    *memory = fenced_create(skipped + bytes, rng_one_in(&random, 2));
    return (pxf_image){.shape = *shape,
                       .data = memory->data + skipped,
                       .stride_x = is_planar ? size : size * shape->channels,
                       .stride_channel = is_planar ? plane : size};
}

static void run_as_if_large(const pxf_point_program *program, const pxf_image *input, const pxf_image *output) {
    pxf_shape large = input->shape;
    large.height = LARGE_HEIGHT;
    pxf_routine routine;
    ASSERT_OK(pxf_routine_compile(&routine, program, &large, &sets[1], &error));
    routine.streams = true;
    pxf_routine_fetch_ahead(&routine);
    fenced scratch = fenced_create(pxf_routine_scratch_bytes(&routine), true);
    const pxf_pixel_run source = pxf_image_pixel_run(input, 0, 0, 0), target = pxf_image_pixel_run(output, 0, 0, 0);
    pxf_routine_run(&routine, scratch.data, &source, &target, input->shape.width);
    sets[1].finish_streaming();
    fenced_destroy(&scratch);
    pxf_routine_free(&routine);
}

static void large_routines_match_their_definition(void **state) {
    choose_sets(state);
    for (int trial = 0; trial < 400; trial++) {
        rng random = rng_stream(2, (uint64_t)trial);
        const bool normalizes = trial % 2;
        pxf_shape shape = {.width = rng_between(&random, 1, trial % 3 ? 4000 : 40), .height = 1, .batch = 1}, result;
        shape.channels = rng_between(&random, 1, 6);
        shape.type = normalizes ? PXF_U8 : (pxf_type)rng_between(&random, PXF_U8, PXF_F32);
        pxf_point_program program = normalizes ? normalizing_program(&random, &shape, &result)
                                               : random_program(&random, &shape, 1, trial % 8, &result);
        const pxf_image samples = gapless(&shape), defined = gapless(&result);
        fill_samples(&random, shape.type, true, samples.data, shape.width * shape.channels);
        define_program(&program, &samples, &defined);

        fenced source, targets[2];
        const pxf_image input = row_in(rng_stream(3, (uint64_t)trial), &shape, &source);
        const pxf_image expected = row_in(random, &result, &targets[0]), actual = row_in(random, &result, &targets[1]);
        pxf_image_copy_host(&samples, &input);
        pxf_image_copy_host(&defined, &expected);
        run_as_if_large(&program, &input, &actual);
        expect_equal(targets, "a routine", shape.width);
        fenced_destroy(&source);
        free(samples.data);
        free(defined.data);
        if (normalizes)
            pxf_point_release(&program);
        else
            program_free(&program);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_EACH_SET(lines_are_found_for_nearly_every_normalization),
        ON_EACH_SET(one_wrong_entry_leaves_no_line),
        ON_EACH_SET(large_routines_match_their_definition),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
