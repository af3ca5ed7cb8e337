/* The frequency stages in a schedule: their errors, shapes, fusion, padding and halo. */
#include "planning.h"

static void wrong_arguments_are_pointed_at(void **state) {
    (void)state;
    static const char *const rows[][2] = {
        {"lowpass <0>", "above 0, up to 0.7072, not 0"},
        {"lowpass <20>", "cycles a pixel above 0, up to 0.7072, not 20"},
        {"highpass <0.7073>", "up to 0.7072"},
        {"bandpass <-0.1> 0.2", "lo must be"},
        {"bandpass 0.2 <0.1>", "hi (0.1) must be above lo (0.2)"},
        {"bandstop <hi=0.2> lo=0.2", "give the lower cut-off first"},
        {"<bandstop> 0.2", "hi is missing"},
        {"lowpass 0.1 <order=3>", "without shape=butterworth"},
        {"bandpass 0.1 0.2 shape=ideal <order=3>", "without shape=butterworth"},
        {"lowpass 0.1 shape=butterworth order=<0>", "above 0, up to 50"},
        {"lowpass 0.1 shape=butterworth order=<51>", "above 0, up to 50"},
        {"lowpass 0.1 shape=<butterwoth>", "did you mean 'butterworth'?"},
        {"highpass 0.1 offset=<1e39>", "that f32 can hold"},
        {"highpass 0.1 <fill=3>", "border=constant"},
        {"bandstop 0.1 0.2 border=constant <fill=256>", "from 0 to 255"},
        {"notch <0.6> 0 0.1", "from -0.5 to 0.5"},
        {"notch 0 <-0.6> 0.1", "fy must be"},
        {"notch 0 0.1 <0>", "above 0"},
        {"notch 0 0.1 0.1 <fill=1>", "border=constant"},
        {"<fftmask>", "file is missing"},
        {"fftmask <\"\">", "must not be empty"},
        {"fftmask <'>a b.png", "never closed"},
        {"fft <1>", "one argument too many"},
    };
    for (int r = 0; r < COUNT(rows); r++)
        assert_refused(rows[r][0], shape_of(PXF_U8, 3, NO_ALPHA), rows[r][1]);
}

static void images_that_do_not_suit_are_refused(void **state) {
    (void)state;
    assert_refused("invert | <ifft>", shape_of(PXF_F32, 3, NO_ALPHA), "3 colour channels, but needs an even number");
    assert_refused("<ifft>", shape_of(PXF_F32, 2, 1), "1 colour channel, but");
    assert_refused("<ifft>", shape_of(PXF_U8, 1, 0), "only channel is alpha");
    assert_refused("<fft>", shape_of(PXF_U8, 1, 0), "only channel is alpha");
    assert_refused("<spectrum>", shape_of(PXF_U8, 1, 0), "only channel is alpha");
    assert_refused("<fft>", shape_of(PXF_U8, 33, NO_ALPHA), "pick at most 32");

    pxf_shape longest = gray_of(1 << 24, 1);
    pxf_schedule_destroy(fused("fft", longest));
    assert_refused("<fft>", gray_of(1, (1 << 24) + 1), "16777217 pixels high, but a transform takes at most 16777216");
    assert_refused("<lowpass> 0.1", longest, "wide, but a transform takes at most 16777216; border=wrap");
    /* Also where fusion drops the filter. */
    longest.channels = 2;
    longest.has_alpha = true;
    assert_refused("<lowpass> 0.1 | channel 0", longest, "border=wrap");
}

static void assert_result(const char *source, pxf_shape input, pxf_shape expected) {
    pxf_schedule *schedule = fused(source, input);
    assert_string_equal(pxf_shape_describe(&schedule->buffers[PXF_OUTPUT_BUFFER].shape).chars,
                        pxf_shape_describe(&expected).chars);
    pxf_schedule_destroy(schedule);
}

static void results_have_their_types_and_channels(void **state) {
    (void)state;
    const pxf_shape argb = shape_of(PXF_U16, 4, 0);
    assert_result("fft", argb, shape_of(PXF_F32, 6, NO_ALPHA));
    assert_result("fft", shape_of(PXF_U8, 33, 5), shape_of(PXF_F32, 64, NO_ALPHA));
    assert_result("ifft", shape_of(PXF_U8, 5, 1), shape_of(PXF_F32, 3, 2));
    assert_result("spectrum", argb, shape_of(PXF_U8, 3, NO_ALPHA));
    assert_result("fftshift", argb, argb);
    assert_result("bandpass 0.1 0.2", argb, argb);
}

static void point_stages_join_a_transform(void **state) {
    (void)state;
    const pxf_shape gray = shape_of(PXF_U8, 1, NO_ALPHA), rgb = shape_of(PXF_U8, 3, NO_ALPHA);
    assert_passes("lowpass 0.05", rgb, "*{read} ~ *{read round};");
    assert_passes("gamma 2 | lowpass 0.05 | threshold 100", gray, "*{read table} ~ *{read round above};");
    assert_passes("highpass 0.05 offset=128", rgb, "*{read} ~ *{read constant add round};");
    assert_passes("notch 0.1 0 0.01", shape_of(PXF_F32, 7, NO_ALPHA), "*{read} ~ *{read};");
    assert_passes("gray | spectrum | invert", rgb, "{read read read gray} ~ *{read round table};");
    assert_passes("fft | ifft | cast u8", rgb, "*{read} ~ *{read};*{read} ~ *{read round};");
    assert_passes("gaussian 1 | invert | lowpass 0.1", rgb, "*{read} > *{read table};*{read} ~ *{read round};");
    assert_passes("lowpass 0.1 | gaussian 1", rgb, "*{read} ~ *{read round};*{read} > *{read};");
    assert_passes("lowpass 0.1 | channel 1", shape_of(PXF_U8, 2, 1), "{read};");
    assert_passes("lowpass 0.1", shape_of(PXF_U8, 1, 0), "*{read};");
}

static void alpha_goes_around_a_transform(void **state) {
    (void)state;
    pxf_schedule *schedule = fused("fftshift | lowpass 0.1", shape_of(PXF_U8, 4, 3));
    const pxf_pass *filter = &schedule->passes[1];
    assert_int_equal(filter->fourier.input.channels, 3);
    assert_false(filter->fourier.input.has_alpha || filter->fourier.result.has_alpha);
    assert_int_equal(filter->store.source_count, 2);
    assert_int_equal(filter->store.sources[0], PXF_FILTER_RESULT);
    assert_int_equal(filter->store.sources[1], schedule->passes[0].target);
    pxf_schedule_destroy(schedule);
}

static void rolls_join_point_stages_and_each_other(void **state) {
    (void)state;
    const pxf_shape odd = gray_of(5, 3);
    assert_passes("fftshift", odd, "*{read}+2+1;");
    assert_passes("ifftshift", odd, "*{read}+3+2;");
    assert_passes("ifftshift", gray_of(1, 4), "*{read}+0+2;");
    assert_passes("fftshift | ifftshift", odd, "*{read};");
    assert_passes("gamma 2 | fftshift | invert | fftshift", odd, "*{read table}+4+2;");
    assert_passes("fft | fftshift", odd, "*{read} ~ *{read};*{read}+2+1;");
    assert_passes("fftshift | invert | gaussian 1", odd, "*{read table}+2+1;*{read} > *{read};");
    assert_passes("gaussian 1 | invert | fftshift", odd, "*{read} > *{read table};*{read}+2+1;");
}

static void filters_are_padded_by_their_smallest_cutoff(void **state) {
    (void)state;
    static const struct {
        const char *source;
        int32_t width, height;
        int32_t expected[4]; /* width, height, left, top */
    } rows[] = {
        {"lowpass 0.05", 512, 100, {576, 144, 20, 20}},
        {"lowpass 0.05 border=wrap", 511, 97, {511, 97, 0, 0}},
        {"highpass 0.3 border=nearest", 100, 1, {108, 3, 4, 1}},
        {"bandpass 0.01 0.5", 1000, 7, {1200, 24, 100, 7}},
        {"bandstop 1e-320 0.5", 11, 2, {36, 6, 11, 2}},
        {"notch 0.001 0.002 0.125", 48, 49, {64, 72, 8, 8}},
        {"notch 0 0 3", 5, 6, {8, 8, 1, 1}},
        {"spectrum", 511, 97, {511, 97, 0, 0}},
    };
    for (int r = 0; r < COUNT(rows); r++) {
        pxf_schedule *schedule = fused(rows[r].source, gray_of(rows[r].width, rows[r].height));
        const pxf_fourier *made = &schedule->passes[0].fourier;
        const int32_t found[] = {made->width, made->height, made->left, made->top};
        if (memcmp(found, rows[r].expected, sizeof found) != 0)
            STOP("%s: %dx%d, with the image at (%d, %d)", rows[r].source, found[0], found[1], found[2], found[3]);
        pxf_schedule_destroy(schedule);
    }
    pxf_schedule *schedule = fused("lowpass 0.1 border=constant fill=7", shape_of(PXF_U8, 3, NO_ALPHA));
    assert_int_equal(schedule->passes[0].fourier.border, PXF_BORDER_CONSTANT);
    assert_memory_equal(schedule->passes[0].fourier.fill, ((float[]){7, 7, 7}), 3 * sizeof(float));
    pxf_schedule_destroy(schedule);
}

static void the_halo_is_the_whole_image(void **state) {
    (void)state;
    static const char *const sources[] = {"fft", "fftshift", "gaussian 1 | lowpass 0.4 | gaussian 20"};
    for (int i = 0; i < COUNT(sources); i++) {
        pxf_schedule *schedule = fused(sources[i], gray_of(40, 30));
        const int64_t halo[] = {schedule->halo.left, schedule->halo.right, schedule->halo.top, schedule->halo.bottom};
        assert_memory_equal(halo, ((int64_t[]){39, 39, 29, 29}), sizeof halo);
        pxf_schedule_destroy(schedule);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wrong_arguments_are_pointed_at),
        cmocka_unit_test(images_that_do_not_suit_are_refused),
        cmocka_unit_test(results_have_their_types_and_channels),
        cmocka_unit_test(point_stages_join_a_transform),
        cmocka_unit_test(alpha_goes_around_a_transform),
        cmocka_unit_test(rolls_join_point_stages_and_each_other),
        cmocka_unit_test(filters_are_padded_by_their_smallest_cutoff),
        cmocka_unit_test(the_halo_is_the_whole_image),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
