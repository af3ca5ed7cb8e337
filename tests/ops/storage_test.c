/* The storage types on every device: what casts give, what keeps them, and what reads them as f32. */
#include <math.h>

#include "backends/cpu/instruction_set.h"
#include "running.h"
#include "support/random.h"

enum {
    WIDTH = 77,
    HEIGHT = 37,
    /* Numbers below this in a map are constants of the pipeline, and the others name a sample. */
    FIRST_PLACE = 1000
};

static const pxf_type storage_types[] = {PXF_F16, PXF_I16, PXF_I32, PXF_U32, PXF_F64};

typedef struct bench {
    pxf_device *device, *cpu;
    bool is_slow;   /* a GPU, which compiles each kernel first */
    bool is_opencl; /* which may be on a CPU, and take a second for that */
    rng random;
} bench;

typedef struct row {
    const char *pipeline;
    pxf_type slow_type; /* a GPU takes this type, and this many channels */
    int slow_channels;
    bool on_opencl;
} row;

static int64_t sample_count(const pxf_image *image) {
    return image->shape.width * image->shape.height * image->shape.channels;
}

static void *sample_at(const pxf_image *image, int64_t index) {
    const int64_t pixel = index / image->shape.channels;
    return pxf_image_row(image, 0, pixel / image->shape.width) + pixel % image->shape.width * image->stride_x +
           index % image->shape.channels * image->stride_channel;
}

/* Of any bits, NaNs of every kind among them. Free its data. */
static pxf_image noise(bench *on, pxf_type type, int channels, bool is_planar) {
    const pxf_shape shape = pxf_shape_of(WIDTH, HEIGHT, channels, type);
    uint8_t *bytes = allocate(pxf_shape_bytes(&shape));
    for (size_t i = 0; i < pxf_shape_bytes(&shape); i++)
        bytes[i] = rng_one_in(&on->random, 3) ? 0xFF : (uint8_t)rng_between(&on->random, 0, 255);
    const pxf_image image = pxf_image_wrap(&shape, bytes);
    return is_planar ? as_planes(image) : image;
}

/* Frees both. */
static void assert_same(pxf_image found, pxf_image expected, const char *pipeline, const pxf_image *input) {
    if (!pxf_shape_equal(&found.shape, &expected.shape))
        STOP("%s on %s gives %s", pipeline, pxf_shape_describe(&input->shape).chars,
             pxf_shape_describe(&found.shape).chars);
    const pxf_type type = found.shape.type;
    for (int64_t i = 0; i < sample_count(&found); i++)
        if (memcmp(sample_at(&found, i), sample_at(&expected, i), pxf_type_size(type)) != 0)
            STOP("%s on %s: sample %d is %.17g, not %.17g", pipeline, pxf_shape_describe(&input->shape).chars, (int)i,
                 pxf_sample_get(type, sample_at(&found, i)), pxf_sample_get(type, sample_at(&expected, i)));
    free(found.data);
    free(expected.data);
}

/* Each power of two and its neighbours and halves, of both signs, in the first samples. */
static void put_edges(const pxf_image *image) {
    static const double odd[] = {0,        1e300,      1e-300,         1e-40,    0x1p-149,
                                 0x1p-150, 0x1.8p-149, 0x1.FFFFFFp127, INFINITY, NAN};
    int64_t next = 0;
    for (int sign = -1; sign <= 1; sign += 2) {
        for (int i = 0; i < COUNT(odd); i++)
            pxf_sample_put(image->shape.type, sample_at(image, next++), sign * odd[i]);
        for (int power = -2; power <= 34; power++) {
            for (int halves = -3; halves <= 3; halves++) {
                const double value = sign * (ldexp(1, power) + halves / 2.0);
                const double around[] = {value, nextafter(value, 0), nextafter(value, 1e30),
                                         nextafterf((float)value, 0)};
                for (int i = 0; i < COUNT(around); i++)
                    pxf_sample_put(image->shape.type, sample_at(image, next++), around[i]);
            }
        }
    }
}

/* From the definition, as a number that the type holds or, for the floats, is nearest to. */
static double cast_of(double value, pxf_type type) {
    if (pxf_is_float_type(type))
        return value;
    if (isnan(value))
        return 0;
    const double rounded = value > floor(value) + 0.5 || value == floor(value) + 0.5 ? ceil(value) : floor(value);
    return fmin(fmax(rounded, pxf_type_min(type)), pxf_type_max(type));
}

static void check_cast(bench *on, pxf_type from, pxf_type to) {
    char pipeline[16];
    snprintf(pipeline, sizeof pipeline, "cast %s", pxf_type_name(to));
    const pxf_image input = noise(on, from, 1, false), expected = noise(on, to, 1, false);
    put_edges(&input);
    for (int64_t i = 0; i < sample_count(&input); i++)
        pxf_sample_put(to, sample_at(&expected, i), cast_of(pxf_sample_get(from, sample_at(&input, i)), to));
    assert_same(run(on->device, pipeline, &input, false), expected, pipeline, &input);
    free(input.data);
}

static void check_casts(bench *on) {
#define CHECK(from, to)                               \
    if (PXF_##from != PXF_F16 && PXF_##to != PXF_F16) \
        check_cast(on, PXF_##from, PXF_##to);
    if (on->is_slow) {
        PXF_CASTS(CHECK)
        return;
    }
    for (pxf_type from = 0; from <= PXF_F64; from++)
        for (pxf_type to = 0; to <= PXF_F64; to++)
            if (from != to)
                check_cast(on, from, to);
}

/* The same pipeline on an f32 image of the samples' numbers says where each goes. */
static void check_move(bench *on, const char *pipeline, const pxf_image *input, bool is_planar) {
    const pxf_type type = input->shape.type;
    const pxf_image places = noise(on, PXF_F32, input->shape.channels, false);
    for (int64_t i = 0; i < sample_count(input); i++)
        ((float *)places.data)[i] = (float)(FIRST_PLACE + i);
    const pxf_image map = run(on->cpu, pipeline, &places, false);
    pxf_shape shape = map.shape;
    shape.type = type;
    const pxf_image expected = pxf_image_wrap(&shape, allocate(pxf_shape_bytes(&shape)));
    for (int64_t i = 0; i < sample_count(&map); i++) {
        const float place = ((const float *)map.data)[i];
        if (place < FIRST_PLACE)
            pxf_sample_put(type, sample_at(&expected, i), place);
        else
            memcpy(sample_at(&expected, i), sample_at(input, (int64_t)place - FIRST_PLACE), pxf_type_size(type));
    }
    assert_same(run(on->device, pipeline, input, is_planar), expected, pipeline, input);
    free(places.data);
    free(map.data);
}

static void check_as_floats(bench *on, const char *pipeline, const pxf_image *input, bool is_planar) {
    const pxf_image floats = run(on->cpu, "cast f32", input, false);
    assert_same(run(on->device, pipeline, input, is_planar), run(on->cpu, pipeline, &floats, false), pipeline, input);
    free(floats.data);
}

static void check_rank(bench *on, const char *pipeline, const pxf_image *input, bool is_planar) {
    text through_floats = {0};
    text_append(&through_floats, "cast f32 | %s | cast i16", pipeline);
    assert_same(run(on->device, pipeline, input, is_planar), run(on->cpu, through_floats.chars, input, false), pipeline,
                input);
    free(through_floats.chars);
}

typedef void checker(bench *on, const char *pipeline, const pxf_image *input, bool is_planar);

/* From pixels to pixels and planes, and from planes to both. */
static void check_layouts(bench *on, checker *check, const char *pipeline, pxf_type type, int channels) {
    const int count = channels == 1 ? 1 : 4 - on->is_opencl;
    for (int layouts = 0; layouts < count; layouts++) {
        const pxf_image input = noise(on, type, channels, layouts & 1);
        check(on, pipeline, &input, layouts & 2);
        free(input.data);
    }
}

static void check_rows(bench *on, checker *check, const row *rows, int count) {
    static const int channels[] = {1, 2, 3, 4, 9, 64};
    for (const row *one = rows; one < rows + count; one++) {
        if (on->is_slow && (one->on_opencl || !on->is_opencl))
            check_layouts(on, check, one->pipeline, one->slow_type, one->slow_channels);
        for (int t = 0; !on->is_slow && t < COUNT(storage_types); t++)
            if (check != check_rank || storage_types[t] == PXF_I16)
                check_layouts(on, check, one->pipeline, storage_types[t],
                              channels[rng_between(&on->random, 0, COUNT(channels) - 1 - (check != check_move))]);
    }
}

/* Values that no f32 has, as a fill, in a channel, and under alpha. */
static void check_exact_numbers(bench *on) {
    const pxf_shape labels = pxf_shape_of(1, 1, 1, PXF_U32);
    pxf_image input = pxf_image_wrap(&labels, (uint32_t[]){16777217});
    pxf_image result =
        run(on->device, "stack () 4294967294 | pad 0 0 1 0 border=constant fill=33554433", &input, false);
    assert_memory_equal(result.data, ((uint32_t[]){16777217, 4294967294, 33554433, 33554433}), 4 * sizeof(uint32_t));
    free(result.data);

    const pxf_shape doubles = {2, 1, 1, 2, PXF_F64, true, 1};
    input = pxf_image_wrap(&doubles, (double[]){1e300, 1e-300, 5, -0.0});
    result = run(on->device, "resize 2x1 filter=nearest | pad 0 0 1 0 border=constant fill=[0.1]", &input, false);
    assert_memory_equal(result.data, ((double[]){1e300, 1e-300, 0, -0.0, 0.1, 0.1}), 6 * sizeof(double));
    free(result.data);
}

/* Unlike those of a storage type, the NaNs of f32 all become one, however many bands move together. */
static void check_float_nans(bench *on) {
    const pxf_image input = noise(on, PXF_F32, 8, false);
    assert_same(run(on->device, "flip x", &input, false), run(on->cpu, "flip x", &input, false), "flip x", &input);
    free(input.data);
}

static void storage_types_are_right(void **state) {
    static const row moves[] = {
        {"", PXF_F64, 3, true},
        {"crop 3 2 70 30", PXF_U32, 2, false},
        {"flip x", PXF_I32, 5, true},
        {"flip y", PXF_F64, 64, false},
        {"rotate 90", PXF_F64, 6, true},
        {"rotate 270", PXF_I16, 13, true},
        {"transpose | channel 0", PXF_F64, 3, false},
        {"pad 5x2", PXF_F16, 8, false},
        {"pad 5x2 border=constant fill=7", PXF_I16, 2, true},
        {"channel 0 0 0 | fftshift", PXF_U32, 1, false},
        {"resize 100x20 filter=nearest", PXF_U32, 1, false},
        {"stack (channel 0 | flip x) 9 (channel 0)", PXF_F64, 2, true},
    };
    static const row ranks[] = {
        {"median 3 border=constant fill=-9", PXF_I16, 1, true},
        {"median 7", PXF_I16, 1, false},
        {"open 5 shape=disk border=constant | dilate 3x1", PXF_I16, 1, false},
        {"erode 41", PXF_I16, 1, false},
    };
    static const row others[] = {
        {"unsharp 1 | cast f64", PXF_F64, 1, true},
        {"box 3 | cast u32", PXF_I16, 1, true},
        {"tophat 3", PXF_I16, 1, false},
        {"resize 30x50 filter=linear", PXF_I16, 3, false},
        {"sub (flip x) () | mul 0.5", PXF_I32, 1, false},
        {"stack (channel 0) (channel 0 | threshold 9)", PXF_U32, 1, false},
    };
    const bool is_cpu = strcmp(*state, "opencl") != 0 && strcmp(*state, "cuda") != 0;
    if (is_cpu) {
        pxf_kernels kernels;
        const char *name;
        ASSERT_OK(pxf_choose_kernels(*state, &kernels, &name, &error));
        if (strcmp(name, *state) != 0)
            skip_absent(*state, "this processor or build lacks it");
        setenv("PIXFUSE_CPU", *state, 1);
    }
    bench on = {open_device(is_cpu ? "cpu" : *state), .is_slow = !is_cpu, .is_opencl = strcmp(*state, "opencl") == 0,
                .random = {7}};
    unsetenv("PIXFUSE_CPU");
    on.cpu = open_device("cpu");
    check_casts(&on);
    check_rows(&on, check_move, moves, COUNT(moves));
    check_rows(&on, check_rank, ranks, COUNT(ranks));
    check_rows(&on, check_as_floats, others, COUNT(others));
    check_exact_numbers(&on);
    check_float_nans(&on);
    pxf_device_close(on.device);
    pxf_device_close(on.cpu);
}

static void conversions_are_fused(void **state) {
    (void)state;
    assert_passes("gaussian 1 | cast i16", shape_of(PXF_I16, 4, NO_ALPHA), "*{read cast} > *{read cast};");
    assert_passes("median 3", shape_of(PXF_I16, 1, NO_ALPHA), "*{read flip} > *{read flip};");
    assert_passes("flip y", shape_of(PXF_F64, 64, NO_ALPHA), "*{read} > *{read};");
    assert_passes("gaussian 1 | cast f64", shape_of(PXF_F64, 1, NO_ALPHA),
                  "*{read cast};*{read} > *{read};*{read cast};");
}

static void bad_levels_are_refused(void **state) {
    (void)state;
    for (pxf_type type = PXF_I16; type <= PXF_F64; type++) {
        assert_refused("threshold <50%>", shape_of(type, 1, NO_ALPHA), "share of white");
        assert_refused("pad 1 border=constant <fill=50%>", shape_of(type, 1, NO_ALPHA), "share of white");
        assert_refused("gaussian 1 | threshold <50%>", shape_of(type, 1, NO_ALPHA), "share of white");
    }
    assert_refused("cast i32 | threshold <50%>", gray_of(4, 4), "share of white");
    assert_refused("pad 1 border=constant <fill=32768>", shape_of(PXF_I16, 1, NO_ALPHA), "-32768 to 32767 on an i16");
    assert_refused("pad 1 border=constant <fill=-1>", shape_of(PXF_U32, 1, NO_ALPHA), "0 to 4294967295 on a u32");
}

#define ON(name) \
    { "storage_types_are_right on " name, storage_types_are_right, .initial_state = (name) }

int main(void) {
    const struct CMUnitTest tests[] = {
        ON("scalar"),
        ON("avx2"),
        ON("avx512"),
        ON("neon"),
        ON("opencl"),
        ON("cuda"),
        cmocka_unit_test(conversions_are_fused),
        cmocka_unit_test(bad_levels_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
