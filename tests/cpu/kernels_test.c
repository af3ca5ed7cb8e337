/* The vector kernels of point programs, layouts and histograms against the plain ones, at every length, between fences.
 */
#include "backends/cpu/kernels/samples.h"
#include "core/memory.h"
#include "cpu/kernel_sets.h"
#include "primitives/histogram/cpu/kernels.h"

typedef struct point_case {
    const char *name;
    pxf_point_kernel kernels[2];
    pxf_type operand_type, result_type;
    int operand_channels, result_channels, period;
    int later_channels; /* of the operands after the first, if they differ */
    bool has_mask;      /* the second operand is u8, and so no constant */
} point_case;

static float random_number(rng *random, const point_case *c) {
    if (c->period)
        return (float)c->period;
    const int max = (int)fmin(pxf_type_max(c->operand_type), UINT16_MAX);
    if (c->operand_type != PXF_F32)
        return (float)(rng_one_in(random, 4) ? RNG_PICK(random, ((int[]){-1, 0, max})) : rng_between(random, -1, max));
    return (float)((rng_unit(random) + 1e-3) * (rng_one_in(random, 4) ? 99 : 2));
}

/* The wide types take the bits of awkward floats. */
static void fill_any(rng *random, pxf_type type, void *samples, int64_t count) {
    const int64_t size = pxf_sample_bytes(type);
    fill_samples(random, size < 4 ? pxf_carrier_type(type) : PXF_F32, true, samples, size == 8 ? 2 * count : count);
}

static void check_point_length(rng *random, const point_case *c, const void *table, int64_t count) {
    const bool against_end = rng_one_in(random, 2);
    pxf_operands operands = {.table = table, .number = random_number(random, c), .streams = rng_one_in(random, 2)};
    fenced inputs[3], results[2];
    for (int k = 0; k < 3; k++) {
        const bool is_constant =
            c->operand_type == PXF_F32 && c->operand_channels == 1 && !(k && c->has_mask) && rng_one_in(random, 6);
        const int channels = k && c->later_channels ? c->later_channels : c->operand_channels;
        const int64_t samples = is_constant ? PXF_WIDEST_VECTOR / 4 : count * channels;
        inputs[k] = fenced_create(samples * pxf_sample_bytes(c->operand_type), against_end);
        fill_any(random, c->operand_type, inputs[k].data, samples);
        uint32_t *lanes = (uint32_t *)inputs[k].data;
        for (int64_t i = 1; is_constant && i < samples; i++)
            lanes[i] = lanes[0];
        operands.values[k] = inputs[k].data;
        operands.masks[k] = is_constant ? 0 : -1;
    }
    operands.bits = pxf_sample_bits(c->operand_type, pxf_sample_get(c->operand_type, inputs[0].data));
    for (int set = 0; set < 2; set++) {
        results[set] = fenced_create(count * c->result_channels * pxf_sample_bytes(c->result_type), against_end);
        c->kernels[set](results[set].data, &operands, c->period ? count * c->period : count);
    }
    expect_equal(results, c->name, count);
    for (int k = 0; k < 3; k++)
        fenced_destroy(&inputs[k]);
}

static void check_point(point_case c) {
    rng random = rng_stream(1, c.operand_type * 3 + c.result_type);
    const int64_t entries = c.operand_type == PXF_U16 ? 65536 : 256;
    fenced table = fenced_create(entries * pxf_sample_bytes(c.result_type) + 4, true);
    fill_any(&random, c.result_type, table.data, entries);
    assert_true(c.kernels[0] != c.kernels[1]);
    for (int64_t count = 1; count <= LONGEST; count++)
        check_point_length(&random, &c, table.data, count);
    for (int trial = 0; trial < 20; trial++)
        check_point_length(&random, &c, table.data, rng_between(&random, 5000, 15000));
    fenced_destroy(&table);
}

#define CHECK_KERNEL(member, ...) check_point((point_case){#member, {sets[0].member, sets[1].member}, __VA_ARGS__})
#define CHECK_POINT(member, from, to, channels) CHECK_KERNEL(member, from, to, channels, .result_channels = 1)
#define CHECK_RGBA(member, from, to) CHECK_KERNEL(member, from, to, 4, .result_channels = 4)

static void point_kernels_match(void **state) {
    choose_sets(state);
    for (pxf_type type = PXF_U8; type <= PXF_F32; type++) {
        CHECK_POINT(colour[type], PXF_F32, type, 1);
        CHECK_RGBA(premultiply[type], type, PXF_F32);
        CHECK_RGBA(unpremultiply[type], PXF_F32, type);
        CHECK_KERNEL(drop_alpha[type], type, type, 4, .result_channels = 3);
        CHECK_KERNEL(restore_alpha[type], type, type, 3, 4, .later_channels = 4);
        for (int period = 2; period <= 4; period += 2)
            CHECK_KERNEL(keep_alpha[type], type, type, period, period, .period = period);
        CHECK_POINT(above[type], type, PXF_U8, 1);
        CHECK_POINT(table[PXF_U8][type], PXF_U8, type, 1);
        CHECK_POINT(table[PXF_U16][type], PXF_U16, type, 1);
    }
    for (pxf_type type = PXF_U8; type <= PXF_U16; type++) {
        CHECK_POINT(gray[type], type, type, 1);
        CHECK_POINT(add[type], type, type, 1);
        CHECK_POINT(subtract[type], type, type, 1);
        CHECK_POINT(invert[type], type, type, 1);
        CHECK_POINT(widen[type], type, PXF_F32, 1);
        CHECK_POINT(round[type], PXF_F32, type, 1);
    }
#define CHECK_CAST(from, to) CHECK_POINT(cast[PXF_##from][PXF_##to], PXF_##from, PXF_##to, 1);
    PXF_CASTS(CHECK_CAST)
    CHECK_POINT(flip_sign, PXF_U16, PXF_U16, 1);
    for (pxf_type type = PXF_U8; type <= PXF_F64; type++) {
        if (type != pxf_carrier_type(type))
            continue;
        CHECK_POINT(copy[type], type, type, 1);
        CHECK_POINT(differs[type], type, PXF_U8, 1);
        CHECK_KERNEL(choose[type], type, type, 1, 1, .has_mask = true);
    }
    CHECK_RGBA(premultiply_bytes, PXF_U8, PXF_U16);
    CHECK_POINT(gray_of_rgb, PXF_U8, PXF_U8, 3);
    CHECK_POINT(gray_of_rgba, PXF_U8, PXF_U8, 4);
    for (int opcode = PXF_OP_ADD; opcode < PXF_OPCODE_COUNT; opcode++)
        CHECK_POINT(real[opcode], PXF_F32, PXF_F32, 1);
}

static void gray_is_exact_for_every_colour(void **state) {
    choose_sets(state);
    uint8_t pixels[256][3], grays[256];
    for (int red = 0; red < 256; red++)
        for (int green = 0; green < 256; green++) {
            for (int blue = 0; blue < 256; blue++)
                memcpy(pixels[blue], (uint8_t[]){(uint8_t)red, (uint8_t)green, (uint8_t)blue}, 3);
            sets[1].gray_of_rgb(grays, &(pxf_operands){.values = {pixels}}, 256);
            for (int blue = 0; blue < 256; blue++)
                if (grays[blue] != (299 * red + 587 * green + 114 * blue + 500) / 1000)
                    STOP("the gray of (%d, %d, %d) is %d", red, green, blue, grays[blue]);
        }
}

/* Against the float formula that the other back ends run. */
static void flattening_is_exact_for_every_colour_and_alpha(void **state) {
    choose_sets(state);
    static uint8_t colours[256 * 256], alphas[256 * 256], results[256 * 256];
    for (int i = 0; i < 256 * 256; i++) {
        colours[i] = (uint8_t)i;
        alphas[i] = (uint8_t)(i >> 8);
    }
    for (int set = 0; set < 2; set++)
        for (int background = 0; background < 256; background++) {
            sets[set].flatten_bytes(results, &(pxf_operands){{colours, alphas}, .number = (float)background},
                                    sizeof results);
            for (int i = 0; i < 256 * 256; i++) {
                const float cover = (float)alphas[i] / 255;
                if (results[i] != lrintf(fmaf(colours[i], cover, (1 - cover) * (float)background)))
                    STOP("%d with alpha %d on %d gives %d", colours[i], alphas[i], background, results[i]);
            }
        }
}

/* Whole runs of like magnitudes, on both sides of where vectors stop looking after the ends of the range. */
static void powers_match_at_every_magnitude(void **state) {
    choose_sets(state);
    rng random = rng_stream(1, 48);
    for (int trial = 0; trial < 256 * 40; trial++) {
        float values[64];
        for (int i = 0; i < 64; i++) {
            const uint32_t bits = (uint32_t)trial % 256 << 23 | (uint32_t)rng_between(&random, 0, 0x7FFFFF);
            values[i] = pxf_from_bits((rng_one_in(&random, 9) ? 0 : bits) | (i % 3 ? 0 : PXF_SIGN_BIT));
        }
        const float exponent = (float)pow(100, 2 * rng_unit(&random) - 1);
        fenced results[2] = {fenced_create(sizeof values, true), fenced_create(sizeof values, true)};
        for (int set = 0; set < 2; set++)
            sets[set].real[PXF_OP_POWER](results[set].data, &(pxf_operands){{values}, {-1}, .number = exponent}, 64);
        expect_equal(results, "power", 64);
    }
}

/* Near opaque white, against the limits worked out for every sample. */
static void colour_keeps_to_its_limits(void **state) {
    choose_sets(state);
    rng random = rng_stream(1, 47);
    int limited = 0;
    for (int trial = 0; trial < 4000; trial++) {
        const pxf_type type = trial % 2 ? PXF_U8 : PXF_U16;
        const float max = pxf_integer_max(type);
        float products[32], alphas[32];
        uint16_t colours[32];
        for (int i = 0; i < 32; i++) {
            alphas[i] = max * (float)(1 - 0.3 * rng_unit(&random));
            products[i] = alphas[i] * max * (float)(1 - 0.3 * rng_unit(&random));
        }
        sets[trial / 2 % 2].colour[type](colours, &(pxf_operands){.values = {products, alphas}, .masks = {-1, -1}}, 32);
        for (int i = 0; i < 32; i++) {
            const float stored = roundf(alphas[i]), slack = (float)(0.9 * max - 0.5 * stored);
            const float free = products[i] / alphas[i];
            const float kept = fminf(fmaxf(free, (products[i] - slack) / stored), (products[i] + slack) / stored);
            assert_int_equal(pxf_get_integer(type, colours, i), lroundf(kept));
            limited += lroundf(kept) != lroundf(free);
        }
    }
    assert_true(limited > 10);
}

static void check_layout(rng *random, pxf_type type, int channels, int64_t count) {
    const int64_t plane_bytes = count * pxf_sample_bytes(type);
    const bool against_end = rng_one_in(random, 2);
    const int skipped = rng_between(random, 0, channels);
    fenced input = fenced_create(plane_bytes * channels, against_end), split[2], merged[2];
    fill_samples(random, type, true, input.data, count * channels);
    for (int set = 0; set < 2; set++) {
        split[set] = fenced_create(plane_bytes * channels, against_end);
        merged[set] = fenced_create(plane_bytes * channels, against_end);
        void *to[PXF_MAX_CHANNELS];
        const void *from[PXF_MAX_CHANNELS];
        for (int c = 0; c < channels; c++) {
            to[c] = c == skipped ? NULL : split[set].data + c * plane_bytes;
            from[c] = input.data + c * plane_bytes;
        }
        sets[set].split[type](to, input.data, channels, count);
        sets[set].merge[type](merged[set].data, from, channels, count);
    }
    expect_equal(split, "split", count);
    expect_equal(merged, "merge", count);
    fenced_destroy(&input);
}

static void layout_kernels_match(void **state) {
    choose_sets(state);
    rng random = {2};
    for (pxf_type type = PXF_U8; type <= PXF_F32; type++)
        for (int channels = 1; channels <= PXF_MAX_CHANNELS; channels += channels < 9 ? 1 : 11)
            for (int64_t count = 1; count <= LONGEST; count++)
                check_layout(&random, type, channels, count);
}

static void histogram_kernels_match(void **state) {
    choose_sets(state);
    rng random = rng_stream(1, 46);
    for (int64_t count = 1; count <= LONGEST; count++) {
        fenced samples = fenced_create(4 * count, true), found[2], shares[2];
        fill_samples(&random, PXF_F32, count % 3, samples.data, count);
        const float *values = (const float *)samples.data;
        pxf_range ranges[2];
        uint32_t strays[2];
        for (int set = 0; set < 2; set++) {
            const pxf_histogram_kernels *kernels = pxf_histogram_kernels_of(&sets[set]);
            ranges[set] = kernels->widen_range((pxf_range){0, 0}, values, count);
            const pxf_scale scale = pxf_scale_of(ranges[set]);
            found[set] = fenced_create(2 * count, true);
            shares[set] = fenced_create(4 * count, true);
            strays[set] =
                kernels->find_bins((uint16_t *)found[set].data, values, count, &scale, count % 2 ? 256 : 65536);
            kernels->find_shares((float *)shares[set].data, values, count, &scale);
        }
        assert_memory_equal(&ranges[0], &ranges[1], sizeof *ranges);
        assert_int_equal(strays[0], strays[1]);
        expect_equal(found, "find_bins", count);
        expect_equal(shares, "find_shares", count);
        fenced_destroy(&samples);
    }
}

static const char *chosen_under(const char *cap) {
    const char *name = NULL;
    ASSERT_OK(pxf_choose_kernels(cap, &sets[0], &name, &error));
    return name;
}

static void caps_choose_the_best_set_within_them(void **state) {
    (void)state;
    assert_string_equal(chosen_under("scalar"), "scalar");
#ifdef __AARCH64EL__
    assert_string_equal(chosen_under("neon"), "neon");
    assert_string_equal(chosen_under("avx2"), "neon");
#else
    assert_string_equal(chosen_under("neon"), "scalar");
    assert_string_not_equal(chosen_under("avx2"), "avx512");
#endif
    assert_string_equal(chosen_under(""), chosen_under("avx512"));
    assert_string_equal(chosen_under(NULL), chosen_under("avx512"));
    pxf_error error;
    assert_int_equal(pxf_choose_kernels("sse9", &sets[0], &(const char *){NULL}, &error), PXF_ERROR_ARGUMENT);
    assert_non_null(strstr(error.message, "PIXFUSE_CPU is 'sse9'"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_EACH_SET(point_kernels_match),
        ON_EACH_SET(colour_keeps_to_its_limits),
        ON_EACH_SET(powers_match_at_every_magnitude),
        ON_EACH_SET(gray_is_exact_for_every_colour),
        ON_EACH_SET(flattening_is_exact_for_every_colour_and_alpha),
        ON_EACH_SET(layout_kernels_match),
        ON_EACH_SET(histogram_kernels_match),
        cmocka_unit_test(caps_choose_the_best_set_within_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
