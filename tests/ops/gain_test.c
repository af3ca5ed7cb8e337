/* The tables of frequency filters, combined as a back end does, against the filters' formulas. */
#include <math.h>

#include "planning.h"

typedef double (*formula)(double fx, double fy, const double *numbers);

static double gaussian(double f, double cutoff) {
    return exp(-pow(f / cutoff, 2) / 2);
}

static double gaussian_low(double fx, double fy, const double *numbers) {
    return gaussian(hypot(fx, fy), numbers[0]);
}

static double gaussian_band(double fx, double fy, const double *numbers) {
    return gaussian(hypot(fx, fy), numbers[1]) - gaussian(hypot(fx, fy), numbers[0]);
}

static double butterworth_low(double fx, double fy, const double *numbers) {
    return 1 / (1 + pow(hypot(fx, fy) / numbers[0], 2 * numbers[1]));
}

static double butterworth_high(double fx, double fy, const double *numbers) {
    return 1 - butterworth_low(fx, fy, numbers);
}

static double ideal_low(double fx, double fy, const double *numbers) {
    return sqrt(fx * fx + fy * fy) <= numbers[0];
}

static double ideal_stop(double fx, double fy, const double *numbers) {
    return 1 - (ideal_low(fx, fy, numbers + 1) - ideal_low(fx, fy, numbers));
}

static double notch(double fx, double fy, const double *numbers) {
    double gain = 1;
    for (int sign = -1; sign <= 1; sign += 2)
        gain *=
            1 - gaussian(hypot(remainder(fx + sign * numbers[0], 1), remainder(fy + sign * numbers[1], 1)), numbers[2]);
    return gain;
}

static float gain_at(const pxf_response *response, int kx, int ky) {
    float terms[2] = {0, 0};
    for (int i = 0; i < response->term_count; i++) {
        const float across = response->across[i][kx], down = response->down[i][ky];
        assert_true((across == 0 || isnormal(across)) && (down == 0 || isnormal(down)) && isfinite(across + down));
        terms[i] = pxf_response_term((int)response->shape, across, down, response->order);
        assert_true(response->shape != PXF_RESPONSE_PRODUCT || fpclassify(terms[i]) != FP_SUBNORMAL);
    }
    return pxf_response_gain(response->mix, terms[0], terms[1]);
}

static void assert_gains(const char *source, pxf_shape shape, formula exact, const double *numbers) {
    pxf_schedule *schedule = fused(source, shape);
    const pxf_fourier *fourier = &schedule->passes[0].fourier;
    for (int ky = 0; ky < fourier->height; ky++) {
        for (int kx = 0; kx <= fourier->width / 2; kx++) {
            const double fy = (double)(2 * ky < fourier->height ? ky : ky - fourier->height) / fourier->height;
            const double expected = exact((double)kx / fourier->width, fy, numbers);
            const double found = gain_at(&fourier->response, kx, ky);
            if (!(fabs(found - expected) <= 2e-6))
                STOP("%s at (%d, %d) of %dx%d: %.9g, not %.9g", source, kx, ky, fourier->width, fourier->height, found,
                     expected);
        }
    }
    pxf_schedule_destroy(schedule);
}

static void gains_follow_their_formulas(void **state) {
    (void)state;
    static const struct {
        const char *source;
        formula exact;
        double numbers[3];
    } rows[] = {
        {"lowpass 0.05", gaussian_low, {0.05}},
        {"lowpass 0.02 border=wrap", gaussian_low, {0.02}},
        {"lowpass 1e-300", gaussian_low, {1e-300}},
        {"bandpass 0.03 0.7072", gaussian_band, {0.03, 0.7072}},
        {"lowpass 0.1 shape=butterworth", butterworth_low, {0.1, 2}},
        {"lowpass 1e-300 shape=butterworth", butterworth_low, {1e-300, 2}},
        {"lowpass 1e-6 shape=butterworth order=0.1", butterworth_low, {1e-6, 0.1}},
        {"lowpass 0.1 shape=butterworth order=1e-60", butterworth_low, {0.1, 1e-60}},
        {"highpass 0.2 shape=butterworth order=50 border=wrap", butterworth_high, {0.2, 50}},
        {"lowpass 0.05 shape=ideal border=wrap", ideal_low, {0.05}},
        {"lowpass 0.7072 shape=ideal border=wrap", ideal_low, {0.7072}},
        {"bandstop 0.13 0.5 shape=ideal border=wrap", ideal_stop, {0.13, 0.5}},
        {"notch 0.125 -0.2 0.03", notch, {0.125, -0.2, 0.03}},
        {"notch -0.48 0.5 0.1 border=wrap", notch, {-0.48, 0.5, 0.1}},
    };
    static const int sizes[][2] = {{100, 100}, {37, 64}, {50, 23}, {1, 1}, {2, 1}, {1, 3}};
    for (int r = 0; r < COUNT(rows); r++)
        for (int s = 0; s < COUNT(sizes); s++)
            assert_gains(rows[r].source, gray_of(sizes[s][0], sizes[s][1]), rows[r].exact, rows[r].numbers);
}

static void a_frequency_on_an_ideal_edge_passes(void **state) {
    (void)state;
    pxf_schedule *schedule = fused("lowpass 0.05 shape=ideal border=wrap", gray_of(100, 100));
    assert_memory_equal(schedule->passes[0].fourier.response.across[0], ((float[]){5, 4, 4, 4, 3, 0, -1}),
                        7 * sizeof(float));
    pxf_schedule_destroy(schedule);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gains_follow_their_formulas),
        cmocka_unit_test(a_frequency_on_an_ideal_edge_passes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
