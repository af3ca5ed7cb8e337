/* Missing samples. A pipeline's result is not that of its stages run one by one, which would each encode theirs. So
 * single stages are held to the reference, and whole pipelines only to plain C. */
#include <math.h>

#include "core/image.h"
#include "engine/compare.h"
#include "engine/content.h"
#include "engine/options.h"
#include "engine/transform_trial.h"
#include "support/text.h"

enum {
    NODATA = 77
};

typedef struct missing_row {
    const char *stages;
    pxf_type type;
    int channels;
    bool has_reference, on_slow;
} missing_row;

/* Scattered samples are missing, and a corner. The type's two ends are common, since medians use them too. */
static pxf_image holed_image(const missing_row *row, extent size, rng *random) {
    pxf_shape shape = pxf_shape_of(size.width, size.height, row->channels, row->type);
    shape.batch = size.batch;
    const pxf_image image = image_create(&shape);
    const int low = row->type == PXF_F32 ? -3000 : (int)pxf_type_min(row->type);
    const int high = row->type == PXF_F32 ? 3000 : (int)pxf_type_max(row->type);
    for (int64_t i = 0; i < sample_count(&shape); i++) {
        const int64_t x = i / row->channels % size.width, y = i / row->channels / size.width % size.height;
        const int end = rng_one_in(random, 2) ? low : high;
        const double value = rng_one_in(random, 4) ? end : rng_between(random, low, high);
        const bool is_missing = rng_one_in(random, 5) || (3 * x > 2 * size.width && 2 * y > size.height);
        pxf_sample_put(row->type, (char *)image.data + i * (int64_t)pxf_type_size(row->type),
                       is_missing ? NODATA : value);
    }
    return image;
}

/* As f32, with NaN where it is missing. */
static ref_image exposed(const char *stages, const pxf_image *input) {
    text pipeline = {0};
    text_append(&pipeline, "nodata %d | %s | cast f32 | unmask nan", NODATA, stages);
    const pxf_image result = run_plain(pipeline.chars, input);
    const ref_image twin = image_to_reference(&result);
    free(result.data);
    free(pipeline.chars);
    return twin;
}

static void check_stage(const missing_row *row, const pxf_image *input) {
    pxf_shape floats = input->shape;
    floats.type = PXF_F32;
    const ref_image from = ref_image_create(
        &(ref_image){.width = floats.width, .height = floats.height, .batch = floats.batch}, format_of_shape(&floats));
    for (int64_t i = 0; i < ref_sample_count(&from); i++) {
        const double value = pxf_sample_get(row->type, (char *)input->data + i * (int64_t)pxf_type_size(row->type));
        from.samples[i] = value == NODATA ? NAN : value;
    }
    const ref_image exact = ref_missing_stage(row->stages, &from), got = exposed(row->stages, input);
    const bool picks = strstr(row->stages, "median") || strstr(row->stages, "erode") || strstr(row->stages, "dilate");
    const double allowed = picks ? 0 : (pxf_computed_type(row->type) == PXF_F32 ? 1e-5 * 3000 : 0.999);
    for (int64_t i = 0; i < ref_sample_count(&exact); i++)
        if (!isnan(got.samples[i]) != !isnan(exact.samples[i]) || fabs(got.samples[i] - exact.samples[i]) > allowed)
            STOP("'%s' gives %.9g for sample %d, not %.9g", row->stages, got.samples[i], (int)i, exact.samples[i]);
    free(from.samples);
    free(exact.samples);
    free(got.samples);
}

static void leaves_out_missing(const test_case *test) {
    static const extent sizes[] = {{601, 37, 1}, {1, 1, 1}, {64, 9, 2}, {3, 5, 1}};
    const missing_row *row = test->data;
    rng random = case_random(test);
    for (int i = 0; i < COUNT(sizes) && i < settings.shapes; i++) {
        const pxf_image image = holed_image(row, sizes[i], &random), result = run_plain(test->pipeline, &image);
        if (row->has_reference)
            check_stage(row, &image);
        const buffer input = buffer_create(&image, (layout)rng_between(&random, 0, LAYOUT_PACKED_COUNT - 1), &random);
        const buffer expected = buffer_create(&result, i % 2 ? LAYOUT_RAGGED : LAYOUT_ALIGNED, &random);
        compare_backends(test, test->pipeline, &input, &expected, &random);
        free(input.view.data);
        free(expected.view.data);
        free(result.data);
        free(image.data);
    }
}

void list_missing(void) {
    static const missing_row rows[] = {
        {"gaussian 2", PXF_I16, 1, true, true},
        {"gaussian 1 border=wrap", PXF_U16, 1, true, false},
        {"box 9x3", PXF_F32, 3, true, false},
        {"box 5", PXF_U8, 3, true, false},
        {"resize 45x20 filter=linear", PXF_I16, 1, true, true},
        {"resize 30x4 filter=area", PXF_U16, 2, true, false},
        {"resize 300x19", PXF_F32, 1, false, false},
        {"median 3 border=nearest", PXF_I16, 1, true, true},
        {"median 3 border=nearest", PXF_U8, 3, true, true},
        {"median 5x3 border=nearest", PXF_F32, 1, true, true},
        {"median 7 border=nearest", PXF_U16, 1, true, false},
        {"median 1x5 border=nearest", PXF_U8, 1, true, false},
        {"median 9 border=nearest", PXF_U8, 1, true, true},
        {"median 11x9 border=nearest", PXF_I16, 2, true, true},
        {"median 17 border=nearest", PXF_F32, 1, true, false},
        {"erode 5 shape=disk", PXF_U8, 1, true, false},
        {"tophat 3 iterations=2", PXF_I16, 1, false, false},
        {"sobel | unsharp 0.5", PXF_U8, 2, false, false},
        {"otsu | label", PXF_U8, 1, false, false},
        {"stretch", PXF_U16, 1, false, true},
        {"equalize | contrast 1.5", PXF_U8, 3, false, false},
        {"adaptive 5 2", PXF_U8, 1, false, false},
        {"sauvola 5", PXF_U16, 1, false, false},
        {"div (sub (channel 1) (channel 0)) (add (channel 1) (channel 0)) | gaussian 1", PXF_I16, 2, false, false},
        {"median 3 | rotate 20 filter=cubic | pad 2 border=constant | threshold 100", PXF_U16, 2, false, false},
    };
    for (int i = 0; i < COUNT(rows); i++) {
        const ref_type type = rows[i].type == PXF_U8 ? REF_U8 : (rows[i].type == PXF_F32 ? REF_F32 : REF_U16);
        const ref_format format = {type, rows[i].channels, REF_NO_ALPHA};
        case_add((test_case){leaves_out_missing, format, .on_slow = rows[i].on_slow, .data = &rows[i]},
                 "nodata %d | %s", NODATA, rows[i].stages);
    }
}
