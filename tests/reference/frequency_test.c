/* The reference's frequency stages are held to NumPy and to closed forms. */
#include <math.h>

#include "reference.h"
#include "support/unit.h"

static const ref_format real = {REF_F32, 1, REF_NO_ALPHA};

static void expect_samples(const char *stage, ref_result result, const double *expected) {
    for (int i = 0; i < ref_sample_count(&result.exact); i++)
        if (!(fabs(result.exact.samples[i] - expected[i]) < 1e-6))
            STOP("%s: sample %d is %f", stage, i, result.exact.samples[i]);
    free(result.exact.samples);
    free(result.allowed);
}

static void stages_agree_with_numpy(void **state) {
    (void)state;
    /* From numpy.fft and numpy.pad. */
    static const struct {
        const char *stage;
        double expected[12];
    } rows[] = {
        {"fft", {580, 0, -140, 69.282032, -140, -69.282032, -100, 0, -70, -363.730670, -70, 363.730670}},
        {"fftshift", {250, 90, 0, 30, 10, 200}},
        {"ifftshift", {0, 250, 90, 200, 30, 10}},
        {"spectrum", {237.072892, 184.902092, 237.072892, 202.627795, 255, 202.627795}},
        {"lowpass 0.2", {77.711514, 98.445348, 117.582911, 75.689537, 96.866842, 118.382417}},
        {"lowpass 0.5 border=reflect", {23.489875, 170.900919, 48.166501, 80.745592, 28.711335, 226.720893}},
        {"highpass 0.3 shape=butterworth border=nearest offset=5",
         {-36.989164, 91.303099, -58.121607, 31.660275, -77.565786, 78.891668}},
        {"bandpass 0.1 0.4 shape=ideal border=constant fill=7",
         {25.874757, 97.669609, 82.242708, 24.708566, 91.052860, 116.051108}},
        {"bandstop 0.2 0.4 shape=butterworth order=3 border=wrap",
         {48.107918, 191.867494, 10.205493, 117.649585, 3.435542, 208.733969}},
        {"notch 0.45 -0.2 0.15", {38.822461, 176.530303, 44.454204, 82.027991, 18.556562, 217.432258}},
    };
    const ref_image input = {real, 3, 2, 1, .samples = (double[]){10, 200, 30, 90, 0, 250}};
    for (int r = 0; r < COUNT(rows); r++)
        expect_samples(rows[r].stage, ref_apply(rows[r].stage, &input), rows[r].expected);

    const ref_image pairs = {{REF_F32, 2, REF_NO_ALPHA}, 3, 1, 1, .samples = input.samples};
    expect_samples("ifft", ref_apply("ifft", &pairs), (double[]){13.333333, 44.521355, -47.854688});
    const ref_image mask = {{REF_U8, 1, REF_NO_ALPHA}, 3, 2, 1, .samples = (double[]){255, 0, 51, 102, 204, 153}};
    expect_samples("fftmask", ref_transform_stage("fftmask", &input, &mask), (double[]){40, 149, 43, 68, 9, 155});
}

/* One sine has two bins, both imaginary. */
static void long_lines_agree_with_a_closed_form(void **state) {
    (void)state;
    static const int lengths[] = {161, 256, 4099};
    for (int i = 0; i < COUNT(lengths); i++) {
        const int length = lengths[i], bin = 37;
        const ref_image input = ref_image_create(&(ref_image){.width = 1, .height = length, .batch = 1}, real);
        for (int y = 0; y < length; y++)
            input.samples[y] = sin(2 * M_PI * bin * y / length);
        double *expected = allocate(2 * (size_t)length * sizeof *expected);
        expected[2 * bin + 1] = -length / 2.0;
        expected[2 * (length - bin) + 1] = length / 2.0;
        expect_samples("fft", ref_apply("fft", &input), expected);
        free(expected);
        free(input.samples);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stages_agree_with_numpy),
        cmocka_unit_test(long_lines_agree_with_a_closed_form),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
