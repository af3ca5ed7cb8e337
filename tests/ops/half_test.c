/* f16 as a result and as an input, on every device. */
#include <math.h>

#include "running.h"

enum {
    HALVES = 65536,
    INFINITE = 0x7C00,
    THE_NAN = 0x7E00,
    SIGN = 0x8000
};

/* From the format's definition. The infinity counts as 65536, the number that it takes the place of in rounding. */
static float magnitude_of(int bits) {
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    return exponent ? ldexpf((float)(1024 + fraction), exponent - 25) : ldexpf((float)fraction, -24);
}

/* Every half, the tie between it and the next, and the floats on both sides of that, with both signs. */
static void check_rounding(pxf_device *device) {
    static float values[INFINITE + 1][8];
    static uint16_t expected[INFINITE + 1][8];
    for (int bits = 0; bits < INFINITE; bits++) {
        const float tie = (magnitude_of(bits) + magnitude_of(bits + 1)) / 2;
        const float around[] = {magnitude_of(bits), nextafterf(tie, 0), tie, nextafterf(tie, INFINITY)};
        const int rounded[] = {bits, bits, bits + bits % 2, bits + 1};
        for (int k = 0; k < 8; k++) {
            values[bits][k] = k < 4 ? around[k] : -around[k - 4];
            expected[bits][k] = (uint16_t)(rounded[k % 4] | (k < 4 ? 0 : SIGN));
        }
    }
    const uint32_t odd[] = {0x7F800000, 0xFF800000, 0x7F7FFFFF, 0x7FC00000, 0xFFFFFFFF, 0x7F800001, 1, 0x80000001};
    memcpy(values[INFINITE], odd, sizeof odd);
    memcpy(expected[INFINITE], (uint16_t[]){INFINITE, INFINITE | SIGN, INFINITE, THE_NAN, THE_NAN, THE_NAN, 0, SIGN},
           sizeof *expected);
    const pxf_shape shape = pxf_shape_of(8, INFINITE + 1, 1, PXF_F32);
    const pxf_image input = pxf_image_wrap(&shape, values), result = run(device, "cast f16", &input, false);
    assert_int_equal(result.shape.type, PXF_F16);
    assert_memory_equal(result.data, expected, sizeof expected);
    free(result.data);
}

static void check_reading(pxf_device *device) {
    static uint16_t halves[HALVES];
    for (int bits = 0; bits < HALVES; bits++)
        halves[bits] = (uint16_t)bits;
    const pxf_shape shape = pxf_shape_of(HALVES, 1, 1, PXF_F16);
    const pxf_image input = pxf_image_wrap(&shape, halves);
    const pxf_image floats = run(device, "cast f32", &input, false), flipped = run(device, "flip x", &input, false);
    assert_int_equal(flipped.shape.type, PXF_F16);
    for (int bits = 0; bits < HALVES; bits++) {
        const int rest = bits & ~SIGN;
        const float magnitude = rest == INFINITE ? INFINITY : magnitude_of(rest);
        const float expected = rest > INFINITE ? NAN : bits & SIGN ? -magnitude : magnitude;
        assert_memory_equal((float *)floats.data + bits, &expected, sizeof expected);
        assert_int_equal(((uint16_t *)flipped.data)[HALVES - 1 - bits], bits);
    }
    free(floats.data);
    free(flipped.data);
}

/* The cast is fused, goes to planes or pixels, and gives what it gives alone on the CPU. */
static void check_fusion(pxf_device *device, const char *source, int channels, bool is_planar) {
    static uint8_t samples[40 * 30 * 4];
    for (int i = 0; i < COUNT(samples); i++)
        samples[i] = (uint8_t)(i * i / 7);
    const pxf_shape shape = shape_of(PXF_U8, channels, channels == 4 ? 3 : NO_ALPHA);
    text whole = {0};
    text_append(&whole, "%s | cast f16", source);
    pxf_schedule *schedule = fused(whole.chars, shape);
    assert_int_equal(schedule->pass_count, 1);
    pxf_schedule_destroy(schedule);

    pxf_device *cpu = open_device("cpu");
    const pxf_image input = pxf_image_wrap(&shape, samples), before = run(cpu, source, &input, false);
    const pxf_image expected = run(cpu, "cast f16", &before, is_planar);
    const pxf_image found = run(device, whole.chars, &input, is_planar);
    assert_memory_equal(found.data, expected.data, pxf_shape_bytes(&expected.shape));
    free(before.data);
    free(expected.data);
    free(found.data);
    free(whole.chars);
    pxf_device_close(cpu);
}

static void halves_are_right(void **state) {
    pxf_device *device = open_device(*state);
    check_rounding(device);
    check_reading(device);
    check_fusion(device, "resize 33x21 filter=linear | normalize [0.485 0.456 0.406] [0.229 0.224 0.225]", 3, true);
    if (strcmp(*state, "opencl") != 0) {
        check_fusion(device, "convert f32 | gaussian 1", 4, false);
        check_fusion(device, "convert f16 | add (convert f16 | invert) | gamma 2", 4, true);
    }
    pxf_device_close(device);
}

static void stages_read_halves_as_floats(void **state) {
    (void)state;
    const pxf_shape shape = shape_of(PXF_F16, 1, NO_ALPHA);
    assert_passes("", shape, "*{read};");
    assert_passes("gaussian 1", shape, "*{read cast} > *{read};");
    assert_passes("gaussian 1 | cast f16", shape, "*{read cast} > *{read cast};");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        {"halves_are_right on cpu", halves_are_right, .initial_state = "cpu"},
        {"halves_are_right on opencl", halves_are_right, .initial_state = "opencl"},
        {"halves_are_right on cuda", halves_are_right, .initial_state = "cuda"},
        cmocka_unit_test(stages_read_halves_as_floats),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
