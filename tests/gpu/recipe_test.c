/* What pipelines become on a GPU. */
#include <stdio.h>

#include "gpu/variants.h"

static planned plan_on(int architecture, const char *pipeline, pxf_type type, int channels) {
    const pxf_gpu_traits traits = traits_of_architecture(architecture);
    planned p;
    ASSERT_OK(plan_variant(&p, &(variant){pipeline, type, channels, false}, &traits, &error));
    return p;
}

static void the_chain_is_one_kernel_without_scratch_images(void **state) {
    (void)state;
    static const int architectures[] = {0, 75, 90};
    for (int i = 0; i < COUNT(architectures); i++) {
        planned p = plan_on(architectures[i], "gray | gamma 0.4 | gaussian 2 | threshold 190", PXF_U8, 3);
        assert_int_equal(p.recipe.launch_count, 1);
        for (int slot = 0; slot < p.recipe.slot_count; slot++)
            assert_int_equal(p.recipe.slot_bytes[slot], 0);
        planned_free(&p);
    }
}

static void new_numbers_need_no_new_kernel(void **state) {
    (void)state;
    static const struct {
        const char *first, *second;
        pxf_type type;
    } pairs[] = {
        {"gamma 0.4 | gaussian 1 | threshold 100", "gamma 2 | gaussian 2.5 border=wrap | threshold 7", PXF_U8},
        {"gamma 0.4 | gaussian 1.8", "gamma 2.2 | gaussian 2 border=constant fill=1", PXF_F32},
        {"gaussian 100", "gaussian 300", PXF_F32},
        {"lowpass 0.05", "notch 0.1 0.2 0.06 border=nearest", PXF_U8},
    };
    for (int i = 0; i < COUNT(pairs); i++) {
        planned first = plan_on(90, pairs[i].first, pairs[i].type, 1);
        planned second = plan_on(90, pairs[i].second, pairs[i].type, 1);
        assert_string_equal(first.recipe.launches[0].text.chars, second.recipe.launches[0].text.chars);
        planned_free(&first);
        planned_free(&second);
    }
}

/* The crop's launch comes first. */
static bool share_sweep(const char *first_size, const char *second_size, int sweep) {
    planned plans[2];
    for (int i = 0; i < 2; i++) {
        char pipeline[64];
        snprintf(pipeline, sizeof pipeline, "crop %s | lowpass 0.1 border=wrap", i ? second_size : first_size);
        plans[i] = plan_on(90, pipeline, PXF_U8, 1);
        assert_int_equal(plans[i].recipe.launch_count, 4);
    }
    const bool same =
        strcmp(plans[0].recipe.launches[1 + sweep].text.chars, plans[1].recipe.launches[1 + sweep].text.chars) == 0;
    planned_free(&plans[0]);
    planned_free(&plans[1]);
    return same;
}

static void only_a_large_smooth_side_compiles_its_own_sweeps(void **state) {
    (void)state;
    for (int sweep = 0; sweep < 3; sweep++) {
        assert_true(share_sweep("100x60", "81x128", sweep));
        assert_true(share_sweep("1009x1013", "1999x997", sweep));
        assert_int_equal(share_sweep("1920x1080", "1920x1200", sweep), sweep != 1);
        assert_int_equal(share_sweep("1920x1080", "1600x1080", sweep), sweep == 1);
    }
}

static void a_card_with_room_for_one_split_block_takes_none(void **state) {
    (void)state;
    for (int kibibytes = 99; kibibytes <= 163; kibibytes += 64) {
        pxf_gpu_traits traits = traits_of_architecture(80);
        traits.sized_local_bytes = kibibytes << 10;
        planned p;
        ASSERT_OK(plan_variant(&p, &(variant){"gaussian 2", PXF_U8, 1, false}, &traits, &error));
        assert_non_null(strstr(p.recipe.launches[0].text.chars, "#line 1 \"tensor_filter.h"));
        assert_int_equal(strstr(p.recipe.launches[0].text.chars, "#line 1 \"strip_split.cl") != NULL, kibibytes > 99);
        planned_free(&p);
    }
}

static pxf_status status_on(const pxf_gpu_traits *traits, const char *pipeline, pxf_type type, pxf_error *error) {
    planned p;
    const pxf_status status = plan_variant(&p, &(variant){pipeline, type, 1, false}, traits, error);
    planned_free(&p);
    return status;
}

static void a_device_that_would_give_other_bytes_is_refused(void **state) {
    (void)state;
    pxf_error error;
    pxf_gpu_traits traits = traits_of_architecture(0);
    traits.doubles = false;
    assert_int_equal(status_on(&traits, "gaussian 2", PXF_F32, &error), PXF_OK);
    assert_int_equal(status_on(&traits, "gaussian 100", PXF_F32, &error), PXF_ERROR_DEVICE);
    assert_non_null(strstr(error.message, "double precision"));
    traits.exact_floats = false;
    assert_int_equal(status_on(&traits, "gamma 2 | gaussian 2", PXF_U8, &error), PXF_OK);
    assert_int_equal(status_on(&traits, "gaussian 2", PXF_U16, &error), PXF_ERROR_DEVICE);
    assert_non_null(strstr(error.message, "IEEE 754"));
}

/* So that the list stays complete when an instruction, a kernel or a type is added. */
static void the_variants_reach_every_instruction_and_kernel(void **state) {
    (void)state;
    static const char *const marks[] = {
        "point.cl",         "tensor_filter.h",     "tile_filter.h",   "long_filter.cl",
        "transform_rows.h", "transform_columns.h", "unfold.cl",       "large_median.cl",
        "sorted_tile.h",    "large_extreme.cl",    "large_matrix.cl", "float_sums.cl",
        "tensor_matrix.h",  "strip_split.cl",      "sliced_median.h", "rectangle_walk.h"};
    const pxf_gpu_traits traits = traits_of_architecture(90);
    unsigned opcodes = 0, kernels = 0, long_arithmetics = 0;
    for (const variant *v = variants; v < variants + variant_count; v++) {
        planned p;
        ASSERT_OK(plan_variant(&p, v, &traits, &error));
        const pxf_pass *pass = &p.schedule->passes[0];
        for (int i = 0; i < pass->store.instruction_count; i++)
            opcodes |= 1U << pass->store.instructions[i].opcode;
        for (int i = 0; i < pass->load.instruction_count; i++)
            opcodes |= 1U << pass->load.instructions[i].opcode;
        for (int k = 0; k < COUNT(marks); k++) {
            char directive[64];
            snprintf(directive, sizeof directive, "#line 1 \"%s\"", marks[k]);
            for (int i = 0; i < p.recipe.launch_count; i++)
                kernels |= (unsigned)(strstr(p.recipe.launches[i].text.chars, directive) != NULL) << k;
        }
        if (pass->kind == PXF_KIND_SEPARABLE && p.recipe.launch_count > 1)
            long_arithmetics |= 1U << pass->separable.arithmetic;
        planned_free(&p);
    }
    assert_int_equal(opcodes, (2U << PXF_OP_GATE) - 1);
    assert_int_equal(kernels, (1U << COUNT(marks)) - 1);
    assert_int_equal(long_arithmetics, (2U << PXF_ARITHMETIC_DOUBLE) - 1);
}

typedef struct outlined {
    pxf_text outline, source;
} outlined;

/* A ragged batch finds its kernels by their outlines alone. */
static void equal_outlines_have_equal_sources(void **state) {
    (void)state;
    enum {
        MOST_LAUNCHES = 2000
    };
    const pxf_gpu_traits writing = traits_of_architecture(90);
    pxf_gpu_traits outlining = writing;
    outlining.outlines = true;
    outlined *known = allocate(MOST_LAUNCHES * sizeof *known);
    int count = 0, equal = 0;
    for (const variant *v = variants; v < variants + variant_count; v++) {
        planned brief, full;
        ASSERT_OK(plan_variant(&brief, v, &outlining, &error));
        ASSERT_OK(plan_variant(&full, v, &writing, &error));
        for (int i = 0; i < full.recipe.launch_count; i++) {
            assert_true(count < MOST_LAUNCHES);
            const outlined own = {brief.recipe.launches[i].text, full.recipe.launches[i].text};
            brief.recipe.launches[i].text = full.recipe.launches[i].text = (pxf_text){0};
            for (const outlined *other = known; other < known + count; other++) {
                if (other->outline.length != own.outline.length ||
                    memcmp(other->outline.chars, own.outline.chars, own.outline.length) != 0)
                    continue;
                assert_string_equal(other->source.chars, own.source.chars);
                equal++;
            }
            known[count++] = own;
        }
        planned_free(&brief);
        planned_free(&full);
    }
    assert_true(equal > 0);
    for (int i = 0; i < count; i++) {
        pxf_text_free(&known[i].outline);
        pxf_text_free(&known[i].source);
    }
    free(known);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_outlines_have_equal_sources),
        cmocka_unit_test(the_chain_is_one_kernel_without_scratch_images),
        cmocka_unit_test(new_numbers_need_no_new_kernel),
        cmocka_unit_test(only_a_large_smooth_side_compiles_its_own_sweeps),
        cmocka_unit_test(a_card_with_room_for_one_split_block_takes_none),
        cmocka_unit_test(a_device_that_would_give_other_bytes_is_refused),
        cmocka_unit_test(the_variants_reach_every_instruction_and_kernel),
    };
    return cmocka_run_group_tests_name("recipe", tests, NULL, NULL);
}
