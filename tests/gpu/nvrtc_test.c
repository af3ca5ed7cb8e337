/* Compiles every kernel variant for CUDA, which needs no GPU. */
#include "backends/gpu/cuda/nvrtc.h"
#include "backends/gpu/jpeg_decode/kernels.h"
#include "backends/gpu/jpeg_encode/kernels.h"
#include "backends/gpu/ragged/kernels.h"
#include "gpu/variants.h"
#include "measure/gpu/kernels.h"

enum {
    NEWEST_DRIVER = 99,
    MOST_KERNELS = 1000
};

static pxf_nvrtc_target target_or_skip(int architecture) {
    pxf_nvrtc_target target;
    pxf_error error;
    if (pxf_nvrtc_target_for(NEWEST_DRIVER, architecture, &target, &error) == PXF_OK)
        return target;
    const char *required = getenv("PIXFUSE_REQUIRE_NVRTC");
    if (required && strcmp(required, "1") == 0)
        STOP("%s", error.message);
    print_message("%s\n", error.message);
    skip();
    abort();
}

static bool is_among(const char *text, char *const texts[], int count) {
    for (int i = 0; i < count; i++)
        if (strcmp(text, texts[i]) == 0)
            return true;
    return false;
}

static void compile_all(int architecture) {
    const pxf_nvrtc_target target = target_or_skip(architecture);
    const pxf_gpu_traits traits = traits_of_architecture(architecture);
    char *texts[MOST_KERNELS];
    int count = 0;
    for (const variant *v = variants; v < variants + variant_count; v++) {
        planned p;
        ASSERT_OK(plan_variant(&p, v, &traits, &error));
        for (int i = 0; i < p.recipe.launch_count; i++) {
            const char *text = p.recipe.launches[i].text.chars;
            if (is_among(text, texts, count))
                continue;
            assert_true(count < MOST_KERNELS);
            texts[count] = strdup(text);
            assert_non_null(texts[count++]);
            pxf_binary binary;
            pxf_error error;
            if (pxf_nvrtc_compile(&target, text, &binary, &error) != PXF_OK)
                STOP("'%s' on %d x %s: %s", v->pipeline, v->channels, pxf_type_name(v->type), error.message);
            assert_memory_equal(binary.bytes, "\177ELF", 4);
            free(binary.bytes);
        }
        planned_free(&p);
    }
    while (count > 0)
        free(texts[--count]);
}

static void every_variant_compiles_with_tensor_cores(void **state) {
    (void)state;
    compile_all(90);
}

static void every_variant_compiles_without_tensor_cores(void **state) {
    (void)state;
    compile_all(75);
}

static void assert_compiles(const pxf_nvrtc_target *target, const char *text) {
    pxf_binary binary;
    ASSERT_OK(pxf_nvrtc_compile(target, text, &binary, &error));
    assert_memory_equal(binary.bytes, "\177ELF", 4);
    free(binary.bytes);
}

static void the_jpeg_decoder_compiles(void **state) {
    (void)state;
    const pxf_nvrtc_target target = target_or_skip(90);
    const pxf_gpu_traits traits = traits_of_architecture(90);
    for (int step = 0; step < PXF_JPEG_KERNELS; step++) {
        pxf_launch launch;
        ASSERT_OK(pxf_jpeg_decode_kernel(&traits, step, &launch, &error));
        assert_compiles(&target, launch.text.chars);
        pxf_text_free(&launch.text);
    }
}

static void the_jpeg_encoder_compiles(void **state) {
    (void)state;
    const pxf_nvrtc_target target = target_or_skip(90);
    const pxf_gpu_traits traits = traits_of_architecture(90);
    for (pxf_jpeg_encoder_kernel kernel = 0; kernel < PXF_JPEG_ENCODER_KERNELS; kernel++) {
        pxf_text text;
        ASSERT_OK(pxf_jpeg_encoder_source(&traits, kernel, &text, &error));
        assert_compiles(&target, text.chars);
        pxf_text_free(&text);
    }
}

static void the_measurer_compiles(void **state) {
    (void)state;
    const pxf_nvrtc_target target = target_or_skip(90);
    const pxf_gpu_traits traits = traits_of_architecture(90);
    const pxf_measuring formats[] = {
        {.labels = {.size = 4}, .image = {.size = 1}},
        {.labels = {.size = 2, .kind = PXF_SIGNED}, .image = {.size = 8, .kind = PXF_FLOATING}}};
    for (int i = 0; i < COUNT(formats) * PXF_MEASURE_KERNELS; i++) {
        pxf_text text;
        ASSERT_OK(
            pxf_measure_source(&traits, &formats[i / PXF_MEASURE_KERNELS], i % PXF_MEASURE_KERNELS, &text, &error));
        assert_compiles(&target, text.chars);
        pxf_text_free(&text);
    }
}

/* The prologue is the same everywhere, so one kernel of each file is enough. */
static void every_kernel_file_has_a_ragged_build(void **state) {
    (void)state;
    const pxf_nvrtc_target target = target_or_skip(90);
    const pxf_gpu_traits traits = traits_of_architecture(90);
    char *files[MOST_KERNELS];
    int count = 0;
    for (const variant *v = variants; v < variants + variant_count; v++) {
        planned p;
        ASSERT_OK(plan_variant(&p, v, &traits, &error));
        for (int i = 0; i < p.recipe.launch_count; i++) {
            const char *text = p.recipe.launches[i].text.chars, *body = strstr(text, "KERNEL void pxf_kernel");
            assert_non_null(body);
            if (is_among(body, files, count))
                continue;
            files[count] = strdup(body);
            assert_non_null(files[count++]);
            pxf_text ragged = {0};
            ASSERT_OK(pxf_ragged_source(text, &ragged, &error));
            assert_compiles(&target, ragged.chars);
            pxf_text_free(&ragged);
        }
        planned_free(&p);
    }
    while (count > 0)
        free(files[--count]);
}

static void a_gpu_newer_than_the_compiler_gets_ptx(void **state) {
    (void)state;
    const pxf_nvrtc_target target = target_or_skip(990);
    const pxf_gpu_traits traits = traits_of_architecture(990);
    planned p;
    pxf_binary binary;
    ASSERT_OK(plan_variant(&p, &(variant){"gaussian 2", PXF_U8, 1, false}, &traits, &error));
    ASSERT_OK(pxf_nvrtc_compile(&target, p.recipe.launches[0].text.chars, &binary, &error));
    assert_non_null(strstr(binary.bytes, ".entry pxf_kernel"));
    free(binary.bytes);
    planned_free(&p);
}

static void a_failure_carries_the_compilers_message(void **state) {
    (void)state;
    const pxf_nvrtc_target target = target_or_skip(90);
    pxf_binary binary;
    pxf_error error;
    assert_int_equal(pxf_nvrtc_compile(&target, "int x = no_such_name;", &binary, &error), PXF_ERROR_DEVICE);
    assert_non_null(strstr(error.message, "no_such_name"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_variant_compiles_with_tensor_cores),
        cmocka_unit_test(every_variant_compiles_without_tensor_cores),
        cmocka_unit_test(the_jpeg_decoder_compiles),
        cmocka_unit_test(the_jpeg_encoder_compiles),
        cmocka_unit_test(the_measurer_compiles),
        cmocka_unit_test(every_kernel_file_has_a_ragged_build),
        cmocka_unit_test(a_gpu_newer_than_the_compiler_gets_ptx),
        cmocka_unit_test(a_failure_carries_the_compilers_message),
    };
    return cmocka_run_group_tests_name("nvrtc", tests, NULL, NULL);
}
